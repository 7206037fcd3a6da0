#include "search/profile.hpp"

#include <cmath>
#include <new>

#include "abi/arguments.hpp"
#include "core/top_k.hpp"
#include "model/ids.hpp"
#include "model/model.hpp"
#include "search/fold_in.hpp"

using namespace lorank;

namespace {

Status find_scratch(const lorank_model& model, const lorank_workspace* workspace, float*& scratch,
                    lorank_error* error) {
  const lorank_workspace space = workspace == nullptr ? lorank_workspace{} : *workspace;
  Arena arena(space.scratch);
  const auto rows = arena.take<float>(Folder::scratch_rows * padded(model.rank));
  LORANK_TRY(arena.check(space.scratch_size, error));
  scratch = rows.in(space.scratch);
  return LORANK_OK;
}

// The vector follows from the history alone, so clicks one by one give what a whole history gives.
void fold_in(Profile& profile, const lorank_model& model, float* scratch) {
  std::copy_n(Folder(model, scratch).user(profile.history()), model.rank, profile.vector());
}

Status refuse_full(uint32_t capacity, lorank_error* error) {
  return fail(error, LORANK_FULL, "the history's capacity is {}", capacity);
}

uint32_t count_known(const SavedProfile& saved, const lorank_model& model) {
  uint32_t count = 0;
  uint64_t key = 0;
  bool liked = false;
  for (uint32_t entry = 0; entry < saved.count(); ++entry) {
    count += saved.read_entry(entry, model, key, liked) != LORANK_NONE ? 1 : 0;
  }
  return count;
}

}  // namespace

int32_t lorank_profile_open(lorank_profile* profile, uint64_t profile_size,
                            const lorank_model* model, uint32_t capacity, uint32_t flags,
                            const void* saved, uint64_t saved_size,
                            const lorank_workspace* workspace, lorank_error* error) {
  LORANK_TRY(check_ranking_model(model, error));
  LORANK_TRY(require(capacity >= 1 && capacity <= max_history, "a capacity must be from 1 to 65536",
                     error));
  LORANK_TRY(require(flags <= (LORANK_OLDEST_OUT | LORANK_CARRY_OVER), "a flag is unknown", error));
  LORANK_TRY(check_buffer(profile, profile_size, LORANK_PROFILE_SIZE(model->rank, capacity),
                          buffer_alignment, error));
  SavedProfile source;
  float* scratch = nullptr;
  if (saved != nullptr) {
    LORANK_TRY(source.open(saved, saved_size, error));
    if (!source.is_of(*model)) {
      if ((flags & LORANK_CARRY_OVER) == 0)
        return fail(error, LORANK_WRONG_MODEL, "the profile is of another model id");
      LORANK_TRY(find_scratch(*model, workspace, scratch, error));
    }
    if ((flags & LORANK_OLDEST_OUT) == 0 && count_known(source, *model) > capacity)
      return refuse_full(capacity, error);
  }

  Profile& state = *new (profile) Profile{
      Profile::expected_signature, model->rank, model->id, capacity, 0, flags & LORANK_OLDEST_OUT};
  std::fill_n(state.vector(), padded(model->rank), 0.0F);
  for (uint32_t entry = 0; entry < source.count(); ++entry) {
    uint64_t key = 0;
    bool liked = false;
    const uint32_t item = source.read_entry(entry, *model, key, liked);
    if (item != LORANK_NONE) state.remember(item, key, liked);
  }
  if (scratch != nullptr) {
    fold_in(state, *model, scratch);
  } else if (saved != nullptr) {
    source.read_vector(state.vector());
  }
  return LORANK_OK;
}

int32_t lorank_profile_update(lorank_profile* profile, const lorank_model* model,
                              const uint32_t* items, uint32_t item_count, uint32_t feedback,
                              const lorank_workspace* workspace, lorank_error* error) {
  Profile* state = nullptr;
  float* scratch = nullptr;
  LORANK_TRY(open_handle(profile, state, error));
  LORANK_TRY(check_ranking_model(model, error));
  LORANK_TRY(check_profile(state, *model, error));
  LORANK_TRY(require(feedback <= LORANK_DISLIKE, "the feedback is unknown", error));
  if (item_count > 0) LORANK_TRY(require_all(error, items));
  LORANK_TRY(find_scratch(*model, workspace, scratch, error));
  for (uint32_t i = 0; i < item_count; ++i)
    LORANK_TRY(check_in_range(*model, LORANK_ITEMS, items[i], error));
  if (!state->has_room_for(items, item_count)) return refuse_full(state->capacity, error);

  for (uint32_t i = 0; i < item_count; ++i) {
    state->remember(items[i], key_of(*model, LORANK_ITEMS, items[i]), feedback == LORANK_LIKE);
  }
  fold_in(*state, *model, scratch);
  return LORANK_OK;
}

int32_t lorank_profile_explain(const lorank_profile* profile, const lorank_model* model,
                               uint32_t item, const lorank_list* list,
                               const lorank_workspace* workspace, lorank_error* error) {
  const Profile* state = nullptr;
  float* scratch = nullptr;
  LORANK_TRY(open_handle(profile, state, error));
  LORANK_TRY(check_ranking_model(model, error));
  LORANK_TRY(check_profile(state, *model, error));
  LORANK_TRY(check_in_range(*model, LORANK_ITEMS, item, error));
  LORANK_TRY(check_list(list, error));
  LORANK_TRY(find_scratch(*model, workspace, scratch, error));

  Folder folder(*model, scratch);
  Best best(*list, 0);
  const SparseRow history = state->history();
  for (uint32_t entry = 0; entry < history.size; ++entry) {
    if (history.value(entry) > 0)
      best.offer(history.columns[entry], folder.cosine(item, history.columns[entry]));
  }
  list->counts[0] = best.finish();
  return LORANK_OK;
}

int32_t lorank_profile_save(const lorank_profile* profile, void* bytes, uint64_t size,
                            uint64_t* written, lorank_error* error) {
  const Profile* state = nullptr;
  LORANK_TRY(open_handle(profile, state, error));
  LORANK_TRY(check_buffer(bytes, size, saved_size(*state), 1, error));
  save_profile(*state, bytes);
  if (written != nullptr) *written = saved_size(*state);
  return LORANK_OK;
}
