#include "log/id_table.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace lorank {

void IdTable::lay_out(const lorank_log_options& options, size_t offset, Arena& arena) {
  *this = {};
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    Side& own = sides_[side];
    own.capacity = side == LORANK_ITEMS ? options.column_capacity : options.row_capacity;
    own.cells = {arena.take<Cell>(own.capacity).offset - offset};
    own.buckets = {arena.take<uint32_t>(own.bucket_count()).offset - offset};
    own.first_free = LORANK_NONE;
  }
  // The shortest of long ids take the most chunks for their bytes.
  chunks_ = {arena.take<Chunk>(options.id_bytes / (IdHead::longest_short + 1)).offset - offset};
  byte_capacity_ = options.id_bytes;
  first_free_chunk_ = LORANK_NONE;
}

void IdTable::clear() {
  for (const Side& side : sides_)
    std::fill_n(side.buckets.in(this), side.bucket_count(), LORANK_NONE);
}

void IdTable::copy(const IdTable& other) {
  clear();
  std::copy_n(other.chunks(), other.chunk_count_, chunks());
  chunk_count_ = other.chunk_count_;
  first_free_chunk_ = other.first_free_chunk_;
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    const Side laid_out = std::exchange(sides_[side], other.sides_[side]);
    sides_[side].cells = laid_out.cells;
    sides_[side].buckets = laid_out.buckets;
    sides_[side].capacity = laid_out.capacity;
    for (uint32_t slot = 0; slot < slot_count(side); ++slot) {
      Cell& cell = cells(side)[slot] = other.cells(side)[slot];
      if (cell.event_count == 0) continue;
      cell.children[0] = cell.children[1] = LORANK_NONE;
      *link_to(side, slot) = slot;
    }
  }
}

// The link that holds the wanted cell, or else the empty one where it belongs. The path follows the
// low half of the hash, then the size, and then the bytes, so no two ids share all of theirs.
template <class ByteAt, class IsWanted>
LORANK_ALWAYS_INLINE uint32_t* IdTable::descend(uint32_t side, uint64_t hash, uint32_t size,
                                                ByteAt byte_at, IsWanted is_wanted) const {
  const uint64_t first_bits = uint64_t{size} << 32 | static_cast<uint32_t>(hash);
  uint32_t* link = bucket(side, hash);
  for (uint32_t depth = 0; *link != LORANK_NONE && !is_wanted(*link); ++depth) {
    const uint64_t bits = depth < 64 ? first_bits >> depth : byte_at(depth / 8 - 8) >> depth % 8;
    link = &cells(side)[*link].children[bits & 1];
  }
  return link;
}

inline uint32_t* IdTable::link_to(uint32_t side, const IdKey& key) const {
  return descend(
      side, key.hash, key.head.size,
      [&](uint32_t place) { return static_cast<uint8_t>(key.bytes[place]); },
      [&](uint32_t slot) { return spells(cells(side)[slot], key); });
}

uint32_t* IdTable::link_to(uint32_t side, uint32_t slot) const {
  const IdHead head = cells(side)[slot].head();
  const auto byte_at = [&](uint32_t place) {
    if (!head.is_long()) return static_cast<uint8_t>(head.words[place / 8] >> place % 8 * 8);
    const Chunk* chunk = chunks() + head.words[1];
    for (; place >= Chunk::capacity; place -= Chunk::capacity) chunk = chunks() + chunk->next;
    return static_cast<uint8_t>(chunk->bytes[place]);
  };
  return descend(side, head.hash(), head.size, byte_at, [&](uint32_t met) { return met == slot; });
}

inline bool IdTable::spells(const Cell& cell, const IdKey& key) const {
  if (cell.words[0] != key.head.words[0] || cell.size != key.head.size) return false;
  if (!key.head.is_long()) return cell.words[1] == key.head.words[1];
  auto next = static_cast<uint32_t>(cell.words[1]);
  for (size_t done = 0; done < cell.size; done += Chunk::capacity) {
    const Chunk& chunk = chunks()[next];
    const size_t size = std::min<size_t>(cell.size - done, Chunk::capacity);
    if (std::memcmp(chunk.bytes, key.bytes + done, size) != 0) return false;
    next = chunk.next;
  }
  return true;
}

uint32_t IdTable::store_chunks(const IdKey& key) {
  uint32_t first = LORANK_NONE;
  uint32_t* link = &first;
  for (size_t done = 0; done < key.head.size; done += Chunk::capacity) {
    *link = first_free_chunk_ == LORANK_NONE
                ? chunk_count_++
                : std::exchange(first_free_chunk_, chunks()[first_free_chunk_].next);
    Chunk& chunk = chunks()[*link];
    std::memcpy(chunk.bytes, key.bytes + done,
                std::min<size_t>(key.head.size - done, Chunk::capacity));
    link = &chunk.next;
  }
  *link = LORANK_NONE;
  return first;
}

void IdTable::free_chunks(uint32_t chunk) {
  while (chunk != LORANK_NONE) {
    const uint32_t next = chunks()[chunk].next;
    chunks()[chunk] = {{}, std::exchange(first_free_chunk_, chunk)};
    chunk = next;
  }
}

uint32_t IdTable::find(uint32_t side, const IdKey& key) const { return *link_to(side, key); }

uint32_t IdTable::hold(uint32_t side, const IdKey& key) {
  uint32_t& slot = *link_to(side, key);
  if (slot == LORANK_NONE) {
    Side& own = sides_[side];
    const IdHead& head = key.head;
    if (is_full(side) || head.size > byte_capacity_ - byte_count()) return LORANK_NONE;
    slot = own.first_free == LORANK_NONE
               ? own.slot_count++
               : std::exchange(own.first_free, cells(side)[own.first_free].children[0]);
    const uint64_t second_word = head.is_long() ? store_chunks(key) : head.words[1];
    cells(side)[slot] = {{head.words[0], second_word}, head.size, 0, {LORANK_NONE, LORANK_NONE}};
    ++own.count;
    own.byte_count += head.size;
  }
  ++cells(side)[slot].event_count;
  return slot;
}

// A freed id is overwritten, as its owner may have asked to be forgotten.
void IdTable::release(uint32_t side, uint32_t slot) {
  Cell& cell = cells(side)[slot];
  if (--cell.event_count > 0) return;

  // Any leaf below the cell shares its path, and so can take its place.
  uint32_t* const link = link_to(side, slot);
  uint32_t* leaf_link = link;
  for (;;) {
    uint32_t* const children = cells(side)[*leaf_link].children;
    if (children[0] == LORANK_NONE && children[1] == LORANK_NONE) break;
    leaf_link = children[0] == LORANK_NONE ? &children[1] : &children[0];
  }
  const uint32_t leaf = std::exchange(*leaf_link, LORANK_NONE);
  if (leaf != slot) {
    std::copy_n(cell.children, 2, cells(side)[leaf].children);
    *link = leaf;
  }

  Side& own = sides_[side];
  --own.count;
  own.byte_count -= cell.size;
  if (cell.head().is_long()) free_chunks(static_cast<uint32_t>(cell.words[1]));
  cell = {{0, 0}, 0, 0, {std::exchange(own.first_free, slot), LORANK_NONE}};
}

uint32_t IdTable::read(uint32_t side, uint32_t slot, char* bytes, uint32_t limit) const {
  char* next = bytes;
  for_each_piece(side, slot, limit, [&](const void* piece, size_t size) {
    std::memcpy(next, piece, size);
    next += size;
  });
  return static_cast<uint32_t>(next - bytes);
}

}  // namespace lorank
