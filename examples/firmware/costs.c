/* Counts the instructions of a click on a full history, and of the lists after 7 clicks and after
 * 64. It does so for a default fit, and then with the fixed weights, under which each part of the
 * score reads as much of the history as it ever does. */
#include <stddef.h>

#include "board.h"
#include "fixed.h"
#include "lorank.h"
#include "model.h"

enum { SHORT_HISTORY = 7, HISTORY_CAPACITY = 64, LIST_SIZE = 10, TASTES = 50 };

static uint64_t profile_memory[LORANK_PROFILE_SIZE(CATALOGUE_RANK, HISTORY_CAPACITY) / 8];
static uint64_t scratch[LORANK_SERVING_SCRATCH(CATALOGUE_RANK) / 8];
static lorank_profile* const profile = (lorank_profile*)profile_memory;
static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
static lorank_model model;
static uint32_t items[LIST_SIZE], item_count, click_count, keep_seen;
static float scores[LIST_SIZE];

/* Each click is on another item, of one of two tastes. */
static int32_t click(void) {
  const uint32_t item = click_count / 2 * TASTES + (click_count % 2 == 0 ? 3 : 7);
  ++click_count;
  return lorank_profile_update(profile, &model, &item, 1, LORANK_LIKE, &workspace, NULL);
}

static int32_t list(void) {
  const lorank_query query = {
      .size = sizeof query, .count = 1, .profile = profile, .keep_seen = keep_seen};
  const lorank_list best = {LIST_SIZE, items, scores, &item_count};
  return lorank_model_top(&model, &query, &best, &workspace, NULL);
}

static int32_t measure(const char* name, int32_t (*work)(void)) {
  const int32_t before = board_thousand_instructions();
  const int32_t status = work();
  board_report(name, board_thousand_instructions() - before);
  return status;
}

static int32_t measure_lists(void) {
  int32_t status = LORANK_OK;
  for (keep_seen = 0; keep_seen < 2 && status == LORANK_OK; ++keep_seen) {
    status = measure("list", list);
    for (uint32_t place = 0; place < item_count; ++place) {
      board_report("item", (int32_t)items[place]);
      board_report("millionths", (int32_t)(scores[place] * 1e6F));
    }
  }
  return status;
}

static int32_t measure_model(const void* image, uint64_t size) {
  model.size = sizeof model;
  int32_t status = lorank_model_open(&model, image, size, LORANK_ISA_BEST, NULL) ||
                   lorank_profile_open(profile, sizeof profile_memory, &model, HISTORY_CAPACITY,
                                       LORANK_OLDEST_OUT, NULL, 0, NULL, NULL);
  if (status != LORANK_OK) return status;
  const lorank_weights* const next = &model.mix->visitor[1];
  board_report("has_links", next->latest_links + next->links + next->close_links > 0);
  board_report("has_habits", next->latest_habit + next->habit > 0);
  board_report("has_biases", next->popularity != 0 || next->trend + next->latest_trend != 0);
  for (click_count = 0; click_count < SHORT_HISTORY && status == LORANK_OK;) status = click();
  status = status || measure_lists();
  while (click_count < HISTORY_CAPACITY && status == LORANK_OK) status = click();
  return status || measure("click", click) || measure_lists();
}

int main(void) {
  return measure_model(catalogue, CATALOGUE_SIZE) || measure_model(fixed, FIXED_SIZE);
}
