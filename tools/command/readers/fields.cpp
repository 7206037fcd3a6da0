#include "readers/fields.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <new>

#include "readers/limits.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

struct Record {
  std::string& fields;
  bool ended = false;
};

void end_field(void* bytes, size_t size, void* record) {
  std::string& fields = static_cast<Record*>(record)->fields;
  if (size > 0) fields.append(static_cast<const char*>(bytes), size);
  fields += '\0';
}

void end_record(int /*terminator*/, void* record) { static_cast<Record*>(record)->ended = true; }

}  // namespace

inline void Fields::add(std::string_view field) {
  if ((field.empty() && separator_ == spaces) || size_ > limits::fields) return;
  if (size_ == fields_.size()) fields_.resize(2 * size_ + 1);
  fields_[size_++] = trim(field);
}

void Fields::split(std::string_view line, Lines* rest) {
  size_ = 0;
  if (separator_ == double_colon || !contains(line, '"')) return split_plain(line);
  first_line_ = line;
  if (!split_quoted(line, rest)) split_plain(first_line_);
}

void Fields::assign(const std::vector<std::string>& fields) {
  size_ = 0;
  for (const std::string& field : fields) add(field);
}

void Fields::split_plain(std::string_view line) {
  const auto find_end = [&]() -> size_t {
    if (separator_ == double_colon) return line.find("::");
    if (separator_ != spaces) return line.find(separator_);
    return std::find_if(line.begin(), line.end(), [](char byte) { return is_blank(byte); }) -
           line.begin();
  };
  for (size_t end = find_end(); end < line.size(); end = find_end()) {
    add({line.data(), end});
    line.remove_prefix(end + (separator_ == double_colon ? 2 : 1));
  }
  add(line);
}

bool Fields::is_tabbed_row(std::string_view line) const {
  return separator_ == '\t' && size_t(std::count(line.begin(), line.end(), '\t')) + 1 == width_;
}

// False if the line's quotes are not CSV's but part of its text, as in: 12" single.
bool Fields::split_quoted(std::string_view line, Lines* rest) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator_);
  csv_set_blk_size(&parser, line.size() + 1000);
  unquoted_.clear();
  Record record{unquoted_};
  const auto feed = [&](std::string_view text) {
    // The callbacks must not throw through C code, so they get their room here.
    unquoted_.reserve(unquoted_.size() + csv_get_buffer_size(&parser) + text.size() + 2);
    const size_t used =
        csv_parse(&parser, text.data(), text.size(), end_field, end_record, &record);
    if (csv_error(&parser) == CSV_ENOMEM) throw std::bad_alloc();
    return used == text.size();
  };
  if (!feed(line) || !feed("\n")) return false;
  const uint64_t first_line = rest == nullptr ? 0 : rest->number();

  // Most programs write tabs with no quoting, so a quote that is left open in a whole row is text,
  // unless what follows is no row.
  const bool is_whole_row = is_tabbed_row(line);
  if (!record.ended && rest != nullptr && is_whole_row) {
    if (!rest->next(line)) return false;
    const bool row_follows = is_tabbed_row(line);
    rest->put_back(line);
    if (row_follows) return false;
  }
  for (size_t size = first_line_.size(); !record.ended && rest != nullptr;
       size += line.size() + 1) {
    if (size > limits::line_bytes) {
      rest->fail(Exit::limit, "the field in quotes from line ", first_line,
                 " is longer than the limit of ", limits::line_bytes >> 20, " MiB");
    }
    csv_set_blk_size(&parser, size + 1000);
    if (!rest->next(line) || (is_whole_row && is_tabbed_row(line)) || !feed(line) || !feed("\n")) {
      rest->refuse("the quote that opens on line ", first_line, " is not closed");
    }
  }
  csv_fini(&parser, end_field, end_record, &record);

  for (std::string_view left = unquoted_; !left.empty();) {
    const size_t end = left.find('\0');
    add(left.substr(0, end));
    left.remove_prefix(end + 1);
  }
  return true;
}

void check_field_count(size_t count, const Lines& lines) {
  if (count <= limits::fields) return;
  lines.fail(Exit::limit, "there are more fields than the limit of ", limits::fields);
}

}  // namespace command
