#include "golden_log.h"
#include "logs.hpp"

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
