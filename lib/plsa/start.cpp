// Where a fit begins. Init only copies a start; the first steps count the data and seed the topics,
// and an M-step then normalises them.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/random.hpp"
#include "model/model.hpp"
#include "plsa/documents.hpp"
#include "plsa/plsa.hpp"

namespace lorank {

// ---- Init ----

void PlsaTrainer::start(const Model* model) {
  const uint32_t topic_count = options_.topic_count;
  float* sizes = plsa_.sizes.in(&plsa_);
  std::fill_n(sizes, plsa_.width, 0.0F);
  std::fill_n(sizes, topic_count, 1 / static_cast<float>(topic_count));
  std::fill_n(scratch(plsa_.tallies), std::max(options_.block_count, plsa_.slice_count),
              BlockTally{});
  std::fill_n(scratch(plsa_.slice_totals), plsa_.slice_count * plsa_.width, 0.0);
  std::fill_n(scratch(plsa_.run_totals), 2 * plsa_.slice_count * plsa_.width, 0.0F);
  for (const Slot<float> row :
       {plsa_.topic_scales, plsa_.scales, plsa_.ones, plsa_.carried, plsa_.prior_weights}) {
    std::fill_n(scratch(row), plsa_.width, 0.0F);
  }
  std::fill_n(scratch(plsa_.ones), topic_count, 1.0F);
  // The first touch of fresh memory is slow, so the workers share that of the large tables.
  const bool has_mixtures = model != nullptr && model->users.count == plsa_.document_count;
  for_each_task(executor(), plsa_.slice_count, [&](uint32_t slice, uint32_t /*worker*/) {
    const auto clear = [&](float* table, uint32_t row_count) {
      const Range rows = even_part(row_count, slice, plsa_.slice_count);
      std::fill_n(table + size_t{rows.begin} * plsa_.width, size_t{rows.size()} * plsa_.width,
                  0.0F);
    };
    clear(topics(), plsa_.term_count);
    clear(scratch(plsa_.term_sums), plsa_.term_count);
    clear(scratch(plsa_.mixture_sums), plsa_.open_row_count);
    const Range documents = even_part(plsa_.document_count, slice, plsa_.slice_count);
    for (uint32_t document = documents.begin; document < documents.end; ++document) {
      std::copy_n(sizes, plsa_.width, mixture(document));
      if (has_mixtures) copy_row(*model, LORANK_USERS, document, mixture(document));
    }
  });
  forget_terms();
  plsa_.own_unit = CountUnit(counts_);
  plsa_.needs_seeds = model == nullptr;
  if (model != nullptr) copy_topics(*model);
}

void PlsaTrainer::forget_terms() {
  std::fill_n(popularity(), plsa_.term_count, 0.0F);
  std::fill_n(plsa_.term_sources.in(&plsa_), plsa_.term_count, 0);
  plsa_.known_count = 0;
  plsa_.token_count = 0;
}

// With all that a stream needs to go on from the model. A fit forgets all but the topics.
void PlsaTrainer::copy_topics(const Model& model) {
  if (own_of(model).topic_sizes != nullptr &&
      check_amounts(own_of(model).topic_sizes, model.rank, 0, nullptr) == LORANK_OK) {
    std::copy_n(own_of(model).topic_sizes, model.rank, plsa_.sizes.in(&plsa_));
  }
  for (uint32_t term = 0; term < model.items.count; ++term) {
    copy_row(model, LORANK_ITEMS, term, topics(term));
    const float seen = popularity_of(model, term);
    if (!(seen > 0 && std::isfinite(seen))) continue;
    popularity()[term] = seen;
    plsa_.token_count += static_cast<double>(seen);
    ++plsa_.known_count;
  }
  if (own_of(model).term_sources != nullptr) {
    std::copy_n(own_of(model).term_sources, model.items.count, plsa_.term_sources.in(&plsa_));
  }
  plsa_.count_unit = model.count_unit;
  plsa_.needs_seeds = model.popularity != nullptr && plsa_.known_count == 0;
}

// All that comes before a fit's first pass.
void PlsaTrainer::begin_fit() {
  if (steps_.once()) {
    plsa_.stepped = true;
    forget_terms();
    choose_blocks();
  }
  steps_.repeat([&](uint32_t /*done*/) { return plsa_.survey.document < counts_.row_count; },
                [&] { survey_piece(); });
  if (steps_.once()) join_surveys();
  sweep(1, plsa_.term_count, [&](uint32_t /*block*/, Range terms) { count_terms(terms); });
  if (steps_.once()) plan_fit();
  if (plsa_.needs_seeds) {
    steps_.for_each(options_.topic_count, [&](uint32_t topic) { return add_seed(topic); });
    if (steps_.once()) {
      clear_term_counts();
      sum_shards(topics(), table_size(), nullptr, 0);
    }
  }
  sweep(plsa_.slice_count, plsa_.term_count,
        [&](uint32_t /*slice*/, Range terms) { blur_seeds(terms); });
  sweep(plsa_.block_count, plsa_.document_count,
        [&](uint32_t block, Range documents) { prepare_documents(block, documents); });
  maximise();
  if (steps_.once()) plsa_.has_counted = true;
}

// ---- Counting ----

// Between passes the term sums are all zero, so their memory is borrowed to count in.
PlsaTrainer::TermCounts PlsaTrainer::term_counts() const {
  double* tokens = Slot<double>{plsa_.term_sums.offset}.in(workspace_.scratch);
  return {tokens, reinterpret_cast<uint32_t*>(tokens + plsa_.term_count)};
}

void PlsaTrainer::clear_term_counts() const {
  std::memset(term_counts().tokens, 0, plsa_.term_count * (sizeof(double) + sizeof(uint32_t)));
}

// Each document is read twice: for its tokens and its hash, and then to note which of its terms no
// other document has had.
void PlsaTrainer::survey_piece() {
  Survey& at = plsa_.survey;
  const TermCounts terms = term_counts();
  uint32_t* sources = plsa_.term_sources.in(&plsa_);
  const uint32_t begin = counts_.offsets[at.document] + at.read_count;
  const uint32_t end = counts_.offsets[at.document + 1];
  const SparseRow piece = entries_of(counts_, {begin, std::min(end, begin + plsa_.unit_size)});
  if (at.is_hashed) {
    const uint32_t source = std::max(static_cast<uint32_t>(at.hash), several_sources + 1);
    for (uint32_t entry = 0; entry < piece.size; ++entry) {
      uint32_t& known = sources[piece.columns[entry]];
      if (known == several_sources || !piece.holds(entry)) continue;
      known = known == 0 || known == source ? source : several_sources;
    }
  } else {
    at.length += sum_of(piece, terms.tokens);
    uint64_t hash = 0;
    float largest = plsa_.largest_count;
    for (uint32_t entry = 0; entry < piece.size; ++entry) {
      if (piece.holds(entry)) hash += mix(piece.columns[entry] + uint64_t{1});
      largest = std::max(largest, piece.value(entry));
      ++terms.entries[piece.columns[entry]];
    }
    at.hash += hash;
    plsa_.largest_count = largest;
  }
  steps_.spend(piece.size);
  at.read_count = begin + piece.size < end ? at.read_count + piece.size : 0;
  if (at.read_count > 0 || !std::exchange(at.is_hashed, true)) return;
  if (!plsa_.streaming) scratch(plsa_.document_scales)[at.document] = static_cast<float>(at.length);
  plsa_.progress.skipped_rows += at.length == 0 ? 1 : 0;
  at = {at.token_count + at.length, 0, 0, at.document + 1, 0, false};
}

// Sources are added up over the shards as doubles: one document is its hash plus 2^32, so any two
// make 2^33 or more.
void PlsaTrainer::join_surveys() {
  double totals[] = {1, plsa_.survey.token_count};
  sum_shards(nullptr, 0, totals, 2);
  plsa_.process_count = static_cast<float>(totals[0]);
  plsa_.token_count = totals[1];
  if (workspace_.shards == nullptr) return;
  sum_shards(nullptr, 0, term_counts().tokens, plsa_.term_count);
  uint32_t* sources = plsa_.term_sources.in(&plsa_);
  double* sums = term_counts().tokens + 2 * size_t{plsa_.term_count};
  for (uint32_t term = 0; term < plsa_.term_count; ++term) {
    const uint32_t source = sources[term];
    sums[term] = source == 0 ? 0 : source == several_sources ? 0x1p33 : 0x1p32 + source;
  }
  sum_shards(nullptr, 0, sums, plsa_.term_count);
  for (uint32_t term = 0; term < plsa_.term_count; ++term) {
    const auto total = static_cast<uint64_t>(std::exchange(sums[term], 0));
    sources[term] = total >> 33 != 0 ? several_sources : static_cast<uint32_t>(total);
  }
}

void PlsaTrainer::add_tokens(uint32_t term) {
  const auto tokens = static_cast<float>(term_counts().tokens[term]);
  plsa_.known_count += tokens > 0 && popularity()[term] == 0 ? 1 : 0;
  popularity()[term] += tokens;
}

// Also turns each term's count of entries into that of all the terms up to it.
void PlsaTrainer::count_terms(Range terms) {
  uint32_t* entries = term_counts().entries;
  float likelihood = 0;
  for (uint32_t term = terms.begin; term < terms.end; ++term) {
    add_tokens(term);
    likelihood += frequency(term) * std::log(frequency(term));
    if (term > 0) entries[term] += entries[term - 1];
  }
  plsa_.margin_likelihood += likelihood;
}

// Shards take the mean of their units.
float PlsaTrainer::find_unit() const {
  const double rows = counts_.row_count - plsa_.progress.skipped_rows;
  const auto own = static_cast<double>(plsa_.own_unit.for_cells(rows * plsa_.known_count));
  double totals[] = {own * rows, rows};
  sum_shards(nullptr, 0, totals, 2);
  return totals[1] > 0 ? static_cast<float>(totals[0] / totals[1]) : 1;
}

void PlsaTrainer::choose_priors(float unit) {
  lorank_plsa_options& options = plsa_.options;
  if (options.document_prior == LORANK_AUTO) options.document_prior = plsa_defaults::prior * unit;
  if (options.term_prior == LORANK_AUTO) options.term_prior = plsa_defaults::prior * unit;
  plsa_.count_unit = options.document_prior > 0 || options.term_prior > 0 ? unit : 0;
}

// With the counting done, settles all that follows from it.
void PlsaTrainer::plan_fit() {
  cut_terms();
  clear_term_counts();
  choose_priors(find_unit());
  plsa_.rounder = rounder_for(plsa_.largest_count, static_cast<float>(plsa_.survey.token_count));
  if (!plsa_.needs_seeds) return;
  plsa_.sorts_topics = true;
  plsa_.is_toy =
      plsa_.token_count < plsa_defaults::toy_tokens * static_cast<double>(plsa_.count_unit);
  plsa_.lift =
      plsa_defaults::first_lift / static_cast<float>(std::max<uint32_t>(plsa_.known_count, 1));
}

// Cuts each document where the term blocks meet, and normalises a start's mixture.
void PlsaTrainer::prepare_documents(uint32_t block, Range documents) {
  const BlockTally* tallies = scratch(plsa_.tallies);
  const Rows<uint32_t> splits{scratch(plsa_.splits), plsa_.document_count};
  float* spare = scratch(plsa_.run_totals, block);
  for (uint32_t document = documents.begin; document < documents.end; ++document) {
    for (uint32_t cut = 0; cut + 1 < plsa_.block_count; ++cut) {
      splits[cut][document] =
          counts_.offsets[document] + place_of(row_of(counts_, document), tallies[cut].term_end);
    }
    float& scale = scratch(plsa_.document_scales)[document];
    scale = document_scale(scale, options_.topic_count, options_.document_prior);
    std::copy_n(mixture(document), plsa_.width, spare);
    std::copy_n(scratch(plsa_.ones), plsa_.width, mixture(document));
    kernels_.update_mixture(mixture(document), spare, plsa_.width, 0);
  }
  if (options_.accelerate == 0) return;
  std::copy_n(mixture(documents.begin), size_t{documents.size()} * plsa_.width,
              scratch(plsa_.previous_mixtures, documents.begin));
}

// ---- Seeds ----

float PlsaTrainer::frequency(uint32_t term) const {
  const float tokens = popularity()[term];
  return (tokens > 0 ? tokens / static_cast<float>(plsa_.token_count) : 0) + probability_floor;
}

// Leans a topic towards one of a few documents, drawn by length: the one whose terms the seeds so
// far cover least. Two seeds from one subject are the usual way into a poor local optimum.
uint32_t PlsaTrainer::add_seed(uint32_t topic) {
  constexpr uint32_t most_entries = 400;       // Of a longer document, it reads an even sample.
  float* coverage = scratch(plsa_.term_sums);  // A term's probability in the seeds, over its own.
  Random random(options_.seed, uint64_t{LORANK_MAX_ROWS} + topic);
  SparseRow seed{};
  float seed_tokens = 0;
  float least = HUGE_VALF;
  uint32_t work = 1;
  for (uint32_t candidate = 0;
       candidate < plsa_defaults::seed_candidates && counts_.entry_count > 0; ++candidate) {
    const uint32_t* end = std::upper_bound(counts_.offsets, counts_.offsets + counts_.row_count,
                                           random.below(counts_.entry_count));
    const SparseRow entries = entries_of(counts_, {end[-1], end[0]});
    const uint32_t stride = divide_up(entries.size, most_entries);
    float tokens = 0;
    float covered = 0;
    for (uint32_t entry = 0; entry < entries.size; entry += stride, ++work) {
      tokens += entries.value(entry);
      covered += entries.value(entry) * coverage[entries.columns[entry]];
    }
    if (tokens > 0 && covered / tokens < least) {
      least = covered / tokens;
      seed = entries;
      seed_tokens = tokens;
    }
  }
  const float weight =
      plsa_.streaming ? plsa_defaults::stream_seed_weight : plsa_defaults::seed_weight;
  const float leaning = weight / plsa_.process_count;
  for (uint32_t entry = 0; entry < seed.size; entry += divide_up(seed.size, most_entries)) {
    const uint32_t term = seed.columns[entry];
    const float share = leaning * (seed.value(entry) / seed_tokens);
    topics(term)[topic] = share;
    coverage[term] += share / frequency(term);
  }
  return work;
}

// Each topic is its seed plus the corpus frequencies. Noise parts the topics even where their seeds
// are alike, and is the same in every shard. With a start, this is only for the terms that it
// lacks.
void PlsaTrainer::blur_seeds(Range terms) {
  for (uint32_t term = terms.begin; term < terms.end; ++term) {
    const float largest = *std::max_element(topics(term), topics(term + 1));
    if (popularity()[term] == 0 || (!plsa_.needs_seeds && largest > probability_floor)) continue;
    Random noise(options_.seed, term);
    const float mean = frequency(term);
    for (uint32_t topic = 0; topic < options_.topic_count; ++topic) {
      topics(term)[topic] += mean * (0.5F + noise.unit());
    }
  }
}

// Replaces the floats and the doubles by their sums over all processes.
void PlsaTrainer::sum_shards(float* floats, size_t float_count, double* doubles,
                             size_t double_count) const {
  const lorank_shards* shards = workspace_.shards;
  if (shards != nullptr) shards->sum(shards->context, floats, float_count, doubles, double_count);
}

}  // namespace lorank
