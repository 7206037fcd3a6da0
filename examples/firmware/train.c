/* Trains a topic model and a recommender in static memory, and serves each from its image. The
 * data has four groups of rows and columns, and the program fails unless both models find them. */
#include <stddef.h>

#include "board.h"
#include "lorank.h"

enum { ROWS = 200, COLUMNS = 320, GROUPS = 4, LIST_SIZE = 10 };

static uint32_t offsets[ROWS + 1], columns[ROWS * COLUMNS / GROUPS / 2];
static uint64_t state[64 * 1024 / 8], scratch[96 * 1024 / 8];
static uint32_t image[32 * 1024 / 4];
static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
static lorank_error error;

/* A row has about a third of the columns of its own group. */
static lorank_matrix make_data(void) {
  uint32_t random = 1, count = 0;
  for (uint32_t row = 0; row < ROWS; ++row) {
    for (uint32_t column = row % GROUPS; column < COLUMNS; column += GROUPS) {
      random = random * 1664525 + 1013904223;
      if (random < UINT32_MAX / 3) columns[count++] = column;
    }
    offsets[row + 1] = count;
  }
  return (lorank_matrix){ROWS, COLUMNS, count, offsets, columns, NULL};
}

/* Counts the items in the first row's list that are of its group. */
static int serve(const lorank_model* trained, const lorank_matrix* data, int32_t* hits) {
  const lorank_image_options options = {.size = sizeof options, .items_only = 1};
  const lorank_matrix row = {1, COLUMNS, data->offsets[1], offsets, columns, NULL};
  lorank_model model = {.size = sizeof model};
  float vector[16], scores[LIST_SIZE];
  uint32_t items[LIST_SIZE], count;
  const lorank_query query = {.size = sizeof query, .count = 1, .vectors = vector, .seen = &row};
  const lorank_list list = {LIST_SIZE, items, scores, &count};

  if (lorank_image_write(trained, &options, image, sizeof image, &error) ||
      lorank_model_open(&model, image, sizeof image, LORANK_ISA_BEST, &error) ||
      (model.kind == LORANK_PLSA
           ? lorank_model_infer(&model, &row, vector, &workspace, &error)
           : lorank_model_fold(&model, LORANK_USERS, &row, vector, &workspace, &error)) ||
      lorank_model_top(&model, &query, &list, &workspace, &error)) {
    return 1;
  }
  for (uint32_t place = 0; place < count; ++place) *hits += items[place] % GROUPS == 0;
  return 0;
}

static int train_topics(const lorank_matrix* data, lorank_model* model) {
  lorank_plsa* plsa = (lorank_plsa*)state;
  lorank_plsa_options options;
  lorank_progress progress;
  if (lorank_plsa_defaults(&options, sizeof options, &error)) return 1;
  options.topic_count = GROUPS;
  if (lorank_plsa_init(plsa, sizeof state, &options, data, NULL, &workspace, &error)) return 1;
  do { /* Short steps leave time to feed a watchdog. */
    if (lorank_plsa_step(plsa, data, 1000, &workspace, &progress, &error)) return 1;
  } while (!progress.finished);
  return lorank_plsa_view(plsa, model, &error);
}

static int train_recommender(const lorank_matrix* data, lorank_model* model) {
  lorank_ranker* ranker = (lorank_ranker*)state;
  const lorank_ranker_input input = {.interactions = data};
  lorank_ranker_options options;
  lorank_progress progress;
  if (lorank_ranker_defaults(&options, sizeof options, &error)) return 1;
  options.rank = 16;
  options.mix = LORANK_NO_MIX; /* The factors alone take two thirds of the memory. */
  return lorank_ranker_init(ranker, sizeof state, &options, &input, NULL, &workspace, &error) ||
         lorank_ranker_step(ranker, &input, LORANK_UNTIL_FINISHED, &workspace, &progress, &error) ||
         lorank_ranker_view(ranker, model, &error);
}

int main(void) {
  const lorank_matrix data = make_data();
  lorank_model model = {.size = sizeof model};
  int32_t topic_hits = 0, recommender_hits = 0;
  if (train_topics(&data, &model) || serve(&model, &data, &topic_hits) ||
      train_recommender(&data, &model) || serve(&model, &data, &recommender_hits)) {
    board_report(error.reason, error.status);
    return 1;
  }
  board_report("plsa_hits", topic_hits);
  board_report("bpr_hits", recommender_hits);
  return topic_hits != LIST_SIZE || recommender_hits != LIST_SIZE;
}
