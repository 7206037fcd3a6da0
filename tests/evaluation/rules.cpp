// Each kind of question, put to the whole score and to the simple rules, against a plain sort.
#include "evaluation/evaluate.hpp"
#include "evaluation/plain_metrics.hpp"
#include "ranker/fitted.hpp"
#include "search/reference.hpp"

using namespace served;

namespace {

constexpr uint32_t item_count = 90;
constexpr uint32_t column_count = item_count + 3;  // The tests have items that the model lacks.
constexpr uint32_t user_count = 30;                // Most are visitors.
constexpr uint32_t cutoff = 7;
constexpr double present = 100;
constexpr double half_life = 40;

class PlainExam {
 public:
  PlainExam(const lorank_model& model, const Stories& train, bool keeps_seen)
      : reference_(model, item_count, Mixed::user_count),
        train_(train),
        counted_(trainer::counting_only(), train),
        keeps_seen_(keeps_seen) {
    for (const Story& story : train.rows) {
      Doubles fading(item_count);
      for (const Event& event : story) {
        if (event.value > 0) fading[event.item] = std::pow(0.5, (present - event.time) / half_life);
      }
      for (uint32_t item = 0; item < item_count; ++item) {
        if (fading[item] == 0) continue;
        ++users_[item];
        recent_[item] += train.has_times ? fading[item] / 5 + std::pow(fading[item], 5) + 1e-6 : 1;
      }
    }
  }

  void ask(uint32_t user, const Story& fresh, const Story& later) {
    const Story story = joined(train_.rows[user], fresh);
    Items had;
    Items liked;
    Items wanted;
    for (const Event& event : story) had.insert(event.item);
    for (const Event& event : later) {
      if (event.value > 0) liked.insert(event.item);
    }
    for (const uint32_t item : liked) {
      repeat_count_ += static_cast<uint32_t>(had.count(item));
      if (keeps_seen_ || had.count(item) == 0) wanted.insert(item);
    }
    if (wanted.empty()) return;
    ++question_count_;
    asked_.insert(user);

    Doubles most_recent(column_count), most_used(column_count), follows(column_count);
    const Ids ages = ages_of(story);
    for (size_t i = 0; i < story.size(); ++i) {
      if (!(story[i].value > 0) || story[i].item >= item_count) continue;
      most_recent[story[i].item] = 1.0 / (1 + ages[i]);
      ++most_used[story[i].item];
      for (const lorank::Link& link : mix_of(counted_).links_from(story[i].item)) {
        if (ages[i] < 8) follows[link.item()] += std::pow(0.5, ages[i]) * link.strength();
      }
    }
    Person person = {user < Mixed::user_count ? user : LORANK_NONE, train_.rows[user], fresh,
                     keeps_seen_};
    for (Event& event : person.fresh) {
      if (event.item >= item_count) event = {0, event.joins, 0};
    }
    const Ids unliked = last_unliked(story);
    const Items left_out = keeps_seen_ ? Items(unliked.begin(), unliked.end()) : had;
    const Doubles scores[] = {
        reference_.scores(person), users_, recent_, most_recent, most_used, follows};
    for (size_t ranking = 0; ranking < 6; ++ranking) {
      const Doubles& tie_breakers = ranking == 0 ? scores[0] : ranking == 2 ? recent_ : users_;
      metrics_[ranking].ask(item_count, left_out, wanted, [&](uint32_t item) {
        return std::pair(scores[ranking][item], tie_breakers[item]);
      });
    }
  }

  void check(const lorank_evaluation& result) {
    CHECK(result.question_count == question_count_);
    CHECK(result.user_count == asked_.size());
    CHECK(result.repeat_count == repeat_count_);
    CHECK(repeat_count_ > 0);
    const lorank_metrics actual[] = {
        result.model,       result.popularity, result.recent_popularity,
        result.most_recent, result.most_used,  result.follow_counts};
    for (size_t ranking = 0; ranking < 6; ++ranking) {
      CAPTURE(ranking);
      check_figures(actual[ranking], metrics_[ranking].means(), 1e-9);
    }
  }

 private:
  Reference reference_;
  const Stories& train_;
  trainer::Fitted counted_;  // For its links, which have tests of their own.
  bool keeps_seen_;
  Doubles users_ = Doubles(item_count);
  Doubles recent_ = Doubles(item_count);
  std::vector<PlainMetrics> metrics_{6, PlainMetrics(cutoff)};
  Items asked_;
  uint32_t question_count_ = 0;
  uint32_t repeat_count_ = 0;
};

}  // namespace

TEST_CASE("the model and the five rules match a plain sort, for each kind of question") {
  lorank::Random random(1);
  std::vector<Story> before;
  std::vector<Story> after;
  for (uint32_t user = 0; user < user_count; ++user) {
    Story story = random_story(1 + random.below(25), item_count, random);
    story[0].value = 1;
    double time = present;
    for (size_t i = story.size(); i-- > 0;) {
      story[i].time = time;
      if (!story[i].joins) time -= 5 * random.unit();
    }
    before.push_back(story);
    after.push_back(random_story(random.below(9), column_count, random));
  }
  Stories train(before, item_count);
  train.half_life = half_life;
  const Stories test(after, column_count);
  const Model model(Mixed(item_count, 7));
  for (uint32_t variant = 0; variant < 8; ++variant) {
    CAPTURE(variant);
    const lorank_evaluation_options options = {sizeof options, cutoff, variant % 2,
                                               variant / 2 % 2};
    train.has_times = variant < 4;
    PlainExam plain(model, train, options.keep_seen != 0);
    for (uint32_t user = 0; user < user_count; ++user) {
      const Story& later = test.rows[user];
      if (options.each_basket == 0) plain.ask(user, {}, later);
      for (auto begin = later.begin(), end = begin;
           options.each_basket != 0 && begin != later.end(); begin = end) {
        end = std::find_if(begin + 1, later.end(), [](const Event& event) { return !event.joins; });
        plain.ask(user, {later.begin(), begin}, {begin, end});
      }
    }
    const lorank_matrix matrices[] = {train.liked.view(), test.liked.view()};
    const lorank_histories histories[] = {train.view(), test.view()};
    plain.check(evaluate(options, {&model, matrices, matrices + 1, histories, histories + 1}, 50));
  }
}

TEST_CASE("a topic model is not asked for each basket, and cannot have a mix") {
  const Floats rows = {1, 1};
  lorank_model topics = import(1, rows, {});
  topics.kind = LORANK_PLSA;
  const Model model(topics);
  const Stories stories({}, 2);
  const lorank_matrix matrix = stories.liked.view();
  const lorank_histories histories = stories.view();
  const lorank_evaluation_options options = {sizeof options, cutoff, 0, 1};
  const lorank_evaluation_input input = {&model, &matrix, &matrix, nullptr, &histories};
  lorank_progress progress = {};
  lorank_evaluation result;
  CHECK(lorank_evaluation_step(&options, &input, 1, &progress, &result, nullptr, nullptr) ==
        LORANK_WRONG_MODEL);

  const Mixed mixed(2, 1);
  lorank::set_mix(topics, lorank::mix_of(mixed));
  CHECK(lorank_image_write(&topics, nullptr, nullptr, 0, nullptr) == LORANK_BAD_ARGUMENT);
}
