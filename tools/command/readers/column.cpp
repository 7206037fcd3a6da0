#include "readers/column.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <set>
#include <utility>

#include "library.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

// A date that the library reads, if it falls from 1990 to 2040 as few ids would, or one such as
// 01/02/24 that needs a format. 202401 is more often an id than a month.
bool looks_like_time(const std::string& text) {
  const lorank_text cell = as_text(text);
  auto times = sized<lorank_times>();
  if (double time = 0; lorank_times_read(&times, &cell, nullptr, 1, &time, nullptr) == LORANK_OK)
    return times.has_dates != 0 && time > 6.3e8 && time < 2.2e9 && text.size() > 6 &&
           (text[0] != '0' || !parse_real(text));
  std::tm parts{};
  const auto fits = [&](const char* format) { return strptime(text.c_str(), format, &parts); };
  constexpr std::array formats{"%Y-%m-%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y",
                               "%d-%m-%y", "%m-%d-%y", "%d-%b-%y", "%H:%M:%S"};
  return text.size() >= 6 && text.size() <= 40 && std::any_of(formats.begin(), formats.end(), fits);
}

// Scripts without spaces take three bytes a character, and about two characters a word.
double words_in(std::string_view cell) {
  const auto is_wide = [](unsigned char byte) { return byte >= 0xE3; };
  return double(1 + std::count(cell.begin(), cell.end(), ' ')) +
         double(std::count_if(cell.begin(), cell.end(), is_wide)) / 2;
}

// Titles have commas and spaces too. The parts of lists are codes, or are fewer than the lists
// that they combine into. A few odd ids make no list.
void find_lists(Column& column, const std::set<std::string_view>& different) {
  const char mark = commonest_mark(different, {'|', ';', ','});
  for (const char separator : {json_list_separator, mark, ' '}) {
    const size_t divided = count_with(different, separator);
    if (divided == 0) continue;
    std::set<std::string_view> parts;
    for (const std::string_view cell : different) {
      for (const std::string_view part : list_in(cell, separator)) parts.insert(part);
    }
    const auto is_code = [](std::string_view part) {
      return kind_of(part) != Kind::word && !contains(part, ' ');
    };
    const auto is_bracketed = [](std::string_view cell) { return cell[0] == '['; };
    const bool has_parts_of_lists =
        parts.size() <= different.size() || std::all_of(parts.begin(), parts.end(), is_code);
    column.has_lists = (has_parts_of_lists && divided > 1 && 5 * divided >= different.size()) ||
                       separator == json_list_separator ||
                       std::all_of(different.begin(), different.end(), is_bracketed) ||
                       ends_with(column.name, ":token_seq");
    if (separator != ' ' || column.has_lists) column.list_separator = separator;
    return;
  }
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain =
      ascii_lower(name.substr(0, std::min(name.find(":token"), name.find(":float"))));
  const auto is_punctuation = [](char byte) { return contains(" _-.#()", byte); };
  plain.erase(std::remove_if(plain.begin(), plain.end(), is_punctuation), plain.end());
  return plain;
}

lorank_heading heading_of(std::string_view name) {
  const lorank_text text = as_text(name);
  lorank_heading heading{};
  call(lorank_names_read, &text, 1U, nullptr, &heading, nullptr, 0U);
  return heading;
}

Kind kind_of(std::string_view cell) {
  if (parse<uint64_t>(cell)) return Kind::whole_number;
  if (std::none_of(cell.begin(), cell.end(), is_digit)) return Kind::word;
  std::string bare(cell);
  bare.erase(std::remove(bare.begin(), bare.end(), ','), bare.end());
  const bool has_one_comma = bare.size() + 1 >= cell.size();
  return has_one_comma && parse_real(bare) ? Kind::number : Kind::has_digit;
}

int truth_of(std::string_view cell) {
  if (cell.size() == 1 && is_digit(cell[0])) return cell[0] <= '1' ? cell[0] - '0' : -1;
  const std::string word = ascii_lower(cell);
  if (is_among(word, " false no 0.0 ")) return 0;
  return is_among(word, " true yes 1.0 ") ? 1 : -1;
}

bool is_missing(std::string_view cell) {
  if (cell.empty()) return true;
  return cell.size() <= longest_missing && !is_digit(cell.back()) &&
         is_among(ascii_lower(cell), " na n/a #n/a <na> nan nat null (null) none \\n ");
}

char decimal_mark_of(std::string_view number) {
  const size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  if (number.find(number[last]) < last) return number[last] == '.' ? ',' : '.';
  return last > 0 && last <= 3 && number.size() - last == 4 && number[0] != '0' ? 0 : number[last];
}

Column::Column(std::string_view heading, std::vector<std::string> first_cells)
    : lorank_heading(heading_of(heading)), name(heading), cells(std::move(first_cells)) {
  cells.erase(std::remove_if(cells.begin(), cells.end(), is_missing), cells.end());
  if (cells.empty()) return;
  const auto share = [&](auto test) {
    return double(std::count_if(cells.begin(), cells.end(), test)) / double(cells.size());
  };
  std::vector<Kind> kinds;
  for (const std::string& cell : cells) {
    kinds.push_back(kind_of(cell));
    word_count += words_in(cell) / double(cells.size());
    const double number = kinds.back() >= Kind::number ? parse_real(cell).value_or(0.5) : 0;
    largest = std::max(largest, number);
    has_fractions |= number != std::floor(number);
    has_false |= truth_of(cell) == 0;
    if (decimal_mark == 0) decimal_mark = decimal_mark_of(cell);
  }
  if (decimal_mark == 0 && share([](auto& cell) { return contains(cell, '.'); }) == 1)
    decimal_mark = '.';
  std::sort(kinds.begin(), kinds.end());
  kind = kinds[kinds.size() / 10];
  has_numbers = kinds[kinds.size() / 2] >= Kind::number;
  has_flags = share([](std::string_view cell) { return truth_of(cell) >= 0; }) == 1;
  has_times = share(looks_like_time) >= 0.9;
  const auto is_event_type = [](std::string_view cell) {
    return heading_of(cell).names_event != 0;
  };
  has_types =
      role == LORANK_TYPE_COLUMN || (role <= LORANK_ID_COLUMN && share(is_event_type) > 0.5);
  const std::set<std::string_view> different(cells.begin(), cells.end());
  repeats = different.size() < cells.size();
  if (!has_numbers && !has_times) find_lists(*this, different);
  has_fractions &= has_numbers;
}

std::vector<std::string_view> list_in(std::string_view cell, char separator) {
  const bool is_bracketed = starts_with(cell, "[") && ends_with(cell, "]");
  if (!is_bracketed) return parts_of(cell, separator);
  std::vector<std::string_view> parts = parts_of(cell.substr(1, cell.size() - 2), separator);
  for (std::string_view& part : parts) {
    const bool is_quoted = part.size() > 2 && contains("'\"", part[0]) && part.back() == part[0];
    if (is_quoted) part = part.substr(1, part.size() - 2);
  }
  return parts;
}

}  // namespace command
