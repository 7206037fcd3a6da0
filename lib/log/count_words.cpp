// From raw text to counts of a topic model's own terms.
#include <functional>

#include "core/arguments.hpp"
#include "core/order.hpp"
#include "log/words.hpp"
#include "model/ids.hpp"
#include "model/model.hpp"

namespace lorank {
namespace {

// Writes a text's terms, rising, with the count of each. Returns how many there are.
uint32_t count_words(const Model& model, lorank_text text, uint32_t* terms, float* counts,
                     uint64_t& unknown_count) {
  uint32_t word_count = 0;
  lorank_text word;
  for (Words words(text, model.tokens); words.next(word);) {
    const uint32_t term = find_row(model, LORANK_ITEMS, key_of(word), &word);
    if (term < model.items.count) {
      terms[word_count++] = term;
    } else if (!is_english_word(word)) {
      ++unknown_count;
    }
  }
  heap_sort(terms, word_count, std::less<>());
  uint32_t term_count = 0;
  for (uint32_t first = 0, next = 0; first < word_count; first = next) {
    while (next < word_count && terms[next] == terms[first]) ++next;
    terms[term_count] = terms[first];
    counts[term_count++] = static_cast<float>(next - first);
  }
  return term_count;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_model_count(const lorank_model* given, const lorank_text* texts, uint32_t text_count,
                           lorank_matrix* counts, uint64_t* unknown_count, void* memory,
                           uint64_t memory_size, lorank_error* error) {
  LORANK_TRY(check_model(given, error));
  const Model& model = *given;
  if (model.kind != LORANK_PLSA || model.items.ids.offsets == nullptr) {
    return fail(error, LORANK_WRONG_MODEL, "this is not a topic model with its words");
  }
  LORANK_TRY(check_tokens(model.tokens, error));
  LORANK_TRY(require_all(error, counts));
  if (text_count > 0) LORANK_TRY(require_all(error, texts));
  uint64_t most_words = 0;  // Each takes two bytes or more, with the space after it.
  for (uint32_t row = 0; row < text_count; ++row)
    most_words += texts[row].size - texts[row].size / 2;
  if (text_count > LORANK_MAX_ROWS || most_words > LORANK_MAX_ENTRIES) {
    return fail(error, LORANK_TOO_LARGE, "a batch is limited to {} texts and 4 GiB",
                LORANK_MAX_ROWS);
  }

  Arena arena(memory);
  const Slot<uint32_t> offset_slot = arena.take<uint32_t>(text_count + 1);
  const Slot<uint32_t> term_slot = arena.take<uint32_t>(static_cast<size_t>(most_words));
  const Slot<float> value_slot = arena.take<float>(static_cast<size_t>(most_words));
  LORANK_TRY(arena.check(memory_size, error));
  LORANK_TRY(check_apart(arena.region(), model, error));
  LORANK_TRY(check_apart(arena.region(), region_of(texts, text_count), error));
  for (uint32_t row = 0; row < text_count; ++row) {
    LORANK_TRY(check_apart(arena.region(), region_of(texts[row].bytes, texts[row].size), error));
    LORANK_TRY(check_text(texts[row], row, error));
  }

  uint32_t* const offsets = offset_slot.in(memory);
  uint32_t* const terms = term_slot.in(memory);
  float* const values = value_slot.in(memory);
  uint64_t unknown = 0;
  offsets[0] = 0;
  for (uint32_t row = 0; row < text_count; ++row) {
    const uint32_t start = offsets[row];
    offsets[row + 1] =
        start + count_words(model, texts[row], terms + start, values + start, unknown);
  }
  *counts = {text_count, model.items.count, offsets[text_count], offsets, terms, values};
  if (unknown_count != nullptr) *unknown_count = unknown;
  return LORANK_OK;
}
