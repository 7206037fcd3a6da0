// Which terms a view keeps.
#pragma once

#include <cstdint>

#include "log/axis.hpp"
#include "log/entries.hpp"
#include "log/log.hpp"

namespace lorank {

// Refuses a log of text whose words are mostly whole phrases, as in Thai.
[[nodiscard]] Status check_segmented(const Log& log, lorank_error* error);

// Marks the words of a caller's list as left out. It needs the Unicode tables, so a view reaches it
// through a pointer, and a linker can drop them from a program that gives no list.
void mark_stop_words(Steps& steps, lorank_text list, uint32_t tokens, const Axis& columns,
                     uint32_t* document_counts);
using MarkStopWords = decltype(&mark_stop_words);

class Pruning {
 public:
  // `mark_list` may be null if there are no stop words.
  Pruning(const Log& log, const lorank_view_options& options, MarkStopWords mark_list);

  // Whether the options, or their defaults, can leave out any column.
  bool applies() const {
    return has_text_ || min_documents_ > 0 || max_share_ > 0 || max_terms_ > 0 ||
           stop_words_.size > 0;
  }

  void prune(Steps& steps, Axis& columns, Entries& entries);
  uint32_t pruned_count() const { return pruned_count_; }

 private:
  void mark_by_counts(Steps& steps, const Axis& columns, uint32_t* document_counts) const;
  void mark_surplus(Steps& steps, const Axis& columns, uint32_t* document_counts);

  bool has_text_;
  bool keeps_english_;
  uint32_t tokens_;
  uint32_t min_documents_;
  float max_share_;
  uint32_t max_terms_;
  lorank_text stop_words_;
  MarkStopWords mark_list_;
  uint32_t document_count_ = 0;  // Without empty ones.
  uint32_t spared_count_ = 0;
  uint32_t rival_count_ = 0;  // The other terms that are left to compete for `max_terms_`.
  uint32_t kept_count_ = 0;
  uint32_t pruned_count_ = 0;
};

}  // namespace lorank
