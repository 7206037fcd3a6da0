// Opening a log, and its saved form, which docs/format.md describes.
#include <cstddef>
#include <cstring>

#include "core/arguments.hpp"
#include "log/log.hpp"
#include "log/words.hpp"
#include "model/checksum.hpp"
#include "model/pages.hpp"

namespace lorank {
namespace {

// After the header come where each id ends, the events, their times if any, and the ids' bytes.
// Columns' ids come before rows'.
struct SavedLog {
  static constexpr uint64_t expected_magic = 0x474C4B4E41524F4C;  // "LORANKLG"

  uint64_t magic;
  uint64_t checksum;
  uint32_t version;
  uint32_t event_capacity;
  uint32_t row_capacity;
  uint32_t column_capacity;
  uint32_t id_bytes;
  uint32_t flags;
  uint32_t tokens;
  uint32_t event_count;
  uint32_t id_counts[2];
  uint32_t byte_count;
  uint32_t forgotten_count;
  LogNotes notes;

  uint64_t events_offset() const {
    return sizeof(SavedLog) + sizeof(uint32_t) * (uint64_t{id_counts[0]} + id_counts[1]);
  }
  uint64_t times_offset() const { return events_offset() + sizeof(Event) * uint64_t{event_count}; }
  uint64_t bytes_offset() const {
    return times_offset() + (notes.is_timed != 0 ? sizeof(double) * uint64_t{event_count} : 0);
  }
  uint64_t size() const { return bytes_offset() + byte_count; }
};
static_assert(sizeof(SavedLog) == 88 && sizeof(Event) == 12);

SavedLog header_of(const Log& log) {
  const lorank_log_options& options = log.options;
  return {SavedLog::expected_magic,
          0,
          LORANK_FORMAT_VERSION,
          options.event_capacity,
          options.row_capacity,
          options.column_capacity,
          options.id_bytes,
          options.flags,
          options.tokens,
          log.count,
          {log.ids.slot_count(LORANK_ITEMS), log.ids.slot_count(LORANK_USERS)},
          log.ids.byte_count(),
          log.forgotten_count,
          log.notes};
}

void put_log(const Log& log, Writer& out) {
  const SavedLog header = header_of(log);
  const uint32_t column_count = header.id_counts[LORANK_ITEMS];
  const auto put_ids = [&](uint64_t offset, auto put) {
    out.put_each(static_cast<size_t>(offset), column_count + header.id_counts[LORANK_USERS], 2,
                 [&](uint32_t at) {
                   const bool is_row = at >= column_count;
                   put(is_row ? LORANK_USERS : LORANK_ITEMS, is_row ? at - column_count : at);
                 });
  };
  const auto put_ring = [&](uint64_t offset, const auto* ring) {
    out.put_each(static_cast<size_t>(offset), 2, 1, [&](uint32_t run) {
      out.put(ring + log.places()[run].begin, sizeof *ring * log.places()[run].size());
    });
  };
  out.put_at(0, &header, sizeof header);
  put_ids(sizeof header,
          [&](uint32_t side, uint32_t slot) { out.put_end(log.ids.size_of(side, slot)); });
  put_ring(header.events_offset(), log.events.in(&log));
  if (log.notes.is_timed != 0) put_ring(header.times_offset(), log.times.in(&log));
  put_ids(header.bytes_offset(), [&](uint32_t side, uint32_t slot) {
    log.ids.for_each_piece(side, slot, UINT32_MAX,
                           [&](const void* piece, size_t size) { out.put(piece, size); });
  });
}

uint64_t checksum_of(const Log& log) {
  const auto total = static_cast<size_t>(saved_size(log));
  char page[256];
  Writer out;
  uint64_t sum = 0;
  for (size_t offset = 0; offset < total; offset += sizeof page, out.steps.replay()) {
    out.open(page, offset, std::min(sizeof page, total - offset));
    put_log(log, out);
    sum += out.sum();
  }
  return sum;
}

Status save_page(const Log& log, void* given, lorank_error* error) {
  constexpr uint32_t signature = 0x4C50524C;  // "LRPL"
  const SavedLog header = header_of(log);
  Pages* pages = nullptr;
  LORANK_TRY(Pages::open(
      given, signature, sizeof header,
      [&](Region region) { return overlaps(region, log.region()); }, pages, error));
  if (pages->is_new()) pages->state<SavedLog>() = header;
  if (std::memcmp(&pages->state<SavedLog>(), &header, sizeof header) != 0)
    return refuse_change(error);
  return pages->write(
      static_cast<size_t>(header.size()), [&](Writer& out) { put_log(log, out); }, error);
}

// What a new log starts from: nothing, another log, or saved bytes, which may hold anything.
class Source {
 public:
  Status open(const void* saved, uint64_t size, bool is_log, lorank_error* error) {
    if (is_log) {
      LORANK_TRY(open_handle(saved, log_, error));
      header_ = header_of(*log_);
      region_ = log_->region();
      // Slots keep their numbers, so the new log must have all of them.
      needed_ = log_->options;
      return LORANK_OK;
    }
    if (saved == nullptr) return LORANK_OK;
    bytes_ = static_cast<const char*>(saved);
    LORANK_TRY(load_header(saved, size, "this is not a saved log", header_, error));
    region_ = {saved, static_cast<size_t>(header_.size())};
    if (header_.size() > size || !is_sealed(saved, region_.size) || !has_sound_ids() ||
        !has_sound_events()) {
      return fail(error, LORANK_CORRUPT, "the saved log is damaged or cut short");
    }
    return LORANK_OK;
  }

  lorank_log_options options() const {
    return {sizeof(lorank_log_options),
            header_.event_capacity,
            header_.row_capacity,
            header_.column_capacity,
            header_.id_bytes,
            header_.flags,
            header_.tokens};
  }
  Region region() const { return region_; }

  Status check_fit(const lorank_log_options& options, lorank_error* error) const {
    LORANK_TRY(require(header_.notes.has_text == 0 || header_.tokens == options.tokens,
                       "the saved log's text was split by another rule", error));
    if (options.event_capacity >= needed_.event_capacity &&
        options.row_capacity >= needed_.row_capacity &&
        options.column_capacity >= needed_.column_capacity &&
        options.id_bytes >= needed_.id_bytes) {
      return LORANK_OK;
    }
    return fail(error, LORANK_FULL,
                "the saved log needs {} events, {} rows, {} columns and {} bytes of ids",
                needed_.event_capacity, needed_.row_capacity, needed_.column_capacity,
                needed_.id_bytes);
  }

  void fill(Log& log, bool keeps_times) const {
    log.notes = header_.notes;
    if (!keeps_times) log.notes.is_timed = 0;
    log.forgotten_count = header_.forgotten_count;
    if (log_ != nullptr) {
      log.ids.copy(log_->ids);
      for (; log.count < log_->count; ++log.count)
        log.set(log.count, log_->event(log.count), log_->time(log.count));
      return;
    }
    log.ids.clear();
    for (uint32_t index = 0; index < header_.event_count; ++index) {
      const Event added = event(index);
      log.append(IdKey(id(LORANK_USERS, added.row)), IdKey(id(LORANK_ITEMS, added.column)),
                 added.value, time(index));
    }
  }

 private:
  uint32_t id_start(size_t place) const {
    return place == 0 ? 0
                      : load<uint32_t>(bytes_ + sizeof header_ + sizeof(uint32_t) * (place - 1));
  }
  lorank_text id(uint32_t side, uint32_t slot) const {
    if (slot >= header_.id_counts[side]) return {"", 0};
    const size_t place =
        size_t{slot} + (side == LORANK_USERS ? header_.id_counts[LORANK_ITEMS] : 0);
    return {bytes_ + header_.bytes_offset() + id_start(place),
            id_start(place + 1) - id_start(place)};
  }
  Event event(uint32_t index) const {
    return load<Event>(bytes_ + header_.events_offset() + sizeof(Event) * index);
  }
  double time(uint32_t index) const {
    if (header_.notes.is_timed == 0) return 0;
    return load<double>(bytes_ + header_.times_offset() + sizeof(double) * index);
  }

  // Also finds the capacities that they need.
  bool has_sound_ids() {
    needed_ = {sizeof needed_, header_.event_count, 0, 0, header_.byte_count, 0, 0};
    const size_t column_count = header_.id_counts[LORANK_ITEMS];
    for (size_t place = 0; place < column_count + header_.id_counts[LORANK_USERS]; ++place) {
      const uint32_t start = id_start(place);
      const uint32_t end = id_start(place + 1);
      if (start > end || end > header_.byte_count) return false;
      if (start < end) ++(place < column_count ? needed_.column_capacity : needed_.row_capacity);
    }
    return true;
  }

  bool has_sound_events() const {
    for (uint32_t index = 0; index < header_.event_count; ++index) {
      const Event saved = event(index);
      const bool has_ids = id(LORANK_USERS, saved.row).size > 0 &&
                           (saved.column == LORANK_NONE || id(LORANK_ITEMS, saved.column).size > 0);
      const bool has_value =
          load<uint32_t>(&saved.value) >> 31 == 0 && saved.value <= LORANK_MAX_VALUE;
      if (!has_ids || !has_value || !is_sound_time(time(index))) return false;
    }
    return true;
  }

  const Log* log_ = nullptr;
  const char* bytes_ = nullptr;
  SavedLog header_ = {};
  Region region_ = {};
  lorank_log_options needed_ = {};
};

Status check_options(const lorank_log_options& options, lorank_error* error) {
  LORANK_TRY(check_tokens(options.tokens, error));
  LORANK_TRY(require((options.flags & ~(uint32_t{LORANK_OLDEST_OUT} | LORANK_RATINGS)) == 0 ||
                         options.flags == LORANK_CATALOGUE,
                     "a flag is unknown, or does not go with the others", error));
  LORANK_TRY(require(options.event_capacity > 0 && options.row_capacity > 0 &&
                         options.column_capacity > 0 && options.id_bytes > 0,
                     "each of a log's capacities must be at least 1", error));
  if (options.event_capacity <= LORANK_MAX_ENTRIES && options.row_capacity <= LORANK_MAX_ROWS &&
      options.column_capacity <= LORANK_MAX_ROWS) {
    return LORANK_OK;
  }
  return fail(error, LORANK_TOO_LARGE, "a log is limited to {} events and {} ids a side",
              LORANK_MAX_ENTRIES, LORANK_MAX_ROWS);
}

}  // namespace

uint64_t saved_size(const Log& log) { return header_of(log).size(); }

void write_saved(const Log& log, size_t offset, void* bytes, size_t count) {
  Writer out;
  out.open(bytes, offset, count);
  put_log(log, out);
  if (offset >= seal_offset + sizeof(uint64_t)) return;
  const uint64_t sum = count == saved_size(log) ? out.sum() : checksum_of(log);
  out.put_at(seal_offset, &sum, sizeof sum);
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_log_open(lorank_log* buffer, uint64_t size, const lorank_log_options* given,
                        const void* saved, uint64_t saved_size, lorank_error* error) {
  Log log = {};
  Source source;
  const bool has_options = given != nullptr || saved == nullptr;
  if (has_options) LORANK_TRY(read_sized(given, log.options, error));
  LORANK_TRY(source.open(saved, saved_size, (log.options.flags & LORANK_FROM_LOG) != 0, error));
  const bool keeps_times = (log.options.flags & LORANK_WITHOUT_TIMES) == 0;
  log.options.flags &= ~(uint32_t{LORANK_FROM_LOG} | LORANK_WITHOUT_TIMES);
  if (!has_options) log.options = source.options();
  log.options.flags |= source.options().flags & LORANK_RATINGS;
  LORANK_TRY(check_options(log.options, error));
  LORANK_TRY(source.check_fit(log.options, error));

  Arena arena(buffer, sizeof log);
  log.signature = Log::expected_signature;
  log.events = arena.take<Event>(log.options.event_capacity);
  log.times = arena.take<double>(log.options.event_capacity);
  log.ids.lay_out(log.options, offsetof(Log, ids), arena);
  log.extent = arena.extent();
  LORANK_TRY(arena.check(size, error));
  LORANK_TRY(check_apart(arena.region(), source.region(), error));
  source.fill(*reinterpret_cast<Log*>(buffer) = log, keeps_times);
  return LORANK_OK;
}

int32_t lorank_log_save(const lorank_log* handle, void* bytes, uint64_t size, uint64_t* written,
                        lorank_error* error) {
  const Log* log = nullptr;
  LORANK_TRY(open_handle(handle, log, error));
  LORANK_TRY(require_all(error, written));
  const auto needed = static_cast<size_t>(saved_size(*log));
  if (size == LORANK_PAGED) {
    LORANK_TRY(save_page(*log, bytes, error));
  } else {
    LORANK_TRY(check_buffer(bytes, size, needed, 1, error));
    LORANK_TRY(check_apart({bytes, needed}, log->region(), error));
    write_saved(*log, 0, bytes, needed);
  }
  *written = needed;
  return LORANK_OK;
}
