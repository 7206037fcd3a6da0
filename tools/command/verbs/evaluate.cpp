#include <algorithm>

#include "evaluation.hpp"
#include "input.hpp"
#include "model.hpp"
#include "verbs/verbs.hpp"

namespace command {

void evaluate(Options& options, Session& session) {
  std::string model_path, train_path, test_path;
  options.text("MODEL", "PATH", model_path, "From lorank train").required = true;
  options.text("TRAIN", "PATH", train_path, "What each user already has").required = true;
  options.text("TEST", "PATH", test_path, "What they should be recommended").required = true;
  Evaluation evaluation;
  evaluation.declare(options);
  Input input(Content::interactions, options);
  session.parse(options, "  lorank evaluate model.lorank train.csv test.csv --cutoff 10");

  Model model(model_path, session.isa());
  model.require_topics(false);
  input.options.known_rows = std::max(model.users.count, model.items.count);
  input.options.needs_values = false;
  Data train = input.read(session, {train_path});
  input.options.needs_times = evaluation.each_basket != 0;
  Data test = input.read(session, {test_path});
  require(model.items.ids.offsets != nullptr || train.is_positional() == test.is_positional(),
          Exit::bad_input, model_path, " has no ids, so the two files need one format");

  const lorank_id_list users = model.rename(LORANK_USERS, train);
  const lorank_id_list items = model.rename(LORANK_ITEMS, train);
  for (const Data* data : {&train, &test}) check_shape(*data, users.count, items);
  const View had = noted_view(session, train, led_by(users, items));
  const View wanted =
      noted_view(session, test, led_by(had.rows(LORANK_FIRST), had.columns(LORANK_FIRST)));
  evaluation.report(session, model, {had.matrix, had.histories}, {wanted.matrix, wanted.histories},
                    test.name);
  session.report.add_if_any({"unknown_training_entries", "training entries of unknown items"},
                            count_entries_from(had.matrix, model.items.count));
}

}  // namespace command
