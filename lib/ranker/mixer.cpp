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
        steps_(ranker.steps),
        workspace_(workspace),
        scratch_(workspace.scratch),
        mix_(*mixer.mix_.in(&ranker)),
        all_(mixer.all_of(input)) {}

  void begin() const {
    mixer_.counts_.start(steps_, all_.histories, scratch_);
    mixer_.held_out_.choose(steps_, all_, mixer_.counts_, scratch_);
    count(mixer_.held_out_.case_count() > 0 || ranker_.options.neighbour_weight != 0);
  }

  void choose_weights() const {
    if (steps_.once()) mixer_.is_whole_ = false;
    ranker_.measure(steps_);
    for_each_question([&](uint32_t question) {
      if (steps_.once()) begin_trial(question);
      steps_.repeat([&](uint32_t /*done*/) { return mixer_.round_ < round_count; },
                    [&] { try_weights(question); });
    });
    if (steps_.once()) {
      mixer_.held_out_.release();
      mixer_.counts_.reset_present(all_.histories, scratch_);
      mix_.entry_count = ranker_.active.entries;
    }
    count(false);
  }

 private:
  Past kept() const { return mixer_.held_out_.kept(all_, scratch_); }

  // A trial and the ranker's neighbours need links whatever the weights are.
  void count(bool needs_links) const {
    steps_.part([&] { mixer_.counts_.run(steps_, kept(), scratch_); });
    if (steps_.once()) mixer_.part_sums_ = {};
    steps_.for_each(mix_.item_count, 1, [&](uint32_t item) { read_counts(item); });
    const bool weighs_links = std::any_of(mix_.weights, mix_.weights + question_count,
                                          [](const Weights& one) { return one.has_links(); });
    steps_.when(mix_.link_count > 0 && (needs_links || weighs_links),
                [&] { mixer_.links_.run(steps_, kept(), mix_, workspace_); });
    for_each_question([&](uint32_t question) { write_biases(question); });
    if (steps_.once()) mixer_.is_whole_ = true;
  }

  // With no repeats to foresee, "what next" is "what new".
  template <class Body>
  void for_each_question(Body body) const {
    const uint32_t stride = mixer_.has_repeats_ ? 1 : 2;
    steps_.nest(question_count / stride, [&](uint32_t turn) {
      const uint32_t question = turn * stride;
      if (steps_.once()) mix_.bias_rows[question] = question;
      body(question);
      if (!steps_.once()) return;
      const Weights weights = mix_.weights[question];
      const bool is_biased =
          std::any_of(weights.values + part::popularity, weights.values + part::count,
                      [](float weight) { return weight != 0; });
      std::fill_n(mix_.weights + question, stride, weights);
      std::fill_n(mix_.bias_rows + question, stride, is_biased ? question : LORANK_NONE);
    });
  }

  void read_counts(uint32_t item) const {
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
  }

  // They have a mean of 0, which is also what an item gets that is added later.
  void write_biases(uint32_t question) const {
    const float share = 1 / static_cast<float>(std::max<uint32_t>(ranker_.active.items, 1));
    steps_.for_each(mix_.item_count, 1, [&](uint32_t item) {
      const ItemParts& parts = mixer_.item_parts_.in(scratch_)[item];
      float bias = 0;
      for (uint32_t number = 0; number < std::size(parts.values); ++number) {
        bias += mix_.weights[question][part::popularity + number] *
                (parts.values[number] - share * mixer_.part_sums_.values[number]);
      }
      mix_.bias_row(question).in(&mix_)[item] = std::clamp(bias, -most_bias, most_bias);
    });
  }

  float history_size(uint32_t question) const {
    if (asker_of(question) == Asker::newcomer) return 1;
    const float mean =
        static_cast<float>(ranker_.active.entries) / static_cast<float>(ranker_.active.users);
    return all_.is_ordered ? std::min<float>(mean, latest_age_limit) : mean;
  }

  // Each question but the first starts from the answer to one like it, unless it has its own.
  void begin_trial(uint32_t question) const {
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
    // Where everyone has every item, as in one person's log, the vectors know only which items were
    // held out. A weight on that would bury whatever is new.
    uint32_t parts = mixer_.usable_parts(question, all_);
    if (uint64_t{ranker_.active.users} * ranker_.active.items == ranker_.active.entries)
      parts &= ~(bit(part::taste) | bit(part::lately));
    mixer_.fit_.in(scratch_)->start(weights, is_firm, parts, history_size(question),
                                    doubts_popularity);
    *mixer_.evidence_.in(scratch_) = {};
  }

  // One round of a trial.
  void try_weights(uint32_t question) const {
    WeightFit& fit = *mixer_.fit_.in(scratch_);
    Weights& weights = mix_.weights[question];
    write_biases(question);
    ask(question);
    if (steps_.once(part::count * part::count)) {
      if (mixer_.round_ <= first_rounds) fit.fade();
      fit.add(std::exchange(*mixer_.evidence_.in(scratch_), {}), weights);
      fit.drop_weak_links(weights);
    }
    if (steps_.once(part::count * part::count)) {
      if (mixer_.round_ > first_rounds && fit.has_enough(weights)) mixer_.round_ = round_count - 1;
      fit.solve(weights, ++mixer_.round_ == round_count);
    }
  }

  void ask(uint32_t question) const {
    const uint32_t round = mixer_.round_;
    const uint32_t whole = divide_up(mixer_.held_out_.case_count(), rounds_per_pass);
    const uint32_t begin = round * whole;
    const uint32_t end = begin + (round < first_rounds ? std::min(whole, short_round) : whole);
    const uint32_t unit_size = mixer_.cases_per_unit_;
    const Model model = ranker_.model(&mix_);
    const Past shown = kept();
    const Trial trial = {model,
                         all_,
                         shown,
                         mixer_.held_out_,
                         mixer_.item_parts_.in(scratch_),
                         question,
                         mixer_.fit_.in(scratch_)->usable()};
    // A step may have more workers than the scratch was measured for.
    const bool has_room = worker_count(workspace_.executor) <= mixer_.worker_count_;
    const uint32_t units_each = trial.unit_count();
    steps_.for_each(divide_up(end - begin, unit_size) * units_each, [&](uint32_t unit) {
      const uint32_t first = begin + unit / units_each * unit_size;
      return trial.run(unit % units_each, {first, std::min(first + unit_size, end)}, scratch_,
                       mixer_.trial_.in(scratch_), has_room ? workspace_.executor : nullptr,
                       *mixer_.evidence_.in(scratch_));
    });
  }

  Mixer& mixer_;
  Ranker& ranker_;
  Schedule& steps_;
  const lorank_workspace& workspace_;
  void* scratch_;
  Mix& mix_;
  const Past all_;
};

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

void Mixer::begin(Ranker& ranker, const lorank_ranker_input& input,
                  const lorank_workspace& workspace) {
  ranker.steps.part([&] { Call(*this, ranker, input, workspace).begin(); });
}

void Mixer::choose_weights(Ranker& ranker, const lorank_ranker_input& input,
                           const lorank_workspace& workspace) {
  const bool is_due = held_out_.case_count() > 0 &&
                      ranker.progress.pass_count >= epochs_before_trial(ranker.options.epoch_count);
  ranker.steps.when(is_due, [&] { Call(*this, ranker, input, workspace).choose_weights(); });
}

}  // namespace lorank
