// Models for the serving and evaluation suites, and calls on them that measure their own scratch.
#pragma once

#include <string>
#include <vector>

#include "support/support.hpp"

namespace served {

using Ids = std::vector<uint32_t>;
using Floats = std::vector<float>;

inline lorank_text text(const std::string& string) {
  return {string.data(), static_cast<uint32_t>(string.size())};
}
inline std::string string(lorank_text text) { return {text.bytes, text.size}; }

template <class Sized>
Sized sized() {
  Sized object{};
  object.size = sizeof object;
  return object;
}

struct Strings {
  Ids offsets = {0};
  std::string bytes;

  Strings(std::initializer_list<std::string> strings = {}) {
    for (const auto& string : strings) add(string);
  }
  void add(const std::string& string) {
    bytes += string;
    offsets.push_back(static_cast<uint32_t>(bytes.size()));
  }
  lorank_strings view() const { return {offsets.data(), bytes.data(), offsets.back()}; }
};

// Filled in as for an import. It borrows both arrays.
inline lorank_model import(uint32_t rank, const Floats& items, const Floats& users) {
  auto model = sized<lorank_model>();
  model.kind = LORANK_BPR;
  model.rank = model.items.stride = model.users.stride = rank;
  model.items.count = static_cast<uint32_t>(items.size() / rank);
  model.items.rows = items.data();
  model.users.count = static_cast<uint32_t>(users.size() / rank);
  model.users.rows = users.data();
  return model;
}

inline support::Buffer write(const lorank_model& model, bool int8 = false, bool items_only = false,
                             bool keep_rare = false, bool sort_items = false) {
  const lorank_image_options options = {sizeof options, int8, items_only, keep_rare, sort_items};
  lorank_error error;
  REQUIRE(lorank_image_write(&model, &options, nullptr, 0, &error) == LORANK_SHORT_BUFFER);
  support::Buffer image(error.needed);
  REQUIRE(lorank_image_write(&model, &options, image.as(), image.size(), &error) == LORANK_OK);
  return image;
}

// An image, open.
struct Model : lorank_model {
  support::Buffer image;
  support::Buffer overlay_memory;

  explicit Model(const support::Buffer& bytes, uint32_t chosen = LORANK_ISA_BEST)
      : lorank_model(sized<lorank_model>()), image(bytes) {
    REQUIRE(lorank_model_open(this, image.as(), image.size(), chosen, nullptr) == LORANK_OK);
  }
  explicit Model(const lorank_model& source, bool int8 = false, uint32_t chosen = LORANK_ISA_BEST)
      : Model(write(source, int8), chosen) {}
  Model(const Model&) = delete;

  bool has_bytes(const std::string& bytes) const {
    return std::string(image.as<char>(), static_cast<size_t>(image.size())).find(bytes) !=
           std::string::npos;
  }

  int32_t attach(uint32_t item_room, uint32_t user_room, uint32_t retired_room,
                 const std::string& saved = "", lorank_error* error = nullptr) {
    const lorank_overlay_options options = {sizeof options, item_room, user_room, retired_room};
    overlay = nullptr;
    overlay_memory = support::Buffer(LORANK_OVERLAY_SIZE(rank, item_room, user_room, retired_room));
    return lorank_overlay_open(overlay_memory.as<lorank_overlay>(), overlay_memory.size(), this,
                               &options, saved.empty() ? nullptr : saved.data(), saved.size(),
                               error);
  }
  uint32_t add(uint32_t side, const std::string& name, const Floats& vector,
               uint32_t user_count = 0) {
    uint32_t row = LORANK_NONE;
    REQUIRE(lorank_overlay_add(this, side, text(name), vector.data(), user_count, &row, nullptr) ==
            LORANK_OK);
    return row;
  }
  std::string save_overlay() const {
    lorank_error error;
    uint64_t written = 0;
    REQUIRE(lorank_overlay_save(overlay, nullptr, 0, &written, &error) == LORANK_SHORT_BUFFER);
    const support::Buffer bytes(error.needed);
    REQUIRE(lorank_overlay_save(overlay, bytes.as(), bytes.size(), &written, &error) == LORANK_OK);
    REQUIRE(written == bytes.size());
    REQUIRE(written <= overlay_memory.size());
    return {bytes.as<char>(), static_cast<size_t>(written)};
  }
};

// Rows of many lengths, as training gives, so that some are pruned and some are not.
inline Floats uneven_rows(uint32_t count, uint32_t rank, uint64_t seed) {
  Floats rows = support::random_rows(count, rank, rank, seed);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] /= static_cast<float>(1 + i / rank * 7 % 11);
  return rows;
}

inline Floats read(const lorank_model& model, uint32_t side, uint32_t count, uint32_t first = 0) {
  Floats vectors(size_t{count} * model.rank);
  REQUIRE(lorank_model_read(&model, side, first, count, vectors.data(), nullptr) == LORANK_OK);
  return vectors;
}

inline uint32_t find(const lorank_model& model, uint32_t side, const std::string& id) {
  uint32_t row = LORANK_NONE;
  const int32_t status = lorank_model_find(&model, side, text(id), &row, nullptr);
  CHECK(status == (row == LORANK_NONE ? LORANK_NOT_FOUND : LORANK_OK));
  return row;
}

inline double dot(const float* a, const float* b, uint32_t rank) {
  double sum = 0;
  for (uint32_t k = 0; k < rank; ++k) sum += double{a[k]} * b[k];
  return sum;
}

inline Ids up_to(uint32_t count, uint32_t step = 1) {
  Ids ids;
  for (uint32_t id = 0; id < count; id += step) ids.push_back(id);
  return ids;
}

inline lorank_query for_users(const Ids& users) {
  auto query = sized<lorank_query>();
  query.count = static_cast<uint32_t>(users.size());
  query.users = users.data();
  return query;
}

struct Lists {
  uint32_t capacity;
  Ids rows;
  Floats scores;
  Ids counts;

  Lists(uint32_t query_count, uint32_t places)
      : capacity(places), rows(query_count * places), scores(rows.size()), counts(query_count) {}

  lorank_list view() { return {capacity, rows.data(), scores.data(), counts.data()}; }
  Ids operator[](size_t query) const {
    const uint32_t* first = rows.data() + query * capacity;
    return {first, first + counts[query]};
  }
  bool operator==(const Lists& other) const {
    return rows == other.rows && scores == other.scores && counts == other.counts;
  }

  void fill(const lorank_model& model, const lorank_query& query,
            const lorank_executor* executor = nullptr) {
    const lorank_list list = view();
    lorank_workspace workspace = {nullptr, 0, executor, nullptr};
    lorank_error error;
    REQUIRE(lorank_model_top(&model, &query, &list, &workspace, &error) == LORANK_SHORT_BUFFER);
    const support::Buffer scratch(error.needed);
    workspace = scratch.workspace(executor);
    REQUIRE(lorank_model_top(&model, &query, &list, &workspace, &error) == LORANK_OK);
  }
};

inline Lists top(const lorank_model& model, const lorank_query& query, uint32_t capacity,
                 const lorank_executor* executor = nullptr) {
  Lists lists(query.count, capacity);
  lists.fill(model, query, executor);
  return lists;
}

}  // namespace served
