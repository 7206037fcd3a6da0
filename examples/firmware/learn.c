/* A launcher that learns which app its one owner opens next, with no workstation and no heap. The
 * log forgets the oldest uses, training goes on in short steps between uses, and a power cut loses
 * only what came after the last save. */
#include <string.h>

#include "board.h"
#include "lorank.h"
#include "owner.h"

enum {
  EVENTS = REMEMBERED_USES,
  ID_BYTES = 8 * APPS,
  RANK = 8,
  HISTORY = 128,
  STEP_BUDGET = 40000
};
enum { USES_A_MODEL = 100 };

static struct {
  uint64_t log[LORANK_LOG_SIZE(EVENTS, 1, APPS, ID_BYTES) / 8];
  uint64_t view[LORANK_VIEW_SIZE(EVENTS, 1, APPS, ID_BYTES) / 8];
  uint64_t ranker[LORANK_RANKER_STATE(RANK, 1, APPS) / 8];
  uint64_t training[LORANK_RANKER_SCRATCH(RANK, 1, APPS, EVENTS) / 8];
  uint64_t serving[LORANK_SERVING_SCRATCH(RANK) / 8];
  uint64_t profile[LORANK_PROFILE_SIZE(RANK, HISTORY) / 8];
  lorank_dataset data;
  lorank_model model; /* Its rank is 0 until there is one. */
  uint32_t new_uses;  /* Since the last view. */
  int is_training;
} ram;

static struct { /* This stands in for flash. */
  uint32_t image[APPS * 256 / 4];
  char log[LORANK_SAVED_LOG_SIZE(EVENTS, 1, APPS, ID_BYTES)];
  char profile[sizeof ram.profile];
  uint64_t log_size, profile_size;
} flash;

static lorank_log* const events = (lorank_log*)ram.log;
static lorank_ranker* const ranker = (lorank_ranker*)ram.ranker;
static lorank_profile* const latest_uses = (lorank_profile*)ram.profile;
static const lorank_ranker_input input = {.interactions = &ram.data.matrix,
                                          .histories = &ram.data.histories};
static const lorank_workspace training = {.scratch = ram.training,
                                          .scratch_size = sizeof ram.training};
static const lorank_workspace serving = {.scratch = ram.serving,
                                         .scratch_size = sizeof ram.serving};
static lorank_error error;
static int32_t model_count;

/* Each model numbers the apps afresh, so the latest uses are carried over to it by id. */
static int serve_from_flash(void) {
  return lorank_model_open(&ram.model, flash.image, sizeof flash.image, LORANK_ISA_BEST, &error) ||
         lorank_profile_open(latest_uses, sizeof ram.profile, &ram.model, HISTORY,
                             LORANK_OLDEST_OUT | LORANK_CARRY_OVER,
                             flash.profile_size > 0 ? flash.profile : NULL, flash.profile_size,
                             &serving, &error);
}

static int boot(void) {
  const lorank_log_options options = {sizeof options,    EVENTS,      1, APPS, ID_BYTES,
                                      LORANK_OLDEST_OUT, LORANK_WORDS};
  memset(&ram, 0, sizeof ram);
  ram.model.size = sizeof ram.model;
  ram.data.size = sizeof ram.data;
  if (flash.log_size == 0)
    return lorank_log_open(events, sizeof ram.log, &options, NULL, 0, &error);
  return lorank_log_open(events, sizeof ram.log, &options, flash.log, flash.log_size, &error) ||
         serve_from_flash();
}

/* The view is a copy, so events may go on arriving while the ranker trains on it. */
static int start_training(void) {
  lorank_ranker_options options;
  if (lorank_ranker_defaults(&options, sizeof options, &error)) return 1;
  options.rank = RANK;
  ram.is_training = 1;
  ram.new_uses = 0;
  return lorank_log_view(events, NULL, &ram.data, ram.view, sizeof ram.view, &error) ||
         lorank_ranker_init(ranker, sizeof ram.ranker, &options, &input, NULL, &training, &error);
}

/* All that the model knows is of one person, and it stays on their device, so `keep_rare` is set.
 */
static int save_and_serve(void) {
  const lorank_image_options options = {.size = sizeof options, .items_only = 1, .keep_rare = 1};
  lorank_model trained = {.size = sizeof trained};
  ram.is_training = 0;
  ++model_count;
  return (ram.model.rank > 0 &&
          lorank_profile_save(latest_uses, flash.profile, sizeof flash.profile, &flash.profile_size,
                              &error)) ||
         lorank_ranker_view(ranker, &trained, &error) ||
         lorank_dataset_apply(&ram.data, &trained, NULL, 0, &error) ||
         lorank_image_write(&trained, &options, flash.image, sizeof flash.image, &error) ||
         lorank_log_save(events, flash.log, sizeof flash.log, &flash.log_size, &error) ||
         serve_from_flash();
}

/* While the log is short, a few uses are worth a new model. */
static int learn_a_little(void) {
  lorank_progress progress;
  ++ram.new_uses;
  if (!ram.is_training && ram.new_uses < USES_A_MODEL && ram.new_uses < ram.data.event_count / 4)
    return 0;
  return (!ram.is_training && start_training()) ||
         lorank_ranker_step(ranker, &input, STEP_BUDGET, &training, &progress, &error) ||
         (progress.finished && save_and_serve());
}

static int is_known(lorank_text app, uint32_t* row) {
  return ram.model.rank > 0 &&
         lorank_model_find(&ram.model, LORANK_ITEMS, app, row, NULL) == LORANK_OK;
}

/* `keep_seen` asks "what next", so the owner's own apps are listed, but for the one that is open.
 */
static int offer(lorank_text open_app, const lorank_list* list) {
  uint32_t open_row;
  const lorank_query query = {.size = sizeof query,
                              .count = 1,
                              .profile = latest_uses,
                              .deny = &open_row,
                              .deny_count = (uint32_t)is_known(open_app, &open_row),
                              .keep_seen = 1};
  *list->counts = 0;
  return ram.model.rank > 0 && lorank_model_top(&ram.model, &query, list, &serving, &error);
}

/* The time gives the order. Any clock or count that outlasts a power cut will do. */
static int use(lorank_text app, double time) {
  const lorank_text owner = {"me", 2};
  const lorank_events event = {
      .size = sizeof event, .count = 1, .rows = &owner, .columns = &app, .times = &time};
  uint32_t row;
  return lorank_log_add(events, &event, NULL, &error) ||
         (is_known(app, &row) &&
          lorank_profile_update(latest_uses, &ram.model, &row, 1, LORANK_LIKE, &serving, &error));
}

int main(void) {
  enum { LIFE = 2400, POWER_CUT = 1800 };
  static const char* const rule_names[RULES] = {"most_recent_hits", "most_used_hits",
                                                "frecency_hits", "follow_counts_hits"};
  char name[] = "app-??";
  const lorank_text app = {name, sizeof name - 1};
  int32_t hits = 0, rule_hits[RULES] = {0}, models_before_cut = 0;
  int failed = boot();
  for (uint32_t time = 0; time < LIFE && !failed; ++time) {
    uint32_t offered[LIST_SIZE], count = 0, row;
    float scores[LIST_SIZE];
    const lorank_list list = {LIST_SIZE, offered, scores, &count};
    if (time == POWER_CUT) models_before_cut = model_count;
    failed = (time == POWER_CUT && boot()) || offer(app, &list);

    const uint32_t number = next_app();
    name[4] = (char)('0' + number / 10);
    name[5] = (char)('0' + number % 10);
    while (is_known(app, &row) && count-- > 0) hits += offered[count] == row;
    for (uint32_t rule = 0; rule < RULES; ++rule) rule_hits[rule] += rule_offers(rule, number);
    note_use(number);
    failed = failed || use(app, time) || learn_a_little();
  }
  if (failed) board_report(error.reason, error.status);
  board_report("uses", LIFE);
  board_report("models_before_cut", models_before_cut);
  board_report("models_after_cut", model_count - models_before_cut);
  board_report("hits", hits);
  for (uint32_t rule = 0; rule < RULES; ++rule) board_report(rule_names[rule], rule_hits[rule]);
  return failed;
}
