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

struct LogOptions {
  uint32_t tokens = LORANK_PROSE;
  std::optional<float> least_value;
  std::string time_format;
  bool is_ordered = false;   // Each event's number is its time,
  double first_time = 0;     // counted from this.
  bool uses_thread = false;  // One batch is added while the caller reads the next.
};

// What has become of the events' times. They are all dropped once one is lacking or unreadable.
struct Times : lorank_times {
  bool are_kept = true;
  std::string fault;  // The line and the cause, if one could not be read.
};

class EventLog {
 public:
  explicit EventLog(const LogOptions& options);
  explicit EventLog(uint32_t tokens = LORANK_PROSE) : EventLog(LogOptions{tokens, {}, {}}) {}

  // Makes room for about that many events at once, which spares the copies of growing.
  // `flags` are the log's. Only the first file's call counts.
  void expect(uint64_t event_count, uint32_t flags = 0);

  void add(std::string_view row, std::string_view column, double value) {
    if (batch_.values.size() == batch_size || batch_.byte_count > batch_bytes) hand_over();
    batch_.append(batch_.rows, row);
    batch_.append(batch_.columns, column);
    batch_.values.push_back(static_cast<float>(value));
  }

  // For the event that was just added.
  void add_time(std::string_view cell, uint64_t line) {
    batch_.append(batch_.times, cell);
    batch_.lines.push_back(line);
  }

  void add_text(std::string_view id, std::string_view text);

  [[nodiscard]] const Times& times();

  // A failure's message starts with `subject`.
  [[nodiscard]] View view(const lorank_view_options& options, const std::string& subject = "");

 private:
  static constexpr size_t batch_size = 1 << 14;
  static constexpr size_t batch_bytes = 1 << 24;

  // Events that wait to be added together.
  struct Batch {
    void append(std::vector<lorank_text>& texts, std::string_view text) {
      if (bytes.size() - byte_count < text.size()) grow(text.size());
      char* const copy = bytes.data() + byte_count;
      byte_count += text.copy(copy, text.size());
      lorank_text& added = texts.emplace_back();
      added.bytes = copy;
      added.size = static_cast<uint32_t>(text.size());
    }
    void grow(size_t more);

    std::vector<char> bytes = std::vector<char>(1);
    size_t byte_count = 0;
    std::vector<lorank_text> rows, columns, times;
    std::vector<float> values;
    std::vector<uint64_t> lines;
  };

  // What the other thread works on. It stays in place when the log is moved.
  struct Store : LogOptions {
    void reopen(lorank_log_options larger, uint32_t flags = 0);
    template <typename Add>
    void grow_until(Add add);
    bool read_times();
    void add_batch();

    Buffer log;
    lorank_log_options room{};
    uint64_t count = 0;
    uint64_t expected = 0;
    Times times{sized<lorank_times>(), true, ""};
    std::vector<double> seconds;
    Batch batch;
    std::future<void> adding;  // Last, so that it is waited for before the rest is destroyed.
  };

  Store& wait();
  void hand_over();

  std::unique_ptr<Store> store_ = std::make_unique<Store>();
  Batch batch_;
};

}  // namespace command
