/* show IMAGE [OVERLAY [PROFILE [OTHER_IMAGE]]]: prints all that saved files hold, and the lists
 * that they give. "-" stands for no overlay. The profile is carried over to the other image.
 * show --door SAVED does the same for a saved recommender.
 *
 * Nothing here folds a user in to print a score, as that may improve from release to release. */
#include <lorank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_ROWS = 24, LIST = 5, HISTORY = 8, OVERLAY_ROWS = 4 };

static lorank_error error;
static uint64_t scratch[1 << 15];
static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};

static void check(int32_t status) {
  if (status == LORANK_OK) return;
  fprintf(stderr, "%s\n", error.reason);
  exit(1);
}

static const void* read_file(const char* path, uint64_t* size) {
  enum { LARGEST_FILE = 1 << 20 };
  void* bytes = malloc(LARGEST_FILE);
  FILE* file = fopen(path, "rb");
  if (bytes == NULL || file == NULL) exit(2);
  *size = fread(bytes, 1, LARGEST_FILE, file);
  fclose(file);
  return bytes;
}

static lorank_model open_model(const char* path) {
  lorank_model model = {.size = sizeof model};
  uint64_t size;
  const void* image = read_file(path, &size);
  check(lorank_image_verify(image, size, &error));
  check(lorank_model_open(&model, image, size, LORANK_ISA_BEST, &error));
  return model;
}

/* FNV-1a. */
static uint32_t hash(uint32_t state, const void* bytes, size_t size) {
  for (size_t i = 0; i < size; ++i) state = (state ^ ((const uint8_t*)bytes)[i]) * 16777619U;
  return state;
}

static void show_list(const lorank_model* model, const char* title, lorank_query query) {
  uint32_t rows[LIST], count;
  float scores[LIST];
  query.size = sizeof query;
  query.count = 1;
  check(lorank_model_top(model, &query, &(lorank_list){LIST, rows, scores, &count}, &workspace,
                         &error));
  printf("  %s:", title);
  for (uint32_t place = 0; place < count; ++place) {
    printf(" %u ~%.5f", (unsigned)rows[place], (double)scores[place]);
  }
  puts("");
}

static void show_row(const lorank_model* model, uint32_t side, uint32_t row) {
  lorank_text id, label;
  uint32_t found = row;
  check(lorank_model_name(model, side, row, &id, &label, &error));
  if (id.size > 0) check(lorank_model_find(model, side, id, &found, &error));
  printf("%s %u '%.*s' '%.*s'\n", side == LORANK_ITEMS ? "item" : "user", (unsigned)found,
         (int)id.size, id.bytes, (int)label.size, label.bytes);
  if (side == LORANK_ITEMS) {
    show_list(model, "similar", (lorank_query){.items = &row, .metric = LORANK_COSINE});
    return;
  }
  if (model->seen.offsets != NULL && row < model->seen.row_count) {
    printf("  seen:");
    for (uint32_t entry = model->seen.offsets[row]; entry < model->seen.offsets[row + 1]; ++entry) {
      printf(" %u", (unsigned)model->seen.columns[entry]);
    }
    puts("");
  }
  show_list(model, "best", (lorank_query){.users = &row});
  if (model->mix != NULL) show_list(model, "next", (lorank_query){.users = &row, .keep_seen = 1});
}

/* What format 3 added, where a file has it. */
static void show_later_parts(const lorank_model* model) {
  const lorank_histories* histories = &model->histories;
  const size_t count = histories->event_count;
  if (model->mix != NULL) {
    printf("weights hash to %x\n", (unsigned)hash(0, model->mix, sizeof *model->mix));
  }
  if (histories->offsets != NULL) {
    uint32_t events = hash(0, histories->offsets, (histories->row_count + 1) * sizeof(uint32_t));
    events = hash(events, histories->events, count * sizeof(uint32_t));
    if (histories->values != NULL) events = hash(events, histories->values, count * sizeof(float));
    if (histories->times != NULL) events = hash(events, histories->times, count * sizeof(double));
    printf("%u events hash to %x, half-life %g\n", (unsigned)count, (unsigned)events,
           histories->half_life);
  }
  if (model->stop_words.size > 0) {
    printf("stop words hash to %x, rule %u, English %u\n",
           (unsigned)hash(0, model->stop_words.bytes, model->stop_words.size),
           (unsigned)model->tokens, (unsigned)model->keep_english);
  }
}

/* Reads until a row is refused, as an overlay's rows are not in the model's count. */
static void show_side(const lorank_model* model, uint32_t side) {
  float vector[LORANK_MAX_RANK];
  uint32_t row = 0, vectors = 0;
  for (; lorank_model_read(model, side, row, 1, vector, NULL) == LORANK_OK; ++row) {
    vectors = hash(vectors, vector, model->rank * sizeof(float));
    if (row < SHOWN_ROWS) show_row(model, side, row);
  }
  printf("%u rows, whose vectors hash to %x\n", (unsigned)row, (unsigned)vectors);
}

static void open_overlay(lorank_model* model, const char* path) {
  static uint64_t
      memory[LORANK_OVERLAY_SIZE(LORANK_MAX_RANK, OVERLAY_ROWS, OVERLAY_ROWS, OVERLAY_ROWS) / 8];
  const lorank_overlay_options options = {.size = sizeof options,
                                          .item_capacity = OVERLAY_ROWS,
                                          .user_capacity = OVERLAY_ROWS,
                                          .retired_capacity = OVERLAY_ROWS};
  uint64_t size;
  const void* saved = read_file(path, &size);
  check(lorank_overlay_open((lorank_overlay*)memory, sizeof memory, model, &options, saved, size,
                            &error));
}

static void show_set(const char* title, const lorank_list* list) {
  printf("  %s:", title);
  for (uint32_t item = 0; item < list->capacity; ++item) {
    for (uint32_t place = 0; place < *list->counts; ++place) {
      if (list->rows[place] == item) printf(" %u", (unsigned)item);
    }
  }
  puts("");
}

/* A profile keeps the newest entries that fit, so each capacity shows one more of its history. */
static void show_profile(const lorank_model* model, const char* path, uint32_t flags) {
  static uint64_t memory[LORANK_PROFILE_SIZE(LORANK_MAX_RANK, HISTORY) / 8];
  lorank_profile* profile = (lorank_profile*)memory;
  uint32_t rows[SHOWN_ROWS], count;
  float scores[SHOWN_ROWS];
  const lorank_list list = {SHOWN_ROWS, rows, scores, &count};
  const lorank_query query = {.size = sizeof query, .count = 1, .profile = profile};
  uint64_t size;
  const void* saved = read_file(path, &size);
  for (uint32_t capacity = 1; capacity <= HISTORY; ++capacity) {
    printf("profile of %u\n", (unsigned)capacity);
    check(lorank_profile_open(profile, sizeof memory, model, capacity, LORANK_OLDEST_OUT | flags,
                              saved, size, &workspace, &error));
    check(lorank_model_explain(model, &query, 0, &list, &workspace, &error));
    show_set("liked", &list);
    check(lorank_model_top(model, &query, &list, &workspace, &error));
    show_set("offered", &list);
  }
  if (flags == 0) show_list(model, "best, by the saved vector", query);
}

/* Its users are u0, u1 and so on. */
static void show_recommender(const char* path) {
  enum { EVENTS = 400, USERS = 10, ITEMS = 40, ID_SIZE = 16, RANK = 3 };
  static uint64_t memory[LORANK_RECOMMENDER_SIZE(EVENTS, USERS, ITEMS, ID_SIZE, RANK) / 8];
  lorank_recommender* door = (lorank_recommender*)memory;
  uint64_t size;
  const void* saved = read_file(path, &size);
  check(lorank_recommender_open(door, sizeof memory, EVENTS, USERS, ITEMS, ID_SIZE, RANK, NULL, 0,
                                saved, size));
  for (uint32_t question = 0; question < 2 * USERS; ++question) {
    const char user[] = {'u', (char)('0' + question / 2), '\0'};
    char ids[LIST][ID_SIZE];
    float scores[LIST];
    check(lorank_recommender_top(door, user, question % 2, LIST, ids, ID_SIZE, scores));
    printf("%s %s:", user, question % 2 ? "next" : "best");
    for (uint32_t place = 0; place < LIST && ids[place][0] != '\0'; ++place) {
      printf(" '%s' ~%.5f", ids[place], (double)scores[place]);
    }
    puts("");
  }
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  if (argc == 3 && strcmp(argv[1], "--door") == 0) {
    show_recommender(argv[2]);
    return 0;
  }
  lorank_model model = open_model(argv[1]);
  if (argc > 2 && strcmp(argv[2], "-") != 0) open_overlay(&model, argv[2]);
  if (argc > 4) {
    model = open_model(argv[4]);
    show_profile(&model, argv[3], LORANK_CARRY_OVER);
  } else if (argc > 3) {
    show_profile(&model, argv[3], 0);
  } else {
    printf("kind %u, rank %u, popularity hashes to %x\n", (unsigned)model.kind,
           (unsigned)model.rank,
           (unsigned)hash(0, model.popularity, model.items.count * sizeof(float)));
    show_later_parts(&model);
    show_side(&model, LORANK_ITEMS);
    show_side(&model, LORANK_USERS);
  }
  return 0;
}
