#include <algorithm>
#include <cstring>

#include "evaluation.hpp"
#include "input.hpp"
#include "item_graph.hpp"
#include "model.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

// The entry's value, or 0.
float value_at(const lorank_matrix& matrix, uint32_t row, uint32_t column) {
  const uint32_t* const end = matrix.columns + matrix.offsets[row + 1];
  const uint32_t* const found = std::lower_bound(matrix.columns + matrix.offsets[row], end, column);
  return found == end || *found != column ? 0 : matrix.values[found - matrix.columns];
}

// Moves random entries of a dataset to its `held_out`, and owns the arrays that it then has. Such a
// split has no future, so the rest is viewed again as events with no times.
class RandomSplit {
 public:
  RandomSplit(View& data, float share, uint64_t seed)
      : held_(hold_out(data.matrix, LORANK_SPLIT_ENTRIES, share, seed).held) {
    EventLog log(LogOptions{LORANK_PROSE, /*least_value=*/0, {}});
    log.expect(data.seen.entry_count - held_.entry_count);
    for (uint32_t user = 0; user < data.seen.row_count; ++user) {
      for (uint32_t entry = data.seen.offsets[user]; entry < data.seen.offsets[user + 1]; ++entry) {
        const uint32_t item = data.seen.columns[entry];
        if (value_at(held_, user, item) > 0) continue;
        log.add(string_at(data.row_ids, user), string_at(data.column_ids, item),
                value_at(data.matrix, user, item));
      }
    }
    rest_ =
        log.view(led_by(data.rows(LORANK_ONLY), data.columns(LORANK_ONLY)), "", /*is_last=*/true);
    data.matrix = rest_.matrix;
    data.seen = rest_.seen;
    data.histories = rest_.histories;
    data.held_out = held_;
  }

 private:
  Matrix held_;
  View rest_{};
};

class Train {
 public:
  explicit Train(Options& options) : input_(Content::interactions, declare(options)) {}

  Options& declare(Options& options) {
    options.files(paths_, "Users and their items: tables, lists or Matrix Market");
    options.text("-o,--output", "MODEL", output_, "Save the model");
    options.text("--labels", "FILE", labels_path_, "The items' names");
    options.text("--test", "FILE", test_path_, "Score the model on these interactions");
    options.number("--hold-out", held_share_, "Keep back this share of the data, and score it");
    options.add("--hold-out-last", "N|each", "The same for the latest events, or each user's last",
                [this](const std::string& text) {
                  holds_each_ = text == "each";
                  last_share_ = holds_each_ ? 0 : to_number<float>("--hold-out-last", text, 0);
                });
    evaluation_.declare(options);
    options.group("Time");
    options.number("--half-life", half_life_, "Of the trend, in days [from the data]");
    options.group("Training (where no default is shown, it follows the data)");
    options.choice("--loss", "bpr|climf|climf-published", "[bpr]",
                   [this](uint32_t place) { loss_ = LORANK_BPR + place; });
    options.number("-k,--rank", rank_, concat("Factors [", options_.rank, "]"), 1);
    options.number("--seed", options_.seed, "Of the start, the samples and the hold-out");
    options.number("--epochs", options_.epoch_count, "Passes over the data", 1);
    options.number("--candidates", options_.candidates, "Draws for a negative; 1 is textbook", 1);
    options.number("--step-size", options_.step_size, "Of AdaGrad");
    options.number("--weight-decay", options_.weight_decay, "The penalty on the factors");
    options.number("--graph-weight", options_.graph_weight, "The pull of an item's neighbours");
    options.number("--neighbour-weight", options_.neighbour_weight,
                   "The pull of items with the same users; 0 is off");
    options.number("--climf-weight", options_.climf_weight, "Of CLiMF's own terms");
    options.flag("--weighted", options_.weighted, "Weigh each interaction by its value");
    options.flag("--no-mix", options_.mix, "Score by the factors' dot product alone",
                 uint32_t{LORANK_NO_MIX});
    options.flag("--mix", options_.mix,
                 "Mix in links, habits and the trend, even for a textbook loss",
                 uint32_t{LORANK_MIX});
    options.text("--warm-start", "MODEL", start_path_, "Start from this model's factors");
    options.flag("--add", adds_, "The files have only new events, to join those that it holds");
    graph_.declare(options);
    return options;
  }

  void run(Session& session) {
    check_options();
    if (!start_path_.empty()) follow(start_.emplace(start_path_, session.isa()));
    options_.rank = rank_.value_or(options_.rank);
    options_.loss = loss_.value_or(options_.loss);

    // Every file is read before the long work starts.
    Data data = read(session);
    View view = view_of(session, data);
    const View test = test_path_.empty() ? View{} : read_test(session, data, view);
    std::optional<RandomSplit> split;
    if (held_share_) split.emplace(view, *held_share_, options_.seed);
    const bool has_file = !test_path_.empty();
    const Part held =
        has_file ? Part{test.matrix, test.histories} : Part{view.held_out, view.held_out_histories};
    const std::string held_name = has_file ? test_path_ : "the held-out part";
    if (start_ && held.matrix.entry_count > 0)
      check_start(session, *start_, view.matrix, held.matrix, has_file ? test : view, held_name);

    const Finished ranker = train(session, view);
    auto model = sized<lorank_model>();
    call(lorank_ranker_view, ranker.state.as<lorank_ranker>(), &model);
    call(lorank_dataset_apply, &view, &model, nullptr, uint64_t{0});
    if (!output_.empty()) Model(model).save(session, output_);

    Report& report = session.report;
    report.add("users", model.users.count);
    report.add_if_any({"skipped_users", "skipped for having every item"},
                      ranker.progress.skipped_rows);
    report.add("items", model.items.count);
    report.add({"entries", "interactions"}, view.matrix.entry_count);
    report.add("rank", model.rank);
    report.add("epochs", ranker.progress.pass_count);
    report.add("loss", ranker.progress.objective);
    if (test_count() > 0)
      evaluation_.report(session, model, {view.matrix, view.histories}, held, held_name);
    report_mix(model, report);
  }

 private:
  [[nodiscard]] int test_count() const {
    return (held_share_ ? 1 : 0) + (last_share_ ? 1 : 0) + (test_path_.empty() ? 0 : 1);
  }

  void check_options() const {
    const auto require = [](bool holds, const char* cause) {
      command::require(holds, Exit::usage, cause);
    };
    require(test_count() <= 1, "--test, --hold-out and --hold-out-last cannot be used together");
    require(options_.graph_weight == LORANK_AUTO || graph_.is_wanted(),
            "--graph-weight needs --catalogue, --features, --graph or --coclusters");
    require(half_life_ != 0.0 && (last_share_ != 0.0F || holds_each_),
            "--half-life and --hold-out-last must be above 0");
    require(!half_life_ || !held_share_,
            "--half-life would learn from what --hold-out keeps back; use --hold-out-last");
    require(evaluation_.each_basket == 0 || last_share_ || !test_path_.empty(),
            "--each-basket needs --hold-out-last or --test");
    require(evaluation_.keep_seen == 0 || !held_share_,
            "--hold-out leaves no repeats for --keep-seen to score; use --hold-out-last");
    require(!adds_ || !start_path_.empty(), "--add needs --warm-start");
    require(!output_.empty() || test_count() > 0,
            "train needs -o MODEL to save to, or --test or --hold-out");
    Words inputs = paths_;
    inputs.insert(inputs.end(), {labels_path_, test_path_, graph_.path()});
    // The start may be the only record of the events that are held out.
    if (held_share_ || last_share_) inputs.push_back(start_path_);
    check_output(output_, inputs);
  }

  // A start sets the defaults. One from before the mix had no choice of it.
  void follow(const Model& start) {
    start.require_topics(false);
    options_.rank = start.rank;
    options_.loss = start.kind;
    if (options_.mix == 0 && start.format_version() >= 3)
      options_.mix = start.mix != nullptr ? LORANK_MIX : LORANK_NO_MIX;
    // Added events that have only an order come after all of the start's.
    const lorank_histories past = adds_ ? start.histories : lorank_histories{};
    for (uint32_t event = 0; past.times != nullptr && event < past.event_count; ++event) {
      double time = 0;  // An image aligns it to only 4 bytes.
      std::memcpy(&time, reinterpret_cast<const char*>(past.times) + event * sizeof time,
                  sizeof time);
      input_.options.first_time = std::max(input_.options.first_time, time + 1);
    }
  }

  Data read(const Session& session) {
    input_.options.needs_values = options_.weighted != 0;
    input_.options.needs_times = half_life_ || last_share_;
    input_.options.needs_seconds = half_life_.has_value();
    Data data = input_.read(session, paths_);
    require(options_.weighted == 0 || data.has_values || half_life_, Exit::bad_input, data.name,
            ": --weighted needs values; see --value-column");
    input_.options.needs_times = evaluation_.each_basket != 0;  // For the test file.
    input_.options.needs_seconds = false;
    return data;
  }

  View view_of(const Session& session, Data& data) {
    constexpr double seconds_a_day = 86400;
    lorank_view_options options = input_.view_options(data, labels_path_);
    options.half_life = seconds_a_day * half_life_.value_or(0);
    options.hold_out_last = last_share_.value_or(0);
    options.hold_out_each = holds_each_ ? 1 : 0;
    options.start = start_ ? &*start_ : nullptr;
    for (const uint32_t side : {LORANK_USERS, LORANK_ITEMS}) {
      if (start_ && table_of(*start_, side).ids.offsets != nullptr) start_->rename(side, data);
    }
    options.add = adds_ ? 1 : 0;
    Strings items;
    graph_.read(session, data, input_.options.encoding, items);
    options.columns = items.list(LORANK_ALSO);
    if (graph_.labels() != nullptr && labels_path_.empty()) graph_.labels()->add_to(options);
    View view = filled_view(session, data, options);
    if (!start_) return view;
    require(view.absent_rows <= start_->users.count / 2 || !is_same_file(output_, start_path_),
            Exit::usage, data.name, " lacks ", view.absent_rows, " users of ", start_path_,
            ", whose histories would be lost; pass --add, or another name to -o");
    if (view.absent_rows > 0) {
      session.note(concat("the data lacks ", counted(view.absent_rows, "user"), " of ", start_path_,
                          ", whom the new model forgets"));
    }
    return view;
  }

  View read_test(const Session& session, const Data& data, const View& view) {
    input_.options.known_rows = std::max(view.matrix.row_count, view.matrix.column_count);
    Data test = input_.read(session, {test_path_});
    if (data.is_positional()) check_shape(test, view.matrix.row_count, view.columns(LORANK_FIRST));
    return noted_view(session, test, led_by(view.rows(LORANK_FIRST), view.columns(LORANK_FIRST)));
  }

  Finished train(const Session& session, const View& view) {
    lorank_matrix interactions = view.matrix;
    if (options_.weighted == 0) interactions.values = nullptr;
    const std::optional<Matrix> graph = graph_.build(session, view, interactions, options_.seed);
    const lorank_ranker_input input{&interactions, graph ? &*graph : nullptr, &view.histories};
    return session.run("training", lorank_ranker_measure, lorank_ranker_init, lorank_ranker_step,
                       options_, input, view.start);
  }

  Words paths_;
  std::string output_, labels_path_, test_path_, start_path_;
  std::optional<float> held_share_;
  std::optional<float> last_share_;  // 0 with `holds_each_`.
  bool holds_each_ = false;
  bool adds_ = false;
  std::optional<double> half_life_;
  std::optional<uint32_t> rank_;
  std::optional<uint32_t> loss_;
  std::optional<Model> start_;
  lorank_ranker_options options_ = defaults(lorank_ranker_defaults);
  Evaluation evaluation_;
  ItemGraph graph_;
  Input input_;  // Last, as its options are.
};

}  // namespace

void train(Options& options, Session& session) {
  Train verb(options);
  session.parse(options,
                "  lorank train ratings.csv --min-rating 4 --labels movies.csv -o model.lorank\n"
                "  lorank train ratings.csv --catalogue movies.csv --hold-out 0.2\n"
                "  lorank train orders.csv --hold-out-last each --keep-seen\n"
                "  lorank train today.csv --warm-start model.lorank --add -o model.lorank\n"
                "  lorank train train.mtx.gz --test test.mtx.gz --loss climf -o model.lorank");
  verb.run(session);
}

}  // namespace command
