// What people read a topic model by: each topic's size, terms, documents and coherence.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/arguments.hpp"
#include "core/top_k.hpp"
#include "plsa/documents.hpp"

namespace lorank {
namespace {

float value_in(const lorank_table& table, uint32_t row, uint32_t topic) {
  const size_t place = size_t{row} * table.stride + topic;
  if (table.scales == nullptr) return static_cast<const float*>(table.rows)[place];
  return table.scales[row] * static_cast<float>(static_cast<const int8_t*>(table.rows)[place]);
}

// For each topic, the rows of a table with the best score(row, its value in the topic), of those
// that are listed. Several topics share each sweep, so that the table's cache lines are read once.
template <class IsListed, class Score>
void list_rows(const lorank_table& table, uint32_t rank, const lorank_list& list,
               IsListed is_listed, Score score) {
  for (uint32_t first = 0; first < rank; first += row_granule) {
    const uint32_t count = std::min(row_granule, rank - first);
    TopK best[row_granule];
    for (uint32_t i = 0; i < count; ++i) best[i] = TopK(list, first + i);
    for (uint32_t row = 0; row < table.count; ++row) {
      if (!is_listed(row)) continue;
      for (uint32_t i = 0; i < count; ++i) {
        const float value = score(row, value_in(table, row, first + i));
        if (value >= best[i].threshold()) best[i].offer(row, value);
      }
    }
    for (uint32_t i = 0; i < count; ++i) list.counts[first + i] = best[i].finish();
  }
}

float own_value(uint32_t /*row*/, float value) { return value; }

template <class Score>
void list_terms(const Model& model, const lorank_list& list, Score score) {
  const auto is_listed = [&](uint32_t term) {
    return knows_term(model, term) && lorank::is_listed(model, term);
  };
  list_rows(model.items, model.rank, list, is_listed, score);
}

// Copies of a text have the very same mixture, and only the first of them is listed.
void list_documents(const Model& model, const lorank_list& list, uint32_t* order, bool* is_copy) {
  const lorank_table& table = model.users;
  const auto compare = [&](uint32_t a, uint32_t b) {
    for (uint32_t topic = 0; topic < model.rank; ++topic) {
      const float values[] = {value_in(table, a, topic), value_in(table, b, topic)};
      if (values[0] != values[1]) return values[0] < values[1] ? -1 : 1;
    }
    return 0;
  };
  std::iota(order, order + table.count, 0);
  heap_sort(order, table.count, [&](uint32_t a, uint32_t b) {
    const int sign = compare(a, b);
    return sign != 0 ? sign < 0 : a < b;
  });
  for (uint32_t place = 0; place < table.count; ++place) {
    is_copy[order[place]] = place > 0 && compare(order[place - 1], order[place]) == 0;
  }
  list_rows(
      table, model.rank, list, [&](uint32_t row) { return !is_copy[row]; }, own_value);
}

// A term ranks by its probability times the topic's share of its probabilities in all topics. That
// is the relevance of Sievert and Shirley (2014) at a weight of one half.
void list_telling_terms(const Model& model, const lorank_list& list, float* totals) {
  for (uint32_t term = 0; term < model.items.count; ++term) {
    totals[term] = probability_floor;
    for (uint32_t topic = 0; topic < model.rank; ++topic) {
      totals[term] += value_in(model.items, term, topic);
    }
  }
  list_terms(model, list,
             [&](uint32_t term, float value) { return value * (value / totals[term]); });
  for (uint32_t topic = 0; topic < model.rank; ++topic) {
    const size_t first = size_t{topic} * list.capacity;
    for (size_t place = first; place < first + list.counts[topic]; ++place) {
      list.scores[place] = value_in(model.items, list.rows[place], topic);
    }
  }
}

// A model that was imported, or saved in format 1, has only its documents to tell them by.
void find_sizes(const Model& model, float* sizes) {
  if (own_of(model).topic_sizes != nullptr) {
    std::copy_n(own_of(model).topic_sizes, model.rank, sizes);
    return;
  }
  const auto count = static_cast<float>(model.users.count);
  std::fill_n(sizes, model.rank, count > 0 ? 0 : 1 / static_cast<float>(model.rank));
  for (uint32_t document = 0; document < model.users.count; ++document) {
    for (uint32_t topic = 0; topic < model.rank; ++topic) {
      sizes[topic] += value_in(model.users, document, topic) / count;
    }
  }
}

// The normalised pointwise mutual information (NPMI; Bouma, 2009) of pairs of each topic's first
// terms, by the documents that have both.
class Coherence {
 public:
  static constexpr uint32_t term_limit = 10;  // As is usual in the literature.

  Coherence(Arena& arena, const Model& model, bool wanted)
      : topic_count_(wanted ? model.rank : 0),
        term_count_(wanted ? model.items.count : 0),
        first_use_(arena.take<uint32_t>(term_count_)),
        next_use_(arena.take<uint32_t>(topic_count_, term_limit)),
        present_(arena.take<uint32_t>(topic_count_)),
        together_(arena.take<Pairs>(topic_count_)) {}

  void find(const lorank_matrix& counts, const lorank_list& terms, void* scratch, float* results) {
    scratch_ = scratch;
    link_uses(terms);
    std::fill_n(present_.in(scratch), topic_count_, 0);
    std::fill_n(together_.in(scratch), topic_count_, Pairs{});
    double documents = 0;
    for (uint32_t row = 0; row < counts.row_count; ++row) {
      documents += add_document(row_of(counts, row)) ? 1 : 0;
    }
    for (uint32_t topic = 0; topic < topic_count_; ++topic) {
      results[topic] = mean_npmi(together_.in(scratch)[topic],
                                 std::min(terms.counts[topic], term_limit), documents);
    }
  }

 private:
  // The documents that have both of two places in a topic's list, for a <= b.
  struct Pairs {
    uint32_t counts[term_limit][term_limit];
  };

  // A use is a place in a topic's list. Each term's uses form a chain.
  void link_uses(const lorank_list& terms) const {
    uint32_t* first_use = first_use_.in(scratch_);
    std::fill_n(first_use, term_count_, LORANK_NONE);
    for (uint32_t topic = 0; topic < topic_count_; ++topic) {
      for (uint32_t place = 0; place < std::min(terms.counts[topic], term_limit); ++place) {
        const uint32_t term = terms.rows[size_t{topic} * terms.capacity + place];
        const uint32_t use = topic * term_limit + place;
        next_use_.in(scratch_)[use] = std::exchange(first_use[term], use);
      }
    }
  }

  // Returns whether it has any term.
  bool add_document(SparseRow entries) const {
    uint32_t* present = present_.in(scratch_);  // A bit for each place.
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      if (!entries.holds(entry) || entries.columns[entry] >= term_count_) continue;
      for (uint32_t use = first_use_.in(scratch_)[entries.columns[entry]]; use != LORANK_NONE;
           use = next_use_.in(scratch_)[use]) {
        present[use / term_limit] |= 1U << use % term_limit;
      }
    }
    for (uint32_t topic = 0; topic < topic_count_; ++topic) {
      Pairs& pairs = together_.in(scratch_)[topic];
      for (uint32_t& left = present[topic]; left != 0; left &= left - 1) {
        for (uint32_t rest = left; rest != 0; rest &= rest - 1) {
          ++pairs.counts[lowest_bit(left)][lowest_bit(rest)];
        }
      }
    }
    return count_held(entries) > 0;
  }

  static float mean_npmi(const Pairs& pairs, uint32_t count, double documents) {
    double total = 0;
    for (uint32_t a = 0; a < count; ++a) {
      for (uint32_t b = a + 1; b < count; ++b) {
        const double both = pairs.counts[a][b] / documents;
        const double by_chance = pairs.counts[a][a] / documents * (pairs.counts[b][b] / documents);
        total += !(both > 0) ? -1 : both == 1 ? 1 : std::log(by_chance) / std::log(both) - 1;
      }
    }
    return count < 2 ? 0 : static_cast<float>(2 * total / (count * (count - 1)));
  }

  uint32_t topic_count_;
  uint32_t term_count_;
  Slot<uint32_t> first_use_;
  Slot<uint32_t> next_use_;
  Slot<uint32_t> present_;
  Slot<Pairs> together_;
  void* scratch_ = nullptr;
};

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_model_summarise(const lorank_model* given_model, const lorank_matrix* counts,
                               const lorank_topic_summary* given,
                               const lorank_workspace* given_workspace, lorank_error* error) {
  lorank_topic_summary summary{};
  lorank_workspace workspace;
  LORANK_TRY(read_sized(given, summary, error));
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  const bool has_counts = summary.coherences != nullptr;
  LORANK_TRY(has_counts ? check_documents(given_model, counts, error)
                        : check_model(given_model, error));
  const Model& model = *given_model;
  LORANK_TRY(check_is_topic_model(model, error));
  if (has_counts || summary.terms != nullptr) LORANK_TRY(check_list(summary.terms, error));
  for (const lorank_list* list : {summary.documents, summary.likeliest}) {
    if (list != nullptr) LORANK_TRY(check_list(list, error));
  }

  Arena arena(workspace.scratch);
  const auto totals = arena.take<float>(summary.terms != nullptr ? model.items.count : 0);
  const uint32_t document_count = summary.documents != nullptr ? model.users.count : 0;
  const auto order = arena.take<uint32_t>(document_count);
  const auto is_copy = arena.take<bool>(document_count);
  Coherence coherence(arena, model, has_counts);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  LORANK_TRY(check_apart(arena.region(), model, error));
  if (has_counts) LORANK_TRY(check_apart(arena.region(), *counts, error));

  if (summary.sizes != nullptr) find_sizes(model, summary.sizes);
  if (summary.documents != nullptr) {
    list_documents(model, *summary.documents, order.in(workspace.scratch),
                   is_copy.in(workspace.scratch));
  }
  if (summary.likeliest != nullptr) list_terms(model, *summary.likeliest, own_value);
  if (summary.terms == nullptr) return LORANK_OK;
  list_telling_terms(model, *summary.terms, totals.in(workspace.scratch));
  if (has_counts) coherence.find(*counts, *summary.terms, workspace.scratch, summary.coherences);
  return LORANK_OK;
}
