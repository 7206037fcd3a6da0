/* Work whose instructions `.ci/full instructions` counts: 512 entries, 256 items, rank 64. Each
 * piece runs between two calls of `mark`, which the count looks for in qemu's trace. */
#include <lorank.h>
#include <stddef.h>

enum { ROWS = 16, ROW_SIZE = 32, COLUMNS = 256, RANK = 64 };

static uint32_t offsets[ROWS + 1], columns[ROWS * ROW_SIZE], image[32768];
static uint64_t state[32768], scratch[32768];
static const lorank_matrix data = {ROWS, COLUMNS, ROWS* ROW_SIZE, offsets, columns, NULL};
static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
static lorank_progress progress;

__attribute__((noinline)) void mark(void) { __asm__ volatile("nop"); }

#define COUNTED(call) (mark(), failed |= (call), mark())

int main(void) {
  int32_t failed = 0;
  for (uint32_t entry = 0; entry < ROWS * ROW_SIZE; ++entry) {
    columns[entry] = entry % ROW_SIZE * 8 + entry / ROW_SIZE % 8;
    offsets[entry / ROW_SIZE + 1] = entry + 1;
  }

  lorank_plsa* plsa = (lorank_plsa*)state;
  lorank_plsa_options topics;
  failed |= lorank_plsa_defaults(&topics, sizeof topics, NULL);
  topics.topic_count = RANK;
  topics.accelerate = 0;
  failed |= lorank_plsa_init(plsa, sizeof state, &topics, &data, NULL, &workspace, NULL);
  /* The first step also starts the fit. */
  failed |= lorank_plsa_step(plsa, &data, LORANK_ONE_PASS, &workspace, NULL, NULL);
  COUNTED(lorank_plsa_step(plsa, &data, LORANK_ONE_PASS, &workspace, &progress, NULL));

  lorank_ranker* ranker = (lorank_ranker*)state;
  const lorank_ranker_input input = {.interactions = &data};
  lorank_ranker_options bpr;
  failed |= lorank_ranker_defaults(&bpr, sizeof bpr, NULL);
  bpr.rank = RANK;
  bpr.candidates = 1;
  failed |= lorank_ranker_init(ranker, sizeof state, &bpr, &input, NULL, &workspace, NULL);
  COUNTED(lorank_ranker_step(ranker, &input, LORANK_ONE_PASS, &workspace, &progress, NULL));

  lorank_model trained = {.size = sizeof trained}, model = trained;
  failed |= lorank_ranker_view(ranker, &trained, NULL);
  for (uint32_t int8 = 0; int8 < 2; ++int8) {
    uint32_t user = 0, items[10], count;
    float scores[10];
    const lorank_image_options options = {.size = sizeof options, .int8 = int8};
    const lorank_query query = {.size = sizeof query, .count = 1, .users = &user};
    const lorank_list list = {10, items, scores, &count};
    failed |= lorank_image_write(&trained, &options, image, sizeof image, NULL);
    failed |= lorank_model_open(&model, image, sizeof image, LORANK_ISA_BEST, NULL);
    COUNTED(lorank_model_top(&model, &query, &list, &workspace, NULL));
  }
  return failed;
}
