// One epoch of the ranker: deal the items to blocks, shuffle, a round for each block, then the
// graph.
//
// In round r, task b has block b of the users and block (b + r) of the items, so no two tasks share
// a row. Users' blocks are fixed runs of equal work. Items are dealt anew each epoch, so that any
// item can be the negative of any other.
#include <cmath>

#include "core/random.hpp"
#include "ranker/ranker.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

constexpr uint32_t rows_per_unit = max_visitors;

// All that is known of an item that no one has is its neighbours, so they pull it this much harder.
constexpr float cold_boost = 500;

class Epoch {
 public:
  Epoch(Ranker& ranker, const lorank_ranker_input& input, const lorank_workspace& workspace)
      : ranker_(ranker),
        options_(ranker.options),
        layout_(ranker.scratch),
        scratch_(workspace.scratch),
        executor_(workspace.executor),
        data_(*input.interactions),
        graph_(input.graph),
        kernels_(kernels<PairwiseKernels>(ranker.options.isa)) {
    if (!ranker.reads_values) data_.values = nullptr;
  }

  // Returns true at the end of the epoch, and false if the budget ran out first.
  bool resume(Budget& budget) {
    const auto unit_count = [&](uint32_t block) {
      return divide_up(rows_of(block).size(), rows_per_unit);
    };
    const auto run_unit = [&](uint32_t block, uint32_t unit, uint32_t /*worker*/) {
      const Range rows = rows_of(block);
      const uint32_t begin = rows.begin + unit * rows_per_unit;
      return run(block, {begin, std::min(begin + rows_per_unit, rows.end)});
    };
    while (!budget.exhausted()) {
      const uint32_t task_count = ranker_.phase == EpochPhase::deal ? 1 : options_.block_count;
      if (!ranker_.stage.run(task_count, budget, executor_, unit_count, run_unit)) continue;
      ranker_.phase = next_phase();
      if (ranker_.phase == EpochPhase::deal) {
        tally();
        return true;
      }
    }
    return false;
  }

 private:
  EpochPhase next_phase() {
    switch (ranker_.phase) {
      case EpochPhase::deal:
        return EpochPhase::shuffle;
      case EpochPhase::shuffle:
        return EpochPhase::learn;
      case EpochPhase::learn:
        ranker_.round = (ranker_.round + 1) % options_.block_count;
        if (ranker_.round != 0) return EpochPhase::learn;
        return ranker_.has_graph && options_.graph_weight > 0 ? EpochPhase::pull : EpochPhase::deal;
      case EpochPhase::pull:
        return EpochPhase::copy_pulled;
      default:
        return EpochPhase::deal;
    }
  }

  // What a block has to go through in this phase.
  Range rows_of(uint32_t block) const {
    if (ranker_.phase == EpochPhase::learn) return users_of(block);
    if (ranker_.phase < EpochPhase::learn) return {0, 1};
    return even_part(ranker_.item_count, block, options_.block_count);
  }

  // Returns the work done.
  uint32_t run(uint32_t block, Range rows) {
    switch (ranker_.phase) {
      case EpochPhase::deal:
        return deal_chunks();
      case EpochPhase::shuffle:
        return shuffle(block);
      case EpochPhase::learn:
        return learn(rows, (block + ranker_.round) % options_.block_count);
      case EpochPhase::pull:
        return pull(rows);
      default:
        return copy_pulled(rows);
    }
  }

  Range users_of(uint32_t block) const {
    const uint32_t* edges = layout_.user_edges.in(scratch_);
    return {edges[block], edges[block + 1]};
  }
  ItemBlock& block_of(uint32_t block) const { return layout_.blocks.in(scratch_)[block]; }
  uint32_t* ring_of(uint32_t block) const {
    return layout_.rings.in(scratch_) + block * layout_.list_size;
  }

  Random random_for(uint32_t stream) const {
    return Random(mix(options_.seed) + 1 + ranker_.progress.pass_count, stream);
  }

  // Level for half of the epochs, then falling to 0.
  float step_size() const {
    const auto left = static_cast<float>(options_.epoch_count - ranker_.progress.pass_count);
    return options_.step_size *
           std::min(1.0F, (2 * left - 1) / static_cast<float>(options_.epoch_count));
  }

  uint32_t deal_chunks() {
    uint32_t* order = layout_.chunk_order.in(scratch_);
    random_for(LORANK_MAX_BLOCKS).shuffle(order, layout_.chunk_count);
    for (uint32_t place = 0; place < layout_.chunk_count; ++place) {
      layout_.chunk_blocks.in(scratch_)[order[place]] =
          static_cast<uint8_t>(place % options_.block_count);
    }
    return layout_.chunk_count;
  }

  uint32_t shuffle(uint32_t block) {
    uint32_t* ring = ring_of(block);
    uint32_t size = 0;
    for (uint32_t place = block; place < layout_.chunk_count; place += options_.block_count) {
      const uint32_t first = layout_.chunk_order.in(scratch_)[place] << layout_.chunk_shift;
      const uint32_t end =
          std::min<uint32_t>(first + (1U << layout_.chunk_shift), ranker_.item_count);
      for (uint32_t item = first; item < end; ++item) ring[size++] = item;
    }
    Random random = random_for(block);
    random.shuffle(ring, size);
    for (uint32_t i = 0; i < options_.candidates + list_slack; ++i) ring[size + i] = ring[i];
    block_of(block).ring_size = size;
    block_of(block).ring_position = 0;

    const Range users = users_of(block);
    random.shuffle(layout_.user_order.in(scratch_) + users.begin, users.size());
    return size + users.size();
  }

  // Adds a user to the visit, with a triple for each of their items that is in the block.
  void gather(uint32_t user, uint32_t block, Visit& visit) const {
    const SparseRow row = row_of(data_, user);
    const uint8_t* chunk_blocks = layout_.chunk_blocks.in(scratch_);
    const uint32_t shift = layout_.chunk_shift;
    const uint32_t visitor = visit.visitor_count;
    Triple* const triples = visit.triples + visit.triple_count;
    uint32_t count = 0;
    // Entries of other blocks are written too, and overwritten: no branch could be predicted.
    if (row.values == nullptr) {
      for (uint32_t entry = 0; entry < row.size; ++entry) {
        triples[count] = {visitor, row.columns[entry], 0, 1};
        count += static_cast<uint32_t>(chunk_blocks[row.columns[entry] >> shift] == block);
      }
    } else {
      const float scale = ranker_.weight_scale;
      const float base = options_.weighted != 0 ? 0 : 1;
      for (uint32_t entry = 0; entry < row.size; ++entry) {
        triples[count] = {visitor, row.columns[entry], 0, base + scale * row.values[entry]};
        count += static_cast<uint32_t>(chunk_blocks[row.columns[entry] >> shift] == block) &
                 static_cast<uint32_t>(row.values[entry] != 0);
      }
    }
    // A user who has the whole block has no negative in it.
    const bool full = count == block_of(block).ring_size && options_.loss != LORANK_CLIMF_PUBLISHED;
    if (count == 0 || full) return;
    visit.users[visitor] = user;
    visit.ends[visitor] = visit.triple_count += count;
    ++visit.visitor_count;
    prefetch(ranker_.users()[user], ranker_.users().stride * sizeof(float));
    prefetch(layout_.user_squares.in(scratch_) + user, sizeof(float));
  }

  void train(Visit& visit, uint32_t block) const {
    ItemBlock& state = block_of(block);
    const Factors factors = {ranker_.users(), ranker_.items(), layout_.user_squares.in(scratch_),
                             layout_.item_states.in(scratch_)};
    const Step step = {step_size(), options_.weight_decay};
    float* spare = layout_.spare.in(scratch_) + block * layout_.spare_size;
    const uint32_t loss = options_.loss;
    float* slopes = nullptr;
    if (loss != LORANK_BPR) {
      const bool sampled = loss == LORANK_CLIMF;
      const ClimfForm form = {sampled ? options_.climf_weight : 1, sampled,
                              ranker_.progress.pass_count};
      slopes = layout_.own_slopes.in(scratch_) + block * layout_.list_size;
      const float own_loss = kernels_.climf_slopes(factors, visit, form, slopes, spare);
      if (!sampled) {
        kernels_.climf_ascend(factors, visit, slopes, step, spare);
        state.loss += static_cast<double>(own_loss);
        state.update_count += visit.triple_count;
      }
    }
    if (loss != LORANK_CLIMF_PUBLISHED) {
      Ring ring = {ring_of(block), state.ring_size, state.ring_position};
      const uint32_t candidates = std::min(options_.candidates, ring.size);
      const uint32_t count = kernels_.choose_negatives(factors, visit, ring, candidates, spare);
      state.update_count += count;
      state.ring_position = ring.position;
      state.loss += count * static_cast<double>(kernels_.descend(factors, visit, slopes, step));
    }
    // A user's sum takes in every row that the visit read.
    for (uint32_t v = 0; v < visit.visitor_count; ++v) {
      state.diverged |= !std::isfinite(factors.user_squares[visit.users[v]]);
    }
  }

  // Visits the users at these places of the shuffled order.
  uint32_t learn(Range places, uint32_t block) const {
    constexpr uint32_t lead = 4;  // Users ahead whose row of the matrix is fetched.
    const uint32_t* order = layout_.user_order.in(scratch_);
    Visit visit = {};
    visit.triples = layout_.triples.in(scratch_) + block * layout_.list_size;
    uint32_t work = places.size();
    for (uint32_t place = places.begin; place < places.end; ++place) {
      if (place + 2 * lead < ranker_.user_count) {
        prefetch(data_.offsets + order[place + 2 * lead], 1);
        const SparseRow ahead = row_of(data_, order[place + lead]);
        const size_t bytes =
            ahead.size == 0 ? 0 : 2 * cache_line;  // An empty matrix has no arrays.
        prefetch(ahead.columns, bytes);
        if (ahead.values != nullptr) prefetch(ahead.values, bytes);
      }
      gather(order[place], block, visit);
      if (visit.triple_count >= (place + 1 == places.end ? 1 : gather_goal)) {
        train(visit, block);
        work += visit.triple_count;
        visit.visitor_count = visit.triple_count = 0;
      }
    }
    return work;
  }

  // Every item steps from its neighbours' old rows, so the order of the items does not matter.
  uint32_t pull(Range items) {
    const lorank_matrix back = {0,
                                0,
                                0,
                                layout_.back_offsets.in(scratch_),
                                layout_.back_columns.in(scratch_),
                                layout_.back_values.in(scratch_)};
    const Rows<float> pulled = {layout_.pulled.in(scratch_), ranker_.items().stride};
    uint32_t work = items.size();
    for (uint32_t item = items.begin; item < items.end; ++item) {
      const float rate = step_size() / std::sqrt(layout_.item_states.in(scratch_)[item].squares);
      const float boost = ranker_.tables.popularity.in(&ranker_)[item] == 0 ? cold_boost : 1;
      kernels_.pull(ranker_.items(), item, row_of(*graph_, item), row_of(back, item),
                    2 * rate * boost * options_.graph_weight, pulled[item]);
      work += row_of(*graph_, item).size + row_of(back, item).size;
    }
    return work;
  }

  uint32_t copy_pulled(Range items) {
    const Rows<float> rows = ranker_.items();
    std::copy_n(layout_.pulled.in(scratch_) + items.begin * rows.stride, items.size() * rows.stride,
                rows[items.begin]);
    return items.size();
  }

  void tally() {
    lorank_progress& progress = ranker_.progress;
    double loss = 0;
    uint64_t update_count = 0;
    for (uint32_t block = 0; block < options_.block_count; ++block) {
      ItemBlock& state = block_of(block);
      loss += std::exchange(state.loss, 0);
      update_count += std::exchange(state.update_count, 0);
      ranker_.diverged |= state.diverged;
    }
    progress.objective = update_count == 0 ? 0 : loss / static_cast<double>(update_count);
    progress.update_count += update_count;
    progress.finished = static_cast<uint32_t>(++progress.pass_count == options_.epoch_count);
  }

  Ranker& ranker_;
  const lorank_ranker_options& options_;
  const RankerScratch& layout_;
  void* scratch_;
  const lorank_executor* executor_;
  lorank_matrix data_;
  const lorank_matrix* graph_;
  const PairwiseKernels& kernels_;
};

}  // namespace

Status Ranker::step(const Input& input, Budget& budget, const lorank_workspace& workspace,
                    lorank_error* error) {
  Epoch epoch(*this, input, workspace);
  while (progress.finished == 0 && !diverged && epoch.resume(budget)) budget.end_pass();
  return check_finite(error);
}

}  // namespace lorank
