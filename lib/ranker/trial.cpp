#include "ranker/trial.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "ranker/defaults.hpp"
#include "search/bonus.hpp"
#include "search/top_n.hpp"

namespace lorank {
namespace {

constexpr uint32_t bonus_parts = (1U << part::popularity) - (1U << part::latest_links);

// The most events that a visitor shows.
constexpr uint32_t most_shown = 128;

// Room for a search to add up over a hundred links at a time.
constexpr size_t tally_room = 3072;

// Cases are judged in groups, each with evidence of its own, so that threads change no sum.
constexpr uint32_t group_size = 16;

// The last cases of a round may be too few for a batch, whose scratch is enough for those too.
size_t search_size_for(uint32_t rank, uint32_t case_count, uint32_t workers) {
  if (takes_batches(case_count)) return workers * batch_scratch_size(rank, case_count);
  Arena arena(nullptr);
  static_cast<void>(FinderSlots(arena, rank, 1, 0));
  return arena.size() + tally_room;
}

// A worker's room to judge in. It has the search's, once that is over.
struct JudgeLayout {
  JudgeLayout(uint32_t rank, const void* scratch)
      : arena(scratch),
        parts(arena.take<float>(part::count + 2, list_size)),
        slots(arena, rank, 1, 0) {}

  Arena arena;
  Slot<float> parts;
  FinderSlots slots;
};

struct Layout {
  Layout(uint32_t rank, uint32_t case_count, uint32_t workers, const void* scratch)
      : arena(scratch),
        rows(arena.take<uint32_t>(case_count, list_size)),
        scores(arena.take<float>(case_count, list_size)),
        counts(arena.take<uint32_t>(case_count)),
        shown(arena.take<uint32_t>(case_count, most_shown)),
        vectors(arena.take<float>(case_count, padded(rank))),
        evidence(arena.take<Evidence>(divide_up(case_count, group_size))),
        judge_size(round_up(JudgeLayout(rank, nullptr).arena.size(), cache_line)),
        work_size(
            std::max<size_t>(search_size_for(rank, case_count, workers), workers * judge_size)),
        work(arena.take<char>(work_size)) {}

  Arena arena;
  Slot<uint32_t> rows;
  Slot<float> scores;
  Slot<uint32_t> counts;
  Slot<uint32_t> shown;
  Slot<float> vectors;
  Slot<Evidence> evidence;
  size_t judge_size;
  size_t work_size;
  Slot<char> work;
};

class Cases {
 public:
  Cases(const Trial& trial, uint32_t first, const void* job_scratch, uint32_t* shown,
        float* vectors)
      : trial_(trial),
        first_(first),
        job_scratch_(job_scratch),
        shown_(shown),
        vectors_{vectors, padded(trial.model.rank)} {}

  // Once, as that takes a pass over the history, and a case is asked several times.
  void write_vector(uint32_t index, const JudgeLayout& layout, void* room) const {
    Question question;
    ask(index, question);
    question.subject.vector = nullptr;
    Taste(trial_.model, layout.slots.shared(room).rows)
        .read_subject(question.subject, vectors_[index]);
  }

  void ask(uint32_t index, Question& question) const {
    const auto [user, event] = case_at(index);
    const Asker asker = asker_of(trial_.question);
    const bool keeps = keeps_seen(trial_.question);
    const Past& kept = trial_.kept;
    History history = {kept.events_by(user), {}};
    if (kept.is_ordered) history.fresh = Events::of(kept.histories, {kept.ends[user], event});
    Random random(first_ + index);
    if (asker != Asker::known) {
      // Of a newcomer, one event is the commonest, and the least like the others.
      const uint32_t count = asker == Asker::visitor
                                 ? most_shown
                                 : std::max<uint32_t>(random.below(newcomer_events + 1), 1);
      uint32_t* const shown = shown_ + index * most_shown;
      history = kept.is_ordered ? History{{}, show_last(history, count, shown)}
                                : History{show_some(history.trained, count, random, shown), {}};
    }
    // With order, what came before a visitor's events is a candidate, or nothing need tell it from
    // what comes after. With none, it is as good an answer as the held-out item, and is left out.
    const bool knows_all = asker == Asker::known || !kept.is_ordered;
    question = {{asker == Asker::known ? user : LORANK_NONE, vectors_[index], history, keeps},
                true,
                LORANK_USERS,
                keeps || !knows_all ? SparseRow{} : row_of(kept.matrix, user),
                LORANK_NONE};
  }

  // A case is judged in two halves, between which its parts stay in `room`. This one leaves no item
  // wanted if the case says nothing.
  void write_dense_parts(uint32_t index, uint32_t* items, uint32_t& count,
                         const JudgeLayout& layout, void* room) {
    // To offer an item that only held-out events have would give those away.
    const auto has_no_user = [&](uint32_t item) { return trial_.item_parts[item].values[0] == 0; };
    count = static_cast<uint32_t>(std::remove_if(items, items + count, has_no_user) - items);
    heap_sort(items, count, [](uint32_t a, uint32_t b) { return a < b; });
    take_list(items, count, layout, room);
    std::fill(parts_[0], parts_[part::count + 1], 0.0F);
    if (!mark_wanted(case_at(index), parts_[part::count])) return;
    Question question;
    ask(index, question);
    const History& history = question.subject.history;
    const Taste taste(trial_.model, layout.slots.shared(room).rows);
    float* const vector = layout.slots.probe(room, 0).floats;
    const Scoring scoring = taste.read_subject(question.subject, vector);
    if (scoring.weights == nullptr || scoring.question != trial_.question) {
      std::fill_n(parts_[part::count], count, 0.0F);
      return;
    }
    const float* const lately = taste.lately(history);
    for (uint32_t i = 0; i < count; ++i) {
      const float* const row = taste.read(LORANK_ITEMS, items[i]);
      parts_[part::taste][i] = taste.dot(vector, row);
      parts_[part::lately][i] = taste.dot(lately, row);
      for (uint32_t number = part::popularity; number < part::count; ++number) {
        parts_[number][i] = trial_.item_parts[items[i]].values[number - part::popularity];
      }
    }
  }

  void weigh(uint32_t index, const uint32_t* items, uint32_t count, const JudgeLayout& layout,
             void* room, Evidence& evidence) {
    take_list(items, count, layout, room);
    const float* const wanted = parts_[part::count];
    if (std::all_of(wanted, wanted + count, [](float weight) { return weight == 0; })) return;
    if ((trial_.usable_parts & bonus_parts) != 0) {
      Question question;
      ask(index, question);
      write_bonus_parts(question.subject.history);
    }
    evidence.add(mix_of(trial_.model)->weights[trial_.question], parts_, wanted, count,
                 parts_[part::count + 1]);
  }

 private:
  void take_list(const uint32_t* items, uint32_t count, const JudgeLayout& layout, void* room) {
    parts_ = {layout.parts.in(room), list_size};
    list_ = {items, nullptr, count};
    std::fill_n(hints_, std::size(hints_), 0);
    for (uint32_t i = 0; i < count; ++i)
      hints_[items[i] / 32 % std::size(hints_)] |= 1U << items[i] % 32;
  }

  HeldOut::Case case_at(uint32_t index) const {
    return trial_.held_out.at((first_ + index) % trial_.held_out.case_count(), job_scratch_);
  }

  // A real visitor's items have not learnt from them. One that has had no other user would tell of
  // this one alone, and make visitors look better known than they are. With too few users for a
  // prior, such items may be all there is.
  bool can_show(const Events& events, uint32_t event) const {
    return (events.values == nullptr || events.values[event] > 0) &&
           (own_of(trial_.model).prior == nullptr ||
            user_count_of(trial_.model, item_of(events.words[event])) > 1);
  }

  Events show_some(const Events& events, uint32_t count, Random& random, uint32_t* shown) const {
    uint32_t left = 0;
    uint32_t taken = 0;
    for (uint32_t event = 0; event < events.size; ++event) left += can_show(events, event) ? 1 : 0;
    for (uint32_t event = 0; left > 0; ++event) {
      if (can_show(events, event) && random.below(left--) < count - taken)
        shown[taken++] = events.words[event];
    }
    return Events::of(SparseRow{shown, nullptr, taken});
  }

  Events show_last(const History& history, uint32_t count, uint32_t* shown) const {
    uint32_t first = count;
    for (const Events* events : {&history.fresh, &history.trained}) {
      for (uint32_t event = events->size; event-- > 0 && first > 0;) {
        const uint32_t word = events->words[event];
        if (can_show(*events, event)) {
          shown[--first] = word;
        } else if (first < count && !joins_basket(word)) {
          shown[first] = item_of(shown[first]);  // Its basket now begins with the next.
        }
      }
    }
    return {shown + first, nullptr, nullptr, count - first, false};
  }

  float* place_in(float* values, uint32_t item) const {
    if ((hints_[item / 32 % std::size(hints_)] >> item % 32 & 1) == 0) return nullptr;
    const uint32_t place = place_of(list_, item);
    return place < list_.size && list_.columns[place] == item ? values + place : nullptr;
  }

  // Returns whether the list has any item that the user went on to have.
  bool mark_wanted(HeldOut::Case one, float* wanted) const {
    const Past& all = trial_.all;
    const Events events =
        all.is_ordered
            ? Events::of(
                  all.histories,
                  {one.event, basket_end(all.histories, all.own_events(one.user), one.event)})
            : all.events_by(one.user);
    const SparseRow kept = row_of(trial_.kept.matrix, one.user);
    float count = 0;
    bool is_listed = false;
    for (uint32_t event = 0; event < events.size; ++event) {
      if (events.values != nullptr && !(events.values[event] > 0)) continue;
      if (!all.is_ordered && kept.holds(event)) continue;
      ++count;
      if (float* const mark = place_in(wanted, item_of(events.words[event])))
        *mark = 1, is_listed = true;
    }
    for (uint32_t i = 0; is_listed && i < list_.size; ++i) wanted[i] /= std::sqrt(count);
    return is_listed;
  }

  void write_bonus_parts(const History& history) const {
    const Model& model = trial_.model;
    Weights every = {};
    std::fill_n(every.values, part::count, 1.0F);
    const Bonus bonus(model, every, history);
    for (Walk walk(model, history); walk.next_liked(habit_age_limit);) {
      if (float* const sum = place_in(parts_[part::latest_habit], walk.item)) {
        *sum += walk.latest_habit_weight;
        sum[parts_.stride] += walk.habit_weight;
        sum[2 * parts_.stride] += walk.age == 0 ? 1 : 0;
      }
      if (walk.age >= link_age_limit) continue;
      for (const Link& link : mix_of(model)->links_from(walk.item)) {
        float* const sum = place_in(parts_[part::latest_links], link.item());
        if (sum == nullptr) continue;
        *sum += bonus.latest_share(walk) * link.strength();
        sum[parts_.stride] += bonus.share(walk) * link.strength();
        sum[2 * parts_.stride] += bonus.share(walk) * link.closeness();
      }
    }
    for (uint32_t i = 0; i < list_.size; ++i) {
      if (parts_[part::habit][i] == 0) continue;
      parts_[part::latest_habit][i] = Bonus::latest_habit(parts_[part::latest_habit][i]);
      parts_[part::habit][i] = Bonus::habit(parts_[part::habit][i]);
    }
  }

  const Trial& trial_;
  uint32_t first_;
  const void* job_scratch_;
  uint32_t* shown_;
  Rows<float> vectors_;
  Rows<float> parts_ = {};   // Each part's value for each item of the list, then which are wanted.
  SparseRow list_ = {};      // The case's items, rising.
  uint32_t hints_[32] = {};  // Their bits, modulo its size, which rule most other items out.
};

}  // namespace

size_t Trial::scratch_size(uint32_t rank, uint32_t case_count, uint32_t workers) {
  return Layout(rank, case_count, workers, nullptr).arena.size();
}

// The cases' vectors, a search, and then the judging. A small chip, which takes one case at a time,
// has several units for the second and two for the third. That changes no result.
uint32_t Trial::unit_count() const {
  constexpr uint32_t items_per_unit = 32;
  return is_microcontroller ? divide_up(model.items.count, items_per_unit) + 3 : 3;
}

size_t Trial::run(uint32_t unit, Range numbers, const void* job_scratch, void* scratch,
                  const lorank_executor* executor, Evidence& evidence) const {
  const uint32_t count = numbers.size();
  Layout layout(model.rank, count, worker_count(executor), scratch);
  layout.arena.claim();
  const Cases cases(*this, numbers.begin, job_scratch, layout.shown.in(scratch),
                    layout.vectors.in(scratch));
  const lorank_list lists = {all.is_ordered ? list_size : unordered_list_size,
                             layout.rows.in(scratch), layout.scores.in(scratch),
                             layout.counts.in(scratch)};
  const uint32_t last_search = unit_count() - (is_microcontroller ? 3 : 2);
  if (unit > 0 && unit <= last_search) {
    const Range items = even_part(model.items.count, unit - 1, last_search);
    const auto ask = [&](uint32_t index, Question& one) { cases.ask(index, one); };
    static_cast<void>(
        top({model, {LORANK_ITEMS, LORANK_DOT, {}, {}, items}, count, ask, lists, unit > 1},
            {layout.work.in(scratch), layout.work_size, executor, nullptr}, nullptr));
    return size_t{count} * (items.size() / 16 + list_size);
  }

  const uint32_t group_count = divide_up(count, group_size);
  Evidence* const groups = layout.evidence.in(scratch);
  for_each_task(executor, group_count, [&](uint32_t group, uint32_t worker) {
    void* const room = layout.work.in(scratch) + worker * layout.judge_size;
    JudgeLayout own(model.rank, room);
    own.arena.claim();
    Cases judged = cases;
    groups[group] = {};
    const Range indexes = even_part(count, group, group_count);
    for (uint32_t index = indexes.begin; index < indexes.end; ++index) {
      uint32_t* const items = lists.rows + index * lists.capacity;
      if (unit == 0) judged.write_vector(index, own, room);
      if (unit == last_search + 1)
        judged.write_dense_parts(index, items, lists.counts[index], own, room);
      if (unit + 1 == unit_count())
        judged.weigh(index, items, lists.counts[index], own, room, groups[group]);
    }
  });
  for (uint32_t group = 0; group < group_count; ++group) evidence.add(groups[group]);
  return size_t{count} * list_size;
}

}  // namespace lorank
