#include <deque>
#include <set>

#include "log/id_table.hpp"
#include "logs.hpp"

using namespace logs;

namespace {

struct Event {
  std::string row;
  std::string column;
  float value;

  const std::string& id(uint32_t side) const { return side == LORANK_USERS ? row : column; }
};

// The same rules as a log's, on a plain queue.
struct Reference {
  // The different ids of a side, with those of the event in hand.
  std::set<std::string> ids(uint32_t side, const Event& added) const {
    std::set<std::string> all = {added.id(side)};
    for (const Event& event : events) all.insert(event.id(side));
    all.erase("");
    return all;
  }

  // The sides that an id must leave for the event to fit.
  std::vector<uint32_t> crowded_sides(const Event& added) const {
    if (ids(LORANK_USERS, added).size() > options.row_capacity) return {LORANK_USERS};
    if (ids(LORANK_ITEMS, added).size() > options.column_capacity) return {LORANK_ITEMS};
    size_t bytes = 0;
    for (const uint32_t side : {LORANK_USERS, LORANK_ITEMS}) {
      for (const std::string& id : ids(side, added)) bytes += id.size();
    }
    if (bytes > options.id_bytes) return {LORANK_USERS, LORANK_ITEMS};
    return {};
  }

  void forget_stalest(const std::vector<uint32_t>& sides, const Event& added) {
    for (auto event = events.begin();; ++event) {
      for (const uint32_t side : sides) {
        const std::string id = event->id(side);
        const auto has_id = [&](const Event& other) { return other.id(side) == id; };
        if (has_id(added) || std::any_of(event + 1, events.end(), has_id)) continue;
        forgotten_count += std::count_if(events.begin(), events.end(), has_id);
        remove(side, id);
        return;
      }
    }
  }

  int32_t add(const Event& event) {
    const bool is_full = events.size() == options.event_capacity || !crowded_sides(event).empty();
    if (is_full && options.flags != LORANK_OLDEST_OUT) return LORANK_FULL;
    for (const Event& part : {Event{event.row, "", 0}, event}) {
      while (!crowded_sides(part).empty()) forget_stalest(crowded_sides(part), part);
    }
    events.push_back(event);
    for (; events.size() > options.event_capacity; ++forgotten_count) events.pop_front();
    return LORANK_OK;
  }

  int32_t remove(uint32_t side, const std::string& id) {
    const auto end = std::remove_if(events.begin(), events.end(),
                                    [&](const Event& event) { return event.id(side) == id; });
    const bool found = end != events.end();
    events.erase(end, events.end());
    return found ? LORANK_OK : LORANK_NOT_FOUND;
  }

  Pairs pairs() const {
    Pairs all;
    for (const Event& event : events) all[{event.row, event.column}] += event.value;
    return all;
  }

  lorank_log_options options;
  std::deque<Event> events = {};
  uint64_t forgotten_count = 0;
};

// Ids of every length that the table stores in its own way.
std::string random_id(lorank::Random& random, uint32_t count) {
  constexpr size_t paddings[] = {0, 0, 2, 7, 14, 15, 16, 35, 75};
  const uint32_t number = random.below(count);
  return std::string(paddings[number % std::size(paddings)], 'x') + std::to_string(number);
}

}  // namespace

TEST_CASE("a log agrees with a plain queue through additions, removals, moves and reopenings") {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    lorank::Random random(seed);
    Reference reference = {room(10 + random.below(50), 2 + random.below(12), 2 + random.below(25),
                                160 + random.below(500), seed % 2 * LORANK_OLDEST_OUT)};
    Log log(reference.options);
    for (uint32_t step = 0; step < 300; ++step) {
      const Event event = {random_id(random, 12), random_id(random, 30),
                           static_cast<float>(1 + random.below(4))};
      const uint32_t action = random.below(16);
      if (action < 2) {
        const std::string& id = action == LORANK_USERS ? event.row : event.column;
        CHECK(lorank_log_remove(log.handle(), action, text(id), nullptr) ==
              reference.remove(action, id));
      } else if (action == 2) {
        const std::string bytes = log.saved();
        log = Log(reference.options, bytes.data(), bytes.size());
        CHECK(log.status == LORANK_OK);
      } else {
        CHECK(log.add(event.row, event.column, event.value) == reference.add(event));
      }
      const View view(log);
      CHECK(view.pairs() == reference.pairs());
      CHECK(view.forgotten_count == reference.forgotten_count);
      const lorank_log_options& own = reference.options;
      CHECK(view.memory.size() <= LORANK_VIEW_SIZE(own.event_capacity, own.row_capacity,
                                                   own.column_capacity, own.id_bytes));
    }
  }
}

TEST_CASE("ids that were made to collide stay apart, and are found as others come and go") {
  const auto colliding = [](uint64_t number) {
    const uint64_t words[] = {0 - number * 0x9E3779B97F4A7C15, number};
    return std::string(reinterpret_cast<const char*>(words), sizeof words);
  };
  constexpr uint32_t count = 300;  // Enough to branch on every bit of the hash, and then on bytes.
  Log log(room(count, count, 1, 16 * count + 1));
  for (uint32_t number = 0; number < count; ++number) {
    REQUIRE(lorank::IdKey(text(colliding(number))).hash == lorank::IdKey(text(colliding(0))).hash);
    REQUIRE(log.add(colliding(number), "a") == LORANK_OK);
  }
  for (uint32_t step = 0; step < count; ++step) {
    const std::string id = colliding(7 * step % count);
    CHECK(lorank_log_remove(log.handle(), LORANK_USERS, text(id), nullptr) == LORANK_OK);
    CHECK(lorank_log_remove(log.handle(), LORANK_USERS, text(id), nullptr) == LORANK_NOT_FOUND);
  }
}

TEST_CASE("the size macros hold for a full log with times") {
  Log log(room(300, 300, 300, 600 * 17));
  CHECK(log.status == LORANK_OK);
  for (int event = 0; event < 300; ++event) {
    const std::string id = "fourteen bytes" + std::to_string(100 + event);
    CHECK(log.add_at(event, id, id) == LORANK_OK);
  }
  auto options = sized<lorank_view_options>();
  options.half_life = 10;
  CHECK(View(log, options).memory.size() <= LORANK_VIEW_SIZE(300, 300, 300, 600 * 17));
  CHECK(log.saved().size() <= LORANK_SAVED_LOG_SIZE(300, 300, 300, 600 * 17));
}

TEST_CASE("the size macros do not wrap at 32 bits") {
  constexpr uint32_t many = 0x80000000;
  CHECK(LORANK_VIEW_SIZE(160000000U, 1U, 1U, 1U) > 28 * uint64_t{160000000});
  for (const uint64_t size :
       {uint64_t{LORANK_LOG_SIZE(many, 1U, 1U, 1U)}, uint64_t{LORANK_LOG_SIZE(1U, many, many, 1U)},
        uint64_t{LORANK_SAVED_LOG_SIZE(many, 1U, 1U, 1U)},
        uint64_t{LORANK_SAVED_LOG_SIZE(1U, many, many, 1U)},
        uint64_t{LORANK_VIEW_SIZE(1U, many, many, 1U)},
        uint64_t{LORANK_VIEW_SIZE(1U, 1U, 1U, many)}, uint64_t{LORANK_COUNT_SIZE(many, 1U)},
        uint64_t{LORANK_COUNT_SIZE(1U, many)},
        uint64_t{LORANK_OVERLAY_SIZE(LORANK_MAX_RANK, LORANK_MAX_OVERLAY_ROWS, 1U, 1U)},
        uint64_t{LORANK_OVERLAY_SIZE(1U, 1U, 1U, many)}}) {
    CHECK(size > UINT32_MAX);
  }
}

TEST_CASE("a new id in a full log costs only the events of the stalest, and they are counted") {
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    Log log(room(10000, 48, 48, 1000, LORANK_OLDEST_OUT));
    const auto add = [&](const std::string& id) {
      CHECK((side == LORANK_ITEMS ? log.add("other", id) : log.add(id, "other")) == LORANK_OK);
    };
    for (uint32_t event = 0; event < 9000; ++event) add(std::to_string(event % 48));
    add("new");
    const View view(log);
    const Ids ids = side == LORANK_ITEMS ? view.columns() : view.rows();
    CHECK(std::count(ids.begin(), ids.end(), std::to_string(9000 % 48)) == 0);
    CHECK(view.event_count == 9001 - 9000 / 48);
    CHECK(view.forgotten_count == 9000 / 48);
  }
}

TEST_CASE("a batch that does not fit changes nothing, and says how to grow") {
  Log log(room(3, 2, 2, 10));
  CHECK(log.add("7", "-1") == LORANK_OK);
  const int64_t rows[] = {7, 8, INT64_MIN, 7}, columns[] = {-1, 0, 0, 5};
  auto events = sized<lorank_events>();
  events.count = 4;
  events.row_numbers = rows;
  events.column_numbers = columns;
  while (lorank_log_add(log.handle(), &events, &log.larger, &log.error) == LORANK_FULL) {
    CHECK(View(log).pairs() == Pairs{{{"7", "-1"}, 1}});
    CHECK(View(log).rows() == Ids{"7"});
    log = Log(log.larger, log.handle(), log.memory.size());
    CHECK(log.status == LORANK_OK);
  }
  CHECK(View(log).pairs() == Pairs{{{"7", "-1"}, 2},
                                   {{"7", "5"}, 1},
                                   {{"8", "0"}, 1},
                                   {{"-9223372036854775808", "0"}, 1}});
}

TEST_CASE("a log that forgets refuses only an event that could never fit") {
  Log log(room(5, 5, 5, 8, LORANK_OLDEST_OUT));
  CHECK(log.add("a", "b") == LORANK_OK);
  CHECK(log.add("four", "five!") == LORANK_FULL);
  CHECK(View(log).pairs() == Pairs{{{"a", "b"}, 1}});
  CHECK(log.add("four", "four") == LORANK_OK);
  CHECK(View(log).pairs() == Pairs{{{"four", "four"}, 1}});
}

TEST_CASE("bad events are refused by name, and empty ones are counted") {
  Log log;
  CHECK(log.add("a", "b", -1) == LORANK_BAD_ARGUMENT);
  CHECK(support::says(log.error, "negative"));
  CHECK(log.add("a", "b", NAN) == LORANK_BAD_ARGUMENT);
  CHECK(log.add_at(INFINITY, "a", "b") == LORANK_BAD_ARGUMENT);
  CHECK(log.add("", "b") == LORANK_OK);
  CHECK(log.add("a", "b", 0) == LORANK_OK);
  CHECK(log.add("c", "d") == LORANK_OK);
  CHECK(log.add_at(1, "c", "d") == LORANK_BAD_ARGUMENT);
  CHECK(support::says(log.error, "times"));
  const View view(log);
  CHECK(view.rows() == Ids{"c"});
  CHECK(view.missing_id_count == 1);
  CHECK(view.zero_count == 1);
}

TEST_CASE("nothing of a removed id stays in the log's memory or its saved bytes") {
  Log log;
  const std::string long_id = "secret" + std::string(60, '.') + "secret";
  for (const std::string& id : {std::string("secret"), long_id})
    CHECK(log.add(id, "b") == LORANK_OK);
  CHECK(log.add("a", "b") == LORANK_OK);
  CHECK(lorank_log_remove(log.handle(), LORANK_USERS, text("secret"), nullptr) == LORANK_OK);
  CHECK(lorank_log_remove(log.handle(), LORANK_USERS, text(long_id), nullptr) == LORANK_OK);
  const std::string memory(log.memory.as<char>(), static_cast<size_t>(log.memory.size()));
  CHECK(memory.find("secret") == std::string::npos);
  CHECK(log.saved().find("secret") == std::string::npos);
}
