#include "readers/json.hpp"

#include <istream>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "readers/text.hpp"

namespace command {
namespace {

using Json = nlohmann::json;

constexpr const char* not_json =
    "this is not JSON that holds objects, with its keys and strings in double quotes";

// Receives the parser's events, so that a number keeps its spelling and no tree is built. It is
// also the parser's stream of lines.
class Rows : public nlohmann::json_sax<Json>, std::streambuf {
 public:
  // With `is_sample` it reads only the first lines, and each new key becomes a column.
  Rows(Lines& lines, bool is_sample) : lines_(lines), is_sample_(is_sample), stream_(this) {
    stream_.exceptions(std::ios::badbit);
  }

  bool next(std::vector<std::string>& cells) {
    for (; given_ < objects_.size() || parse_next(); ++given_) {
      const Object& row = objects_[given_];
      if (row.has_rows || (row.cells.empty() && row.outer != none)) continue;
      if (!is_sample_) lines_.blame(row.line);
      for (std::string& cell : cells) cell.clear();
      for (size_t object = given_++; object != none; object = objects_[object].outer) {
        for (const auto& [column, cell] : objects_[object].cells) cells[column] = cell;
      }
      return true;
    }
    return false;
  }

  static constexpr size_t most_keys = 1000;  // Past that, the keys are data and name no column.
  std::map<std::string, size_t> columns;

 private:
  static constexpr size_t none = SIZE_MAX;
  static constexpr size_t longest_path = 1024;  // In bytes, and in levels.
  static constexpr size_t sample_size = 4000;   // In objects.

  // One that is outermost, or in an array.
  struct Object {
    size_t outer;
    uint64_t line;
    bool has_rows;
    std::vector<std::pair<size_t, std::string>> cells;
  };

  // An object or array that is open.
  struct Level {
    size_t object;
    size_t path_size;
    bool is_array;
  };

  // A sample may end anywhere, so its faults are left for the reading to report.
  bool parse_next() {
    objects_.clear();
    given_ = 0;
    while (objects_.empty() && is_sound_ && !(stream_ >> std::ws).eof()) {
      is_sound_ = Json::sax_parse<std::istream&, json_sax>(stream_, this,
                                                           Json::input_format_t::json, false);
      if (!is_sound_ && !is_sample_) lines_.refuse(not_json);
    }
    return !objects_.empty();
  }

  int underflow() override {
    std::string_view line;
    if (is_sample_ && head_given_ < lines_.head().size()) line = lines_.head()[head_given_++];
    if (is_sample_ ? line.empty() : !lines_.next(line)) return EOF;
    line_.assign(line) += '\n';
    setg(line_.data(), line_.data(), line_.data() + line_.size());
    return traits_type::to_int_type(line_[0]);
  }

  bool add(const std::string& cell) {
    if (levels_.empty() || levels_.back().object == none) return false;
    if (is_sample_ && columns.size() < most_keys) columns.emplace(path_, columns.size());
    const auto column = columns.find(path_);
    if (column == columns.end()) return true;
    Object& object = objects_[levels_.back().object];
    if (!object.cells.empty() && object.cells.back().first == column->second) {
      object.cells.back().second.append(1, json_list_separator) += cell;
    } else {
      object.cells.emplace_back(column->second, cell);
    }
    for (size_t outer = object.outer; outer != none; outer = objects_[outer].outer)
      objects_[outer].has_rows = true;
    return true;
  }

  bool open(bool is_array) {
    size_t object = levels_.empty() ? none : levels_.back().object;
    if (!is_array && (levels_.empty() || levels_.back().is_array)) {
      objects_.push_back({object, lines_.number(), false, {}});
      if (!is_sample_) objects_.back().cells.reserve(columns.size());
      object = objects_.size() - 1;
    }
    levels_.push_back({object, path_.size(), is_array});
    return levels_.size() <= longest_path && !(is_sample_ && objects_.size() > sample_size);
  }

  bool null() override { return add(""); }
  bool boolean(bool truth) override { return add(truth ? "true" : "false"); }
  bool number_integer(int64_t number) override { return add(std::to_string(number)); }
  bool number_unsigned(uint64_t number) override { return add(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return add(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool string(std::string& text) override {
    std::replace(text.begin(), text.end(), '\0', ' ');
    return add(text);
  }
  bool start_object(size_t /*size*/) override { return open(false); }
  bool start_array(size_t /*size*/) override { return open(true); }
  bool key(std::string& name) override {
    path_.resize(levels_.back().path_size);
    path_.append(path_.empty() ? "" : ".") += name;
    return path_.size() <= longest_path;
  }
  bool end_object() override {
    path_.resize(levels_.back().path_size);
    levels_.pop_back();
    return true;
  }
  bool end_array() override { return end_object(); }
  bool parse_error(size_t /*place*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

  Lines& lines_;
  bool is_sample_;
  bool is_sound_ = true;
  std::istream stream_;
  std::string line_;
  std::string path_;
  std::vector<Level> levels_;
  std::vector<Object> objects_;
  size_t given_ = 0;
  size_t head_given_ = 0;
};

// "lines.sku" is known by its last part, and "data.user.id" by its last two.
lorank_heading heading_of_key(std::string_view key) {
  for (;; key.remove_prefix(key.find('.') + 1)) {
    const lorank_heading heading = heading_of(key);
    if (heading.role != LORANK_UNKNOWN_COLUMN || !contains(key, '.')) return heading;
  }
}

}  // namespace

bool starts_as_json(const Lines& lines) {
  const auto starts_so = [&](size_t line) {
    std::string start = lines.head()[line].substr(0, 16);
    start.erase(std::remove_if(start.begin(), start.end(), is_blank), start.end());
    if (starts_with(start, "[{")) start.erase(0, 1);
    return start == "[" || start == "{" || starts_with(start, "{\"") || starts_with(start, "{'");
  };
  // Below a comment, it must not pass for text. The first line is then refused.
  return starts_so(0) ||
         (lines.head().size() > 1 && contains("#/", lines.head()[0][0]) && starts_so(1));
}

Layout json_layout(Lines& lines) {
  Rows rows(lines, true);
  std::vector<std::vector<std::string>> cells(Rows::most_keys);
  std::vector<std::string> row(Rows::most_keys);
  for (size_t count = 0; count < Rows::most_keys && rows.next(row); ++count) {
    for (size_t column = 0; column < rows.columns.size(); ++column)
      cells[column].push_back(row[column]);
  }
  if (rows.columns.empty()) lines.refuse(not_json);
  Layout layout;
  layout.is_json = layout.regular = layout.has_header = true;
  layout.columns.resize(rows.columns.size(), {"", {}});
  for (const auto& [key, index] : rows.columns) {
    Column& column = layout.columns[index] = {key, std::move(cells[index])};
    static_cast<lorank_heading&>(column) = heading_of_key(key);
    column.decimal_mark = '.';
  }
  return layout;
}

JsonRows json_rows(Lines& lines, const Layout& layout, const std::vector<bool>& chosen) {
  const auto rows = std::make_shared<Rows>(lines, false);
  for (size_t column = 0; column < chosen.size(); ++column) {
    if (chosen[column]) rows->columns.emplace(layout.columns[column].name, column);
  }
  return [rows](std::vector<std::string>& cells) { return rows->next(cells); };
}

}  // namespace command
