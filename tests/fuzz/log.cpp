// libFuzzer target: any calls on a log leave it with sound views, and with saved bytes that open as
// the same log. Saved bytes that are changed and sealed again are refused, or open as a sound log.
// Steps and pages give what one call does.
// Any cell of a table is read or refused with no access outside it.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "core/matrix.hpp"
#include "fuzz/pages.hpp"
#include "model/checksum.hpp"

namespace {

using Memory = std::vector<uint64_t>;

void require(bool truth) {
  if (!truth) std::abort();
}

lorank_text text(const std::string& string) {
  return {string.data(), static_cast<uint32_t>(string.size())};
}

template <class Element>
bool are_equal(const Element* a, const Element* b, uint32_t count) {
  return a == nullptr || b == nullptr ? a == b : std::equal(a, a + count, b);
}

bool are_equal(const lorank_matrix& a, const lorank_matrix& b) {
  return a.row_count == b.row_count && a.entry_count == b.entry_count &&
         are_equal(a.offsets, b.offsets, a.row_count) &&
         are_equal(a.columns, b.columns, a.entry_count) &&
         are_equal(a.values, b.values, a.entry_count);
}

bool are_equal(const lorank_histories& a, const lorank_histories& b) {
  return a.event_count == b.event_count && are_equal(a.events, b.events, a.event_count) &&
         are_equal(a.times, b.times, a.event_count);
}

std::string id_from(const std::string& name) {
  std::vector<char> memory(3 * name.size());
  lorank_text id = text(name);
  lorank_heading heading;
  require(lorank_names_read(&id, 1, &id, &heading, memory.data(), memory.size(), nullptr) ==
          LORANK_OK);
  require(heading.role <= LORANK_OTHER_COLUMN);
  return {id.bytes, id.size};
}

void read_cell(const std::string& cell, const std::string& format) {
  id_from(id_from(cell));
  const lorank_text given = text(cell);
  for (const lorank_text pattern : {lorank_text{}, text(format)}) {
    lorank_times times = {sizeof times, 0, pattern};
    double seconds = 0;
    lorank_times_read(&times, &given, nullptr, 1, &seconds, nullptr);
    require(times.count == 0 || std::isfinite(seconds));
  }
}

class Session {
 public:
  explicit Session(FuzzedDataProvider& input) : input_(input), is_timed_(input.ConsumeBool()) {
    options_ = {sizeof options_, 1 + below(400), 1 + below(10), 1 + below(20),
                1 + below(250),  below(2),       below(3)};
    require(open(options_, nullptr, 0));
  }

  void act() {
    const std::string row = input_.ConsumeRandomLengthString(80);
    const std::string other = input_.ConsumeRandomLengthString(80);
    const lorank_text ids[] = {text(row), text(other)};
    const double time = below(8) == 0 ? input_.ConsumeFloatingPoint<double>() : below(50);
    const double times[] = {time, 1};
    const float values[] = {static_cast<float>(below(4)), 1};
    const float least = 2;
    const lorank_events events = {sizeof events, 1 + below(2), ids,
                                  ids,           values,       is_timed_ ? times : nullptr,
                                  nullptr,       nullptr,      below(2) == 0 ? &least : nullptr};
    lorank_log_options larger = {sizeof larger};
    const uint32_t choice = below(8);
    // A view of few events would end within its first step.
    for (uint32_t left = choice == 7 ? below(200) : 0; left > 0; --left)
      lorank_log_add(log(), &events, nullptr, nullptr);
    if (choice < 2) {
      lorank_log_remove(log(), choice, ids[0], nullptr);
    } else if (choice == 2) {
      lorank_log_add_text(log(), ids[0], ids[1], events.times, nullptr, nullptr);
    } else if (choice == 3) {
      reopen();
    } else if (lorank_log_add(log(), &events, &larger, nullptr) == LORANK_FULL && choice == 4) {
      require(open(larger, log(), 8 * memory_.size()));
    }
    view(ids[1]);
    read_cell(row, other);
  }

 private:
  uint32_t below(uint32_t count) { return input_.ConsumeIntegralInRange<uint32_t>(0, count - 1); }
  lorank_log* log() { return reinterpret_cast<lorank_log*>(memory_.data()); }

  bool open(const lorank_log_options& options, const void* saved, uint64_t size) {
    Memory memory(LORANK_LOG_SIZE(options.event_capacity, options.row_capacity,
                                  options.column_capacity, options.id_bytes) /
                  8);
    const auto handle = reinterpret_cast<lorank_log*>(memory.data());
    if (lorank_log_open(handle, 8 * memory.size(), &options, saved, size, nullptr) != LORANK_OK)
      return false;
    memory_.swap(memory);
    options_ = options;
    options_.flags &= LORANK_OLDEST_OUT;
    return true;
  }

  std::vector<char> save() {
    std::vector<char> bytes(LORANK_SAVED_LOG_SIZE(options_.event_capacity, options_.row_capacity,
                                                  options_.column_capacity, options_.id_bytes));
    uint64_t size = 0;
    require(lorank_log_save(log(), bytes.data(), bytes.size(), &size, nullptr) == LORANK_OK);
    bytes.resize(size);
    require(bytes == fuzz::by_pages(input_, 0, 0, [&](lorank_pages* pages) {
              return lorank_log_save(log(), pages, LORANK_PAGED, &size, nullptr);
            }));
    return bytes;
  }

  // The first reopening numbers the ids afresh. After that the bytes stay the same.
  void reopen() {
    std::vector<char> bytes = save();
    require(open(options_, bytes.data(), bytes.size()));
    bytes = save();
    require(open(options_, bytes.data(), bytes.size()) && save() == bytes);
    for (uint32_t count = below(4); count > 0; --count) {
      bytes[below(static_cast<uint32_t>(bytes.size()))] = input_.ConsumeIntegral<char>();
    }
    lorank::seal(bytes.data(), bytes.size());
    open(options_, bytes.data(), bytes.size());
  }

  void view(lorank_text word) {
    const uint32_t offsets[] = {0, word.size, word.size};
    lorank_view_options options = {sizeof options, below(2)};
    options.half_life = is_timed_ ? below(3) : 0;
    options.hold_out_last = is_timed_ ? 0.3F * static_cast<float>(below(3)) : 0;
    options.min_documents = below(3);
    options.max_terms = below(5);
    options.columns = {{offsets, word.bytes, word.size}, below(3), below(3)};
    options.label_count = below(3);
    options.labels = options.label_ids = options.columns.ids;
    lorank_dataset data = {sizeof data};
    lorank_error error;
    if (lorank_log_view(log(), &options, &data, nullptr, 0, &error) != LORANK_SHORT_BUFFER) return;
    Memory arrays((error.needed + 7) / 8);
    require(lorank_log_view(log(), &options, &data, arrays.data(), error.needed, nullptr) ==
            LORANK_OK);
    for (lorank_matrix matrix : {data.matrix, data.seen, data.held_out}) {
      matrix.values = nullptr;  // Repeats may add up past the limit, which a trainer then refuses.
      require(lorank::check_matrix(&matrix, nullptr) == LORANK_OK);
    }

    options.budget = 1 + below(3000);
    lorank_dataset stepped = {sizeof stepped};
    Memory others(arrays.size());
    do {
      require(lorank_log_view(log(), &options, &stepped, others.data(), error.needed, nullptr) ==
              LORANK_OK);
    } while (stepped.unfinished != 0);
    require(are_equal(data.matrix, stepped.matrix) && are_equal(data.seen, stepped.seen) &&
            are_equal(data.held_out, stepped.held_out) &&
            are_equal(data.histories, stepped.histories));
  }

  FuzzedDataProvider& input_;
  bool is_timed_;
  lorank_log_options options_;
  Memory memory_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  FuzzedDataProvider input(bytes, size);
  for (Session session(input); input.remaining_bytes() > 0;) session.act();
  return 0;
}
