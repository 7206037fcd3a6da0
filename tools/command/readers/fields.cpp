#include "readers/fields.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <new>

#include "readers/limits.hpp"
#include "readers/text.hpp"

namespace command {

// Of too many fields, one more than the limit is kept.
inline void Fields::add(std::string_view field) {
  if ((field.empty() && separator_ == spaces) || size_ > limits::fields) return;
  if (size_ == fields_.size()) fields_.resize(2 * size_ + 1);
  fields_[size_++] = trim(field);
}

// A line with no quote has nothing to parse, and libcsv would take several times as long over it.
void Fields::cut(std::string_view line) {
  const auto find_end = [&]() -> size_t {
    if (separator_ == double_colon) return line.find("::");
    if (separator_ != spaces) return line.find(separator_);
    return std::find_if(line.begin(), line.end(), [](char byte) { return is_blank(byte); }) -
           line.begin();
  };
  size_ = 0;
  for (size_t end = find_end(); end < line.size(); end = find_end()) {
    add({line.data(), end});
    line.remove_prefix(end + (separator_ == double_colon ? 2 : 1));
  }
  add(line);
}

bool Fields::unquote(std::string_view line, const std::function<bool(std::string_view&)>& more) {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator_);
  const auto end_field = [](void* bytes, size_t size, void* fields) {
    static_cast<std::string*>(fields)->append(static_cast<const char*>(bytes), size) += '\0';
  };
  const auto parse = [&](std::string_view text, unsigned char options) {
    // The callback must not throw through C code, so it gets its room here.
    const size_t most = csv_get_buffer_size(&parser) + text.size() + 2;
    unquoted_.reserve(unquoted_.size() + most);
    csv_set_blk_size(&parser, std::min(most, limits::line_bytes));
    csv_set_opts(&parser, options);
    const size_t used = csv_parse(&parser, text.data(), text.size(), end_field, {}, &unquoted_);
    if (csv_error(&parser) == CSV_ENOMEM) throw std::bad_alloc();
    return used;
  };
  unquoted_.clear();
  bool is_sound = true;
  do {
    line.remove_prefix(parse(line, CSV_STRICT | CSV_STRICT_FINI));
    if (starts_with(line, "\"")) {
      line.remove_prefix(parse("\"", 0));  // It is text inside a bare field, as in: 12" single.
    } else if (line.empty() && csv_fini(&parser, end_field, {}, &unquoted_) == 0) {
      break;
    } else {
      is_sound = line.empty() && more && more(line) && parse("\n", 0) == 1;
    }
  } while (is_sound);
  if (!is_sound) unquoted_ += '\0';

  size_ = 0;
  for (size_t start = 0, end = 0; start < unquoted_.size(); start = end + 1) {
    end = unquoted_.find('\0', start);
    add({&unquoted_[start], end - start});
  }
  return is_sound;
}

void Fields::tidy_all() {
  tidied_.clear();
  for (size_t index = 0; index < size_; ++index) {
    std::string_view& field = fields_[index];
    if (is_ascii(field)) continue;
    // Ids come again and again, so those that were found to be tidy are remembered.
    constexpr size_t longest_remembered = 128;
    known_tidy_.resize(size_t{1} << 15);
    std::string& known = known_tidy_[std::hash<std::string_view>()(field) % known_tidy_.size()];
    if (known == field) continue;
    field = tidied_.emplace_back(tidy(field));
    if (field.size() <= longest_remembered) known = field;
  }
}

bool Fields::split(std::string_view line, const std::function<bool(std::string_view&)>& more) {
  const bool is_quoted = has_quotes_ && contains(line, '"');
  if (!is_quoted) cut(line);
  const bool is_sound = !is_quoted || unquote(line, more);
  tidy_all();
  return is_sound;
}

bool Fields::next(Lines& lines) {
  std::string_view line;
  if (!lines.next(line)) return false;
  if (lines.is_plain()) {
    cut(line);
  } else {
    const uint64_t first = lines.number();
    const bool has_backslash = line.find("\\\"") < line.size();
    size_t size = line.size();
    const auto more = [&](std::string_view& next) {
      if (!lines.next(next)) return false;
      if ((size += next.size()) <= limits::line_bytes) return true;
      lines.fail(Exit::limit, "the field in quotes from line ", first,
                 " is longer than the limit of ", limits::line_bytes >> 20, " MiB");
    };
    if (!split(line, std::ref(more))) {
      lines.refuse("the quote that opens on line ", first, " is not closed at the end of a field; ",
                   has_backslash ? R"(write a quote inside it as "", not as \")"
                                 : "if quotes are only text in this file, pass --no-quotes");
    }
  }
  check_size(lines);
  return true;
}

void Fields::check_size(const Lines& lines) const {
  if (size_ <= limits::fields) return;
  lines.fail(Exit::limit, "there are more fields than the limit of ", limits::fields);
}

void Fields::assign(const std::vector<std::string>& fields) {
  size_ = 0;
  for (const std::string& field : fields) add(field);
  tidy_all();
}

}  // namespace command
