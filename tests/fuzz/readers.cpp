// libFuzzer target: any bytes, read as each kind of file, give a sound result or a Failure.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "readers/dataset.hpp"

namespace {

using command::Content;
using command::Dataset;
using command::Lines;

void require(bool truth) {
  if (!truth) std::abort();
}

// What the library asks of a matrix, and a name for each row and column.
void check(const Dataset& data) {
  const lorank_matrix matrix = data.matrix.view();
  require(matrix.row_count == data.rows.size() && matrix.column_count == data.columns.size());
  require(matrix.offsets[0] == 0 && matrix.offsets[matrix.row_count] == matrix.entry_count);
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    require(!data.rows[row].empty() && data.rows.find(data.rows[row]) == row);
    for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      require(matrix.columns[entry] < matrix.column_count);
      require(entry == matrix.offsets[row] || matrix.columns[entry - 1] < matrix.columns[entry]);
      require(std::isfinite(matrix.values[entry]) && (data.dense || matrix.values[entry] > 0));
    }
  }
}

void read(uint8_t choice, Lines& lines) {
  constexpr uint32_t item_count = 3;
  const bool variant = (choice & 8) != 0;
  command::ReadOptions options;
  if (variant) options.least_value = 2;
  switch (choice & 7) {
    case 0:
      return check(command::read_features(lines, {}, item_count));
    case 1:
      return require(read_labels(lines, command::Names::numbered(item_count), variant).size() ==
                     item_count);
    case 2:
      options.content = Content::interactions;
      break;
    case 3:
      options.content = Content::documents;
      break;
    case 4:
      options.separator = variant ? ' ' : ',';
      options.header = true;
      break;
    case 5:
      options.row_column = "2";
      options.value_column = "rating";
      break;
    default:
      break;
  }
  check(read_dataset(lines, options));
}

}  // namespace

// The last byte chooses the reader, so that any real file is a useful seed.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  if (size < 2) return 0;
  std::string file(bytes, bytes + size - 1);
  try {
    Lines lines("input", {fmemopen(file.data(), file.size(), "rb"), std::fclose});
    read(bytes[size - 1], lines);
  } catch (const command::Failure& failure) {
    require(failure.what()[0] != '\0');
  }
  return 0;
}
