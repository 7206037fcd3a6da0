// Runs the two jobs to their end through the ABI, in guarded buffers of the measured sizes.
#pragma once

#include "support/support.hpp"

namespace jobs {

using Table = std::vector<std::vector<double>>;

inline support::Matrix copy_of(const lorank_matrix& view) {
  support::Matrix matrix;
  matrix.column_count = view.column_count;
  matrix.offsets.assign(view.offsets, view.offsets + view.row_count + 1);
  matrix.columns.assign(view.columns, view.columns + view.entry_count);
  matrix.values.assign(view.values, view.values + view.entry_count);
  return matrix;
}

inline Table table_of(const lorank_matrix& matrix) {
  Table table(matrix.row_count, std::vector<double>(matrix.column_count));
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    if (matrix.offsets == nullptr) {
      std::copy_n(matrix.values + size_t{row} * matrix.column_count, matrix.column_count,
                  table[row].begin());
      continue;
    }
    for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      table[row][matrix.columns[entry]] = matrix.values == nullptr ? 1 : matrix.values[entry];
    }
  }
  return table;
}

inline Table transposed(const Table& table) {
  Table result(table[0].size(), std::vector<double>(table.size()));
  for (size_t row = 0; row < table.size(); ++row) {
    for (size_t column = 0; column < result.size(); ++column) {
      result[column][row] = table[row][column];
    }
  }
  return result;
}

inline bool same(const support::Matrix& a, const support::Matrix& b) {
  return a.offsets == b.offsets && a.columns == b.columns && a.values == b.values;
}

struct Schedule {
  uint32_t workers = 1;
  uint64_t budget = LORANK_ONE_PASS;
};

// Steps a job until it has finished. After its first step, both buffers move.
template <class Handle, class Options, class Input>
struct Job {
  template <class Measure, class Init, class Step>
  Job(Measure measure, Init init, Step step, const Options& options, const Input& input,
      Schedule schedule) {
    const lorank_executor executor = support::executor(schedule.workers);
    REQUIRE(measure(&options, &input, schedule.workers, &sizes, nullptr) == LORANK_OK);
    const support::Buffer first_state(sizes.state);
    const support::Buffer first_scratch(sizes.scratch);
    lorank_workspace workspace = first_scratch.workspace(&executor);
    REQUIRE(init(first_state.as<Handle>(), sizes.state, &options, &input, &workspace, nullptr) ==
            LORANK_OK);
    Status status =
        step(first_state.as<Handle>(), &input, schedule.budget, &workspace, &progress, nullptr);
    state = first_state;
    support::Buffer scratch;
    scratch = first_scratch;
    workspace = scratch.workspace(&executor);
    for (; status == LORANK_OK && progress.finished == 0; ++step_count) {
      status = step(state.as<Handle>(), &input, schedule.budget, &workspace, &progress, nullptr);
    }
    REQUIRE(status == LORANK_OK);
  }

  using Status = int32_t;
  support::Buffer state;
  lorank_sizes sizes{};
  lorank_progress progress{};
  uint32_t step_count = 1;
};

inline lorank_graph_options graph_options(uint32_t neighbour_count,
                                          uint32_t isa = LORANK_ISA_BEST) {
  lorank_graph_options options;
  REQUIRE(lorank_graph_defaults(&options, sizeof options, nullptr) == LORANK_OK);
  options.neighbour_count = neighbour_count;
  options.isa = isa;
  return options;
}

struct Graph : Job<lorank_graph, lorank_graph_options, lorank_graph_input> {
  Graph(const lorank_graph_options& options, const lorank_graph_input& input,
        Schedule schedule = {})
      : Job(lorank_graph_measure, lorank_graph_init, lorank_graph_step, options, input, schedule) {
    lorank_matrix view;
    REQUIRE(lorank_graph_view(state.as<lorank_graph>(), &view, nullptr) == LORANK_OK);
    weights = copy_of(view);
  }

  support::Matrix weights;
};

inline lorank_cocluster_options cocluster_options(uint32_t cluster_count,
                                                  uint32_t isa = LORANK_ISA_BEST) {
  lorank_cocluster_options options;
  REQUIRE(lorank_cocluster_defaults(&options, sizeof options, nullptr) == LORANK_OK);
  options.cluster_count = cluster_count;
  options.isa = isa;
  return options;
}

struct Coclusters : Job<lorank_cocluster, lorank_cocluster_options, lorank_matrix> {
  Coclusters(const lorank_cocluster_options& options, const support::Matrix& matrix,
             Schedule schedule = {})
      : Job(lorank_cocluster_measure, lorank_cocluster_init, lorank_cocluster_step, options,
            matrix.view(), schedule) {
    REQUIRE(lorank_cocluster_view(state.as<lorank_cocluster>(), &view, nullptr) == LORANK_OK);
  }

  lorank_clusters view{};
};

}  // namespace jobs
