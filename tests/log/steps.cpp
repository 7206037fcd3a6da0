// A view in steps, against the same view in one call.
#include "logs.hpp"

using namespace logs;

namespace {

template <class Element>
std::string bytes_of(const Element* array, size_t count) {
  if (array == nullptr) return "none";
  return {reinterpret_cast<const char*>(array), count * sizeof *array};
}

// Every array and count of a dataset.
Ids contents(const lorank_dataset& data) {
  Ids all;
  const uint32_t rows = data.matrix.row_count, columns = data.matrix.column_count;
  for (const lorank_matrix& part : {data.matrix, data.seen, data.held_out}) {
    all.insert(all.end(),
               {bytes_of(part.offsets, rows + 1), bytes_of(part.columns, part.entry_count),
                bytes_of(part.values, part.entry_count)});
  }
  for (const lorank_histories& part : {data.histories, data.held_out_histories}) {
    all.insert(all.end(),
               {bytes_of(part.offsets, rows + 1), bytes_of(part.events, part.event_count),
                bytes_of(part.values, part.event_count), bytes_of(part.times, part.event_count)});
  }
  for (const auto& [names, count] :
       {std::pair(data.row_ids, rows), {data.column_ids, columns}, {data.labels, columns}}) {
    all.insert(all.end(),
               {bytes_of(names.offsets, count + 1), bytes_of(names.bytes, names.byte_count)});
  }
  if (data.start != nullptr) {
    for (const lorank_table& table : {data.start->items, data.start->users})
      all.push_back(bytes_of(static_cast<const float*>(table.rows), table.count * table.stride));
  }
  for (const uint32_t count : {data.event_count, data.low_count, data.unmatched_count,
                               data.pruned_count, data.absent_rows, data.shared_columns}) {
    all.push_back(std::to_string(count));
  }
  return all;
}

// The log is wiped after the first step.
void check_steps(const Log& log, lorank_view_options options) {
  const View whole(log, options);
  REQUIRE(whole.status == LORANK_OK);
  uint32_t most_calls = UINT32_MAX;
  for (const uint64_t budget : {1, 1777, 30000}) {
    options.budget = budget;
    const Buffer own = log.memory, memory(whole.memory.size());
    auto data = sized<lorank_dataset>();
    uint32_t call_count = 0;
    do {
      REQUIRE(lorank_log_view(own.as<lorank_log>(), &options, &data, memory.as(), memory.size(),
                              nullptr) == LORANK_OK);
      if (++call_count == 1) std::fill_n(own.as<char>(), own.size(), '?');
    } while (data.unfinished != 0);
    CHECK((contents(data) == contents(whole)));
    CHECK(call_count < most_calls);
    most_calls = call_count;
  }
}

// One user has a third of the events.
void fill(Log& log, uint32_t seed, bool is_timed) {
  lorank::Random random(seed);
  const float least = 2;
  for (uint32_t event = 0; event < 4000; ++event) {
    const uint32_t user = event % 3 == 0 ? 7 : random.below(event % 3 == 1 ? 30 : 500);
    const double time = random.below(900) - 300.0;
    REQUIRE(log.add("user " + std::to_string(user + seed), std::to_string(random.below(700)),
                    static_cast<float>(1 + random.below(4)), is_timed ? &time : nullptr,
                    &least) == LORANK_OK);
  }
}

}  // namespace

TEST_CASE("a view of events is the same in steps, whatever becomes of the log") {
  const Strings listed({"9", "none", "3", "user 8", "user 20"}), labels({"a", "b", "c", "d", "e"});
  for (uint32_t variant = 0; variant < 4; ++variant) {
    CAPTURE(variant);
    const bool is_timed = variant % 2 != 0;
    const uint32_t flags = LORANK_OLDEST_OUT | (variant / 2 != 0 ? LORANK_RATINGS : 0);
    Log log(room(3500, 600, 700, 9000, flags)), earlier(room(3500, 600, 700, 9000, flags));
    fill(log, 1, is_timed);
    fill(earlier, 40, is_timed && variant < 2);
    const View before(earlier);
    Saved start(LORANK_BPR, before.columns(), before.rows());
    REQUIRE(lorank_dataset_apply(&before, &start.model, nullptr, 0, nullptr) == LORANK_OK);

    const auto check_with = [&](auto change) {
      auto options = sized<lorank_view_options>();
      change(options);
      check_steps(log, options);
    };
    check_with([](auto&) {});
    check_with([&](auto& options) { options.start = &start.model; });
    check_with([&](auto& options) {
      options.start = &start.model;
      options.add = 1;
      options.rows = listed.list(LORANK_FIRST);
      options.label_count = 5;
      options.label_ids = listed.view();
      options.labels = labels.view();
    });
    check_with([](auto& options) {
      options.by_content = 1;
      options.max_terms = 300;
    });
    check_with([&](auto& options) { options.columns = listed.list(LORANK_ONLY); });
    if (!is_timed) continue;
    check_with([](auto& options) { options.half_life = 100; });
    check_with([](auto& options) { options.hold_out_last = 0.3F; });
    check_with([](auto& options) { options.hold_out_each = 1; });
  }
}

TEST_CASE("a view of text is the same in steps") {
  Log log(room(4000, 100, 1500, 12000));
  lorank::Random random(2);
  for (uint32_t document = 0; document < 80; ++document) {
    std::string words = "the";
    while (words.size() < 200) words += " w" + std::to_string(random.below(1400));
    REQUIRE(log.add_text(std::to_string(document), words) == LORANK_OK);
  }
  std::string stop_words;
  for (uint32_t word = 0; word < 100; ++word) stop_words += "w" + std::to_string(word) + " | no\n";
  auto options = sized<lorank_view_options>();
  options.by_content = 1;
  options.max_terms = 500;
  options.stop_words = text(stop_words);
  check_steps(log, options);
}

TEST_CASE("an unfinished view needs the memory that it began in, and may be begun again") {
  Log log;
  REQUIRE(log.add("u", "a") == LORANK_OK);
  View view(log);
  auto options = sized<lorank_view_options>();
  options.budget = 1;
  const auto step = [&](const Buffer& memory) {
    return lorank_log_view(log.handle(), &options, &view, memory.as(), memory.size(), nullptr);
  };
  view.unfinished = 1;
  CHECK(step(view.memory) != LORANK_OK);  // That view has finished.
  REQUIRE((step(view.memory) == LORANK_OK && view.unfinished == 1));
  CHECK(step(Buffer(view.memory)) == LORANK_BAD_ARGUMENT);
  REQUIRE(view.unfinished == 0);
  do {
    REQUIRE(step(view.memory) == LORANK_OK);
  } while (view.unfinished != 0);
  CHECK(view.pairs() == Pairs{{{"u", "a"}, 1}});
}
