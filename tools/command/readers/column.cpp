#include "readers/column.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "readers/json.hpp"
#include "readers/text.hpp"
#include "readers/times.hpp"

namespace command {
namespace {

constexpr std::array<std::pair<Role, std::string_view>, 13> known_names = {{
    {Role::id, " id key index idx row "},
    {Role::user,
     " user uid customer cust client visitor member reviewer player shopper buyer listener reader"
     " subscriber person "},
    {Role::document, " doc document "},
    {Role::group, " session order basket cart invoice transaction receipt playlist "},
    {Role::source, " source from src "},
    {Role::item,
     " item iid movie film artist song track album product sku stock asin book isbn game anime"
     " video article business recipe course app term word token "},
    {Role::target, " target to dst "},
    {Role::feature, " tag genre category categories keyword feature "},
    {Role::value,
     " rating bookrating starrating userrating overall weight count value score star play"
     " playcount listencount click clicked liked view quantity qty freq frequency tf n similarity"
     " relevance "},
    {Role::label, " title name label "},
    {Role::text,
     " text body content abstract review reviewtext message description headline tweet comment"
     " sentence summary "},
    {Role::time, " time timestamp ts date datetime createdat "},
    {Role::other, " event eventtype action type price unitprice country "},
}};

constexpr std::array<std::string_view, 8> id_endings = {"id",  "ids",   "code",   "key",
                                                        "idx", "index", "number", "no"};
constexpr std::array<std::string_view, 3> other_endings = {"s", "name", "title"};

Role role_of(std::string_view stem) {
  for (const auto& [role, names] : known_names) {
    if (is_among(stem, names)) return role;
  }
  return Role::unknown;
}

// Scripts without spaces take three bytes a character, and about two characters a word.
double words_in(std::string_view value) {
  const auto is_wide = [](unsigned char byte) { return byte >= 0xE3; };
  return double(1 + std::count(value.begin(), value.end(), ' ')) +
         double(std::count_if(value.begin(), value.end(), is_wide)) / 2;
}

// Titles have commas and spaces too. The parts of lists are codes, or are fewer than the lists
// that they combine into. A few odd ids make no list.
void find_lists(Column& column, const std::set<std::string_view>& different) {
  for (const char separator : {json_list_separator, '|', ';', ',', ' '}) {
    const auto has_separator = [&](std::string_view value) { return contains(value, separator); };
    const size_t divided = std::count_if(different.begin(), different.end(), has_separator);
    if (divided == 0) continue;
    std::set<std::string_view> parts;
    for (const std::string_view value : different) {
      for (const std::string_view part : list_in(value, separator)) parts.insert(part);
    }
    const auto is_code = [](std::string_view part) {
      return kind_of(part) != Kind::word && !contains(part, ' ');
    };
    const auto is_bracketed = [](std::string_view value) { return value[0] == '['; };
    const bool has_parts_of_lists =
        parts.size() <= different.size() || std::all_of(parts.begin(), parts.end(), is_code);
    column.has_lists = (has_parts_of_lists && 5 * divided >= different.size()) ||
                       separator == json_list_separator ||
                       std::all_of(different.begin(), different.end(), is_bracketed) ||
                       ends_with(column.name, ":token_seq");
    if (separator != ' ' || column.has_lists) column.list_separator = separator;
    return;
  }
}

void describe_numbers(Column& column, const std::vector<std::string_view>& values) {
  constexpr size_t shortest_count = 4;
  column.counts_up = values.size() >= shortest_count;
  for (size_t row = 0; row < values.size(); ++row) {
    const double number = parse_real(values[row]).value_or(0);
    column.largest = std::max(column.largest, number);
    column.counts_up &= parse_real(values[0]) == number - double(row);
  }
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain =
      ascii_lower(name.substr(0, std::min(name.find(":token"), name.find(":float"))));
  const auto is_punctuation = [](char byte) { return contains(" _-.#()", byte); };
  plain.erase(std::remove_if(plain.begin(), plain.end(), is_punctuation), plain.end());
  return plain;
}

ColumnName meaning_of(std::string_view name) {
  const std::string plain = plain_name(name);
  if (name.empty() || starts_with(plain, "unnamed:")) return {Role::unnamed, "", false};
  if (role_of(plain) != Role::unknown) return {role_of(plain), plain, ends_with(plain, "id")};
  for (const std::string_view ending : id_endings) {
    if (!ends_with(plain, ending)) continue;
    const std::string stem = plain.substr(0, plain.size() - ending.size());
    // A "review_id" holds no review, and a "zip_code" or an "event_id" may be anything.
    const Role role = role_of(stem);
    return {role == Role::other    ? Role::unknown
            : role > Role::feature ? Role::id
                                   : role,
            stem, true};
  }
  for (const std::string_view ending : other_endings) {
    const std::string stem = plain.substr(0, plain.size() - std::min(plain.size(), ending.size()));
    if (!ends_with(plain, ending) || role_of(stem) == Role::unknown) continue;
    return {ending != "s" && role_of(stem) > Role::feature ? Role::label : role_of(stem), stem,
            false};
  }
  return {Role::unknown, plain, false};
}

Kind kind_of(std::string_view value) {
  if (parse_integer<uint64_t>(value)) return Kind::whole_number;
  if (std::none_of(value.begin(), value.end(), is_digit)) return Kind::word;
  std::string pointed(value);
  std::replace(pointed.begin(), pointed.end(), ',', '.');
  return parse_real(pointed) ? Kind::number : Kind::has_digit;
}

int truth_of(std::string_view value) {
  if (value.size() == 1 && is_digit(value[0])) return value[0] <= '1' ? value[0] - '0' : -1;
  const std::string word = ascii_lower(value);
  if (is_among(word, " false no 0.0 ")) return 0;
  return is_among(word, " true yes 1.0 ") ? 1 : -1;
}

bool is_missing(std::string_view value) {
  if (value.empty()) return true;
  return value.size() <= longest_missing && !is_digit(value.back()) &&
         is_among(ascii_lower(value), " na n/a #n/a <na> nan null none \\n ");
}

Column describe_column(std::string_view name, const std::vector<std::string_view>& values) {
  Column column;
  column.name = name;
  if (values.empty()) return column;
  std::vector<Kind> kinds;
  for (const std::string_view value : values) {
    if (!is_missing(value)) kinds.push_back(kind_of(value));
    column.word_count += words_in(value) / double(values.size());
  }
  std::sort(kinds.begin(), kinds.end());
  if (kinds.empty()) return column;
  column.kind = kinds[kinds.size() / 10];
  column.has_numbers = kinds[kinds.size() / 2] >= Kind::number;

  const auto nearly_all = [&](auto test) {
    return 10 * size_t(std::count_if(values.begin(), values.end(), test)) >= 9 * kinds.size();
  };
  const auto is_flag = [](std::string_view value) { return truth_of(value) >= 0; };
  column.has_flags = std::all_of(values.begin(), values.end(), is_flag);
  column.has_false = std::any_of(values.begin(), values.end(),
                                 [](std::string_view value) { return truth_of(value) == 0; });
  column.has_times = nearly_all(looks_like_time);
  column.has_compact_dates = nearly_all(parse_compact_date);
  const std::set<std::string_view> different(values.begin(), values.end());
  column.repeats = different.size() < values.size();
  if (column.has_numbers) describe_numbers(column, values);
  if (!column.has_numbers && !column.has_times) find_lists(column, different);
  return column;
}

std::vector<std::string_view> list_in(std::string_view value, char separator) {
  const bool is_bracketed = starts_with(value, "[") && ends_with(value, "]");
  if (!is_bracketed) return parts_of(value, separator);
  std::vector<std::string_view> parts = parts_of(value.substr(1, value.size() - 2), separator);
  for (std::string_view& part : parts) {
    const bool is_quoted = part.size() > 2 && contains("'\"", part[0]) && part.back() == part[0];
    if (is_quoted) part = part.substr(1, part.size() - 2);
  }
  return parts;
}

}  // namespace command
