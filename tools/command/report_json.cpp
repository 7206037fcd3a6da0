#include <nlohmann/json.hpp>

#include "report.hpp"

namespace command {
namespace {

using Json = nlohmann::ordered_json;

struct ToJson {
  Json operator()(Share share) const { return share.value; }

  template <typename Value>
  Json operator()(const Value& value) const {
    return value;
  }
};

// In ASCII, no id can hold anything that a terminal obeys.
std::string text_of(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

void print_rows(Listing& listing) {
  const char* before = "";
  do {
    std::string text;
    for (const std::vector<Cell>& cells : listing.rows) {
      Json row;
      for (size_t column = 0; column < cells.size(); ++column) {
        row[listing.headings[column].key] = std::visit(ToJson{}, cells[column]);
      }
      text += std::exchange(before, ",") + text_of(row);
    }
    print(text);
  } while (listing.advance());
}

}  // namespace

void print_json(Report report) {
  const char* before = "{";
  const auto print_key = [&](const std::string& key) {
    print(std::exchange(before, ",") + text_of(key) + ':');
  };
  for (const auto& [heading, value] : report.facts) {
    print_key(heading.key);
    print(text_of(std::visit(ToJson{}, value)));
  }
  for (Listing& listing : report.listings) {
    print_key(listing.key);
    print("[");
    print_rows(listing);
    print("]");
  }
  print("}\n");
}

}  // namespace command
