// The user's ids and labels, laid out as lorank_strings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lorank.h"
#include "readers/memory.hpp"

namespace command {

class Strings {
 public:
  void append(std::string_view text);
  void clear();

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(offsets_.size() - 1); }
  [[nodiscard]] std::string_view operator[](uint32_t row) const {
    return {bytes_.data() + offsets_[row], offsets_[row + 1] - offsets_[row]};
  }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] lorank_strings view() const;

 private:
  std::vector<uint32_t> offsets_{0};
  std::string bytes_;
};

// The order of ids: plain decimal numbers by value, and then the rest by their bytes.
bool comes_before(std::string_view one, std::string_view other);

// Different strings, numbered in the order of their first appearance.
class Names {
 public:
  Names();

  // "1", "2" and so on, as Matrix Market has them.
  static Names numbered(uint32_t count);

  uint32_t add(std::string_view name);

  // As `add` for each, but their waits for memory overlap.
  void add_each(const Strings& names, std::vector<uint32_t>& rows);

  [[nodiscard]] uint32_t find(std::string_view name) const;  // Or LORANK_NONE.

  // The number here of each of `others`: LORANK_NONE for a new one, or with `add_all` the next.
  [[nodiscard]] std::vector<uint32_t> find_all(const Names& others) const;
  std::vector<uint32_t> add_all(const Names& others);

  [[nodiscard]] Names sorted() const;
  [[nodiscard]] bool is_numbered() const;
  [[nodiscard]] uint32_t size() const { return strings_.size(); }
  [[nodiscard]] std::string_view operator[](uint32_t row) const { return strings_[row]; }
  [[nodiscard]] lorank_strings view() const { return strings_.view(); }

 private:
  // A short name is its own key, so most look-ups touch one cache line and compare no text.
  struct Slot {
    uint64_t key = 0;
    uint32_t row = LORANK_NONE;
    uint32_t offset = 0;  // Of its bytes.
  };

  [[nodiscard]] size_t home_of(uint64_t key) const;
  [[nodiscard]] size_t place_of(std::string_view name, uint64_t key) const;
  uint32_t add(std::string_view name, uint64_t key);
  void grow();

  Strings strings_;
  PageVector<Slot> slots_;
  uint64_t salt_;  // So that no file can be made to crowd one place. It changes no result.
};

}  // namespace command
