// Calling the C library: its memory, its errors, and arrays in its layouts.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "failure.hpp"
#include "lorank.h"

namespace command {

// Uninitialised memory, aligned for any of the library's uses.
class Buffer {
 public:
  Buffer() : Buffer(0) {}
  explicit Buffer(uint64_t size);

  template <typename Object = void>
  [[nodiscard]] Object* as() const {
    return static_cast<Object*>(bytes_.get());
  }
  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  std::unique_ptr<void, void (*)(void*)> bytes_;
  uint64_t size_;
};

// Turns a status into a Failure, whose message starts with `subject` if there is one.
void check(int32_t status, const lorank_error& error, const std::string& subject = "");

// Calls a function of the library, with the error added as its last argument.
template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
  lorank_error error{};
  check(function(arguments..., &error), error);
}

// For a function that takes memory and its size before the error: measures, allocates and calls.
template <typename Function, typename... Arguments>
Buffer call_into_buffer(const std::string& subject, Function function, Arguments... arguments) {
  Buffer buffer;
  for (lorank_error error{};; buffer = Buffer(error.needed)) {
    const int32_t status = function(arguments..., buffer.as(), buffer.size(), &error);
    if (status == LORANK_SHORT_BUFFER && error.needed > buffer.size()) continue;
    check(status, error, subject);
    return buffer;
  }
}

// A struct that starts with its size, and is otherwise zeros.
template <typename Struct>
Struct sized() {
  Struct value{};
  value.size = sizeof value;
  return value;
}

template <typename JobOptions>
JobOptions defaults(int32_t (*fill)(JobOptions*, uint32_t, lorank_error*)) {
  JobOptions options{};
  call(fill, &options, uint32_t{sizeof options});
  return options;
}

lorank_library library();

inline lorank_text as_text(std::string_view text) {
  return {text.data(), static_cast<uint32_t>(text.size())};
}

// Empty where there are no strings.
inline std::string_view string_at(const lorank_strings& strings, uint32_t row) {
  if (strings.offsets == nullptr) return {};
  return {strings.bytes + strings.offsets[row], strings.offsets[row + 1] - strings.offsets[row]};
}

inline bool are_numbers(const lorank_strings& ids) {
  return std::string_view(ids.bytes, ids.byte_count).find_first_not_of("0123456789") == SIZE_MAX;
}

// A lorank_strings that owns its arrays.
class Strings {
 public:
  static Strings numbered(uint32_t first, uint32_t count);

  void append(std::string_view text);
  void append(const lorank_id_list& list);

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(offsets_.size() - 1); }
  [[nodiscard]] std::string_view operator[](uint32_t row) const { return string_at(view(), row); }
  [[nodiscard]] lorank_strings view() const;
  [[nodiscard]] lorank_id_list list(uint32_t use) const { return {view(), size(), use}; }

 private:
  std::vector<uint32_t> offsets_{0};
  std::string bytes_;
};

// A lorank_matrix that owns its arrays.
class Matrix : public lorank_matrix {
 public:
  // A copy without the stored zeros, and without the columns from `column_limit` on.
  explicit Matrix(const lorank_matrix& matrix, uint32_t column_limit = UINT32_MAX);
  Matrix(Matrix&&) = default;
  Matrix& operator=(Matrix&&) = default;

 private:
  std::vector<uint32_t> offsets_{0}, columns_;
  std::vector<float> values_;
};

struct Split {
  Matrix kept;
  Matrix held;
};

Split hold_out(const lorank_matrix& matrix, uint32_t unit, float fraction, uint64_t seed);

double total_of(const lorank_matrix& matrix);

// The entries in that column and the later ones.
uint64_t count_entries_from(const lorank_matrix& matrix, uint32_t column);

// The number of entries in each column.
std::vector<uint32_t> column_sizes(const lorank_matrix& matrix);

}  // namespace command
