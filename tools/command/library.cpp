#include "library.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace command {
namespace {

Exit exit_of(int32_t status) {
  if (status == LORANK_BAD_ARGUMENT) return Exit::usage;
  if (status == LORANK_TOO_LARGE) return Exit::limit;
  return status == LORANK_DIVERGED || status == LORANK_SHORT_BUFFER ? Exit::failed
                                                                    : Exit::bad_input;
}

// The library touches its memory at random, and huge pages save most address translations.
void* allocate(uint64_t size) {
  constexpr size_t huge_page = size_t{2} << 20;
  constexpr size_t cache_line = 64;
  const bool is_large = size >= huge_page;
  void* bytes = nullptr;
  if (size == 0 || size > PTRDIFF_MAX) return nullptr;
  if (posix_memalign(&bytes, is_large ? huge_page : cache_line, size) != 0) return nullptr;
#if defined(MADV_HUGEPAGE)
  if (is_large) madvise(bytes, size, MADV_HUGEPAGE);
#endif
  return bytes;
}

}  // namespace

Buffer::Buffer(uint64_t size) : bytes_(allocate(size), std::free), size_(size) {
  if (bytes_ || size == 0) return;
  throw Failure(Exit::limit, "out of memory: this needs ", (size >> 20) + 1,
                " MiB more, which is past the limit of this process");
}

void check(int32_t status, const lorank_error& error, const std::string& subject) {
  if (status == LORANK_OK) return;
  throw Failure(exit_of(status), subject, subject.empty() ? "" : ": ", error.reason);
}

lorank_library library() {
  lorank_library description{};
  call(lorank_library_describe, &description);
  return description;
}

Strings Strings::numbered(uint32_t first, uint32_t count) {
  Strings numbers;
  for (uint32_t row = 0; row < count; ++row) numbers.append(std::to_string(first + row));
  return numbers;
}

void Strings::append(std::string_view text) {
  require(text.size() <= UINT32_MAX - bytes_.size(), Exit::limit,
          "the ids or labels take more than the limit of 4 GiB");
  bytes_ += text;
  offsets_.push_back(static_cast<uint32_t>(bytes_.size()));
}

void Strings::append(const lorank_id_list& list) {
  for (uint32_t row = 0; row < list.count; ++row) append(string_at(list.ids, row));
}

lorank_strings Strings::view() const {
  if (size() == 0) return {};
  return {offsets_.data(), bytes_.data(), offsets_.back()};
}

Matrix::Matrix(const lorank_matrix& matrix, uint32_t column_limit) {
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const float value = matrix.values == nullptr ? 1 : matrix.values[entry];
      if (value == 0 || matrix.columns[entry] >= column_limit) continue;
      columns_.push_back(matrix.columns[entry]);
      values_.push_back(value);
    }
    offsets_.push_back(static_cast<uint32_t>(columns_.size()));
  }
  static_cast<lorank_matrix&>(*this) = {
      matrix.row_count, std::min(matrix.column_count, column_limit),
      offsets_.back(),  offsets_.data(),
      columns_.data(),  values_.data()};
}

Split hold_out(const lorank_matrix& matrix, uint32_t unit, float fraction, uint64_t seed) {
  std::vector<float> kept(matrix.entry_count);
  std::vector<float> held(matrix.entry_count);
  call(lorank_matrix_split, &matrix, unit, fraction, seed, kept.data(), held.data());
  lorank_matrix first = matrix, second = matrix;
  first.values = kept.data();
  second.values = held.data();
  return {Matrix(first), Matrix(second)};
}

double total_of(const lorank_matrix& matrix) {
  return std::accumulate(matrix.values, matrix.values + matrix.entry_count, 0.0);
}

uint64_t count_entries_from(const lorank_matrix& matrix, uint32_t column) {
  return std::count_if(matrix.columns, matrix.columns + matrix.entry_count,
                       [=](uint32_t one) { return one >= column; });
}

std::vector<uint32_t> column_sizes(const lorank_matrix& matrix) {
  std::vector<uint32_t> sizes(matrix.column_count);
  for (uint32_t entry = 0; entry < matrix.entry_count; ++entry) ++sizes[matrix.columns[entry]];
  return sizes;
}

}  // namespace command
