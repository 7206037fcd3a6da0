#include "golden_log.h"
#include "log/log.hpp"
#include "logs.hpp"
#include "support/pages.hpp"

using namespace logs;

namespace {
const std::string golden(std::begin(golden_log), std::end(golden_log));

// What follows the checksum and the format's number, as no later format has changed a log.
std::string body(const std::string& saved) { return saved.substr(20); }
}  // namespace

TEST_CASE("a log is saved as the golden bytes, which open with their own options") {
  Log log(room(8, 4, 4, 64, LORANK_OLDEST_OUT));
  const double time = 20;
  CHECK(log.add_at(10, "ann", "tent") == LORANK_OK);
  CHECK(log.add("42", "stove", 2.5F, &time) == LORANK_OK);
  CHECK(log.add_at(30, "ann", "tent") == LORANK_OK);
  CHECK(log.add_at(40, "", "tent") == LORANK_OK);
  CHECK(body(log.saved()) == body(golden));

  Log opened;
  CHECK(lorank_log_open(opened.handle(), opened.memory.size(), nullptr, golden.data(),
                        golden.size(), nullptr) == LORANK_OK);
  CHECK(View(opened).pairs() == Pairs{{{"42", "stove"}, 2.5F}, {{"ann", "tent"}, 2}});
  CHECK(opened.saved() == log.saved());
}

TEST_CASE("a log of ratings stays one, whatever options it is opened with") {
  const Log ratings(room(8, 4, 4, 64, LORANK_RATINGS));
  const std::string bytes = ratings.saved();
  CHECK(bytes != Log(room(8, 4, 4, 64)).saved());
  CHECK(Log(room(8, 4, 4, 64), bytes.data(), bytes.size()).saved() == bytes);
  CHECK(Log(room(8, 4, 4, 64, LORANK_FROM_LOG), ratings.handle()).saved() == bytes);
}

TEST_CASE("a log can be opened without its times") {
  const Log timed(room(8, 4, 4, 64), golden.data(), golden.size());
  Log opened(room(8, 4, 4, 64, LORANK_WITHOUT_TIMES), golden.data(), golden.size());
  const Log copied(room(8, 4, 4, 64, LORANK_WITHOUT_TIMES | LORANK_FROM_LOG), timed.handle());
  CHECK(View(opened).pairs() == View(timed).pairs());
  CHECK(copied.saved() == opened.saved());
  CHECK(opened.add("bob", "tent") == LORANK_OK);
}

TEST_CASE("saved bytes open in any log that they fit") {
  CHECK(Log(room(3, 2, 2, 14), golden.data(), golden.size()).status == LORANK_OK);
  for (const lorank_log_options& small :
       {room(2, 2, 2, 14), room(3, 1, 2, 14), room(3, 2, 1, 14), room(3, 2, 2, 13)}) {
    CHECK(Log(small, golden.data(), golden.size()).status == LORANK_FULL);
  }
}

TEST_CASE("saved bytes that are cut short or changed are refused") {
  for (size_t place = 0; place < golden.size(); ++place) {
    const std::vector<char> cut(golden.data(), golden.data() + place + 1);
    const int32_t status = Log(room(8, 4, 4, 64), cut.data(), cut.size()).status;
    CHECK(status == (cut.size() < golden.size() ? LORANK_CORRUPT : LORANK_OK));
    std::string changed = golden;
    changed[place] ^= 0x10;
    CHECK(Log(room(8, 4, 4, 64), changed.data(), changed.size()).status != LORANK_OK);
  }
}

namespace {

// A ring that has gone round, with short ids, long ones and free slots.
void go_round(Log& log) {
  for (uint32_t event = 0; event < 450; ++event) {
    const std::string item = std::string(event % 7 * 30, 'x') + std::to_string(event % 90);
    REQUIRE(log.add_at(event, std::to_string(event / 9), item) == LORANK_OK);
  }
  REQUIRE(lorank_log_remove(log.handle(), LORANK_USERS, text("45"), nullptr) == LORANK_OK);
}

}  // namespace

TEST_CASE("a log's pages, and any other part of its bytes, are those of the whole") {
  Log log(room(300, 40, 300, 40000, LORANK_OLDEST_OUT));
  go_round(log);
  const std::string whole = log.saved();
  uint64_t written = 0;
  for (const uint32_t page_size : {128, 136, 4096, 65536}) {
    for (const uint64_t budget : {0, 1}) {
      support::Pages pages(page_size, budget);
      CHECK((whole == pages.all([&](lorank_pages* given) {
        return lorank_log_save(log.handle(), given, LORANK_PAGED, &written, nullptr);
      })));
      CHECK(written == whole.size());
      if (budget == 0) CHECK(pages.call_count == (whole.size() + page_size - 1) / page_size);
    }
  }
  std::string parts(whole.size(), '?');
  for (size_t offset = 0, count = 3; offset < whole.size(); offset += count, count += 2) {
    lorank::write_saved(*log.memory.as<lorank::Log>(), offset, &parts[offset],
                        std::min(count, whole.size() - offset));
  }
  CHECK((parts == whole));
}

TEST_CASE("a log that changes between its pages is refused, and so are unfit pages") {
  Log log(room(300, 40, 300, 40000, LORANK_OLDEST_OUT));
  go_round(log);
  uint64_t written = 0;
  const auto save = [&](lorank_pages* given) {
    return lorank_log_save(log.handle(), given, LORANK_PAGED, &written, &log.error);
  };
  // The second change leaves all of the log's counts as they were.
  REQUIRE(log.add_at(1, "new", "a") == LORANK_OK);
  for (const bool keeps_counts : {false, true}) {
    support::Pages pages(256, 0);
    const std::string given = pages.all([&](lorank_pages* own) {
      if (pages.call_count != 2) return save(own);
      if (keeps_counts) lorank_log_remove(log.handle(), LORANK_USERS, text("nil"), nullptr);
      REQUIRE(log.add_at(keeps_counts ? 3 : 2, "nil", "a") == LORANK_OK);
      return save(own);
    });
    CHECK((pages.status == LORANK_BAD_ARGUMENT && support::says(log.error, "changed")));
    CHECK((keeps_counts ? given.size() > 512 && given.size() < written : given.size() == 512));
  }

  support::Pages odd(132, 0), small(128, 0), stray(128, 0), inside(128, 0);
  small.scratch_size = 8;
  stray.unfinished = 1;
  inside.page = log.handle();
  CHECK(save(&small) == LORANK_SHORT_BUFFER);
  for (lorank_pages* pages : {&odd, &stray, &inside}) CHECK(save(pages) == LORANK_BAD_ARGUMENT);
}
