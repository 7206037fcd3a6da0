// Every long job behind one interface. To add one, list its calls in all() below.
#pragma once

#include <functional>

#include "model/served.hpp"

namespace kinds {

using Bytes = std::string;
using Data = const lorank_matrix&;
using Workspace = const lorank_workspace&;

struct Kind {
  const char* name;
  std::function<int32_t(Data, uint32_t workers, lorank_sizes&)> measure;
  std::function<int32_t(void* state, uint64_t size, Data, Workspace)> init;
  std::function<int32_t(void* state, Data, uint64_t budget, Workspace, lorank_progress&)> step;
  std::function<Bytes(void* state, Data, Workspace)> result;
  bool has_handle;  // Otherwise the state is only the caller's progress.
};

template <class Element>
Bytes bytes_of(const Element* elements, size_t count = 1) {
  return {reinterpret_cast<const char*>(elements), count * sizeof *elements};
}

inline Bytes bytes_of(const lorank_matrix& matrix) {
  return bytes_of(matrix.offsets, matrix.row_count + 1) +
         bytes_of(matrix.columns, matrix.entry_count) + bytes_of(matrix.values, matrix.entry_count);
}
inline Bytes bytes_of(const lorank_clusters& clusters) {
  return bytes_of(clusters.rows) + bytes_of(clusters.columns);
}
inline Bytes bytes_of(const lorank_curve_result& curve) {
  Bytes bytes;
  for (uint32_t i = 0; i < curve.point_count; ++i) bytes += bytes_of(&curve.points[i].held_out);
  return bytes;
}
inline Bytes bytes_of(const lorank_evaluation& evaluation) { return bytes_of(&evaluation); }
inline Bytes bytes_of(const lorank_model& model) {
  const support::Buffer image = served::write(model);
  return bytes_of(image.as<char>(), static_cast<size_t>(image.size()));
}

// `input_of` puts the data into the job's input, and `choose` changes its default options.
template <class Options, class Input, class Handle, class Init, class ViewHandle, class Result>
Kind kind(const char* name, int32_t (*defaults)(Options*, uint32_t, lorank_error*),
          int32_t (*measure)(const Options*, const Input*, uint32_t, lorank_sizes*, lorank_error*),
          Init init,
          int32_t (*step)(Handle*, const Input*, uint64_t, const lorank_workspace*,
                          lorank_progress*, lorank_error*),
          int32_t (*view)(ViewHandle*, Result*, lorank_error*), Input (*input_of)(Data),
          void (*choose)(Options&)) {
  Options options;
  defaults(&options, sizeof options, nullptr);
  choose(options);
  return {
      name,
      [=](Data data, uint32_t workers, lorank_sizes& sizes) {
        const Input input = input_of(data);
        return measure(&options, &input, workers, &sizes, nullptr);
      },
      [=](void* state, uint64_t size, Data data, Workspace workspace) {
        const Input input = input_of(data);
        auto* handle = static_cast<Handle*>(state);
        if constexpr (std::is_same_v<Result, lorank_model>) {
          return init(handle, size, &options, &input, nullptr, &workspace, nullptr);
        } else {
          return init(handle, size, &options, &input, &workspace, nullptr);
        }
      },
      [=](void* state, Data data, uint64_t budget, Workspace workspace, lorank_progress& progress) {
        const Input input = input_of(data);
        return step(static_cast<Handle*>(state), &input, budget, &workspace, &progress, nullptr);
      },
      [=](void* state, Data, Workspace) {
        Result result{};
        if constexpr (std::is_same_v<Result, lorank_model>) result.size = sizeof result;
        REQUIRE(view(static_cast<Handle*>(state), &result, nullptr) == LORANK_OK);
        return bytes_of(result);
      },
      true};
}

// A job that has only a step, whose first call stands for init.
template <class Options, class Input, class Result>
Kind kind(const char* name, Options options,
          int32_t (*step)(const Options*, const Input*, uint64_t, lorank_progress*, Result*,
                          const lorank_workspace*, lorank_error*),
          Input (*input_of)(Data)) {
  const auto run = [=](void* state, lorank_progress progress, Data data, uint64_t budget,
                       Workspace workspace, Result&& result = {}, lorank_error* error = nullptr) {
    const Input input = input_of(data);
    const int32_t status = step(&options, &input, budget, &progress, &result, &workspace, error);
    if (status == LORANK_OK) *static_cast<lorank_progress*>(state) = progress;
    return status;
  };
  const auto progress_in = [](void* state) { return *static_cast<lorank_progress*>(state); };
  return {
      name,
      [=](Data data, uint32_t workers, lorank_sizes& sizes) {
        const lorank_executor executor = support::executor(workers);
        lorank_error error;
        const int32_t status =
            run(nullptr, {}, data, 1, {nullptr, 0, &executor, nullptr}, {}, &error);
        sizes = {sizeof(lorank_progress), error.needed};
        return status == LORANK_SHORT_BUFFER ? int32_t{LORANK_OK} : status;
      },
      [=](void* state, uint64_t, Data data, Workspace workspace) {
        return run(state, {}, data, 1, workspace);
      },
      [=](void* state, Data data, uint64_t budget, Workspace workspace, lorank_progress& progress) {
        const int32_t status = run(state, progress_in(state), data, budget, workspace);
        progress = progress_in(state);
        return status;
      },
      [=](void* state, Data data, Workspace workspace) {
        const Input input = input_of(data);
        Result result{};
        REQUIRE(step(&options, &input, 1, static_cast<lorank_progress*>(state), &result, &workspace,
                     nullptr) == LORANK_OK);
        return bytes_of(result);
      },
      false};
}

inline lorank_plsa_options curve_options() {
  lorank_plsa_options options;
  lorank_plsa_defaults(&options, sizeof options, nullptr);
  options.pass_limit = options.block_count = 2;
  return options;
}

// Each entry is an event, and a basket of its own. The result holds until the next call.
inline const lorank_histories* in_order(Data data) {
  static lorank_histories histories;
  histories = {data.row_count, data.entry_count, data.offsets, data.columns, nullptr, nullptr, 0};
  return &histories;
}

constexpr uint32_t row_count = 120;
constexpr uint32_t column_count = 70;

inline const std::vector<Kind>& all() {
  static const support::Matrix test = support::planted(row_count, column_count, 3, 0.1F, 0, 9);
  static const lorank_matrix test_view = test.view();
  static const served::Floats items = served::uneven_rows(column_count, 5, 1);
  static const served::Floats users = served::uneven_rows(row_count - 20, 5, 2);
  static const std::vector<uint64_t> image = [] {  // A Buffer may not outlive the tests.
    const support::Buffer written = served::write(served::import(5, items, users));
    return std::vector(written.as<uint64_t>(), written.as<uint64_t>() + written.size() / 8);
  }();
  static auto model = served::sized<lorank_model>();
  REQUIRE(lorank_model_open(&model, image.data(), 8 * image.size(), 0, nullptr) == LORANK_OK);
  const auto itself = +[](Data data) { return data; };
  static const std::vector<Kind> kinds = {
      kind(
          "PLSA", lorank_plsa_defaults, lorank_plsa_measure, lorank_plsa_init, lorank_plsa_step,
          lorank_plsa_view, itself,
          +[](lorank_plsa_options& options) { options.pass_limit = options.block_count = 4; }),
      kind(
          "curve", curve_options(), lorank_curve_step,
          +[](Data data) {
            return lorank_curve_input{&data, nullptr, 0};
          }),
      kind(
          "ranker", lorank_ranker_defaults, lorank_ranker_measure, lorank_ranker_init,
          lorank_ranker_step, lorank_ranker_view,
          +[](Data data) {
            return lorank_ranker_input{&data, nullptr, nullptr};
          },
          +[](lorank_ranker_options& options) {
            options.rank = options.epoch_count = options.block_count = 3;
          }),
      kind(
          "ranker with histories", lorank_ranker_defaults, lorank_ranker_measure,
          lorank_ranker_init, lorank_ranker_step, lorank_ranker_view,
          +[](Data data) {
            return lorank_ranker_input{&data, nullptr, in_order(data)};
          },
          +[](lorank_ranker_options& options) { options.rank = options.epoch_count = 4; }),
      kind(
          "co-clusters", lorank_cocluster_defaults, lorank_cocluster_measure, lorank_cocluster_init,
          lorank_cocluster_step, lorank_cocluster_view, itself,
          +[](lorank_cocluster_options& options) {
            options.fuzzifier = options.cluster_count = 4;
          }),
      kind(
          "graph", lorank_graph_defaults, lorank_graph_measure, lorank_graph_init,
          lorank_graph_step, lorank_graph_view,
          +[](Data data) {
            return lorank_graph_input{&data, nullptr, nullptr, nullptr};
          },
          +[](lorank_graph_options& options) { options.neighbour_count = 4; }),
      kind(
          "evaluation", lorank_evaluation_options{sizeof(lorank_evaluation_options), 5, 0, 0},
          lorank_evaluation_step,
          +[](Data data) {
            return lorank_evaluation_input{&model, &data, &test_view, nullptr, nullptr};
          }),
      kind(
          "evaluation with histories",
          lorank_evaluation_options{sizeof(lorank_evaluation_options), 0, 1, 1},
          lorank_evaluation_step, +[](Data data) {
            static const lorank_histories later = *in_order(test_view);
            return lorank_evaluation_input{&model, &data, &test_view, in_order(data), &later};
          })};
  return kinds;
}

}  // namespace kinds
