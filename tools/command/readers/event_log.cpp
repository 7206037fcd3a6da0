#include "readers/event_log.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace command {

constexpr uint64_t most_trusted = uint64_t{1} << 24;

void EventLog::Batch::grow(size_t more) {
  std::vector<char> larger(2 * (byte_count + more));
  std::copy_n(bytes.begin(), byte_count, larger.begin());
  for (std::vector<lorank_text>* texts : {&rows, &columns, &times}) {
    for (lorank_text& text : *texts) text.bytes = larger.data() + (text.bytes - bytes.data());
  }
  bytes.swap(larger);
}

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

bool EventLog::Store::read_times() {
  const auto size = static_cast<uint32_t>(batch.values.size());
  seconds.resize(size);
  if (is_ordered) std::iota(seconds.begin(), seconds.end(), first_time + double(count));
  if (is_ordered || batch.times.size() != size) return is_ordered;
  times.format = as_text(time_format);
  lorank_error error{};
  const bool is_read = lorank_times_read(&times, batch.times.data(), nullptr, size, seconds.data(),
                                         &error) == LORANK_OK;
  if (!is_read && error.index == LORANK_NONE)
    throw Failure(Exit::usage, "--time-format: ", error.reason);
  for (uint32_t event = 0; event < (is_read ? size : error.index); ++event) {
    if (!std::isnan(seconds[event])) continue;
    seconds[event] = 0;
    if (batch.rows[event].size == 0 || batch.columns[event].size == 0) continue;  // It is left out.
    times.fault = concat("line ", batch.lines[event], ": the time is missing");
    return false;
  }
  if (is_read) return true;
  const lorank_text cell = batch.times[error.index];
  times.fault =
      concat("line ", batch.lines[error.index], ": ", excerpt({cell.bytes, cell.size}), ": ",
             error.reason, time_format.empty() ? "; give a --time-format such as %d.%m.%Y" : "");
  return false;
}

void EventLog::Store::add_batch() {
  if (batch.values.empty()) return;
  if (times.are_kept && !read_times()) {
    times.are_kept = false;
    if (count > 0) reopen(room, LORANK_WITHOUT_TIMES);
  }
  auto events = sized<lorank_events>();
  events.count = static_cast<uint32_t>(batch.values.size());
  events.rows = batch.rows.data();
  events.columns = batch.columns.data();
  events.values = batch.values.data();
  events.times = times.are_kept ? seconds.data() : nullptr;
  events.least_value = least_value ? &*least_value : nullptr;
  grow_until([&](lorank_log* handle, lorank_log_options* larger, lorank_error* error) {
    return lorank_log_add(handle, &events, larger, error);
  });
  count += events.count;
  batch.byte_count = 0;
  for (std::vector<lorank_text>* texts : {&batch.rows, &batch.columns, &batch.times})
    texts->clear();
  batch.values.clear();
  batch.lines.clear();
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

void EventLog::hand_over() {
  std::swap(batch_, wait().batch);
  const bool is_worth_a_thread = store_->uses_thread && store_->batch.values.size() == batch_size;
  const std::launch policy =
      is_worth_a_thread ? std::launch::async | std::launch::deferred : std::launch::deferred;
  store_->adding = std::async(policy, &Store::add_batch, store_.get());
}

void EventLog::add_text(std::string_view id, std::string_view text) {
  wait().grow_until([&](lorank_log* log, lorank_log_options* larger, lorank_error* error) {
    return lorank_log_add_text(log, as_text(id), as_text(text), nullptr, larger, error);
  });
}

const Times& EventLog::times() {
  hand_over();
  return wait().times;
}

View EventLog::view(const lorank_view_options& options, const std::string& subject) {
  hand_over();
  View view{sized<lorank_dataset>(), {}};
  view.memory =
      call_into_buffer(subject, lorank_log_view, wait().log.as<lorank_log>(), &options, &view);
  return view;
}

}  // namespace command
