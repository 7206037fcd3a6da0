// The verbs of topic models: topics, information and infer.
#include <algorithm>
#include <numeric>
#include <set>

#include "input.hpp"
#include "model.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

constexpr const char* documents_help =
    "Text with one document a line, a folder of documents, tables, or counts";

void declare_fitting(Options& options, lorank_plsa_options& fitting) {
  options.group("Fitting");
  options.number("--seed", fitting.seed, "Of the random start");
  options.number("--passes", fitting.pass_limit, "The most passes of EM", 1);
  options.number("--tolerance", fitting.tolerance,
                 "Stop at a gain of less, in nats a token [by the method]");
  options.number("--document-prior", fitting.document_prior,
                 "Pseudo-count on each topic [from the data]");
  options.number("--term-prior", fitting.term_prior, "Pseudo-count on each term [from the data]");
  options.add("--textbook", "", "Plain EM: no pseudo-counts and no momentum",
              [&](auto& /*unused*/) {
                fitting.document_prior = fitting.term_prior = 0;
                fitting.accelerate = 0;
              });
}

// Text is split as the model's own was.
Data read_for(const Model& model, const Session& session, Input& input, const Words& paths) {
  model.require_topics(true);
  input.options.tokens = model.tokens;
  input.options.known_rows = model.items.count;
  return input.read(session, paths);
}

View words_in(const std::string& path, const ReadOptions& options) {
  EventLog list(LogOptions{options.tokens, {}, {}});
  list.add_text("words", Lines(path, options.encoding).rest());
  auto all = sized<lorank_view_options>();
  all.keep_english = 1;
  return list.view(all, path);
}

// `old` is null, or the model to start from.
View view_to_fit(const Session& session, Input& input, const Words& paths,
                 const std::string& vocabulary, Model* old) {
  Data data = old != nullptr ? read_for(*old, session, input, paths) : input.read(session, paths);
  const bool lists_words = data.format == Format::text && !vocabulary.empty();
  lorank_view_options viewing = input.view_options(data, lists_words ? "" : vocabulary);
  const View words = lists_words ? words_in(vocabulary, input.options) : View{};
  if (lists_words) {
    viewing.columns = words.columns(LORANK_ONLY);
    data.reading += ", for the words in " + vocabulary;
  }
  if (old != nullptr) check_shape(data, old->users.count, old->rename(LORANK_ITEMS, data));
  viewing.start = old;
  return filled_view(session, data, viewing);
}

// Documents that have no ids of their own are fitted in the order of their content. This puts a
// model's back in the order of their places, which is the one that a view gives to ids.
Model with_documents_in_order(lorank_model model) {
  lorank_table& table = model.users;
  EventLog rows;
  for (uint32_t row = 0; row < table.count; ++row)
    rows.add(string_at(table.ids, row), std::to_string(row), 1);
  const View sorted = rows.view(sized<lorank_view_options>());
  std::vector<float> mixtures;
  for (uint32_t row = 0; row < table.count; ++row) {
    const float* const mixture =
        static_cast<const float*>(table.rows) + size_t{sorted.matrix.columns[row]} * table.stride;
    mixtures.insert(mixtures.end(), mixture, mixture + table.stride);
  }
  table.rows = mixtures.data();
  table.ids = sorted.row_ids;
  return Model(model);
}

// In order of size. After a warm start, topics keep their numbers.
void list_topics(Session& session, const Model& model, const lorank_matrix& counts,
                 uint32_t word_count) {
  constexpr uint32_t coherent_terms = 10;
  constexpr uint32_t shown_documents = 3;
  const Lists terms(model.rank, std::max(std::min(word_count, model.items.count), coherent_terms));
  const Lists documents(model.rank, shown_documents);
  std::vector<float> sizes(model.rank), coherences(model.rank);
  const lorank_topic_summary outputs{sizeof outputs,    0,      sizes.data(), &terms, &documents,
                                     coherences.data(), nullptr};
  session.serve(lorank_model_summarise, &model, &counts, &outputs);

  std::vector<uint32_t> order(model.rank);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return sizes[a] > sizes[b]; });
  session.report.begin_listing("topics", {"topic",
                                          "size",
                                          "coherence",
                                          {"documents", "top documents"},
                                          "words",
                                          {"probabilities", ""}});
  for (const uint32_t topic : order) {
    Words ids, words;
    std::vector<float> probabilities;
    for (uint32_t place = 0; place < documents.counts[topic]; ++place)
      ids.push_back(name_of(model, LORANK_USERS, documents.row(topic, place)).id);
    for (uint32_t place = 0; place < std::min(terms.counts[topic], word_count); ++place) {
      words.push_back(name_of(model, LORANK_ITEMS, terms.row(topic, place)).shown());
      probabilities.push_back(terms.score(topic, place));
    }
    session.report.add_row(
        {topic + 1, Share{sizes[topic]}, coherences[topic], ids, words, probabilities});
  }
}

void report_fit(Session& session, const lorank_model& model, const lorank_matrix& counts,
                const lorank_progress& progress, const lorank_matrix* held) {
  lorank_fit fit{};
  session.serve(lorank_model_score, &model, &counts, nullptr, &fit);
  Report& report = session.report;
  report.add({"documents", ""}, counts.row_count);
  report.add({"terms", ""}, counts.column_count);
  report.add({"empty_documents", ""}, progress.skipped_rows);
  report.add("passes", progress.pass_count);
  report.add("converged", progress.converged != 0);
  report.add({"log_likelihood", ""}, fit.log_likelihood);
  report.add("perplexity", fit.perplexity);
  report.add({"mutual_information", "mutual information (nats)"}, fit.mutual_information);
  report.add({"excess_information", ""}, fit.excess_information);
  report.add({"explained", "information explained"}, Share{fit.explained});
  if (held == nullptr) return;
  session.serve(lorank_model_score, &model, held, nullptr, &fit);
  report.add({"held_out_perplexity", "held-out perplexity"}, fit.perplexity);
  report.add({"unknown_tokens", "held-out tokens of unknown terms"}, uint64_t(fit.unknown_count));
}

}  // namespace

void topics(Options& options, Session& session) {
  Words paths;
  std::string vocabulary, output, start_path;
  uint32_t word_count = 10;
  std::optional<uint32_t> topic_count;
  std::optional<float> held_share;
  lorank_plsa_options fitting = defaults(lorank_plsa_defaults);
  options.files(paths, documents_help);
  options.number("-k,--topics", topic_count, concat("Topics to find [", fitting.topic_count, "]"),
                 1);
  options.number("-n,--words", word_count, "Words to show for each", 1);
  options.text("--vocab", "FILE", vocabulary, "The terms' names; for text, the words to keep");
  options.text("-o,--output", "MODEL", output, "Save the model");
  options.number("--hold-out", held_share, "Keep back this share of the tokens, and score them");
  declare_fitting(options, fitting);
  options.text("--warm-start", "MODEL", start_path, "Start from this model's topics");
  Input input(Content::documents, options);
  session.parse(options,
                "  lorank topics documents.txt --topics 20 -o topics.lorank\n"
                "  lorank topics counts.mtx.gz --vocab vocab.txt\n"
                "  lorank topics reviews.csv --text-column review");
  Words inputs = paths;
  inputs.insert(inputs.end(), {vocabulary, input.stop_words_path, input.more_stop_words_path});
  check_output(output, inputs);

  std::optional<Model> old;
  if (!start_path.empty()) old.emplace(start_path, session.isa());
  const View view = view_to_fit(session, input, paths, vocabulary, old ? &*old : nullptr);
  fitting.topic_count = topic_count.value_or(old ? old->rank : fitting.topic_count);
  std::optional<Split> split;
  if (held_share) split = hold_out(view.matrix, LORANK_SPLIT_TOKENS, *held_share, fitting.seed);
  const lorank_matrix& counts = split ? split->kept : view.matrix;
  const Finished plsa = session.run("fitting", lorank_plsa_measure, lorank_plsa_init,
                                    lorank_plsa_step, fitting, counts, view.start);
  auto model = sized<lorank_model>();
  call(lorank_plsa_view, plsa.state.as<lorank_plsa>(), &model);
  call(lorank_dataset_apply, &view, &model, nullptr, 0U);
  const Model result = with_documents_in_order(model);
  if (!output.empty()) result.save(session, output);
  list_topics(session, result, counts, word_count);
  report_fit(session, model, counts, plsa.progress, split ? &split->held : nullptr);
}

void information(Options& options, Session& session) {
  Words paths, rank_words;
  lorank_plsa_options fitting = defaults(lorank_plsa_defaults);
  options.files(paths, documents_help);
  options.list("--ranks", "N,N,...", rank_words, "Ranks to try [1, 2, 4 and so on]");
  declare_fitting(options, fitting);
  Input input(Content::documents, options);
  session.parse(
      options,
      "  lorank information documents.txt\n  lorank information counts.mtx --ranks 5,10,20,50");
  std::set<uint32_t> different;
  for (const std::string& word : rank_words)
    different.insert(to_number<uint32_t>("--ranks", word, 1));
  const std::vector<uint32_t> ranks(different.begin(), different.end());

  Data data = input.read(session, paths);
  const View view = filled_view(session, data, input.view_options(data));
  const lorank_curve_input asked{&view.matrix, ranks.empty() ? nullptr : ranks.data(),
                                 static_cast<uint32_t>(ranks.size())};
  fitting.isa = session.isa();
  const auto curve =
      session.finish<lorank_curve_result>("fitting", lorank_curve_step, fitting, asked);

  Report& report = session.report;
  report.begin_listing("curve", {"rank",
                                 "explained",
                                 {"excess_information", "left over (nats)"},
                                 "perplexity",
                                 {"held_out_perplexity", "held-out perplexity"}});
  for (uint32_t index = 0; index < curve.point_count; ++index) {
    const auto& [rank, training, held_out] = curve.points[index];
    report.add_row({rank, Share{training.explained}, training.excess_information,
                    training.perplexity, held_out.perplexity});
  }
  report.add({"mutual_information", "mutual information (nats)"}, curve.mutual_information);
  report.add({"suggested_rank", "suggested rank"}, curve.suggested_rank);
}

void infer(Options& options, Session& session) {
  std::string model_path;
  Words paths;
  options.text("MODEL", "PATH", model_path, "From lorank topics").required = true;
  options.files(paths, documents_help);
  Input input(Content::documents, options);
  session.parse(options,
                "  lorank infer topics.lorank new.txt\n"
                "  echo 'bake the bread' | lorank infer topics.lorank - --json");

  // The view keeps every word that is no stop word, so that the unknown ones can be counted.
  Model model(model_path, session.isa());
  Data data = read_for(model, session, input, paths);
  lorank_view_options viewing = input.view_options(data);
  viewing.columns = model.rename(LORANK_ITEMS, data);
  viewing.start = &model;  // For its stop words.
  viewing.add = 1;
  viewing.by_content = 0;
  viewing.min_documents = 1;
  viewing.max_share = 1;
  viewing.max_terms = LORANK_MAX_ROWS;
  check_shape(data, model.users.count, viewing.columns);
  const View view = noted_view(session, data, viewing);
  const Matrix counts(view.matrix, model.items.count);
  const double unknown_count = total_of(view.matrix) - total_of(counts);
  if (unknown_count > 0)
    session.note(concat(uint64_t(unknown_count), " tokens are not in ", model_path));

  std::vector<float> mixtures(size_t{counts.row_count} * model.rank);
  session.serve(lorank_model_infer, &model, &counts, mixtures.data());
  lorank_fit fit{};
  session.serve(lorank_model_score, &model, &counts, mixtures.data(), &fit);
  std::vector<Heading> headings{"id"};
  while (headings.size() <= model.rank)
    headings.emplace_back("mixture", concat("topic", headings.size()));
  session.report.begin_listing("documents", headings);
  for (uint32_t row = 0; row < counts.row_count; ++row) {
    const float* const mixture = &mixtures[size_t{row} * model.rank];
    session.report.add_row({std::string(string_at(view.row_ids, row)),
                            std::vector<float>(mixture, mixture + model.rank)});
  }
  session.report.add({"perplexity", ""}, fit.perplexity);
  session.report.add({"unknown_tokens", ""}, uint64_t(unknown_count + fit.unknown_count));
}

}  // namespace command
