#include "log/headings.hpp"

#include <algorithm>
#include <string_view>

#include "log/unicode.hpp"

namespace lorank {
namespace {

using std::string_view;
using namespace std::string_view_literals;

// A line for each role, from LORANK_ID_COLUMN on. Each word has a space after it.
constexpr string_view known_names =
    "id key index idx row \n"
    "user uid customer cust client visitor member reviewer player shopper buyer listener reader "
    "subscriber person email \n"
    "doc document \n"
    "session visit order basket cart invoice transaction receipt playlist \n"
    "source from src \n"
    "item iid movie film artist song track album product sku stock asin book isbn game anime "
    "video article business recipe course app lineitem term word token \n"
    "target to dst \n"
    "tag genre category categories keyword feature \n"
    "rating bookrating starrating userrating overall score star \n"
    "weight count value play playcount listencount click clicked liked view quantity qty freq "
    "frequency lineitemquantity tf n similarity relevance \n"
    "title name label \n"
    "text body content abstract review reviewtext message description headline tweet comment "
    "sentence summary \n"
    "time timestamp ts date datetime when createdat eventtime eventdate eventtimestamp invoicedate "
    "orderdate purchasedate transactiondate endtime playedat unixtime unixreviewtime \n"
    "event eventtype eventname action actiontype behavior behaviortype behaviour behaviourtype "
    "interaction interactiontype activity activitytype feedback type \n"
    "price unitprice country times ";

constexpr string_view event_types[] = {
    "view",        "pv",        "pageview",       "impression", "click",    "clicks",  "cart",
    "carts",       "addtocart", "removefromcart", "buy",        "purchase", "order",   "orders",
    "transaction", "fav",       "favorite",       "wishlist",   "like",     "dislike", "bookmark",
    "follow",      "share",     "play",           "skip"};

constexpr string_view id_endings[] = {"id", "ids", "code", "key", "idx", "index", "number", "no"};
constexpr string_view label_endings[] = {"name", "title"};

// Every known name is shorter, with any ending.
constexpr size_t longest_heading = 32;

string_view part(string_view text, size_t start, size_t end) {
  return {text.data() + start, end - start};
}

bool ends_with(string_view text, string_view ending) {
  return text.size() >= ending.size() &&
         part(text, text.size() - ending.size(), text.size()) == ending;
}

// The name without case, spaces, punctuation or a type such as ":token". Of a long name, only the
// end is kept, which is enough to tell that it names an id.
string_view plain_name(lorank_text name, char (&letters)[longest_heading]) {
  size_t size = 0;
  for (uint32_t place = 0; place < name.size && name.bytes[place] != ':'; ++place) {
    const char byte = name.bytes[place];
    constexpr string_view punctuation = " _-.#()";
    if (std::count(punctuation.begin(), punctuation.end(), byte) > 0) continue;
    if (size == longest_heading) std::copy_n(letters + 1, --size, letters);
    letters[size++] = ascii_lower(byte);
  }
  return {letters, size};
}

// A word's subject is where it lies among the known names.
lorank_heading look_up(string_view word) {
  uint32_t role = LORANK_ID_COLUMN;
  for (uint32_t start = 0, end = 0; end < known_names.size(); ++end) {
    if (known_names[end] > ' ') continue;
    if (known_names[end] == '\n') {
      ++role;
    } else if (part(known_names, start, end) == word) {
      return {role, word == "user"sv || word == "item"sv ? 2U : 0U, start + 1, 0, 0};
    }
    start = end + 1;
  }
  return {};
}

lorank_heading look_up_stem(string_view word, string_view ending) {
  if (!ends_with(word, ending)) return {};
  return look_up(part(word, 0, word.size() - ending.size()));
}

bool holds_ids(const lorank_heading& heading) { return heading.role <= LORANK_FEATURE_COLUMN; }

lorank_heading as_id(const lorank_heading& heading) {
  return {heading.role, heading.merit + 1, heading.subject, 1, 0};
}

lorank_heading look_up_with_ending(string_view word) {
  if (const lorank_heading whole = look_up(word); whole.role != LORANK_UNKNOWN_COLUMN) {
    return ends_with(word, "id"sv) ? as_id(whole) : whole;
  }
  for (const string_view ending : id_endings) {
    if (!ends_with(word, ending)) continue;
    // A "review_id" holds no review, and an "event_id" or a "country_code" may be anything.
    lorank_heading stem = look_up_stem(word, ending);
    if (stem.role >= LORANK_TYPE_COLUMN) stem = {};
    if (!holds_ids(stem)) stem.role = LORANK_ID_COLUMN;
    return as_id(stem);
  }
  for (const string_view ending : label_endings) {
    lorank_heading stem = look_up_stem(word, ending);
    if (!holds_ids(stem)) stem.role = LORANK_LABEL_COLUMN;
    if (stem.role != LORANK_UNKNOWN_COLUMN) return stem;
  }
  return look_up_stem(word, "s"sv);
}

}  // namespace

lorank_heading heading_of(lorank_text name) {
  char letters[longest_heading];
  const string_view word = plain_name(name, letters);
  if (name.size == 0 || word == "unnamed"sv) return {LORANK_UNNAMED_COLUMN, 0, 0, 0, 0};
  lorank_heading heading = look_up_with_ending(word);
  heading.names_event = std::count(std::begin(event_types), std::end(event_types), word) > 0;
  return heading;
}

}  // namespace lorank
