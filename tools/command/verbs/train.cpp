#include <algorithm>

#include "evaluation.hpp"
#include "input.hpp"
#include "item_graph.hpp"
#include "model.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

// A model to go on from. Its items stay, and so do the histories of the users whom the data has.
// The others are left behind, since they may have asked to be forgotten.
class WarmStart {
 public:
  WarmStart(const std::string& path, uint32_t isa) : file_(path, isa), model_(file_.view()) {
    file_.require_topics(false);
  }

  // The model under the ids that `data` knows. Adds its items to `items`.
  const lorank_model* join(const Data& data, Strings& items) {
    users_ = file_.names_for(LORANK_USERS, data);
    items_ = file_.names_for(LORANK_ITEMS, data);
    if (data.column_count < items_.size())
      check_shape(data, users_.size(), items_.list(LORANK_ALSO));
    items.append(items_.list(LORANK_ALSO));
    model_.users.ids = users_.view();
    model_.items.ids = items_.view();
    return &model_;
  }

  void check(const Session& session, const Data& data, const View& view, uint64_t held_count,
             const std::string& output) const {
    if (view.shared_columns == 0) {
      throw Failure(Exit::bad_input, data.name, " has no item of ", file_.path());
    }
    const uint64_t lacking = view.carried_count + held_count;
    if (view.absent_rows == 0 && lacking == 0) return;
    const std::string loss = concat("the training data lacks ", view.absent_rows, " users of ",
                                    file_.path(), ", and ", lacking, " entries of the others");
    if (is_same_file(output, file_.path())) {
      throw Failure(Exit::usage, loss,
                    ", which is an input; pass all the data, or save under another name");
    }
    if (held_count == 0)
      session.note(loss + "; those users are left out, and those entries only count as seen");
  }

  [[nodiscard]] uint32_t rank() const { return model_.rank; }

 private:
  Model file_;
  lorank_model model_;
  Strings users_;
  Strings items_;
};

class Train : public Verb {
 public:
  Usage usage() override {
    Options options;
    declare_files(options, paths_, "Users and their items: tables, lists or Matrix Market");
    options.text("-o,--output", "MODEL", output_, "Save the model");
    options.text("--labels", "FILE", labels_path_, "The items' names");
    options.text("--test", "FILE", test_path_, "Score the model on these interactions");
    options.number("--hold-out", held_share_, "Keep back this share of the data, and score it");
    options.number("--hold-out-last", last_share_, "The same, for the latest events");
    evaluation_.declare(options);
    options.group("Time");
    options.number("--half-life", half_life_, "In days. Lists then lean to what is popular now");
    options.group("Training (where no default is shown, it follows the data)");
    options.choice(
        "--loss", options_.loss,
        {{"bpr", LORANK_BPR}, {"climf", LORANK_CLIMF}, {"climf-published", LORANK_CLIMF_PUBLISHED}},
        "[bpr]");
    options.number("-k,--rank", rank_, concat("Factors [", options_.rank, "]").c_str(), 1);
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
    options.text("--warm-start", "MODEL", start_path_, "Start from this model's factors");
    graph_.declare(options);
    input_.declare(options);
    return {"train", "Train a recommender",
            "  lorank train ratings.csv --min-rating 4 --labels movies.csv -o model.lorank\n"
            "  lorank train ratings.csv --features movies.csv --hold-out 0.2\n"
            "  lorank train ratings.csv --half-life 7 --hold-out-last 0.1\n"
            "  lorank train train.mtx.gz --test test.mtx.gz --loss climf -o model.lorank",
            options};
  }

  Report run(Session& session) override {
    check_options();
    if (!start_path_.empty()) start_.emplace(start_path_, session.isa());
    options_.rank = rank_.value_or(start_ ? start_->rank() : options_.rank);

    // Every file is read before the long work starts.
    Data data = read(session);
    View view = view_of(session, data);
    const View test = test_path_.empty() ? View{} : read_test(session, data, view);
    Trial trial{view.matrix, view.held_out, "the held-out part",
                last_share_ ? view.recent : nullptr};
    if (!test_path_.empty()) trial = {view.matrix, test.matrix, test_path_};
    std::optional<Split> split;
    std::optional<Matrix> seen;
    if (held_share_) {
      split = hold_out(view.matrix, LORANK_SPLIT_ENTRIES, *held_share_, options_.seed);
      trial.train = split->kept.view();
      trial.test = split->held.view();
      view.seen = seen.emplace(view.seen, trial.test).view();
    }
    if (start_)
      start_->check(session, data, view, test_path_.empty() ? trial.test.entry_count : 0, output_);
    data = Data();

    const Finished ranker = train(session, view, trial.train);
    auto model = sized<lorank_model>();
    call(lorank_ranker_view, ranker.state.as<lorank_ranker>(), &model);
    const Buffer leaning_items = call_into_buffer("", lorank_dataset_apply, &view, &model);
    if (!output_.empty()) save_image(session, output_, model);

    const uint64_t skipped = ranker.progress.skipped_rows;
    Report report;
    report.add("users", "users", uint64_t{model.users.count});
    report.add("skipped_users", skipped == 0 ? "" : "skipped for having every item", skipped);
    report.add("items", "items", uint64_t{model.items.count});
    report.add("entries", "interactions", uint64_t{trial.train.entry_count});
    report.add("rank", "rank", uint64_t{model.rank});
    report.add("epochs", "epochs", uint64_t{ranker.progress.pass_count});
    report.add("loss", "loss", ranker.progress.objective);
    if (test_count() > 0) evaluation_.report(session, model, trial, report);
    return report;
  }

 private:
  [[nodiscard]] int test_count() const {
    return (held_share_ ? 1 : 0) + (last_share_ ? 1 : 0) + (test_path_.empty() ? 0 : 1);
  }

  void check_options() const {
    const auto require = [](bool holds, const char* message) {
      if (!holds) throw Failure(Exit::usage, message);
    };
    require(test_count() <= 1, "--test, --hold-out and --hold-out-last cannot be used together");
    require(options_.graph_weight == LORANK_AUTO || graph_.is_wanted(),
            "--graph-weight needs --features, --graph or --coclusters");
    require(half_life_ != 0.0 && last_share_ != 0.0F,
            "--half-life and --hold-out-last must be above 0");
    require(!half_life_ || !held_share_,
            "--half-life would learn from what --hold-out keeps back; use --hold-out-last");
    require(!output_.empty() || test_count() > 0,
            "train needs -o MODEL to save to, or --test or --hold-out");
    Paths inputs = paths_;
    inputs.insert(inputs.end(), {labels_path_, test_path_, graph_.path()});
    if (!output_.empty()) check_output(output_, inputs);
  }

  Data read(const Session& session) {
    input_.options.needs_values = options_.weighted != 0;
    input_.options.needs_times = half_life_ || last_share_;
    input_.options.needs_seconds = half_life_.has_value();
    Data data = input_.read(session, paths_);
    if (options_.weighted != 0 && !data.has_values && !half_life_) {
      throw Failure(Exit::bad_input, data.name, ": --weighted needs values; see --value-column");
    }
    input_.options.needs_times = false;
    return data;
  }

  View view_of(const Session& session, Data& data) {
    constexpr double seconds_a_day = 86400;
    lorank_view_options options = input_.view_options(data, labels_path_);
    options.half_life = seconds_a_day * half_life_.value_or(0);
    options.hold_out_last = last_share_.value_or(0);
    Strings items;
    if (start_) options.start = start_->join(data, items);
    graph_.read(session, data, input_.options.encoding, items);
    options.columns = items.list(LORANK_ALSO);
    return filled_view(session, data, options);
  }

  [[nodiscard]] View read_test(const Session& session, const Data& data, const View& view) const {
    const lorank_matrix& shape = view.matrix;
    Data test = input_.read(session, {test_path_}, std::max(shape.row_count, shape.column_count));
    auto options = sized<lorank_view_options>();
    options.rows = view.rows(LORANK_FIRST);
    options.columns = view.columns(LORANK_FIRST);
    if (data.is_positional()) check_shape(test, shape.row_count, options.columns);
    return noted_view(session, test, options);
  }

  Finished train(const Session& session, const View& view, lorank_matrix interactions) {
    if (options_.weighted == 0) interactions.values = nullptr;
    const std::optional<Matrix> graph = graph_.build(session, view, interactions, options_.seed);
    const lorank_matrix weights = graph ? graph->view() : lorank_matrix{};
    const lorank_ranker_input input{&interactions, graph ? &weights : nullptr};
    return session.run("training", lorank_ranker_measure, lorank_ranker_init, lorank_ranker_step,
                       options_, input, view.start);
  }

  Paths paths_;
  std::string output_;
  std::string labels_path_;
  std::string test_path_;
  std::string start_path_;
  std::optional<float> held_share_;
  std::optional<float> last_share_;
  std::optional<double> half_life_;
  std::optional<uint32_t> rank_;
  std::optional<WarmStart> start_;
  lorank_ranker_options options_ = defaults(lorank_ranker_defaults);
  Evaluation evaluation_;
  ItemGraph graph_;
  Input input_{Content::interactions};
};

}  // namespace

std::unique_ptr<Verb> train_verb() { return std::make_unique<Train>(); }

}  // namespace command
