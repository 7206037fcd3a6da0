// A recommender with its memory, and what it gives as plain containers.
#pragma once

#include <memory>

#include "log/logs.hpp"
#include "recommender/recommender.hpp"

namespace door {

using logs::Ids;
using support::Buffer;

struct Room {
  uint32_t events = 200;
  uint32_t users = 10;
  uint32_t items = 20;
  uint32_t id_size = 24;
  uint32_t rank = 4;

  uint64_t size() const { return lorank_recommender_size(events, users, items, id_size, rank); }
};

struct Happening {
  std::string user;
  std::string item;
  double time;
  float value;
};
using Happenings = std::vector<Happening>;

struct List {
  Ids ids;
  std::vector<float> scores;

  bool operator==(const List& other) const { return ids == other.ids && scores == other.scores; }
  bool has(const std::string& id) const { return std::count(ids.begin(), ids.end(), id) != 0; }
};

struct Door {
  explicit Door(Room given = {}, const Buffer* image = nullptr, const std::string* saved = nullptr)
      : room(given), memory(room.size()) {
    status = lorank_recommender_open(handle(), memory.size(), room.events, room.users, room.items,
                                     room.id_size, room.rank, image ? image->as() : nullptr,
                                     image ? image->size() : 0, saved ? saved->data() : nullptr,
                                     saved ? saved->size() : 0);
  }

  lorank_recommender* handle() const { return memory.as<lorank_recommender>(); }
  const lorank::Recommender& inside() const { return *memory.as<lorank::Recommender>(); }
  bool says(const char* words) const {
    return std::strstr(lorank_recommender_reason(handle()), words) != nullptr;
  }

  int32_t add(const std::string& user, const std::string& item, double time, float value = 1) {
    return lorank_recommender_add(handle(), user.c_str(), item.c_str(), time, value);
  }
  void add(const Happenings& events) {
    for (const auto& [user, item, time, value] : events) CHECK(add(user, item, time, value) == 0);
  }
  int32_t forget(const char* user, const char* item) {
    return lorank_recommender_forget(handle(), user, item);
  }

  // Returns whether nothing is left to learn.
  bool learn(uint64_t budget = LORANK_UNTIL_FINISHED) {
    uint32_t finished = 0;
    const int32_t learnt = lorank_recommender_learn(handle(), budget, &finished);
    CHECK_MESSAGE(learnt == LORANK_OK, std::string(lorank_recommender_reason(handle())));
    return finished != 0 || learnt != LORANK_OK;
  }

  List top(const std::string& user, bool keeps_seen = false, uint32_t count = 100) {
    constexpr uint32_t width = 32;
    const Buffer ids(count * width);
    List list = {{}, std::vector<float>(count)};
    CHECK(lorank_recommender_top(handle(), user.c_str(), keeps_seen, count, ids.as(), width,
                                 list.scores.data()) == LORANK_OK);
    for (uint32_t place = 0; place < count && ids.as<char>()[place * width] != '\0'; ++place)
      list.ids.emplace_back(ids.as<char>() + place * width);
    list.scores.resize(list.ids.size());
    return list;
  }

  std::string save(uint32_t page_size = 1000) {
    std::string bytes;
    for (uint64_t total = 1; bytes.size() < total;) {
      const Buffer page(page_size);
      const int32_t saved =
          lorank_recommender_save(handle(), bytes.size(), page.as(), page_size, &total);
      CHECK(saved == LORANK_OK);
      if (saved != LORANK_OK) break;
      bytes.append(page.as<char>(), std::min<size_t>(page_size, total - bytes.size()));
    }
    CHECK(bytes.size() <= LORANK_SAVED_RECOMMENDER_SIZE(room.events, room.users, room.items,
                                                        room.id_size, room.rank));
    return bytes;
  }

  Room room;
  Buffer memory;
  int32_t status;
};

// A default fit by the calls behind the door, as an image with its histories.
inline Buffer image_of(const Happenings& events, uint32_t rank, bool items_only = false,
                       const Ids& retired = {}) {
  logs::Log log(logs::room(10000, 1000, 1000, 30000));
  const float least_value = 0;
  for (const auto& [user, item, time, value] : events)
    CHECK(log.add(user, item, value, std::isnan(time) ? nullptr : &time, &least_value) == 0);
  const logs::View data(log);
  const lorank_ranker_input input = {&data.matrix, nullptr, &data.histories};
  lorank_ranker_options options;
  lorank_sizes sizes;
  lorank_ranker_defaults(&options, sizeof options, nullptr);
  options.rank = rank;
  CHECK(lorank_ranker_measure(&options, &input, 1, &sizes, nullptr) == LORANK_OK);
  const Buffer state(sizes.state), scratch(sizes.scratch),
      overlay(LORANK_OVERLAY_SIZE(rank, 0, 0, 9));
  const lorank_workspace work = scratch.workspace();
  auto* const ranker = state.as<lorank_ranker>();
  auto model = logs::sized<lorank_model>();
  CHECK(lorank_ranker_init(ranker, state.size(), &options, &input, nullptr, &work, nullptr) == 0);
  CHECK(lorank_ranker_step(ranker, &input, LORANK_UNTIL_FINISHED, &work, nullptr, nullptr) == 0);
  CHECK(lorank_ranker_view(ranker, &model, nullptr) == LORANK_OK);
  CHECK(lorank_dataset_apply(&data, &model, nullptr, 0, nullptr) == LORANK_OK);
  const lorank_overlay_options room = {sizeof room, 0, 0, 9};
  CHECK(lorank_overlay_open(overlay.as<lorank_overlay>(), overlay.size(), &model, &room, nullptr, 0,
                            nullptr) == LORANK_OK);
  for (const std::string& id : retired) {
    uint32_t row = 0;
    if (lorank_model_find(&model, LORANK_ITEMS, logs::text(id), &row, nullptr) == LORANK_OK)
      CHECK(lorank_overlay_retire(&model, row, nullptr) == LORANK_OK);
  }
  auto form = logs::sized<lorank_image_options>();
  form.items_only = form.int8 = items_only;
  lorank_error error;
  CHECK(lorank_image_write(&model, &form, nullptr, 0, &error) == LORANK_SHORT_BUFFER);
  Buffer image(error.needed);
  CHECK(lorank_image_write(&model, &form, image.as(), image.size(), nullptr) == LORANK_OK);
  return image;
}

}  // namespace door
