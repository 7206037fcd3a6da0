/* Counts the instructions of a click on a full history, and of a list after 7 clicks and after 64.
 */
#include <stddef.h>

#include "board.h"
#include "lorank.h"
#include "model.h"

enum { SHORT_HISTORY = 7, HISTORY_CAPACITY = 64, LIST_SIZE = 10, TASTES = 50 };

static uint64_t profile_memory[LORANK_PROFILE_SIZE(CATALOGUE_RANK, HISTORY_CAPACITY) / 8];
static uint64_t scratch[LORANK_SERVING_SCRATCH(CATALOGUE_RANK) / 8];
static lorank_profile* const profile = (lorank_profile*)profile_memory;
static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
static lorank_model model;
static uint32_t items[LIST_SIZE], item_count;
static float scores[LIST_SIZE];

/* Each click is on another item, of one of two tastes. */
static int32_t click(void) {
  static uint32_t count;
  const uint32_t item = count / 2 * TASTES + (count % 2 == 0 ? 3 : 7);
  ++count;
  return lorank_profile_update(profile, &model, &item, 1, LORANK_LIKE, &workspace, NULL);
}

static int32_t list(void) {
  const lorank_query query = {.size = sizeof query, .count = 1, .profile = profile};
  const lorank_list best = {LIST_SIZE, items, scores, &item_count};
  return lorank_model_top(&model, &query, &best, &workspace, NULL);
}

static int32_t measure(const char* name, int32_t (*work)(void)) {
  const int32_t before = board_thousand_instructions();
  const int32_t status = work();
  board_report(name, board_thousand_instructions() - before);
  return status;
}

int main(void) {
  model.size = sizeof model;
  int32_t status = lorank_model_open(&model, catalogue, CATALOGUE_SIZE, LORANK_ISA_BEST, NULL) ||
                   lorank_profile_open(profile, sizeof profile_memory, &model, HISTORY_CAPACITY,
                                       LORANK_OLDEST_OUT, NULL, 0, NULL, NULL);
  for (int i = 0; i < SHORT_HISTORY; ++i) status = status || click();
  status = status || measure("list", list);
  for (int i = SHORT_HISTORY; i < HISTORY_CAPACITY; ++i) status = status || click();
  status = status || measure("click", click) || measure("later_list", list);
  for (uint32_t place = 0; place < item_count; ++place) {
    board_report("item", (int32_t)items[place]);
    board_report("millionths", (int32_t)(scores[place] * 1e6F));
  }
  return status;
}
