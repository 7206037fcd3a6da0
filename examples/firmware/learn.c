/* A launcher that learns which app comes next, with no workstation and no heap. Each use of an app
 * is an event in a session. The log forgets the oldest, training goes on in short steps between
 * uses, and a power cut loses only what came after the last save. */
#include <string.h>

#include "board.h"
#include "lorank.h"

enum { EVENTS = 1000, SESSIONS = 200, APPS = 48, ID_BYTES = 2400, RANK = 8 };
enum { USES = 6, LIST_SIZE = 4, STEP_BUDGET = 500 };

static struct {
  uint64_t log[LORANK_LOG_SIZE(EVENTS, SESSIONS, APPS, ID_BYTES) / 8];
  uint64_t view[LORANK_VIEW_SIZE(EVENTS, SESSIONS, APPS, ID_BYTES) / 8];
  uint64_t ranker[LORANK_RANKER_STATE(RANK, SESSIONS, APPS) / 8];
  uint64_t training[LORANK_RANKER_SCRATCH(RANK, SESSIONS, APPS, EVENTS) / 8];
  uint64_t serving[LORANK_SERVING_SCRATCH(RANK) / 8];
  uint64_t profile[LORANK_PROFILE_SIZE(RANK, USES) / 8];
  lorank_dataset data;
  lorank_progress progress;
  lorank_model model; /* Its rank is 0 until there is one. */
  int is_training;
} ram;

static struct { /* This stands in for flash. */
  uint32_t image[8 * 1024 / 4];
  char log[LORANK_SAVED_LOG_SIZE(EVENTS, SESSIONS, APPS, ID_BYTES)];
  uint64_t log_size;
} flash;

static lorank_log* const events = (lorank_log*)ram.log;
static lorank_ranker* const ranker = (lorank_ranker*)ram.ranker;
static lorank_profile* const session = (lorank_profile*)ram.profile;
static const lorank_ranker_input input = {.interactions = &ram.data.matrix};
static const lorank_workspace training = {.scratch = ram.training,
                                          .scratch_size = sizeof ram.training};
static const lorank_workspace serving = {.scratch = ram.serving,
                                         .scratch_size = sizeof ram.serving};
static lorank_error error;
static int32_t model_count;

static int boot(void) {
  const lorank_log_options options = {sizeof options,    EVENTS,      SESSIONS, APPS, ID_BYTES,
                                      LORANK_OLDEST_OUT, LORANK_WORDS};
  memset(&ram, 0, sizeof ram);
  ram.model.size = sizeof ram.model;
  ram.data.size = sizeof ram.data;
  if (flash.log_size == 0)
    return lorank_log_open(events, sizeof ram.log, &options, NULL, 0, &error);
  return lorank_log_open(events, sizeof ram.log, &options, flash.log, flash.log_size, &error) ||
         lorank_model_open(&ram.model, flash.image, sizeof flash.image, LORANK_ISA_BEST, &error);
}

/* The view is a copy, so events may go on arriving while the ranker trains on it. */
static int start_training(void) {
  lorank_ranker_options options;
  if (lorank_ranker_defaults(&options, sizeof options, &error)) return 1;
  options.rank = RANK;
  ram.is_training = 1;
  ram.progress.finished = 0;
  return lorank_log_view(events, NULL, &ram.data, ram.view, sizeof ram.view, &error) ||
         lorank_ranker_init(ranker, sizeof ram.ranker, &options, &input, NULL, &training, &error);
}

static int save_and_serve(void) {
  const lorank_image_options options = {.size = sizeof options, .items_only = 1, .keep_rare = 1};
  lorank_model trained = {.size = sizeof trained};
  ram.is_training = 0;
  ++model_count;
  return lorank_ranker_view(ranker, &trained, &error) ||
         lorank_dataset_apply(&ram.data, &trained, NULL, 0, &error) ||
         lorank_image_write(&trained, &options, flash.image, sizeof flash.image, &error) ||
         lorank_log_save(events, flash.log, sizeof flash.log, &flash.log_size, &error) ||
         lorank_model_open(&ram.model, flash.image, sizeof flash.image, LORANK_ISA_BEST, &error);
}

/* Models change only between sessions. */
static int start_session(void) {
  if (ram.is_training && ram.progress.finished && save_and_serve()) return 1;
  return ram.model.rank > 0 && lorank_profile_open(session, sizeof ram.profile, &ram.model, USES, 0,
                                                   NULL, 0, NULL, &error);
}

/* Counts a hit if the app was on offer, and then learns from its use. */
static int use(lorank_text session_id, lorank_text app, int32_t* hits) {
  const lorank_events event = {
      .size = sizeof event, .count = 1, .rows = &session_id, .columns = &app};
  const lorank_query query = {.size = sizeof query, .count = 1, .profile = session, .keep_seen = 1};
  uint32_t row, offered[LIST_SIZE], count;
  float scores[LIST_SIZE];
  const lorank_list list = {LIST_SIZE, offered, scores, &count};
  if (ram.model.rank > 0 &&
      lorank_model_find(&ram.model, LORANK_ITEMS, app, &row, NULL) == LORANK_OK) {
    if (lorank_model_top(&ram.model, &query, &list, &serving, &error) ||
        lorank_profile_update(session, &ram.model, &row, 1, LORANK_LIKE, &serving, &error)) {
      return 1;
    }
    while (count-- > 0) *hits += offered[count] == row;
  }
  return lorank_log_add(events, &event, NULL, &error) || (!ram.is_training && start_training()) ||
         lorank_ranker_step(ranker, &input, STEP_BUDGET, &training, &ram.progress, &error);
}

/* ---- A made-up owner, and the list of their most used apps to compare with ---- */

/* It favours low numbers. */
static uint32_t draw(uint32_t count) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (state >> 24) * (state >> 24) * count >> 16;
}

static int is_most_used(uint32_t app) {
  static uint32_t uses[APPS];
  uint32_t above = 0;
  for (uint32_t other = 0; other < APPS; ++other) above += uses[other] >= uses[app] && other != app;
  ++uses[app];
  return above < LIST_SIZE;
}

int main(void) {
  enum { LIFE = 600, POWER_CUT = 400, HABITS = 8 };
  int32_t hits = 0, most_used_hits = 0, models_before_cut = 0;
  int failed = boot();
  for (uint32_t number = 0; number < LIFE && !failed; ++number) {
    const char id[] = {'v', 'i', 's', 'i', 't', '-', 'a' + number / 26, 'a' + number % 26};
    const uint32_t habit = draw(HABITS); /* Each has six apps of its own. */
    if (number == POWER_CUT) models_before_cut = model_count;
    failed = (number == POWER_CUT && boot()) || start_session();
    for (uint32_t turn = 0; turn < USES && !failed; ++turn) {
      const uint32_t app = draw(10) < 9 ? habit + HABITS * draw(APPS / HABITS) : draw(APPS);
      const char name[] = {'a', 'p', 'p', '-', '0' + app / 10, '0' + app % 10};
      most_used_hits += is_most_used(app);
      failed = use((lorank_text){id, sizeof id}, (lorank_text){name, sizeof name}, &hits);
    }
  }
  if (failed) board_report(error.reason, error.status);
  board_report("uses", LIFE * USES);
  board_report("models_before_cut", models_before_cut);
  board_report("models_after_cut", model_count - models_before_cut);
  board_report("hits", hits);
  board_report("most_used_hits", most_used_hits);
  return failed || hits <= most_used_hits;
}
