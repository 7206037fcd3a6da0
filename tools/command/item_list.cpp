#include "item_list.hpp"

#include <algorithm>
#include <filesystem>

#include "readers/fields.hpp"

namespace command {
namespace {

// An id may have commas. A file has an id on each line, or a table's first column, or one list.
std::vector<std::string> ids_in(const std::string& text, const Model& model) {
  const auto is_id = [&](std::string_view id) {
    return model.find(LORANK_ITEMS, id) != LORANK_NONE;
  };
  if (is_id(text)) return {text};
  const std::filesystem::path path = text;
  if (std::error_code ignored; text != "-" && !std::filesystem::exists(path, ignored)) {
    if (text.find(',') < text.size() || !(path.has_parent_path() || path.has_extension()))
      return comma_list(text);
    throw Failure(Exit::bad_input, excerpt(text), " is neither a file nor an item of ",
                  model.path(), "; if it is an id, end it with a comma");
  }
  std::vector<std::string> ids;
  Lines lines(text, "");
  Fields fields(',');
  for (std::string_view line; lines.next(line);) {
    if (is_id(trim(line))) {
      ids.emplace_back(trim(line));
      continue;
    }
    fields.split(line.substr(0, line.find_first_of("\t;")));
    ids.insert(ids.end(), fields.begin(),
               lines.head().size() == 1 ? fields.end() : fields.begin() + 1);
  }
  return ids;
}

}  // namespace

void ItemList::declare(Options& options, const char* name, const char* help) {
  options.add(name, "ID,...|FILE", help,
              [this](const std::string& text) { uses_.push_back(text); });
}

std::vector<uint32_t> ItemList::sequence(const Model& model, Unknown unknown) const {
  std::vector<uint32_t> rows;
  rows.reserve(1);
  std::vector<std::string> skipped;
  for (const std::string& text : uses_) {
    for (const std::string& id : ids_in(text, model)) {
      const uint32_t row =
          unknown == Unknown::refused ? model.row(LORANK_ITEMS, id) : model.find(LORANK_ITEMS, id);
      row == LORANK_NONE ? skipped.push_back(id) : rows.push_back(row);
    }
  }
  if (!skipped.empty()) {
    Session::warn(concat("skipped ", counted(skipped.size(), "id"), " that ", model.path(),
                         " lacks, such as ", excerpt(skipped[0])));
  }
  return rows;
}

std::vector<uint32_t> ItemList::set(const Model& model) const {
  std::vector<uint32_t> rows = sequence(model);
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

}  // namespace command
