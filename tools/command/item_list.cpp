// The items that an option names, as ids or in files.
#include <filesystem>

#include "model.hpp"
#include "readers/fields.hpp"

namespace command {
namespace {

// An id may have commas. A file has an id on each line, or a table's first column, or one list.
Words ids_in(const std::string& text, const Model& model) {
  const auto is_id = [&](std::string_view id) {
    return model.find(LORANK_ITEMS, id) != LORANK_NONE;
  };
  if (is_id(text)) return {text};
  const std::filesystem::path path = text;
  if (std::error_code ignored; text != "-" && !std::filesystem::exists(path, ignored)) {
    require(contains(text, ',') || !(path.has_parent_path() || path.has_extension()),
            Exit::bad_input, excerpt(text), " is neither a file nor an item of ", model.path,
            "; if it is an id, end it with a comma");
    const std::vector<std::string_view> parts = parts_of(text, ',');
    return {parts.begin(), parts.end()};
  }
  Words ids;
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

std::vector<uint32_t> items_named(const Words& values, const Model& model, bool must_exist) {
  std::vector<uint32_t> rows;
  rows.reserve(1);
  Words skipped;
  for (const std::string& text : values) {
    for (const std::string& id : ids_in(text, model)) {
      const uint32_t row = must_exist ? model.row(LORANK_ITEMS, id) : model.find(LORANK_ITEMS, id);
      row == LORANK_NONE ? skipped.push_back(id) : rows.push_back(row);
    }
  }
  if (!skipped.empty()) {
    Session::warn(concat("skipped ", counted(skipped.size(), "id"), " that ", model.path,
                         " lacks, such as ", excerpt(skipped[0])));
  }
  return rows;
}

}  // namespace command
