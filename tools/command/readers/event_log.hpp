// A lorank_log that grows, and its views.
#pragma once

#include <array>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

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

// The options of a view that has these lists of ids.
inline lorank_view_options led_by(const lorank_id_list& rows, const lorank_id_list& columns) {
  auto options = sized<lorank_view_options>();
  options.rows = rows;
  options.columns = columns;
  return options;
}

struct LogOptions {
  uint32_t tokens = LORANK_PROSE;
  std::optional<float> least_value;
  std::string time_format;
  bool is_ordered = false;   // Each event's number is its time,
  double first_time = 0;     // counted from this.
  bool uses_thread = false;  // One batch is added while the caller reads the next.
};

class EventLog {
 public:
  explicit EventLog(const LogOptions& options = {});

  // Makes room for about that many events at once, which spares the copies of growing.
  // `flags` are the log's. Only the first file's call counts.
  void expect(uint64_t event_count, uint32_t flags = 0);

  // `time` is the cell of one, on that line of its file. Line 0 says that the file has no times.
  void add(std::string_view row, std::string_view column, double value, std::string_view time = {},
           uint64_t line = 0) {
    const size_t size = row.size() + column.size() + time.size();
    if (batch_->count == batch_size || batch_->used + size > batch_->bytes.size()) hand_over(size);
    Batch& batch = *batch_;
    const uint32_t event = batch.count++;
    batch.rows[event] = batch.copy(row);
    batch.columns[event] = batch.copy(column);
    batch.values[event] = static_cast<float>(value);
    batch.lines[event] = line;
    if (line > 0) batch.times[event] = batch.copy(time);
  }

  void add_text(std::string_view id, std::string_view text);

  // Names the file whose events follow, for messages.
  void begin_file(const std::string& name) { flush().file = name; }
  [[nodiscard]] const lorank_times& times() { return flush().times; }

  // A failure's message starts with `subject`. With `is_last` the log is freed as soon as it has
  // been copied, which saves a third of the memory, and nothing more may be asked of it.
  [[nodiscard]] View view(lorank_view_options options, const std::string& subject = "",
                          bool is_last = false);

 private:
  static constexpr uint32_t batch_size = 1 << 14;

  // Events that wait to be added together.
  struct Batch {
    lorank_text copy(std::string_view text) {
      char* const start = bytes.as<char>() + used;
      used += text.copy(start, text.size());
      return {start, static_cast<uint32_t>(text.size())};
    }

    Buffer bytes{1 << 20};
    size_t used = 0;
    uint32_t count = 0;
    std::array<lorank_text, batch_size> rows, columns, times;
    std::array<float, batch_size> values;
    std::array<uint64_t, batch_size> lines;
    std::array<double, batch_size> seconds;
  };

  // What the other thread works on. It stays in place when the log is moved.
  struct Store : LogOptions {
    void reopen(lorank_log_options larger, uint32_t flags = 0);
    template <typename Add>
    void grow_until(Add add);
    void read_times();
    void add_batch();

    Buffer log;
    lorank_log_options room{};
    uint64_t count = 0;
    uint64_t expected = 0;
    std::string file;
    lorank_times times = sized<lorank_times>();
    std::unique_ptr<Batch> batch{new Batch};  // Not zeroed, as most of it may never be used.
    std::future<void> adding;  // Last, so that it is waited for before the rest is destroyed.
  };

  Store& wait();
  Store& flush();
  void hand_over(size_t next_size);

  std::unique_ptr<Store> store_ = std::make_unique<Store>();
  std::unique_ptr<Batch> batch_{new Batch};
};

}  // namespace command
