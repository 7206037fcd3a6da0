// A log's ids: a slot for each, found by its text, and given up with its last event.
//
// Nothing is ever moved or compacted, so the time of each call is bounded by the length of an id.
// A short id lies in its cell, and a long one in a chain of chunks. A hash picks a bucket, and each
// bucket is a digital search tree (Knuth, volume 3, section 6.3): each level branches on one more
// bit of the id, so ids that were made to collide still cannot form a long list.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/arena.hpp"
#include "core/random.hpp"
#include "model/checksum.hpp"

namespace lorank {

// An id as a cell holds it: its bytes, padded with zeros, or for a long id its checksum.
struct IdHead {
  static constexpr uint32_t longest_short = 16;

  uint64_t words[2];  // In a cell, a long id's second word is its first chunk.
  uint32_t size;

  bool is_long() const { return size > longest_short; }
  uint64_t hash() const {
    return is_long() ? words[0] : mix(words[0] + (words[1] + size) * 0x9E3779B97F4A7C15);
  }
};

// An id that is ready to be looked up.
struct IdKey {
  IdKey() = default;
  explicit IdKey(lorank_text id) : head{{0, 0}, id.size}, bytes(id.bytes) {
    // Loads that overlap read a short id without a loop, and without passing its end.
    const char* const end = bytes + id.size;
    if (head.is_long()) {
      head.words[0] = checksum(bytes, id.size);
    } else if (id.size > 8) {
      head.words[0] = load<uint64_t>(bytes);
      head.words[1] = load<uint64_t>(end - 8) >> 8 * (16 - id.size);
    } else if (id.size >= 4) {
      head.words[0] = load<uint32_t>(bytes) | uint64_t{load<uint32_t>(end - 4)}
                                                  << 8 * (id.size - 4);
    } else {
      for (uint32_t place = id.size; place-- > 0;) {
        head.words[0] = head.words[0] << 8 | static_cast<uint8_t>(bytes[place]);
      }
    }
    hash = head.hash();
  }

  IdHead head;
  const char* bytes;
  uint64_t hash;
};

// Both sides' ids. The table lies in the buffer that it was laid out in.
class IdTable {
 public:
  // `offset` is the table's own place in that buffer.
  void lay_out(const lorank_log_options& options, size_t offset, Arena& arena);

  // One of these two comes next. `other` has no larger capacity.
  void clear();
  void copy(const IdTable& other);

  // The slot of an id, or LORANK_NONE.
  uint32_t find(uint32_t side, const IdKey& key) const;

  // Counts one more event of an id, which is added if it is new. LORANK_NONE if there is no room.
  uint32_t hold(uint32_t side, const IdKey& key);
  void release(uint32_t side, uint32_t slot);

  // Changes an id's count of events for a while, and returns it. Even at 0 the id stays.
  uint32_t recount(uint32_t side, uint32_t slot, int32_t change) {
    return cells(side)[slot].event_count += static_cast<uint32_t>(change);
  }

  // A batch calls each of these for all of its keys, so that their waits for memory overlap. They
  // are always inlined, as `prefetch` is.
  LORANK_ALWAYS_INLINE void prefetch_bucket(uint32_t side, const IdKey& key) const {
    prefetch(bucket(side, key.hash), 1);
  }
  LORANK_ALWAYS_INLINE void prefetch_cell(uint32_t side, const IdKey& key) const {
    const uint32_t slot = *bucket(side, key.hash);
    prefetch(cells(side) + (slot == LORANK_NONE ? 0 : slot), 1);
  }

  LORANK_ALWAYS_INLINE void prefetch_child(uint32_t side, const IdKey& key) const {
    const uint32_t slot = *bucket(side, key.hash);
    if (slot == LORANK_NONE) return;
    const Cell& root = cells(side)[slot];
    const uint32_t child = root.children[key.hash & 1];
    prefetch(
        cells(side) + (root.words[0] == key.head.words[0] || child == LORANK_NONE ? slot : child),
        1);
  }

  uint32_t count(uint32_t side) const { return sides_[side].count; }
  bool is_full(uint32_t side) const { return count(side) == sides_[side].capacity; }
  uint32_t byte_count(uint32_t side) const { return sides_[side].byte_count; }
  uint32_t byte_count() const { return byte_count(LORANK_ITEMS) + byte_count(LORANK_USERS); }

  // Every slot in use is below this. A free one has no bytes and no events.
  uint32_t slot_count(uint32_t side) const { return sides_[side].slot_count; }
  uint32_t event_count(uint32_t side, uint32_t slot) const { return cells(side)[slot].event_count; }

  uint32_t size_of(uint32_t side, uint32_t slot) const { return cells(side)[slot].size; }

  // Calls visit(bytes, size) for the pieces of up to `limit` bytes of an id, in order.
  template <class Visit>
  void for_each_piece(uint32_t side, uint32_t slot, uint32_t limit, Visit visit) const {
    const Cell& cell = cells(side)[slot];
    const uint32_t size = std::min(cell.size, limit);
    if (!cell.head().is_long()) return visit(cell.words, size);
    auto next = static_cast<uint32_t>(cell.words[1]);
    for (size_t done = 0; done < size; done += Chunk::capacity, next = chunks()[next].next)
      visit(chunks()[next].bytes, std::min<size_t>(size - done, Chunk::capacity));
  }

  // Copies up to `limit` bytes of an id, and returns how many that was.
  uint32_t read(uint32_t side, uint32_t slot, char* bytes, uint32_t limit = UINT32_MAX) const;

 private:
  struct Cell {
    uint64_t words[2];
    uint32_t size;
    uint32_t event_count;
    uint32_t children[2];  // A free cell's first child is the next free cell.

    IdHead head() const { return {{words[0], words[1]}, size}; }
  };

  struct Chunk {
    static constexpr uint32_t capacity = 36;  // A UUID takes one chunk.

    char bytes[capacity];
    uint32_t next;
  };

  struct Side {
    Slot<Cell> cells;
    Slot<uint32_t> buckets;
    uint32_t capacity;
    uint32_t count;
    uint32_t slot_count;
    uint32_t first_free;
    uint32_t byte_count;

    // With twice as many buckets as ids, most ids are at the root of their tree.
    uint32_t bucket_count() const { return 2 * capacity; }
  };

  // Lookups are const, and give the links that a change then writes through.
  IdTable* self() const { return const_cast<IdTable*>(this); }
  Cell* cells(uint32_t side) const { return sides_[side].cells.in(self()); }
  Chunk* chunks() const { return chunks_.in(self()); }
  uint32_t* bucket(uint32_t side, uint64_t hash) const {
    const Side& own = sides_[side];
    return own.buckets.in(self()) +
           scale_below(static_cast<uint32_t>(hash >> 32), own.bucket_count());
  }

  template <class ByteAt, class IsWanted>
  uint32_t* descend(uint32_t side, uint64_t hash, uint32_t size, ByteAt byte_at,
                    IsWanted is_wanted) const;
  uint32_t* link_to(uint32_t side, const IdKey& key) const;
  uint32_t* link_to(uint32_t side, uint32_t slot) const;
  bool spells(const Cell& cell, const IdKey& key) const;
  uint32_t store_chunks(const IdKey& key);
  void free_chunks(uint32_t chunk);

  Side sides_[2];
  Slot<Chunk> chunks_;
  uint32_t byte_capacity_;
  uint32_t chunk_count_;  // That have ever been used.
  uint32_t first_free_chunk_;
};

}  // namespace lorank
