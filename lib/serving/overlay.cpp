#include "serving/overlay.hpp"

#include "core/rows.hpp"

namespace lorank {

lorank_table Overlay::table(uint32_t side) const {
  const size_t capacity = sides[side].capacity;
  lorank_table added{};
  added.count = sides[side].count;
  added.stride = padded(rank);
  const float* rows = Slot<float>{sides[side].offset}.in(this);
  added.rows = rows;
  added.norms = rows + capacity * added.stride;
  added.id_index = reinterpret_cast<const uint32_t*>(added.norms + capacity);
  added.ids.offsets = added.id_index + 2 * capacity;
  added.ids.bytes = reinterpret_cast<const char*>(added.ids.offsets + capacity + 1);
  added.ids.byte_count = added.ids.offsets[added.count];
  return added;
}

}  // namespace lorank
