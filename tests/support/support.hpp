// What the suites share: owned matrices, guarded buffers, executors and the targets to try.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "lorank.h"

#if defined(LORANK_TEST_THREADS)
#include "lorank_threads.h"
#endif

namespace support {

// One lane, a part vector, whole vectors, and rows that end inside a wide vector.
constexpr uint32_t ranks[] = {1, 7, 16, 50, 64, 200};

inline std::vector<uint32_t> isas() {
  lorank_library library;
  lorank_library_describe(&library, nullptr);
  return {library.isas, library.isas + library.isa_count};
}

inline bool near(double actual, double expected, double tolerance = 1e-5) {
  return std::abs(actual - expected) <= tolerance * (1 + std::abs(expected));
}

inline bool says(const lorank_error& error, const char* words) {
  return std::strstr(error.reason, words) != nullptr;
}

struct Matrix {
  uint32_t column_count = 0;
  std::vector<uint32_t> offsets = {0};
  std::vector<uint32_t> columns;
  std::vector<float> values;

  Matrix() = default;
  // From dense rows, leaving the zeros out.
  Matrix(std::initializer_list<std::vector<float>> rows) {
    for (const auto& row : rows) add_row(row);
  }

  void add_row(const std::vector<float>& row) {
    column_count = static_cast<uint32_t>(row.size());
    for (uint32_t column = 0; column < column_count; ++column) {
      if (row[column] != 0) add(column, row[column]);
    }
    end_row();
  }
  void add(uint32_t column, float value = 1) {
    columns.push_back(column);
    values.push_back(value);
  }
  void end_row() { offsets.push_back(static_cast<uint32_t>(columns.size())); }

  uint32_t row_count() const { return static_cast<uint32_t>(offsets.size() - 1); }
  lorank_matrix view() const {
    return {row_count(),    column_count,   static_cast<uint32_t>(columns.size()),
            offsets.data(), columns.data(), values.data()};
  }
};

// Row r and column c are in groups r % group_count and c % group_count. An entry is present with
// chance `inside` within a group and `outside` across groups, and holds a count from 1 to 3.
inline Matrix planted(uint32_t row_count, uint32_t column_count, uint32_t group_count, float inside,
                      float outside, uint64_t seed = 1) {
  lorank::Random random(seed);
  Matrix matrix;
  matrix.column_count = column_count;
  for (uint32_t row = 0; row < row_count; ++row) {
    for (uint32_t column = 0; column < column_count; ++column) {
      const float chance = row % group_count == column % group_count ? inside : outside;
      if (random.unit() < chance) matrix.add(column, static_cast<float>(1 + random.below(3)));
    }
    matrix.end_row();
  }
  return matrix;
}

// `row_count` rows of `rank` values in (-1, 1), each padded with zeros to `stride`.
inline std::vector<float> random_rows(uint32_t row_count, uint32_t rank, uint32_t stride,
                                      uint64_t seed = 1) {
  lorank::Random random(seed);
  std::vector<float> rows(size_t{row_count} * stride);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = i % stride < rank ? random.signed_unit() : 0;
  return rows;
}

// Exactly `size` bytes of junk, aligned to 8. Fails the test if anything past them was written.
class Buffer {
 public:
  explicit Buffer(uint64_t size = 0)
      : size_(static_cast<size_t>(size)), words_(size_ / 8 + 9, junk * 0x0101010101010101U) {}
  Buffer(const Buffer&) = default;
  Buffer& operator=(const Buffer&) = default;
  ~Buffer() {
    const auto* bytes = as<const unsigned char>();
    CHECK(std::all_of(bytes + size_, bytes + 8 * words_.size(),
                      [](int byte) { return byte == junk; }));
  }

  template <class Type = void>
  Type* as() const {
    return static_cast<Type*>(const_cast<void*>(static_cast<const void*>(words_.data())));
  }
  uint64_t size() const { return size_; }
  bool operator==(const Buffer& other) const { return words_ == other.words_; }

  lorank_workspace workspace(const lorank_executor* executor = nullptr) const {
    return {as(), size_, executor, nullptr};
  }

 private:
  static constexpr int junk = 0xFF;  // NaN as a float, and out of range as an index.
  size_t size_;
  std::vector<uint64_t> words_;
};

// Runs a job that has only a step, in the scratch that it asks for. Returns the number of steps.
template <class Step, class Options, class Input, class Result>
uint32_t finish(Step step, const Options& options, const Input& input, uint64_t budget,
                Result& result, Buffer& scratch, const lorank_executor* executor = nullptr) {
  lorank_progress progress = {};
  lorank_workspace workspace = {nullptr, 0, executor, nullptr};
  lorank_error error;
  REQUIRE(step(&options, &input, budget, &progress, &result, &workspace, &error) ==
          LORANK_SHORT_BUFFER);
  scratch = Buffer(error.needed);
  workspace = scratch.workspace(executor);
  uint32_t step_count = 0;
  for (; progress.finished == 0; ++step_count)
    REQUIRE(step(&options, &input, budget, &progress, &result, &workspace, nullptr) == LORANK_OK);
  return step_count;
}

// The most 4-byte words of a buffer that one call of `step` changes. It returns false when done.
template <class Step>
size_t most_written_by_a_step(const Buffer& buffer, Step step) {
  const auto* words = buffer.as<const uint32_t>();
  std::vector<uint32_t> before(words, words + buffer.size() / 4);
  size_t most = 0;
  for (bool more = true; more;) {
    more = step();
    size_t changed = 0;
    // Most pages are untouched, and memcmp is quick even in a build with sanitizers.
    for (size_t first = 0, page = 1024; first < before.size(); first += page) {
      const size_t end = std::min(first + page, before.size());
      if (std::memcmp(&before[first], words + first, 4 * (end - first)) == 0) continue;
      for (size_t i = first; i < end; ++i) {
        changed += before[i] != words[i] ? 1 : 0;
        before[i] = words[i];
      }
    }
    most = std::max(most, changed);
  }
  return most;
}

// Real threads where there are any. Elsewhere it runs the tasks backwards, which also shows
// whether their order matters.
inline lorank_executor executor(uint32_t worker_count) {
#if defined(LORANK_TEST_THREADS)
  return lorank_threads_make(worker_count);
#else
  const auto run = [](const lorank_executor* self, uint32_t count,
                      void (*task)(void*, uint32_t, uint32_t), void* job) {
    while (count-- > 0) task(job, count, count % self->worker_count);
  };
  return {run, nullptr, worker_count};
#endif
}

}  // namespace support
