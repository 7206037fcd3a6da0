// The biases of items that are folded into an overlay. Such an item has had no part in the mix, so
// it gets the bias of trained items that have as many users, and makes up for having no links with
// a share of what links add to a trained item.
#include <algorithm>
#include <cmath>

#include "core/logarithm.hpp"
#include "model/overlay.hpp"
#include "search/bonus.hpp"

namespace lorank {
namespace {

constexpr uint32_t sample_size = 1024;

// Of what links add to an item for a user who has it. This gave new items a fair share of the lists
// on validation parts.
constexpr float link_share = 0.125F;

// The least-squares line through some items' biases.
Overlay::Bias line_through(const Model& model, const float* biases) {
  float count = 0, mean_log = 0, mean_bias = 0, squares = 0, products = 0;
  const uint32_t stride = divide_up(model.items.count, sample_size);
  for (uint32_t item = 0; biases != nullptr && item < model.items.count; item += stride) {
    const float users = model.user_counts == nullptr ? 0 : model.user_counts[item];
    if (!(users > 0)) continue;
    const float log_users = log_one_plus(users);
    const float step = log_users - mean_log;
    mean_log += step / ++count;
    mean_bias += (biases[item] - mean_bias) / count;
    squares += step * (log_users - mean_log);
    products += step * (biases[item] - mean_bias);
  }
  const float slope = squares > 0 ? products / squares : 0;
  return {mean_bias - slope * mean_log, slope};
}

// What the links of a user's other events, or earlier ones, add to one of their items, in the mean.
float usual_links(const Model& model, const Weights& weights) {
  float count = 0, sum = 0;
  const uint32_t stride = divide_up(model.users.count, sample_size);
  for (uint32_t user = 0; weights.has_links() && user < model.users.count; user += stride) {
    History history = {events_by(model, user, seen_by(model, user)), {}};
    Events& events = history.trained;
    if (events.size < 2) continue;
    const uint32_t event = events.size / 2;
    const uint32_t item = item_of(events.words[event]);
    if (!events.is_liked(event) || item >= model.items.count) continue;
    if (mix_of(model)->is_ordered != 0) events.size = event;
    ++count;
    Bonus(model, weights, history).share_out(item, [&](uint32_t from, float amount) {
      if (from != item) sum += amount;
    });
  }
  return count > 0 ? sum / count : 0;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_overlay_open(lorank_overlay* buffer, uint64_t size, lorank_model* given,
                            const lorank_overlay_options* options, const void* saved,
                            uint64_t saved_size, lorank_error* error) {
  Model model;
  LORANK_TRY(open_overlay(buffer, size, given, options, saved, saved_size, model, error));
  Overlay& overlay = *buffer;
  if (model.mix == nullptr || overlay.sides[LORANK_ITEMS].capacity == 0) return LORANK_OK;
  for (uint32_t question = 0; question < question_count; ++question) {
    Overlay::Bias bias = line_through(model, mix_of(model)->biases_for(question));
    bias.base += link_share * usual_links(model, mix_of(model)->weights[question]);
    // A damaged image may hold any numbers.
    if (std::abs(bias.base) + std::abs(bias.slope) <= most_bias) overlay.biases[question] = bias;
  }
  return LORANK_OK;
}
