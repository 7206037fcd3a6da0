#include "search/profile.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "model/checksum.hpp"
#include "model/ids.hpp"
#include "model/model.hpp"

namespace lorank {
namespace {

constexpr size_t saved_entry_size = sizeof(uint64_t) + 1;  // The key, then 1 for a like.

static_assert(sizeof(SavedProfile::Header) == 40);
static_assert(sizeof(Profile) % 8 == 0 && sizeof(Profile) <= LORANK_PROFILE_SIZE(0, 0));

size_t entry_offset(uint32_t rank, uint32_t entry) {
  return sizeof(SavedProfile::Header) + rank * sizeof(float) + entry * saved_entry_size;
}

// Moves the entries from `from` to the end, so that they begin at `to`.
void shift(Profile& profile, uint32_t from, uint32_t to) {
  const uint32_t length = profile.count - from;
  std::memmove(profile.keys() + to, profile.keys() + from, length * sizeof(uint64_t));
  std::memmove(profile.items() + to, profile.items() + from, length * sizeof(uint32_t));
  std::memmove(profile.turns() + to, profile.turns() + from, length * sizeof(float));
  profile.count = to + length;
}

void forget(Profile& profile, uint32_t place) {
  float* const turns = profile.turns();
  const float turn = std::abs(turns[place]);
  shift(profile, place + 1, place);
  for (uint32_t entry = 0; entry < profile.count; ++entry) {
    if (std::abs(turns[entry]) > turn) turns[entry] -= std::copysign(1.0F, turns[entry]);
  }
}

}  // namespace

void Profile::remember(uint32_t item, uint64_t key, bool liked) {
  uint32_t same = 0;
  while (same < count && items()[same] != item) ++same;
  if (same == capacity) {
    for (same = 0; std::abs(turns()[same]) != 1;) ++same;
  }
  if (same < count) forget(*this, same);

  uint32_t place = 0;
  while (place < count && items()[place] < item) ++place;
  shift(*this, place, place + 1);
  keys()[place] = key;
  items()[place] = item;
  turns()[place] = liked ? static_cast<float>(count) : -static_cast<float>(count);
}

bool Profile::has_room_for(const uint32_t* new_items, uint32_t new_count) const {
  uint32_t room = capacity - count;
  if (oldest_out != 0 || new_count <= room) return true;
  for (const uint32_t* item = new_items; item != new_items + new_count; ++item) {
    const uint32_t* first = new_items;
    while (*first != *item) ++first;
    if (first == item && !contains(history(), *item) && room-- == 0) return false;
  }
  return true;
}

Status check_profile(const Profile* profile, const lorank_model& model, lorank_error* error) {
  if (profile->model_id != model.id || profile->rank != model.rank) {
    return fail(error, LORANK_WRONG_MODEL, "the profile is of another model id");
  }
  // It may name rows of an overlay that is no longer attached.
  return profile->count == 0
             ? LORANK_OK
             : check_in_range(model, LORANK_ITEMS, profile->items()[profile->count - 1], error);
}

size_t saved_size(const Profile& profile) { return entry_offset(profile.rank, profile.count); }

void save_profile(const Profile& profile, void* bytes) {
  auto* const out = static_cast<unsigned char*>(bytes);
  const SavedProfile::Header header = {SavedProfile::Header::expected_magic,
                                       0,
                                       LORANK_FORMAT_VERSION,
                                       profile.rank,
                                       profile.model_id,
                                       profile.count,
                                       0};
  std::memcpy(out, &header, sizeof header);
  std::memcpy(out + sizeof header, profile.vector(), profile.rank * sizeof(float));
  for (uint32_t entry = 0; entry < profile.count; ++entry) {
    const float turn = profile.turns()[entry];
    unsigned char* place =
        out + entry_offset(profile.rank, static_cast<uint32_t>(std::abs(turn)) - 1);
    std::memcpy(place, profile.keys() + entry, sizeof(uint64_t));
    place[sizeof(uint64_t)] = turn > 0 ? 1 : 0;
  }
  seal(out, saved_size(profile));
}

Status SavedProfile::open(const void* bytes, uint64_t size, lorank_error* error) {
  bytes_ = static_cast<const unsigned char*>(bytes);
  if (size >= sizeof header_) std::memcpy(&header_, bytes, sizeof header_);
  if (header_.magic == Header::expected_magic) {
    LORANK_TRY(check_version(header_.version, error));
    const size_t own_size = entry_offset(header_.rank, header_.count);
    if (header_.rank <= LORANK_MAX_RANK && header_.count <= max_history && own_size <= size &&
        is_sealed(bytes, own_size)) {
      return LORANK_OK;
    }
  }
  return fail(error, LORANK_CORRUPT, "the saved profile is damaged");
}

void SavedProfile::read_vector(float* vector) const {
  std::memcpy(vector, bytes_ + sizeof header_, header_.rank * sizeof(float));
}

uint32_t SavedProfile::read_entry(uint32_t entry, const lorank_model& model, uint64_t& key,
                                  bool& liked) const {
  const unsigned char* place = bytes_ + entry_offset(header_.rank, entry);
  std::memcpy(&key, place, sizeof key);
  liked = place[sizeof key] != 0;
  return find_row(model, LORANK_ITEMS, key);
}

}  // namespace lorank
