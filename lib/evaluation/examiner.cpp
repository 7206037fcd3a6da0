#include "evaluation/examiner.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/order.hpp"
#include "evaluation/metrics.hpp"
#include "search/bonus.hpp"
#include "search/taste.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

struct Layout {
  Layout(const Model& model, uint32_t column_count, const void* scratch)
      : arena(scratch),
        width(round_up(row_count(model, LORANK_ITEMS), max_panel_width)),
        vectors(arena.take<float>(questions_per_strip, padded(model.rank + 1))),
        scores(arena.take<float>(questions_per_strip, width)),
        rows(arena.take<float>(RowWork::scratch_rows, padded(model.rank))),
        marks(arena.take<uint8_t>(column_count)),
        marked(arena.take<uint32_t>(column_count)),
        keys(arena.take<uint64_t>(width)),
        above(arena.take<uint32_t>(width)),
        tally(arena, UINT64_MAX) {}

  Arena arena;
  uint32_t width;
  Slot<float> vectors;
  Slot<float> scores;
  Slot<float> rows;
  Slot<uint8_t> marks;
  Slot<uint32_t> marked;
  Slot<uint64_t> keys;
  Slot<uint32_t> above;
  Tally::Slots tally;
};

// Counts a key at the highest of some falling thresholds that it reaches, if any.
template <class Key>
void tally_at(Key key, const Key* thresholds, uint32_t count, uint32_t* tallies,
              uint32_t amount = 1) {
  const uint32_t reached = lower_bound(count, [&](uint32_t at) { return thresholds[at] > key; });
  if (reached < count) tallies[reached] += amount;
}

// Floats that are not negative are in the order of their bits.
uint64_t order_of(float score, float tie_breaker) {
  return uint64_t{load<uint32_t>(&score)} << 32 | load<uint32_t>(&tie_breaker);
}

class Examiner {
 public:
  Examiner(const Exam& exam, const Layout& layout, void* scratch, lorank_evaluation& sums)
      : exam_(exam),
        kernels_(kernels<TileKernels>(exam.model.isa)),
        taste_(exam.model, layout.rows.in(scratch)),
        vectors_{layout.vectors.in(scratch), padded(exam.model.rank + 1)},
        scores_{layout.scores.in(scratch), layout.width},
        marks_(layout.marks.in(scratch)),
        marked_(layout.marked.in(scratch)),
        keys_(layout.keys.in(scratch)),
        above_(layout.above.in(scratch)),
        tally_(layout.tally.in(scratch)),
        sums_(sums) {}

  size_t run(Range users) {
    std::fill(vectors_[0], vectors_[questions_per_strip], 0.0F);
    for (uint32_t user = users.begin; user < users.end; ++user) {
      const lorank_histories& later = exam_.test.histories;
      if (exam_.options.each_basket == 0) {
        ask(user, {}, Events::of(row_of(exam_.test.matrix, user)));
        continue;
      }
      const Range events = events_of(later, user);
      for (uint32_t begin = events.begin, end = 0; begin < events.end; begin = end) {
        end = basket_end(later, events, begin);
        if (begin == events.begin && trained_events(user).size == 0) continue;
        ask(user, Events::of(later, {events.begin, begin}), Events::of(later, {begin, end}));
      }
    }
    answer_strip();
    return work_ + users.size();
  }

 private:
  struct Question {
    uint32_t user;
    History history;
    Events wanted;
    Scoring scoring;
  };

  // What an item is to the question in hand. The last event of an `unliked` one was not liked, and
  // a rule has given a `scored` one a score of its own.
  enum Mark : uint8_t { had = 1, wanted = 2, unliked = 4, scored = 8 };

  Events trained_events(uint32_t user) const {
    const Past& train = exam_.train;
    if (is_present(&train.histories)) return Events::of(train.histories, train.own_events(user));
    const SparseRow row = row_of(train.matrix, user);
    const Mix* const mix = mix_of(exam_.model);
    return mix != nullptr && mix->is_ordered != 0 ? events_by(exam_.model, user, row)
                                                  : Events::of(row);
  }

  void ask(uint32_t user, Events fresh, Events later) {
    if (later.size == 0) return;
    const History history = {trained_events(user), fresh};
    const bool is_known = user < row_count(exam_.model, LORANK_USERS);
    const Subject subject = {is_known ? user : LORANK_NONE, nullptr, history,
                             exam_.options.keep_seen != 0};
    float* const vector = vectors_[question_count_];
    questions_[question_count_] = {user, history, later, taste_.write_query(subject, vector)};
    vector[exam_.model.rank] = 1;
    if (++question_count_ == questions_per_strip) answer_strip();
  }

  void answer_strip() {
    const uint32_t lanes = kernels_.panel_width();
    const size_t depth = exam_.model.rank + 1;
    for (uint32_t first = 0; question_count_ > 0 && first < scores_.stride; first += lanes) {
      kernels_.multiply(exam_.panels + first * depth, depth, {vectors_[0], vectors_.stride},
                        round_up(question_count_, tile_rows), {scores_[0] + first, scores_.stride});
    }
    for (uint32_t number = 0; number < question_count_; ++number) {
      answer(questions_[number], scores_[number]);
    }
    question_count_ = 0;
  }

  void mark(uint32_t item, Mark kind) {
    if (marks_[item] == 0) marked_[marked_count_++] = item;
    marks_[item] |= kind;
  }
  bool is_candidate(uint32_t item) const {
    const Mark barred = exam_.options.keep_seen != 0 ? unliked : had;
    return exam_.is_offered(item) && (marks_[item] & barred) == 0;
  }
  bool is_ranked(uint32_t item) const { return (marks_[item] & wanted) != 0 && is_candidate(item); }
  bool is_other(uint32_t item) const { return (marks_[item] & wanted) == 0 && is_candidate(item); }

  Standing mark_items(const Question& question) {
    const SparseRow row = row_of(exam_.train.matrix, question.user);
    for (uint32_t entry = 0; entry < row.size; ++entry) {
      if (row.holds(entry)) mark(row.columns[entry], had);
    }
    for (const Events& events : {question.history.trained, question.history.fresh}) {
      for (uint32_t event = 0; !events.is_one_basket && event < events.size; ++event) {
        const uint32_t item = item_of(events.words[event]);
        if (item >= exam_.item_count) continue;
        mark(item, had);
        marks_[item] = events.is_liked(event) ? had : had | unliked;
      }
    }
    const Events& later = question.wanted;
    for (uint32_t event = 0; event < later.size; ++event) {
      if (later.values == nullptr || later.values[event] > 0)
        mark(item_of(later.words[event]), wanted);
    }
    Standing standing = {0, 0, exam_.offered_count, above_};
    for (uint32_t place = 0; place < marked_count_; ++place) {
      const uint32_t item = marked_[place];
      const bool is_repeat = (marks_[item] & ~unliked) == (had | wanted);
      sums_.repeat_count += is_repeat ? 1 : 0;
      standing.wanted_count +=
          marks_[item] == wanted || (is_repeat && exam_.options.keep_seen != 0) ? 1 : 0;
      standing.ranked_count += is_ranked(item) ? 1 : 0;
      standing.other_count -= exam_.is_offered(item) && !is_other(item) ? 1 : 0;
    }
    return standing;
  }

  void answer(const Question& question, float* scores) {
    const Standing standing = mark_items(question);
    if (standing.wanted_count > 0) {
      ++sums_.question_count;
      sums_.user_count += question.user != last_user_ ? 1 : 0;
      last_user_ = question.user;
      const auto note = [&](lorank_metrics& sum) {
        add_to(sum, metrics_of(standing, exam_.options.cutoff));
      };
      rank_by_model(question, standing.ranked_count, scores);
      note(sums_.model);
      rank_by_rules(question.history, standing.ranked_count, scores, note);
    }
    work_ += marked_count_ + exam_.item_count / 16;
    while (marked_count_ > 0) marks_[marked_[--marked_count_]] = 0;
  }

  void complete_scores(const Question& question, float* scores) {
    const Model& model = exam_.model;
    const Scoring& scoring = question.scoring;
    const uint32_t whole =
        scoring.biases == nullptr ? 0 : model.items.count / row_granule * row_granule;
    kernels<TopKernels>(model.isa).combine(1, scoring.biases, 1, scores, whole);
    for (uint32_t item = scoring.biases == nullptr ? model.items.count : whole;
         item < exam_.item_count; ++item) {
      scores[item] += scoring.bias_of(model, item);
    }
    if (scoring.weights == nullptr) return;
    Bonus(model, *scoring.weights, question.history)
        .add_up({0, exam_.item_count}, tally_, [&](const Tally::Entry* entries, uint32_t count) {
          for (uint32_t i = 0; i < count; ++i) scores[entries[i].item] += entries[i].sum;
        });
  }

  void rank_by_model(const Question& question, uint32_t count, float* scores) {
    complete_scores(question, scores);
    auto* const thresholds = reinterpret_cast<float*>(keys_);
    for (uint32_t place = 0, taken = 0; place < marked_count_; ++place) {
      const uint32_t item = marked_[place];
      // A damaged model may give NaN, which cannot be sorted.
      if (is_ranked(item)) thresholds[taken++] = std::max(-FLT_MAX, scores[item]);
      if (item < exam_.item_count && !is_other(item)) scores[item] = -HUGE_VALF;
    }
    heap_sort(thresholds, count, std::greater<>());
    std::fill_n(above_, count, 0);
    // A binary search costs about as much as this many vector comparisons.
    constexpr uint32_t comparisons_per_search = 12;
    if (count > comparisons_per_search * kernels_.panel_width()) {
      for (uint32_t item = 0; item < exam_.item_count; ++item) {
        tally_at(scores[item], thresholds, count, above_);
      }
      std::partial_sum(above_, above_ + count, above_);
      return;
    }
    constexpr size_t in_cache = 4096;
    for (size_t first = 0; first < scores_.stride; first += in_cache) {
      kernels_.count_not_below(scores + first, std::min(in_cache, scores_.stride - first),
                               thresholds, count, above_);
    }
  }

  // Ranks by the scores of the marked items, and then by scores that are shared. It starts from all
  // the items that reach a threshold on the shared scores alone, and puts the marked ones right.
  void rank_by_rule(uint32_t count, const float* own, const SharedScores& shared) {
    const auto key = [&](uint32_t item) {
      return order_of((marks_[item] & scored) != 0 ? own[item] : 0, shared.by_item[item]);
    };
    for (uint32_t place = 0, taken = 0; taken < count; ++place) {
      if (is_ranked(marked_[place])) keys_[taken++] = key(marked_[place]);
    }
    heap_sort(keys_, count, std::greater<>());
    std::fill_n(above_, count, 0);
    for (uint32_t place = 0; place < marked_count_; ++place) {
      const uint32_t item = marked_[place];
      if (!exam_.is_offered(item)) continue;
      tally_at(order_of(0, shared.by_item[item]), keys_, count, above_, ~uint32_t{0});
      if (is_other(item)) tally_at(key(item), keys_, count, above_);
    }
    std::partial_sum(above_, above_ + count, above_);
    for (uint32_t place = 0; place < count; ++place) {
      above_[place] += lower_bound(exam_.offered_count, [&](uint32_t at) {
        return order_of(0, shared.falling[at]) >= keys_[place];
      });
    }
  }

  // `own` is a float for each item, to work in.
  void rank_by_rules(const History& history, uint32_t count, float* own,
                     FunctionRef<void(lorank_metrics&)> note) {
    const auto score_of = [&](uint32_t item) -> float& {
      if ((marks_[item] & scored) == 0) own[item] = 0;
      mark(item, scored);
      return own[item];
    };
    const auto judge = [&](const SharedScores& shared, lorank_metrics& sum) {
      rank_by_rule(count, own, shared);
      note(sum);
      for (uint32_t place = 0; place < marked_count_; ++place)
        marks_[marked_[place]] &= had | wanted | unliked;
      while (marked_count_ > 0 && marks_[marked_[marked_count_ - 1]] == 0) --marked_count_;
    };
    Model counted = exam_.model;
    set_mix(counted, exam_.follow_counts);
    judge(exam_.popularity, sums_.popularity);
    judge(exam_.recent_popularity, sums_.recent_popularity);
    for (Walk walk(counted, history); walk.next_liked();) {
      float& score = score_of(walk.item);
      score = std::max(score, 1 / static_cast<float>(1 + walk.age));
    }
    judge(exam_.popularity, sums_.most_recent);
    for (Walk walk(counted, history); walk.next_liked();) ++score_of(walk.item);
    judge(exam_.popularity, sums_.most_used);
    for (Walk walk(counted, history); walk.next_liked(latest_age_limit);) {
      for (const Link& link : exam_.follow_counts->links_from(walk.item)) {
        score_of(link.item()) += walk.latest_weight * link.strength();
      }
    }
    judge(exam_.popularity, sums_.follow_counts);
  }

  const Exam& exam_;
  const TileKernels& kernels_;
  Taste taste_;
  Rows<float> vectors_;
  Rows<float> scores_;
  uint8_t* marks_;  // For each column. They are 0 between questions.
  uint32_t* marked_;
  uint64_t* keys_;
  uint32_t* above_;
  Tally tally_;
  lorank_evaluation& sums_;
  Question questions_[questions_per_strip] = {};
  uint32_t question_count_ = 0;
  uint32_t marked_count_ = 0;
  uint32_t last_user_ = LORANK_NONE;
  size_t work_ = 0;
};

}  // namespace

size_t examiner_size(const Model& model, uint32_t column_count) {
  return Layout(model, column_count, nullptr).arena.size();
}

size_t examine(const Exam& exam, Range users, uint32_t column_count, void* scratch,
               lorank_evaluation& sums) {
  Layout layout(exam.model, column_count, scratch);
  layout.arena.claim();
  std::fill_n(layout.marks.in(scratch), column_count, 0);
  return Examiner(exam, layout, scratch, sums).run(users);
}

}  // namespace lorank
