#include "search/profile.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "core/arguments.hpp"
#include "model/checksum.hpp"
#include "search/taste.hpp"

namespace lorank {
namespace {

static_assert(sizeof(Profile) % 8 == 0 && sizeof(Profile) <= LORANK_PROFILE_SIZE(0, 0));

Naming naming_of(const Model& model) {
  return {model.items.count | (model.items.ids.offsets != nullptr ? Naming::ids_flag : 0)};
}

Region region_of(const Profile& profile) {
  return {&profile, LORANK_PROFILE_SIZE(profile.rank, profile.capacity)};
}

// ---- The history ----

// Erases the events for which is_gone(event) holds.
void erase_if(Profile& profile, FunctionRef<bool(uint32_t)> is_gone) {
  uint64_t* const keys = profile.keys().in(&profile);
  uint32_t* const items = profile.items().in(&profile);
  float* const clicks = profile.clicks().in(&profile);
  uint32_t count = 0;
  for (uint32_t event = 0; event < profile.count; ++event) {
    if (is_gone(event)) continue;
    keys[count] = keys[event];
    items[count] = items[event];
    clicks[count++] = clicks[event];
  }
  profile.count = count;
}

void append(Profile& profile, const Model& model, uint32_t item, float clicks) {
  profile.keys().in(&profile)[profile.count] = key_of(model, LORANK_ITEMS, item);
  profile.items().in(&profile)[profile.count] = item;
  profile.clicks().in(&profile)[profile.count++] = clicks;
}

// A dislike keeps its item out of the lists, so it outlasts the likes, unless dislikes are most of
// the history.
uint32_t first_to_forget(const Events& events) {
  uint32_t oldest_like = 0;
  uint32_t like_count = 0;
  for (uint32_t event = 0; event < events.size && 2 * like_count < events.size; ++event) {
    if (events.is_liked(event) && like_count++ == 0) oldest_like = event;
  }
  return 2 * like_count < events.size ? 0 : oldest_like;
}

// An item's events all have one sign. A full history has an event to give up: an old one, or else
// the first of this item.
void remember(Profile& profile, const Model& model, uint32_t item, float clicks) {
  const Events events = profile.events();
  uint32_t first = 0;
  while (first < events.size && events.words[first] != item) ++first;
  if (first < events.size && events.values[first] * clicks < 0) {
    erase_if(profile, [&](uint32_t event) { return events.words[event] == item; });
  } else if (profile.count == profile.capacity) {
    if (!profile.oldest_out) clicks += events.values[first];
    const uint32_t gone = profile.oldest_out ? first_to_forget(events) : first;
    erase_if(profile, [&](uint32_t event) { return event == gone; });
  }
  append(profile, model, item, clicks);
}

// Brings the keys into line with a model that has this profile's id.
void refresh_keys(Profile& profile, const Model& model) {
  const Events events = profile.events();
  if (model.overlay != nullptr) {
    erase_if(profile, [&](uint32_t event) { return !events.is_current(model, event); });
  }
  if (profile.naming.bits == naming_of(model).bits) return;
  for (uint32_t event = 0; event < profile.count; ++event) {
    profile.keys().in(&profile)[event] = key_of(model, LORANK_ITEMS, events.words[event]);
  }
  profile.naming = naming_of(model);
}

// Once the room is used up, only repeats can follow.
bool has_room_for(const Profile& profile, const Model& model, const uint32_t* items,
                  uint32_t count) {
  const uint32_t room = profile.capacity - profile.count;
  for (uint32_t place = room; !profile.oldest_out && place < count; ++place) {
    if (std::count(items, items + room, items[place]) == 0 &&
        profile.events().last_of(model, items[place]) == LORANK_NONE) {
      return false;
    }
  }
  return true;
}

Status refuse_full(uint32_t capacity, lorank_error* error) {
  return fail(error, LORANK_FULL, "the history's capacity is {}", capacity);
}

// The scratch for folding a profile's user in.
class ProfileScratch {
 public:
  ProfileScratch(const Model& model, const lorank_workspace* workspace)
      : model_(model),
        memory_(workspace == nullptr ? nullptr : workspace->scratch),
        size_(workspace == nullptr ? 0 : workspace->scratch_size),
        arena_(memory_),
        rows_(arena_.take<float>(Taste::scratch_rows, padded(model.rank))) {}

  Status check(Region profile, lorank_error* error) {
    LORANK_TRY(arena_.check(size_, error));
    LORANK_TRY(check_apart(arena_.region(), profile, error));
    return check_apart(arena_.region(), model_, error);
  }

  // The vector follows from the history alone, so clicks one by one give what a whole history does.
  void fold_in(Profile& profile) const {
    copy_floats(Taste(model_, rows_.in(memory_)).closed_form({{}, profile.events()}), model_.rank,
                Profile::vector().in(&profile));
  }

 private:
  const Model& model_;
  void* memory_;
  uint64_t size_;
  Arena arena_;
  Slot<float> rows_;
};

// ---- The saved form of docs/format.md, which may lie at any alignment ----

struct SavedEntry {
  uint64_t key;
  uint32_t item;  // LORANK_NONE in format 1.
  float clicks;
};

// Followed by the vector, and then by the entries, oldest first.
struct SavedHeader {
  static constexpr uint64_t expected_magic = 0x0A6C69666F727089;  // "\x89profil\n"

  uint64_t magic;
  uint64_t checksum;
  uint32_t version;
  uint32_t rank;
  uint64_t model_id;
  uint32_t count;
  Naming naming;  // Zeros in format 1.

  // An entry of format 1 is the key, and a byte that is 1 for a like.
  size_t entry_offset(uint32_t entry) const {
    const size_t entry_size = version == 1 ? sizeof(uint64_t) + 1 : sizeof(SavedEntry);
    return sizeof(SavedHeader) + rank * sizeof(float) + entry * entry_size;
  }
  size_t size() const { return entry_offset(count); }
};
static_assert(sizeof(SavedHeader) == 40);

// Saved bytes, as one model sees them.
class SavedProfile {
 public:
  explicit SavedProfile(const Model& model) : model_(model) {}

  Status open(const void* bytes, uint64_t size, lorank_error* error) {
    bytes_ = static_cast<const char*>(bytes);
    LORANK_TRY(load_header(bytes, size, "this is not a saved profile", header_, error));
    if (header_.rank > LORANK_MAX_RANK || header_.count > max_history || header_.size() > size ||
        !is_sealed(bytes, header_.size())) {
      return damaged(error);
    }
    for (uint32_t k = 0; k < header_.rank; ++k) {
      const auto factor = load<float>(vector() + k * sizeof(float));
      if (check_vector(&factor, 1, 0, nullptr) != LORANK_OK) return damaged(error);
    }
    for (uint32_t place = 0; place < header_.count; ++place) {
      const SavedEntry saved = entry(place);
      if (saved.clicks == 0 || check_vector(&saved.clicks, 1, 0, nullptr) != LORANK_OK) {
        return damaged(error);
      }
      if (find(saved) == LORANK_NONE) ++lost_count_;
    }
    return LORANK_OK;
  }

  bool is_of_model() const { return header_.model_id == model_.id && header_.rank == model_.rank; }
  uint32_t count() const { return header_.count; }
  uint32_t lost_count() const { return lost_count_; }
  Region region() const { return {bytes_, header_.size()}; }
  const char* vector() const { return bytes_ + sizeof header_; }

  // Whether a key means here what it meant when it was saved. Format 1 does not say, but a hash can
  // only come from an id.
  bool shares_keys() const {
    const bool has_ids = naming_of(model_).has_ids();
    if (header_.version > 1) return header_.naming.has_ids() == has_ids;
    return has_ids || count() == 0 || entry(0).key < hashed_key;
  }

  SavedEntry entry(uint32_t place) const {
    const char* bytes = bytes_ + header_.entry_offset(place);
    if (header_.version > 1) return load<SavedEntry>(bytes);
    return {load<uint64_t>(bytes) & ~spare_key_bits, LORANK_NONE,
            bytes[sizeof(uint64_t)] != 0 ? 1.0F : -1.0F};
  }

  // The model's row for an entry, or LORANK_NONE. Exports of one model keep their rows, whether or
  // not they keep their ids.
  uint32_t find(const SavedEntry& saved) const {
    if (header_.version == 1 || shares_keys()) return find_row(model_, LORANK_ITEMS, saved.key);
    const bool same_rows = is_of_model() && header_.naming.item_count() == model_.items.count;
    return same_rows && saved.item < model_.items.count ? saved.item : LORANK_NONE;
  }

 private:
  static Status damaged(lorank_error* error) {
    return fail(error, LORANK_CORRUPT, "the saved profile is damaged");
  }

  const Model& model_;
  const char* bytes_ = nullptr;
  SavedHeader header_ = {};
  uint32_t lost_count_ = 0;
};

// For saved bytes that are not of this model, or have items that it lacks.
Status check_carry_over(const SavedProfile& saved, const Model& model, uint32_t flags,
                        lorank_error* error) {
  if ((flags & LORANK_CARRY_OVER) == 0) {
    if (!saved.is_of_model()) {
      return fail(error, LORANK_WRONG_MODEL, "the profile is of another model id");
    }
    return fail(error, LORANK_WRONG_MODEL, "the model lacks {} of the profile's {} items",
                saved.lost_count(), saved.count());
  }
  // Without ids, nothing shows that a row of another model is the same item.
  const bool has_names = saved.is_of_model()
                             ? saved.shares_keys() || saved.lost_count() < saved.count()
                             : saved.shares_keys() && naming_of(model).has_ids();
  if (has_names || saved.count() == 0) return LORANK_OK;
  return fail(error, LORANK_WRONG_MODEL,
              "a profile cannot be carried over unless both models have item ids");
}

}  // namespace

Status check_profile(const Profile& profile, const Model& model, lorank_error* error) {
  if (profile.model_id != model.id || profile.rank != model.rank) {
    return fail(error, LORANK_WRONG_MODEL, "the profile is of another model id");
  }
  // It may name rows of an overlay that is no longer attached.
  const uint32_t* const items = profile.items().in(&profile);
  if (profile.count == 0) return LORANK_OK;
  return check_in_range(model, LORANK_ITEMS, *std::max_element(items, items + profile.count),
                        error);
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_profile_open(lorank_profile* buffer, uint64_t size, const lorank_model* given,
                            uint32_t capacity, uint32_t flags, const void* bytes,
                            uint64_t byte_count, const lorank_workspace* workspace,
                            lorank_error* error) {
  LORANK_TRY(check_ranking_model(given, error));
  const Model& model = *given;
  LORANK_TRY(require(capacity >= 1 && capacity <= max_history, "a capacity must be from 1 to 65536",
                     error));
  LORANK_TRY(require(flags <= (LORANK_OLDEST_OUT | LORANK_CARRY_OVER), "a flag is unknown", error));
  const Region region = {buffer, LORANK_PROFILE_SIZE(model.rank, capacity)};
  LORANK_TRY(check_buffer(buffer, size, region.size, buffer_alignment, error));
  LORANK_TRY(check_apart(region, model, error));
  const bool oldest_out = (flags & LORANK_OLDEST_OUT) != 0;
  const auto start = [&](uint32_t lost_count) -> Profile& {
    std::memset(buffer, 0, region.size);
    return *new (buffer) Profile{Profile::expected_signature,
                                 model.rank,
                                 model.id,
                                 naming_of(model),
                                 capacity,
                                 0,
                                 lost_count,
                                 oldest_out};
  };
  if (bytes == nullptr) {
    start(0);
    return LORANK_OK;
  }

  SavedProfile saved(model);
  ProfileScratch scratch(model, workspace);
  LORANK_TRY(saved.open(bytes, byte_count, error));
  LORANK_TRY(check_apart(region, saved.region(), error));
  const bool carries_over = !saved.is_of_model() || saved.lost_count() > 0;
  if (carries_over) {
    LORANK_TRY(check_carry_over(saved, model, flags, error));
    LORANK_TRY(scratch.check(region, error));
  }
  if (!oldest_out && saved.count() - saved.lost_count() > capacity) {
    return refuse_full(capacity, error);
  }
  Profile& profile =
      start(std::max(saved.lost_count(), saved.count() - std::min(saved.count(), capacity)));
  for (uint32_t place = 0, left = saved.count() - saved.lost_count(); left > 0; ++place) {
    const SavedEntry entry = saved.entry(place);
    const uint32_t item = saved.find(entry);
    if (item != LORANK_NONE && left-- <= capacity) append(profile, model, item, entry.clicks);
  }
  if (carries_over) {
    scratch.fold_in(profile);
  } else {
    std::memcpy(Profile::vector().in(&profile), saved.vector(), model.rank * sizeof(float));
  }
  return LORANK_OK;
}

int32_t lorank_profile_update(lorank_profile* handle, const lorank_model* given,
                              const uint32_t* items, uint32_t item_count, uint32_t feedback,
                              const lorank_workspace* workspace, lorank_error* error) {
  Profile* profile = nullptr;
  LORANK_TRY(open_handle(handle, profile, error));
  LORANK_TRY(check_ranking_model(given, error));
  const Model& model = *given;
  LORANK_TRY(check_profile(*profile, model, error));
  LORANK_TRY(require(feedback <= LORANK_DISLIKE, "the feedback is unknown", error));
  if (item_count > 0) LORANK_TRY(require_all(error, items));
  LORANK_TRY(check_apart(region_of(*profile), region_of(items, item_count), error));
  ProfileScratch scratch(model, workspace);
  LORANK_TRY(scratch.check(region_of(*profile), error));
  for (uint32_t i = 0; i < item_count; ++i) {
    LORANK_TRY(check_in_range(model, LORANK_ITEMS, items[i], error));
  }
  if (!has_room_for(*profile, model, items, item_count))
    return refuse_full(profile->capacity, error);

  refresh_keys(*profile, model);
  for (uint32_t i = 0; i < item_count; ++i) {
    remember(*profile, model, items[i], feedback == LORANK_LIKE ? 1 : -1);
  }
  scratch.fold_in(*profile);
  return LORANK_OK;
}

int32_t lorank_profile_view(const lorank_profile* handle, lorank_history* history,
                            lorank_error* error) {
  const Profile* profile = nullptr;
  LORANK_TRY(open_handle(handle, profile, error));
  const Events events = profile->events();
  return write_sized(
      lorank_history{0, profile->lost_count, events.size, 0, events.words, events.values}, history,
      error);
}

int32_t lorank_profile_save(const lorank_profile* handle, void* bytes, uint64_t size,
                            uint64_t* written, lorank_error* error) {
  const Profile* profile = nullptr;
  LORANK_TRY(open_handle(handle, profile, error));
  const SavedHeader header = {SavedHeader::expected_magic,
                              0,
                              LORANK_FORMAT_VERSION,
                              profile->rank,
                              profile->model_id,
                              profile->count,
                              profile->naming};
  LORANK_TRY(check_buffer(bytes, size, header.size(), 1, error));
  LORANK_TRY(check_apart({bytes, header.size()}, region_of(*profile), error));
  auto* const out = static_cast<char*>(bytes);
  std::memcpy(out, &header, sizeof header);
  std::memcpy(out + sizeof header, Profile::vector().in(profile), profile->rank * sizeof(float));
  const Events events = profile->events();
  for (uint32_t event = 0; event < events.size; ++event) {
    const SavedEntry entry = {events.keys[event], events.words[event], events.values[event]};
    std::memcpy(out + header.entry_offset(event), &entry, sizeof entry);
  }
  seal(out, header.size());
  if (written != nullptr) *written = header.size();
  return LORANK_OK;
}
