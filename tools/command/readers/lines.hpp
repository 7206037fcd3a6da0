// A file as numbered lines of normalised UTF-8. Lines end in LF, CR LF or CR; blank ones are
// skipped.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "failure.hpp"
#include "readers/source.hpp"

namespace command {

class Lines {
 public:
  Lines(const std::string& path, const std::string& encoding);

  // The first lines, from which to tell the format. `next` gives them too. Refuses an empty file.
  [[nodiscard]] const std::vector<std::string>& head() const;

  // About how many lines a large file has, if it is not packed. Otherwise 0.
  [[nodiscard]] uint64_t expected_count() const;

  // `line` lasts until the next call.
  bool next(std::string_view& line);

  // Makes the line that was just given the next one again.
  void put_back(std::string_view line);

  // As `next`, for all that are left.
  std::string rest();

  [[nodiscard]] uint64_t number() const { return number_; }  // Of the last line given, from 1.
  [[nodiscard]] const std::string& name() const { return source_.name(); }
  [[nodiscard]] uint64_t stored_bytes() const { return source_.stored_bytes(); }

  template <typename... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void fail(Exit code, const Parts&... parts) const {
    throw Failure(code, name(), ", line ", number_, ": ", parts...);
  }

  template <typename... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(Exit::bad_input, parts...);
  }

 private:
  bool read(std::string_view& line);
  bool fill();
  void decode(std::string_view& line);

  Source source_;
  std::string buffer_;
  size_t begin_ = 0;       // Of what is not yet given out.
  size_t ascii_from_ = 0;  // No byte of the buffer from here on needs decoding.
  bool after_return_ = false;
  uint64_t read_count_ = 0;
  uint64_t number_ = 0;
  uint64_t number_before_ = 0;
  std::string decoded_;
  std::vector<std::string> head_;  // Once given, its places hold lines that are put back.
  std::vector<uint64_t> head_numbers_;
  size_t head_given_ = 0;
};

}  // namespace command
