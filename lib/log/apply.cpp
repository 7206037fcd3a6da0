// Gives a trained model what its dataset knows: the names, the histories, and what is popular now.
//
// An item has n users, of whom r are recent, and usual = sum of r / sum of n. Its score gains
//
//     trend_weight x log((r + smoothing) / (n x usual + smoothing))
//         + recent_weight x (1 - usual) x log((r + smoothing) / smoothing)
//
// The direction of the mean user carries that, as a bias would: every user is brought level with
// the mean along it, and each item moves along it by its gain. The rank stays the same, and every
// kind of query leans with no code of its own.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arguments.hpp"
#include "model/prior.hpp"

namespace lorank {
namespace {

// In recent users. It keeps one recent event of a rare item from looking like a trend.
constexpr float smoothing = 2;

// On validation parts of two sets of ratings, weights from 0.3 to 0.7 ranked about as well.
constexpr float trend_weight = 0.5F;
constexpr float recent_weight = 0.4F;

// Finds the mean of the users who were trained, and returns 1 over its squared length.
float find_mean(const Model& model, float* mean) {
  const Rows<const float> users = {static_cast<const float*>(model.users.rows), model.users.stride};
  std::fill_n(mean, model.rank, 0.0F);
  uint32_t count = 0;
  for (uint32_t user = 0; user < model.users.count; ++user) {
    count += model.users.norms[user] > 0 ? 1 : 0;
    for (uint32_t k = 0; k < model.rank; ++k) mean[k] += users[user][k];
  }
  for (uint32_t k = 0; count > 0 && k < model.rank; ++k) mean[k] /= static_cast<float>(count);
  // Users who have nothing in common have a mean near zero, which must not fling the items away.
  constexpr float least_length = 0.1F;
  const float length = std::max(norm_of(mean, model.rank), least_length);
  return 1 / (length * length);
}

// Puts a table in `rows`, with each row moved by shift(row, its vector) times the mean.
template <class Shift>
void move_rows(lorank_table& table, uint32_t rank, const float* mean, float* rows, Shift shift) {
  std::copy_n(static_cast<const float*>(table.rows), size_t{table.count} * table.stride, rows);
  table.rows = rows;
  for (uint32_t row = 0; row < table.count; ++row, rows += table.stride) {
    const float amount = shift(row, rows);
    for (uint32_t k = 0; k < rank; ++k) rows[k] += amount * mean[k];
  }
}

float usual_recency(const Model& model, const float* recent) {
  double recent_sum = 0;
  double user_sum = 0;
  for (uint32_t item = 0; item < model.items.count; ++item) {
    recent_sum += static_cast<double>(recent[item]);
    user_sum += static_cast<double>(model.popularity[item]);
  }
  return recent_sum > 0 && user_sum > 0 ? static_cast<float>(recent_sum / user_sum) : 1;
}

Status lean(Model& model, const float* recent, void* memory, uint64_t size, lorank_error* error) {
  LORANK_TRY(require(model.items.scales == nullptr && model.users.scales == nullptr &&
                         model.overlay == nullptr && model.popularity != nullptr,
                     "a half-life needs the trainer's own view of the model", error));
  const uint32_t count = model.items.count;
  Arena arena(memory);
  const Slot<float> items = arena.take<float>(count, padded(model.rank));
  const Slot<float> users = arena.take<float>(model.users.count, padded(model.rank));
  const Slot<float> mean_slot = arena.take<float>(model.rank);
  const Slot<float> popularity = arena.take<float>(count);
  const Slot<float> norms = arena.take<float>(size_t{count} + model.users.count);
  const uint32_t prior_floats = prior_size(model.kind, model.rank);
  const Slot<float> level_prior = arena.take<float>(prior_floats);
  LORANK_TRY(arena.check(size, error));
  LORANK_TRY(check_apart(arena.region(), model, error));
  LORANK_TRY(check_apart(arena.region(), region_of(recent, count), error));

  float* const mean = mean_slot.in(memory);
  const float scale = find_mean(model, mean);
  const float usual = usual_recency(model, recent);
  move_rows(model.users, model.rank, mean, users.in(memory),
            [&](uint32_t user, const float* vector) {
              const float along = scale * std::inner_product(mean, mean + model.rank, vector, 0.0F);
              return model.users.norms[user] > 0 ? 1 - along : 0;
            });
  move_rows(model.items, model.rank, mean, items.in(memory), [&](uint32_t item, const float*) {
    const float trend =
        std::log((recent[item] + smoothing) / (model.popularity[item] * usual + smoothing));
    const float fame = (1 - usual) * std::log(1 + recent[item] / smoothing);
    return scale * (trend_weight * trend + recent_weight * fame);
  });
  // A user with no history gets the order of popularity. Exports still tell an item of one user.
  for (uint32_t item = 0; item < count; ++item) {
    const float old = model.popularity[item];
    popularity.in(memory)[item] = old < 2 ? old : std::max(recent[item] / usual, 2.0F);
  }
  model.popularity = popularity.in(memory);
  // New users are level too, whatever the trend of their items.
  if (model.prior != nullptr) {
    std::copy_n(model.prior, prior_floats, level_prior.in(memory));
    Prior<float>(level_prior.in(memory), model.rank).slopes[0] = 0;
    model.prior = level_prior.in(memory);
  }
  model.sketch = nullptr;
  finish_view(model, norms.in(memory));
  return LORANK_OK;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_dataset_apply(const lorank_dataset* given_dataset, lorank_model* given, void* memory,
                             uint64_t memory_size, lorank_error* error) {
  lorank_dataset dataset = {};
  Model model;
  LORANK_TRY(read_sized(given_dataset, dataset, error));
  LORANK_TRY(read_model(given, model, error));
  LORANK_TRY(check_shape(dataset.matrix, model.users.count, model.items.count, error));
  model.users.ids = dataset.row_ids;
  model.items.ids = dataset.column_ids;
  model.items.labels = dataset.labels;
  if (model.kind == LORANK_PLSA) {
    model.tokens = dataset.tokens;
    return publish(model, given, error);
  }
  model.seen = dataset.seen;
  if (dataset.decays != 0) LORANK_TRY(lean(model, dataset.recent, memory, memory_size, error));
  return publish(model, given, error);
}
