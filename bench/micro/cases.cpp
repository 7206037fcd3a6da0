// The cases of one back end. For the second, this file and the kernels are compiled again with the
// namespace renamed, so that both run in one program.
#include <memory>
#include <numeric>

#include "core/random.hpp"
#include "kernels/em.hpp"
#include "kernels/pairwise.hpp"
#include "kernels/spectral.hpp"
#include "kernels/tile.hpp"
#include "kernels/top.hpp"
#include "micro/case.hpp"
#include "micro/limits.hpp"
#include "plsa/defaults.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

using micro::Case;

// Small enough for the first two levels of cache at every rank.
constexpr uint32_t row_count = 192;
constexpr uint32_t list_count = 16;
constexpr uint32_t list_size = 64;
constexpr uint32_t entry_count = list_count * list_size;
constexpr size_t far_bytes = size_t{256} << 20;  // Past any last-level cache.

// Padded rows of values near 1 / rank, on a cache line. Copies share them.
class Table {
 public:
  Table(size_t count, uint32_t rank)
      : stride_(padded(rank)),
        storage_(std::make_shared<std::vector<float>>(count * stride_ + 64)) {
    data_ = Arena(storage_->data()).take<float>(1).in(storage_->data());
    Random random(count);
    for (size_t row = 0; row < count; ++row) {
      for (uint32_t k = 0; k < rank; ++k) rows()[row][k] = (0.5F + random.unit()) / rank;
    }
  }

  float* data() const { return data_; }
  int8_t* bytes() const { return reinterpret_cast<int8_t*>(data_); }
  Rows<float> rows() const { return {data_, stride_}; }

 private:
  size_t stride_;
  std::shared_ptr<std::vector<float>> storage_;
  float* data_;
};

// One table serves every case that reads from memory, as filling it takes longer than they do.
const Table& far_table() {
  static const Table table(far_bytes / sizeof(float) / row_granule, row_granule);
  return table;
}

// Each row has one column from every run of three.
const lorank_matrix& lists() {
  static std::vector<uint32_t> offsets = {0};
  static std::vector<uint32_t> columns;
  static const std::vector<float> values(entry_count, 1);
  for (Random random(1); columns.size() < entry_count; offsets.push_back(columns.size())) {
    for (uint32_t i = 0; i < list_size; ++i) columns.push_back(3 * i + random.below(3));
  }
  static const lorank_matrix matrix = {list_count,     row_count,      entry_count,
                                       offsets.data(), columns.data(), values.data()};
  return matrix;
}

Case em_visit(uint32_t isa, uint32_t rank, bool leaves_out) {
  const Table mixtures(list_count, rank), mixture_sums(list_count, rank);
  const Table topics(row_count, rank), term_sums(row_count, rank), scales(list_count, rank);
  return {"entry", entry_count, (leaves_out ? 16.0 : 6.0) * rank, 0, [=, &counts = lists()] {
            const LeaveOut leave_out = {leaves_out ? 1.0F : 0, 0.1F, 0.1F, scales.data(),
                                        scales.data()};
            row_kernels<EmKernels>(isa, rank).visit(
                {counts.columns, counts.values, entry_count, counts.offsets, counts.offsets + 1,
                 list_count, list_count, padded(rank), mixtures.data(), topics.data(),
                 mixture_sums.data(), term_sums.data(), leave_out});
          }};
}

Case em_terms(uint32_t isa, uint32_t rank) {
  const Table topics(row_count, rank), sums(row_count, rank), totals(1, rank), scales(1, rank);
  const std::vector<float> popularity(row_count, 1);
  return {
      "term", row_count, 4.0 * rank, 0, [=] {
        const EmKernels& em = row_kernels<EmKernels>(isa, rank);
        em.expect_terms(topics.data(), sums.data(), {row_count, padded(rank)}, nullptr,
                        {scales.data(), popularity.data(), 0.1F}, totals.data());
        em.normalise_terms(topics.data(), sums.data(), {row_count, padded(rank)}, scales.data());
      }};
}

Case em_mixtures(uint32_t isa, uint32_t rank) {
  const Table mixtures(row_count, rank), sums(row_count, rank), previous(row_count, rank);
  return {"document", row_count, 9.0 * rank, 0, [=] {
            const EmKernels& em = row_kernels<EmKernels>(isa, rank);
            for (uint32_t row = 0; row < row_count; ++row) {
              em.push_mixture(mixtures.rows()[row], sums.rows()[row], previous.rows()[row],
                              padded(rank), 0.1F, plsa_defaults::momentum);
            }
          }};
}

Case em_momentum(uint32_t isa, uint32_t rank) {
  const Table sums(row_count, rank), previous(row_count, rank), other(row_count, rank);
  const Table totals(1, rank), scales(1, rank);
  const std::vector<float> popularity(row_count, 1);
  return {"term", row_count, 6.0 * rank, 0, [=] {
            const EmKernels& em = row_kernels<EmKernels>(isa, rank);
            em.drain(other.data(), sums.data(), size_t{row_count} * padded(rank));
            em.push_terms(other.data(), sums.data(), previous.data(), {row_count, padded(rank)},
                          scales.data(), plsa_defaults::momentum,
                          {scales.data(), popularity.data(), 0.1F}, totals.data());
          }};
}

// Users who each have a row of lists(). Their negatives are items that no one has.
struct Ranking {
  static constexpr uint32_t item_count = 2 * row_count;
  static constexpr Step step = {1e-3F, 0.01F};

  const PairwiseKernels& pairwise;
  Table users, items, shadow;
  std::vector<float> user_squares = std::vector<float>(list_count, 1);
  std::vector<ItemState> states = std::vector<ItemState>(item_count, {1, 0, 0});
  std::vector<Triple> triples = std::vector<Triple>(entry_count + list_slack);
  std::vector<uint32_t> order = std::vector<uint32_t>(size_t{2} * item_count);
  std::vector<float> slopes = std::vector<float>(triples.size());
  Table spare = Table(int8_user_rows, LORANK_MAX_RANK);
  Minibatch batch = {list_count, {}, {}, triples.data(), entry_count};
  Factors factors = {users.rows(),
                     items.rows(),
                     user_squares.data(),
                     states.data(),
                     {shadow.bytes(), items.rows().stride}};

  Ranking(uint32_t isa, uint32_t rank)
      : pairwise(kernels<PairwiseKernels>(isa)),
        users(list_count, rank),
        items(item_count, rank),
        shadow(item_count, rank) {
    std::iota(batch.users, batch.users + list_count, 0);
    std::copy_n(lists().offsets + 1, list_count, batch.ends);
    for (uint32_t t = 0; t < entry_count; ++t) {
      triples[t] = {t / list_size, lists().columns[t], row_count + t % 128, 1};
    }
    for (uint32_t i = 0; i < order.size(); ++i) order[i] = i * 101 % item_count;
    pairwise.write_shadow(factors, order.data(), item_count);
  }
};

Case pairwise_step(uint32_t isa, uint32_t rank) {
  const auto data = std::make_shared<Ranking>(isa, rank);
  data->factors.shadow.data = nullptr;
  return {"triple", entry_count, 18.0 * rank, 0,
          [data] { data->pairwise.descend(data->factors, data->batch, nullptr, Ranking::step); }};
}

Case write_shadow(uint32_t isa, uint32_t rank) {
  return {"item", Ranking::item_count, 3.0 * rank, 0,
          [=, data = std::make_shared<Ranking>(isa, rank)] {
            row_kernels<PairwiseKernels>(isa, rank).write_shadow(data->factors, data->order.data(),
                                                                 Ranking::item_count);
          }};
}

Case hard_negatives(uint32_t isa, uint32_t rank) {
  constexpr uint32_t candidates = 16;
  return {"candidate", entry_count * candidates, 2.0 * rank, 0,
          [data = std::make_shared<Ranking>(isa, rank)] {
            NegativeSampler sampler = {data->order.data(), Ranking::item_count, 0};
            data->pairwise.choose_negatives(data->factors, data->batch, sampler, candidates,
                                            data->spare.bytes());
          }};
}

Case climf_step(uint32_t isa, uint32_t rank) {
  return {"entry", entry_count, 7.0 * rank + 5 * list_size, 0,
          [data = std::make_shared<Ranking>(isa, rank)] {
            data->pairwise.climf_slopes(data->factors, data->batch, {1, false, 0},
                                        data->slopes.data(), data->spare.data());
            data->pairwise.climf_ascend(data->factors, data->batch, data->slopes.data(),
                                        Ranking::step, data->spare.data());
          }};
}

Case graph_step(uint32_t isa, uint32_t rank) {
  const Table items(row_count, rank), results(list_count, rank);
  std::vector<uint32_t> chosen(list_count);
  std::iota(chosen.begin(), chosen.end(), 0);
  return {"edge", entry_count, 2.0 * rank, 0, [=, graph = WeightedGraph{lists(), 0.1F}] {
            kernels<PairwiseKernels>(isa).pull(items.rows(),
                                               {chosen.data(), lists().values, list_count}, &graph,
                                               1, results.data());
          }};
}

// What a visitor's query does with each item of their history.
Case add_to_query(uint32_t isa, uint32_t rank) {
  const Table items(row_count, rank), query(1, rank);
  return {"item", row_count, 5.0 * rank, 0, [=] {
            const TopKernels& top = row_kernels<TopKernels>(isa, rank);
            for (uint32_t row = 0; row < row_count; ++row) {
              const float* const item = items.rows()[row];
              top.combine(top.dot(item, item, padded(rank)), item, 0.5F, query.data(),
                          padded(rank));
            }
          }};
}

// For int8 the same bytes are read as integers. The norms serve as biases too. They
// rule no row out, and no row enters.
Case top_scan(uint32_t isa, uint32_t rank, bool int8, bool far) {
  const uint32_t stride = int8 ? LORANK_PADDED(rank) : padded(rank);
  const size_t row_bytes = stride * (int8 ? 1 : sizeof(float));
  const auto count = static_cast<uint32_t>(far ? far_bytes / row_bytes : 2 * row_count);
  const Table items = far ? far_table() : Table(count, stride);
  const Table norms = far ? far_table() : Table(1, count);
  const Table query(1, LORANK_PADDED(rank));
  return {
      "item", static_cast<double>(count), 2.0 * rank, far ? static_cast<double>(row_bytes) : 0,
      [=, units = std::vector<int16_t>(LORANK_PADDED(rank), 100)]() mutable {
        const TopKernels& top = row_kernels<TopKernels>(isa, rank);
        const RowTable table = {items.data(), int8 ? norms.data() : nullptr, norms.data(), stride};
        Candidates candidates;
        const Probe probe = {query.data(), units.data(), nullptr, 1, 0};
        bool asks_norms = false;
        for (Range rows = {0, count}; rows.begin < rows.end;) {
          if (is_microcontroller) {
            top.scan(probe, table, {1e20F, 1e30F, norms.data()}, rows, asks_norms, candidates);
          } else {
            top.select(table.norms, {0, 1, norms.data()}, rows, candidates);
          }
          top.score(probe, table, norms.data(), 1e30F, candidates);
        }
      }};
}

// No item reaches the threshold.
Case top_sketch(uint32_t isa, uint32_t rank) {
  constexpr uint32_t panel_count = 8;
  constexpr uint32_t item_count = panel_count * Sketch::panel_size;
  const uint32_t word_count = divide_up(rank, 4);
  const size_t stride = size_t{1 + word_count} * Sketch::panel_size;
  const Table levels(panel_count, static_cast<uint32_t>(stride));
  std::fill_n(levels.data(), panel_count * stride, 0.0F);
  return {"item", item_count, 2.0 * rank, 0,
          [=, zeros = std::vector<uint32_t>(item_count + rank),
           norms = std::vector<float>(panel_count, 1),
           biases = std::vector<Sketch::Biases>(panel_count, {0, 0, 0.01F, {}})]() mutable {
            const Sketch sketch = {{reinterpret_cast<const int16_t*>(levels.data()), stride},
                                   zeros.data(),
                                   norms.data(),
                                   biases.data(),
                                   {},
                                   word_count,
                                   panel_count,
                                   item_count};
            Range panels = {0, panel_count};
            Candidates candidates;
            kernels<TopKernels>(isa).select_by_sketch(
                sketch, {nullptr, nullptr, zeros.data(), 0, 0}, LORANK_DOT, {0.5F, 1, norms.data()},
                panels, candidates);
          }};
}

// A tile of rows, and a panel of queries that none of them can satisfy.
struct Sifting {
  const TileKernels& tile_kernels;
  Table items, norms, values, panel, spare;
  RowTable table;
  RowTile tile = {};
  Sieve sieve = {};

  Sifting(uint32_t isa, uint32_t rank)
      : tile_kernels(kernels<TileKernels>(isa)),
        items(RowTile::capacity, rank),
        norms(1, RowTile::capacity),
        values(RowTile::capacity, rank),
        panel(max_panel_width, rank),
        spare(1, rank),
        table{items.data(), nullptr, norms.data(), padded(rank)} {
    tile.chosen.count = RowTile::capacity;
    std::iota(tile.chosen.rows, tile.chosen.rows + RowTile::capacity, 0);
    tile.values = {values.bytes(), padded(rank)};
    for (uint32_t lane = 0; lane < tile_kernels.panel_width(); ++lane) {
      tile_kernels.add_query(items.rows()[lane], padded(rank), lane, panel.bytes(), sieve,
                             spare.bytes());
      sieve.floors[lane] = 1e6F;
    }
    tile_kernels.fill_tile(table, norms.data(), spare.data(), tile);
  }
};

Case batch_fill(uint32_t isa, uint32_t rank) {
  return {"item", RowTile::capacity, 3.0 * rank, 0,
          [=, data = std::make_shared<Sifting>(isa, rank)] {
            row_kernels<TileKernels>(isa, rank).fill_tile(data->table, data->norms.data(),
                                                          data->spare.data(), data->tile);
          }};
}

Case batch_sift(uint32_t isa, uint32_t rank) {
  const auto data = std::make_shared<Sifting>(isa, rank);
  return {"score", 1.0 * RowTile::capacity * data->tile_kernels.panel_width(), 2.0 * rank, 0,
          [data] { data->tile_kernels.sift(data->panel.bytes(), data->sieve, data->tile); }};
}

// These two have no rows. They take 64 scores for each unit of the rank.
Case count_ranks(uint32_t isa, uint32_t rank) {
  const Table scores(1, 64 * rank);
  return {"score", 64.0 * rank * list_count, 2, 0, [=] {
            uint32_t counts[list_count] = {};
            kernels<TileKernels>(isa).count_not_below(scores.data(), size_t{64} * rank,
                                                      scores.data(), list_count, counts);
          }};
}

Case score_tile(uint32_t isa, uint32_t rank) {
  const uint32_t width = kernels<TileKernels>(isa).panel_width();
  const Table items(row_count, rank), panel(rank, max_panel_width), products(row_count, width);
  return {"score", 1.0 * row_count * width, 2.0 * rank, 0, [=] {
            kernels<TileKernels>(isa).multiply(panel.data(), rank, {items.data(), padded(rank)},
                                               row_count, products.rows());
          }};
}

Case sparse_product(uint32_t isa, uint32_t rank) {
  const Table table(row_count, rank), current(list_count, rank), result(list_count, rank);
  return {"entry", entry_count, 2.0 * rank, 0, [=, &matrix = lists()] {
            row_kernels<SpectralKernels>(isa, rank).multiply_sparse(matrix, {0, list_count},
                                                                    table.rows(), {1, 0.5F, 0.5F},
                                                                    current.rows(), result.rows());
          }};
}

Case dense_product(uint32_t isa, uint32_t rank) {
  const Table left(row_count, rank), right(rank, rank), result(row_count, rank);
  return {"row", row_count, 2.0 * rank * rank, 0, [=] {
            row_kernels<SpectralKernels>(isa, rank).multiply_dense(
                {left.data(), padded(rank), 1}, right.rows(), row_count, rank, result.rows());
          }};
}

Case memberships(uint32_t isa, uint32_t rank) {
  const Table start(strip_rows, padded(rank)), distances(strip_rows, rank);
  return {"row", strip_rows, 40.0 * rank, 0, [=] {
            std::copy_n(start.data(), strip_rows * padded(rank), distances.data());
            row_kernels<SpectralKernels>(isa, rank).weigh_memberships(distances.rows(), 1.2F);
          }};
}

Case arithmetic_limit(uint32_t isa) {
  auto run = [isa, sink = 1.0F]() mutable {
    return kernels<LimitKernels>(isa).multiply_add(1000000, sink);
  };
  return {"operation", static_cast<double>(run()), 1, 0, run};
}

Case memory_limit(uint32_t isa) {
  constexpr size_t count = far_bytes / sizeof(float);
  return {"byte", far_bytes, 0, 1,
          [isa, values = far_table()] { kernels<LimitKernels>(isa).read(values.data(), count); }};
}

}  // namespace

micro::BackEnd back_end() {
  std::vector<uint32_t> isas;
  for (uint32_t isa = LORANK_ISA_SCALAR; isa <= last_isa; ++isa) {
    if (isa_runs_here(isa)) isas.push_back(isa);
  }
  return {
      back_end_name(),
      isas,
      {{"em_visit", [](uint32_t isa, uint32_t rank) { return em_visit(isa, rank, false); }},
       {"em_leave_out", [](uint32_t isa, uint32_t rank) { return em_visit(isa, rank, true); }},
       {"em_terms", em_terms},
       {"em_mixtures", em_mixtures},
       {"em_momentum", em_momentum},
       {"pairwise_step", pairwise_step},
       {"write_shadow", write_shadow},
       {"hard_negatives", hard_negatives},
       {"climf_step", climf_step},
       {"graph_step", graph_step},
       {"add_to_query", add_to_query},
       {"top_float", [](uint32_t isa, uint32_t rank) { return top_scan(isa, rank, false, false); }},
       {"top_int8", [](uint32_t isa, uint32_t rank) { return top_scan(isa, rank, true, false); }},
       {"top_memory", [](uint32_t isa, uint32_t rank) { return top_scan(isa, rank, false, true); }},
       {"top_sketch", top_sketch, true},
       {"batch_fill", batch_fill, true},
       {"batch_sift", batch_sift, true},
       {"score_tile", score_tile},
       {"count_ranks", count_ranks},
       {"sparse_product", sparse_product},
       {"dense_product", dense_product},
       {"memberships", memberships}},
      arithmetic_limit,
      memory_limit};
}

}  // namespace lorank
