#include "readers/lines.hpp"

#include <algorithm>
#include <utility>

#include "readers/limits.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

constexpr size_t head_lines = 1000;
constexpr size_t head_bytes = size_t{1} << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// No early exit, so that it is vectorised.
bool is_ascii(std::string_view text) {
  unsigned char others = 0;
  for (const char byte : text) others |= static_cast<unsigned char>(static_cast<int8_t>(byte) <= 0);
  return others == 0;
}

}  // namespace

Lines::Lines(const std::string& path, const std::string& encoding) : source_(path, encoding) {
  std::string_view line;
  for (size_t size = 0; head_.size() < head_lines && size < head_bytes && read(line);) {
    head_.emplace_back(line);
    head_numbers_.push_back(number_);
    size += line.size();
  }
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
  number_before_ = number_;
  if (head_given_ == head_.size()) return read(line);
  number_ = head_numbers_[head_given_];
  line = head_[head_given_++];
  return true;
}

void Lines::put_back(std::string_view line) {
  std::string copy(line);
  head_given_ -= 1;
  head_[head_given_] = std::move(copy);
  head_numbers_[head_given_] = std::exchange(number_, number_before_);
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
    if (begin_ < ascii_from_ && !is_ascii(line)) decode(line);
    begin_ = end + 1;
  } while (std::all_of(line.begin(), line.end(), is_blank));
  number_ = read_count_;
  return true;
}

// Drops what was given out, and adds a chunk whose line ends are all LF.
bool Lines::fill() {
  buffer_.erase(0, begin_);
  ascii_from_ -= std::min(ascii_from_, begin_);
  begin_ = 0;
  const size_t kept = buffer_.size();
  const std::string_view chunk = source_.read();
  buffer_ += chunk;
  const bool ascii = is_ascii(chunk);
  size_t end = kept + chunk.size();
  if (after_return_ || chunk.find('\r') != std::string_view::npos) {
    char* out = &buffer_[kept];
    bool after_return = after_return_;
    for (const char byte : chunk) {
      if (byte != '\n' || !after_return) *out++ = byte == '\r' ? '\n' : byte;
      after_return = byte == '\r';
    }
    after_return_ = after_return;
    end = out - buffer_.data();
  }
  buffer_.resize(end);
  if (!ascii) ascii_from_ = end;
  return !chunk.empty();
}

void Lines::decode(std::string_view& line) {
  if (line.substr(0, byte_order_mark.size()) == byte_order_mark) {
    line.remove_prefix(byte_order_mark.size());
  }
  std::optional<std::string> text = normalise(line);
  if (!text) {
    number_ = read_count_;
    refuse("this is not UTF-8 text; name its encoding, as in --encoding latin1 or utf-16");
  }
  decoded_ = std::move(*text);
  line = decoded_;
}

}  // namespace command
