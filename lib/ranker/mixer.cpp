#include "ranker/mixer.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "ranker/ranker.hpp"

namespace lorank {
namespace {

// A round takes an eighth of the cases. Before those come a few short ones, which soon fade. A
// question that starts from another's answer needs half as many of them.
constexpr uint32_t rounds_per_pass = 8;
constexpr uint32_t first_rounds = 4;
constexpr uint32_t short_round = 64;
constexpr uint32_t round_count = first_rounds + rounds_per_pass;

// Large data takes a whole round at once, which is quicker but needs more scratch.
constexpr uint32_t least_cases_for_batches = 512;

constexpr uint32_t bit(uint32_t number) { return 1U << number; }

// Whether any user has an item twice.
bool has_repeats(const Past& all) {
  uint32_t liked_count = 0;
  for (uint32_t event = 0; event < all.histories.event_count; ++event) {
    liked_count += is_liked(all.histories, event) ? 1 : 0;
  }
  return liked_count > count_held(entries_of(all.matrix, {0, all.matrix.entry_count}));
}

}  // namespace

// The mixer's work in one call.
class Mixer::Call {
 public:
  Call(Mixer& mixer, Ranker& ranker, const lorank_ranker_input& input,
       const lorank_workspace& workspace)
      : mixer_(mixer),
        ranker_(ranker),
        workspace_(workspace),
        scratch_(workspace.scratch),
        mix_(*mixer.mix_.in(&ranker)),
        all_(mixer.all_of(input)),
        is_trial_(mixer.is_trial_) {}

  // Returns true at the end of the trial, or of the counts.
  bool resume(Budget& budget) {
    while (!budget.exhausted()) {
      if (run_phase(budget) && !advance()) return true;
    }
    return false;
  }

 private:
  bool in_order(uint32_t count, Budget& budget, FunctionRef<size_t(uint32_t)> run_unit) const {
    return ranker_.stage.run_evenly(
        1, budget, nullptr, {0, count},
        [&](uint32_t /*block*/, uint32_t unit, uint32_t /*worker*/) { return run_unit(unit); });
  }

  bool run_phase(Budget& budget) {
    const uint32_t item_count = mix_.item_count;
    kept_ = mixer_.held_out_.kept(all_, scratch_);
    switch (mixer_.phase_) {
      case Phase::set_clock:
        return in_order(mixer_.counts_.clock().unit_count(all_.histories), budget,
                        [&](uint32_t unit) {
                          return mixer_.counts_.clock().run(unit, all_.histories, scratch_);
                        });
      case Phase::hold_out:
        return in_order(mixer_.held_out_.unit_count(all_), budget, [&](uint32_t unit) {
          return mixer_.held_out_.choose(unit, all_, mixer_.counts_, scratch_);
        });
      case Phase::measure_rows:
        return ranker_.measure_all(budget);
      case Phase::count_items:
        return in_order(mixer_.counts_.unit_count(kept_), budget,
                        [&](uint32_t unit) { return mixer_.counts_.run(unit, kept_, scratch_); });
      case Phase::read_counts:
        return in_order(item_count, budget, [&](uint32_t item) { return read_counts(item); });
      case Phase::link:
        return !needs_links() || mixer_.links_.run(kept_, mix_, ranker_.stage, budget, workspace_);
      case Phase::write_biases:
        return in_order(item_count, budget, [&](uint32_t item) { return write_bias(item); });
      case Phase::ask:
        return ask(budget);
      default:
        return in_order(2, budget, [&](uint32_t unit) { return solve(unit); });
    }
  }

  // Returns whether there is more to do.
  bool advance() {
    Phase& phase = mixer_.phase_;
    if (phase < Phase::link || (is_trial_ && phase < Phase::solve)) {
      phase = static_cast<Phase>(static_cast<uint32_t>(phase) + 1);
      if (phase == Phase::hold_out) mixer_.set_present(all_, scratch_);
      if (phase == Phase::read_counts) mixer_.part_sums_ = {};
      return true;
    }
    const bool is_first = phase == Phase::link || phase == Phase::measure_rows;
    phase = Phase::write_biases;
    if (is_first) return begin_question(0), true;
    if (is_trial_ && ++mixer_.round_ < round_count) return true;
    const uint32_t question = mixer_.question_;
    const Weights& weights = mix_.weights[question];
    const bool is_biased =
        std::any_of(weights.values + part::popularity, weights.values + part::count,
                    [](float weight) { return weight != 0; });
    mix_.bias_rows[question] = is_biased ? question : LORANK_NONE;
    // With no repeats to foresee, "what next" is "what new".
    const uint32_t next = question + (mixer_.has_repeats_ ? 1 : 2);
    if (!mixer_.has_repeats_) {
      mix_.weights[question + 1] = weights;
      mix_.bias_rows[question + 1] = mix_.bias_rows[question];
    }
    if (next < question_count) return begin_question(next), true;
    phase = Phase::rest;
    return false;
  }

  // A trial and the ranker's neighbours need them whatever the weights are.
  bool needs_links() const {
    const bool for_neighbours =
        ranker_.part == RunPart::count && ranker_.options.neighbour_weight != 0;
    return mix_.link_count > 0 &&
           (mixer_.held_out_.case_count() > 0 || for_neighbours ||
            std::any_of(mix_.weights, mix_.weights + question_count,
                        [](const Weights& weights) { return weights.has_links(); }));
  }

  uint32_t read_counts(uint32_t item) const {
    const ItemCount& count = mixer_.counts_.counts(scratch_)[item];
    const auto users = static_cast<float>(count.user_count);
    const float trend = std::max(0.0F, count.trend.of_others());
    const float latest_trend = std::max(0.0F, count.latest_trend.of_others());
    const ItemParts parts = mixer_.item_parts_.in(scratch_)[item] = {
        {std::log(1 + users), std::log(trend_smoothing + trend),
         std::log(trend_smoothing + latest_trend)}};
    for (uint32_t number = 0; users > 0 && number < std::size(parts.values); ++number) {
      mixer_.part_sums_.values[number] += parts.values[number];
    }
    // Where nothing is known of a user, the recent leads. The rest keep the order of their users.
    if (mixer_.has_clock_) {
      ranker_.tables.popularity.in(&ranker_)[item] = trend + 5 * latest_trend + users / 128;
    }
    return 1;
  }

  // They have a mean of 0, which is also what an item gets that is added later.
  uint32_t write_bias(uint32_t item) const {
    const ItemParts& parts = mixer_.item_parts_.in(scratch_)[item];
    const float share = 1 / static_cast<float>(std::max<uint32_t>(ranker_.active.items, 1));
    float bias = 0;
    for (uint32_t number = 0; number < std::size(parts.values); ++number) {
      bias += mix_.weights[mixer_.question_][part::popularity + number] *
              (parts.values[number] - share * mixer_.part_sums_.values[number]);
    }
    mix_.bias_row(mixer_.question_).in(&mix_)[item] = std::clamp(bias, -most_bias, most_bias);
    return 1;
  }

  float history_size(uint32_t question) const {
    if (asker_of(question) == Asker::newcomer) return 1;
    const float mean =
        static_cast<float>(ranker_.active.entries) / static_cast<float>(ranker_.active.users);
    return all_.is_ordered ? std::min<float>(mean, latest_age_limit) : mean;
  }

  // Each question but the first starts from the answer to one like it, unless it has its own.
  void begin_question(uint32_t question) const {
    mixer_.question_ = question;
    mix_.bias_rows[question] = question;
    if (!is_trial_) return;
    Weights& weights = mix_.weights[question];
    if (question > 0 && !mixer_.has_first_weights_) {
      Weights like = mix_.weights[question == 1 ? 0 : question - 2];
      if (question == 1) {
        std::copy(weights.values + part::latest_habit, weights.values + part::popularity,
                  like.values + part::latest_habit);
      }
      weights = like;
    }
    mixer_.round_ = question > 0 ? first_rounds / 2 : 0;
    // With no order, a trial's visitors call for more popularity than real ones bear.
    const bool doubts_popularity = !all_.is_ordered && asker_of(question) == Asker::visitor;
    // A few users' cases say little of anyone else's new items, so the first weights count for
    // more.
    const bool is_firm = mixer_.has_first_weights_ || doubt_of(ranker_.active) > 0.5F;
    mixer_.fit_.in(scratch_)->start(weights, is_firm, mixer_.usable_parts(question, all_),
                                    history_size(question), doubts_popularity);
    *mixer_.evidence_.in(scratch_) = {};
  }

  // In two units.
  uint32_t solve(uint32_t unit) const {
    WeightFit& fit = *mixer_.fit_.in(scratch_);
    Weights& weights = mix_.weights[mixer_.question_];
    if (unit == 0) {
      if (mixer_.round_ <= first_rounds) fit.fade();
      fit.add(std::exchange(*mixer_.evidence_.in(scratch_), {}), weights);
      fit.drop_weak_links(weights);
    } else {
      if (mixer_.round_ > first_rounds && fit.has_enough(weights)) mixer_.round_ = round_count - 1;
      fit.solve(weights, mixer_.round_ + 1 == round_count);
    }
    return part::count * part::count;
  }

  bool ask(Budget& budget) const {
    const uint32_t round = mixer_.round_;
    const uint32_t whole = divide_up(mixer_.held_out_.case_count(), rounds_per_pass);
    const uint32_t begin = round * whole;
    const uint32_t end = begin + (round < first_rounds ? std::min(whole, short_round) : whole);
    const uint32_t unit_size = mixer_.cases_per_unit_;
    const Model model = ranker_.model(&mix_);
    const Trial trial = {model,
                         all_,
                         kept_,
                         mixer_.held_out_,
                         mixer_.item_parts_.in(scratch_),
                         mixer_.question_,
                         mixer_.fit_.in(scratch_)->usable()};
    // A step may have more workers than the scratch was measured for.
    const bool has_room = worker_count(workspace_.executor) <= mixer_.worker_count_;
    const uint32_t units_each = trial.unit_count();
    return in_order(divide_up(end - begin, unit_size) * units_each, budget, [&](uint32_t unit) {
      const uint32_t first = begin + unit / units_each * unit_size;
      return trial.run(unit % units_each, {first, std::min(first + unit_size, end)}, scratch_,
                       mixer_.trial_.in(scratch_), has_room ? workspace_.executor : nullptr,
                       *mixer_.evidence_.in(scratch_));
    });
  }

  Mixer& mixer_;
  Ranker& ranker_;
  const lorank_workspace& workspace_;
  void* scratch_;
  Mix& mix_;
  const Past all_;
  Past kept_ = {};
  const bool is_trial_;
};

void Mixer::set_present(const Past& all, const void* scratch) {
  if (all.histories.times != nullptr && all.histories.event_count > 0)
    counts_.set_present(counts_.last_time(scratch), scratch);
}

uint32_t Mixer::usable_parts(uint32_t question, const Past& all) const {
  uint32_t parts = bit(part::count) - 1;
  if (!keeps_seen(question) || !has_repeats_)
    parts &= ~(bit(part::latest_habit) | bit(part::habit) | bit(part::again));
  if (all.histories.times == nullptr) parts &= ~(bit(part::trend) | bit(part::latest_trend));
  if (!has_clock_) parts &= ~bit(part::latest_trend);  // The held-out events would be most of it.
  if (!is_ordered_) parts &= ~bit(part::lately);
  return parts;
}

void Mixer::lay_out(const lorank_ranker_input& input, uint32_t rank, uint32_t workers, Arena& state,
                    Arena& scratch) {
  const lorank_matrix& data = *input.interactions;
  const lorank_histories histories = or_none(input.histories);
  const uint32_t item_count = data.column_count;
  link_count_ = link_room(item_count, links_per_item(rank));
  mix_ = take_mix(state, item_count, question_count, link_count_);

  const uint32_t most_cases = HeldOut::most_cases(data, histories);
  cases_per_unit_ = is_microcontroller || most_cases < least_cases_for_batches
                        ? 1
                        : divide_up(most_cases, rounds_per_pass);
  held_out_.lay_out(data, histories, scratch);
  counts_.lay_out(item_count, histories, scratch);
  links_.lay_out(data, histories, item_count, workers, scratch);
  item_parts_ = scratch.take<ItemParts>(item_count);
  fit_ = scratch.take<WeightFit>(1);
  evidence_ = scratch.take<Evidence>(1);
  worker_count_ = workers;
  trial_ =
      scratch.take<char>(most_cases == 0 ? 0 : Trial::scratch_size(rank, cases_per_unit_, workers));
}

Past Mixer::all_of(const lorank_ranker_input& input) const {
  return {*input.interactions, or_none(input.histories), nullptr, is_ordered_};
}

void Mixer::start(Ranker& ranker, const lorank_ranker_input& input) {
  is_ordered_ = has_order(or_none(input.histories));
  const Past all = all_of(input);
  has_clock_ = shares_a_clock(all.histories);
  has_repeats_ = is_ordered_ && has_repeats(all);
  *mix_.in(&ranker) = {{},
                       {0, 1, 2, 3, 4, 5},
                       is_ordered_ ? 1U : 0U,
                       ranker.column_count,
                       question_count,
                       link_count_,
                       0,
                       usable_parts(question_for(Asker::known, true), all),
                       {}};
}

// A damaged image may hold any weights.
bool Mixer::take_weights(Mix& mix, const Mix* first) const {
  if (first == nullptr || first->usable_parts != mix.usable_parts) return false;
  for (const Weights& weights : first->weights) {
    if (check_vector(weights.values, part::count, 0, nullptr) != LORANK_OK) return false;
  }
  std::copy_n(first->weights, question_count, mix.weights);
  mix.entry_count = first->entry_count;
  return true;
}

void Mixer::plan_trial(Ranker& ranker, const lorank_ranker_input& input, const Model* first) {
  Mix& mix = *mix_.in(&ranker);
  const Past all = all_of(input);
  const Weights usual = usual_weights(ranker.active);
  for (uint32_t question = 0; question < question_count; ++question) {
    for (uint32_t number = 0; number < part::count; ++number) {
      if ((usable_parts(question, all) & bit(number)) != 0)
        mix.weights[question][number] = usual[number];
    }
  }
  const bool has_taken = first != nullptr && take_weights(mix, mix_of(*first));
  has_first_weights_ = has_taken && mix.entry_count > 0;
  if (has_clock_) {
    double last = time_of(all.histories, 0);
    for (uint32_t event = 1; event < all.histories.event_count; ++event)
      last = std::max(last, time_of(all.histories, event));
    std::memcpy(mix.last_time, &last, sizeof last);
  }
  if (ranker.options.epoch_count == 1) return;
  const double since = has_taken ? load<double>(mix_of(*first)->last_time) : 0;
  if (first == nullptr) held_out_.start(ranker.options.seed, has_clock_);
  if (since != 0 && std::isfinite(since)) held_out_.start(ranker.options.seed, has_clock_, since);
}

bool Mixer::has_outgrown(const Mix& first, const Ranker& ranker,
                         const lorank_ranker_input& input) const {
  const lorank_matrix& data = *input.interactions;
  return HeldOut::most_cases(data, or_none(input.histories)) > 0 &&
         (first.usable_parts != mix_.in(&ranker)->usable_parts ||
          first.entry_count < count_held(entries_of(data, {0, data.entry_count})) / 2);
}

lorank_matrix Mixer::interactions(const lorank_ranker_input& input, const void* scratch) const {
  return held_out_.kept(all_of(input), scratch).matrix;
}

bool Mixer::count(Ranker& ranker, const lorank_ranker_input& input, Budget& budget,
                  const lorank_workspace& workspace) {
  return Call(*this, ranker, input, workspace).resume(budget);
}

bool Mixer::choose_weights(Ranker& ranker, const lorank_ranker_input& input, Budget& budget,
                           const lorank_workspace& workspace) {
  if (phase_ == Phase::rest) {
    is_trial_ = held_out_.case_count() > 0 &&
                ranker.progress.pass_count >= epochs_before_trial(ranker.options.epoch_count);
    if (!is_trial_) return true;
    phase_ = Phase::measure_rows;
  }
  if (is_trial_) {
    if (!Call(*this, ranker, input, workspace).resume(budget)) return false;
    is_trial_ = false;
    held_out_.release();
    set_present(all_of(input), workspace.scratch);
    mix_.in(&ranker)->entry_count = ranker.active.entries;
    phase_ = Phase::count_items;
  }
  return count(ranker, input, budget, workspace);
}

}  // namespace lorank
