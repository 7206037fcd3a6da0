// The search for one query's best rows. It alone decides scores and lists, in a batch too.
//
// By Cauchy-Schwarz a score is at most |query| |row|, so rows that are too short to enter the list
// are never read, and a sketch rules out most of the rest. Filters are consulted only for a row
// that would enter.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/matrix.hpp"
#include "core/top_k.hpp"
#include "kernels/top.hpp"
#include "search/profile.hpp"

namespace lorank {

// Which rows the queries of a call rank, and by what. Stored zeros in the lists count as no entry.
struct Search {
  uint32_t side;
  uint32_t metric;
  SparseRow deny;   // Rising.
  SparseRow allow;  // Rising. With null columns, everything is allowed.
  Range rows;
  const Profile* profile;  // If not null, its history is left out.
  bool only_liked;         // Instead, only what that profile likes is kept.

  bool by_cosine() const { return metric != LORANK_DOT; }

  // Whether the model has a sketch, and every row of it is ranked.
  bool covers_sketch(const Model& model) const {
    return !is_microcontroller && model.sketch != nullptr && side == LORANK_ITEMS &&
           allow.columns == nullptr && rows.begin == 0 && rows.end >= model.items.count;
  }

  // Those of `rows` that are the model's own.
  Range own_rows(const Model& model) const {
    const uint32_t count = table_of(model, side).count;
    return {std::min(rows.begin, count), std::min(rows.end, count)};
  }
};

// The filters that differ between the queries of a call.
struct QueryRows {
  SparseRow seen;  // Rising. It is left out as `deny` is.
  uint32_t self;   // The row that comes first as it is the query, or LORANK_NONE.
};

// While a search runs, the query's own row has this for its cosine, which no other can reach.
constexpr float self_cosine = 2;

class Finder {
 public:
  // probe.floats holds the query's `rank` values. The probe's arrays have room for
  // LORANK_PADDED(rank), and are the finder's from now on. Finders may share `candidates`.
  // The search must outlive the finder.
  Finder(const Model& model, const Search& search, QueryRows query_rows, Probe probe, TopK best,
         Candidates& candidates);

  // Searches the model's own rows.
  void run();
  // Searches the overlay's rows, and sorts the list. Returns its count.
  uint32_t finish();

  // The rest is for a batch, which picks the candidates itself.

  // Whether run() would score all rows, but for those that a bound rules out.
  bool scans() const;
  const float* query() const { return probe_.floats; }
  // No shorter row can enter the list.
  float least_norm() const;
  // No row can enter unless dot + slope * norm >= floor, however the dot product is rounded.
  void bound(float& slope, float& floor) const;
  // Offers the candidates, which are the model's own rows, or else places in an overlay.
  void try_candidates(const Overlay* overlay = nullptr);

 private:
  void prepare_probe();
  void search_sketch();
  void try_allowed();
  void try_overlay(const Overlay& overlay);
  bool is_left_out(uint32_t row, bool is_own) const;
  bool ranks_by_popularity() const;
  bool uses_sketch() const;
  float rounding() const;
  float threshold() const;
  float least_reach() const;

  const Model& model_;
  const Search& search_;
  QueryRows query_rows_;
  TopK best_;
  Probe probe_;
  Candidates& candidates_;
  const TopKernels& kernels_;
  float length_ = 0;  // Of the probe.
};

}  // namespace lorank
