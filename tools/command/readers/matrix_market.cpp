// Files that state their shape and then list entries: Matrix Market, and UCI bag-of-words.
#include <algorithm>

#include "readers/formats.hpp"
#include "readers/limits.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

// The id of a row or column, which counts from 1.
std::string id_of(uint32_t index) { return std::to_string(index + 1); }

class Reader {
 public:
  Reader(Lines& lines, const ReadOptions& options, Data& data)
      : lines_(lines), options_(options), data_(data), fields_(spaces, false) {}

  void matrix_market() {
    read_banner();
    expect(array_ ? 2 : 3, "the size line");
    row_count_ = size(0, LORANK_MAX_ROWS, "rows");
    column_count_ = size(1, LORANK_MAX_ROWS, "columns");
    if (mirror_ != 0 && row_count_ != column_count_) {
      lines_.refuse("a symmetric matrix must be square");
    }
    if (array_) {
      read_array();
    } else {
      read_coordinates(size(2, LORANK_MAX_ENTRIES, "entries"));
    }
    finish("Matrix Market");
  }

  void uci() {
    expect(1, "the number of documents");
    row_count_ = size(0, LORANK_MAX_ROWS, "rows");
    expect(1, "the number of words");
    column_count_ = size(0, LORANK_MAX_ROWS, "columns");
    expect(1, "the number of entries");
    read_coordinates(size(0, LORANK_MAX_ENTRIES, "entries"));
    finish("UCI bag-of-words");
  }

 private:
  struct Cell {
    uint32_t row;
    uint32_t column;
    float value;
  };

  void read_banner() {
    std::string_view line;
    lines_.next(line);
    const std::string banner = ascii_lower(line);
    fields_.split(banner);
    if (!starts_as_matrix_market(lines_) || fields_.size() != 5 || fields_[1] != "matrix") {
      lines_.refuse("expected a banner such as %%MatrixMarket matrix coordinate real general");
    }
    const auto one_of = [&](size_t field, std::initializer_list<std::string_view> words) {
      if (std::find(words.begin(), words.end(), fields_[field]) == words.end()) {
        lines_.refuse("a Matrix Market file that is ", excerpt(fields_[field]), " cannot be used");
      }
      return fields_[field];
    };
    array_ = one_of(2, {"coordinate", "array"}) == "array";
    pattern_ = one_of(3, {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
    const std::string_view symmetry = one_of(4, {"general", "symmetric", "skew-symmetric"});
    if (symmetry != "general") mirror_ = symmetry == "symmetric" ? 1 : -1;
    if (array_ && pattern_) lines_.refuse("an array cannot be a pattern");
  }

  bool next() {
    while (fields_.next(lines_)) {
      if (!starts_with(fields_[0], "%")) return true;
    }
    return false;
  }

  void expect(size_t field_count, const char* what) {
    if (!next()) lines_.refuse("the file ends before ", what);
    check_width(field_count, what);
  }

  void check_width(size_t field_count, const char* what) const {
    if (fields_.size() == field_count) return;
    lines_.refuse(what, " has ", fields_.size(), " fields, not ", field_count);
  }

  void expect_entry(size_t field_count, uint64_t done, uint64_t stated) {
    if (!next()) {
      lines_.refuse("the file ends after ", done, " of the ", stated, " entries that it states");
    }
    check_width(field_count, "the entry");
  }

  [[nodiscard]] uint32_t size(size_t field, uint32_t limit, const char* what) const {
    const std::string_view text = fields_[field];
    if (!std::all_of(text.begin(), text.end(), is_digit)) {
      lines_.refuse(excerpt(text), " is not a number of ", what);
    }
    const std::optional<uint32_t> count = parse<uint32_t>(text);
    if (!count || *count > limit) {
      lines_.fail(Exit::limit, excerpt(text), " ", what, " are past the limit of ", limit);
    }
    return *count;
  }

  [[nodiscard]] uint32_t index(size_t field, uint32_t count, const char* what) const {
    const std::optional<uint32_t> number = parse<uint32_t>(fields_[field]);
    if (!number || *number < 1 || *number > count) {
      lines_.refuse(what, " ", excerpt(fields_[field]), " is out of range: 1 to ", count);
    }
    return *number - 1;
  }

  [[nodiscard]] bool is_dense() const { return array_ && options_.content == Content::features; }

  void add(uint32_t row, uint32_t column, size_t field) {
    const double value = pattern_ ? 1 : value_of(fields_[field], lines_);
    add_value(row, column, value);
    if (mirror_ != 0 && row != column) add_value(column, row, mirror_ * value);
  }

  void add_value(uint32_t row, uint32_t column, double value) {
    if (is_dense()) {
      cells_.push_back({row, column, static_cast<float>(value)});
    } else if (value != 0 || !array_) {
      data_.log.add(id_of(row), id_of(column), amount_of(value, options_, lines_));
    }
  }

  void read_coordinates(uint32_t stated) {
    data_.log.expect(std::min<uint64_t>(stated, lines_.expected_count()));
    for (uint32_t done = 0; done < stated; ++done) {
      expect_entry(pattern_ ? 2 : 3, done, stated);
      const uint32_t row = index(0, row_count_, "row");
      add(row, index(1, column_count_, "column"), 2);
    }
  }

  // Column by column: all of each, or from the diagonal down, or from below it.
  void read_array() {
    const uint64_t rows = row_count_;
    const uint64_t stated = mirror_ == 0 ? rows * column_count_ : rows * (rows + mirror_) / 2;
    uint64_t done = 0;
    for (uint32_t column = 0; done < stated; ++column) {
      const uint32_t first = mirror_ == 0 ? 0 : column + (mirror_ < 0 ? 1 : 0);
      for (uint32_t row = first; row < row_count_; ++row) {
        expect_entry(1, done++, stated);
        add(row, column, 0);
      }
    }
  }

  void finish(const char* reading) {
    if (next()) lines_.refuse("there are more entries than the file states");
    const uint64_t backed =
        limits::free_rows + limits::rows_per_byte * lines_.stored_bytes() + options_.known_rows;
    if (std::max(row_count_, column_count_) > backed) {
      throw Failure(Exit::limit, lines_.name(), ": it states ", row_count_, " x ", column_count_,
                    ", past the limit of ", backed, " rows or columns for a file of its size");
    }
    data_.reading = reading;
    data_.row_count = std::max(data_.row_count, row_count_);
    data_.column_count = std::max(data_.column_count, column_count_);
    data_.has_values = !pattern_;
    if (!is_dense() || column_count_ == 0) return;
    data_.dense.resize(size_t{row_count_} * column_count_);
    for (const Cell& cell : cells_)
      data_.dense[size_t{cell.row} * column_count_ + cell.column] = cell.value;
    for (uint32_t row = 0; row < row_count_; ++row) data_.log.add(id_of(row), id_of(row), 1);
  }

  Lines& lines_;
  const ReadOptions& options_;
  Data& data_;
  Fields fields_;
  std::vector<Cell> cells_;
  uint32_t row_count_ = 0;
  uint32_t column_count_ = 0;
  bool array_ = false;
  bool pattern_ = false;
  int mirror_ = 0;  // What an entry is multiplied by across the diagonal; 0 in a general matrix.
};

}  // namespace

bool starts_as_matrix_market(const Lines& lines) {
  const std::string line = ascii_lower(trim(lines.head()[0]));
  return starts_with(line, "%%matrixmarket") || starts_with(line, "%matrixmarket");
}

bool starts_as_uci(const Lines& lines) {
  const auto is_count = [](std::string_view line) {
    line = trim(line);
    return std::all_of(line.begin(), line.end(), is_digit);
  };
  const std::vector<std::string>& head = lines.head();
  return head.size() >= 3 && std::all_of(head.begin(), head.begin() + 3, is_count);
}

void read_positions(Lines& lines, const ReadOptions& options, Data& data) {
  Reader reader(lines, options, data);
  data.format == Format::uci ? reader.uci() : reader.matrix_market();
}

}  // namespace command
