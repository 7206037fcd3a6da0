// Each of the front door's promises, in a case of its own.
#include <map>
#include <set>

#include "counts/links.hpp"
#include "model/checksum.hpp"
#include "model/image.hpp"
#include "recommender/door.hpp"

namespace {

using namespace door;

// Even users camp and odd ones bake. Each has three of their five items.
Happenings two_tastes(uint32_t user_count = 10) {
  const char* const items[2][5] = {{"tent", "stove", "map", "boots", "torch"},
                                   {"flour", "yeast", "salt", "oven", "sugar"}};
  Happenings events;
  for (uint32_t user = 0; user < user_count; ++user) {
    for (uint32_t turn = 0; turn < 3; ++turn) {
      events.push_back({"user " + std::to_string(user), items[user % 2][(user / 2 + turn) % 5],
                        static_cast<double>(events.size()), 1});
    }
  }
  return events;
}

std::set<std::string> set_of(const Ids& ids) { return {ids.begin(), ids.end()}; }

}  // namespace

TEST_CASE("events count at once, with no image and no room to learn") {
  Door door({100, 5, 5, 8, 0});
  CHECK(door.top("ann").ids.empty());
  door.add({{"ann", "tea", 1, 1}, {"bob", "tea", 2, 1}, {"bob", "jam", 3, 1}, {"cy", "ale", 4, 0}});
  CHECK(door.top("ann").ids == Ids{"jam"});
  CHECK(door.top("nobody").ids == Ids{"tea", "jam"});
  CHECK(door.top("bob", true).ids == Ids{"jam", "tea"});
  CHECK(door.add("bob", "tea", 5) == LORANK_OK);
  CHECK(door.top("bob", true).ids == Ids{"tea", "jam"});
  CHECK(lorank_recommender_learn(door.handle(), 1, nullptr) == LORANK_BAD_ARGUMENT);
  CHECK(door.says("rank 0"));
}

TEST_CASE("the last model serves while the next is learnt, and the budget changes nothing") {
  Door stepped, whole;
  for (Door* door : {&stepped, &whole}) {
    door->add(two_tastes());
    CHECK(door->learn());
    CHECK(set_of(door->top("user 0", false, 2).ids) == set_of({"boots", "torch"}));
    CHECK(door->add("user 0", "salt", 50) == LORANK_OK);
  }
  const List before = stepped.top("user 0");
  uint32_t step_count = 0;
  for (; !stepped.learn(200); ++step_count) CHECK(stepped.top("user 0") == before);
  CHECK(step_count > 10);
  CHECK(whole.learn());
  CHECK(stepped.save() == whole.save());
  CHECK_FALSE(stepped.top("user 0") == before);
}

TEST_CASE("memcpy moves a recommender after any step of its learning") {
  Door whole;
  whole.add(two_tastes());
  CHECK(whole.learn());
  Door first;
  first.add(two_tastes());
  std::map<lorank::Learning, uint32_t> step_counts;
  while (!first.learn(1)) {
    if (++step_counts[first.inside().learning] > 4) continue;
    Door moved = first;
    const Door kept = first;
    std::memset(first.memory.as(), 0, static_cast<size_t>(first.memory.size()));
    CHECK(moved.learn());
    CHECK(moved.save() == whole.save());
    std::memcpy(first.memory.as(), kept.memory.as(), static_cast<size_t>(first.memory.size()));
  }
  CHECK(step_counts.size() == 5);
  CHECK(step_counts[lorank::Learning::write] > 2);  // The image too is written within the budget.
}

TEST_CASE("a forgotten event leaves no trace in a save, before or after more learning") {
  Door door, never;
  never.add(two_tastes(9));
  door.add(two_tastes(9));
  door.add({{"secret", "tent", 40, 1}, {"user 1", "pills", 41, 1}, {"user 2", "flour", 42, 1}});
  CHECK(door.learn());
  CHECK(door.top("user 1", true).has("pills"));
  CHECK(door.forget("secret", nullptr) == LORANK_OK);
  CHECK(door.forget(nullptr, "pills") == LORANK_OK);
  CHECK(door.forget("user 2", "flour") == LORANK_OK);
  CHECK(door.forget("nobody", nullptr) == LORANK_OK);
  CHECK_FALSE(door.top("user 1", true).has("pills"));
  CHECK(door.top("user 2").has("flour"));
  CHECK(door.top("secret") == door.top("nobody"));
  for (int round = 0; round < 2; ++round) {
    const std::string saved = door.save();
    CHECK(Door({}, nullptr, &saved).save() == never.save());
    for (const char* id : {"secret", "pills"}) CHECK(saved.find(id) == std::string::npos);
    CHECK((door.learn() && never.learn()));
  }
}

TEST_CASE("to forget what was never there keeps the learnt model, and to forget again does too") {
  Door door;
  door.add(two_tastes(9));
  door.add({{"me", "tent", 40, 1}, {"gone", "tent", 41, 1}});
  CHECK(door.forget("gone", nullptr) == LORANK_OK);
  CHECK(door.learn());
  const std::string saved = door.save();
  const List list = door.top("me");
  CHECK(door.forget("gone", nullptr) == LORANK_OK);
  CHECK(door.forget(nullptr, "nothing") == LORANK_OK);
  CHECK(door.forget("me", "flour") == LORANK_OK);
  CHECK(door.save() == saved);
  CHECK(door.top("me") == list);
}

TEST_CASE("an event that has left the log is still forgotten by the model that learnt from it") {
  for (const char* item : {"pills", static_cast<const char*>(nullptr)}) {
    Door door({2});
    door.add({{"secret", "pills", 1, 1}, {"ann", "tea", 2, 1}});
    CHECK(door.learn());
    CHECK(door.add("bob", "tea", 3) == LORANK_OK);
    CHECK(door.save().find("secret") != std::string::npos);
    CHECK(door.forget("secret", item) == LORANK_OK);
    CHECK(door.save().find("secret") == std::string::npos);
  }
}

TEST_CASE("an image serves its own users and visitors, and a newer one keeps retired items out") {
  const Buffer image = image_of(two_tastes(), 4), newer = image_of(two_tastes(), 8, true, {"map"});
  Door door({}, &image);
  CHECK(set_of(door.top("user 0", false, 2).ids) == set_of({"boots", "torch"}));
  door.add({{"me", "map", 1, 1}, {"me", "my own app", 2, 1}, {"you", "map", 3, 1}});
  CHECK(set_of(door.top("me", false, 4).ids) == set_of({"tent", "stove", "boots", "torch"}));
  CHECK(door.top("me", true, 6).has("my own app"));
  CHECK(door.learn());

  const std::string saved = door.save();
  Door later({}, &newer, &saved);
  for (int round = 0; round < 2; ++round) {
    const List list = later.top("me", true);
    CHECK(list.ids.size() == 10);
    CHECK((list.has("my own app") && !list.has("map")));
    CHECK(later.add("me", "map", 4) == LORANK_OK);
    CHECK(later.learn());
  }
}

TEST_CASE("forgetting what an image has leaves nothing in a save, and says what it cannot erase") {
  const Buffer image = image_of(two_tastes(), 4);
  Door door({}, &image), never({}, &image);
  for (Door* each : {&door, &never}) each->add({{"me", "map", 1, 1}});
  door.add({{"me", "boots", 2, 1}, {"user 0", "salt", 3, 1}, {"user 2", "stove", 4, 1}});
  CHECK(door.learn());
  CHECK(door.forget(nullptr, "boots") == LORANK_OK);
  CHECK(door.forget("user 0", nullptr) == LORANK_WRONG_MODEL);
  CHECK(door.forget("user 2", "stove") == LORANK_WRONG_MODEL);
  CHECK(door.says("the events are erased"));
  const std::string saved = door.save();
  Door later({}, &image, &saved);
  CHECK(later.save() == never.save());
  CHECK(later.top("me", true) == never.top("me", true));
}

TEST_CASE(
    "the items of an image with no ids go by their numbers, and a high rank needs more room") {
  constexpr uint32_t rank = 200;
  std::vector<float> rows(12 * rank);
  for (uint32_t item = 0; item < 12; ++item) rows[item * rank + item % 10] = 1;
  auto model = logs::sized<lorank_model>();
  model.kind = LORANK_BPR;
  model.rank = model.items.stride = rank;
  model.items.count = 12;
  model.items.rows = rows.data();
  const Buffer image(20000);
  CHECK(lorank_image_write(&model, nullptr, image.as(), image.size(), nullptr) == LORANK_OK);
  Door door({9, 1, 9, 4, 0}, &image);
  CHECK(door.status == LORANK_SHORT_BUFFER);
  door.memory = Buffer(door.room.size() + 32 * rank);
  CHECK(lorank_recommender_open(door.handle(), door.memory.size(), 9, 1, 9, 4, 0, image.as(),
                                image.size(), nullptr, 0) == LORANK_OK);
  CHECK(door.add("me", "1", 0) == LORANK_OK);
  CHECK(door.top("me", false, 2).ids == Ids{"11", "0"});
}

TEST_CASE("a save is refused if it is cut at any byte, or if any byte is changed") {
  const Buffer image = image_of(two_tastes(), 2);
  const Room room = {9, 2, 4, 8, 1};
  Door door(room, &image);
  door.add({{"ann", "tea", 1, 1}, {"ann", "jam", 2, 1}, {"bob", "tea", 3, 1}});
  CHECK(door.learn());
  std::string saved = door.save();
  const auto open = [&](size_t size) {
    return lorank_recommender_open(door.handle(), door.memory.size(), 9, 2, 4, 8, 1, nullptr, 0,
                                   saved.data(), size);
  };
  for (size_t place = 0; place < saved.size(); ++place) {
    CHECK(open(place) == LORANK_CORRUPT);
    saved[place] ^= 4;
    CHECK(open(saved.size()) == LORANK_CORRUPT);
    saved[place] ^= 4;
  }
  CHECK(door.says("damaged"));
  CHECK(door.add("ann", "tea", 4) == LORANK_BAD_ARGUMENT);
  CHECK(open(saved.size()) == LORANK_OK);
}

TEST_CASE("a save whose log is of texts is refused, even if it has no event") {
  constexpr size_t log = 56, log_checksum = 40, has_text = log + 68;  // By docs/format.md.
  std::string saved = Door().save();
  for (const int32_t status : {LORANK_OK, LORANK_CORRUPT}) {
    saved[has_text] = status == LORANK_OK ? 0 : 1;
    lorank::seal(&saved[log], saved.size() - log);
    std::memcpy(&saved[log_checksum], &saved[log + lorank::seal_offset], sizeof(uint64_t));
    lorank::seal(saved.data(), log);
    CHECK(Door({}, nullptr, &saved).status == status);
  }
}

TEST_CASE("a save opens in other capacities that it fits, and its model only at its own rank") {
  Door door;
  door.add(two_tastes());
  const List counted = door.top("user 0");
  CHECK(door.learn());
  const std::string saved = door.save();
  CHECK(Door({30, 10, 10, 7, 4}, nullptr, &saved).top("user 0") == door.top("user 0"));
  for (const uint32_t rank : {0, 8})
    CHECK(Door({30, 10, 10, 7, rank}, nullptr, &saved).top("user 0") == counted);
  for (const Room room : {Room{29, 10, 10, 7}, Room{30, 9, 10, 7}, Room{30, 10, 10, 6}})
    CHECK(Door(room, nullptr, &saved).status == LORANK_FULL);
}

TEST_CASE("a recommender says why it refuses a call, which changes nothing") {
  Door door({9, 2, 4, 6, 2});
  CHECK(door.add("ann", "scone", 1) == LORANK_OK);
  const std::string before = door.save();
  const auto refuses = [&](int32_t status, int32_t expected, const char* words) {
    CHECK_MESSAGE((status == expected && door.says(words)), words);
  };
  char ids[2][5] = {"same", "same"};
  refuses(door.add("ann", "teapot", 2), LORANK_BAD_ARGUMENT, "1 to 5 bytes");
  refuses(door.add("ann", "tea", NAN), LORANK_BAD_ARGUMENT, "times");
  refuses(door.add("", "tea", 2), LORANK_BAD_ARGUMENT, "1 to 5 bytes");
  refuses(door.add("ann", "tea", INFINITY), LORANK_BAD_ARGUMENT, "not finite");
  refuses(door.add("ann", "tea", 2, -1), LORANK_BAD_ARGUMENT, "negative");
  refuses(door.forget(nullptr, nullptr), LORANK_BAD_ARGUMENT, "name a user");
  refuses(lorank_recommender_top(door.handle(), nullptr, 0, 2, ids, 5, nullptr),
          LORANK_SHORT_BUFFER, "needs 6 bytes");
  refuses(door.forget("", "scone"), LORANK_BAD_ARGUMENT, "not empty");
  refuses(lorank_recommender_top(door.handle(), nullptr, 0, 105, ids, 5, nullptr), LORANK_TOO_LARGE,
          "104 places");
  refuses(lorank_recommender_top(door.handle(), nullptr, 0, 2, nullptr, 5, nullptr),
          LORANK_BAD_ARGUMENT, "no room");
  refuses(lorank_recommender_save(door.handle(), 0, door.handle(), 8, nullptr), LORANK_BAD_ARGUMENT,
          "overlaps");
  CHECK(ids[0] == std::string("same"));
  CHECK(door.save() == before);
  CHECK(door.add("ann", "tea", 2) == LORANK_OK);
  refuses(lorank_recommender_save(door.handle(), 8, ids, 8, nullptr), LORANK_BAD_ARGUMENT,
          "starts again");

  const auto open = [&](uint64_t size, uint32_t events, const void* image, uint64_t image_size) {
    return lorank_recommender_open(door.handle(), size, events, 2, 4, 6, 2, image, image_size,
                                   nullptr, 0);
  };
  const logs::Saved topics(LORANK_PLSA, {"tea"});
  const uint64_t size = door.memory.size();
  refuses(open(size - 1, 9, nullptr, 0), LORANK_SHORT_BUFFER, "needs");
  refuses(open(8, 9, nullptr, 0), LORANK_SHORT_BUFFER, "not open");
  refuses(open(size, 0, nullptr, 0), LORANK_BAD_ARGUMENT, "room for an event");
  refuses(open(size, ~0U, nullptr, 0), LORANK_TOO_LARGE, "limits");
  refuses(open(size, 9, topics.image.as(), topics.image.size()), LORANK_WRONG_MODEL, "topic");
  refuses(open(size, 9, topics.image.as(), 130), LORANK_CORRUPT, "cut short");
  CHECK(open(size, 9, door.handle(), 200) == LORANK_BAD_ARGUMENT);
  CHECK(lorank_recommender_add(nullptr, "ann", "tea", 1, 1) == LORANK_BAD_ARGUMENT);
  CHECK(std::strstr(lorank_recommender_reason(nullptr), "not open") != nullptr);
}

TEST_CASE("a recommender's size has room to learn from any events within its capacities") {
  using lorank::ImageHeader;
  const uint64_t most_bytes = lorank::is_microcontroller ? 2'000'000 : 200'000'000;
  for (const uint32_t events : {1, 191, 192, 1000, 2048, 32767, 32768, 300'000}) {
    for (const uint32_t users : {1, 30, 3000}) {
      for (const uint32_t items : {1, 48, 2500, 20'000}) {
        for (const uint32_t rank : {1, 8, 9, 17, 64, 1024}) {
          const uint32_t id_size = 2 + (events + rank) % 40;
          if (Room{events, users, items, id_size, rank}.size() > most_bytes) continue;
          INFO(events, " ", users, " ", items, " ", rank);
          // Opening touches little of the memory, and neither does this.
          const uint64_t size = lorank_recommender_size(events, users, items, id_size, rank);
          const std::unique_ptr<uint64_t[]> memory(new uint64_t[size / 8]);
          CHECK(size == LORANK_RECOMMENDER_SIZE(events, users, items, id_size, rank));
          CHECK(lorank_recommender_open(reinterpret_cast<lorank_recommender*>(memory.get()), size,
                                        events, users, items, id_size, rank, nullptr, 0, nullptr,
                                        0) == LORANK_OK);
          const auto& inside = *reinterpret_cast<lorank::Recommender*>(memory.get());

          const uint32_t none = 0;
          const double time = 0;
          const auto pairs = static_cast<uint32_t>(std::min<uint64_t>(events, users * items));
          const lorank_matrix matrix = {users, items, pairs, nullptr, nullptr, nullptr};
          const lorank_histories histories = {users, events, &none, &none, nullptr, &time, 0};
          const lorank_ranker_input input = {&matrix, nullptr, &histories};
          lorank_ranker_options options;
          lorank_sizes sizes;
          lorank_ranker_defaults(&options, sizeof options, nullptr);
          options.rank = rank;
          CHECK(lorank_ranker_measure(&options, &input, 1, &sizes, nullptr) == LORANK_OK);
          CHECK(inside.learning_size >= sizes.state + sizes.scratch + 8);
          CHECK(inside.learning_size >=
                LORANK_VIEW_SIZE(events, users, items, (users + items) * (id_size - 1)));
          CHECK(inside.learning_size >= sizes.state + 8 + sizeof(lorank_pages) +
                                            inside.learnt_room + LORANK_PAGES_SCRATCH(0, 0) +
                                            8 * (items + users));

          ImageHeader header = {};
          header.kind = LORANK_BPR;
          header.rank = rank;
          header.flags =
              ImageHeader::prior_flag | ImageHeader::user_counts_flag | ImageHeader::mix_flag;
          header.sides[LORANK_ITEMS] = {items, items * (id_size - 1), LORANK_NONE};
          header.sides[LORANK_USERS] = {users, users * (id_size - 1), LORANK_NONE};
          header.seen_count = LORANK_NONE;
          header.bias_row_count = lorank::question_count;
          header.link_count = items * lorank::links_per_item(rank);
          CHECK(inside.learnt_room >= lorank::ImageLayout(header).size);
        }
      }
    }
  }
}

TEST_CASE("one call gives a text's topics") {
  const logs::Saved topics(LORANK_PLSA, {"tea", "jam"}), ranker(LORANK_BPR, {"tea"});
  const char text[] = "Tea, and more TEA with jam";
  const Buffer memory(LORANK_TEXT_TOPICS_SIZE(2, sizeof text - 1));
  float mixture[2] = {};
  const auto find = [&](const Buffer& image, uint32_t topic_count, uint64_t size) {
    return lorank_text_topics(image.as(), image.size(), text, mixture, topic_count, memory.as(),
                              size);
  };
  const auto says = [&](const char* words) { return std::strstr(memory.as<char>(), words); };
  CHECK(find(topics.image, 2, memory.size()) == LORANK_OK);
  CHECK(support::near(mixture[0] + mixture[1], 1));
  CHECK((find(topics.image, 3, memory.size()) == LORANK_SHAPE_MISMATCH && says("has 2 topics")));
  CHECK((find(topics.image, 2, 200) == LORANK_SHORT_BUFFER && says("needs")));
  CHECK((find(ranker.image, 2, memory.size()) == LORANK_WRONG_MODEL && says("not a topic model")));
}
