// The search for one query's best rows. It alone decides scores and lists, in a batch too.
//
// The few items that have a bonus are scored first. By Cauchy-Schwarz any other score is at most
// |query| |row| + bias, so rows that are too short to enter the list are never read, and a sketch
// rules out most of the rest. Filters are consulted only for a row that would enter.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/matrix.hpp"
#include "core/top_k.hpp"
#include "kernels/top.hpp"
#include "search/tally.hpp"
#include "search/taste.hpp"

namespace lorank {

class Finder;

// Which rows the queries of a call rank, and by what. Stored zeros in the lists count as no entry.
struct Search {
  uint32_t side;
  uint32_t metric;
  SparseRow deny;   // Rising.
  SparseRow allow;  // Rising. With null columns, everything is allowed.
  Range rows;
  // The rows that are tried: those that are listed, those that the query's own links lead to, or
  // the retired ones.
  enum class Among : uint8_t { listed, linked, retired };
  Among among = Among::listed;
  // What a search of all rows by the dot product does not need. They are pointers, so that firmware
  // whose queries are constants links them only if it has a use for them.
  void (*run_narrowly)(Finder& finder) = nullptr;
  void (*to_cosines)(Finder& finder, const float* norms, const Overlay* overlay) = nullptr;

  bool by_vectors() const { return among == Among::listed; }
  bool by_cosine() const { return metric != LORANK_DOT; }
  bool allows(uint32_t row) const { return allow.columns == nullptr || contains(allow, row); }

  // Whether the model has a sketch, and every row of it is ranked.
  bool covers_sketch(const Model& model) const {
    return !is_microcontroller && own_of(model).sketch != nullptr && side == LORANK_ITEMS &&
           allow.columns == nullptr && rows.begin == 0 && rows.end >= model.items.count;
  }

  // Those of `rows` that are the model's own.
  Range own_rows(const Model& model) const {
    const uint32_t count = table_of(model, side).count;
    return {std::min(rows.begin, count), std::min(rows.end, count)};
  }
};

// What differs between the queries of a call.
struct Question {
  // Items whose last event it did not like are left out. So are all its fresh ones, unless it keeps
  // what it has seen.
  Subject subject;
  // A user asks for the items' scores. Otherwise the query is only the subject's vector, or its row
  // on `side`, and there is no more to a score than the product.
  bool is_of_user;
  uint32_t side;
  SparseRow seen;  // Rising. It is left out as `deny` is.
  uint32_t self;   // The row that comes first as it is the query, or LORANK_NONE.
};

// Memory that the finders of one thread share.
struct FinderScratch {
  Candidates& candidates;
  float* rows;  // For RowWork. They share the candidates' memory.
  Tally tally;
};

// While a search runs, the query's own row has this for its cosine, which no other can reach.
constexpr float self_cosine = 2;

class Finder {
 public:
  // The probe's arrays have room for LORANK_PADDED(rank), and are the finder's from now on. It
  // scores the items that have a bonus. All that it refers to must outlive it.
  Finder(const Model& model, const Search& search, const Question& question, Probe probe, TopK best,
         const FinderScratch& scratch);

  // For a Search that has a list of allowed rows or is for similar or retired ones, and for one
  // that is by cosine.
  static void run_narrowly(Finder& finder) { finder.run_narrowly(); }
  static void to_cosines(Finder& finder, const float* norms, const Overlay* overlay);

  // Searches the model's own rows.
  void run();
  // Searches the overlay's rows, and sorts the list. Returns its count.
  uint32_t finish();

  // The rest is for a batch, which picks the candidates itself.

  // Whether run() would score all rows, but for those that a bound rules out.
  bool scans() const {
    return search_.allow.columns == nullptr && length_ > 0 && search_.by_vectors() &&
           !misses_self();
  }
  const float* query() const { return probe_.floats; }
  const float* biases() const { return scoring_.biases; }
  // Which of the mix's rows those are, or LORANK_NONE.
  uint32_t bias_row() const;
  // No shorter row can enter the list, unless its bias is larger.
  float least_norm(float bias) const;
  // No row can enter unless dot + bias + slope * norm >= floor, however it is rounded.
  void bound(float& slope, float& floor) const;
  // Offers the candidates, which are the model's own rows.
  void try_candidates();

 private:
  void prepare_probe();
  // They have their products. With an overlay, the table is its own and they are places in it.
  void offer_candidates(const RowTable& table, const Overlay* overlay, float bonus);
  void try_bonuses(Tally::Entry* entries, uint32_t count);
  void run_narrowly();
  void search_all();
  void search_sketch();
  void try_allowed();
  void try_links();
  void try_retired();
  void try_overlay(Range places, float bonus);
  void offer(uint32_t row, float score, bool is_own);
  bool is_left_out(uint32_t row, bool is_own) const;
  bool has_had_bonus(uint32_t row) const;
  bool misses_self() const;
  bool uses_sketch() const;
  float rounding() const;
  Reach reach() const;

  const Model& model_;
  const Search& search_;
  const Question& question_;
  Scoring scoring_ = {nullptr, nullptr, 0};
  TopK best_;
  Probe probe_;
  Candidates& candidates_;
  const TopKernels& kernels_;
  float length_ = 0;  // Of the probe.
  bool has_bonuses_ = false;
  // One for each fresh event that may matter, by its item's low 8 bits.
  uint8_t fresh_bits_[32] = {};
};

}  // namespace lorank
