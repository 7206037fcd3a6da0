// Which terms a view keeps.
#pragma once

#include <cstdint>

#include "log/axis.hpp"
#include "log/log.hpp"

namespace lorank {

// Whether the options, or their defaults, can leave out any column of this log.
bool prunes(const Log& log, const lorank_view_options& options);

// Refuses a log of text whose words are mostly whole phrases, as in Thai.
[[nodiscard]] Status check_segmented(const Log& log, lorank_error* error);

// Marks the words of a caller's list as left out. It needs the Unicode tables, so a view reaches it
// through a pointer, and a linker can drop them from a program that gives no list.
void mark_stop_words(lorank_text list, uint32_t tokens, const Axis& columns,
                     uint32_t* document_counts);
using MarkStopWords = decltype(&mark_stop_words);

// Writes the columns to keep, in order, and returns their count. `document_counts` has each
// column's, and is spent. `document_count` leaves out empty documents. `mark_list` may be null if
// there are no stop words.
uint32_t choose_terms(const Log& log, const lorank_view_options& options, MarkStopWords mark_list,
                      const Axis& columns, uint32_t* document_counts, uint32_t document_count,
                      uint32_t* kept);

}  // namespace lorank
