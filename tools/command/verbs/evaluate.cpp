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
    return {"evaluate", "Score a recommender on test data, beside the popularity baseline",
            "  lorank evaluate model.lorank train.csv test.csv --cutoff 10", options};
  }

  Report run(Session& session) override {
    const Model file(model_path_, session.isa());
    file.require_topics(false);
    const lorank_model& model = file.view();
    const uint32_t known_rows = std::max(model.users.count, model.items.count);
    Dataset train = input_.read(session, train_path_, known_rows);
    const Dataset test = input_.read(session, test_path_, known_rows);
    if (model.items.ids.offsets == nullptr && train.is_positional() != test.is_positional()) {
      throw Failure(Exit::bad_input, model_path_, " has no ids, so the two files need one format");
    }

    Names users = file.names_for(LORANK_USERS, train);
    Names items = file.names_for(LORANK_ITEMS, train);
    check_shape(train, users.size(), items);
    check_shape(test, users.size(), items);
    const uint32_t entry_count = train.entry_count();
    users.add_all(train.rows);
    train.arrange(std::move(users), std::move(items));

    Report report;
    evaluation_.report(session, model, train, test, report);
    const uint64_t unknown = entry_count - train.entry_count();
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
