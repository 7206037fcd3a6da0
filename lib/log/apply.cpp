// Gives a trained model what its dataset knows: the names, the histories, and what is popular now.
//
// An item with n users, of whom r are recent, has the trend
//
//     log((r + trend_prior) / (n x usual + trend_prior)),    usual = sum of r / sum of n
//
// Its vector moves along the mean user, so that this user's score for it gains a share of the
// trend. The rank stays the same, and every kind of query leans with no code of its own.
#include <algorithm>
#include <cmath>

#include "core/arguments.hpp"
#include "model/model.hpp"

namespace lorank {
namespace {

// In recent users. It keeps one recent event of a rare item from looking like a trend.
constexpr float trend_prior = 2;

// On validation parts of two sets of ratings, shares from 0.4 to 0.7 ranked about as well.
constexpr float trend_share = 0.5F;

// The mean of the users who were trained, over its squared length.
void find_direction(const Model& model, float* direction) {
  const Rows<const float> users = {static_cast<const float*>(model.users.rows), model.users.stride};
  std::fill_n(direction, model.rank, 0.0F);
  uint32_t count = 0;
  for (uint32_t user = 0; user < model.users.count; ++user) {
    count += model.users.norms[user] > 0 ? 1 : 0;
    for (uint32_t k = 0; k < model.rank; ++k) direction[k] += users[user][k];
  }
  // Users who have nothing in common have a mean near zero, which must not fling the items away.
  constexpr float least_square = 0.01F;
  const auto user_count = static_cast<float>(std::max(count, uint32_t{1}));
  const float length = norm_of(direction, model.rank) / user_count;
  const float scale = 1 / (user_count * std::max(length * length, least_square));
  for (uint32_t k = 0; k < model.rank; ++k) direction[k] *= scale;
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
  const Slot<float> item_slot = arena.take<float>(count, padded(model.rank));
  const Slot<float> direction = arena.take<float>(model.rank);
  const Slot<float> popularity = arena.take<float>(count);
  const Slot<float> norms = arena.take<float>(size_t{count} + model.users.count);
  LORANK_TRY(arena.check(size, error));
  LORANK_TRY(check_apart(arena.region(), model, error));
  LORANK_TRY(check_apart(arena.region(), region_of(recent, count), error));

  find_direction(model, direction.in(memory));
  const float usual = usual_recency(model, recent);
  const Rows<float> items = {item_slot.in(memory), padded(model.rank)};
  std::copy_n(static_cast<const float*>(model.items.rows), items[count] - items[0], items[0]);
  for (uint32_t item = 0; item < count; ++item) {
    const float users = model.popularity[item];
    const float gain =
        trend_share * std::log((recent[item] + trend_prior) / (users * usual + trend_prior));
    for (uint32_t k = 0; k < model.rank; ++k) items[item][k] += gain * direction.in(memory)[k];
    // A user with no history gets the order of popularity. Exports still tell an item of one user.
    popularity.in(memory)[item] = users < 2 ? users : std::max(recent[item] / usual, 2.0F);
  }
  model.items.rows = items.data;
  model.popularity = popularity.in(memory);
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
