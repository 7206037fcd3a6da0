// A log and its views with their memory, and what they hold as plain containers.
#pragma once

#include <map>
#include <utility>

#include "support/support.hpp"

namespace logs {

using support::Buffer;
using Ids = std::vector<std::string>;
using Pairs = std::map<std::pair<std::string, std::string>, float>;

inline lorank_text text(const std::string& string) {
  return {string.data(), static_cast<uint32_t>(string.size())};
}

template <class Sized>
Sized sized() {
  Sized object{};
  object.size = sizeof object;
  return object;
}

inline lorank_log_options room(uint32_t events, uint32_t rows, uint32_t columns, uint32_t id_bytes,
                               uint32_t flags = 0) {
  return {sizeof(lorank_log_options), events, rows, columns, id_bytes, flags, LORANK_WORDS};
}

struct Strings {
  explicit Strings(const Ids& ids) {
    for (const std::string& id : ids) offsets.push_back(text(bytes += id).size);
  }
  lorank_strings view() const { return {offsets.data(), bytes.data(), offsets.back()}; }
  lorank_id_list list(uint32_t use) const {
    return {view(), static_cast<uint32_t>(offsets.size() - 1), use};
  }

  std::vector<uint32_t> offsets = {0};
  std::string bytes;
};

inline Ids ids_of(const lorank_strings& strings, uint32_t count) {
  Ids ids;
  for (uint32_t row = 0; row < count; ++row) {
    ids.emplace_back(strings.bytes + strings.offsets[row],
                     strings.bytes + strings.offsets[row + 1]);
  }
  return ids;
}

struct Log {
  explicit Log(const lorank_log_options& options = room(1000, 100, 100, 4000),
               const void* saved = nullptr, uint64_t saved_size = 0)
      : memory(LORANK_LOG_SIZE(options.event_capacity, options.row_capacity,
                               options.column_capacity, options.id_bytes)) {
    status = lorank_log_open(handle(), memory.size(), &options, saved, saved_size, &error);
  }

  lorank_log* handle() const { return memory.as<lorank_log>(); }

  int32_t add(const std::string& row, const std::string& column, float value = 1,
              const double* time = nullptr, const float* least_value = nullptr) {
    const lorank_text ids[] = {text(row), text(column)};
    const lorank_events events = {sizeof events, 1,       ids,     ids + 1,    &value,
                                  time,          nullptr, nullptr, least_value};
    return lorank_log_add(handle(), &events, &larger, &error);
  }
  int32_t add_at(double time, const std::string& row, const std::string& column) {
    return add(row, column, 1, &time);
  }
  int32_t add_text(const std::string& id, const std::string& words) {
    return lorank_log_add_text(handle(), text(id), text(words), nullptr, &larger, &error);
  }

  std::string saved() const {
    lorank_error measured;
    uint64_t written = 0;
    CHECK(lorank_log_save(handle(), nullptr, 0, &written, &measured) == LORANK_SHORT_BUFFER);
    std::string bytes(static_cast<size_t>(measured.needed), '?');
    CHECK(lorank_log_save(handle(), bytes.data(), bytes.size(), &written, nullptr) == LORANK_OK);
    CHECK(written == bytes.size());
    return bytes;
  }

  Buffer memory;
  int32_t status;
  lorank_error error = {};
  lorank_log_options larger = sized<lorank_log_options>();
};

struct View : lorank_dataset {
  explicit View(const Log& log, const lorank_view_options& options = sized<lorank_view_options>())
      : lorank_dataset(sized<lorank_dataset>()) {
    status = lorank_log_view(log.handle(), &options, this, nullptr, 0, &error);
    if (status != LORANK_SHORT_BUFFER) return;
    memory = Buffer(error.needed);
    status = lorank_log_view(log.handle(), &options, this, memory.as(), memory.size(), &error);
  }
  View(const View&) = delete;

  Ids rows() const { return ids_of(row_ids, matrix.row_count); }
  Ids columns() const { return ids_of(column_ids, matrix.column_count); }

  Pairs pairs() const { return pairs(matrix); }
  Pairs pairs(const lorank_matrix& part) const {
    const Ids row_names = rows(), column_names = columns();
    Pairs all;
    for (uint32_t row = 0; row < part.row_count; ++row) {
      for (uint32_t entry = part.offsets[row]; entry < part.offsets[row + 1]; ++entry) {
        if (entry > part.offsets[row]) CHECK(part.columns[entry - 1] < part.columns[entry]);
        all[{row_names[row], column_names[part.columns[entry]]}] =
            part.values == nullptr ? 1 : part.values[entry];
      }
    }
    return all;
  }

  // Each row's events, as in "a b+c": b and c are one basket. A value other than 1 follows a colon.
  Ids stories(const lorank_histories& part) const {
    const Ids names = columns();
    Ids all(part.row_count);
    for (uint32_t row = 0; row < part.row_count; ++row) {
      for (uint32_t event = part.offsets[row]; event < part.offsets[row + 1]; ++event) {
        if (!all[row].empty()) all[row] += part.events[event] >= LORANK_SAME_BASKET ? "+" : " ";
        all[row] += names[part.events[event] % LORANK_SAME_BASKET];
        if (part.values == nullptr || part.values[event] == 1) continue;
        all[row] += ":" + std::to_string(static_cast<int>(part.values[event]));
      }
    }
    return all;
  }

  Buffer memory;
  int32_t status;
  lorank_error error = {};
};

// The image of a model with these ids, in which every factor of item i is i + 1, and of user u is
// 10 (u + 1).
struct Saved {
  Saved(uint32_t kind, const Ids& items, const Ids& users = {}, uint32_t tokens = LORANK_WORDS,
        const lorank_matrix& seen = {}) {
    const Strings item_ids(items), user_ids(users);
    const auto table = [](const Strings& ids, float step, std::vector<float>& factors) {
      lorank_table filled = {};
      filled.count = ids.list(0).count;
      for (uint32_t row = 1; row <= filled.count; ++row) factors.resize(2 * row, step * row);
      filled.stride = 2;
      filled.rows = factors.data();
      filled.ids = ids.view();
      return filled;
    };
    std::vector<float> item_factors, user_factors;
    auto imported = sized<lorank_model>();
    imported.kind = kind;
    imported.rank = 2;
    imported.items = table(item_ids, 1, item_factors);
    imported.users = table(user_ids, 10, user_factors);
    imported.seen = seen;
    imported.tokens = tokens;
    lorank_error error;
    CHECK(lorank_image_write(&imported, nullptr, nullptr, 0, &error) == LORANK_SHORT_BUFFER);
    image = Buffer(error.needed);
    CHECK(lorank_image_write(&imported, nullptr, image.as(), image.size(), nullptr) == LORANK_OK);
    CHECK(lorank_model_open(&model, image.as(), image.size(), 0, nullptr) == LORANK_OK);
  }

  Buffer image;
  lorank_model model = sized<lorank_model>();
};

}  // namespace logs
