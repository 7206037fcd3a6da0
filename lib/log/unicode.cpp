#include "log/unicode.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/order.hpp"

namespace lorank {
namespace {

// Every `stride`th character from `first` to `first + span` is a capital, `shift` before its small
// letter.
struct CaseRun {
  uint32_t first : 20;
  uint32_t span : 10;
  uint32_t stride : 2;
  int32_t shift;
};

// With a `mark` of 0, the composite is just another code for the base.
struct Composition {
  char16_t composite;
  char16_t base;
  char16_t mark;
};

// Each of kind_runs is its first character times 256, plus its kind. by_parts has the places of the
// compositions, in the order of their bases and marks.
#include "log/unicode_tables.inc"

const Composition* parts_of(char32_t character, const Composition* table, uint32_t count) {
  const uint32_t place =
      lower_bound(count, [&](uint32_t at) { return char32_t{table[at].composite} < character; });
  return place < count && char32_t{table[place].composite} == character ? &table[place] : nullptr;
}

// Syllables are numbered by their lead, their vowel and their tail, if any. Otherwise this gives 0.
char32_t hangul_syllable(char32_t start, char32_t letter) {
  constexpr uint32_t leads = 19, vowels = 21, tails = 28, first_syllable = 0xAC00;
  const uint32_t lead = start - 0x1100, vowel = letter - 0x1161, tail = letter - 0x11A7;
  if (lead < leads && vowel < vowels) return first_syllable + (lead * vowels + vowel) * tails;
  const uint32_t syllable = start - first_syllable;
  const bool is_open = syllable < leads * vowels * tails && syllable % tails == 0;
  return is_open && tail > 0 && tail < tails ? start + tail : 0;
}

char32_t composite_of(char32_t base, char32_t next, bool fully) {
  if (kind_of(next) < Kind::mark) return hangul_syllable(base, next);
  const uint32_t place = lower_bound(std::size(by_parts), [&](uint32_t at) {
    const Composition& entry = compositions[by_parts[at]];
    return std::pair<char32_t, char32_t>(entry.base, entry.mark) < std::pair(base, next);
  });
  const auto joins = [&](const Composition& entry) {
    return char32_t{entry.base} == base && char32_t{entry.mark} == next;
  };
  if (place < std::size(by_parts) && joins(compositions[by_parts[place]])) {
    return compositions[by_parts[place]].composite;
  }
  if (!fully) return 0;
  const Composition* const excluded =
      std::find_if(std::begin(exclusions), std::end(exclusions), joins);
  return excluded == std::end(exclusions) ? 0 : excluded->composite;
}

// Marks of different ranks mean the same in either order. Any other character has rank 0.
int rank_of(char32_t character) {
  return std::max(static_cast<int>(kind_of(character)) - static_cast<int>(Kind::mark), 0);
}

}  // namespace

char32_t read_beyond_ascii(const char*& next, const char* end) {
  const auto lead = static_cast<uint8_t>(*next++);
  const int following = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  if (lead < 0xC0 || lead > 0xF4 || end - next < following) return not_a_character;
  char32_t character = lead & (0x3F >> following);
  for (int place = 0; place < following; ++place) {
    if ((next[place] & 0xC0) != 0x80) return not_a_character;
    character = character << 6 | (next[place] & 0x3F);
  }
  const char32_t least = following == 1 ? 0x80 : following == 2 ? 0x800 : 0x10000;
  const bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
  if (character < least || character >= not_a_character || is_surrogate) return not_a_character;
  next += following;
  return character;
}

void write_character(char32_t character, char*& next) {
  int following = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  const uint32_t lead = following == 0 ? 0 : 0xFF80 >> following;
  *next++ = static_cast<char>(lead | character >> 6 * following);
  while (following-- > 0) *next++ = static_cast<char>(0x80 | (character >> 6 * following & 0x3F));
}

Kind kind_of(char32_t character) {
  if ((character | 0x20) - 'a' < 26) return Kind::letter;
  if (character == ' ') return Kind::space;
  const uint32_t after = lower_bound(
      std::size(kind_runs), [&](uint32_t run) { return kind_runs[run] >> 8 <= character; });
  return static_cast<Kind>(kind_runs[after - 1] & 0xFF);
}

char32_t lower_case(char32_t character) {
  if (character < 0x80) return character - 'A' < 26 ? character | 0x20 : character;
  const uint32_t after = lower_bound(
      std::size(case_runs), [&](uint32_t run) { return case_runs[run].first <= character; });
  const CaseRun run = case_runs[after - 1];
  const uint32_t offset = character - run.first;
  return offset <= run.span && offset % run.stride == 0 ? character + run.shift : character;
}

// Only a base decomposes further, so the marks come off from the last to the first.
uint32_t decompose(char32_t character, char32_t* parts) {
  uint32_t count = 0;
  while (character >= compositions[0].composite) {
    const Composition* found = parts_of(character, compositions, std::size(compositions));
    if (found == nullptr) found = parts_of(character, exclusions, std::size(exclusions));
    if (found == nullptr) break;
    if (found->mark != 0) parts[count++] = found->mark;
    character = found->base;
  }
  parts[count++] = character;
  std::reverse(parts, parts + count);
  return count;
}

// The algorithm of Unicode's annex 15: sort each letter's marks, and then join those that are not
// blocked by an earlier mark of the same rank.
uint32_t compose(char32_t* characters, uint32_t count, bool fully) {
  for (uint32_t next = 1; next < count; ++next) {
    const int rank = rank_of(characters[next]);
    for (uint32_t at = next; rank > 0 && at > 0 && rank_of(characters[at - 1]) > rank; --at) {
      std::swap(characters[at - 1], characters[at]);
    }
  }
  uint32_t kept = std::min(count, uint32_t{1});
  for (uint32_t next = 1, base = 0; next < count; ++next) {
    const char32_t character = characters[next];
    const int rank = rank_of(character);
    const bool blocked = kept != base + 1 && rank_of(characters[kept - 1]) >= rank;
    const char32_t composite = blocked ? 0 : composite_of(characters[base], character, fully);
    if (composite != 0) {
      characters[base] = composite;
    } else {
      if (rank == 0) base = kept;
      characters[kept++] = character;
    }
  }
  return kept;
}

}  // namespace lorank
