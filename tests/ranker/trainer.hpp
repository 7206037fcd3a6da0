// A ranker that owns its buffers.
#pragma once

#include "model/served.hpp"

namespace trainer {

inline lorank_ranker_options options(uint32_t rank, uint32_t epoch_count,
                                     uint32_t loss = LORANK_BPR) {
  lorank_ranker_options chosen;
  REQUIRE(lorank_ranker_defaults(&chosen, sizeof chosen, nullptr) == LORANK_OK);
  chosen.rank = rank;
  chosen.epoch_count = epoch_count;
  chosen.loss = loss;
  return chosen;
}

struct Trainer {
  lorank_ranker_options options;
  lorank_matrix data;
  lorank_matrix graph = {};
  lorank_histories histories = {};
  uint32_t worker_count = 1;
  support::Buffer state;
  support::Buffer scratch;
  lorank_progress progress = {};
  lorank_error error = {};

  // The matrices are borrowed.
  Trainer(const lorank_ranker_options& chosen, const support::Matrix& interactions,
          const support::Matrix* weights = nullptr)
      : options(chosen), data(interactions.view()) {
    if (weights != nullptr) graph = weights->view();
  }

  lorank_ranker* handle() const { return state.as<lorank_ranker>(); }
  lorank_ranker_input input() const {
    return {&data, graph.offsets == nullptr ? nullptr : &graph, &histories};
  }

  int32_t measure(lorank_sizes& sizes) {
    const lorank_ranker_input given = input();
    return lorank_ranker_measure(&options, &given, worker_count, &sizes, &error);
  }

  int32_t init(const lorank_model* start = nullptr) {
    lorank_sizes sizes;
    if (const int32_t status = measure(sizes); status != LORANK_OK) return status;
    state = support::Buffer(sizes.state);
    scratch = support::Buffer(sizes.scratch);
    const lorank_ranker_input given = input();
    const lorank_executor executor = support::executor(worker_count);
    const lorank_workspace workspace = scratch.workspace(&executor);
    return lorank_ranker_init(handle(), state.size(), &options, &given, start, &workspace, &error);
  }

  int32_t step(uint64_t budget = LORANK_UNTIL_FINISHED, const lorank_executor* executor = nullptr) {
    const lorank_ranker_input given = input();
    const lorank_workspace workspace = scratch.workspace(executor);
    return lorank_ranker_step(handle(), &given, budget, &workspace, &progress, &error);
  }

  lorank_model view() {
    auto model = served::sized<lorank_model>();
    REQUIRE(lorank_ranker_view(handle(), &model, &error) == LORANK_OK);
    return model;
  }

  lorank_model fit(const lorank_model* start = nullptr) {
    REQUIRE(init(start) == LORANK_OK);
    REQUIRE(step() == LORANK_OK);
    return view();
  }

  // Items, then users.
  served::Floats factors() {
    const lorank_model model = view();
    served::Floats all = served::read(model, LORANK_ITEMS, model.items.count);
    const served::Floats users = served::read(model, LORANK_USERS, model.users.count);
    all.insert(all.end(), users.begin(), users.end());
    return all;
  }
};

// The share of the users' top five that is in their own planted group.
inline double group_precision(const lorank_model& model, uint32_t group_count,
                              uint32_t first_user = 0) {
  served::Ids users;
  for (uint32_t user = first_user; user < model.users.count; ++user) users.push_back(user);
  const served::Lists lists = served::top(model, served::for_users(users), 5);
  double hits = 0;
  for (size_t i = 0; i < users.size(); ++i) {
    for (const uint32_t item : lists[i])
      hits += item % group_count == users[i] % group_count ? 1 : 0;
  }
  return hits / (5.0 * static_cast<double>(users.size()));
}

}  // namespace trainer
