#include <cmath>

#include "logs.hpp"

using namespace logs;

namespace {

constexpr double noon = 1706702400;  // Of 31 January 2024.
constexpr double midnight = noon - 12 * 3600;

struct Times : lorank_times {
  explicit Times(const Ids& cells, std::string given = "")
      : lorank_times(sized<lorank_times>()), own_format(std::move(given)) {
    format = text(own_format);
    read(cells);
  }

  int32_t read(const Ids& cells) {
    std::vector<lorank_text> texts(cells.size());
    std::transform(cells.begin(), cells.end(), texts.begin(), text);
    seconds.resize(cells.size());
    return status = lorank_times_read(this, texts.data(), nullptr,
                                      static_cast<uint32_t>(texts.size()), seconds.data(), &error);
  }

  std::string own_format;
  std::vector<double> seconds;
  int32_t status = 0;
  lorank_error error = {};
};

std::string id_from(const std::string& name) {
  lorank_text id = text(name);
  lorank_error error = {};
  if (lorank_names_read(&id, 1, &id, nullptr, nullptr, 0, &error) == LORANK_OK) {
    return {id.bytes, id.size};
  }
  const Buffer memory(error.needed);
  CHECK(lorank_names_read(&id, 1, &id, nullptr, memory.as(), memory.size(), &error) == LORANK_OK);
  return {id.bytes, id.size};
}

lorank_heading heading_of(const std::string& name) {
  const lorank_text given = text(name);
  lorank_heading heading = {};
  CHECK(lorank_names_read(&given, 1, nullptr, &heading, nullptr, 0, nullptr) == LORANK_OK);
  return heading;
}

}  // namespace

TEST_CASE("a time is the same in every spelling") {
  for (const std::string cell :
       {"1706702400", " 1706702400.0 ", "1.7067024e+09", "1706702400000", "1706702400000000",
        "1706702400000000000", "2024013112", "202401311200", "20240131120000", "20240131T120000Z",
        "2024-01-31T12:00", "2024-01-31 12:00:00 UTC", "2024-01-31 05:00:00 -0700",
        "2024-01-31T17:30:00.000+05:30", "2024/1/31 12:00 PM", "2024-01-31 13:00:00+01",
        "31 January 2024 12:00", "Wed, 31 Jan 2024 12:00:00 GMT",
        "Wed Jan 31 12:00:00 +0000 2024"}) {
    CAPTURE(cell);
    const Times times({cell});
    CHECK(times.seconds[0] == noon);
    CHECK(times.has_dates == 1);
  }
  for (const std::string cell : {"20240131", "20240131.0", "2024/01/31", "Jan 31, 2024"}) {
    CHECK(Times({cell}).seconds[0] == midnight);
  }
  CHECK(Times({"1969-12-31 23:59:59.75"}).seconds[0] == -0.25);
  CHECK(Times({"2000-03-01"}).seconds[0] == 951868800);
  CHECK(Times({"202401"}).seconds[0] == midnight - 30 * 86400);
}

TEST_CASE("a time that is ambiguous or impossible is refused") {
  for (const std::string cell :
       {"01/02/2024", "31.01.24", "2023-02-29", "1900-02-29", "2024-13-01", "2024-01-31 24:00",
        "2024-01-31 12:00 CST", "2024-01-31 13:00 PM", "12:00:00", "1e999", "inf", "-", "1e"}) {
    CAPTURE(cell);
    const Times times({"", cell});
    CHECK(times.status == LORANK_BAD_ARGUMENT);
    CHECK(times.error.index == 1);
  }
}

TEST_CASE("a day past the twelfth tells which comes first in its column") {
  CHECK(Times({"01/02/2024", "31/01/2024"}).seconds[0] == midnight + 86400);
  CHECK(Times({"01/02/2024", "01/31/2024"}).seconds[0] == midnight - 29 * 86400);
  CHECK(Times({"31.01.2024", "01.31.2024"}).error.index == 0);
  CHECK(Times({"31.01.2024", "30.01.2024", "01.31.2024"}).error.index == 2);
}

TEST_CASE("a column of times has one form, in every batch") {
  for (const Ids& cells :
       {Ids{"1706702400", "1706702401", "1706702402000"}, Ids{"20240130", "20240131", "20240132"},
        Ids{"1706702400000", "1706702401000", "1706702402"},
        Ids{"1706702400", "1706702401", "20240131"}, Ids{"2024-01-30", "2024-01-31", "7"}}) {
    CHECK(Times(cells).error.index == 2);
    CHECK(Times({cells[0]}).read({cells[2]}) == LORANK_BAD_ARGUMENT);
  }
  // These seconds of 2034 would be an hour of 2024 on their own.
  Times times({"1706702400", "", "0"});
  CHECK(std::isnan(times.seconds[1]));
  CHECK(times.read({"2024013112"}) == LORANK_OK);
  CHECK((times.count == 3 && times.earliest == 0 && times.latest == 2024013112));
}

TEST_CASE("numbers of no known unit keep their order, and are no dates") {
  const Times steps({"3", "45304", "20240131", "99999999999", "100000000001"});
  CHECK(steps.seconds == std::vector<double>{3, 45304, 20240131, 99999999999, 100000000001});
  CHECK(steps.has_dates == 0);
  CHECK(Times({"45304"}, "%s").has_dates == 1);
}

TEST_CASE("a format says how a time is written") {
  CHECK(Times({"31.01.2024"}, "%d.%m.%Y").seconds[0] == midnight);
  CHECK(Times({"1/31/24 12:00 am"}, "%m/%d/%y %I:%M %p").seconds[0] == midnight);
  CHECK(Times({"31-01-2024 12:00:00.5"}, "%d-%m-%Y %H:%M:%S.%f").seconds[0] == noon + 0.5);
  CHECK(Times({"1312024"}, "%m%d%Y").seconds[0] == midnight);
  CHECK(Times({"31.01.2024"}, "%m.%d.%Y").error.index == 0);
  for (const std::string format : {"%d.%m", "%Y %j", "%Y%"}) {
    CHECK(support::says(Times({"2024"}, format).error, "has a year"));
  }
}

TEST_CASE("ids that look the same have one spelling") {
  CHECK(id_from(" \tann\r\n") == "ann");
  CHECK(id_from("\uFEFFcafe\u0301\u00A0au lait\u3000") == "caf\u00E9 au lait");
  CHECK(id_from("\u1112\u1161\u11AB") == "\uD55C");
  CHECK(id_from("q\u0307\u0323") == "q\u0323\u0307");
  CHECK(id_from("\u00A0 ").empty());
  std::string marks = "x";
  for (int count = 0; count < 100; ++count) marks += "\u0301";
  for (const std::string& same : Ids{"", "Ann", "007", "a  b", " \xFF ", "\u00C9t\u00E9", marks}) {
    CHECK(id_from(same) == same);
  }
}

TEST_CASE("a heading tells what its column holds") {
  const std::pair<std::string, uint32_t> headings[] = {
      {"", LORANK_UNNAMED_COLUMN},
      {"Unnamed: 0", LORANK_UNNAMED_COLUMN},
      {"review_id", LORANK_ID_COLUMN},
      {"Customer ID", LORANK_USER_COLUMN},
      {"InvoiceNo", LORANK_GROUP_COLUMN},
      {"item_id:token", LORANK_ITEM_COLUMN},
      {"movie_title", LORANK_ITEM_COLUMN},
      {"stars", LORANK_RATING_COLUMN},
      {"plays", LORANK_COUNT_COLUMN},
      {"review_title", LORANK_LABEL_COLUMN},
      {"event_time", LORANK_TIME_COLUMN},
      {"event_type", LORANK_TYPE_COLUMN},
      {"UnitPrice", LORANK_OTHER_COLUMN},
      {"event_id", LORANK_UNKNOWN_COLUMN},
      {"release_date", LORANK_UNKNOWN_COLUMN},
      {std::string(99, 'x') + "user", LORANK_UNKNOWN_COLUMN}};
  for (const auto& heading : headings) {
    CAPTURE(heading.first);
    CHECK(heading_of(heading.first).role == heading.second);
  }
  CHECK(heading_of("Add to cart").names_event == 1);
  CHECK(heading_of("tent").names_event == 0);
  CHECK(heading_of("movieId").subject == heading_of("movie_title").subject);
  CHECK(heading_of("movieId").merit > heading_of("movie_title").merit);
  CHECK(heading_of("artist_id").subject != heading_of("track_id").subject);
  CHECK(heading_of("artist_id").merit == heading_of("track_id").merit);
}
