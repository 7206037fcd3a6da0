#include "readers/lines.hpp"

#include <algorithm>
#include <utility>

#include "readers/limits.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

constexpr uint32_t chunk_bytes = uint32_t{1} << 16;
constexpr size_t head_lines = 100;
constexpr size_t head_bytes = size_t{1} << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// No early exit, so that it is vectorised.
bool is_ascii(std::string_view text) {
  unsigned char others = 0;
  for (const char byte : text) others |= static_cast<unsigned char>(static_cast<int8_t>(byte) <= 0);
  return others == 0;
}

}  // namespace

Lines::Lines(const std::string& path)
    : Lines(path == "-" ? "standard input" : path, open_file(path)) {}

Lines::Lines(std::string name, File file) : source_(std::move(name), std::move(file)) {
  std::string_view line;
  for (size_t size = 0; head_.size() < head_lines && size < head_bytes && read(line);) {
    head_.emplace_back(line);
    head_numbers_.push_back(number_);
    size += line.size();
  }
  if (head_.empty()) throw Failure(Exit::bad_input, source_.name(), ": the file is empty");
  number_ = head_numbers_.front();
}

bool Lines::next(std::string_view& line) {
  if (head_given_ == head_.size()) return read(line);
  number_ = head_numbers_[head_given_];
  line = head_[head_given_++];
  return true;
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
  buffer_.resize(kept + chunk_bytes);
  const std::string_view chunk(&buffer_[kept], source_.read(&buffer_[kept], chunk_bytes));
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
    refuse("this is not UTF-8 text; save it as UTF-8, or convert it with iconv");
  }
  decoded_ = std::move(*text);
  line = decoded_;
}

}  // namespace command
