#include "graph/builder.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "core/random.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// A dense search covers about this many cells, so that a neighbour just over a border is found.
constexpr uint32_t cells_per_search = 32;
// Smaller cells would spend more on each cell than on its rows.
constexpr uint32_t least_cell_size = 64;
// Fewer searches would not repay a thread.
constexpr uint32_t rows_per_block = 64;

// Writes a row, times each column's rarity if there is one, at length 1. Dividing by the largest
// value first keeps the squares in range. `unit` may be the row's own values.
void write_unit_row(SparseRow row, const float* rarity, float* unit) {
  float largest = 0;
  for (uint32_t entry = 0; entry < row.size; ++entry) {
    largest = std::max(largest, std::abs(row.value(entry)));
  }
  double squares = 0;
  for (uint32_t entry = 0; entry < row.size; ++entry) {
    unit[entry] = row.holds(entry) ? row.value(entry) / largest : 0;
    if (rarity != nullptr) unit[entry] *= rarity[row.columns[entry]];
    squares += static_cast<double>(unit[entry] * unit[entry]);
  }
  if (largest == 0) return;
  const float scale = 1 / std::sqrt(static_cast<float>(squares));
  for (uint32_t entry = 0; entry < row.size; ++entry) unit[entry] *= scale;
}

void write_dense_row(const lorank_matrix& matrix, size_t row, float* unit) {
  const uint32_t size = matrix.column_count;
  std::fill_n(unit, padded(size), 0.0F);
  write_unit_row({nullptr, matrix.values + row * size, size}, nullptr, unit);
}

void write_unit_rows(const lorank_matrix& matrix, const float* rarity, float* values) {
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    write_unit_row(row_of(matrix, row), rarity, values + matrix.offsets[row]);
  }
}

// The smoothed inverse document frequency, 1 + log((1 + items) / (1 + items that have it)).
void write_rarity(const lorank_matrix& features, uint32_t* item_counts, float* rarity) {
  std::fill_n(item_counts, features.column_count, 1);
  const SparseRow all = entries_of(features, {0, features.entry_count});
  for (uint32_t entry = 0; entry < all.size; ++entry) {
    if (all.holds(entry)) ++item_counts[all.columns[entry]];
  }
  for (uint32_t feature = 0; feature < features.column_count; ++feature) {
    rarity[feature] = 1 + static_cast<float>(std::log(static_cast<double>(1 + features.row_count) /
                                                      item_counts[feature]));
  }
}

void write_gains(const SearchTables& tables, bool soft) {
  const lorank_matrix& memberships = *tables.item_clusters;
  std::fill(tables.gains[0], tables.gains[memberships.column_count], 0.0F);
  for (uint32_t item = 0; item < memberships.row_count; ++item) {
    const SparseRow clusters = row_of(memberships, item);
    for (uint32_t member = 0; member < clusters.size; ++member) {
      const uint32_t cluster = clusters.columns[member];
      float squares = 1;
      if (tables.user_clusters != nullptr) {
        const SparseRow users = row_of(tables.queries, item);
        squares = 0;
        for (uint32_t entry = 0; entry < users.size; ++entry) {
          if (!tables.is_in(users.columns[entry], cluster)) continue;
          squares += users.values[entry] * users.values[entry];
        }
      }
      if (!clusters.holds(member) || squares < FLT_MIN) continue;
      tables.gains[cluster][item] = (soft ? clusters.value(member) : 1) / std::sqrt(squares);
    }
  }
}

bool is_dense(const lorank_matrix& matrix) {
  return matrix.offsets == nullptr && matrix.columns == nullptr;
}

bool is_full(const lorank_matrix& matrix) {
  return uint64_t{matrix.row_count} * matrix.column_count == matrix.entry_count;
}

}  // namespace

void GraphLayout::lay_out(const lorank_graph_options& options, const lorank_graph_input& input,
                          bool dense, uint32_t workers, Arena& state, Arena& scratch) {
  const bool by_users = input.features == nullptr;
  const lorank_matrix& source = by_users ? *input.interactions : *input.features;
  const lorank_matrix newcomers = input.newcomers == nullptr ? lorank_matrix{} : *input.newcomers;
  item_count = by_users ? source.column_count : source.row_count;
  row_count = input.newcomers == nullptr ? item_count : newcomers.row_count;
  list_count = by_users ? source.row_count : source.column_count;
  neighbour_count = std::min(options.neighbour_count, std::max<uint32_t>(item_count, 1U));
  search_limit = options.search_limit == 0
                     ? LORANK_MAX_ROWS
                     : std::min<uint32_t>(options.search_limit, LORANK_MAX_ROWS);
  width = dense ? padded(source.column_count) : 1;
  worker_size = round_up(dense ? 0 : item_count, cache_line / sizeof(float));
  pivot_count = dense ? 1 : 0;
  if (dense) list_count = item_count;
  if (dense && item_count > 2 * search_limit) {
    const uint32_t cell_size = std::max(least_cell_size, 2 * search_limit / cells_per_search);
    // The pivots then take at most a quarter of the time that the items do.
    pivot_count += std::min(item_count / cell_size, search_limit / 2);
  }

  result = ShortRows(state, row_count, item_count, neighbour_count);

  const uint32_t listed = dense ? item_count : source.entry_count;
  row_offsets = scratch.take<uint32_t>(item_count + 1);
  row_columns = scratch.take<uint32_t>(dense || by_users ? listed : 0);
  row_values = scratch.take<float>(
      dense ? item_count + newcomers.row_count : std::max(listed, newcomers.entry_count), width);
  posting_offsets = scratch.take<uint32_t>(list_count + 1);
  posting_items = scratch.take<uint32_t>(listed);
  posting_values = scratch.take<float>(dense ? 0 : listed);
  rarities = scratch.take<float>(dense ? 0 : list_count);
  pivots = scratch.take<uint32_t>(pivot_count);
  gains = scratch.take<float>(input.clusters == nullptr ? 0 : input.clusters->columns.column_count,
                              item_count);
  sums = scratch.take<float>(workers, worker_size);
  items = scratch.take<uint32_t>(workers, worker_size);
  shortlists = scratch.take<Neighbour>(workers, shortlists_size(neighbour_count));
}

// The items' rows; the newcomers or the items' memberships; and the users' memberships.
Matrices GraphBuilder::Input::matrices() const {
  const bool clustered = clusters != nullptr;
  return {{features != nullptr ? features : interactions,
           newcomers != nullptr || !clustered ? newcomers : &clusters->columns,
           clustered && features == nullptr ? &clusters->rows : nullptr}};
}

Status GraphBuilder::check(const Input& input, lorank_error* error) {
  LORANK_TRY(require(options.neighbour_count - 1 < LORANK_MAX_NEIGHBOURS,
                     "neighbour_count must be 1 to 4096", error));
  LORANK_TRY(choose_isa(options.isa, error));
  const lorank_matrix* features = input.features;
  const lorank_matrix* source = features != nullptr ? features : input.interactions;
  uint32_t result_rows = features != nullptr ? source->row_count : source->column_count;
  if (input.newcomers != nullptr) {
    LORANK_TRY(require(features != nullptr && input.clusters == nullptr,
                       "newcomers need features, and no clusters", error));
    result_rows = input.newcomers->row_count;
    LORANK_TRY(check_shape(*input.newcomers, result_rows, features->column_count, error));
  }
  if (input.clusters != nullptr) {
    const uint32_t cluster_count = input.clusters->columns.column_count;
    LORANK_TRY(require(cluster_count <= LORANK_MAX_CLUSTERS, "the limit is 256 clusters", error));
    LORANK_TRY(check_shape(input.clusters->columns, result_rows, cluster_count, error));
    if (features == nullptr) {
      LORANK_TRY(check_shape(input.clusters->rows, source->row_count, cluster_count, error));
    }
  }
  if (result_rows <= LORANK_MAX_ENTRIES / options.neighbour_count) return LORANK_OK;
  return fail(error, LORANK_TOO_LARGE, "the limit is {} edges", LORANK_MAX_ENTRIES);
}

// The counts cannot tell dense features from sparse ones with no gap. Until the data has been
// inspected, this lays out whichever form takes more.
void GraphBuilder::lay_out(const Input& input, Arena& state, Arena& scratch) {
  has_worker_scratch = true;
  const auto size_as = [&](bool dense) {
    Arena arenas[] = {Arena(nullptr), Arena(nullptr)};
    layout_.lay_out(options, input, dense, worker_count, arenas[0], arenas[1]);
    return arenas[1].size();
  };
  if (!inspected_ && input.features != nullptr && is_full(*input.features)) {
    dense_ = size_as(true) > size_as(false);
  }
  layout_.lay_out(options, input, dense_, worker_count, state, scratch);
}

Status GraphBuilder::check_entries(const lorank_matrix& matrix, lorank_error* error) {
  if (!is_dense(matrix)) return check_matrix(&matrix, error);
  LORANK_TRY(require(is_full(matrix) && (matrix.values != nullptr || matrix.entry_count == 0) &&
                         matrix.column_count > 0,
                     "dense features and newcomers need rows x columns entries", error));
  for (uint32_t entry = 0; entry < matrix.entry_count; ++entry) {
    if (std::abs(matrix.values[entry]) <= LORANK_MAX_VALUE) continue;
    return fail_at(error, LORANK_BAD_MATRIX, "row {}, column {} is NaN, infinite or over 1e15",
                   entry / matrix.column_count, entry % matrix.column_count);
  }
  return LORANK_OK;
}

Status GraphBuilder::inspect(const Input& input, const Buffers& /*buffers*/, lorank_error* error) {
  inspected_ = true;
  form_ = input.form();
  dense_ = input.features != nullptr && is_dense(*input.features);
  for (const lorank_matrix* matrix : input.matrices().list) {
    const bool as_features = matrix == input.features || matrix == input.newcomers;
    LORANK_TRY(require(matrix == nullptr || is_dense(*matrix) == (dense_ && as_features),
                       "only features can be dense, and newcomers must have their form", error));
  }
  if (input.clusters == nullptr) return LORANK_OK;
  const SparseRow all =
      entries_of(input.clusters->columns, {0, input.clusters->columns.entry_count});
  for (uint32_t entry = 0; entry < all.size; ++entry) {
    LORANK_TRY(require(all.value(entry) <= 1, "a membership is above 1", error));
  }
  return LORANK_OK;
}

void GraphBuilder::start(const Input& input, const lorank_workspace& workspace) {
  void* scratch = workspace.scratch;
  progress.pass_limit = 1;
  progress.block_count =
      std::min<uint32_t>(layout_.row_count / rows_per_block + 1, LORANK_MAX_BLOCKS);
  layout_.result.clear(this);
  std::fill_n(layout_.sums.in(scratch), size_t{worker_count} * layout_.worker_size, 0.0F);
  if (layout_.item_count == 0) return;
  if (dense_) {
    index_dense(input, scratch);
  } else {
    index_sparse(input, options.tf_idf != 0, scratch);
  }
  if (input.clusters != nullptr) write_gains(search_tables(input, scratch), options.soft != 0);
}

void GraphBuilder::index_sparse(const lorank_graph_input& input, bool tf_idf, void* scratch) const {
  float* values = layout_.row_values.in(scratch);
  lorank_matrix rows = input.features != nullptr
                           ? *input.features
                           : transpose({*input.interactions, layout_.row_offsets.in(scratch),
                                        layout_.row_columns.in(scratch), values});
  float* rarity = tf_idf && input.features != nullptr ? layout_.rarities.in(scratch) : nullptr;
  if (rarity != nullptr) write_rarity(rows, layout_.posting_offsets.in(scratch), rarity);
  write_unit_rows(rows, rarity, values);
  rows.values = values;
  transpose({rows, layout_.posting_offsets.in(scratch), layout_.posting_items.in(scratch),
             layout_.posting_values.in(scratch)});
  if (input.newcomers != nullptr) write_unit_rows(*input.newcomers, rarity, values);
}

void GraphBuilder::index_dense(const lorank_graph_input& input, void* scratch) const {
  float* unit = layout_.row_values.in(scratch);
  for (const lorank_matrix* matrix : {input.features, input.newcomers}) {
    for (size_t row = 0; matrix != nullptr && row < matrix->row_count; ++row) {
      write_dense_row(*matrix, row, unit);
      unit += layout_.width;
    }
  }
  std::iota(layout_.row_offsets.in(scratch),
            layout_.row_offsets.in(scratch) + layout_.item_count + 1, 0U);
  std::copy_n(layout_.row_offsets.in(scratch), layout_.item_count,
              layout_.posting_items.in(scratch));
  for (uint32_t cell = 0; cell < layout_.pivot_count; ++cell) {
    const Range stretch = even_part(layout_.item_count, cell, layout_.pivot_count);
    layout_.pivots.in(scratch)[cell] = stretch.begin + Random(cell).below(stretch.size());
  }
}

SearchTables GraphBuilder::search_tables(const lorank_graph_input& input, void* scratch) const {
  const lorank_matrix* source = input.newcomers != nullptr ? input.newcomers : input.features;
  const bool borrowed = source != nullptr && !dense_;
  const lorank_clusters* clusters = input.clusters;
  float* values = layout_.row_values.in(scratch);
  return {
      &row_kernels<TopKernels>(options.isa, layout_.width),
      layout_.neighbour_count,
      layout_.search_limit,
      input.newcomers != nullptr,
      {0, 0, 0, borrowed ? source->offsets : layout_.row_offsets.in(scratch),
       borrowed ? source->columns : layout_.row_columns.in(scratch), values},
      {values, layout_.width},
      layout_.row_offsets.in(scratch),
      {layout_.list_count, layout_.item_count, 0, layout_.posting_offsets.in(scratch),
       layout_.posting_items.in(scratch), dense_ ? nullptr : layout_.posting_values.in(scratch)},
      {layout_.pivots.in(scratch), nullptr, layout_.pivot_count},
      clusters == nullptr ? nullptr : &clusters->columns,
      clusters == nullptr || source != nullptr ? nullptr : &clusters->rows,
      {layout_.gains.in(scratch), layout_.item_count}};
}

// A search is quicker where a cell's rows lie together. To make them again takes no second copy.
size_t GraphBuilder::move_row(const lorank_matrix& features, uint32_t place, void* scratch) const {
  const uint32_t item = layout_.posting_items.in(scratch)[place];
  layout_.row_offsets.in(scratch)[item] = place;
  write_dense_row(features, item, layout_.row_values.in(scratch) + size_t{place} * layout_.width);
  return 1 + features.column_count;
}

SearchScratch GraphBuilder::scratch_of(uint32_t worker, void* scratch) const {
  const size_t first = size_t{worker} * layout_.worker_size;
  return {layout_.sums.in(scratch) + first, layout_.items.in(scratch) + first,
          layout_.shortlists.in(scratch) + worker * shortlists_size(layout_.neighbour_count)};
}

// Each item becomes a row with one entry, in the column of its pivot. The cells are the transpose.
void GraphBuilder::sort_into_cells(const Input& input, const lorank_workspace& workspace) {
  void* const scratch = workspace.scratch;
  const uint32_t count = layout_.item_count;
  uint32_t* const pivots = layout_.row_columns.in(scratch);
  SearchTables tables = search_tables(input, scratch);
  tables.newcomers = false;
  steps.evenly(workspace.executor, progress.block_count, count, 1, [&](const Unit& unit) {
    const SearchScratch own = scratch_of(unit.worker, scratch);
    NeighbourSearch search(tables, own, unit.rows.begin);
    pivots[unit.rows.begin] = search.find_pivots(1).first->item;
    return search.work();
  });
  const Transposition cells = {
      {count, layout_.list_count, count, layout_.row_offsets.in(scratch), pivots, nullptr},
      layout_.posting_offsets.in(scratch),
      layout_.posting_items.in(scratch),
      nullptr};
  cells.run(steps);
  steps.evenly(workspace.executor, progress.block_count, count, 1, [&](const Unit& unit) {
    return move_row(*input.features, unit.rows.begin, scratch);
  });
}

void GraphBuilder::search(const Input& input, const lorank_workspace& workspace) {
  const SearchTables tables = search_tables(input, workspace.scratch);
  // Items of one cell meet much the same others, which then stay in cache.
  const bool by_cell = dense_ && !tables.newcomers;
  steps.evenly(workspace.executor, progress.block_count, layout_.row_count, 1, [&](Unit& unit) {
    const uint32_t row = by_cell ? tables.postings.columns[unit.rows.begin] : unit.rows.begin;
    const SearchScratch own = scratch_of(unit.worker, workspace.scratch);
    NeighbourSearch search(tables, own, row);
    const Neighbours found = dense_ ? search.run_dense() : search.run_sparse();
    for (auto& [item, weight] : found) {
      if (options.sharp != 0) weight = std::max(weight * weight * weight, FLT_MIN);
    }
    layout_.result.put(this, row, found);
    return search.work();
  });
}

Status GraphBuilder::step(const Input& input, const lorank_workspace& workspace,
                          lorank_error* error) {
  LORANK_TRY(require(input.form() == form_, "a step needs the inputs of init", error));
  if (layout_.item_count > 0) {
    if (dense_) sort_into_cells(input, workspace);
    search(input, workspace);
    layout_.result.gather(steps, this);
  }
  if (steps.are_done()) {
    progress.finished = progress.converged = progress.pass_count = 1;
    progress.update_count = view().entry_count;
  }
  return LORANK_OK;
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_graph_defaults(lorank_graph_options* options, uint32_t size, lorank_error* error) {
  return write_sized(GraphBuilder::defaults, options, size, error);
}

int32_t lorank_graph_measure(const lorank_graph_options* options, const lorank_graph_input* input,
                             uint32_t worker_count, lorank_sizes* sizes, lorank_error* error) {
  return measure_job<GraphBuilder>(options, {or_empty(input)}, worker_count, sizes, error);
}

int32_t lorank_graph_init(lorank_graph* graph, uint64_t state_size,
                          const lorank_graph_options* options, const lorank_graph_input* input,
                          const lorank_workspace* workspace, lorank_error* error) {
  return init_job<GraphBuilder>(graph, state_size, options, {or_empty(input)}, workspace, error);
}

int32_t lorank_graph_step(lorank_graph* graph, const lorank_graph_input* input, uint64_t budget,
                          const lorank_workspace* workspace, lorank_progress* progress,
                          lorank_error* error) {
  return step_job<GraphBuilder>(graph, {or_empty(input)}, budget, workspace, progress, error);
}

int32_t lorank_graph_view(const lorank_graph* graph, lorank_matrix* weights, lorank_error* error) {
  return view_finished_job<GraphBuilder>(graph, weights, error);
}
