#include "readers/lines.hpp"

#include <algorithm>

#include "readers/limits.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

constexpr size_t head_lines = 1000;
constexpr size_t head_bytes = size_t{1} << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// What to do with a file that starts so, and is not UTF-8.
const char* advice_for(std::string_view start) {
  if (starts_with(start, "PAR1")) return "it is Parquet, so read it in Python, or save it as CSV";
  if (starts_with(start, "ARROW1")) return "it is Arrow, so read it in Python, or save it as CSV";
  if (starts_with(start, "SQLite format")) return "it is a database, so save a table of it as CSV";
  if (starts_with(start, "\xD0\xCF\x11\xE0")) return "it is a spreadsheet, so save it as CSV";
  if (starts_with(start, "\xFF\xFE") || starts_with(start, "\xFE\xFF")) {
    return "it is marked as UTF-16, so pass --encoding utf-16";
  }
  return "if it is text, name the encoding that it was saved in with --encoding";
}

}  // namespace

Lines::Lines(const std::string& path, const std::string& encoding) : source_(path, encoding) {
  std::string_view line;
  for (size_t size = 0; head_.size() < head_lines && size < head_bytes && read(line);) {
    head_.emplace_back(line);
    head_numbers_.push_back(number_);
    size += line.size();
  }
  is_plain_ = false;
  number_ = head_.empty() ? 0 : head_numbers_.front();
}

const std::vector<std::string>& Lines::head() const {
  if (head_.empty()) throw Failure(Exit::bad_input, name(), ": the file is empty");
  return head_;
}

uint64_t Lines::expected_count() const {
  if (head_.size() < head_lines) return 0;
  uint64_t size = 0;
  for (const std::string& line : head_) size += line.size() + 1;
  return source_.plain_size() / (size / head_lines);
}

bool Lines::next(std::string_view& line) {
  if (head_given_ == head_.size()) return read(line);
  number_ = head_numbers_[head_given_];
  line = head_[head_given_++];
  return true;
}

bool Lines::has_more() {
  return head_given_ < head_.size() ||
         buffer_.find_first_not_of(" \t\n`", begin_) < buffer_.size() || fill();
}

std::string Lines::rest() {
  std::string text;
  for (std::string_view line; next(line);) {
    if (text.size() > limits::line_bytes) {
      fail(Exit::limit, "the text is longer than the limit of ", limits::line_bytes >> 20, " MiB");
    }
    text.append(line) += '\n';
  }
  return text;
}

bool Lines::read(std::string_view& line) {
  do {
    size_t end = std::string_view(buffer_).find('\n', begin_);
    while (end == std::string_view::npos) {
      const size_t searched = buffer_.size() - begin_;
      if (searched > limits::line_bytes) {
        number_ = read_count_ + 1;
        fail(Exit::limit, "the line is longer than the limit of ", limits::line_bytes >> 20,
             " MiB");
      }
      if (!fill()) {
        if (searched == 0) return false;
        buffer_ += '\n';
      }
      end = std::string_view(buffer_).find('\n', searched);
    }
    line = {buffer_.data() + begin_, end - begin_};
    ++read_count_;
    is_plain_ = begin_ >= plain_from_;
    if (!is_plain_ && !is_ascii(line)) check_encoding(line);
    begin_ = end + 1;
    if (read_count_ == 1) is_fenced_ = starts_with(line, "```");
  } while (std::all_of(line.begin(), line.end(), is_blank) ||
           (is_fenced_ && starts_with(line, "```")));
  number_ = read_count_;
  return true;
}

// Drops what was given out, and adds a chunk whose line ends are all LF.
bool Lines::fill() {
  buffer_.erase(0, begin_);
  plain_from_ -= std::min(plain_from_, begin_);
  begin_ = 0;
  std::string_view chunk = source_.read();
  const bool has_more = !chunk.empty();
  const bool is_plain = is_ascii(chunk) && !contains(chunk, '"');
  if (after_return_ && starts_with(chunk, "\n")) chunk.remove_prefix(1);
  after_return_ = ends_with(chunk, "\r");
  for (size_t end = 0; (end = chunk.find('\r')) < chunk.size();) {
    buffer_.append(chunk.data(), end) += '\n';
    chunk.remove_prefix(end + (chunk.substr(end + 1, 1) == "\n" ? 2 : 1));
  }
  buffer_ += chunk;
  if (!is_plain) plain_from_ = buffer_.size();
  return has_more;
}

void Lines::check_encoding(std::string_view& line) {
  if (starts_with(line, byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  for (std::string_view rest = line; !rest.empty();) {
    const int32_t character = take_character(rest);
    if (character > 0) continue;
    number_ = read_count_;
    refuse(character == 0 ? "it has a NUL, so " : "", "this is not UTF-8 text; ",
           advice_for(head_.empty() ? line : head_[0]));
  }
}

}  // namespace command
