// One epoch of the ranker: deal the items to blocks, shuffle, and a round for each block.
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

constexpr uint32_t rows_per_unit = max_minibatch_users;

// Items are dealt sixteen neighbours at a time, which keeps threads off each other's cache lines.
// With fewer items than this in a block, that would be too coarse a mix.
constexpr uint32_t chunk_size = 16;
constexpr uint32_t least_block_for_chunks = 1024;

// The start of a row that is not empty. A fixed number of lines, the last of them over and over,
// needs no branch.
LORANK_ALWAYS_INLINE void prefetch_row(SparseRow row) {
  constexpr size_t line_count = 8;
  for (size_t line = 0; line < line_count; ++line) {
    const size_t entry = std::min<size_t>(line * cache_line / sizeof(float), row.size - 1);
    prefetch(row.columns + entry, 1);
    if (row.values != nullptr) prefetch(row.values + entry, 1);
  }
}

class Epoch {
 public:
  Epoch(Ranker& ranker, const lorank_ranker_input& input, const lorank_workspace& workspace)
      : ranker_(ranker),
        options_(ranker.options),
        layout_(ranker.scratch),
        scratch_(workspace.scratch),
        workspace_(workspace),
        data_(ranker.interactions(input, workspace.scratch)),
        kernels_(kernels<PairwiseKernels>(ranker.options.isa)) {
    if (options_.weighted == 0 && ranker.active.entries == data_.entry_count &&
        data_.values == input.interactions->values) {
      data_.values = nullptr;
    }
  }

  // Returns true at the end of the epoch, and false if the budget ran out first.
  bool resume(Budget& budget) {
    const auto row_count = [&](uint32_t block) { return rows_of(block).size(); };
    const auto run_rows = [&](uint32_t block, uint32_t& row, uint32_t /*worker*/) {
      const Range all = rows_of(block);
      Range rows = {all.begin + row, std::min(all.begin + row + rows_per_unit, all.end)};
      const uint32_t work = run(block, rows);
      row += rows.size() - 1;
      return work;
    };
    EpochPhase& phase = ranker_.phase;
    while (!budget.exhausted()) {
      const uint32_t task_count = phase == EpochPhase::deal ? 1 : options_.block_count;
      if (!ranker_.stage.run(task_count, budget, workspace_.executor, row_count, run_rows))
        continue;
      if (phase != EpochPhase::learn) {
        phase = static_cast<EpochPhase>(static_cast<uint32_t>(phase) + 1);
      } else if (++ranker_.round == options_.block_count) {
        end_epoch();
        return true;
      }
    }
    return false;
  }

 private:
  // What a block has to go through in this phase: chunks, or places among the active rows.
  Range rows_of(uint32_t block) const {
    switch (ranker_.phase) {
      case EpochPhase::deal:
        return {0, options_.block_count == 1 ? 0 : ranker_.active.items / items_per_chunk()};
      case EpochPhase::shuffle_visits:
      case EpochPhase::learn:
        return visits_of(block);
      default:
        return items_of(block);
    }
  }

  // Returns the work done. It may stop short, and then ends `rows` there.
  uint32_t run(uint32_t block, Range& rows) {
    switch (ranker_.phase) {
      case EpochPhase::deal:
        return deal(rows);
      case EpochPhase::shuffle_items:
        return shuffle_items(rows, block);
      case EpochPhase::shuffle_visits:
        return shuffle_visits(rows, block);
      default:
        return learn(rows, (block + ranker_.round) % options_.block_count);
    }
  }

  Range visits_of(uint32_t block) const {
    const uint32_t* edges = layout_.visit_edges.in(scratch_);
    return {edges[block], edges[block + 1]};
  }
  Range items_of(uint32_t block) const {
    return even_part(ranker_.active.items, block, options_.block_count);
  }
  uint32_t items_per_chunk() const {
    return ranker_.active.items / options_.block_count < least_block_for_chunks ? 1 : chunk_size;
  }
  ItemBlock& block_of(uint32_t block) const { return layout_.blocks.in(scratch_)[block]; }
  template <class Element>
  Element* list_of(Slot<Element> lists, uint32_t block) const {
    return lists.in(scratch_) + items_of(block).begin + block * layout_.list_room;
  }
  Factors factors() const {
    int8_t* shadow = options_.candidates == 1 ? nullptr : layout_.shadow.in(scratch_);
    return {ranker_.users(),
            ranker_.items(),
            layout_.user_squares.in(scratch_),
            layout_.item_states.in(scratch_),
            {shadow, ranker_.items().stride}};
  }

  // The stream of the unit that starts at this row.
  Random random_for(uint32_t row) const {
    return Random(mix(options_.seed) + 1 + ranker_.progress.pass_count,
                  uint64_t{row} << 8 | static_cast<uint32_t>(ranker_.phase));
  }

  // The three shuffles are Fisher and Yates's, from the front, so each can stop after any unit.
  uint32_t deal(Range chunks) {
    uint32_t* const items = layout_.active_items.in(scratch_);
    const size_t size = items_per_chunk();
    Random random = random_for(chunks.begin);
    for (uint32_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      uint32_t* const other = items + random.below(chunk + 1) * size;
      for (size_t i = 0; i < size; ++i) std::swap(items[chunk * size + i], other[i]);
    }
    return chunks.size();
  }

  // Fills the block's sampler, and brings its items' shadow up to date.
  uint32_t shuffle_items(Range places, uint32_t block) {
    const uint32_t* const items = layout_.active_items.in(scratch_);
    const Range all = items_of(block);
    uint32_t* const list = list_of(layout_.sampler_lists, block);
    Random random = random_for(places.begin);
    for (uint32_t place = places.begin; place < places.end; ++place) {
      const uint32_t last = place - all.begin;
      list[last] = items[place];
      std::swap(list[last], list[random.below(last + 1)]);
      layout_.item_blocks.in(scratch_)[items[place]] = static_cast<uint8_t>(block);
    }
    if (options_.candidates > 1) {
      row_kernels<PairwiseKernels>(options_.isa, options_.rank)
          .write_shadow(factors(), items + places.begin, places.size());
    }
    if (places.end == all.end) {
      for (uint32_t i = 0; i < options_.candidates + list_slack; ++i)
        list[all.size() + i] = list[i];
      block_of(block).sampler_position = 0;
    }
    return places.size();
  }

  uint32_t shuffle_visits(Range places, uint32_t block) {
    Visit* const visits = layout_.visits.in(scratch_);
    const uint32_t first = visits_of(block).begin;
    Random random = random_for(places.begin);
    for (uint32_t place = places.begin; place < places.end; ++place) {
      std::swap(visits[place], visits[first + random.below(place - first + 1)]);
    }
    return places.size();
  }

  // Keeps the triples of a visit's piece, and returns how many. The user's other items are only
  // marked as theirs, so that none becomes a negative.
  uint32_t keep_piece(Visit visit, Triple* triples, uint32_t count) const {
    ItemState* const states = layout_.item_states.in(scratch_);
    uint32_t place =
        (visit.piece + ranker_.progress.pass_count + ranker_.round) % visit.piece_count;
    if (place >= count) return 0;
    for (uint32_t i = 0; i < count; ++i)
      states[triples[i].positive].owners |= 1U << triples->member;
    uint32_t kept = 0;
    for (; place < count; place += visit.piece_count) triples[kept++] = triples[place];
    return kept;
  }

  void clear_marks(uint32_t user, uint32_t block) const {
    const SparseRow row = row_of(data_, user);
    ItemState* const states = layout_.item_states.in(scratch_);
    const uint8_t* const item_blocks = layout_.item_blocks.in(scratch_);
    ItemState unused;  // Takes the stores for other blocks' items, as no branch could be predicted.
    for (const uint32_t* item = row.columns; item != row.columns + row.size; ++item) {
      (item_blocks[*item] == block ? states + *item : &unused)->owners = 0;
    }
  }

  // Adds a user to the minibatch, with a triple for each item of their piece that is in the block.
  void gather(Visit visit, uint32_t block, uint32_t block_size, Minibatch& batch) const {
    const uint32_t user = visit.user;
    const SparseRow row = row_of(data_, user);
    const uint8_t* const item_blocks = layout_.item_blocks.in(scratch_);
    const uint32_t member = batch.user_count;
    Triple* const triples = batch.triples + batch.triple_count;
    uint32_t count = 0;
    // Entries of other blocks are written too, and overwritten: no branch could be predicted.
    if (row.values == nullptr) {
      for (uint32_t entry = 0; entry < row.size; ++entry) {
        const uint32_t item = triples[count].positive = row.columns[entry];
        count += static_cast<uint32_t>(item_blocks[item] == block);
      }
    } else {
      for (uint32_t entry = 0; entry < row.size; ++entry) {
        const uint32_t item = triples[count].positive = row.columns[entry];
        const float value = triples[count].weight = row.values[entry];
        count +=
            static_cast<uint32_t>(item_blocks[item] == block) & static_cast<uint32_t>(value > 0);
      }
    }
    const bool is_weighted = options_.weighted != 0 && row.values != nullptr;
    for (Triple* triple = triples; triple != triples + count; ++triple) {
      triple->member = member;
      triple->weight = is_weighted ? weight_of(triple->weight, ranker_.weight_scale) : 1;
    }
    // A user who has the whole block has no negative in it.
    if (count == block_size && options_.loss != LORANK_CLIMF_PUBLISHED) return;
    if (visit.piece_count > 1) count = keep_piece(visit, triples, count);
    if (count == 0) return;
    batch.users[member] = user;
    batch.ends[member] = batch.triple_count += count;
    ++batch.user_count;
    prefetch(ranker_.users()[user], ranker_.users().stride * sizeof(float));
    prefetch(layout_.user_squares.in(scratch_) + user, sizeof(float));
  }

  // One step for each triple. This is where the losses differ, and where a new one would go.
  void train(Minibatch& batch, uint32_t block) const {
    ItemBlock& state = block_of(block);
    const Factors rows = factors();
    const Step step = {ranker_.step_size(ranker_.progress.pass_count), options_.weight_decay};
    const uint32_t loss = options_.loss;
    float* slopes = nullptr;
    if (loss == LORANK_CLIMF || loss == LORANK_CLIMF_PUBLISHED) {
      const bool sampled = loss == LORANK_CLIMF;
      const ClimfForm form = {sampled ? options_.climf_weight : 1, sampled,
                              ranker_.progress.pass_count};
      slopes = list_of(layout_.slope_lists, block);
      float* const spare = list_of(layout_.spare_lists, block);
      const float own_loss = kernels_.climf_slopes(rows, batch, form, slopes, spare);
      if (!sampled) {
        kernels_.climf_ascend(rows, batch, slopes, step, spare);
        state.loss += static_cast<double>(own_loss);
        state.update_count += batch.triple_count;
      }
    }
    if (loss != LORANK_CLIMF_PUBLISHED) {
      NegativeSampler sampler = {list_of(layout_.sampler_lists, block), items_of(block).size(),
                                 state.sampler_position};
      int8_t* const spare =
          layout_.spare_rows.in(scratch_) + block * int8_user_rows * rows.users.stride;
      const uint32_t count = kernels_.choose_negatives(
          rows, batch, sampler, std::min(options_.candidates, sampler.size), spare);
      state.update_count += count;
      state.sampler_position = sampler.position;
      state.loss += count * static_cast<double>(kernels_.descend(rows, batch, slopes, step));
    }
    // A user's sum takes in every row that the minibatch read.
    for (uint32_t member = 0; member < batch.user_count; ++member) {
      state.diverged |= !std::isfinite(rows.user_squares[batch.users[member]]);
    }
  }

  // Trains one minibatch, of the visits at these places of the shuffled order.
  uint32_t learn(Range& places, uint32_t block) const {
    constexpr uint32_t lead = 8;  // Visits ahead whose row of the matrix is fetched.
    const Visit* const visits = layout_.visits.in(scratch_);
    const uint32_t block_size = items_of(block).size();
    const uint32_t goal = minibatch_goal(ranker_.active.entries);
    Minibatch batch = {};
    batch.triples = list_of(layout_.triple_lists, block);
    uint32_t place = places.begin;
    for (; place < places.end && batch.triple_count < goal; ++place) {
      if (place + 2 * lead < ranker_.visit_count) {
        prefetch(data_.offsets + visits[place + 2 * lead].user, 1);
        prefetch_row(row_of(data_, visits[place + lead].user));
      }
      gather(visits[place], block, block_size, batch);
    }
    places.end = place;
    if (batch.triple_count > 0) train(batch, block);
    for (place = places.begin; place < places.end; ++place) {
      if (visits[place].piece_count > 1) clear_marks(visits[place].user, block);
    }
    return places.size() + batch.triple_count;
  }

  void end_epoch() {
    ranker_.phase = EpochPhase::deal;
    ranker_.round = 0;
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
    ++progress.pass_count;
  }

  Ranker& ranker_;
  const lorank_ranker_options& options_;
  const RankerScratch& layout_;
  void* scratch_;
  const lorank_workspace& workspace_;
  lorank_matrix data_;
  const PairwiseKernels& kernels_;
};

}  // namespace

bool Ranker::run_epoch(const Input& input, Budget& budget, const lorank_workspace& workspace) {
  return Epoch(*this, input, workspace).resume(budget);
}

}  // namespace lorank
