#include "readers/event_log.hpp"

#include <algorithm>
#include <utility>

namespace command {

void EventLog::Store::reopen(const lorank_log_options& larger) {
  log = call_into_buffer("", [&](void* memory, uint64_t size, lorank_error* error) {
    return lorank_log_open(static_cast<lorank_log*>(memory), size, &larger, log.as(), log.size(),
                           error);
  });
  options = larger;
  options.flags = LORANK_FROM_LOG;
}

template <typename Add>
void EventLog::Store::grow_until(Add add) {
  for (auto larger = sized<lorank_log_options>();; reopen(larger)) {
    lorank_error error{};
    const int32_t status = add(log.as<lorank_log>(), &larger, &error);
    if (status != LORANK_FULL) return check(status, error);
  }
}

void EventLog::Store::add_batch() {
  const char* next = batch.bytes.data();
  for (size_t event = 0; event < batch.values.size(); ++event) {
    batch.rows[event].bytes = std::exchange(next, next + batch.rows[event].size);
    batch.columns[event].bytes = std::exchange(next, next + batch.columns[event].size);
  }
  auto events = sized<lorank_events>();
  events.count = static_cast<uint32_t>(batch.values.size());
  events.rows = batch.rows.data();
  events.columns = batch.columns.data();
  events.values = batch.values.data();
  events.times = batch.times.empty() ? nullptr : batch.times.data();
  events.least_value = least_value ? &*least_value : nullptr;
  grow_until([&](lorank_log* handle, lorank_log_options* larger, lorank_error* error) {
    return lorank_log_add(handle, &events, larger, error);
  });
  batch.byte_count = 0;
  batch.rows.clear();
  batch.columns.clear();
  batch.values.clear();
  batch.times.clear();
}

void EventLog::Store::wait() {
  if (adding.valid()) adding.get();
}

EventLog::EventLog(uint32_t tokens, std::optional<float> least_value, bool uses_thread)
    : uses_thread_(uses_thread) {
  constexpr uint32_t first = 4096;
  store_->least_value = least_value;
  store_->reopen({sizeof(lorank_log_options), first, first, first, first, 0, tokens});
}

// An estimate may be far too high, so it is trusted only so far. Unused room is never touched.
void EventLog::expect(uint64_t event_count) {
  constexpr uint64_t most_trusted = uint64_t{1} << 24;
  store_->wait();
  lorank_log_options larger = store_->options;
  larger.event_capacity =
      static_cast<uint32_t>(std::min(event_count + event_count / 8, most_trusted));
  if (larger.event_capacity > store_->options.event_capacity) store_->reopen(larger);
}

void EventLog::hand_over() {
  store_->wait();
  std::swap(batch_, store_->batch);
  const bool is_worth_a_thread = uses_thread_ && store_->batch.is_full();
  const std::launch policy =
      is_worth_a_thread ? std::launch::async | std::launch::deferred : std::launch::deferred;
  store_->adding = std::async(policy, &Store::add_batch, store_.get());
}

void EventLog::add_text(std::string_view id, std::string_view text) {
  store_->wait();
  store_->grow_until([&](lorank_log* log, lorank_log_options* larger, lorank_error* error) {
    return lorank_log_add_text(log, as_text(id), as_text(text), nullptr, larger, error);
  });
}

View EventLog::view(const lorank_view_options& options, const std::string& subject) {
  hand_over();
  store_->wait();
  View view{sized<lorank_dataset>(), {}};
  view.memory =
      call_into_buffer(subject, lorank_log_view, store_->log.as<lorank_log>(), &options, &view);
  return view;
}

}  // namespace command
