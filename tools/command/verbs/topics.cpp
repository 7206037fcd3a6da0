// The verbs of topic models: topics, information and infer.
#include <algorithm>

#include "input.hpp"
#include "model.hpp"
#include "readers/words.hpp"
#include "save.hpp"
#include "verbs/verbs.hpp"

namespace command {
namespace {

constexpr const char* documents_help =
    "Text with one document a line, a table, Matrix Market or UCI bag-of-words";

class Fitting {
 public:
  void declare(Options& options) {
    options.group("Fitting");
    options.number("--seed", options_.seed, "Of the random start");
    options.number("--passes", options_.pass_limit, "The most passes of EM", 1);
    options.number("--tolerance", options_.tolerance, "Stop at a gain of less, in nats a token");
    options.number("--document-prior", options_.document_prior, "Pseudo-count on each topic");
    options.number("--term-prior", options_.term_prior, "Pseudo-count on each term");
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

// Reads documents in the terms of `model`, and gives the number of tokens that it does not know.
Dataset read_for(const Model& model, const Session& session, Input& input, const std::string& path,
                 double& unknown) {
  model.require_topics(true);
  Dataset text;
  text.format = Format::text;
  input.keep_words(model.names_for(LORANK_ITEMS, text));
  Dataset data = input.read(session, path, model.view().items.count);
  const Names terms = model.names_for(LORANK_ITEMS, data);
  check_shape(data, model.view().users.count, terms);
  unknown = keep_columns(data, terms);
  if (unknown > 0) session.note(concat(uint64_t(unknown), " tokens are not in ", model.path()));
  return data;
}

class Topics : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("FILE", "PATH", path_, documents_help).required = true;
    options.number("-k,--topics", topic_count_,
                   concat("Topics to find [", fitting_.options().topic_count, "]").c_str(), 1);
    options.number("-n,--words", word_count_, "Words to show for each", 1);
    options.text("--vocab", "FILE", vocabulary_, "The terms' names; for text, the words to keep");
    options.text("-o,--output", "MODEL", output_, "Save the model");
    options.number("--hold-out", held_share_, "Keep back this share of the tokens, and score them");
    fitting_.declare(options);
    options.text("--warm-start", "MODEL", start_, "Start from this model's topics and vocabulary");
    input_.declare(options);
    return {"topics", "Find topics, and the share of the information that they explain",
            "  lorank topics documents.txt --topics 20 -o topics.lorank\n"
            "  lorank topics counts.mtx.gz --vocab vocab.txt\n"
            "  lorank topics reviews.csv --text-column review",
            options};
  }

  Report run(Session& session) override {
    if (!output_.empty()) check_output(output_, {path_, vocabulary_, input_.stop_words_path()});
    lorank_plsa_options options = fitting_.options();
    std::optional<Model> old;
    lorank_model start{};
    if (start_.empty()) {
      read(session);
    } else {
      start = old.emplace(start_, session.isa()).view();
      start.users = {};  // The documents may be others.
      options.topic_count = start.rank;
      double unknown = 0;
      data_ = read_for(*old, session, input_, path_, unknown);
      check_covers(*old);
      labels_ = vocabulary_.empty() ? old->labels(in_order(data_.columns.size()))
                                    : labels_of(data_, vocabulary_);
    }
    options.topic_count = topic_count_.value_or(options.topic_count);
    order_by_content(data_);
    Parts parts{std::move(data_.matrix), {}};
    if (held_share_) parts = hold_out(parts.kept, LORANK_SPLIT_TOKENS, *held_share_, options.seed);

    const lorank_matrix counts = parts.kept.view();
    const Finished plsa = session.run("fitting", lorank_plsa_measure, lorank_plsa_init,
                                      lorank_plsa_step, options, counts, old ? &start : nullptr);
    lorank_model model = blank_model();
    call(lorank_plsa_view, plsa.state.as<lorank_plsa>(), &model);
    model.users.ids = data_.rows.view();
    model.items.ids = data_.columns.view();
    model.items.labels = labels_.view();
    if (!output_.empty()) save_image(session, output_, model);

    Report report{{}, {top_words(model)}};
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
    if (held_share_) {
      const lorank_matrix held = parts.held.view();
      session.serve(lorank_model_score, &model, &held, nullptr, &fit);
      report.add("held_out_perplexity", "held-out perplexity", fit.perplexity);
      report.add("unknown_tokens", "held-out tokens of unknown terms", uint64_t(fit.unknown_count));
    }
    return report;
  }

 private:
  void read(const Session& session) {
    data_ = input_.read_filled(session, path_);
    if (data_.format != Format::text || vocabulary_.empty()) {
      labels_ = labels_of(data_, vocabulary_);
      return;
    }
    Lines lines(vocabulary_);
    keep_columns(data_, read_words(lines).sorted());
    if (data_.entry_count() == 0) {
      throw Failure(Exit::bad_input, data_.name, " has none of the words in ", vocabulary_);
    }
  }

  // A warm start fits the topics to these documents alone.
  void check_covers(const Model& old) const {
    const lorank_model& model = old.view();
    if (data_.entry_count() < model.rank) {
      throw Failure(Exit::bad_input, data_.name, " has ", data_.entry_count(),
                    " entries for terms of ", start_, ", which is too few for its ", model.rank,
                    " topics");
    }
    if (data_.rows.size() < model.users.count && is_same_file(output_, start_)) {
      throw Failure(Exit::usage, start_, " is an input, and saving would replace its ",
                    model.users.count, " documents with ", data_.rows.size(),
                    "; pass them all, or save under another name");
    }
  }

  [[nodiscard]] Listing top_words(const lorank_model& model) const {
    Lists terms(model.rank, std::min(word_count_, model.items.count));
    const lorank_list list = terms.view();
    call(lorank_model_terms, &model, &list);
    Listing listing{"topics", {{"topic", "topic"}, {"words", "words"}, {"probabilities", ""}}, {}};
    for (uint32_t topic = 0; topic < model.rank; ++topic) {
      std::vector<std::string> words;
      std::vector<float> probabilities;
      for (uint32_t place = 0; place < terms.size(topic); ++place) {
        words.push_back(name_of(model, LORANK_ITEMS, terms.row(topic, place)).shown());
        probabilities.push_back(terms.score(topic, place));
      }
      listing.rows.push_back({uint64_t{topic} + 1, words, probabilities});
    }
    return listing;
  }

  std::string path_;
  std::string vocabulary_;
  std::string output_;
  std::string start_;
  uint32_t word_count_ = 10;
  std::optional<uint32_t> topic_count_;
  std::optional<float> held_share_;
  Fitting fitting_;
  Input input_{Content::documents};
  Dataset data_;
  Strings labels_;
};

class Information : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("FILE", "PATH", path_, documents_help).required = true;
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
    Dataset data = input_.read_filled(session, path_);
    order_by_content(data);
    std::sort(ranks_.begin(), ranks_.end());
    ranks_.erase(std::unique(ranks_.begin(), ranks_.end()), ranks_.end());
    const lorank_matrix counts = data.matrix.view();
    const lorank_curve_input input{&counts, ranks_.empty() ? nullptr : ranks_.data(),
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
  std::string path_;
  std::vector<uint32_t> ranks_;
  Fitting fitting_;
  Input input_{Content::documents};
};

class Infer : public Verb {
 public:
  Usage usage() override {
    Options options;
    options.text("MODEL", "PATH", model_path_, "From lorank topics").required = true;
    options.text("FILE", "PATH", path_, documents_help).required = true;
    input_.declare(options);
    return {"infer", "Give the topic mixture of each new document",
            "  lorank infer topics.lorank new.txt\n"
            "  echo 'bake the bread' | lorank infer topics.lorank - --json",
            options};
  }

  Report run(Session& session) override {
    const Model file(model_path_, session.isa());
    const lorank_model& model = file.view();
    double unknown = 0;
    const Dataset data = read_for(file, session, input_, path_, unknown);
    const lorank_matrix counts = data.matrix.view();
    std::vector<float> mixtures(size_t{counts.row_count} * model.rank);
    session.serve(lorank_model_infer, &model, &counts, mixtures.data());
    lorank_fit fit{};
    session.serve(lorank_model_score, &model, &counts, mixtures.data(), &fit);

    Report report{{}, {{"documents", {{"id", "id"}, {"mixture", "topic"}}, {}}}};
    for (uint32_t row = 0; row < counts.row_count; ++row) {
      const float* const mixture = &mixtures[size_t{row} * model.rank];
      report.listings[0].rows.push_back(
          {std::string(data.rows[row]), std::vector<float>(mixture, mixture + model.rank)});
    }
    report.add("perplexity", "", fit.perplexity);
    report.add("unknown_tokens", "", uint64_t(unknown + fit.unknown_count));
    return report;
  }

 private:
  std::string model_path_;
  std::string path_;
  Input input_{Content::documents};
};

}  // namespace

std::unique_ptr<Verb> topics_verb() { return std::make_unique<Topics>(); }
std::unique_ptr<Verb> information_verb() { return std::make_unique<Information>(); }
std::unique_ptr<Verb> infer_verb() { return std::make_unique<Infer>(); }

}  // namespace command
