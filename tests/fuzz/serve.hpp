// What the library's fuzz targets share: choices from the input, and every call on a model. Each
// buffer is a heap block of just its size, so that the sanitizer sees any step outside it.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "fuzz/pages.hpp"
#include "lorank.h"
#include "model/model.hpp"

namespace fuzz {

using Bytes = std::vector<char>;
using Ids = std::vector<uint32_t>;
using Floats = std::vector<float>;

inline void expect(bool holds) {
  if (!holds) std::abort();
}

struct Input : FuzzedDataProvider {
  using FuzzedDataProvider::FuzzedDataProvider;

  uint32_t up_to(uint32_t most) { return ConsumeIntegralInRange<uint32_t>(0, most); }
  bool rarely() { return up_to(31) == 31; }
  float number() {
    constexpr float odd[] = {0, 1e-45F, 1e-20F, 1e9F, 1e15F, 1e30F, -1, NAN, INFINITY};
    return rarely() ? PickValueInArray(odd) : static_cast<float>(1 + up_to(7)) / 2;
  }
  // Rising.
  Ids subset(uint32_t count) {
    Ids ids;
    for (uint32_t id = up_to(7); id < count; id += 1 + up_to(7) + id / 32) ids.push_back(id);
    return ids;
  }
};

// Mostly sound.
struct Matrix : lorank_matrix {
  Ids starts = {0};
  Ids entries;
  Floats numbers;

  Matrix(Input& input, uint32_t height, uint32_t width) : lorank_matrix() {
    for (uint32_t row = 0; row < height; ++row) {
      for (const uint32_t column : input.subset(width)) entries.push_back(column);
      starts.push_back(static_cast<uint32_t>(entries.size()));
    }
    if (input.ConsumeBool()) numbers.resize(entries.size());
    for (float& number : numbers) number = input.number();
    if (input.rarely()) starts[input.up_to(height)] = input.up_to(999);
    if (input.rarely() && !entries.empty()) entries.back() = input.up_to(999);
    static_cast<lorank_matrix&>(*this) = {
        height,        width,          static_cast<uint32_t>(entries.size()),
        starts.data(), entries.data(), numbers.empty() ? nullptr : numbers.data()};
  }
  Matrix(const Matrix&) = delete;
};

// Mostly sound, and mostly of the matrix's own entries.
struct Histories : lorank_histories {
  Ids starts = {0};
  Ids words;
  Floats numbers;
  std::vector<double> clock;

  Histories(Input& input, const Matrix& matrix) : lorank_histories() {
    // From a seed, as the input is too short to choose each event.
    lorank::Random random(input.up_to(255));
    const uint32_t longest = input.up_to(60);
    for (uint32_t row = 0; row < matrix.row_count; ++row) {
      const uint32_t begin = matrix.starts[row];
      const uint32_t end = std::min<uint32_t>(matrix.starts[row + 1], matrix.entry_count);
      for (uint32_t left = random.below(longest + 1); begin < end && left > 0; --left) {
        const uint32_t item = matrix.entries[begin + random.below(end - begin)];
        words.push_back(item | (random.below(4) == 0 ? LORANK_SAME_BASKET : 0));
      }
      starts.push_back(static_cast<uint32_t>(words.size()));
    }
    if (input.ConsumeBool()) numbers.resize(words.size());
    for (float& number : numbers) number = static_cast<float>(random.below(6)) - 1;
    if (input.ConsumeBool()) clock.resize(words.size());
    for (size_t event = 0; event < clock.size(); ++event) clock[event] = event % (1 + longest);
    for (uint32_t left = words.empty() ? 0 : input.up_to(3); left > 0; --left) {
      const uint32_t event = random.below(static_cast<uint32_t>(words.size()));
      words[event] = input.up_to(matrix.column_count);
      if (!numbers.empty()) numbers[event] = input.number();
      if (!clock.empty()) clock[event] = input.number();
    }
    if (input.rarely()) starts[input.up_to(matrix.row_count)] = input.up_to(999);
    static_cast<lorank_histories&>(*this) = {matrix.row_count,
                                             static_cast<uint32_t>(words.size()),
                                             input.rarely() ? nullptr : starts.data(),
                                             words.data(),
                                             numbers.empty() ? nullptr : numbers.data(),
                                             clock.empty() ? nullptr : clock.data(),
                                             input.ConsumeBool() ? input.number() : 0};
  }
  Histories(const Histories&) = delete;
};

// Runs the tasks backwards, over the workers in turn.
inline void run_backwards(const lorank_executor* self, uint32_t count,
                          void (*task)(void*, uint32_t, uint32_t), void* job) {
  while (count-- > 0) task(job, count, count % self->worker_count);
}

template <class Handle>
struct Job {
  Bytes state;
  Bytes scratch;
  lorank_executor executor = {run_backwards, nullptr, 1};
  lorank_workspace workspace = {};
  lorank_progress progress = {};

  Handle* handle() { return reinterpret_cast<Handle*>(state.data()); }

  template <class Options, class Data, class Measure, class Init, class... Start>
  bool begin(Input& input, const Options& options, const Data* data, Measure measure, Init init,
             Start... start) {
    executor.worker_count = 1 + input.up_to(2);
    lorank_sizes sizes;
    if (measure(&options, data, executor.worker_count, &sizes, nullptr) != LORANK_OK) return false;
    state = Bytes(sizes.state, '\xFF');
    scratch = Bytes(sizes.scratch, '\xFF');
    workspace = {scratch.data(), scratch.size(), &executor, nullptr};
    return init(handle(), state.size(), &options, data, start..., &workspace, nullptr) == LORANK_OK;
  }

  // It may stop early, and the state may move between steps.
  template <class Data, class Step>
  void run(Input& input, const Data* data, Step step) {
    for (uint32_t left = input.up_to(5); left > 0; --left) {
      const uint64_t budget = input.ConsumeBool() ? LORANK_UNTIL_FINISHED : input.up_to(99);
      step(handle(), data, budget, &workspace, &progress, nullptr);
      if (input.rarely()) state = Bytes(state);
    }
  }
};

// Makes a call with no buffer, and then with the size that it asked for.
template <class Call>
bool measured(Bytes& buffer, Call call) {
  lorank_error error;
  int32_t status = call(nullptr, 0, &error);
  if (status == LORANK_SHORT_BUFFER) {
    buffer = Bytes(error.needed, '\xFF');
    status = call(buffer.data(), buffer.size(), &error);
    expect(status != LORANK_SHORT_BUFFER);
  }
  return status == LORANK_OK;
}

// For a call whose last arguments are a workspace and an error.
template <class Function, class... Arguments>
bool with_scratch(Function function, Arguments... arguments) {
  Bytes scratch;
  return measured(scratch, [&](void* memory, uint64_t size, lorank_error* error) {
    const lorank_workspace workspace = {memory, size, nullptr, nullptr};
    return function(arguments..., &workspace, error);
  });
}

// As Job::run, for a job that has only a step. Returns whether there is a result.
template <class Step, class Options, class Data, class Result>
bool run_in_scratch(Input& input, Step step, const Options& options, const Data& data,
                    Result& result) {
  const lorank_executor executor = {run_backwards, nullptr, 1 + input.up_to(2)};
  lorank_progress progress = {};
  const auto step_in = [&](void* memory, uint64_t size, lorank_error* error) {
    const lorank_workspace workspace = {memory, size, &executor, nullptr};
    const uint64_t budget = input.ConsumeBool() ? LORANK_UNTIL_FINISHED : input.up_to(99);
    return step(&options, &data, budget, &progress, &result, &workspace, error);
  };
  Bytes scratch;
  if (!measured(scratch, step_in)) return false;
  for (uint32_t left = input.up_to(4); left > 0; --left) {
    if (input.rarely()) scratch = Bytes(scratch);
    step_in(scratch.data(), scratch.size(), nullptr);
  }
  return true;
}

struct Lists : lorank_list {
  Ids ids;
  Floats values;
  Ids sizes;

  Lists(uint32_t count, uint32_t places)
      : lorank_list(), ids(count * places), values(ids.size()), sizes(count) {
    static_cast<lorank_list&>(*this) = {places, ids.data(), values.data(), sizes.data()};
  }
};

inline void ask_top(Input& input, const lorank_model& model, const lorank_profile* profile) {
  lorank_query query{};
  query.size = sizeof query;
  query.count = profile != nullptr ? 1 : 1 + input.up_to(9);
  query.profile = profile;
  query.side = input.up_to(1);
  query.metric = input.up_to(2);
  query.keep_seen = input.up_to(1);
  const uint32_t source = input.up_to(1);
  const uint32_t count = lorank::row_count(model, query.side);
  Ids rows(query.count);
  for (uint32_t& row : rows) row = input.up_to(lorank::row_count(model, source));
  if (profile == nullptr) (source == LORANK_ITEMS ? query.items : query.users) = rows.data();
  const Matrix had(input, input.ConsumeBool() ? query.count : 0, count);
  const Histories fresh(input, had);
  if (had.row_count > 0 && input.ConsumeBool()) query.seen = &had;
  if (had.row_count > 0 && input.ConsumeBool()) query.histories = &fresh;
  if (query.histories != nullptr && input.ConsumeBool()) query.items = query.users = nullptr;
  const Ids filter = input.ConsumeBool() ? input.subset(count) : Ids();
  const bool allows = input.ConsumeBool();
  (allows ? query.allow : query.deny) = filter.data();
  (allows ? query.allow_count : query.deny_count) = static_cast<uint32_t>(filter.size());
  query.row_count = input.up_to(9);
  const Lists lists(query.count, input.up_to(9));
  for (int part = 0; part < 2 && with_scratch(lorank_model_top, &model, &query, &lists); ++part) {
    for (const uint32_t row : lists.ids) expect(row < count || row == LORANK_NONE);
    for (const float score : lists.values) expect(!std::isnan(score));
    query.first_row += query.row_count;
  }
  if (with_scratch(lorank_model_explain, &model, &query, input.up_to(count), &lists)) {
    for (const float amount : lists.values) expect(!std::isnan(amount));
  }
}

inline void ask_rows(Input& input, const lorank_model& model) {
  const uint32_t side = input.up_to(1);
  uint32_t row = input.up_to(lorank::row_count(model, side));
  Floats vectors(2 * model.rank);
  lorank_model_read(&model, side, row, 2, vectors.data(), nullptr);
  lorank_text id;
  lorank_text label;
  if (lorank_model_name(&model, side, row, &id, &label, nullptr) == LORANK_OK) {
    const std::string copy(label.bytes, label.size);
    lorank_model_find(&model, side, id, &row, nullptr);
    expect(row < lorank::row_count(model, side) && copy.size() == label.size);
  }
  const Matrix others(input, 2, lorank::row_count(model, 1 - side));
  with_scratch(lorank_model_fold, &model, side, &others, vectors.data());
  with_scratch(lorank_model_blend, &model, 1 - side, &others, vectors.data());
}

inline void ask_scores(Input& input, const lorank_model& model) {
  const uint32_t count = input.up_to(4);
  const Matrix train(input, count, lorank::row_count(model, LORANK_ITEMS));
  const Matrix test(input, count, train.column_count + input.up_to(1));
  const Histories before(input, train);
  const Histories after(input, test);
  const lorank_evaluation_options options = {sizeof options, input.up_to(9), input.up_to(1),
                                             input.up_to(1)};
  const lorank_evaluation_input data = {&model, &train, &test, &before, &after};
  lorank_evaluation result;
  if (run_in_scratch(input, lorank_evaluation_step, options, data, result)) {
    for (const lorank_metrics& metrics :
         {result.model, result.recent_popularity, result.most_recent, result.follow_counts}) {
      expect(metrics.ndcg >= 0 && metrics.ndcg < 1.001);
    }
  }
  Floats mixtures(count * model.rank);
  lorank_fit fit;
  const bool inferred = with_scratch(lorank_model_infer, &model, &train, mixtures.data());
  with_scratch(lorank_model_score, &model, &train, inferred ? mixtures.data() : nullptr, &fit);
  const Lists terms(model.rank, 3);
  const lorank_topic_summary summary = {sizeof summary, 0,       nullptr, nullptr,
                                        nullptr,        nullptr, &terms};
  with_scratch(lorank_model_summarise, &model, nullptr, &summary);
}

// `saved` is opened if there is any, and then replaced.
inline void use_profile(Input& input, const lorank_model& model, Bytes& saved) {
  const uint32_t capacity = 1 + input.up_to(4);
  Bytes memory(LORANK_PROFILE_SIZE(model.rank, capacity));
  auto* profile = reinterpret_cast<lorank_profile*>(memory.data());
  if (!with_scratch(lorank_profile_open, profile, memory.size(), &model, capacity, input.up_to(3),
                    saved.data(), saved.size())) {
    return;
  }
  Ids items(input.up_to(6));
  for (uint32_t& item : items) item = input.up_to(lorank::row_count(model, LORANK_ITEMS));
  with_scratch(lorank_profile_update, profile, &model, items.data(), items.size(), input.up_to(1));
  ask_top(input, model, profile);
  uint64_t written = 0;
  expect(measured(saved, [&](void* bytes, uint64_t size, lorank_error* error) {
    return lorank_profile_save(profile, bytes, size, &written, error);
  }));
}

inline void use_overlay(Input& input, lorank_model& model, Bytes& memory, Bytes& saved) {
  const lorank_overlay_options options = {sizeof options, input.up_to(3), input.up_to(3),
                                          input.up_to(3)};
  model.overlay = nullptr;
  const bool opened = measured(memory, [&](void* buffer, uint64_t size, lorank_error* error) {
    return lorank_overlay_open(static_cast<lorank_overlay*>(buffer), size, &model, &options,
                               saved.data(), saved.size(), error);
  });
  if (!opened) return;
  for (uint32_t left = input.up_to(4); left > 0; --left) {
    const std::string id = input.ConsumeRandomLengthString(41);
    const Floats vector(model.rank, input.number());
    lorank_overlay_add(&model, input.up_to(1), {id.data(), static_cast<uint32_t>(id.size())},
                       vector.data(), input.up_to(2), nullptr, nullptr);
    lorank_overlay_retire(&model, input.up_to(15), nullptr);
  }
  uint64_t written = 0;
  expect(measured(saved, [&](void* bytes, uint64_t size, lorank_error* error) {
    return lorank_overlay_save(model.overlay, bytes, size, &written, error);
  }));
}

// Whatever is written must verify. The model becomes the new image.
inline void export_model(Input& input, lorank_model& model, Bytes& image) {
  const lorank_image_options options = {sizeof options, input.up_to(1), input.up_to(1),
                                        input.up_to(1), input.up_to(1)};
  Bytes written;
  const bool done = measured(written, [&](void* bytes, uint64_t size, lorank_error* error) {
    return lorank_image_write(&model, &options, bytes, size, error);
  });
  if (!done) return;
  // No image is large enough here to have a sketch, which pages leave out.
  expect(written == by_pages(input, lorank::row_count(model, LORANK_ITEMS),
                             lorank::row_count(model, LORANK_USERS), [&](lorank_pages* pages) {
                               return lorank_image_write(&model, &options, pages, LORANK_PAGED,
                                                         nullptr);
                             }));
  image.swap(written);
  expect(lorank_image_verify(image.data(), image.size(), nullptr) == LORANK_OK);
  expect(lorank_model_open(&model, image.data(), image.size(), model.isa, nullptr) == LORANK_OK);
}

inline void serve(Input& input, lorank_model model, Bytes profile = {}, Bytes overlay = {}) {
  Bytes overlay_memory;
  Bytes image;
  for (int call = 0; call < 8 && input.remaining_bytes() > 0; ++call) {
    const uint32_t choice = input.up_to(5);
    if (choice == 0) ask_top(input, model, nullptr);
    if (choice == 1) ask_rows(input, model);
    if (choice == 2) ask_scores(input, model);
    if (choice == 3) use_profile(input, model, profile);
    if (choice == 4) use_overlay(input, model, overlay_memory, overlay);
    if (choice == 5) export_model(input, model, image);
  }
}

}  // namespace fuzz
