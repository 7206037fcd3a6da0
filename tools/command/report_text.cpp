#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "failure.hpp"
#include "readers/text.hpp"
#include "report.hpp"

namespace command {
namespace {

using Line = std::vector<std::string>;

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
  Line& line;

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
  void operator()(const std::vector<std::string>& texts) const {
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

void print_lines(const std::vector<Line>& lines, bool terminal) {
  constexpr size_t widest = 60;  // One long label does not push every row apart.
  std::vector<size_t> widths;
  for (size_t row = 0; terminal && row < lines.size(); ++row) {
    widths.resize(std::max(widths.size(), lines[row].size()));
    for (size_t column = 0; column < lines[row].size(); ++column) {
      widths[column] = std::max(widths[column], std::min(width_of(lines[row][column]), widest));
    }
  }
  std::string out;
  for (const Line& line : lines) {
    for (size_t column = 0; column < line.size(); ++column) {
      out += line[column];
      if (column + 1 == line.size()) break;
      if (terminal) {
        out.append(2 + widths[column] - std::min(widths[column], width_of(line[column])), ' ');
      } else {
        out += '\t';
      }
    }
    out += '\n';
  }
  print(out);
}

// The first is the heading.
std::vector<Line> lines_of(const Listing& listing) {
  std::vector<Line> lines(1 + listing.rows.size());
  for (size_t column = 0; column < listing.headings.size(); ++column) {
    const std::string& title = listing.headings[column].title;
    if (title.empty()) continue;
    for (size_t row = 0; row < listing.rows.size(); ++row) {
      std::visit(AddCell{lines[row + 1]}, listing.rows[row][column]);
    }
    // A list of numbers takes a column for each.
    const Cell* const first = listing.rows.empty() ? nullptr : &listing.rows[0][column];
    if (const auto* const numbers = std::get_if<std::vector<float>>(first)) {
      for (size_t part = 1; part <= numbers->size(); ++part)
        lines[0].push_back(concat(title, part));
    } else {
      lines[0].push_back(title);
    }
  }
  return lines;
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
    const unsigned byte = static_cast<unsigned char>(text[0]);
    const int32_t character = take_character(text);
    if (!is_control(character)) {
      append_character(shown, character);
    } else {
      shown += character < 0x80 ? formatted("\\x%02x", byte) : formatted("\\u%04x", character);
    }
  }
  return shown;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Failure(Exit::not_written, "cannot write the result: ", std::strerror(errno));
  }
}

void print_text(Report report, bool terminal) {
  const char* before = "";
  for (Listing& listing : report.listings) {
    print(std::exchange(before, "\n"));
    print_lines(lines_of(listing), terminal);
    while (listing.advance()) {
      std::vector<Line> lines = lines_of(listing);
      lines.erase(lines.begin());
      print_lines(lines, terminal);
    }
  }
  std::vector<Line> facts;
  for (const auto& [heading, value] : report.facts) {
    if (!heading.title.empty()) std::visit(AddCell{facts.emplace_back(1, heading.title)}, value);
  }
  if (!facts.empty()) print(before);
  print_lines(facts, terminal);
}

}  // namespace command
