// The front door: a log, the model that was last learnt from it, and an image, behind one handle.
//
// The log alone says who has had what. The two models only score, so either may be absent, old or
// replaced. recommender.cpp takes and forgets events, lists.cpp ranks, learn.cpp trains and
// saved.cpp saves.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/arena.hpp"
#include "log/log.hpp"
#include "model/ids.hpp"
#include "search/top_n.hpp"

namespace lorank {

// The caller's image, and the model from the log's own events.
enum Scorer : uint32_t { from_image, from_log, scorer_count };

// What a list knows of one of the log's items.
struct ItemStanding {
  float score;
  uint32_t like_count;
  uint32_t age;    // Of its latest event, in events.
  bool is_barred;  // From this list: by the user's own events, or by a model that has retired it.
};

// One of a dataset's arrays, out of the memory of its view.
template <class Element>
struct KeptArray {
  Slot<Element> slot;
  bool is_present;

  void keep(void* buffer, const Element* elements, size_t count) {
    is_present = elements != nullptr;
    if (is_present) std::copy_n(elements, count, slot.in(buffer));
  }
  const Element* in(const void* buffer) const { return is_present ? slot.in(buffer) : nullptr; }
};

// What the ranker is learning from. It holds offsets, where a lorank_dataset has pointers.
struct TrainingData {
  uint32_t counts[2];  // Of each side.
  uint32_t entry_count;
  uint32_t event_count;
  KeptArray<uint32_t> entry_offsets;
  KeptArray<uint32_t> columns;
  KeptArray<uint32_t> event_offsets;
  KeptArray<uint32_t> events;
  KeptArray<float> values;
  KeptArray<double> times;
  KeptArray<uint32_t> id_offsets[2];
  KeptArray<char> id_bytes[2];
};

// What the next step of learning does.
enum class Learning : uint32_t { idle, view, start_ranker, train, write, serve };

struct Recommender {
  static constexpr uint32_t expected_signature = 0x4443524C;  // "LRCD"
  static constexpr uint32_t refused_signature = 0x4F4E524C;   // "LRNO": only `error` is set.

  // A list may have this many places more than the log has items.
  static constexpr uint32_t spare_places = 100;

  uint32_t signature;
  lorank_error error;
  uint32_t item_capacity;
  uint32_t id_size;
  uint32_t rank;
  const void* image;
  size_t image_size;
  Extent extent;

  size_t learnt_size;    // 0: nothing has been learnt.
  uint32_t fresh_count;  // The log's latest events, which that model has not seen.
  bool knows_forgotten;  // It has seen events that were since forgotten, and so is never saved.
  Learning learning;
  uint32_t unseen_count;  // As `fresh_count`, for the training data.
  bool is_being_saved;    // Nothing has changed since a save's first page.
  uintptr_t address;      // At the last step of learning.
  TrainingData training_data;

  Slot<uint64_t> log_memory;
  Slot<char> learnt;
  size_t learnt_room;
  Slot<uint32_t> rows[scorer_count];  // For each of the log's items. LORANK_NONE: it cannot score.
  Slot<char> learning_memory;         // For a view, and then for the ranker and its image.
  size_t learning_size;
  size_t state_size;  // The ranker's state comes first there, and its scratch after it.

  // Scratch for one call.
  Slot<char> id;
  Slot<ItemStanding> standings;
  Slot<uint32_t> history;
  Slot<uint32_t> slots;
  Slot<uint32_t> filter;
  Slot<uint32_t> list_rows;  // These two have the whole list, and then one model's.
  Slot<float> list_scores;
  Slot<char> search;
  size_t search_size;

  lorank_log* log_handle() { return reinterpret_cast<lorank_log*>(log_memory.in(this)); }
  Log& log() { return *reinterpret_cast<Log*>(log_memory.in(this)); }
  uint32_t list_room() const { return item_capacity + spare_places; }

  // It has no rows where there is none.
  Model model(uint32_t scorer) const;

  // Finds the rows of one of the log's items, or of them all.
  void match(uint32_t scorer, const Model& model, uint32_t slot);
  void match_all(uint32_t scorer);

  // Takes up bytes that lorank_recommender_save wrote. The layout is there, but no log yet.
  [[nodiscard]] Status restore(const char* saved, uint64_t size, const lorank_log_options& options,
                               uint64_t log_size);
};

// The row of an id in a model, or LORANK_NONE.
inline uint32_t row_for(const Model& model, uint32_t side, lorank_text id) {
  return id.size == 0 ? LORANK_NONE : find_row(model, side, key_of(id), &id);
}

// NULL is empty.
lorank_text text_from(const char* string);

// Opens a handle for the length of a call.
class OpenRecommender {
 public:
  [[nodiscard]] Status open(lorank_recommender* handle);
  Recommender& operator*() const { return *recommender_; }

 private:
  Recommender* recommender_ = nullptr;
  Claim claim_;
};

}  // namespace lorank
