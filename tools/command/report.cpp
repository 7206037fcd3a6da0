#include "report.hpp"

#include <unistd.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>

#include "failure.hpp"

namespace command {

void to_json(nlohmann::ordered_json& json, Share share) { json = share.value; }

namespace {

// In ASCII, no id can hold anything that a terminal obeys.
std::string json_object(const std::vector<Heading>& headings, const std::vector<Cell>& cells) {
  auto object = nlohmann::ordered_json::object();
  for (size_t column = 0; column < cells.size(); ++column)
    std::visit([&](const auto& value) { object[headings[column].key] = value; }, cells[column]);
  return object.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

template <typename Number>
std::string formatted(const char* format, Number number) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), format, number);
  return text.data();
}

// A spreadsheet runs a cell that starts with one of these, and a leading apostrophe stops it.
std::string inert(std::string_view text) {
  const std::string_view start = trim(text).substr(0, 1);
  const bool runs = start.find_first_of("=+-@\"") == 0 && !parse<double>(text);
  return (runs ? "'" : "") + printable(text);
}

struct AddCell {
  Words& line;

  void operator()(const std::string& text) const { line.push_back(inert(text)); }
  void operator()(uint64_t count) const { line.push_back(std::to_string(count)); }
  void operator()(double number) const {
    line.push_back(formatted(std::abs(number) < 1e12 ? "%.4f" : "%.4g", number));
  }
  void operator()(Share share) const {
    // Rounding error below 0 would show as -0.0%.
    line.push_back(formatted("%.1f%%", std::abs(share.value) < 5e-4 ? 0 : 100 * share.value));
  }
  void operator()(bool truth) const { line.emplace_back(truth ? "yes" : "no"); }
  void operator()(const std::vector<float>& numbers) const {
    for (const float number : numbers) (*this)(static_cast<double>(number));
  }
  void operator()(const Words& texts) const {
    const auto has_space = [](const std::string& text) { return text.find(' ') < text.size(); };
    const char* const between = std::any_of(texts.begin(), texts.end(), has_space) ? " | " : " ";
    std::string all;
    for (const std::string& text : texts) all += (all.empty() ? "" : between) + text;
    (*this)(all);
  }
};

size_t width_of(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(take_character(text));
  return width;
}

// Columns are lined up for a terminal, and otherwise separated by tabs.
std::string laid_out(const std::vector<Words>& lines) {
  constexpr size_t widest = 60;  // One long label does not push every row apart.
  const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  std::vector<size_t> widths;
  for (size_t row = 0; is_terminal && row < lines.size(); ++row) {
    widths.resize(std::max(widths.size(), lines[row].size()));
    for (size_t column = 0; column < lines[row].size(); ++column)
      widths[column] = std::clamp(width_of(lines[row][column]), widths[column], widest);
  }
  std::string out;
  for (const Words& line : lines) {
    for (size_t column = 0; column + 1 < line.size(); ++column) {
      const size_t gap =
          is_terminal ? widths[column] - std::min(widths[column], width_of(line[column])) : 0;
      out += line[column] + (is_terminal ? std::string(2 + gap, ' ') : "\t");
    }
    out += line.back() + '\n';
  }
  return out;
}

// A terminal would obey it, or turn the text around it.
bool is_control(int32_t character) {
  return character < ' ' || (character >= 0x7F && character <= 0x9F) ||
         (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view start = text;
    const int32_t character = take_character(text);
    shown += !is_control(character) ? std::string(start.data(), text.data())
             : character < 0x80     ? formatted("\\x%02x", start[0] & 0xFF)
                                    : formatted("\\u%04x", character);
  }
  return shown;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Failure(Exit::not_written, "cannot write the result: ", std::strerror(errno));
  }
}

void Report::flush() {
  print(is_json ? std::exchange(json_, "") : laid_out(std::exchange(lines_, {})));
}

// Another part follows.
void Report::end_listing() {
  if (headings_.empty()) return;
  json_ += "],";
  flush();
  if (!is_json) print("\n");
}

void Report::begin_listing(const char* key, std::vector<Heading> headings) {
  end_listing();
  headings_ = std::move(headings);
  row_count_ = 0;
  json_ += concat('"', key, "\":[");
  Words& titles = lines_.emplace_back();
  for (const Heading& heading : headings_) {
    if (!heading.title.empty()) titles.push_back(heading.title);
  }
}

void Report::add_row(const std::vector<Cell>& cells) {
  constexpr uint64_t most_held = 1 << 15;
  if (is_json) {
    json_ += (row_count_ == 0 ? "" : ",") + json_object(headings_, cells);
  } else {
    Words& line = lines_.emplace_back();
    for (size_t column = 0; column < cells.size(); ++column) {
      if (!headings_[column].title.empty()) std::visit(AddCell{line}, cells[column]);
    }
  }
  if (++row_count_ % most_held == 0) flush();
}

void Report::add(Heading heading, Cell fact) {
  if (!is_json && heading.title.empty()) return;
  fact_headings_.push_back(std::move(heading));
  facts_.push_back(std::move(fact));
}

void Report::finish() {
  if (!facts_.empty()) end_listing();
  json_ += (facts_.empty() ? "]}" : json_object(fact_headings_, facts_).substr(1)) + '\n';
  for (size_t fact = 0; fact < facts_.size(); ++fact)
    std::visit(AddCell{lines_.emplace_back(1, fact_headings_[fact].title)}, facts_[fact]);
  flush();
}

}  // namespace command
