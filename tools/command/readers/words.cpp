#include "readers/words.hpp"

#include <utf8proc.h>

#include <utility>

#include "readers/text.hpp"

namespace command {
namespace {

// With the halves of "isn't" and "we'll", since an apostrophe ends a word.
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

bool is_ideograph(int32_t character) {
  return (character >= 0x3400 && character <= 0x9FFF) ||
         (character >= 0x20000 && character <= 0x3FFFF);
}

// Or a mark on one.
bool is_letter(int32_t character) {
  if (character < 0x80) return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
  const utf8proc_category_t category = utf8proc_category(character);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ME;
}

void add_words(std::string_view text, Names& names) {
  std::string word;
  for (Words words(text); words.next(word);) names.add(word);
}

}  // namespace

bool Words::next(std::string& word) {
  while (!rest_.empty()) {
    word.clear();
    size_t length = 0;
    bool has_letter = false;
    for (std::string_view ahead = rest_; !ahead.empty(); rest_ = ahead, ++length) {
      const int32_t character = take_character(ahead);
      if (is_ideograph(character)) {
        if (length > 0) break;
        append_character(word, character);
        rest_ = ahead;
        return true;
      }
      const bool letter = is_letter(character);
      if (!letter && (character < '0' || character > '9')) {
        rest_ = ahead;
        break;
      }
      has_letter |= letter;
      if (character < 0x80) {
        word += static_cast<char>(character | 0x20);  // Digits have that bit already.
      } else {
        append_character(word, utf8proc_tolower(character));
      }
    }
    if (has_letter && length >= 2) return true;
  }
  return false;
}

Names english_stop_words() {
  Names names;
  add_words(english, names);
  return names;
}

Names read_words(Lines& lines) {
  Names names;
  for (std::string_view line; lines.next(line);) add_words(line, names);
  return names;
}

void Documents::add(std::string_view id, std::string_view text) {
  count_words(data_.rows.add(id), text);
}

void Documents::add(uint64_t number, std::string_view text) {
  numbers_.append(std::to_string(number));
  count_words(numbers_.size() - 1, text);
}

void Documents::count_words(uint32_t row, std::string_view text) {
  std::string word;
  for (Words words(text); words.next(word);) {
    if (stop_words_.find(word) != LORANK_NONE) continue;
    const uint32_t term = data_.columns.add(word);
    counts_.resize(data_.columns.size());
    if (counts_[term]++ == 0) terms_.push_back(term);
  }
  for (const uint32_t term : terms_) entries_.add(row, term, std::exchange(counts_[term], 0));
  terms_.clear();
}

Dataset Documents::finish() {
  for (uint32_t row = 0; row < numbers_.size(); ++row) data_.rows.add(numbers_[row]);
  data_.format = Format::text;
  data_.has_row_ids = numbers_.size() == 0;
  data_.matrix = Matrix(entries_, data_.rows.size(), data_.columns.size());
  return std::move(data_);
}

}  // namespace command
