/* The WebAssembly module of the page. It keeps lorank's structs on this side, so that JavaScript
 * passes only numbers and text. An exported function returns NULL, or the reason why it failed. */
#include <lorank.h>
#include <stddef.h>

#define EXPORT(name) __attribute__((export_name(#name))) name
#define IMPORT(name) __attribute__((import_name(#name))) name
#define TRY(call) \
  if ((call) != LORANK_OK) return error.reason

enum { EVENTS = 200000, ROWS = 20000, COLUMNS = 30000, ID_BYTES = 400000 };
enum { RANK = 8, HISTORY = 64, LIST = 6, MOST_TOPICS = 12 };

/* The page supplies these. */
void IMPORT(show_item)(const char* id, uint32_t id_size, const char* liked, uint32_t liked_size);
void IMPORT(show_topic)(float share);
void IMPORT(show_term)(const char* term, uint32_t size, float probability);

/* All of the module's memory. The shop and the text each have a log, and share the rest. */
static uint64_t logs[2][LORANK_LOG_SIZE(EVENTS, ROWS, COLUMNS, ID_BYTES) / 8];
static uint64_t arrays[LORANK_VIEW_SIZE(EVENTS, ROWS, COLUMNS, ID_BYTES) / 8];
static uint64_t state[1 << 20], scratch[1 << 21];
static uint64_t profile_memory[LORANK_PROFILE_SIZE(RANK, HISTORY) / 8];

static lorank_log* const shop = (lorank_log*)logs[0];
static lorank_log* const documents = (lorank_log*)logs[1];
static lorank_profile* const visitor = (lorank_profile*)profile_memory;
static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
static lorank_dataset data = {.size = sizeof data};
static lorank_model model = {.size = sizeof model};
static lorank_error error;

static uint32_t rows[MOST_TOPICS * LIST], counts[MOST_TOPICS];
static float scores[MOST_TOPICS * LIST];
static const lorank_list list = {LIST, rows, scores, counts};

static const char* empty(lorank_log* log) {
  const lorank_log_options options = {.size = sizeof options,
                                      .event_capacity = EVENTS,
                                      .row_capacity = ROWS,
                                      .column_capacity = COLUMNS,
                                      .id_bytes = ID_BYTES};
  TRY(lorank_log_open(log, sizeof logs[0], &options, NULL, 0, &error));
  return NULL;
}

/* ---- The shop ---- */

const char* EXPORT(empty_shop)(void) { return empty(shop); }

const char* EXPORT(add_like)(const char* user, uint32_t user_size, const char* item,
                             uint32_t item_size, double time) {
  const lorank_text row = {user, user_size}, column = {item, item_size};
  const lorank_events events = {
      .size = sizeof events, .count = 1, .rows = &row, .columns = &column, .times = &time};
  TRY(lorank_log_add(shop, &events, NULL, &error));
  return NULL;
}

/* Learns from the whole log, in place of any topic model, and starts a visitor with no clicks. */
const char* EXPORT(train_shop)(void) {
  lorank_ranker* ranker = (lorank_ranker*)state;
  const lorank_ranker_input input = {.interactions = &data.matrix, .histories = &data.histories};
  lorank_ranker_options options;
  TRY(lorank_log_view(shop, NULL, &data, arrays, sizeof arrays, &error));
  TRY(lorank_ranker_defaults(&options, sizeof options, &error));
  options.rank = RANK;
  TRY(lorank_ranker_init(ranker, sizeof state, &options, &input, NULL, &workspace, &error));
  TRY(lorank_ranker_step(ranker, &input, LORANK_UNTIL_FINISHED, &workspace, NULL, &error));
  TRY(lorank_ranker_view(ranker, &model, &error));
  TRY(lorank_dataset_apply(&data, &model, NULL, 0, &error));
  TRY(lorank_profile_open(visitor, sizeof profile_memory, &model, HISTORY, LORANK_OLDEST_OUT, NULL,
                          0, NULL, &error));
  return NULL;
}

/* The visitor's clicks come oldest first, and each counts at once. */
const char* EXPORT(click)(const char* id, uint32_t id_size) {
  uint32_t item;
  TRY(lorank_model_find(&model, LORANK_ITEMS, (lorank_text){id, id_size}, &item, &error));
  TRY(lorank_profile_update(visitor, &model, &item, 1, LORANK_LIKE, &workspace, &error));
  return NULL;
}

/* Shows the visitor's list. Before any click, it is what has been popular of late. */
const char* EXPORT(recommend)(void) {
  const lorank_query query = {.size = sizeof query, .count = 1, .profile = visitor};
  TRY(lorank_model_top(&model, &query, &list, &workspace, &error));

  for (uint32_t place = 0; place < counts[0]; ++place) {
    uint32_t cause, found;
    float amount;
    const lorank_list because = {1, &cause, &amount, &found};
    lorank_text id, liked = {"", 0};
    TRY(lorank_model_name(&model, LORANK_ITEMS, rows[place], &id, NULL, &error));
    TRY(lorank_model_explain(&model, &query, rows[place], &because, &workspace, &error));
    if (found > 0) TRY(lorank_model_name(&model, LORANK_ITEMS, cause, &liked, NULL, &error));
    show_item(id.bytes, id.size, liked.bytes, liked.size);
  }
  return NULL;
}

/* ---- The text ---- */

const char* EXPORT(empty_documents)(void) { return empty(documents); }

const char* EXPORT(add_document)(const char* id, uint32_t id_size, const char* text,
                                 uint32_t text_size) {
  TRY(lorank_log_add_text(documents, (lorank_text){id, id_size}, (lorank_text){text, text_size},
                          NULL, NULL, &error));
  return NULL;
}

static const char* train_topics(uint32_t topic_count) {
  lorank_plsa* plsa = (lorank_plsa*)state;
  lorank_plsa_options options;
  TRY(lorank_log_view(documents, NULL, &data, arrays, sizeof arrays, &error));
  if (data.matrix.entry_count == 0) return "the text has too few words that recur";
  TRY(lorank_plsa_defaults(&options, sizeof options, &error));
  options.topic_count = topic_count;
  TRY(lorank_plsa_init(plsa, sizeof state, &options, &data.matrix, NULL, &workspace, &error));
  TRY(lorank_plsa_step(plsa, &data.matrix, LORANK_UNTIL_FINISHED, &workspace, NULL, &error));
  TRY(lorank_plsa_view(plsa, &model, &error));
  model.items.ids = data.column_ids;
  return NULL;
}

/* Shows each topic's share of the words, and then its most telling terms. */
const char* EXPORT(find_topics)(uint32_t topic_count) {
  const char* reason =
      topic_count > MOST_TOPICS ? "that is too many topics" : train_topics(topic_count);
  if (reason != NULL) return reason;

  float sizes[MOST_TOPICS];
  const lorank_topic_summary summary = {.size = sizeof summary, .sizes = sizes, .terms = &list};
  TRY(lorank_model_summarise(&model, NULL, &summary, &workspace, &error));
  for (uint32_t topic = 0; topic < topic_count; ++topic) {
    show_topic(sizes[topic]);
    for (uint32_t place = topic * LIST; place < topic * LIST + counts[topic]; ++place) {
      lorank_text term;
      TRY(lorank_model_name(&model, LORANK_ITEMS, rows[place], &term, NULL, &error));
      show_term(term.bytes, term.size, scores[place]);
    }
  }
  return NULL;
}
