// A verb's result, described once and written as text or as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace command {

struct Share {
  double value;  // Of 1. Text shows a percentage.
};

using Cell = std::variant<std::string, uint64_t, double, Share, bool, std::vector<std::string>,
                          std::vector<float>>;

// `key` is the name in JSON and `title` the name in text. With no title, text leaves it out.
struct Heading {
  std::string key;
  std::string title;
};

struct Listing {
  std::string key;
  std::vector<Heading> headings;
  std::vector<std::vector<Cell>> rows;
};

struct Report {
  std::vector<std::pair<Heading, Cell>> facts;
  std::vector<Listing> listings;

  void add(std::string key, std::string title, Cell value) {
    facts.emplace_back(Heading{std::move(key), std::move(title)}, std::move(value));
  }
};

std::string to_json(const Report& report);

// Columns are lined up for a terminal, and otherwise separated by tabs.
std::string to_text(const Report& report, bool terminal);

// Spells out what a terminal would obey, and bytes that are not UTF-8.
std::string printable(std::string_view text);

}  // namespace command
