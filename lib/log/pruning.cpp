#include "log/pruning.hpp"

#include <algorithm>

#include "log/merge_sort.hpp"
#include "log/words.hpp"

namespace lorank {
namespace {

// The defaults need no list of words, so they suit any language. A term of one document links it to
// no other, and a term of most documents tells none apart.
constexpr uint32_t default_min_documents = 2;
constexpr float default_max_share = LORANK_PRUNING_PERCENT / 100.0F;
constexpr uint32_t default_max_terms = 100000;

// In place of the document count of a term that is left out.
constexpr uint32_t pruned = LORANK_NONE;

// The line of a list of words that begins at a place, without its comment. Published lists begin
// those with "|" or "#", but "c#" and "#tag" may be words.
lorank_text line_at(lorank_text list, uint32_t begin) {
  const auto is_blank = [&](uint32_t place) {
    return place >= list.size || static_cast<uint8_t>(list.bytes[place]) <= ' ';
  };
  uint32_t end = begin;
  for (; end < list.size && list.bytes[end] != '\n'; ++end) {
    const char byte = list.bytes[end];
    if (end > begin && !is_blank(end - 1)) continue;
    if (byte == '|' || (byte == '#' && (is_blank(end + 1) || list.bytes[end + 1] == '#'))) break;
  }
  return {list.bytes + begin, end - begin};
}

// The blocks of Thai and Lao, of Burmese, and of Khmer.
bool is_unspaced(char32_t character) {
  return character - 0xE00 < 0x100 || character - 0x1000 < 0xA0 || character - 0x1780 < 0x80;
}

}  // namespace

void mark_stop_words(Steps& steps, lorank_text list, uint32_t tokens, const Axis& columns,
                     uint32_t* document_counts) {
  steps.for_each(list.size, columns.cost_of_find() / 2, [&](uint32_t begin) {
    if (begin > 0 && list.bytes[begin - 1] != '\n') return;
    lorank_text word;
    for (Words words(line_at(list, begin), tokens); words.next(word);) {
      const uint32_t column = columns.find(word);
      if (column != LORANK_NONE) document_counts[column] = pruned;
    }
  });
}

Status check_segmented(const Log& log, lorank_error* error) {
  const bool splits_words =
      log.options.tokens == LORANK_WORDS || log.options.tokens == LORANK_PROSE;
  if (log.notes.has_text == 0 || !splits_words) return LORANK_OK;
  uint32_t unspaced_count = 0;
  for (uint32_t slot = 0; slot < log.ids.slot_count(LORANK_ITEMS); ++slot) {
    char bytes[longest_character];
    const char* next = bytes;
    const uint32_t size = log.ids.read(LORANK_ITEMS, slot, bytes, sizeof bytes);
    if (size > 0 && is_unspaced(read_character(next, bytes + size))) {
      unspaced_count += log.ids.event_count(LORANK_ITEMS, slot);
    }
  }
  if (unspaced_count <= log.count / 2) return LORANK_OK;
  return fail(
      error, LORANK_UNSUPPORTED,
      "Thai, Lao, Khmer and Burmese text must be segmented first; then set tokens to spaces");
}

Pruning::Pruning(const Log& log, const lorank_view_options& options, MarkStopWords mark_list)
    : has_text_(log.notes.has_text != 0),
      keeps_english_(options.keep_english != 0),
      tokens_(log.options.tokens),
      min_documents_(options.min_documents),
      max_share_(options.max_share),
      max_terms_(options.max_terms == 0 && has_text_ ? default_max_terms : options.max_terms),
      stop_words_(options.stop_words),
      mark_list_(mark_list) {}

void Pruning::mark_by_counts(Steps& steps, const Axis& columns, uint32_t* document_counts) const {
  // In a smaller corpus the counts say little.
  const bool has_defaults = has_text_ && document_count_ >= LORANK_PRUNING_DOCUMENTS &&
                            columns.count() >= LORANK_PRUNING_TERMS;
  const auto setting = [&](auto given, auto by_default, decltype(given) no_limit) {
    return given > 0 ? given : has_defaults ? by_default : no_limit;
  };
  const uint32_t least = setting(min_documents_, default_min_documents, 0);
  const float most =
      setting(max_share_, default_max_share, 1) * static_cast<float>(document_count_);
  steps.for_each(columns.count(), 1, [&](uint32_t column) {
    uint32_t& count = document_counts[column];
    if (count < least || static_cast<float>(count) > most) count = pruned;
  });
}

// Keeps those in the most documents and, of equals, the first.
void Pruning::mark_surplus(Steps& steps, const Axis& columns, uint32_t* document_counts) {
  uint32_t* const rivals = columns.scratch(1);
  steps.for_each(columns.count(), 1, [&](uint32_t column) {
    if (columns.is_spared(column)) {
      ++spared_count_;
    } else if (document_counts[column] != pruned) {
      rivals[rival_count_++] = column;
    }
  });
  const uint32_t room = max_terms_ - std::min(max_terms_, spared_count_);
  steps.nest(rival_count_ > room ? 1 : 0, [&](uint32_t) {
    merge_sort(steps, rivals, columns.scratch(2), rival_count_, 1,
               [=](uint32_t a, uint32_t b) { return document_counts[a] > document_counts[b]; });
    steps.for_each(rival_count_ - room, 1,
                   [&](uint32_t at) { document_counts[rivals[room + at]] = pruned; });
  });
}

void Pruning::prune(Steps& steps, Axis& columns, Entries& entries) {
  uint32_t* const counts = columns.scratch(0);
  steps.for_each(columns.count(), 1, [&](uint32_t column) { counts[column] = 0; });
  entries.count_rows(steps, counts, document_count_);
  mark_by_counts(steps, columns, counts);
  if (mark_list_ != nullptr) mark_list_(steps, stop_words_, tokens_, columns, counts);
  steps.for_each(has_text_ && !keeps_english_ ? columns.count() : 0, 16, [&](uint32_t column) {
    if (counts[column] != pruned && is_english_word(columns.id(column))) counts[column] = pruned;
  });
  if (max_terms_ > 0) mark_surplus(steps, columns, counts);

  uint32_t* const kept = columns.scratch(1);
  steps.for_each(columns.count(), 1, [&](uint32_t column) {
    if (counts[column] != pruned || columns.is_spared(column)) {
      kept[kept_count_++] = column;
    } else {
      ++pruned_count_;
    }
  });
  columns.renumber(steps, kept, kept_count_);
  entries.rearrange(steps, nullptr, columns.scratch(2));
}

}  // namespace lorank
