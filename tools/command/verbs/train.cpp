#include <algorithm>

#include "evaluation.hpp"
#include "input.hpp"
#include "item_graph.hpp"
#include "model.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

// A model's factors as the start of training. Users whom the data lacks are left behind, since
// nothing would say what they have, and they may have asked to be forgotten.
class WarmStart {
 public:
  WarmStart(const std::string& path, uint32_t isa) : file_(path, isa), start_(file_.view()) {
    file_.require_topics(false);
  }

  // Puts the model's users and items first in `data`, in its order.
  void lead(Dataset& data) {
    const Names known = file_.names_for(LORANK_USERS, data);
    Names items = file_.names_for(LORANK_ITEMS, data);
    if (data.columns.size() < items.size()) check_shape(data, known.size(), items);
    Names users;
    for (uint32_t row = 0; row < known.size(); ++row) {
      if (data.rows.find(known[row]) == LORANK_NONE) continue;
      const size_t place = size_t{users.add(known[row])} * start_.rank;
      factors_.resize(place + start_.rank);
      call(lorank_model_read, &file_.view(), uint32_t{LORANK_USERS}, row, 1U, &factors_[place]);
    }
    start_.seen = {};
    start_.users = {};
    start_.users.count = users.size();
    start_.users.stride = start_.rank;
    start_.users.rows = factors_.data();

    const std::vector<uint32_t> rows = users.add_all(data.rows);
    const std::vector<uint32_t> columns = items.add_all(data.columns);
    data.matrix = data.matrix.moved(rows, users.size(), columns, items.size());
    data.rows = std::move(users);
    data.columns = std::move(items);
  }

  [[nodiscard]] uint32_t left_behind() const {
    return file_.view().users.count - start_.users.count;
  }
  [[nodiscard]] const Model& file() const { return file_; }
  [[nodiscard]] const lorank_model& view() const { return start_; }

 private:
  Model file_;
  lorank_model start_;
  std::vector<float> factors_;
};

class Train : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("FILE", "PATH", path_, "A table of users and items, or Matrix Market").required =
        true;
    options.text("-o,--output", "MODEL", output_, "Save the model");
    options.text("--labels", "FILE", labels_path_, "The items' names");
    options.text("--test", "FILE", test_path_, "Score the model on these interactions");
    options.number("--hold-out", held_share_, "Keep back this share of the data, and score it");
    evaluation_.declare(options);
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
    options.number("--climf-weight", options_.climf_weight, "Of CLiMF's own terms");
    options.flag("--weighted", options_.weighted, "Weigh each interaction by its value");
    options.text("--warm-start", "MODEL", start_path_, "Start from this model's factors");
    graph_.declare(options);
    input_.declare(options);
    return {"train", "Train a recommender",
            "  lorank train ratings.csv --min-rating 4 --labels movies.csv -o model.lorank\n"
            "  lorank train ratings.csv --features movies.csv --hold-out 0.2\n"
            "  lorank train train.mtx.gz --test test.mtx.gz --loss climf -o model.lorank",
            options};
  }

  Report run(Session& session) override {
    check_options();
    std::optional<WarmStart> start;
    if (!start_path_.empty()) start.emplace(start_path_, session.isa());
    options_.rank = rank_.value_or(start ? start->view().rank : options_.rank);

    // Every file is read before the long work starts.
    Dataset data = input_.read_filled(session, path_);
    if (options_.weighted != 0 && !data.has_values) {
      throw Failure(Exit::bad_input, data.name, ": --weighted needs values; see --value-column");
    }
    if (start) start->lead(data);
    if (start && start->left_behind() > 0) {
      session.note(concat(start->left_behind(), " users of ", start_path_, " are not in ",
                          data.name, ", and are left out"));
      if (!output_.empty()) check_output(output_, {start_path_});
    }
    graph_.read(session, data);
    const Strings labels = start && labels_path_.empty() ? start->file().labels_for(data.columns)
                                                         : labels_of(data, labels_path_);
    const std::optional<Dataset> test = take_test(session, data);

    const Finished ranker = train(session, data, start ? &start->view() : nullptr);
    lorank_model model = blank_model();
    call(lorank_ranker_view, ranker.state.as<lorank_ranker>(), &model);
    model.users.ids = data.rows.view();
    model.items.ids = data.columns.view();
    model.items.labels = labels.view();
    model.seen = data.matrix.view();
    model.seen.values = nullptr;
    if (!output_.empty()) save_image(session, output_, model);

    const uint64_t skipped = ranker.progress.skipped_rows;
    Report report;
    report.add("users", "users", uint64_t{model.users.count});
    report.add("skipped_users", skipped == 0 ? "" : "skipped for having every item", skipped);
    report.add("items", "items", uint64_t{model.items.count});
    report.add("entries", "interactions", uint64_t{data.matrix.entry_count()});
    report.add("rank", "rank", uint64_t{model.rank});
    report.add("epochs", "epochs", uint64_t{ranker.progress.pass_count});
    report.add("loss", "loss", ranker.progress.objective);
    if (test) evaluation_.report(session, model, data, *test, report);
    return report;
  }

 private:
  void check_options() const {
    if (held_share_ && !test_path_.empty()) {
      throw Failure(Exit::usage, "--test and --hold-out cannot be used together");
    }
    if (options_.graph_weight != LORANK_AUTO && !graph_.is_wanted()) {
      throw Failure(Exit::usage, "--graph-weight needs --features, --graph or --coclusters");
    }
    if (!output_.empty()) {
      check_output(output_, {path_, labels_path_, test_path_, graph_.path()});
    } else if (!held_share_ && test_path_.empty()) {
      throw Failure(Exit::usage, "train needs -o MODEL to save to, or --test or --hold-out");
    }
  }

  // From its file, or out of `data`.
  std::optional<Dataset> take_test(const Session& session, Dataset& data) const {
    if (held_share_) {
      Parts parts = hold_out(data.matrix, LORANK_SPLIT_ENTRIES, *held_share_, options_.seed);
      data.matrix = std::move(parts.kept);
      Dataset test = data;
      test.name = "the held-out part";
      test.matrix = std::move(parts.held);
      return test;
    }
    if (test_path_.empty()) return std::nullopt;
    Dataset test =
        input_.read(session, test_path_, std::max(data.rows.size(), data.columns.size()));
    if (data.is_positional()) check_shape(test, data.rows.size(), data.columns);
    return test;
  }

  Finished train(const Session& session, const Dataset& data, const lorank_model* start) {
    lorank_matrix interactions = data.matrix.view();
    if (options_.weighted == 0) interactions.values = nullptr;
    const std::optional<Matrix> graph = graph_.build(session, interactions, options_.seed);
    const lorank_matrix weights = graph ? graph->view() : lorank_matrix{};
    const lorank_ranker_input input{&interactions, graph ? &weights : nullptr};
    return session.run("training", lorank_ranker_measure, lorank_ranker_init, lorank_ranker_step,
                       options_, input, start);
  }

  std::string path_;
  std::string output_;
  std::string labels_path_;
  std::string test_path_;
  std::string start_path_;
  std::optional<float> held_share_;
  std::optional<uint32_t> rank_;
  lorank_ranker_options options_ = defaults(lorank_ranker_defaults);
  Evaluation evaluation_;
  ItemGraph graph_;
  Input input_{Content::interactions};
};

}  // namespace

std::unique_ptr<Verb> train_verb() { return std::make_unique<Train>(); }

}  // namespace command
