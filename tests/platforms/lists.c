/* Prints lists that must be the same on every system, and fails if a known answer is wrong. It uses
 * only calls that the first release had. */
#include <lorank.h>
#include <stdio.h>
#include <stdlib.h>

enum { USERS = 60, ITEMS = 200, GROUPS = 4, LIST = 5, SHOWN_USERS = 12 };

static uint64_t state[1 << 16], scratch[1 << 16], image[1 << 14];
static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
static lorank_error error;

static void check(int32_t status) {
  if (status == LORANK_OK) return;
  puts(error.reason);
  exit(1);
}

/* Lists the first users in one call, from an image, and returns the best item of the first. */
static uint32_t show(const char* title, const lorank_model* source, uint32_t int8, uint32_t count) {
  uint32_t users[SHOWN_USERS], items[SHOWN_USERS * LIST], counts[SHOWN_USERS];
  float scores[SHOWN_USERS * LIST];
  const lorank_image_options options = {.size = sizeof options, .int8 = int8};
  const lorank_query query = {.size = sizeof query, .count = count, .users = users};
  lorank_model model = {.size = sizeof model};
  for (uint32_t user = 0; user < count; ++user) users[user] = user;
  check(lorank_image_write(source, &options, image, sizeof image, &error));
  check(lorank_model_open(&model, image, sizeof image, LORANK_ISA_BEST, &error));
  check(lorank_model_top(&model, &query, &(lorank_list){LIST, items, scores, counts}, &workspace,
                         &error));
  printf("%s:", title);
  for (uint32_t place = 0; place < count * LIST; ++place) printf(" %u", (unsigned)items[place]);
  puts("");
  return items[0];
}

/* Candidates are marked in words of 64 bits, and `long` has only 32 on Windows. */
static int the_last_of_64_rising_items_is_best(void) {
  float rows[64];
  for (uint32_t item = 0; item < 64; ++item) rows[item] = (float)(item + 1);
  const lorank_model model = {.size = sizeof model,
                              .kind = LORANK_BPR,
                              .rank = 1,
                              .items = {.count = 64, .stride = 1, .rows = rows},
                              .users = {.count = SHOWN_USERS, .stride = 1, .rows = rows}};
  return show("rising", &model, 0, 1) == 63 && show("rising, int8", &model, 1, 1) == 63 &&
         show("rising, a batch", &model, 0, SHOWN_USERS) == 63;
}

static lorank_matrix make_data(void) {
  static uint32_t offsets[USERS + 1], items[USERS * ITEMS / GROUPS];
  uint32_t random = 1, count = 0;
  for (uint32_t user = 0; user < USERS; ++user) {
    for (uint32_t item = user % GROUPS; item < ITEMS; item += GROUPS) {
      random = random * 1664525 + 1013904223;
      if (random < UINT32_MAX / 3) items[count++] = item;
    }
    offsets[user + 1] = count;
  }
  return (lorank_matrix){USERS, ITEMS, count, offsets, items, NULL};
}

int main(void) {
  const lorank_matrix data = make_data();
  const lorank_ranker_input input = {.interactions = &data};
  lorank_ranker* ranker = (lorank_ranker*)state;
  lorank_ranker_options options;
  lorank_model model = {.size = sizeof model};
  check(lorank_ranker_defaults(&options, sizeof options, &error));
  options.rank = 16;
  check(lorank_ranker_init(ranker, sizeof state, &options, &input, NULL, &workspace, &error));
  check(lorank_ranker_step(ranker, &input, LORANK_UNTIL_FINISHED, &workspace, NULL, &error));
  check(lorank_ranker_view(ranker, &model, &error));
  show("trained", &model, 0, SHOWN_USERS);
  show("trained, int8", &model, 1, SHOWN_USERS);
  return !the_last_of_64_rising_items_is_best();
}
