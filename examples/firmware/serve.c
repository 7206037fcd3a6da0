/* Personalises on the device, from a model in flash: a stored history, one more click, a top 10.
 * model.h is what `lorank export --int8 --items-only --c-array --name catalogue` writes. */
#include <stddef.h>

#include "board.h"
#include "lorank.h"
#include "model.h"

enum { HISTORY_CAPACITY = 64, LIST_SIZE = 10 };

static uint64_t profile_memory[LORANK_PROFILE_SIZE(CATALOGUE_RANK, HISTORY_CAPACITY) / 8];
static uint64_t scratch[LORANK_SERVING_SCRATCH(CATALOGUE_RANK) / 8];
static uint32_t items[LIST_SIZE], item_count;
static float scores[LIST_SIZE];
static lorank_model model;
static lorank_error error;

int main(void) {
  static const uint32_t history[] = {3, 53, 103, 153, 7, 57}, click = 107;
  static lorank_profile* const profile = (lorank_profile*)profile_memory;
  static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
  static const lorank_query query = {
      .size = sizeof query, .count = 1, .profile = (lorank_profile*)profile_memory};
  static const lorank_list list = {LIST_SIZE, items, scores, &item_count};

  model.size = sizeof model;
  if (lorank_model_open(&model, catalogue, CATALOGUE_SIZE, LORANK_ISA_BEST, &error) ||
      lorank_profile_open(profile, sizeof profile_memory, &model, HISTORY_CAPACITY,
                          LORANK_OLDEST_OUT, NULL, 0, NULL, &error) ||
      lorank_profile_update(profile, &model, history, 6, LORANK_LIKE, &workspace, &error) ||
      lorank_profile_update(profile, &model, &click, 1, LORANK_LIKE, &workspace, &error) ||
      lorank_model_top(&model, &query, &list, &workspace, &error)) {
    board_report(error.reason, error.status);
    return 1;
  }
  for (uint32_t place = 0; place < item_count; ++place) {
    board_report("item", (int32_t)items[place]);
    board_report("millionths", (int32_t)(scores[place] * 1e6F));
  }
  return 0;
}
