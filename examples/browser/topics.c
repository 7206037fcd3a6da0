/* The page's topics. The front door trains no topic model, so this keeps lorank's structs out of
 * JavaScript. An exported function returns NULL, or the reason why it failed. */
#include <lorank.h>
#include <string.h>

#define EXPORT(name) __attribute__((export_name(#name))) name
#define IMPORT(name) __attribute__((import_name(#name))) name
#define TRY(call) \
  if ((call) != LORANK_OK) return error.reason

enum { EVENTS = 200000, ROWS = 20000, COLUMNS = 30000, ID_BYTES = 400000 };
enum { LIST = 6, MOST_TOPICS = 12 };

/* The page supplies these. */
void IMPORT(show_topic)(float share);
void IMPORT(show_term)(const char* term, uint32_t size, float probability);

static uint64_t log_memory[LORANK_LOG_SIZE(EVENTS, ROWS, COLUMNS, ID_BYTES) / 8];
static uint64_t arrays[LORANK_VIEW_SIZE(EVENTS, ROWS, COLUMNS, ID_BYTES) / 8];
static uint64_t state[1 << 20], scratch[1 << 21];

static lorank_log* const documents = (lorank_log*)log_memory;
static const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
static lorank_dataset data = {.size = sizeof data};
static lorank_model model = {.size = sizeof model};
static lorank_error error;

static uint32_t rows[MOST_TOPICS * LIST], counts[MOST_TOPICS];
static float scores[MOST_TOPICS * LIST];
static const lorank_list list = {LIST, rows, scores, counts};

const char* EXPORT(empty_documents)(void) {
  const lorank_log_options options = {.size = sizeof options,
                                      .event_capacity = EVENTS,
                                      .row_capacity = ROWS,
                                      .column_capacity = COLUMNS,
                                      .id_bytes = ID_BYTES};
  TRY(lorank_log_open(documents, sizeof log_memory, &options, NULL, 0, &error));
  return NULL;
}

const char* EXPORT(add_document)(const char* id, const char* text) {
  const lorank_text row = {id, (uint32_t)strlen(id)}, words = {text, (uint32_t)strlen(text)};
  TRY(lorank_log_add_text(documents, row, words, NULL, NULL, &error));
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
