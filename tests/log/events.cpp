#include <deque>
#include <set>

#include "logs.hpp"

using namespace logs;

namespace {

struct Event {
  std::string row;
  std::string column;
  float value;
};

// The same rules as a log's, on a plain queue.
struct Reference {
  bool fits() const {
    std::set<std::string> rows, columns;
    size_t bytes = 0;
    for (const Event& event : events) {
      if (rows.insert(event.row).second) bytes += event.row.size();
      if (columns.insert(event.column).second) bytes += event.column.size();
    }
    return events.size() <= options.event_capacity && rows.size() <= options.row_capacity &&
           columns.size() <= options.column_capacity && bytes <= options.id_bytes;
  }

  int32_t add(const Event& event) {
    events.push_back(event);
    while (!fits() && options.flags == LORANK_OLDEST_OUT) events.pop_front();
    if (fits()) return LORANK_OK;
    events.pop_back();
    return LORANK_FULL;
  }

  int32_t remove(uint32_t side, const std::string& id) {
    const auto end = std::remove_if(events.begin(), events.end(), [&](const Event& event) {
      return (side == LORANK_USERS ? event.row : event.column) == id;
    });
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
  std::deque<Event> events;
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
                                160 + random.below(500), seed % 2 * LORANK_OLDEST_OUT),
                           {}};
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
      const lorank_log_options& own = reference.options;
      CHECK(view.memory.size() <= LORANK_VIEW_SIZE(own.event_capacity, own.row_capacity,
                                                   own.column_capacity, own.id_bytes));
    }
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
