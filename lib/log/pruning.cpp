#include "log/pruning.hpp"

#include <algorithm>

#include "core/order.hpp"
#include "log/words.hpp"

namespace lorank {
namespace {

// The defaults need no list of words, so they suit any language. A term of one document links it to
// no other, and a term of most documents tells none apart.
constexpr uint32_t default_min_documents = 2;
constexpr float default_max_share = 0.5F;
constexpr uint32_t default_max_terms = 100000;

// In a smaller corpus those counts say little, and the first two do not apply.
constexpr uint32_t least_pruned_documents = 50;
constexpr uint32_t least_pruned_terms = 1000;

// In place of the document count of a term that is left out.
constexpr uint32_t pruned = LORANK_NONE;

// Takes the first line off a list of words, and returns it without its comment. Published lists
// begin those with "|" or "#", but "c#" and "#tag" may be words.
lorank_text take_line(lorank_text& list) {
  const auto is_blank = [&](uint32_t place) {
    return place >= list.size || static_cast<uint8_t>(list.bytes[place]) <= ' ';
  };
  lorank_text line = {list.bytes, 0};
  uint32_t size = 0;
  for (bool is_comment = false; size < list.size;) {
    const char byte = list.bytes[size];
    is_comment |=
        (size == 0 || is_blank(size - 1)) &&
        (byte == '|' || (byte == '#' && (is_blank(size + 1) || list.bytes[size + 1] == '#')));
    line.size += is_comment ? 0 : 1;
    ++size;
    if (byte == '\n') break;
  }
  list = {list.bytes + size, list.size - size};
  return line;
}

void mark_word(lorank_text word, const Axis& columns, uint32_t* document_counts) {
  const uint32_t column = columns.find(word);
  if (column != LORANK_NONE) document_counts[column] = pruned;
}

void mark_english(const Axis& columns, uint32_t* document_counts) {
  const lorank_text list = english_words();
  for (uint32_t begin = 0, end = 0; begin < list.size; begin = ++end) {
    while (end < list.size && list.bytes[end] != ' ') ++end;
    mark_word({list.bytes + begin, end - begin}, columns, document_counts);
  }
}

// The blocks of Thai and Lao, of Burmese, and of Khmer.
bool is_unspaced(char32_t character) {
  return character - 0xE00 < 0x100 || character - 0x1000 < 0xA0 || character - 0x1780 < 0x80;
}

// Keeps those in the most documents and, of equals, the first. `spare` has room for all.
void mark_surplus(uint32_t room, const Axis& columns, uint32_t* document_counts, uint32_t* spare) {
  uint32_t count = 0;
  for (uint32_t column = 0; column < columns.count(); ++column) {
    if (columns.is_listed(column)) {
      room -= std::min(room, uint32_t{1});
    } else if (document_counts[column] != pruned) {
      spare[count++] = column;
    }
  }
  if (count <= room) return;
  heap_sort(spare, count, [=](uint32_t a, uint32_t b) {
    return document_counts[a] != document_counts[b] ? document_counts[a] > document_counts[b]
                                                    : a < b;
  });
  for (uint32_t place = room; place < count; ++place) document_counts[spare[place]] = pruned;
}

}  // namespace

void mark_stop_words(lorank_text list, uint32_t tokens, const Axis& columns,
                     uint32_t* document_counts) {
  while (list.size > 0) {
    lorank_text word;
    for (Words words(take_line(list), tokens); words.next(word);)
      mark_word(word, columns, document_counts);
  }
}

bool prunes(const Log& log, const lorank_view_options& options) {
  return log.notes.has_text != 0 || options.min_documents > 0 || options.max_share > 0 ||
         options.max_terms > 0 || options.stop_words.size > 0;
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

uint32_t choose_terms(const Log& log, const lorank_view_options& options, MarkStopWords mark_list,
                      const Axis& columns, uint32_t* document_counts, uint32_t document_count,
                      uint32_t* kept) {
  const bool has_defaults = log.notes.has_text != 0 && document_count >= least_pruned_documents &&
                            columns.count() >= least_pruned_terms;
  const auto setting = [&](auto given, auto by_default, decltype(given) no_limit) {
    return given > 0 ? given : has_defaults ? by_default : no_limit;
  };
  const uint32_t min_documents = setting(options.min_documents, default_min_documents, 0);
  const float max_documents =
      setting(options.max_share, default_max_share, 1) * static_cast<float>(document_count);
  for (uint32_t column = 0; column < columns.count(); ++column) {
    uint32_t& count = document_counts[column];
    if (count < min_documents || static_cast<float>(count) > max_documents) count = pruned;
  }
  if (mark_list != nullptr)
    mark_list(options.stop_words, log.options.tokens, columns, document_counts);
  if (log.notes.has_text != 0 && options.keep_english == 0) mark_english(columns, document_counts);
  const uint32_t usual_room = log.notes.has_text != 0 ? default_max_terms : UINT32_MAX;
  mark_surplus(options.max_terms > 0 ? options.max_terms : usual_room, columns, document_counts,
               kept);

  uint32_t kept_count = 0;
  for (uint32_t column = 0; column < columns.count(); ++column) {
    if (document_counts[column] != pruned || columns.is_listed(column)) kept[kept_count++] = column;
  }
  return kept_count;
}

}  // namespace lorank
