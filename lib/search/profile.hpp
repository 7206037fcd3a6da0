// One user's recent likes and dislikes, and the vector that they give.
#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "core/rows.hpp"

namespace lorank {

// Ages are kept in floats, and moving the history on costs its length.
constexpr uint32_t max_history = 65536;

// The start of the caller's buffer. The vector follows it, and then the history's three arrays, in
// rising order of item.
struct Profile {
  static constexpr uint32_t expected_signature = 0x52504C52;  // "RLPR"

  uint32_t signature;
  uint32_t rank;
  uint64_t model_id;
  uint32_t capacity;
  uint32_t count;
  uint32_t oldest_out;

  float* vector() const { return reinterpret_cast<float*>(const_cast<Profile*>(this) + 1); }
  // Of the items' ids, by which they are saved.
  uint64_t* keys() const { return reinterpret_cast<uint64_t*>(vector() + padded(rank)); }
  uint32_t* items() const { return reinterpret_cast<uint32_t*>(keys() + capacity); }
  // 1 for the oldest entry, up to `count`; negated for a dislike.
  float* turns() const { return reinterpret_cast<float*>(items() + capacity); }

  SparseRow history() const { return {items(), turns(), count}; }

  // Makes an item the newest entry. There must be room, unless the oldest may go.
  void remember(uint32_t item, uint64_t key, bool liked);

  // Whether all of these fit beside the present entries.
  bool has_room_for(const uint32_t* new_items, uint32_t new_count) const;
};

// That a handle is a profile, of this model and its rows.
[[nodiscard]] Status check_profile(const Profile* profile, const lorank_model& model,
                                   lorank_error* error);

// The bytes of docs/format.md.
size_t saved_size(const Profile& profile);
void save_profile(const Profile& profile, void* bytes);

class SavedProfile {
 public:
  [[nodiscard]] Status open(const void* bytes, uint64_t size, lorank_error* error);

  bool is_of(const lorank_model& model) const {
    return header_.model_id == model.id && header_.rank == model.rank;
  }
  uint32_t count() const { return header_.count; }
  void read_vector(float* vector) const;
  // The model's row for an entry, oldest first, or LORANK_NONE if it has no such item.
  uint32_t read_entry(uint32_t entry, const lorank_model& model, uint64_t& key, bool& liked) const;

  struct Header {
    static constexpr uint64_t expected_magic = 0x0A6C69666F727089;  // "\x89profil\n"

    uint64_t magic;
    uint64_t checksum;
    uint32_t version;
    uint32_t rank;
    uint64_t model_id;
    uint32_t count;
    uint32_t zero;
  };

 private:
  const unsigned char* bytes_ = nullptr;
  Header header_ = {};
};

}  // namespace lorank
