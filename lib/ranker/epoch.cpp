// One epoch of the ranker: deal the items to blocks, split the users' rows by them, shuffle, and a
// round for each block.
//
// In round r, task b has block b of the users and block (b + r) of the items, so no two tasks share
// a row. Users' blocks are fixed runs of equal work. Items are dealt anew each epoch, so that any
// item can be the negative of any other.
#include <cmath>
#include <numeric>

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
    split_ = data_;
    if (options_.block_count == 1) return;
    edges_per_user_ = options_.block_count + 1;
    split_.offsets = layout_.split_edges.in(scratch_);
    split_.columns = layout_.split_columns.in(scratch_);
    split_.values = is_weighted() ? layout_.split_values.in(scratch_) : nullptr;
  }

  void run() {
    Schedule& steps = ranker_.steps;
    const uint32_t block_count = options_.block_count;
    const auto in_blocks = [&](auto rows_of, Schedule::RunUnit run_unit) {
      steps.in_blocks(workspace_.executor, block_count, rows_of, rows_per_unit, run_unit);
    };
    const auto items = [&](uint32_t block) { return items_of(block); };
    const auto visits = [&](uint32_t block) { return visits_of(block); };
    if (block_count > 1) {
      steps.evenly(nullptr, 1, ranker_.active.items / items_per_chunk(), rows_per_unit,
                   [&](const Unit& unit) { return deal(unit.rows); });
    }
    in_blocks(items, [&](const Unit& unit) { return shuffle_items(unit.rows, unit.block); });
    if (block_count > 1) {
      steps.evenly(workspace_.executor, block_count, data_.row_count, rows_per_unit,
                   [&](const Unit& unit) { return split(unit.rows); });
    }
    in_blocks(visits, [&](const Unit& unit) { return shuffle_visits(unit.rows, unit.block); });
    steps.nest(block_count, [&](uint32_t round) {
      round_ = round;
      in_blocks(visits,
                [&](Unit& unit) { return learn(unit.rows, (unit.block + round) % block_count); });
    });
    if (steps.once()) end_epoch();
  }

 private:
  // Each has a random stream of this number.
  enum class Shuffle : uint32_t { chunks = 0, items = 1, visits = 3 };

  bool is_weighted() const { return options_.weighted != 0 && data_.values != nullptr; }
  const uint32_t* edge_of(uint32_t user, uint32_t block) const {
    return split_.offsets + size_t{user} * edges_per_user_ + block;
  }
  SparseRow entries_in(uint32_t user, uint32_t block) const {
    const uint32_t* const edge = edge_of(user, block);
    return entries_of(split_, {edge[0], edge[1]});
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
  Random random_for(Shuffle shuffle, uint32_t row) const {
    return Random(mix(options_.seed) + 1 + ranker_.progress.pass_count,
                  uint64_t{row} << 8 | static_cast<uint32_t>(shuffle));
  }

  // The three shuffles are Fisher and Yates's, from the front, so each can stop after any unit.
  uint32_t deal(Range chunks) {
    uint32_t* const items = layout_.active_items.in(scratch_);
    const size_t size = items_per_chunk();
    Random random = random_for(Shuffle::chunks, chunks.begin);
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
    Random random = random_for(Shuffle::items, places.begin);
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

  // A counting sort of each row, from its end.
  uint32_t split(Range users) {
    const uint8_t* const item_blocks = layout_.item_blocks.in(scratch_);
    uint32_t* const columns = layout_.split_columns.in(scratch_);
    float* const values = is_weighted() ? layout_.split_values.in(scratch_) : nullptr;
    const uint32_t gap = options_.block_count;
    for (uint32_t user = users.begin; user < users.end; ++user) {
      const SparseRow row = row_of(data_, user);
      const auto block_at = [&](uint32_t entry) -> uint32_t {
        return row.holds(entry) ? item_blocks[row.columns[entry]] : gap;
      };
      uint32_t* const edges = layout_.split_edges.in(scratch_) + size_t{user} * (gap + 1);
      for (uint32_t block = 0; block <= gap; ++block)
        edges[block] = block == 0 ? data_.offsets[user] : 0;
      for (uint32_t entry = 0; entry < row.size; ++entry) ++edges[block_at(entry)];
      std::partial_sum(edges, edges + gap + 1, edges);
      for (uint32_t entry = row.size; entry-- > 0;) {
        const uint32_t place = --edges[block_at(entry)];
        columns[place] = row.columns[entry];
        if (values != nullptr) values[place] = row.values[entry];
      }
    }
    return users.size() + (data_.offsets[users.end] - data_.offsets[users.begin]) / 16;
  }

  uint32_t shuffle_visits(Range places, uint32_t block) {
    Visit* const visits = layout_.visits.in(scratch_);
    const uint32_t first = visits_of(block).begin;
    Random random = random_for(Shuffle::visits, places.begin);
    for (uint32_t place = places.begin; place < places.end; ++place) {
      std::swap(visits[place], visits[first + random.below(place - first + 1)]);
    }
    return places.size();
  }

  // Keeps the triples of a visit's piece, and returns how many. The user's other items are only
  // marked as theirs, so that none becomes a negative.
  uint32_t keep_piece(Visit visit, Triple* triples, uint32_t count) const {
    ItemState* const states = layout_.item_states.in(scratch_);
    uint32_t place = (visit.piece + ranker_.progress.pass_count + round_) % visit.piece_count;
    if (place >= count) return 0;
    for (uint32_t i = 0; i < count; ++i)
      states[triples[i].positive].owners |= 1U << triples->member;
    uint32_t kept = 0;
    for (; place < count; place += visit.piece_count) triples[kept++] = triples[place];
    return kept;
  }

  void clear_marks(uint32_t user, uint32_t block) const {
    const SparseRow row = entries_in(user, block);
    ItemState* const states = layout_.item_states.in(scratch_);
    for (uint32_t entry = 0; entry < row.size; ++entry) states[row.columns[entry]].owners = 0;
  }

  // Adds a user to the minibatch, with a triple for each item of their piece that is in the block.
  void gather(Visit visit, uint32_t block, uint32_t block_size, Minibatch& batch) const {
    const uint32_t user = visit.user;
    const SparseRow row = entries_in(user, block);
    const uint32_t member = batch.user_count;
    Triple* const triples = batch.triples + batch.triple_count;
    uint32_t count = 0;
    // Stored zeros are written too, and overwritten: no branch could be predicted.
    for (uint32_t entry = 0; entry < row.size; ++entry) {
      triples[count] = {member, row.columns[entry], 0, 1};
      if (is_weighted()) triples[count].weight = weight_of(row.values[entry], ranker_.weight_scale);
      count += row.holds(entry) ? 1 : 0;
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

  // Trains one minibatch, of the first visits at these places of the shuffled order.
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
        prefetch(edge_of(visits[place + 2 * lead].user, block), 1);
        const uint32_t entry = *edge_of(visits[place + lead].user, block);
        prefetch(split_.columns + entry, 2 * cache_line);
        if (split_.values != nullptr) prefetch(split_.values + entry, 2 * cache_line);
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
  lorank_matrix split_;  // With one block, the data itself.
  uint32_t edges_per_user_ = 1;
  uint32_t round_ = 0;
  const PairwiseKernels& kernels_;
};

}  // namespace

void Ranker::run_epoch(const Input& input, const lorank_workspace& workspace) {
  Epoch(*this, input, workspace).run();
}

}  // namespace lorank
