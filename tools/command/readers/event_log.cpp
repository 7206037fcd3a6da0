#include "readers/event_log.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace command {

constexpr uint64_t most_trusted = uint64_t{1} << 24;

void EventLog::Store::reopen(lorank_log_options larger, uint32_t flags) {
  larger.flags |= flags;
  log = call_into_buffer("", [&](void* memory, uint64_t size, lorank_error* error) {
    return lorank_log_open(static_cast<lorank_log*>(memory), size, &larger, log.as(), log.size(),
                           error);
  });
  room = larger;
  room.flags = LORANK_FROM_LOG;
}

template <typename Add>
void EventLog::Store::grow_until(Add add) {
  for (auto larger = sized<lorank_log_options>();; reopen(larger)) {
    lorank_error error{};
    const int32_t status = add(log.as<lorank_log>(), &larger, &error);
    if (status != LORANK_FULL) return check(status, error);
    // Each growth copies the events, so while most are still to come the ids get room to spare.
    const uint64_t spare = std::clamp<uint64_t>(expected / (count + batch_size), 1, 8);
    for (const auto ids : {&lorank_log_options::row_capacity, &lorank_log_options::id_bytes}) {
      if (larger.*ids > room.*ids && larger.*ids < most_trusted) larger.*ids *= spare;
    }
  }
}

void EventLog::Store::read_times() {
  times.format = as_text(time_format);
  lorank_error error{};
  const bool is_read = lorank_times_read(&times, batch->times.data(), nullptr, batch->count,
                                         batch->seconds.data(), &error) == LORANK_OK;
  require(is_read || error.index != LORANK_NONE, Exit::usage, "--time-format: ", error.reason);
  const auto refuse = [&](uint32_t event, const auto&... cause) {
    throw Failure(Exit::bad_input, file, ", line ", batch->lines[event], ": ", cause...,
                  " train without times by --time-column none");
  };
  for (uint32_t event = 0; event < (is_read ? batch->count : error.index); ++event) {
    const bool has_ids = batch->rows[event].size > 0 && batch->columns[event].size > 0;
    if (has_ids && std::isnan(batch->seconds[event]))
      refuse(event, "the time is missing; fill it in, or");
  }
  if (is_read) return;
  const lorank_text cell = batch->times[error.index];
  refuse(error.index, excerpt({cell.bytes, cell.size}), ": ", error.reason,
         "; give its form as in --time-format %d.%m.%Y, or");
}

void EventLog::Store::add_batch() {
  if (batch->count == 0) return;
  const bool has_times = batch->lines[0] > 0;
  require(count == 0 || has_times == (times.form != 0), Exit::bad_input, file,
          ": only some of the files have times; read none of them by --time-column none");
  if (has_times) read_times();
  if (is_ordered)
    std::iota(batch->seconds.begin(), batch->seconds.end(), first_time + double(count));
  auto events = sized<lorank_events>();
  events.count = std::exchange(batch->count, 0);
  events.rows = batch->rows.data();
  events.columns = batch->columns.data();
  events.values = batch->values.data();
  events.times = has_times || is_ordered ? batch->seconds.data() : nullptr;
  events.least_value = least_value ? &*least_value : nullptr;
  grow_until([&](lorank_log* handle, lorank_log_options* larger, lorank_error* error) {
    return lorank_log_add(handle, &events, larger, error);
  });
  count += events.count;
  batch->used = 0;
}

EventLog::EventLog(const LogOptions& options) {
  constexpr uint32_t first = 4096;
  static_cast<LogOptions&>(*store_) = options;
  store_->reopen({sizeof(lorank_log_options), first, first, first, first, 0, options.tokens});
}

EventLog::Store& EventLog::wait() {
  if (store_->adding.valid()) store_->adding.get();
  return *store_;
}

// An estimate may be far too high, so it is trusted only so far. Unused room is never touched.
void EventLog::expect(uint64_t event_count, uint32_t flags) {
  lorank_log_options larger = wait().room;
  larger.event_capacity =
      std::max(larger.event_capacity,
               static_cast<uint32_t>(std::min(event_count + event_count / 8, most_trusted)));
  store_->expected = event_count;
  if (store_->count == 0) store_->reopen(larger, flags);
}

// The batch that is then in hand has room for an event of `next_size` bytes.
void EventLog::hand_over(size_t next_size) {
  std::swap(batch_, wait().batch);
  if (batch_->bytes.size() < next_size) batch_->bytes = Buffer(next_size);
  const bool is_worth_a_thread = store_->uses_thread && next_size > 0;
  const std::launch policy =
      is_worth_a_thread ? std::launch::async | std::launch::deferred : std::launch::deferred;
  store_->adding = std::async(policy, &Store::add_batch, store_.get());
}

EventLog::Store& EventLog::flush() {
  hand_over(0);
  return wait();
}

void EventLog::add_text(std::string_view id, std::string_view text) {
  wait().grow_until([&](lorank_log* log, lorank_log_options* larger, lorank_error* error) {
    return lorank_log_add_text(log, as_text(id), as_text(text), nullptr, larger, error);
  });
}

View EventLog::view(lorank_view_options options, const std::string& subject, bool is_last) {
  options.budget = UINT64_MAX;  // The first step only copies the log, and the second does the rest.
  View view{sized<lorank_dataset>(), {}};
  view.memory =
      call_into_buffer(subject, lorank_log_view, flush().log.as<lorank_log>(), &options, &view);
  if (is_last) store_->log = Buffer();
  for (lorank_error error{}; view.unfinished != 0;)
    check(lorank_log_view(nullptr, &options, &view, view.memory.as(), view.memory.size(), &error),
          error, subject);
  return view;
}

}  // namespace command
