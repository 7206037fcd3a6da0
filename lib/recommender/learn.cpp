// From a recommender's log to its next model. Only this file links the ranker.
#include <cstring>
#include <utility>

#include "log/view.hpp"
#include "ranker/options.hpp"
#include "recommender/recommender.hpp"

namespace lorank {
namespace {

// The matrix loses its values, which a ranker reads only if it is weighted.
void keep_training_data(Recommender& own, const lorank_dataset& data) {
  TrainingData& kept = own.training_data;
  const lorank_matrix& matrix = data.matrix;
  const lorank_histories& histories = data.histories;
  kept.entry_count = matrix.entry_count;
  kept.event_count = histories.event_count;
  kept.entry_offsets.keep(&own, matrix.offsets, matrix.row_count + 1);
  kept.columns.keep(&own, matrix.columns, matrix.entry_count);
  kept.event_offsets.keep(&own, histories.offsets, matrix.row_count + 1);
  kept.events.keep(&own, histories.events, histories.event_count);
  kept.values.keep(&own, histories.values, histories.event_count);
  kept.times.keep(&own, histories.times, histories.event_count);
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    const lorank_strings& ids = side == LORANK_ITEMS ? data.column_ids : data.row_ids;
    kept.counts[side] = side == LORANK_ITEMS ? matrix.column_count : matrix.row_count;
    kept.id_offsets[side].keep(&own, ids.offsets, kept.counts[side] + 1);
    kept.id_bytes[side].keep(&own, ids.bytes, ids.byte_count);
  }
}

// The training data and the ranker, for the length of one call.
class Training {
 public:
  explicit Training(Recommender& own) : own_(own), kept_(own.training_data), error_(&own.error) {}

  // A step makes at most one of the plain passes that lorank.h lists. After a failure, the next
  // step begins again.
  Status step(uint64_t budget) {
    // A view and pages cannot be moved, so they begin again if the recommender was.
    const auto address = reinterpret_cast<uintptr_t>(&own_);
    const bool has_moved = std::exchange(own_.address, address) != address;
    switch (std::exchange(own_.learning, Learning::idle)) {
      case Learning::idle:
        return view(false, budget);
      case Learning::view:
        return view(!has_moved, budget);
      case Learning::start_ranker:
        return start_ranker();
      case Learning::train:
        return train(budget);
      case Learning::write:
        return write(!has_moved, budget);
      default:
        return serve();
    }
  }

 private:
  Status go_to(Learning next) const {
    own_.learning = next;
    return LORANK_OK;
  }

  Status view(bool goes_on, uint64_t budget) {
    lorank_view_options options = {};
    options.size = sizeof options;
    options.budget = budget;
    lorank_dataset data = {};
    data.size = sizeof data;
    data.unfinished = goes_on ? 1 : 0;
    if (!goes_on) own_.unseen_count = 0;
    LORANK_TRY(view_log(own_.log_handle(), &options, &data, own_.learning_memory.in(&own_),
                        own_.learning_size, nullptr, error_));
    if (data.unfinished != 0) return go_to(Learning::view);
    keep_training_data(own_, data);
    return go_to(Learning::start_ranker);
  }

  Status start_ranker() {
    read_training_data();
    lorank_ranker_options options = default_ranker_options;
    options.rank = own_.rank;
    lorank_sizes sizes;
    LORANK_TRY(lorank_ranker_measure(&options, &input_, 1, &sizes, error_));
    const size_t state_size = round_up(static_cast<size_t>(sizes.state), buffer_alignment);
    LORANK_TRY(check_buffer(ranker(), own_.learning_size,
                            state_size + sizeof(lorank_pages) + own_.learnt_room, 1, error_));
    own_.state_size = state_size;
    const lorank_workspace work = workspace();
    LORANK_TRY(lorank_ranker_init(ranker(), state_size, &options, &input_, nullptr, &work, error_));
    return go_to(Learning::train);
  }

  Status train(uint64_t budget) {
    read_training_data();
    const lorank_workspace work = workspace();
    lorank_progress progress;
    LORANK_TRY(lorank_ranker_step(ranker(), &input_, budget, &work, &progress, error_));
    if (progress.finished == 0) return go_to(Learning::train);
    pages() = {};
    return go_to(Learning::write);
  }

  // The image is one long page where the ranker's scratch was, so that the last model can serve
  // until it is whole. It has no histories, as the log has them.
  Status write(bool goes_on, uint64_t budget) {
    lorank_model model = {};
    model.size = sizeof model;
    LORANK_TRY(lorank_ranker_view(ranker(), &model, error_));
    model.items.ids = ids(LORANK_ITEMS);
    model.users.ids = ids(LORANK_USERS);
    lorank_pages& own = pages();
    own.size = sizeof own;
    own.page_size = static_cast<uint32_t>(own_.learnt_room);
    own.page = &own + 1;
    own.scratch = static_cast<char*>(own.page) + own.page_size;
    own.scratch_size = workspace().scratch_size - sizeof own - own.page_size;
    own.budget = budget;
    if (!goes_on) own.unfinished = 0;
    LORANK_TRY(lorank_image_write(&model, nullptr, &own, LORANK_PAGED, error_));
    return go_to(own.unfinished != 0 ? Learning::write : Learning::serve);
  }

  Status serve() {
    own_.learnt_size = pages().count;
    std::memcpy(own_.learnt.in(&own_), &pages() + 1, own_.learnt_size);
    own_.fresh_count = own_.unseen_count;
    own_.knows_forgotten = own_.is_being_saved = false;
    own_.match_all(from_log);
    return LORANK_OK;
  }

  lorank_pages& pages() const { return *static_cast<lorank_pages*>(workspace().scratch); }
  lorank_ranker* ranker() const {
    return reinterpret_cast<lorank_ranker*>(own_.learning_memory.in(&own_));
  }
  lorank_workspace workspace() const {
    return {own_.learning_memory.in(&own_) + own_.state_size, own_.learning_size - own_.state_size,
            nullptr, nullptr};
  }

  void read_training_data() {
    const uint32_t user_count = kept_.counts[LORANK_USERS];
    matrix_ = {user_count,
               kept_.counts[LORANK_ITEMS],
               kept_.entry_count,
               kept_.entry_offsets.in(&own_),
               kept_.columns.in(&own_),
               nullptr};
    histories_ = {kept_.event_offsets.is_present ? user_count : 0,
                  kept_.event_count,
                  kept_.event_offsets.in(&own_),
                  kept_.events.in(&own_),
                  kept_.values.in(&own_),
                  kept_.times.in(&own_),
                  0};
  }

  lorank_strings ids(uint32_t side) const {
    const uint32_t* const offsets = kept_.id_offsets[side].in(&own_);
    return {offsets, kept_.id_bytes[side].in(&own_), offsets[kept_.counts[side]]};
  }

  Recommender& own_;
  const TrainingData& kept_;
  lorank_error* const error_;
  lorank_matrix matrix_ = {};
  lorank_histories histories_ = {};
  const lorank_ranker_input input_ = {&matrix_, nullptr, &histories_};
};

bool has_more_to_learn(const Recommender& own) {
  return own.learning != Learning::idle || own.fresh_count > 0 || own.knows_forgotten;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_recommender_learn(lorank_recommender* handle, uint64_t budget, uint32_t* finished) {
  OpenRecommender opened;
  LORANK_TRY(opened.open(handle));
  Recommender& own = *opened;
  LORANK_TRY(require(own.rank > 0, "a recommender of rank 0 has no room to learn", &own.error));
  Training training(own);
  while (has_more_to_learn(own)) {
    LORANK_TRY(training.step(budget));
    if (budget != LORANK_UNTIL_FINISHED) break;
  }
  if (finished != nullptr) *finished = has_more_to_learn(own) ? 0 : 1;
  return LORANK_OK;
}
