// The verbs of topic models: topics, information and infer.
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "input.hpp"
#include "model.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

constexpr const char* documents_help =
    "Text with one document a line, a folder of documents, tables, or counts";

class Fitting {
 public:
  void declare(Options& options) {
    options.group("Fitting");
    options.number("--seed", options_.seed, "Of the random start");
    options.number("--passes", options_.pass_limit, "The most passes of EM", 1);
    options.number("--tolerance", options_.tolerance,
                   "Stop at a gain of less, in nats a token [by the method]");
    options.number("--document-prior", options_.document_prior,
                   "Pseudo-count on each topic [from the data]");
    options.number("--term-prior", options_.term_prior,
                   "Pseudo-count on each term [from the data]");
    options.flag("--textbook", textbook_, "Plain EM: no pseudo-counts and no momentum");
  }

  [[nodiscard]] lorank_plsa_options options() const {
    lorank_plsa_options options = options_;
    if (textbook_) {
      options.document_prior = 0;
      options.term_prior = 0;
      options.accelerate = 0;
    }
    return options;
  }

 private:
  lorank_plsa_options options_ = defaults(lorank_plsa_defaults);
  bool textbook_ = false;
};

// What data calls a model's terms. Labels are only shown, but for a model of counts whose terms are
// numbered, and so have no other name that a text could have.
Strings terms_for(const Model& model, const Data& data) {
  const lorank_model& view = model.view();
  const lorank_strings& ids = view.items.ids;
  const std::string_view bytes(ids.bytes, ids.offsets == nullptr ? 0 : ids.byte_count);
  const bool has_words =
      view.tokens == LORANK_SPACES || bytes.find_first_not_of("0123456789") != bytes.npos;
  if (data.format != Format::text || !has_words) return model.names_for(LORANK_ITEMS, data);
  Strings terms;
  for (uint32_t term = 0; term < view.items.count; ++term) terms.append(string_at(ids, term));
  return terms;
}

// Documents in the terms of a model, which also says how their text is split.
struct KnownDocuments {
  KnownDocuments(const Model& model, const Session& session, Input& input, const Paths& paths) {
    model.require_topics(true);
    input.options.tokens = model.view().tokens;
    Data data = input.read(session, paths, model.view().items.count);
    const Strings terms = terms_for(model, data);
    lorank_view_options options = input.view_options(data);
    options.columns = terms.list(LORANK_FIRST);
    options.by_content = 0;
    keep_all_terms(options);
    check_shape(data, model.view().users.count, options.columns);
    view = noted_view(session, data, options);
    const double total = total_of(view.matrix);
    view.matrix = counts.emplace(view.matrix, view.matrix.row_count, terms.size()).view();
    unknown_count = total - total_of(view.matrix);
    if (unknown_count > 0)
      session.note(concat(uint64_t(unknown_count), " tokens are not in ", model.path()));
  }

  View view{};
  std::optional<Matrix> counts;  // The view's matrix, without the other terms.
  double unknown_count;
};

// Documents that have no ids of their own are fitted in the order of their content. This puts a
// model's back in the order of their places.
class DocumentsInOrder {
 public:
  explicit DocumentsInOrder(const lorank_model& model) : table_(model.users) {
    auto options = sized<lorank_view_options>();
    options.rows = {table_.ids, table_.count, LORANK_ALSO};
    sorted_ = EventLog().view(options);
    std::unordered_map<std::string_view, const float*> mixtures;
    for (uint32_t row = 0; row < table_.count; ++row) {
      mixtures[string_at(table_.ids, row)] =
          static_cast<const float*>(table_.rows) + size_t{row} * table_.stride;
    }
    for (uint32_t row = 0; row < table_.count; ++row) {
      const float* const mixture = mixtures.at(string_at(sorted_.row_ids, row));
      rows_.insert(rows_.end(), mixture, mixture + table_.stride);
    }
    table_.rows = rows_.data();
    table_.ids = sorted_.row_ids;
  }

  [[nodiscard]] const lorank_table& table() const { return table_; }

 private:
  lorank_table table_;
  View sorted_{};
  std::vector<float> rows_;
};

class Topics : public Verb {
 public:
  Usage usage() override {
    Options options;
    declare_files(options, paths_, documents_help);
    options.number("-k,--topics", topic_count_,
                   concat("Topics to find [", fitting_.options().topic_count, "]").c_str(), 1);
    options.number("-n,--words", word_count_, "Words to show for each", 1);
    options.text("--vocab", "FILE", vocabulary_, "The terms' names; for text, the words to keep");
    options.text("-o,--output", "MODEL", output_, "Save the model");
    options.number("--hold-out", held_share_, "Keep back this share of the tokens, and score them");
    fitting_.declare(options);
    options.text("--warm-start", "MODEL", start_path_, "Start from this model's topics");
    input_.declare(options);
    return {"topics", "Find topics, and the share of the information that they explain",
            "  lorank topics documents.txt --topics 20 -o topics.lorank\n"
            "  lorank topics counts.mtx.gz --vocab vocab.txt\n"
            "  lorank topics reviews.csv --text-column review",
            options};
  }

  Report run(Session& session) override {
    Paths inputs = input_.word_lists();
    inputs.insert(inputs.end(), paths_.begin(), paths_.end());
    inputs.push_back(vocabulary_);
    if (!output_.empty()) check_output(output_, inputs);
    lorank_plsa_options options = fitting_.options();
    const View view = read(session);
    if (view.start != nullptr) options.topic_count = view.start->rank;
    options.topic_count = topic_count_.value_or(options.topic_count);
    std::optional<Split> split;
    if (held_share_) split = hold_out(view.matrix, LORANK_SPLIT_TOKENS, *held_share_, options.seed);

    const lorank_matrix counts = split ? split->kept.view() : view.matrix;
    const Finished plsa = session.run("fitting", lorank_plsa_measure, lorank_plsa_init,
                                      lorank_plsa_step, options, counts, view.start);
    auto model = sized<lorank_model>();
    call(lorank_plsa_view, plsa.state.as<lorank_plsa>(), &model);
    call(lorank_dataset_apply, &view, &model, nullptr, 0U);
    const DocumentsInOrder documents(model);
    lorank_model result = model;
    result.users = documents.table();
    if (!output_.empty()) save_image(session, output_, result);

    Report report{{}, {summary(session, result, counts)}};
    lorank_fit fit{};
    session.serve(lorank_model_score, &model, &counts, nullptr, &fit);
    report.add("documents", "", uint64_t{counts.row_count});
    report.add("terms", "", uint64_t{counts.column_count});
    report.add("empty_documents", "", uint64_t{plsa.progress.skipped_rows});
    report.add("passes", "passes", uint64_t{plsa.progress.pass_count});
    report.add("converged", "converged", plsa.progress.converged != 0);
    report.add("log_likelihood", "", fit.log_likelihood);
    report.add("perplexity", "perplexity", fit.perplexity);
    report.add("mutual_information", "mutual information (nats)", fit.mutual_information);
    report.add("excess_information", "", fit.excess_information);
    report.add("explained", "information explained", Share{fit.explained});
    if (split) {
      const lorank_matrix held = split->held.view();
      session.serve(lorank_model_score, &model, &held, nullptr, &fit);
      report.add("held_out_perplexity", "held-out perplexity", fit.perplexity);
      report.add("unknown_tokens", "held-out tokens of unknown terms", uint64_t(fit.unknown_count));
    }
    return report;
  }

 private:
  View read(const Session& session) {
    if (!start_path_.empty()) {
      old_.emplace(start_path_, session.isa()).require_topics(true);
      input_.options.tokens = old_->view().tokens;
    }
    Data data = input_.read(session, paths_, old_ ? old_->view().items.count : 0);
    const bool lists_words = data.format == Format::text && !vocabulary_.empty();
    lorank_view_options options = input_.view_options(data, lists_words ? "" : vocabulary_);
    const View words = lists_words ? read_words() : View{};
    if (lists_words) {
      options.columns = words.columns(LORANK_ONLY);
      data.reading += ", for the words in " + vocabulary_;
    }
    if (!old_) return filled_view(session, data, options);

    const Strings terms = terms_for(*old_, data);
    check_shape(data, old_->view().users.count, terms.list(LORANK_FIRST));
    lorank_model start = old_->view();
    start.items.ids = terms.view();
    start.items.id_index = nullptr;
    options.start = &start;
    View view = filled_view(session, data, options);
    check_enough(view, data.name);
    return view;
  }

  [[nodiscard]] View read_words() const {
    EventLog list(input_.options.tokens);
    list.add_text("words", Lines(vocabulary_, input_.options.encoding).rest());
    auto all = sized<lorank_view_options>();
    all.keep_english = 1;
    return list.view(all, vocabulary_);
  }

  void check_enough(const View& view, const std::string& name) const {
    const lorank_model& start = old_->view();
    if (view.shared_columns < std::min(start.rank, start.items.count)) {
      throw Failure(Exit::bad_input, name, " has ", view.shared_columns, " of the terms of ",
                    start_path_, ", which is too few for its ", start.rank, " topics");
    }
    if (view.matrix.row_count < start.users.count / 4) {
      throw Failure(Exit::usage, "a warm start from ", start_path_, " would replace its ",
                    start.users.count, " documents with ", view.matrix.row_count,
                    "; add the earlier ones to the data");
    }
  }

  // In order of size. After a warm start, topics keep their numbers.
  [[nodiscard]] Listing summary(Session& session, const lorank_model& model,
                                const lorank_matrix& counts) const {
    constexpr uint32_t coherent_terms = 10;
    constexpr uint32_t shown_documents = 3;
    Lists terms(model.rank, std::max(std::min(word_count_, model.items.count), coherent_terms));
    Lists documents(model.rank, shown_documents);
    std::vector<float> sizes(model.rank);
    std::vector<float> coherences(model.rank);
    const lorank_list term_list = terms.view();
    const lorank_list document_list = documents.view();
    const lorank_topic_summary outputs{
        sizeof outputs, 0, sizes.data(), &term_list, &document_list, coherences.data()};
    session.serve(lorank_model_summarise, &model, &counts, &outputs);

    std::vector<uint32_t> order(model.rank);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
      return std::pair(sizes[a], b) > std::pair(sizes[b], a);
    });
    Listing listing{"topics",
                    {{"topic", "topic"},
                     {"size", "size"},
                     {"coherence", "coherence"},
                     {"documents", "top documents"},
                     {"words", "words"},
                     {"probabilities", ""}},
                    {}};
    for (const uint32_t topic : order) {
      std::vector<std::string> ids;
      std::vector<std::string> words;
      std::vector<float> probabilities;
      for (uint32_t place = 0; place < documents.size(topic); ++place) {
        ids.push_back(name_of(model, LORANK_USERS, documents.row(topic, place)).id);
      }
      for (uint32_t place = 0; place < std::min(terms.size(topic), word_count_); ++place) {
        words.push_back(name_of(model, LORANK_ITEMS, terms.row(topic, place)).shown());
        probabilities.push_back(terms.score(topic, place));
      }
      listing.rows.push_back({uint64_t{topic} + 1, Share{sizes[topic]}, double{coherences[topic]},
                              ids, words, probabilities});
    }
    return listing;
  }

  Paths paths_;
  std::string vocabulary_;
  std::string output_;
  std::string start_path_;
  uint32_t word_count_ = 10;
  std::optional<uint32_t> topic_count_;
  std::optional<float> held_share_;
  Fitting fitting_;
  Input input_{Content::documents};
  std::optional<Model> old_;
};

class Information : public Verb {
 public:
  Usage usage() override {
    Options options;
    declare_files(options, paths_, documents_help);
    options.add("--ranks", "N,N,...", "Ranks to try [1, 2, 4 and so on]",
                [this](const std::string& list) {
                  for (const std::string& rank : comma_list(list)) {
                    ranks_.push_back(Options::to_number<uint32_t>("--ranks", rank, 1));
                  }
                });
    fitting_.declare(options);
    input_.declare(options);
    return {"information", "Show how much of the mutual information each rank explains",
            "  lorank information documents.txt\n"
            "  lorank information counts.mtx --ranks 5,10,20,50",
            options};
  }

  Report run(Session& session) override {
    Data data = input_.read(session, paths_);
    const View view = filled_view(session, data, input_.view_options(data));
    std::sort(ranks_.begin(), ranks_.end());
    ranks_.erase(std::unique(ranks_.begin(), ranks_.end()), ranks_.end());
    const lorank_curve_input input{&view.matrix, ranks_.empty() ? nullptr : ranks_.data(),
                                   static_cast<uint32_t>(ranks_.size())};
    const Finished job = session.run("fitting", lorank_curve_measure, lorank_curve_init,
                                     lorank_curve_step, fitting_.options(), input);
    lorank_curve_result curve{};
    call(lorank_curve_view, job.state.as<lorank_curve>(), &curve);

    Listing points{"curve",
                   {{"rank", "rank"},
                    {"explained", "explained"},
                    {"excess_information", "left over (nats)"},
                    {"perplexity", "perplexity"},
                    {"held_out_perplexity", "held-out perplexity"}},
                   {}};
    for (uint32_t index = 0; index < curve.point_count; ++index) {
      const auto& [rank, training, held_out] = curve.points[index];
      points.rows.push_back({uint64_t{rank}, Share{training.explained}, training.excess_information,
                             training.perplexity, held_out.perplexity});
    }
    Report report{{}, {points}};
    report.add("mutual_information", "mutual information (nats)", curve.mutual_information);
    report.add("suggested_rank", "suggested rank", uint64_t{curve.suggested_rank});
    return report;
  }

 private:
  Paths paths_;
  std::vector<uint32_t> ranks_;
  Fitting fitting_;
  Input input_{Content::documents};
};

class Infer : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", model_path_, "From lorank topics").required = true;
    declare_files(options, paths_, documents_help);
    input_.declare(options);
    return {"infer", "Give the topic mixture of each new document",
            "  lorank infer topics.lorank new.txt\n"
            "  echo 'bake the bread' | lorank infer topics.lorank - --json",
            options};
  }

  Report run(Session& session) override {
    const Model file(model_path_, session.isa());
    const lorank_model& model = file.view();
    const KnownDocuments known(file, session, input_, paths_);
    const lorank_matrix& counts = known.view.matrix;
    std::vector<float> mixtures(size_t{counts.row_count} * model.rank);
    session.serve(lorank_model_infer, &model, &counts, mixtures.data());
    lorank_fit fit{};
    session.serve(lorank_model_score, &model, &counts, mixtures.data(), &fit);

    Report report{{}, {{"documents", {{"id", "id"}, {"mixture", "topic"}}, {}}}};
    for (uint32_t row = 0; row < counts.row_count; ++row) {
      const float* const mixture = &mixtures[size_t{row} * model.rank];
      report.listings[0].rows.push_back({std::string(string_at(known.view.row_ids, row)),
                                         std::vector<float>(mixture, mixture + model.rank)});
    }
    report.add("perplexity", "", fit.perplexity);
    report.add("unknown_tokens", "", uint64_t(known.unknown_count + fit.unknown_count));
    return report;
  }

 private:
  std::string model_path_;
  Paths paths_;
  Input input_{Content::documents};
};

}  // namespace

std::unique_ptr<Verb> topics_verb() { return std::make_unique<Topics>(); }
std::unique_ptr<Verb> information_verb() { return std::make_unique<Information>(); }
std::unique_ptr<Verb> infer_verb() { return std::make_unique<Infer>(); }

}  // namespace command
