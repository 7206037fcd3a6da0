// A lorank_log that grows, and its views.
#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "library.hpp"

namespace command {

// A lorank_dataset with the memory that it lies in.
struct View : lorank_dataset {
  Buffer memory;

  [[nodiscard]] lorank_id_list rows(uint32_t use) const { return {row_ids, matrix.row_count, use}; }
  [[nodiscard]] lorank_id_list columns(uint32_t use) const {
    return {column_ids, matrix.column_count, use};
  }
};

// Events that wait to be added together.
struct EventBatch {
  static constexpr uint32_t capacity = 1 << 14;
  static constexpr size_t most_bytes = 1 << 24;

  void add(std::string_view row, std::string_view column, float value) {
    if (bytes.size() - byte_count < row.size() + column.size()) {
      bytes.resize(2 * (byte_count + row.size() + column.size()));
    }
    byte_count += row.copy(&bytes[byte_count], row.size());
    byte_count += column.copy(&bytes[byte_count], column.size());
    rows.emplace_back().size = static_cast<uint32_t>(row.size());
    columns.emplace_back().size = static_cast<uint32_t>(column.size());
    values.push_back(value);
  }
  [[nodiscard]] bool is_full() const {
    return values.size() == capacity || byte_count > most_bytes;
  }

  size_t byte_count = 0;
  std::string bytes;  // Each event's two ids in turn.
  std::vector<lorank_text> rows;
  std::vector<lorank_text> columns;
  std::vector<float> values;
  std::vector<double> times;
};

class EventLog {
 public:
  // With `uses_thread`, one batch is added while the caller reads the next.
  explicit EventLog(uint32_t tokens = LORANK_WORDS, std::optional<float> least_value = {},
                    bool uses_thread = false);

  // Makes room for about that many events at once, which spares the copies of growing.
  void expect(uint64_t event_count);

  // Either all events have times, or none do.
  void add(std::string_view row, std::string_view column, double value,
           std::optional<double> time = {}) {
    batch_.add(row, column, static_cast<float>(value));
    if (time) batch_.times.push_back(*time);
    if (batch_.is_full()) hand_over();
  }
  void add_text(std::string_view id, std::string_view text);

  // A failure's message starts with `subject`.
  [[nodiscard]] View view(const lorank_view_options& options, const std::string& subject = "");

 private:
  // What the other thread works on. It stays in place when the log is moved.
  struct Store {
    void reopen(const lorank_log_options& larger);
    template <typename Add>
    void grow_until(Add add);
    void add_batch();
    void wait();

    Buffer log;
    lorank_log_options options{};
    std::optional<float> least_value;
    EventBatch batch;
    std::future<void> adding;  // Last, so that it is waited for before the rest is destroyed.
  };

  void hand_over();

  std::unique_ptr<Store> store_ = std::make_unique<Store>();
  EventBatch batch_;
  bool uses_thread_;
};

}  // namespace command
