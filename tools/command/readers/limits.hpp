// What the readers accept, beside the limits of lorank.h. docs/command.md lists them all.
#pragma once

#include <cstddef>
#include <cstdint>

namespace command::limits {

constexpr size_t line_bytes = size_t{64} << 20;
constexpr size_t fields = size_t{1} << 20;

// Real data packs 3 to 20 times. Past `free_bytes`, a file may not unpack to more than this ratio.
constexpr uint64_t packing_ratio = 200;
constexpr uint64_t free_bytes = uint64_t{32} << 20;

// An empty row costs memory but no space in a file, so a header may not claim any number of them.
constexpr uint64_t free_rows = uint64_t{1} << 20;
constexpr uint64_t rows_per_byte = 4;

}  // namespace command::limits
