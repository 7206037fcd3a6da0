#include "log/words.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/order.hpp"
#include "log/markup.hpp"

namespace lorank {
namespace {

// In alphabetical order. It has the halves of "isn't" and "we'll", as an apostrophe ends a word.
constexpr std::string_view english =
    "about above after again against all almost along already also although always am among an and "
    "another any are aren around as at be because been before being below between both but by can "
    "cannot could couldn did didn do does doesn doing don down during each either else even ever "
    "every few for from further had hadn has hasn have haven having he her here hers herself him "
    "himself his how however if in into is isn it its itself just let ll many may me might more "
    "most much must my myself neither never no nor not now of off often on once one only onto or "
    "other others our ours ourselves out over own per re same shall she should shouldn since so "
    "some still such than that the their theirs them themselves then there therefore these they "
    "this those though through thus to too toward towards under until up upon us ve very was wasn "
    "we were weren what when where whether which while who whom whose why will with within without "
    "would wouldn yet you your yours yourself yourselves";

// The word that has this byte, or that ends just before it.
std::string_view english_word_at(size_t place) {
  size_t begin = place;
  while (begin > 0 && english[begin - 1] != ' ') --begin;
  while (place < english.size() && english[place] != ' ') ++place;
  return {english.data() + begin, place - begin};
}

constexpr char32_t sigma = 0x3C3;
constexpr char32_t final_sigma = 0x3C2;

}  // namespace

Status check_tokens(uint32_t tokens, lorank_error* error) {
  return require(tokens <= LORANK_PROSE, "the rule for splitting text is unknown", error);
}

Status check_text(lorank_text text, uint32_t index, lorank_error* error) {
  LORANK_TRY(require(text.bytes != nullptr || text.size == 0, "a text is NULL", error));
  for (const char *next = text.bytes, *const end = next + text.size; next != end;) {
    if (read_character(next, end) != not_a_character) continue;
    const Status status =
        fail(error, LORANK_BAD_ARGUMENT, "a text is not UTF-8 at byte {}", next - 1 - text.bytes);
    if (error != nullptr) error->index = index;
    return status;
  }
  return LORANK_OK;
}

// What a character does under this rule: a space ends a run, and a format character is skipped.
Kind Words::role_of(char32_t character) const {
  const Kind kind = kind_of(character);
  if (tokens_ == LORANK_WORDS_V1) {
    if (kind >= Kind::letter || kind == Kind::selector) return Kind::letter;
    return kind == Kind::ideograph || character - '0' < 10 ? kind : Kind::space;
  }
  if (kind == Kind::selector) return Kind::format;
  if (kind == Kind::unspaced) return Kind::letter;
  if (tokens_ == LORANK_SPACES) return kind == Kind::ideograph ? Kind::letter : kind;
  return kind == Kind::other ? Kind::space : kind;
}

// Whether a character, which follows a run of this length, shows that the run began a link.
bool Words::is_link(char32_t character, uint32_t length) const {
  if (character == ':') return end_ - next_ >= 2 && next_[0] == '/' && next_[1] == '/';
  const auto is_w = [](char32_t letter) { return (letter | 0x20) == 'w'; };
  return character == '.' && length == 3 && std::all_of(characters_, characters_ + length, is_w);
}

// Reads up to the next space into characters_, decomposed. A run that is too long has length 0.
Words::Run Words::read_run() {
  Run run;
  uint32_t length = 0;  // With any joiners at the end, which are no part of the run.
  while (next_ != end_ && !run.is_ideograph) {
    const char* const start = next_;
    const bool is_escaped = *next_ == '&' && tokens_ == LORANK_PROSE;
    const char32_t character =
        is_escaped ? read_unescaped(next_, end_) : read_character(next_, end_);
    const Kind role = role_of(character);
    if (role == Kind::space && tokens_ == LORANK_PROSE) {
      if (character == '<') skip_tag(next_, end_);
      if (is_link(character, length)) {
        skip_link(next_, end_);
        return {};
      }
    }
    if (role == Kind::ideograph && length > 0) next_ = start;
    if (role == Kind::space || next_ == start) break;
    if (role == Kind::format || (role == Kind::joiner && length == 0) || length > longest) continue;
    if (character < 0x80) {
      characters_[length++] = character;
    } else {
      length += decompose(character, characters_ + length);
      run.is_ascii = false;
    }
    if (role != Kind::joiner) run.length = length;
    run.has_letter |= role == Kind::letter;
    run.has_digit |= role == Kind::digit;
    run.is_ideograph = role == Kind::ideograph;
  }
  return length > longest ? Run{} : run;
}

// Puts a run into lower case and NFC, and returns its new length.
uint32_t Words::normalise(const Run& run) {
  const bool is_old = tokens_ == LORANK_WORDS_V1;
  const uint32_t length = run.is_ascii ? run.length : compose(characters_, run.length, is_old);
  bool had_capital = false;
  for (uint32_t place = 0; place < length; ++place) {
    const char32_t small = lower_case(characters_[place]);
    had_capital |= std::exchange(characters_[place], small) != small;
  }
  // Some small letters join an accent that their capitals cannot.
  return had_capital && !run.is_ascii && !is_old ? compose(characters_, length, false) : length;
}

lorank_text Words::spell(uint32_t length) {
  char* next = bytes_;
  for (uint32_t place = 0; place < length; ++place) {
    char32_t character = characters_[place];
    // One Greek capital has two small forms, and its place in the word picks one.
    if ((character == sigma || character == final_sigma) && tokens_ != LORANK_WORDS_V1) {
      character = place + 1 == length ? final_sigma : sigma;
    }
    write_character(character, next);
  }
  return {bytes_, static_cast<uint32_t>(next - bytes_)};
}

bool Words::next(lorank_text& word) {
  while (next_ != end_) {
    const Run run = read_run();
    const uint32_t length = normalise(run);
    const bool is_word = tokens_ == LORANK_SPACES
                             ? run.has_letter || run.has_digit
                             : run.is_ideograph || (run.has_letter && length >= 2);
    if (!is_word) continue;
    word = spell(length);
    return true;
  }
  return false;
}

bool is_english_word(lorank_text word) {
  const std::string_view wanted(word.bytes, word.size);
  return wanted == english_word_at(lower_bound(english.size(), [&](uint32_t place) {
           return english_word_at(place) < wanted;
         }));
}

}  // namespace lorank
