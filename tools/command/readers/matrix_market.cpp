// Files that state their shape and then list entries: Matrix Market, and UCI bag-of-words.
#include <algorithm>

#include "readers/formats.hpp"
#include "readers/limits.hpp"

namespace command {
namespace {

// What a banner says. UCI's files have none.
struct Banner {
  bool is_array = false;
  bool is_pattern = false;
  int mirror = 0;  // What an entry is multiplied by across the diagonal; 0 in a general matrix.
};

Banner read_banner(Lines& lines) {
  std::string_view line;
  lines.next(line);
  const std::string text = ascii_lower(line);
  Fields words(spaces, false);
  words.split(text);
  if (!starts_as_matrix_market(lines) || words.size() != 5 || words[1] != "matrix")
    lines.refuse("expected a banner such as %%MatrixMarket matrix coordinate real general");
  const auto one_of = [&](size_t word, std::string_view choices) {
    if (is_among(words[word], choices)) return words[word];
    lines.refuse("a Matrix Market file that is ", excerpt(words[word]), " cannot be used");
  };
  Banner banner{one_of(2, " coordinate array ") == "array",
                one_of(3, " real double integer unsigned-integer pattern ") == "pattern"};
  const std::string_view symmetry = one_of(4, " general symmetric skew-symmetric ");
  if (symmetry != "general") banner.mirror = symmetry == "symmetric" ? 1 : -1;
  if (banner.is_array && banner.is_pattern) lines.refuse("an array cannot be a pattern");
  return banner;
}

// The lines that are no comments, each of a known number of fields.
class Numbers : public Fields {
 public:
  explicit Numbers(Lines& lines) : Fields(spaces, false), lines_(lines) {}

  bool next_line(size_t width, const char* what) {
    do {
      if (!next(lines_)) return false;
    } while (starts_with((*this)[0], "%"));
    if (width > 0 && size() != width) lines_.refuse(what, " has ", size(), " fields, not ", width);
    return true;
  }

  [[nodiscard]] uint32_t count(size_t field, uint32_t limit, const char* what) const {
    const std::string_view text = (*this)[field];
    if (!std::all_of(text.begin(), text.end(), is_digit))
      lines_.refuse(excerpt(text), " is not a number of ", what);
    const uint32_t number = parse<uint32_t>(text).value_or(UINT32_MAX);
    if (number <= limit) return number;
    lines_.fail(Exit::limit, excerpt(text), " ", what, " are past the limit of ", limit);
  }

  [[nodiscard]] uint32_t position(size_t field, uint32_t count, const char* what) const {
    const uint32_t number = parse<uint32_t>((*this)[field]).value_or(0);
    if (number >= 1 && number <= count) return number;
    lines_.refuse(what, " ", excerpt((*this)[field]), " is out of range: 1 to ", count);
  }

 private:
  Lines& lines_;
};

}  // namespace

void read_positions(Lines& lines, const ReadOptions& options, Data& data) {
  const bool is_uci = data.format == Format::uci;
  const Banner banner = is_uci ? Banner{} : read_banner(lines);
  Numbers numbers(lines);
  const auto size = [&](size_t field, uint32_t limit, const char* what) {
    const size_t width = is_uci ? 1 : banner.is_array ? 2 : 3;
    if ((is_uci || field == 0) && !numbers.next_line(width, "the size line"))
      lines.refuse("the file ends before the size line");
    return numbers.count(is_uci ? 0 : field, limit, what);
  };
  const uint32_t rows = size(0, LORANK_MAX_ROWS, "rows");
  const uint32_t columns = size(1, LORANK_MAX_ROWS, "columns");
  if (banner.mirror != 0 && rows != columns) lines.refuse("a symmetric matrix must be square");
  const uint64_t stated = !banner.is_array     ? size(2, LORANK_MAX_ENTRIES, "entries")
                          : banner.mirror == 0 ? uint64_t{rows} * columns
                                               : uint64_t{rows} * (rows + banner.mirror) / 2;

  uint64_t done = 0;
  const auto read_value = [&](size_t field) {
    if (!numbers.next_line(banner.is_pattern ? field : field + 1, "the entry"))
      lines.refuse("the file ends after ", done, " of the ", stated, " entries that it states");
    ++done;
    return banner.is_pattern ? 1 : value_of(numbers[field], lines);
  };
  // The values of a dense table are placed only once the file has shown that it has them all.
  const bool is_dense = banner.is_array && options.content == Content::features;
  std::vector<std::pair<size_t, float>> cells;
  const auto add = [&](uint32_t row, uint32_t column, double value) {
    if (is_dense) cells.emplace_back(size_t{row - 1} * columns + column - 1, value);
    if (is_dense || (value == 0 && banner.is_array)) return;
    data.log.add(std::to_string(row), std::to_string(column), amount_of(value, options, lines));
  };
  const auto add_mirrored = [&](uint32_t row, uint32_t column, double value) {
    add(row, column, value);
    if (banner.mirror != 0 && row != column) add(column, row, banner.mirror * value);
  };
  data.log.expect(std::min(stated, lines.expected_count()));
  // An array goes column by column: down all of each, or from the diagonal, or from below it.
  for (uint32_t column = 1; banner.is_array && done < stated; ++column) {
    const uint32_t first = banner.mirror == 0 ? 1 : column + (banner.mirror < 0 ? 1 : 0);
    for (uint32_t row = first; row <= rows; ++row) add_mirrored(row, column, read_value(0));
  }
  while (done < stated) {
    const double value = read_value(2);
    const uint32_t row = numbers.position(0, rows, "row");
    add_mirrored(row, numbers.position(1, columns, "column"), value);
  }
  if (numbers.next_line(0, "")) lines.refuse("there are more entries than the file states");

  const uint64_t backed =
      limits::free_rows + limits::rows_per_byte * lines.stored_bytes() + options.known_rows;
  require(std::max(rows, columns) <= backed, Exit::limit, lines.name(), ": it states ", rows, " x ",
          columns, ", past the limit of ", backed, " rows or columns for a file of its size");
  data.reading = is_uci ? "UCI bag-of-words" : "Matrix Market";
  data.row_count = std::max(data.row_count, rows);
  data.column_count = std::max(data.column_count, columns);
  data.has_values = !banner.is_pattern;
  if (!is_dense || columns == 0) return;
  data.dense.resize(size_t{rows} * columns);
  for (const auto& [place, value] : cells) data.dense[place] = value;
  for (uint32_t row = 1; row <= rows; ++row)
    data.log.add(std::to_string(row), std::to_string(row), 1);
}

bool starts_as_matrix_market(const Lines& lines) {
  const std::string line = ascii_lower(trim(lines.head()[0]));
  return starts_with(line, "%%matrixmarket") || starts_with(line, "%matrixmarket");
}

bool starts_as_uci(const Lines& lines) {
  const auto is_count = [](std::string_view line) {
    return trim(line).find_first_not_of("0123456789") == std::string_view::npos;
  };
  const std::vector<std::string>& head = lines.head();
  return head.size() >= 3 && std::all_of(head.begin(), head.begin() + 3, is_count);
}

}  // namespace command
