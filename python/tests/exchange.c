/* The C side of test_exchange.py.
 *
 *     exchange write MODEL    trains on made-up data and saves the model
 *     exchange learn MODEL    the same for lines of "user item seconds", with a half-life of 5 days
 *     exchange list MODEL     prints the rows of each user's best five items
 *     exchange door           takes lines of "add USER ITEM SECONDS", "learn" and "top USER
 * KEEP_SEEN"
 */
#include <stdio.h>
#include <string.h>

#include "lorank.h"

enum { USERS = 40, ITEMS = 30, EACH = 6, LENGTH = 5, WORDS = 1 << 17 };

static uint64_t state[WORDS], scratch[WORDS], image[WORDS];
static const lorank_workspace workspace = {scratch, sizeof scratch, NULL, NULL};
static lorank_error error;

static int train(const lorank_matrix* likes, const lorank_histories* histories,
                 lorank_model* model) {
  const lorank_ranker_input input = {likes, NULL, histories};
  lorank_ranker* ranker = (lorank_ranker*)state;
  lorank_ranker_options options;
  lorank_progress progress;
  return lorank_ranker_defaults(&options, sizeof options, &error) ||
         lorank_ranker_init(ranker, sizeof state, &options, &input, NULL, &workspace, &error) ||
         lorank_ranker_step(ranker, &input, LORANK_UNTIL_FINISHED, &workspace, &progress, &error) ||
         lorank_ranker_view(ranker, model, &error);
}

static int save(FILE* file, const lorank_model* model) {
  if (lorank_image_write(model, NULL, NULL, 0, &error) != LORANK_SHORT_BUFFER) return 1;
  const size_t size = (size_t)error.needed;
  return lorank_image_write(model, NULL, image, sizeof image, &error) ||
         fwrite(image, 1, size, file) != size;
}

static int write_model(FILE* file, lorank_model* model) {
  uint32_t offsets[USERS + 1] = {0};
  uint32_t columns[USERS * EACH];
  for (uint32_t entry = 0; entry < USERS * EACH; ++entry) {
    const uint32_t user = entry / EACH;
    columns[entry] = user % 13 + entry % EACH * (1 + user % 3);
    offsets[user + 1] = entry + 1;
  }
  const lorank_matrix likes = {USERS, ITEMS, USERS * EACH, offsets, columns, NULL};
  if (train(&likes, NULL, model)) return 1;
  model->seen = likes;
  return save(file, model);
}

static int learn_model(FILE* file, lorank_model* model) {
  static uint64_t memory[WORDS], arrays[WORDS];
  lorank_log* log = (lorank_log*)memory;
  const lorank_log_options room = {sizeof room, 5000, 500, 500, 5000, 0, LORANK_WORDS};
  if (lorank_log_open(log, sizeof memory, &room, NULL, 0, &error)) return 1;
  char user[32];
  char item[32];
  for (double time = 0; scanf("%31s %31s %lf", user, item, &time) == 3;) {
    const lorank_text row = {user, (uint32_t)strlen(user)};
    const lorank_text column = {item, (uint32_t)strlen(item)};
    const lorank_events event = {sizeof event, 1, &row, &column, .times = &time};
    if (lorank_log_add(log, &event, NULL, &error)) return 1;
  }
  const lorank_view_options view = {.size = sizeof view, .half_life = 5 * 86400};
  lorank_dataset data = {.size = sizeof data};
  return lorank_log_view(log, &view, &data, arrays, sizeof arrays, &error) ||
         train(&data.matrix, &data.histories, model) ||
         lorank_dataset_apply(&data, model, NULL, 0, &error) || save(file, model);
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

static int use_the_door(void) {
  static uint64_t memory[LORANK_RECOMMENDER_SIZE(5000, 500, 500, 32, 64) / 8];
  lorank_recommender* door = (lorank_recommender*)memory;
  int failed =
      lorank_recommender_open(door, sizeof memory, 5000, 500, 500, 32, 64, NULL, 0, NULL, 0);
  for (char line[128]; !failed && fgets(line, sizeof line, stdin) != NULL;) {
    char user[32], item[32], ids[LENGTH][32];
    float scores[LENGTH];
    double number = 0;
    if (sscanf(line, "add %31s %31s %lf", user, item, &number) == 3) {
      failed = lorank_recommender_add(door, user, item, number, 1);
    } else if (sscanf(line, "top %31s %lf", user, &number) == 2) {
      failed = lorank_recommender_top(door, user, number != 0, LENGTH, ids, sizeof *ids, scores);
      for (int place = 0; place < LENGTH && !failed; ++place)
        printf("%s %f\n", ids[place], scores[place]);
    } else {
      failed = lorank_recommender_learn(door, LORANK_UNTIL_FINISHED, NULL);
    }
  }
  if (failed) puts(lorank_recommender_reason(door));
  return failed;
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[1], "door") == 0) return use_the_door();
  if (argc != 3) return 2;
  const int learning = strcmp(argv[1], "learn") == 0;
  const int writing = learning || strcmp(argv[1], "write") == 0;
  FILE* file = fopen(argv[2], writing ? "wb" : "rb");
  if (file == NULL) return 2;
  lorank_model model = {.size = sizeof model};
  const int failed = (learning ? learn_model : writing ? write_model : list_items)(file, &model);
  if (failed) puts(error.reason);
  return fclose(file) != 0 || failed;
}
