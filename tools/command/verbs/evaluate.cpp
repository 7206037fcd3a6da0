#include <algorithm>

#include "evaluation.hpp"
#include "input.hpp"
#include "model.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

class Evaluate : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", model_path_, "From lorank train").required = true;
    options.text("TRAIN", "PATH", train_path_, "What each user already has").required = true;
    options.text("TEST", "PATH", test_path_, "What they should be recommended").required = true;
    evaluation_.declare(options);
    input_.declare(options);
    return {"evaluate", "Score a recommender on test data, beside five simple rules",
            "  lorank evaluate model.lorank train.csv test.csv --cutoff 10", options};
  }

  Report run(Session& session) override {
    const Model file(model_path_, session.isa());
    file.require_topics(false);
    const lorank_model& model = file.view();
    const uint32_t known_rows = std::max(model.users.count, model.items.count);
    input_.options.needs_values = false;
    Data train = input_.read(session, {train_path_}, known_rows);
    input_.options.needs_times = evaluation_.needs_order();
    Data test = input_.read(session, {test_path_}, known_rows);
    if (model.items.ids.offsets == nullptr && train.is_positional() != test.is_positional()) {
      throw Failure(Exit::bad_input, model_path_, " has no ids, so the two files need one format");
    }

    const Strings users = file.names_for(LORANK_USERS, train);
    const Strings items = file.names_for(LORANK_ITEMS, train);
    auto options = sized<lorank_view_options>();
    options.rows = users.list(LORANK_FIRST);
    options.columns = items.list(LORANK_FIRST);
    check_shape(train, users.size(), options.columns);
    check_shape(test, users.size(), options.columns);
    const View had = noted_view(session, train, options);
    options.rows = had.rows(LORANK_FIRST);
    options.columns = had.columns(LORANK_FIRST);
    const View wanted = noted_view(session, test, options);

    Report report;
    evaluation_.report(session, model, {had.matrix, had.histories},
                       {wanted.matrix, wanted.histories}, test.name, report);
    const uint64_t unknown = count_entries_from(had.matrix, model.items.count);
    report.add("unknown_training_entries", unknown == 0 ? "" : "training entries of unknown items",
               unknown);
    return report;
  }

 private:
  std::string model_path_;
  std::string train_path_;
  std::string test_path_;
  Evaluation evaluation_;
  Input input_{Content::interactions};
};

}  // namespace

std::unique_ptr<Verb> evaluate_verb() { return std::make_unique<Evaluate>(); }

}  // namespace command
