// Where a fit begins. The start is written as the sums of an E-step, and the M-step normalises it.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "model/model.hpp"
#include "plsa/count_unit.hpp"
#include "plsa/documents.hpp"
#include "plsa/plsa.hpp"

namespace lorank {

namespace {

// Both default pseudo-counts, in tokens. It gave the best held-out perplexity over corpora of
// sentences, abstracts and articles.
constexpr float default_prior = 0.1F;

// Young topics drop terms that they later need, and which would take many passes to grow back. At
// first, momentum leaves none below this share of an even probability.
constexpr float first_lift = 0.04F;

// In a corpus of a few sentences, a token that is left out takes most of the evidence with it, and
// the topics would never part.
constexpr double toy_tokens = 500;

// Fewer documents than this say less about the unit of their counts than a start does.
constexpr double telling_documents = 100;

}  // namespace

void Trainer::start(const Model* model) {
  if (options_.block_count > 1) split_documents();
  float* popularity = plsa_.popularity.in(&plsa_);
  std::fill_n(popularity, plsa_.term_count, 0.0F);
  std::fill_n(plsa_.term_sources.in(&plsa_), plsa_.term_count, 0);
  double totals[] = {1, count_terms()};
  sum_shards(0, totals, 2);
  plsa_.process_count = static_cast<float>(totals[0]);
  plsa_.token_count = totals[1];
  double margin_likelihood = 0;
  for (uint32_t term = 0; term < plsa_.term_count; ++term) {
    const auto share = static_cast<double>(frequency(term));
    margin_likelihood += share * std::log(share);
  }
  plsa_.margin_likelihood = static_cast<float>(margin_likelihood);
  choose_priors(model);

  const uint32_t topic_count = options_.topic_count;
  std::fill_n(scratch(plsa_.ones), topic_count, 1.0F);
  std::fill_n(plsa_.sizes.in(&plsa_), plsa_.width, 1 / static_cast<float>(topic_count));
  float* sums = scratch(plsa_.mixture_sums);
  const bool has_mixtures = model != nullptr && model->users.count == plsa_.document_count;
  for (uint32_t document = 0; document < plsa_.document_count; ++document) {
    std::copy_n(scratch(plsa_.ones), plsa_.width, mixture(document));
    if (has_mixtures) copy_row(*model, LORANK_USERS, document, sums);
    kernels_.update_mixture(mixture(document), sums, plsa_.width, 0);
    scratch(plsa_.document_scales)[document] =
        document_scale(row_of(counts_, document), topic_count, options_.document_prior);
  }
  if (model == nullptr) {
    seed_topics();
    plsa_.sorts_topics = true;
    plsa_.is_toy = plsa_.token_count < toy_tokens * static_cast<double>(plsa_.count_unit);
    plsa_.lift = first_lift / static_cast<float>(std::max<uint32_t>(plsa_.known_count, 1));
    if (plsa_.document_count < topic_count) plsa_.unseeded_count = topic_count;
  } else {
    copy_topics(*model);
  }
  maximise();
  plsa_.term_prior = options_.term_prior;
}

// Shards take the mean of their units.
void Trainer::choose_priors(const Model* model) {
  const double rows = counts_.row_count - plsa_.progress.skipped_rows;
  const auto own = static_cast<double>(count_unit_of(counts_, rows * plsa_.known_count));
  double totals[] = {own * rows, rows};
  sum_shards(0, totals, 2);
  const bool inherits =
      model != nullptr && model->settings.count_unit > 0 && totals[1] < telling_documents;
  const float unit = inherits        ? model->settings.count_unit
                     : totals[1] > 0 ? static_cast<float>(totals[0] / totals[1])
                                     : 1;
  lorank_plsa_options& options = plsa_.options;
  if (options.document_prior == LORANK_AUTO) options.document_prior = default_prior * unit;
  if (options.term_prior == LORANK_AUTO) options.term_prior = default_prior * unit;
  plsa_.count_unit = options.document_prior > 0 || options.term_prior > 0 ? unit : 0;
}

// Adds the counts of all shards to the popularity, and returns the tokens of this one. Between
// passes the term sums are all zero, so their memory is borrowed to count in double.
double Trainer::count_terms() {
  double* term_tokens = Slot<double>{plsa_.term_sums.offset}.in(workspace_.scratch);
  double token_count = 0;
  for (uint32_t document = 0; document < counts_.row_count; ++document) {
    const double tokens = sum_of(row_of(counts_, document), term_tokens);
    token_count += tokens;
    plsa_.progress.skipped_rows += tokens == 0 ? 1 : 0;
  }
  sum_shards(0, term_tokens, plsa_.term_count);
  float* popularity = plsa_.popularity.in(&plsa_);
  plsa_.known_count = 0;
  for (uint32_t term = 0; term < plsa_.term_count; ++term) {
    popularity[term] += static_cast<float>(term_tokens[term]);
    plsa_.known_count += popularity[term] > 0 ? 1 : 0;
  }
  std::memset(term_tokens, 0, plsa_.term_count * sizeof(double));
  note_sources();
  return token_count;
}

// Notes which terms only one document has had so far, in any shard. Sources are added up over the
// shards as doubles: one document is its hash plus 2^32, so any two make 2^33 or more.
void Trainer::note_sources() {
  uint32_t* sources = plsa_.term_sources.in(&plsa_);
  for (uint32_t document = 0; document < counts_.row_count; ++document) {
    const SparseRow entries = row_of(counts_, document);
    uint64_t hash = 0;
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      if (entries.holds(entry)) hash += mix(entries.columns[entry] + uint64_t{1});
    }
    const uint32_t source = std::max(static_cast<uint32_t>(hash), several_sources + 1);
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      uint32_t& known = sources[entries.columns[entry]];
      if (entries.holds(entry)) known = known == 0 || known == source ? source : several_sources;
    }
  }
  if (workspace_.shards == nullptr) return;
  double* totals = Slot<double>{plsa_.term_sums.offset}.in(workspace_.scratch);
  for (uint32_t term = 0; term < plsa_.term_count; ++term) {
    const uint32_t source = sources[term];
    totals[term] = source == 0 ? 0 : source == several_sources ? 0x1p33 : 0x1p32 + source;
  }
  sum_shards(0, totals, plsa_.term_count);
  for (uint32_t term = 0; term < plsa_.term_count; ++term) {
    const auto total = static_cast<uint64_t>(totals[term]);
    sources[term] = total >> 33 != 0 ? several_sources : static_cast<uint32_t>(total);
  }
  std::memset(totals, 0, plsa_.term_count * sizeof(double));
}

// Cuts the terms into runs with about equal numbers of entries, and each document where they meet.
void Trainer::split_documents() {
  uint32_t* offsets = Slot<uint32_t>{plsa_.term_sums.offset}.in(workspace_.scratch);
  for (uint32_t entry = 0; entry < counts_.entry_count; ++entry) {
    ++offsets[counts_.columns[entry] + 1];
  }
  for (uint32_t term = 0; term < plsa_.term_count; ++term) offsets[term + 1] += offsets[term];
  const uint32_t blocks = options_.block_count;
  uint32_t ends[LORANK_MAX_BLOCKS];
  for (uint32_t block = 0; block < blocks; ++block) {
    ends[block] = balanced_part(offsets, {0, plsa_.term_count}, block, blocks).end;
  }
  std::memset(offsets, 0, (plsa_.term_count + 1) * sizeof(uint32_t));

  const Rows<uint32_t> splits{scratch(plsa_.splits), plsa_.document_count};
  for (uint32_t document = 0; document < plsa_.document_count; ++document) {
    uint32_t entry = counts_.offsets[document];
    for (uint32_t block = 0; block + 1 < blocks; ++block) {
      while (entry < counts_.offsets[document + 1] && counts_.columns[entry] < ends[block]) ++entry;
      splits[block][document] = entry;
    }
  }
}

// Leans a topic towards one of a few documents, drawn by length: the one whose terms the seeds so
// far cover least. Two seeds from one subject are the usual way into a poor local optimum.
void Trainer::add_seed(uint32_t topic, Random& random, float* coverage) {
  constexpr uint32_t candidate_count = 16;
  SparseRow seed{};
  float seed_tokens = 0;
  float least = HUGE_VALF;
  for (uint32_t candidate = 0; candidate < candidate_count && counts_.entry_count > 0;
       ++candidate) {
    const uint32_t* end = std::upper_bound(counts_.offsets, counts_.offsets + counts_.row_count,
                                           random.below(counts_.entry_count));
    const SparseRow entries = entries_of(counts_, {end[-1], end[0]});
    float tokens = 0;
    float covered = 0;
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      tokens += entries.value(entry);
      covered += entries.value(entry) * coverage[entries.columns[entry]];
    }
    if (tokens > 0 && covered / tokens < least) {
      least = covered / tokens;
      seed = entries;
      seed_tokens = tokens;
    }
  }
  const float leaning = 0.25F / plsa_.process_count;
  for (uint32_t entry = 0; entry < seed.size; ++entry) {
    const uint32_t term = seed.columns[entry];
    const float share = leaning * (seed.value(entry) / seed_tokens);
    scratch(plsa_.term_sums, term)[topic] = share;
    coverage[term] += share / frequency(term);
  }
}

float Trainer::frequency(uint32_t term) const {
  const float tokens = plsa_.popularity.in(&plsa_)[term];
  return (tokens > 0 ? tokens / static_cast<float>(plsa_.token_count) : 0) + probability_floor;
}

// Each topic is the corpus frequencies plus a seed. Noise parts the topics even where their seeds
// are alike.
void Trainer::seed_topics() {
  // Each term's probability in the seeds, over that in the corpus. Only a view needs the norms.
  float* coverage = plsa_.norms.in(&plsa_);
  std::fill_n(coverage, plsa_.term_count, 0.0F);
  Random choice(options_.seed);
  Random noise(options_.seed, 1);  // Apart, so that it is the same in every shard.
  const uint32_t topic_count = options_.topic_count;
  for (uint32_t topic = 0; topic < topic_count; ++topic) add_seed(topic, choice, coverage);
  sum_shards(table_size(), nullptr, 0);
  for (uint32_t term = 0; term < plsa_.term_count; ++term) {
    if (plsa_.popularity.in(&plsa_)[term] == 0) continue;
    const float mean = frequency(term);
    float* sums = scratch(plsa_.term_sums, term);
    for (uint32_t topic = 0; topic < topic_count; ++topic)
      sums[topic] += mean * (0.5F + noise.unit());
  }
}

// What the start had seen stays known, even where these counts lack it.
void Trainer::copy_topics(const Model& model) {
  float* popularity = plsa_.popularity.in(&plsa_);
  if (model.prior != nullptr && check_amounts(model.prior, model.rank, 0, nullptr) == LORANK_OK) {
    std::copy_n(model.prior, model.rank, plsa_.sizes.in(&plsa_));
  }
  for (uint32_t term = 0; term < plsa_.term_count; ++term) {
    copy_row(model, LORANK_ITEMS, term, scratch(plsa_.term_sums, term));
    const float seen = popularity_of(model, term);
    plsa_.known_count += seen > 0 && popularity[term] == 0 ? 1 : 0;
    if (seen > popularity[term]) popularity[term] = seen;
    if (seen > 0) plsa_.start_tokens += seen;
    if (model.term_sources != nullptr && model.term_sources[term] == several_sources) {
      plsa_.term_sources.in(&plsa_)[term] = several_sources;
    }
  }
}

// Replaces the first term sums, and the doubles, by their sums over all processes.
void Trainer::sum_shards(size_t term_sum_count, double* doubles, size_t double_count) const {
  const lorank_shards* shards = workspace_.shards;
  if (shards == nullptr) return;
  shards->sum(shards->context, scratch(plsa_.term_sums), term_sum_count, doubles, double_count);
}

}  // namespace lorank
