/* A model's whole life on a microcontroller, with a budget of 1, from opening a log to serving. For
 * each shape of data it reports the most thousands of instructions that each kind of call took.
 * tests/examples/test_life.py holds those against the header's bounds. */
#include <string.h>

#include "board.h"
#include "lorank.h"

enum { ROWS = 1000, ITEMS = 1000, EVENTS = 10000, ID_BYTES = 8 * (ROWS + ITEMS) };
enum { RANK = 16, PAGE = 256, LIST_SIZE = 10 };

static uint64_t log_memory[LORANK_LOG_SIZE(EVENTS, ROWS, ITEMS, ID_BYTES) / 8];
static uint64_t arrays[3 * LORANK_VIEW_SIZE(EVENTS, ROWS, ITEMS, ID_BYTES) / 8];
static uint64_t state[LORANK_RANKER_STATE(RANK, ROWS, ITEMS) / 8];
static uint64_t scratch[LORANK_RANKER_SCRATCH(RANK, ROWS, ITEMS, EVENTS) / 8];
static uint64_t page_scratch[LORANK_PAGES_SCRATCH(ITEMS, ROWS) / 8];
static char page[PAGE];
static uint32_t flash[180000]; /* This stands in for flash. */

static lorank_log* const events = (lorank_log*)log_memory;
static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
static const lorank_pages new_pages = {.size = sizeof new_pages,
                                       .page_size = PAGE,
                                       .page = page,
                                       .scratch = page_scratch,
                                       .scratch_size = sizeof page_scratch,
                                       .budget = 1};
static lorank_dataset data = {.size = sizeof data};
static lorank_model trained = {.size = sizeof trained}, served = {.size = sizeof served};
static lorank_error error;

/* ---- Counting ---- */

static struct {
  const char* name;
  int32_t most;
} calls[32];
static int32_t began;

static int32_t note(const char* name, int32_t status) {
  const int32_t taken = board_thousand_instructions() - began + 1; /* Rounded up. */
  uint32_t call = 0;
  while (calls[call].name != NULL && strcmp(calls[call].name, name) != 0) ++call;
  calls[call].name = name;
  if (taken > calls[call].most) calls[call].most = taken;
  if (status != LORANK_OK) board_report(name, -status);
  return status;
}

#define TRY(name, call)                    \
  do {                                     \
    began = board_thousand_instructions(); \
    const int32_t status = (call);         \
    if (note(name, status) != 0) return 1; \
  } while (0)

/* ---- The life ---- */

static lorank_text spell(char* bytes, char letter, uint32_t number) {
  bytes[0] = letter;
  for (uint32_t place = 7; place > 0; number /= 10) bytes[place--] = (char)('0' + number % 10);
  return (lorank_text){bytes, 8};
}

static int32_t add(uint32_t row, uint32_t item, double time) {
  char bytes[2][8];
  const lorank_text ids[] = {spell(bytes[0], 'u', row), spell(bytes[1], 'i', item)};
  const lorank_events event = {
      .size = sizeof event, .count = 1, .rows = ids, .columns = ids + 1, .times = &time};
  return lorank_log_add(events, &event, NULL, &error);
}

/* Each row has its own items, near one another, and its events come in no order of time. */
static int collect(uint32_t rows, uint32_t items, uint32_t per_row) {
  const lorank_log_options room = {sizeof room,        rows * per_row,    rows,        items,
                                   8 * (rows + items), LORANK_OLDEST_OUT, LORANK_WORDS};
  uint32_t random = 1;
  TRY("log_open", lorank_log_open(events, sizeof log_memory, &room, NULL, 0, &error));
  for (uint32_t event = 0; event < rows * per_row; ++event) {
    const uint32_t row = event % rows, item = (row * 37 + event / rows * 3) % items;
    random = random * 1664525 + 1013904223;
    TRY("log_add", add(row, item, 1.7e9 + (random >> 12)));
  }
  return 0;
}

static int view(const char* first_name, lorank_view_options options) {
  options.size = sizeof options;
  options.budget = 1;
  do {
    const char* const name = data.unfinished ? "view_step" : first_name;
    TRY(name, lorank_log_view(events, &options, &data, arrays, sizeof arrays, &error));
  } while (data.unfinished);
  return 0;
}

static int train_topics(void) {
  lorank_plsa* const plsa = (lorank_plsa*)state;
  lorank_plsa_options options;
  lorank_progress progress;
  TRY("plsa_defaults", lorank_plsa_defaults(&options, sizeof options, &error));
  options.topic_count = RANK;
  options.pass_limit = 3;
  TRY("plsa_init",
      lorank_plsa_init(plsa, sizeof state, &options, &data.matrix, NULL, &workspace, &error));
  do {
    TRY("plsa_step", lorank_plsa_step(plsa, &data.matrix, 1, &workspace, &progress, &error));
  } while (!progress.finished);
  TRY("plsa_view", lorank_plsa_view(plsa, &trained, &error));
  return 0;
}

static int train(void) {
  lorank_ranker* const ranker = (lorank_ranker*)state;
  const lorank_ranker_input input = {.interactions = &data.matrix, .histories = &data.histories};
  lorank_ranker_options options;
  lorank_progress progress = {0};
  TRY("ranker_defaults", lorank_ranker_defaults(&options, sizeof options, &error));
  options.rank = RANK;
  TRY("ranker_init",
      lorank_ranker_init(ranker, sizeof state, &options, &input, NULL, &workspace, &error));
  do {
    const char* const name = progress.pass_count == 0                    ? "ranker_step_first"
                             : progress.pass_count < progress.pass_limit ? "ranker_step"
                                                                         : "ranker_step_last";
    TRY(name, lorank_ranker_step(ranker, &input, 1, &workspace, &progress, &error));
  } while (!progress.finished);
  TRY("ranker_view", lorank_ranker_view(ranker, &trained, &error));
  TRY("dataset_apply", lorank_dataset_apply(&data, &trained, NULL, 0, &error));
  return 0;
}

static int store(const lorank_pages* pages) {
  if (pages->total > sizeof flash) return 1;
  memcpy((char*)flash + pages->offset, page, pages->count);
  return 0;
}

static int save_and_reopen_log(void) {
  lorank_pages pages = new_pages;
  uint64_t size = 0;
  do {
    TRY("save_step", lorank_log_save(events, &pages, LORANK_PAGED, &size, &error) || store(&pages));
  } while (pages.unfinished);
  TRY("log_reopen", lorank_log_open(events, sizeof log_memory, NULL, flash, size, &error));
  return 0;
}

static int save_and_serve(uint32_t is_small) {
  const lorank_image_options options = {sizeof options, is_small, is_small, 0, is_small};
  lorank_pages pages = new_pages;
  do {
    const char* const name = pages.unfinished ? "image_step" : "image_first";
    TRY(name,
        lorank_image_write(&trained, &options, &pages, LORANK_PAGED, &error) || store(&pages));
  } while (pages.unfinished);

  pages = new_pages;
  do {
    pages.page = (char*)flash + pages.offset + pages.count;
    TRY("verify_step", lorank_image_verify(&pages, LORANK_PAGED, &error));
  } while (pages.unfinished);
  TRY("model_open", lorank_model_open(&served, flash, pages.total, LORANK_ISA_BEST, &error));

  uint32_t items[LIST_SIZE], count = 0;
  float scores[LIST_SIZE];
  const uint32_t user = 0;
  const lorank_histories visit = {
      1, 3, (const uint32_t[]){0, 3}, (const uint32_t[]){0, 3, 6}, NULL, NULL, 0};
  lorank_query query = {.size = sizeof query,
                        .row_count = 250,
                        .count = 1,
                        .users = is_small ? NULL : &user,
                        .histories = is_small ? &visit : NULL};
  const lorank_list list = {LIST_SIZE, items, scores, &count};
  for (; query.first_row < served.items.count; query.first_row += query.row_count) {
    TRY("model_top", lorank_model_top(&served, &query, &list, &workspace, &error));
  }
  return count != LIST_SIZE;
}

/* The next day: a new user takes an old one's place, another leaves, and the model is the start. */
static int go_on(uint32_t rows) {
  char bytes[8];
  TRY("log_make_room", add(rows, 0, 1.8e9));
  TRY("log_remove", lorank_log_remove(events, LORANK_USERS, spell(bytes, 'u', 1), &error));
  return view("view_first_warm",
              (lorank_view_options){.start = &served, .add = 1, .half_life = 1e5});
}

static int live(uint32_t rows, uint32_t items, uint32_t per_row) {
  memset(calls, 0, sizeof calls);
  board_report("rows", (int32_t)rows);
  board_report("items", (int32_t)items);
  board_report("events", (int32_t)(rows * per_row));
  if (collect(rows, items, per_row) || view("view_first", (lorank_view_options){0}) ||
      train_topics() || train() || save_and_reopen_log() || save_and_serve(1) ||
      save_and_serve(0) || go_on(rows)) {
    board_print(error.reason);
    return 1;
  }
  for (uint32_t call = 0; calls[call].name != NULL; ++call)
    board_report(calls[call].name, calls[call].most);
  return 0;
}

int main(void) { return live(200, 320, 20) || live(32, 1000, 200) || live(1000, 500, 10); }
