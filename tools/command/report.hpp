// A verb's result, described once and written to standard output as text or as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "readers/text.hpp"

namespace command {

struct Share {
  double value;  // Of 1. Text shows a percentage.
};

using Cell = std::variant<std::string, uint64_t, double, Share, bool, Words, std::vector<float>>;

// `key` is the name in JSON and `title` the name in text. With no title, text leaves it out.
struct Heading {
  Heading(const char* name) : key(name), title(name) {}  // NOLINT(*-explicit-*)
  Heading(const char* name, std::string shown) : key(name), title(std::move(shown)) {}

  const char* key;
  std::string title;
};

// Listings, and then facts. A long listing is written as it grows, and all else at the end.
class Report {
 public:
  void begin_listing(const char* key, std::vector<Heading> headings);
  void add_row(const std::vector<Cell>& cells);
  void add(Heading heading, Cell fact);
  void add_if_any(const Heading& heading, uint64_t count) {  // JSON has it in any case.
    add({heading.key, count == 0 ? "" : heading.title}, count);
  }
  void finish();

  bool is_json = false;

 private:
  void end_listing();
  void flush();

  std::vector<Heading> headings_;  // Of the listing that is open.
  uint64_t row_count_ = 0;
  std::vector<Heading> fact_headings_;
  std::vector<Cell> facts_;
  std::string json_ = "{";  // These two are what is not yet written.
  std::vector<Words> lines_;
};

void print(std::string_view text);

// Spells out what a terminal would obey, and bytes that are not UTF-8.
std::string printable(std::string_view text);

}  // namespace command
