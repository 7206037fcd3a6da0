// Opening a recommender, and adding and forgetting its events.
#include "recommender/recommender.hpp"

#include <cmath>
#include <cstddef>
#include <cstring>

#include "core/arguments.hpp"
#include "kernels/top.hpp"
#include "model/image.hpp"
#include "simd/isa.hpp"

namespace lorank {

lorank_text text_from(const char* string) {
  if (string == nullptr) return {"", 0};
  uint32_t size = 0;
  while (size < UINT32_MAX && string[size] != '\0') ++size;
  return {string, size};
}

Status OpenRecommender::open(lorank_recommender* handle) {
  LORANK_TRY(open_handle(handle, recommender_, nullptr));
  return claim_.open(handle, recommender_->extent.size, recommender_->extent, nullptr);
}

Model Recommender::model(uint32_t scorer) const {
  Model opened = {};
  const size_t size = scorer == from_image ? image_size : learnt_size;
  if (size == 0) return opened;
  if (open_image(scorer == from_image ? image : learnt.in(this), size, opened, nullptr) !=
      LORANK_OK)
    opened = {};
  static_cast<void>(choose_isa(opened.isa, nullptr));
  return opened;
}

// A retired item keeps its row, so that the image has a say and keeps it out of every list.
void Recommender::match(uint32_t scorer, const Model& model, uint32_t slot) {
  const lorank_text name = {id.in(this), log().ids.read(LORANK_ITEMS, slot, id.in(this), id_size)};
  const uint32_t row = row_for(model, LORANK_ITEMS, name);
  const bool has_say = row != LORANK_NONE && (is_listed(model, row) || is_retired(model, row));
  rows[scorer].in(this)[slot] = has_say ? row : LORANK_NONE;
}

void Recommender::match_all(uint32_t scorer) {
  const Model opened = model(scorer);
  for (uint32_t slot = 0; slot < log().ids.slot_count(LORANK_ITEMS); ++slot)
    match(scorer, opened, slot);
}

namespace {

// An image of up to this rank is served with no more memory than the header's macro says.
constexpr uint32_t usual_rank = 64;

struct Capacities {
  uint32_t events;
  uint32_t users;
  uint32_t items;
  uint32_t id_size;
  uint32_t rank;

  uint64_t id_bytes() const { return (uint64_t{users} + items) * (id_size - 1); }
  uint64_t log_size() const { return LORANK_LOG_SIZE(events, users, items, id_bytes()); }
  uint64_t learnt_size() const {
    return rank == 0 ? 0 : LORANK_LEARNT_SIZE_(users, items, id_size, rank);
  }
  uint64_t size() const { return lorank_recommender_size(events, users, items, id_size, rank); }

  Status check(lorank_error* error) const {
    LORANK_TRY(require(events > 0 && users > 0 && items > 0 && id_size > 1,
                       "there must be room for an event, a user, an item and an id", error));
    LORANK_TRY(require(rank <= LORANK_MAX_RANK, "the rank must be at most 1024", error));
    if (events <= LORANK_MAX_ENTRIES && std::max(users, items) <= LORANK_MAX_ROWS &&
        id_bytes() <= UINT32_MAX && learnt_size() <= UINT32_MAX) {
      return LORANK_OK;
    }
    return fail(error, LORANK_TOO_LARGE,
                "the limits are {} events, {} ids a side, and 4 GiB of ids or of model",
                LORANK_MAX_ENTRIES, LORANK_MAX_ROWS);
  }
};

void lay_out_training_data(TrainingData& kept, const Capacities& room, Arena& arena) {
  kept.entry_offsets.slot = arena.take<uint32_t>(room.users + 1);
  kept.columns.slot =
      arena.take<uint32_t>(static_cast<size_t>(LORANK_PAIRS_(room.events, room.users, room.items)));
  kept.event_offsets.slot = arena.take<uint32_t>(room.users + 1);
  kept.events.slot = arena.take<uint32_t>(room.events);
  kept.values.slot = arena.take<float>(room.events);
  kept.times.slot = arena.take<double>(room.events);
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    const uint32_t count = side == LORANK_ITEMS ? room.items : room.users;
    kept.id_offsets[side].slot = arena.take<uint32_t>(count + 1);
    kept.id_bytes[side].slot = arena.take<char>(count, room.id_size - 1);
  }
}

// LORANK_RECOMMENDER_SIZE adds up the same arrays. The learning memory has what is left of `size`,
// as to measure the ranker would link it.
void lay_out(Recommender& own, const Capacities& room, size_t size, Arena& arena) {
  own.log_memory = {arena.take<char>(static_cast<size_t>(room.log_size())).offset};
  for (Slot<uint32_t>& rows : own.rows) rows = arena.take<uint32_t>(room.items);
  own.id = arena.take<char>(room.id_size);
  own.standings = arena.take<ItemStanding>(room.items);
  own.history = arena.take<uint32_t>(room.events);
  own.slots = arena.take<uint32_t>(room.items);
  own.filter = arena.take<uint32_t>(room.items);
  own.list_rows = arena.take<uint32_t>(own.list_room() + room.items);
  own.list_scores = arena.take<float>(own.list_room() + room.items);
  own.search = arena.take<char>(own.search_size);
  if (room.rank == 0) return;
  lay_out_training_data(own.training_data, room, arena);
  own.learnt_room = static_cast<size_t>(room.learnt_size());
  own.learnt = arena.take<char>(own.learnt_room);
  own.learning_size = size - std::min(size, arena.size() + cache_line);
  own.learning_memory = arena.take<char>(own.learning_size);
}

Status open_recommender(Recommender& own, uint64_t size, const Capacities& room, const char* saved,
                        uint64_t saved_size) {
  lorank_error* const error = &own.error;
  LORANK_TRY(room.check(error));
  Model model = {};
  if (own.image != nullptr) LORANK_TRY(open_image(own.image, own.image_size, model, error));
  if (model.kind == LORANK_PLSA)
    return fail(error, LORANK_WRONG_MODEL, "the image is of a topic model");
  const uint32_t served_rank = std::max(usual_rank, room.rank);
  own.search_size = LORANK_SERVING_SCRATCH(std::max(served_rank, model.rank));
  const uint64_t needed = room.size() + own.search_size - LORANK_SERVING_SCRATCH(served_rank);
  if (needed > SIZE_MAX / 2)
    return fail(error, LORANK_TOO_LARGE, "the size overflows the address space");
  LORANK_TRY(check_buffer(&own, size, static_cast<size_t>(needed), buffer_alignment, error));

  own.item_capacity = room.items;
  own.id_size = room.id_size;
  own.rank = room.rank;
  Arena arena(&own, sizeof own);
  lay_out(own, room, static_cast<size_t>(needed), arena);
  own.extent = arena.extent();
  LORANK_TRY(arena.check(size, error));
  const lorank_log_options options = {sizeof options,
                                      room.events,
                                      room.users,
                                      room.items,
                                      static_cast<uint32_t>(room.id_bytes()),
                                      LORANK_OLDEST_OUT,
                                      LORANK_WORDS};
  LORANK_TRY(saved != nullptr
                 ? own.restore(saved, saved_size, options, room.log_size())
                 : lorank_log_open(own.log_handle(), room.log_size(), &options, nullptr, 0, error));
  for (uint32_t scorer = 0; scorer < scorer_count; ++scorer) own.match_all(scorer);
  own.signature = Recommender::expected_signature;
  return LORANK_OK;
}

// Whether the image itself has a user or, if an item is named, says that they had it.
bool image_holds(const Recommender& own, lorank_text user, lorank_text item) {
  const Model model = own.model(from_image);
  const uint32_t row = row_for(model, LORANK_USERS, user);
  if (row == LORANK_NONE || item.size == 0) return row != LORANK_NONE;
  const uint32_t column = row_for(model, LORANK_ITEMS, item);
  return column != LORANK_NONE &&
         events_by(model, row, seen_by(model, row)).last_of(model, column) != LORANK_NONE;
}

// The learnt model goes on serving. To it, a user with no vector is a visitor, and an unlisted item
// is one that it never knew.
void erase_from_learnt(Recommender& own, uint32_t side, lorank_text id) {
  const Model model = own.model(from_log);
  const uint32_t row = row_for(model, side, id);
  if (row == LORANK_NONE) return;
  const RowTable table = rows_of(model, side);
  std::memset(const_cast<char*>(bytes_of(table)[row]), 0, bytes_of(table).stride);
  const_cast<float*>(table.norms)[row] = side == LORANK_ITEMS ? unlisted_norm : 0;
  if (side == LORANK_ITEMS && model.user_counts != nullptr)
    const_cast<float*>(model.user_counts)[row] = 0;
}

// Whether the learnt model may have learnt from such events though the log has none. Only later
// events can have pushed them out.
bool may_have_outlived(const Recommender& own, lorank_text user, lorank_text item) {
  const Model model = own.model(from_log);
  return own.fresh_count > 0 &&
         (user.size == 0 || row_for(model, LORANK_USERS, user) != LORANK_NONE) &&
         (item.size == 0 || row_for(model, LORANK_ITEMS, item) != LORANK_NONE);
}

// Returns whether there were any.
bool erase_events(Recommender& own, lorank_text user, lorank_text item) {
  Log& log = own.log();
  const Event pattern = {log.ids.find(LORANK_USERS, IdKey(user)),
                         log.ids.find(LORANK_ITEMS, IdKey(item)), 0};
  if ((user.size > 0 && pattern.row == LORANK_NONE) ||
      (item.size > 0 && pattern.column == LORANK_NONE)) {
    return false;
  }
  const uint32_t count = log.count;
  log.remove(pattern, log.count - own.fresh_count);
  own.fresh_count -= log.remove(pattern, log.count);
  return log.count < count;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

uint64_t lorank_recommender_size(uint32_t events, uint32_t users, uint32_t items, uint32_t id_size,
                                 uint32_t rank) {
  return LORANK_RECOMMENDER_SIZE(uint64_t{events}, uint64_t{users}, uint64_t{items},
                                 uint64_t{id_size}, uint64_t{rank});
}

int32_t lorank_recommender_open(lorank_recommender* buffer, uint64_t size, uint32_t events,
                                uint32_t users, uint32_t items, uint32_t id_size, uint32_t rank,
                                const void* image, uint64_t image_size, const void* saved,
                                uint64_t saved_size) {
  const auto region = [](const void* start, uint64_t bytes) {
    return Region{start,
                  start == nullptr ? 0 : static_cast<size_t>(std::min<uint64_t>(bytes, SIZE_MAX))};
  };
  LORANK_TRY(check_apart(region(buffer, size), region(image, image_size), nullptr));
  LORANK_TRY(check_apart(region(buffer, size), region(saved, saved_size), nullptr));
  LORANK_TRY(check_buffer(buffer, size, sizeof(uint32_t), buffer_alignment, nullptr));
  Recommender& own = *reinterpret_cast<Recommender*>(buffer);
  std::memset(buffer, 0, std::min(region(buffer, size).size, sizeof own));
  LORANK_TRY(check_buffer(buffer, size, sizeof own, buffer_alignment, nullptr));
  own.signature = Recommender::refused_signature;
  own.image = image;
  own.image_size = region(image, image_size).size;
  return open_recommender(own, size, {events, users, items, id_size, rank},
                          static_cast<const char*>(saved), saved_size);
}

int32_t lorank_recommender_add(lorank_recommender* handle, const char* user, const char* item,
                               double time, float value) {
  OpenRecommender opened;
  LORANK_TRY(opened.open(handle));
  Recommender& own = *opened;
  const lorank_text row = text_from(user);
  const lorank_text column = text_from(item);
  if (std::min(row.size, column.size) == 0 || std::max(row.size, column.size) >= own.id_size) {
    return fail(&own.error, LORANK_BAD_ARGUMENT, "each id must have from 1 to {} bytes",
                own.id_size - 1);
  }
  const float least_value = 0;  // With a threshold, the log keeps an event of value 0 as seen.
  lorank_events event = {};
  event.size = sizeof event;
  event.count = 1;
  event.rows = &row;
  event.columns = &column;
  event.values = &value;
  event.times = std::isnan(time) ? nullptr : &time;
  event.least_value = &least_value;
  LORANK_TRY(require(value >= 0, "the value is negative or NaN", &own.error));
  LORANK_TRY(lorank_log_add(own.log_handle(), &event, nullptr, &own.error));

  const Log& log = own.log();
  for (uint32_t scorer = 0; scorer < scorer_count; ++scorer)
    own.match(scorer, own.model(scorer), log.event(log.count - 1).column);
  own.fresh_count = std::min(own.fresh_count + 1, log.count);
  own.unseen_count = std::min(own.unseen_count + 1, log.count);
  own.is_being_saved = false;
  return LORANK_OK;
}

int32_t lorank_recommender_forget(lorank_recommender* handle, const char* user, const char* item) {
  OpenRecommender opened;
  LORANK_TRY(opened.open(handle));
  Recommender& own = *opened;
  const lorank_text row = text_from(user);
  const lorank_text column = text_from(item);
  LORANK_TRY(require((user != nullptr || item != nullptr) && (user == nullptr || row.size > 0) &&
                         (item == nullptr || column.size > 0),
                     "name a user, an item or both, by ids that are not empty", &own.error));
  if (erase_events(own, row, column) || may_have_outlived(own, row, column)) {
    erase_from_learnt(own, user != nullptr ? LORANK_USERS : LORANK_ITEMS,
                      user != nullptr ? row : column);
    own.knows_forgotten = own.learnt_size > 0;
    own.is_being_saved = false;
  }
  own.learning = Learning::idle;  // Its copy of the events may have some that the log has lost.
  if (!image_holds(own, row, column)) return LORANK_OK;
  return fail(
      &own.error, LORANK_WRONG_MODEL,
      "the events are erased, but the image has its own, which only a newer image can lose");
}

const char* lorank_recommender_reason(const lorank_recommender* handle) {
  const bool has_error =
      check_handle(handle, Recommender::expected_signature, nullptr) == LORANK_OK ||
      check_handle(handle, Recommender::refused_signature, nullptr) == LORANK_OK;
  if (has_error) return reinterpret_cast<const Recommender*>(handle)->error.reason;
  return "the recommender is not open, or its buffer is NULL, misaligned, tiny or overlaps an "
         "input";
}
