// The search for one query's best rows. It alone decides scores and lists, in a batch too.
//
// By Cauchy-Schwarz a score is at most |query| |row|, so rows that are too short to enter the list
// are never read, and a sketch rules out most of the rest. Filters are consulted only for a row
// that would enter.
#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "core/top_k.hpp"
#include "kernels/top.hpp"

namespace lorank {

// Which rows the queries of a call rank, and by what. Stored zeros in the lists count as no entry.
struct Search {
  uint32_t side;
  uint32_t metric;
  SparseRow deny;   // Rising.
  SparseRow allow;  // In any order. With null columns, everything is allowed.
  Range rows;
  SparseRow history;  // A profile's. Rising.
};

// The rows of a search that lie in one table, the model's or the overlay's, in its own numbering.
struct Part {
  lorank_table table;
  Range rows;
  uint32_t first;  // The model's number for the table's row 0.
};

// Takes the first part from `rows`, which are not empty.
Part take_part(const lorank_model& model, uint32_t side, Range& rows);

class Finder {
 public:
  // probe.floats holds the query's `rank` values. The probe's arrays have room for
  // LORANK_PADDED(rank), and are the finder's from now on. Finders may share `candidates`.
  // `seen` is rising, and is left out as `deny` is. The search must outlive the finder.
  Finder(const lorank_model& model, const Search& search, SparseRow seen, Probe probe, Best best,
         Candidates& candidates);

  // The whole search.
  void run();
  uint32_t finish() { return best_.finish(); }

  // The rest is for a batch, which picks the candidates itself.

  // Whether run() would read the rows one after another.
  bool scans() const;
  const float* query() const { return probe_.floats; }
  // No shorter row can enter the list.
  float least_norm() const;
  // No row can enter unless dot + slope * norm >= floor, however the dot product is rounded.
  void bound(float& slope, float& floor) const;
  void try_row(const Part& part, uint32_t row);

 private:
  void prepare_probe();
  void search_sketch();
  void try_candidates(const lorank_table& table, uint32_t first);
  void try_allowed(const Part& part);
  void offer(uint32_t row, float score);
  bool ranks_by_popularity() const;
  bool uses_sketch() const;
  float rounding() const;
  float least_reach() const;

  const lorank_model& model_;
  const Search& search_;
  SparseRow seen_;
  SparseRow retired_ = {};  // By the overlay.
  Best best_;
  Probe probe_;
  Candidates& candidates_;
  const TopKernels& kernels_;
  float length_ = 0;  // Of the probe.
};

}  // namespace lorank
