// The cases of one back end. For the second, this file and the kernels are compiled again with the
// namespace renamed, so that both run in one program.
#include <memory>
#include <numeric>

#include "core/random.hpp"
#include "kernels/em.hpp"
#include "kernels/fold.hpp"
#include "kernels/neighbours.hpp"
#include "kernels/pairwise.hpp"
#include "kernels/spectral.hpp"
#include "kernels/tile.hpp"
#include "kernels/top.hpp"
#include "micro/case.hpp"
#include "micro/limits.hpp"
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
  Rows<float> rows() const { return {data_, stride_}; }

 private:
  size_t stride_;
  std::shared_ptr<std::vector<float>> storage_;
  float* data_;
};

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
            kernels<EmKernels>(isa).visit({counts.columns, counts.values, entry_count,
                                           counts.offsets, counts.offsets + 1, list_count,
                                           list_count, padded(rank), mixtures.data(), topics.data(),
                                           mixture_sums.data(), term_sums.data(), leave_out});
          }};
}

Case em_terms(uint32_t isa, uint32_t rank) {
  const Table topics(row_count, rank), sums(row_count, rank), totals(1, rank), scales(1, rank);
  const std::vector<float> popularity(row_count, 1);
  return {
      "term", row_count, 4.0 * rank, 0, [=] {
        const EmKernels& em = kernels<EmKernels>(isa);
        em.expect_terms(topics.data(), sums.data(), {row_count, padded(rank)}, nullptr,
                        {scales.data(), popularity.data(), 0.1F}, totals.data());
        em.normalise_terms(topics.data(), sums.data(), {row_count, padded(rank)}, scales.data());
      }};
}

// Visitors who each have a row of lists(). Their negatives are items that no one has.
struct Ranking {
  static constexpr uint32_t ring_size = 2 * row_count;
  static constexpr Step step = {1e-3F, 0.01F};

  Table users, items;
  std::vector<float> user_squares = std::vector<float>(list_count, 1);
  std::vector<ItemState> states = std::vector<ItemState>(ring_size, {1, 0});
  std::vector<Triple> triples = std::vector<Triple>(entry_count + list_slack);
  std::vector<uint32_t> ring = std::vector<uint32_t>(2 * ring_size);
  std::vector<float> slopes = std::vector<float>(triples.size());
  std::vector<float> spare = std::vector<float>(size_t{seat_count} * LORANK_MAX_RANK);
  Visit visit = {list_count, {}, {}, triples.data(), entry_count};
  Factors factors = {users.rows(), items.rows(), user_squares.data(), states.data()};

  explicit Ranking(uint32_t rank) : users(list_count, rank), items(ring_size, rank) {
    std::iota(visit.users, visit.users + list_count, 0);
    std::copy_n(lists().offsets + 1, list_count, visit.ends);
    for (uint32_t t = 0; t < entry_count; ++t)
      triples[t] = {t / list_size, lists().columns[t], row_count + t % 128, 1};
    for (uint32_t i = 0; i < ring.size(); ++i) ring[i] = i * 101 % ring_size;
  }
};

Case pairwise_step(uint32_t isa, uint32_t rank) {
  return {"triple", entry_count, 18.0 * rank, 0, [isa, data = std::make_shared<Ranking>(rank)] {
            kernels<PairwiseKernels>(isa).descend(data->factors, data->visit, nullptr,
                                                  Ranking::step);
          }};
}

Case hard_negatives(uint32_t isa, uint32_t rank) {
  constexpr uint32_t candidates = 16;
  return {"candidate", entry_count * candidates, 2.0 * rank, 0,
          [isa, data = std::make_shared<Ranking>(rank)] {
            Ring ring = {data->ring.data(), Ranking::ring_size, 0};
            kernels<PairwiseKernels>(isa).choose_negatives(data->factors, data->visit, ring,
                                                           candidates, data->spare.data());
          }};
}

Case climf_step(uint32_t isa, uint32_t rank) {
  return {"entry", entry_count, 7.0 * rank + 5 * list_size, 0,
          [isa, data = std::make_shared<Ranking>(rank)] {
            const PairwiseKernels& pairwise = kernels<PairwiseKernels>(isa);
            pairwise.climf_slopes(data->factors, data->visit, {1, false, 0}, data->slopes.data(),
                                  data->spare.data());
            pairwise.climf_ascend(data->factors, data->visit, data->slopes.data(), Ranking::step,
                                  data->spare.data());
          }};
}

Case graph_step(uint32_t isa, uint32_t rank) {
  const Table items(row_count, rank), result(1, rank);
  return {"edge", entry_count, 2.0 * rank, 0, [=, &graph = lists()] {
            for (uint32_t row = 0; row < list_count; row += 2) {
              kernels<PairwiseKernels>(isa).pull(items.rows(), row, row_of(graph, row),
                                                 row_of(graph, row + 1), 0.1F, result.data());
            }
          }};
}

Case fold_step(uint32_t isa, uint32_t rank) {
  const Table items(row_count, rank), user(1, rank);
  return {"step", row_count, 7.0 * rank, 0, [=] {
            float sum = 1;
            for (uint32_t row = 0; row < row_count; ++row) {
              kernels<FoldKernels>(isa).descend(user.data(), sum, items.rows()[row], padded(rank),
                                                {1, 0.1F});
            }
          }};
}

// For int8 the same bytes are read as integers.
Case top_scan(uint32_t isa, uint32_t rank, bool int8, bool far) {
  const uint32_t stride = int8 ? LORANK_PADDED(rank) : padded(rank);
  const size_t row_bytes = stride * (int8 ? 1 : sizeof(float));
  const auto count = static_cast<uint32_t>(far ? far_bytes / row_bytes : 2 * row_count);
  const Table items(count * row_bytes / sizeof(float) / row_granule, row_granule),
      query(1, LORANK_PADDED(rank));
  const Table norms(count / row_granule + 1, row_granule);
  return {"item", static_cast<double>(count), 2.0 * rank, far ? static_cast<double>(row_bytes) : 0,
          [=, units = std::vector<int16_t>(LORANK_PADDED(rank), 100)]() mutable {
            const TopKernels& top = kernels<TopKernels>(isa);
            const lorank_table table = {count, stride, items.data(), int8 ? norms.data() : nullptr,
                                        {},    {},     norms.data(), nullptr};
            Candidates candidates;
            for (Range rows = {0, count}; rows.begin < rows.end;) {
              top.select(table.norms, 0, rows, candidates);
              top.score({query.data(), units.data(), nullptr, 1, 0}, table, 1e30F, candidates);
            }
          }};
}

Case top_tile(uint32_t isa, uint32_t rank) {
  const uint32_t width = kernels<TileKernels>(isa).panel_width();
  const Table items(row_count, rank), panel(rank, max_panel_width), products(row_count, width);
  return {"score", 1.0 * row_count * width, 2.0 * rank, 0, [=] {
            kernels<TileKernels>(isa).multiply(panel.data(), rank, {items.data(), padded(rank)},
                                               row_count, products.rows());
          }};
}

Case dense_neighbours(uint32_t isa, uint32_t rank) {
  const Table items(row_count + score_overrun, rank), scores(1, row_count + score_overrun);
  return {"pair", row_count, 2.0 * rank, 0, [=] {
            kernels<NeighbourKernels>(isa).score_rows(items.data(), items.rows(), row_count,
                                                      scores.data());
          }};
}

Case sparse_product(uint32_t isa, uint32_t rank) {
  const Table table(row_count, rank), current(list_count, rank), result(list_count, rank);
  return {"entry", entry_count, 2.0 * rank, 0, [=, &matrix = lists()] {
            kernels<SpectralKernels>(isa).multiply_sparse(matrix, {0, list_count}, table.rows(),
                                                          {1, 0.5F, 0.5F}, current.rows(),
                                                          result.rows());
          }};
}

Case dense_product(uint32_t isa, uint32_t rank) {
  const Table left(row_count, rank), right(rank, rank), result(row_count, rank);
  return {"row", row_count, 2.0 * rank * rank, 0, [=] {
            kernels<SpectralKernels>(isa).multiply_dense(
                {left.data(), padded(rank), 1}, right.rows(), row_count, rank, result.rows());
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
  return {"byte", far_bytes, 0, 1, [isa, values = Table(count / row_granule, row_granule)] {
            kernels<LimitKernels>(isa).read(values.data(), count);
          }};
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
       {"pairwise_step", pairwise_step},
       {"hard_negatives", hard_negatives},
       {"climf_step", climf_step},
       {"graph_step", graph_step},
       {"fold_step", fold_step},
       {"top_float", [](uint32_t isa, uint32_t rank) { return top_scan(isa, rank, false, false); }},
       {"top_int8", [](uint32_t isa, uint32_t rank) { return top_scan(isa, rank, true, false); }},
       {"top_memory", [](uint32_t isa, uint32_t rank) { return top_scan(isa, rank, false, true); }},
       {"top_tile", top_tile},
       {"dense_neighbours", dense_neighbours},
       {"sparse_product", sparse_product},
       {"dense_product", dense_product}},
      arithmetic_limit,
      memory_limit};
}

}  // namespace lorank
