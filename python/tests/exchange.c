/* The C side of test_exchange.py.
 *
 *     exchange write MODEL    trains on made-up data and saves the model
 *     exchange list MODEL     prints the rows of each user's best five items
 */
#include <stdio.h>
#include <string.h>

#include "lorank.h"

enum { USERS = 40, ITEMS = 30, EACH = 6, LENGTH = 5, WORDS = 1 << 17 };

static uint64_t state[WORDS], scratch[WORDS], image[WORDS];
static const lorank_workspace workspace = {scratch, sizeof scratch, NULL, NULL};
static lorank_error error;

static int write_model(FILE* file, lorank_model* model) {
  uint32_t offsets[USERS + 1] = {0};
  uint32_t columns[USERS * EACH];
  for (uint32_t entry = 0; entry < USERS * EACH; ++entry) {
    const uint32_t user = entry / EACH;
    columns[entry] = user % 13 + entry % EACH * (1 + user % 3);
    offsets[user + 1] = entry + 1;
  }
  const lorank_matrix likes = {USERS, ITEMS, USERS * EACH, offsets, columns, NULL};
  const lorank_ranker_input input = {&likes, NULL};
  lorank_ranker* ranker = (lorank_ranker*)state;
  lorank_ranker_options options;
  lorank_progress progress;
  if (lorank_ranker_defaults(&options, sizeof options, &error) ||
      lorank_ranker_init(ranker, sizeof state, &options, &input, NULL, &workspace, &error) ||
      lorank_ranker_step(ranker, &input, LORANK_UNTIL_FINISHED, &workspace, &progress, &error) ||
      lorank_ranker_view(ranker, model, &error)) {
    return 1;
  }
  model->seen = likes;
  if (lorank_image_write(model, NULL, NULL, 0, &error) != LORANK_SHORT_BUFFER) return 1;
  const size_t size = (size_t)error.needed;
  return lorank_image_write(model, NULL, image, sizeof image, &error) ||
         fwrite(image, 1, size, file) != size;
}

static int list_items(FILE* file, lorank_model* model) {
  const size_t size = fread(image, 1, sizeof image, file);
  if (lorank_model_open(model, image, size, LORANK_ISA_BEST, &error)) return 1;
  for (uint32_t user = 0; user < model->users.count; ++user) {
    uint32_t rows[LENGTH];
    float scores[LENGTH];
    uint32_t count = 0;
    const lorank_query query = {.size = sizeof query, .count = 1, .users = &user};
    const lorank_list list = {LENGTH, rows, scores, &count};
    if (lorank_model_top(model, &query, &list, &workspace, &error)) return 1;
    for (uint32_t place = 0; place < count; ++place) printf("%u\n", (unsigned)rows[place]);
  }
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int writing = strcmp(argv[1], "write") == 0;
  FILE* file = fopen(argv[2], writing ? "wb" : "rb");
  if (file == NULL) return 2;
  lorank_model model = {.size = sizeof model};
  const int failed = writing ? write_model(file, &model) : list_items(file, &model);
  if (failed) puts(error.reason);
  return fclose(file) != 0 || failed;
}
