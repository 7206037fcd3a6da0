// A file as numbered lines of UTF-8. Lines end in LF, CR LF or CR; blank ones are skipped, and
// so are those of a Markdown fence around the whole.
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

  bool has_more();  // It ends the life of the last line too.

  // Whether the last line given is known to have only ASCII, and no quote.
  [[nodiscard]] bool is_plain() const { return is_plain_; }

  // As `next`, for all that are left.
  std::string rest();

  [[nodiscard]] uint64_t number() const { return number_; }  // Of the last line given, from 1.
  void blame(uint64_t number) { number_ = number; }          // For a row that was read ahead.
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
  void check_encoding(std::string_view& line);

  Source source_;
  std::string buffer_;
  size_t begin_ = 0;       // Of what is not yet given out.
  size_t plain_from_ = 0;  // In the buffer.
  bool is_plain_ = false;
  bool is_fenced_ = false;
  bool after_return_ = false;
  uint64_t read_count_ = 0;
  uint64_t number_ = 0;
  std::vector<std::string> head_;
  std::vector<uint64_t> head_numbers_;
  size_t head_given_ = 0;
};

}  // namespace command
