#include <algorithm>

#include "evaluation.hpp"
#include "input.hpp"
#include "item_graph.hpp"
#include "model.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

// A model's factors as the start of training. Users whom the data lacks are left behind, since they
// may have asked to be forgotten. The others keep their histories.
class WarmStart {
 public:
  WarmStart(const std::string& path, uint32_t isa) : file_(path, isa) {
    file_.require_topics(false);
  }

  // Adds the model's items to `data`.
  void join(Dataset& data) {
    users_ = file_.names_for(LORANK_USERS, data);
    items_ = file_.names_for(LORANK_ITEMS, data);
    if (data.columns.size() < items_.size()) check_shape(data, users_.size(), items_);
    Names items = items_;
    items.add_all(data.columns);
    if (items.size() == items_.size() + data.columns.size()) {
      throw Failure(Exit::bad_input, data.name, " has no item of ", file_.path());
    }
    data.arrange(data.rows, items.sorted());
  }

  // Adds the histories to `data`, as seen. Returns what the model holds and `data` did not, in
  // words.
  std::string add_histories(Dataset& data) const {
    const std::vector<uint32_t> rows = data.rows.find_all(users_);
    const auto absent = std::count(rows.begin(), rows.end(), LORANK_NONE);
    const uint32_t entry_count = data.matrix.entry_count();
    if (file_.view().seen.offsets != nullptr) {
      const Matrix seen =
          Matrix(file_.view().seen)
              .moved(rows, data.rows.size(), data.columns.find_all(items_), data.columns.size());
      data.matrix = data.matrix.plus(seen.as_zeros());
    }
    const uint32_t added = data.matrix.entry_count() - entry_count;
    if (absent == 0 && added == 0) return "";
    return concat(data.name, " lacks ", absent, " users of ", file_.path(), ", and ", added,
                  " entries of the others");
  }

  // A row for each of `data`, which is zeros for a new one.
  lorank_model factors(const Dataset& data) {
    lorank_model start = blank_model();
    start.kind = file_.view().kind;
    start.rank = file_.view().rank;
    start.users = file_.read_rows(LORANK_USERS, users_.find_all(data.rows), user_factors_);
    start.items = file_.read_rows(LORANK_ITEMS, items_.find_all(data.columns), item_factors_);
    return start;
  }

  [[nodiscard]] Strings labels(const Dataset& data) const {
    return file_.labels(items_.find_all(data.columns));
  }
  [[nodiscard]] uint32_t rank() const { return file_.view().rank; }

 private:
  Model file_;
  Names users_;
  Names items_;
  std::vector<float> user_factors_;
  std::vector<float> item_factors_;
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
    options_.rank = rank_.value_or(start ? start->rank() : options_.rank);

    // Every file is read before the long work starts.
    Dataset data = input_.read_filled(session, path_);
    if (options_.weighted != 0 && !data.has_values) {
      throw Failure(Exit::bad_input, data.name, ": --weighted needs values; see --value-column");
    }
    if (start) start->join(data);
    graph_.read(session, data);
    const Strings labels =
        start && labels_path_.empty() ? start->labels(data) : labels_of(data, labels_path_);
    const std::optional<Dataset> test = take_test(session, data);
    if (const std::string lacking = start ? start->add_histories(data) : ""; !lacking.empty()) {
      if (is_same_file(output_, start_path_)) {
        throw Failure(Exit::usage, lacking,
                      ", which is an input; pass all the data, or save under another name");
      }
      session.note(lacking + "; those users are left out, and those entries only count as seen");
    }

    const lorank_model factors = start ? start->factors(data) : lorank_model{};
    const Finished ranker = train(session, data, start ? &factors : nullptr);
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
    report.add("entries", "interactions", uint64_t{data.entry_count()});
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
    const Matrix liked = data.matrix.zero_count() > 0 ? Matrix(data.matrix.view()) : Matrix();
    lorank_matrix interactions = (data.matrix.zero_count() > 0 ? liked : data.matrix).view();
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
