// A cell is read with no regard to the others of its column, so an item has the same features
// whichever rows stand beside it, and in whatever order.
#include "log/cells.hpp"

#include <algorithm>
#include <cfloat>
#include <cstring>
#include <string_view>

#include "core/random.hpp"
#include "log/headings.hpp"
#include "log/numbers.hpp"
#include "log/words.hpp"
#include "model/checksum.hpp"

namespace lorank {
namespace {

using std::string_view;
using namespace std::string_view_literals;
using Add = FunctionRef<bool(lorank_text, float)>;

string_view between(const char* begin, const char* end) {
  return {begin, static_cast<size_t>(end - begin)};
}

lorank_text as_text(string_view text) { return {text.data(), static_cast<uint32_t>(text.size())}; }

// Without the spaces around it, and the brackets and quotes of a list that a program printed.
string_view bare(string_view text) {
  const auto is_wrapping = [](char byte) {
    constexpr string_view wrapping = " \t\r\n[]{}'\"";
    return std::count(wrapping.begin(), wrapping.end(), byte) > 0;
  };
  while (!text.empty() && is_wrapping(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_wrapping(text.back())) text.remove_suffix(1);
  return text;
}

uint64_t hash_of(string_view text, uint64_t hash = 0) {
  for (const char byte : text) hash = mix(hash + static_cast<uint8_t>(ascii_lower(byte)));
  return hash;
}

// A feature that belongs to one column is named by a hash, after a byte that starts no word.
bool add_hashed(uint64_t hash, float weight, Add add) {
  char name[1 + sizeof hash] = {' '};
  std::memcpy(name + 1, &hash, sizeof hash);
  return add({name, sizeof name}, weight);
}

std::optional<double> read_amount(string_view cell) {
  const uint64_t hash = hash_of(cell);
  if (hash == hash_of("true"sv) || hash == hash_of("yes"sv)) return 1;
  if (hash == hash_of("false"sv) || hash == hash_of("no"sv)) return 0;
  return read_number(cell);
}

// A number is in six ranges, each a quarter of the last, from a factor of 16 wide to 0.4%. The
// nearer two numbers are, the more of those they share, and together they weigh as much as one tag.
bool add_amount(uint64_t column, double amount, Add add) {
  constexpr uint32_t widest_shift = 25;
  constexpr uint32_t range_count = 6;
  constexpr float weight = 0.408F;  // One over the root of that.
  constexpr auto largest = static_cast<double>(FLT_MAX);
  const auto narrow = static_cast<float>(std::clamp(amount, -largest, largest));
  for (uint32_t range = 0; narrow != 0 && range < range_count; ++range) {
    const uint32_t leading_bits = load<uint32_t>(&narrow) >> (widest_shift - 2 * range);
    if (!add_hashed(mix(mix(column + range) + leading_bits), weight, add)) return false;
  }
  return true;
}

bool add_tags(uint64_t column, string_view cell, Add add) {
  const char* const end = cell.data() + cell.size();
  for (const char* next = cell.data(); next != end;) {
    const char* const stop = std::find_if(
        next, end, [](char byte) { return byte == '|' || byte == ',' || byte == ';'; });
    const string_view tag = bare(between(next, stop));
    if (!tag.empty() && !add_hashed(hash_of(tag, mix(column)), 1, add)) return false;
    next = stop == end ? end : stop + 1;
  }
  return true;
}

}  // namespace

bool for_each_feature(lorank_text text, uint32_t tokens, Add add) {
  const char* const end = text.bytes + text.size;
  const char* const tab = std::find(text.bytes, end, '\t');
  const string_view name = between(text.bytes, tab);
  const string_view cell = bare(between(tab == end ? end : tab + 1, end));
  const lorank_heading heading = heading_of(as_text(name));
  if (heading.role != LORANK_LABEL_COLUMN && heading.role != LORANK_TEXT_COLUMN) {
    const bool has_codes = heading.role == LORANK_FEATURE_COLUMN || heading.names_id != 0;
    const std::optional<double> amount = has_codes ? std::nullopt : read_amount(cell);
    if (amount) return add_amount(hash_of(name), *amount, add);
    if (!add_tags(hash_of(name), cell, add)) return false;
  }
  // Any column may hold prose, and tags that share a word are alike too.
  lorank_text word;
  for (Words words(as_text(cell), tokens); words.next(word);) {
    if (!add(word, 1)) return false;
  }
  return true;
}

}  // namespace lorank
