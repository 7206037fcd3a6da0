// A verb's result, described once and written as text or as JSON.
#pragma once

#include <cstdint>
#include <functional>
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

using Rows = std::vector<std::vector<Cell>>;

struct Listing {
  std::string key;
  std::vector<Heading> headings;
  Rows rows;
  // For a listing too long to hold: adds the next rows, or returns false at the end.
  std::function<bool(Rows&)> more = nullptr;

  // Replaces the rows by the next ones.
  bool advance() {
    rows.clear();
    return more && more(rows);
  }
};

struct Report {
  std::vector<std::pair<Heading, Cell>> facts;
  std::vector<Listing> listings;

  void add(std::string key, std::string title, Cell value) {
    facts.emplace_back(Heading{std::move(key), std::move(title)}, std::move(value));
  }
};

// These write to standard output.
void print(std::string_view text);
void print_json(Report report);

// Columns are lined up for a terminal, and otherwise separated by tabs.
void print_text(Report report, bool terminal);

// Spells out what a terminal would obey, and bytes that are not UTF-8.
std::string printable(std::string_view text);

}  // namespace command
