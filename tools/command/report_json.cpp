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

}  // namespace

std::string to_json(const Report& report) {
  Json json = Json::object();
  for (const auto& [heading, value] : report.facts) json[heading.key] = std::visit(ToJson{}, value);
  for (const Listing& listing : report.listings) {
    Json& rows = json[listing.key] = Json::array();
    for (const std::vector<Cell>& cells : listing.rows) {
      Json& row = rows.emplace_back();
      for (size_t column = 0; column < cells.size(); ++column) {
        row[listing.headings[column].key] = std::visit(ToJson{}, cells[column]);
      }
    }
  }
  // In ASCII, no id can hold anything that a terminal obeys.
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace command
