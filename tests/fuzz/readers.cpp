// libFuzzer target: any bytes, read as each kind of file, give a sound result or a Failure.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "readers/data.hpp"

namespace {

using command::Content;
using command::Data;
using command::Format;

void require(bool truth) {
  if (!truth) std::abort();
}

// What the library asks of a matrix, and a name for each row.
void check(Data data) {
  constexpr uint32_t most_stated = 10000;  // More would only take time.
  if (data.row_count > most_stated || data.column_count > most_stated) return;
  const command::View view = data.view();
  const lorank_matrix& matrix = view.matrix;
  require(matrix.offsets[0] == 0 && matrix.offsets[matrix.row_count] == matrix.entry_count);
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    require(!command::string_at(view.row_ids, row).empty());
    for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      require(matrix.columns[entry] < matrix.column_count);
      require(entry == matrix.offsets[row] || matrix.columns[entry - 1] < matrix.columns[entry]);
      require(std::isfinite(matrix.values[entry]) && matrix.values[entry] > 0);
    }
  }
  require(data.dense.empty() ||
          data.dense.size() >= size_t{matrix.column_count} * data.column_count);
}

void read(uint8_t choice, const std::string& path) {
  const bool variant = (choice & 8) != 0;
  command::ReadOptions options;
  if ((choice & 16) != 0) options.least_value = 2;
  if ((choice & 0xE0) == 0xE0) options.encoding = "utf-16";
  switch (choice & 7) {
    case 0:
      options.least_value.reset();
      return check(command::read_features(path, options));
    case 1: {
      Data data;
      data.format = variant ? Format::uci : Format::table;
      data.column_count = 3;
      command::Lines lines(path, options.encoding);
      const command::Labels labels = read_labels(lines, data);
      return require(labels.ids.size() == labels.labels.size());
    }
    case 2:
      options.content = Content::interactions;
      options.needs_times = variant;
      if ((choice & 32) != 0) options.type_values = {{"view", 1}, {"dislike", 0}};
      if ((choice & 32) != 0) options.least_value = 0;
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
    case 6:
      options.format = variant ? Format::lists : Format::baskets;
      break;
    default:
      if (variant) options.format = Format::grid;
      break;
  }
  check(command::read_data({path}, options));
}

}  // namespace

// The last byte chooses the reader, so that any real file is a useful seed.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  if (size < 2) return 0;
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes, size - 1, 0) == ssize_t(size - 1));
  try {
    read(bytes[size - 1], "/proc/self/fd/" + std::to_string(file));
  } catch (const command::Failure& failure) {
    require(failure.what()[0] != '\0');
  }
  return 0;
}
