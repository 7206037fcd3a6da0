/* lorank: low-rank topic models and recommenders inside the caller's memory.
 *
 * This header is the reference manual of the C99 ABI. It starts with the front door, which has its
 * own simple rules for sizes, errors and threads. These hold for the calls behind it.
 *
 * Memory   The library never allocates, prints, aborts or starts a thread. An object lives in a
 *          buffer of yours, aligned to 8 bytes, and ends when you reuse the buffer. It holds
 *          offsets, not pointers, so memcpy moves it. Input is borrowed and never changed, so a
 *          state, scratch or image must not overlap it. One that overlaps a model, or a job's data,
 *          is refused.
 *
 * Sizes    A job with a `_measure` call reports its sizes there. Any other call, given a buffer
 *          that is too short or NULL, returns LORANK_SHORT_BUFFER with the size in
 *          `error->needed`, so call it once with no buffer to measure it. No size depends on the
 *          instruction set.
 *
 * Errors   A call returns LORANK_OK or a status, and explains a status in `error`, which may be
 *          NULL. A refused call changes nothing.
 *
 * Options  A struct that starts with `size` may grow at its end in a later release. Fill it with
 *          its `_defaults` call or, if it has none, zero it. Leave `size` at its sizeof.
 *
 * Threads  Calls that take a const object may run at once, each with its own scratch. The same
 *          seed, data and instruction set give the same bits, whatever the executor and budget.
 */
#ifndef LORANK_H
#define LORANK_H

#include <stdint.h>

/* The release of this header. lorank_library_describe gives that of the library. */
#define LORANK_VERSION_MAJOR 0
#define LORANK_VERSION_MINOR 3
#define LORANK_VERSION_PATCH 0
#define LORANK_VERSION_AT_LEAST(major, minor) \
  (1000 * LORANK_VERSION_MAJOR + LORANK_VERSION_MINOR >= 1000 * (major) + (minor))

#if defined(LORANK_API) /* The build has its own. */
#elif defined(LORANK_BUILDING_DLL)
#define LORANK_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
/* Inlined under -flto, one call's stack would stay in use during the others. */
#define LORANK_API __attribute__((visibility("default"), noinline))
#else
#define LORANK_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The front door: a recommender (docs/c-api.md) -------------------------------------------
 *
 *     static uint64_t memory[LORANK_RECOMMENDER_SIZE(1000, 20, 50, 16, 8) / 8];
 *     lorank_recommender* shop = (lorank_recommender*)memory;
 *     char best[3][16];
 *     lorank_recommender_open(shop, sizeof memory, 1000, 20, 50, 16, 8, NULL, 0, NULL, 0);
 *     lorank_recommender_add(shop, "ann", "tent", now, 1);
 *     lorank_recommender_learn(shop, LORANK_UNTIL_FINISHED, NULL);
 *     lorank_recommender_top(shop, "ann", 0, 3, best, sizeof *best, NULL);
 *
 * These calls are all that most programs need, and take no struct. An id is a string that ends in a
 * NUL. A call returns 0, or a status that lorank_recommender_reason explains. One recommender takes
 * one call at a time. */

typedef struct lorank_recommender lorank_recommender;

/* The bytes to hold the latest `events` events, of up to that many users and items, and to learn
 * vectors of that rank from them. `id_size` counts the longest id and its NUL. With rank 0 there is
 * no room to learn. For an image of a rank above 64, add 32 times its rank. The macro
 * LORANK_RECOMMENDER_SIZE gives the same number, and LORANK_SAVED_RECOMMENDER_SIZE the most that a
 * save takes. */
LORANK_API uint64_t lorank_recommender_size(uint32_t events, uint32_t users, uint32_t items,
                                            uint32_t id_size, uint32_t rank);

/* Starts a recommender in a buffer that is aligned to 8 bytes. `image` is NULL, or a model that was
 * trained elsewhere, which is used in place. Its users and items need no room until they have an
 * event. `saved` is NULL, or what lorank_recommender_save wrote, with any image or none and with
 * any capacities that it fits in. Other bytes may follow it. A save that is cut short or damaged
 * gives LORANK_CORRUPT. After a refusal, the buffer holds only the reason. */
LORANK_API int32_t lorank_recommender_open(lorank_recommender* recommender, uint64_t size,
                                           uint32_t events, uint32_t users, uint32_t items,
                                           uint32_t id_size, uint32_t rank, const void* image,
                                           uint64_t image_size, const void* saved,
                                           uint64_t saved_size);

/* Adds an event, which counts in the next list. The time is in any one unit, or is NaN in all
 * events. A user's events of one time are a basket. A value above 0 is a like, and 0 keeps the item
 * out of that user's lists until they like it. The oldest event makes room, as does the user or
 * item that has gone longest without one. */
LORANK_API int32_t lorank_recommender_add(lorank_recommender* recommender, const char* user,
                                          const char* item, double time, float value);

/* Takes one step towards a model of all the events, while the last model serves. The budget counts
 * events and rows, or is LORANK_UNTIL_FINISHED. A budget of 0 takes one whole stage or epoch.
 * `finished`, which may be NULL, receives 1 if nothing is left to learn. Only this call links a
 * trainer. */
LORANK_API int32_t lorank_recommender_learn(lorank_recommender* recommender, uint64_t budget,
                                            uint32_t* finished);

/* Lists the best items that a user has not had or, with `keep_seen`, those that are likeliest to
 * come next. An unknown user, or NULL, gets the popular ones. `ids` has `count` places of `id_size`
 * bytes, and `scores` is NULL or has as many floats. Unused places have an empty id. The count may
 * pass the capacity for items by 100. */
LORANK_API int32_t lorank_recommender_top(lorank_recommender* recommender, const char* user,
                                          uint32_t keep_seen, uint32_t count, void* ids,
                                          uint32_t id_size, float* scores);

/* Erases a user's events (`item` is NULL), an item's (`user` is NULL), or a user's of one item. No
 * later save has them, their ids, or a model that learnt from them. The image never changes: if it
 * has that user, or that event, the call erases the rest and then gives LORANK_WRONG_MODEL. */
LORANK_API int32_t lorank_recommender_forget(lorank_recommender* recommender, const char* user,
                                             const char* item);

/* Writes up to `size` bytes of the events and the learnt model, from `offset` on. They are the same
 * on every target. `total`, which may be NULL, receives the whole length. Start at offset 0, and
 * again if a call is refused because an event or a model has come between two pages. */
LORANK_API int32_t lorank_recommender_save(lorank_recommender* recommender, uint64_t offset,
                                           void* bytes, uint64_t size, uint64_t* total);

/* Why the last refused call was refused, in one English sentence. */
LORANK_API const char* lorank_recommender_reason(const lorank_recommender* recommender);

/* The share of each topic in a text, which is UTF-8 and ends in a NUL. The image is of a model of
 * text with `topic_count` topics. `memory` is aligned to 8 bytes and has LORANK_TEXT_TOPICS_SIZE.
 * After a status it holds the reason, if it has 112 bytes and overlaps no input. */
LORANK_API int32_t lorank_text_topics(const void* image, uint64_t image_size, const char* text,
                                      float* mixture, uint32_t topic_count, void* memory,
                                      uint64_t memory_size);

#define LORANK_TEXT_TOPICS_SIZE(topics, bytes) \
  (LORANK_SERVING_SCRATCH(topics) + LORANK_COUNT_SIZE(1, ((bytes) + 1u) / 2u * 2u))

/* ---- Statuses and limits ------------------------------------------------------------------- */

enum {
  LORANK_OK = 0,
  LORANK_BAD_ARGUMENT = 1,   /* A null or misaligned pointer, or an option out of range. */
  LORANK_BAD_MATRIX = 2,     /* `index` is the row at fault. */
  LORANK_SHAPE_MISMATCH = 3, /* The reason gives both shapes. */
  LORANK_SHORT_BUFFER = 4,   /* `needed` is the size that would do. */
  LORANK_TOO_LARGE = 5,      /* Past a limit below, or a size that overflows this machine's. */
  LORANK_UNSUPPORTED = 6,    /* An instruction set or a format version that is not available. */
  LORANK_DIVERGED = 7,       /* Training left the finite numbers. Lower the step size. */
  LORANK_CORRUPT = 8,        /* An image or saved state is damaged. */
  LORANK_WRONG_MODEL = 9,    /* Another kind of model, or state saved against another model id. */
  LORANK_FULL = 10,          /* No capacity is left. */
  LORANK_NOT_FOUND = 11      /* No row has that id. */
};

typedef struct lorank_error {
  int32_t status;
  uint32_t index;   /* The row or element at fault, or LORANK_NONE. */
  uint64_t needed;  /* Bytes, after LORANK_SHORT_BUFFER. */
  char reason[112]; /* One English sentence, NUL-terminated. Rows count from 0. */
} lorank_error;

#define LORANK_NONE 0xFFFFFFFFu /* No index; -1 when read as an int32_t. */
#define LORANK_MAX_RANK 1024u
#define LORANK_MAX_ROWS 0x10000000u /* Of a matrix, and its columns too: 2^28. */
#define LORANK_MAX_ENTRIES 0x7FFFFFFFu
#define LORANK_MAX_VALUE 1e15f /* Of a count, a weight or a factor. */
#define LORANK_MAX_BLOCKS 64u
#define LORANK_MAX_CLUSTERS 256u
#define LORANK_MAX_NEIGHBOURS 4096u
#define LORANK_FORMAT_VERSION 3u /* Of images and saved state. Earlier versions are read too. */

/* ---- Instruction sets ---------------------------------------------------------------------- */

enum {
  LORANK_ISA_BEST = 0, /* The fastest that this CPU runs. */
  LORANK_ISA_SCALAR = 1,
  LORANK_ISA_SSE2 = 2,
  LORANK_ISA_SSE4 = 3,
  LORANK_ISA_AVX2 = 4,
  LORANK_ISA_AVX512 = 5,
  LORANK_ISA_NEON = 6,
  LORANK_ISA_SVE = 7,
  LORANK_ISA_RVV = 8,
  LORANK_ISA_WASM = 9,
  LORANK_ISA_HELIUM = 10
};

typedef struct lorank_library {
  const char* version;
  const char* back_end;    /* "highway", "xsimd" or "plain". */
  uint32_t format_version; /* Of the images that this library writes. */
  uint32_t isa_count;
  uint32_t isas[8]; /* Those that are built in and that this CPU runs, fastest first. */
  const char* isa_names[8];
} lorank_library;

LORANK_API int32_t lorank_library_describe(lorank_library* library, lorank_error* error);

/* ---- Matrices ------------------------------------------------------------------------------ */

/* Compressed sparse rows: row r holds the entries from offsets[r] up to offsets[r + 1]. Rows are
 * users or documents, columns are items or terms. Within a row the columns rise strictly. Values
 * are finite and not negative, and a stored zero is the same as no entry. */
typedef struct lorank_matrix {
  uint32_t row_count;
  uint32_t column_count;
  uint32_t entry_count;
  const uint32_t* offsets; /* row_count + 1 of them, from 0 to entry_count. */
  const uint32_t* columns;
  const float* values; /* NULL: every entry is 1. */
} lorank_matrix;

/* What each user did, in order: row r has the events from offsets[r] up to offsets[r + 1], oldest
 * first. An item may come again. Events that happened together are a basket. If most rows start at
 * one time and there is no half-life, times are taken for each row's own count of steps. */
typedef struct lorank_histories {
  uint32_t row_count;
  uint32_t event_count;
  const uint32_t* offsets; /* row_count + 1 of them, from 0 to event_count. NULL: there are none. */
  const uint32_t* events;  /* Each is an item, plus LORANK_SAME_BASKET if it came with the last. */
  const float* values;     /* NULL: all 1. Above 0 is liked, 0 only seen, and below 0 disliked. */
  const double* times;     /* NULL, or on a clock that all rows share, which gives the trend. */
  double half_life;        /* Of the trend, in the unit of the times. 0: it follows the data. */
} lorank_histories;

enum { LORANK_SAME_BASKET = 0x40000000 };

enum {
  LORANK_SPLIT_ENTRIES = 0, /* Each entry goes whole to one side: for interactions. */
  LORANK_SPLIT_TOKENS = 1   /* Each unit of a count picks its own side: for documents. */
};

/* Holds out a seeded random `fraction` of a matrix. `kept` and `held` each receive entry_count
 * values which, with the matrix's own offsets and columns, are the two parts. */
LORANK_API int32_t lorank_matrix_split(const lorank_matrix* matrix, uint32_t unit, float fraction,
                                       uint64_t seed, float* kept, float* held,
                                       lorank_error* error);

/* ---- Workspaces and long jobs ----------------------------------------------------------------
 *
 * Training, co-clustering and graph building all go the same way:
 *
 *     lorank_JOB_defaults(&options, sizeof options, &error);
 *     lorank_JOB_measure(&options, &data, 1, &sizes, &error);
 *     lorank_JOB* job = (sizes.state bytes);
 *     lorank_workspace workspace = {(sizes.scratch bytes), sizes.scratch};
 *     lorank_JOB_init(job, sizes.state, &options, &data, ..., &workspace, &error);
 *     do lorank_JOB_step(job, &data, LORANK_ONE_PASS, &workspace, &progress, &error);
 *     while (!progress.finished);
 *     lorank_JOB_view(job, &result, &error);
 *
 * `_measure` reads only the three counts of each matrix; `worker_count` is that of the executor.
 * `_init` checks the data, and every step must be given that same data and the same scratch
 * contents. A step compares only the data's counts and a few samples, and trusts the scratch as it
 * does the state. The scratch is yours again when the job has finished. A view borrows the state.
 *
 * The information curve and an evaluation have only `_step`, and keep their state in the scratch.
 * They begin where `progress` is all zeros, and each step writes the result so far:
 *
 *     lorank_progress progress = {0};
 *     do lorank_JOB_step(&options, &data, budget, &progress, &result, &workspace, &error);
 *     while (!progress.finished);
 */

/* Runs task(job, index, worker) once for each index below task_count, in any order, and returns
 * when all are done. Tasks that run at once have different values of `worker`, each below
 * worker_count. lorank_threads.h has one that is ready to use. */
typedef struct lorank_executor {
  void (*run)(const struct lorank_executor* self, uint32_t task_count,
              void (*task)(void* job, uint32_t index, uint32_t worker), void* job);
  void* context;
  uint32_t worker_count;
} lorank_executor;

/* Replaces each element of both arrays by its sum over all processes. Either may be empty. */
typedef struct lorank_shards {
  void (*sum)(void* context, float* floats, uint64_t float_count, double* doubles,
              uint64_t double_count);
  void* context;
} lorank_shards;

typedef struct lorank_workspace {
  void* scratch; /* Aligned to 8 bytes. */
  uint64_t scratch_size;
  const lorank_executor* executor; /* NULL: run on the calling thread. */
  const lorank_shards* shards;     /* NULL: one process. Only PLSA's init and step use it. */
} lorank_workspace;

/* Where a field says "auto", 0 in a count or LORANK_AUTO in a float lets it follow the data. */
#define LORANK_AUTO (-1.0f)

typedef struct lorank_sizes {
  uint64_t state;   /* Bytes that hold the result. */
  uint64_t scratch; /* Bytes needed only until the job has finished. */
} lorank_sizes;

/* A step's budget counts the entries and rows that it may visit. The step ends after the unit of
 * work that spends it, and the next resumes there. A unit is a few dozen rows in each block, but
 * for the curve's start and score of a rank, a co-clustering's eigenproblem and, except on a
 * microcontroller, a round of a ranker's trial. */
#define LORANK_ONE_PASS ((uint64_t)0) /* To the end of the current pass or epoch. */
#define LORANK_UNTIL_FINISHED (~(uint64_t)0)

typedef struct lorank_progress {
  uint32_t finished;
  uint32_t converged; /* Finished by its tolerance, not by its pass limit. */
  uint32_t pass_count;
  uint32_t pass_limit;
  uint32_t block_count;  /* The most threads that the job can keep busy. */
  uint32_t skipped_rows; /* Users who have every item; documents with no word. */
  uint64_t update_count; /* Entries or triples applied since init. */
  double objective;      /* As the last whole pass saw it; each job says what it is. */
} lorank_progress;

/* ---- Pages (docs/log.md) ---------------------------------------------------------------------
 *
 * lorank_image_write, lorank_log_save and lorank_image_verify can go a page at a time, so that the
 * whole need never be in RAM. Pass `&pages, LORANK_PAGED` in place of the bytes and their size:
 *
 *     lorank_pages pages = {sizeof pages, sizeof page, page, scratch, sizeof scratch};
 *     do {
 *       lorank_image_write(&model, NULL, &pages, LORANK_PAGED, &error);
 *       write_flash(pages.offset, page, pages.count);
 *     } while (pages.unfinished);
 *
 * Pages come in order, and an image that is written so has no sketch. A model must stay as it is
 * meanwhile. A log may change, but a call then refuses. After a refusal, `unfinished` is 0.
 *
 * With a budget of 1, pages of 256 bytes and queries with a `row_count` of 250, no call from
 * opening a log to serving its model takes over 250,000 instructions of a Cortex-M4, on up to 1,000
 * items at rank 16. The exceptions are these plain passes, whose most instructions are given for
 * ids of 8 bytes:
 *
 *     For each                                      event or entry     id   factor
 *     lorank_log_open, from saved bytes                       1200     10        0
 *     lorank_log_add, for each id that must make room          250     10        0
 *     lorank_log_remove                                        130      0        0
 *     lorank_log_view, its first call                           55    100        0
 *     The same, and also for those of a start                  170    100       35
 *     lorank_plsa_init                                         100      0       10
 *     lorank_ranker_init                                       330      0       60
 *     lorank_image_write, its first call                       170    700       30
 */

#define LORANK_PAGED ((uint64_t)1 << 63)

/* For an image with that many rows. For a log, and to verify, both are 0. */
#define LORANK_PAGES_SCRATCH(items, users) (1280u + (uint64_t)16 * (items) + (uint64_t)8 * (users))

typedef struct lorank_pages {
  uint32_t size;
  uint32_t page_size; /* A multiple of 8 from 128 on, the same in each call. */
  /* To verify, give each call the bytes from offset + count on. The last page may be short. */
  void* page;
  void* scratch; /* Aligned to 8 bytes. Leave it alone while `unfinished`. */
  uint64_t scratch_size;
  /* As a view's. With 0 each call gives a page. Otherwise a call may leave one half made. */
  uint64_t budget;
  uint32_t unfinished; /* Call again. A call that finds 0 here starts from the beginning. */
  uint32_t count;      /* Of the bytes that this call gave or read. It may be 0. */
  uint64_t offset;     /* Of those bytes in the whole. */
  uint64_t total;      /* The size of the whole. */
} lorank_pages;

/* ---- Models ----------------------------------------------------------------------------------
 *
 * A lorank_model is a borrowed view: of an image (lorank_model_open), or of a trainer
 * (lorank_plsa_view, lorank_ranker_view). All serving goes through it.
 *
 *     lorank_model model = {sizeof model};
 *     lorank_model_open(&model, flash, flash_size, LORANK_ISA_BEST, &error);
 *
 * In a topic model, documents stand where users do and terms where items do: a user's row is
 * P(topic | document), and an item's row is P(term | topic) for each topic.
 *
 * You may copy a model, and set its ids, labels, `seen`, `histories`, `tokens` and stop words. Its
 * other fields are yours to fill in only for an import: see lorank_image_write. */

enum { LORANK_BPR = 1, LORANK_CLIMF = 2, LORANK_CLIMF_PUBLISHED = 3, LORANK_PLSA = 4 };
enum { LORANK_ITEMS = 0, LORANK_USERS = 1 }; /* The sides of a model. */

typedef struct lorank_text {
  const char* bytes; /* Not NUL-terminated. */
  uint32_t size;
} lorank_text;

/* A string for each row: row r has the bytes from offsets[r] up to offsets[r + 1]. */
typedef struct lorank_strings {
  const uint32_t* offsets; /* NULL: there are none. */
  const char* bytes;
  uint32_t byte_count;
} lorank_strings;

typedef struct lorank_table {
  uint32_t count;
  uint32_t stride;       /* Elements from one row to the next. */
  const void* rows;      /* float, or int8_t where there are scales. */
  const float* scales;   /* What one unit of each int8 row is worth; NULL for float32. */
  lorank_strings ids;    /* The caller's own. No two are the same, unless empty. */
  lorank_strings labels; /* What people call each row. */
} lorank_table;

typedef struct lorank_overlay lorank_overlay;

/* What each part of a recommender's score weighs (docs/score.md). */
typedef struct lorank_weights {
  float taste;        /* The user's vector times the item's. */
  float lately;       /* How like the last few items it is. */
  float latest_links; /* How often it followed, or went with, the last few items. */
  float links;        /* The same for a longer history. */
  float close_links;  /* The same, where few people have one item without the other. */
  float latest_habit; /* How often the user had it in the last few baskets. */
  float habit;        /* The same for a longer history. */
  float again;        /* Whether it was in the last basket. Below 0, it takes from the last five. */
  float popularity;   /* How many users have it. */
  float trend;        /* How many had it of late. */
  float latest_trend; /* The same for a shorter time. */
} lorank_weights;

/* Each pair is for "what new" and then for "what next", which is a query with `keep_seen`. */
typedef struct lorank_mix {
  lorank_weights known[2];    /* For a user whose vector was trained. */
  lorank_weights visitor[2];  /* For one who is known only by their history. */
  lorank_weights newcomer[2]; /* The same, where that has at most four events. */
} lorank_mix;

typedef struct lorank_model {
  uint32_t size;
  uint32_t kind; /* LORANK_BPR and so on. */
  uint32_t rank;
  uint32_t isa; /* The instruction set in use. Never stored in an image. */
  uint64_t id;  /* Follows from the trained item factors, and is kept by lorank_image_write. */
  lorank_table items;
  lorank_table users; /* Empty in an items-only image. */
  /* How common each item or term is, which orders the list of a user with no history. */
  const float* popularity;
  /* NULL, or for each item the number of users that it was learnt from. */
  const float* user_counts;
  lorank_matrix seen; /* Optional: what each user has, to leave out of their lists. */
  /* Optional: the users' events. Without them, a user's history is their row of `seen`. */
  lorank_histories histories;
  /* The weights that the fit chose. Where it is NULL, and you may make it so, a score is the dot
   * product alone. */
  const lorank_mix* mix;
  lorank_overlay* overlay; /* Set by lorank_overlay_open. */
  const void* opaque[12];  /* Only the library writes this. It is zeros in an import. */
  lorank_text stop_words;  /* With `keep_english`, those of a topic model's view. */
  float document_prior;    /* A topic model's pseudo-count on each topic of a document. */
  float count_unit;        /* What one token is worth in a topic model. 0: inference is plain EM. */
  uint32_t tokens;         /* How a topic model's text is split: LORANK_WORDS and so on. */
  uint32_t keep_english;
} lorank_model;

typedef struct lorank_image_options {
  uint32_t size;
  uint32_t int8; /* Store factors in a quarter of the space. */
  /* For devices and other people: leave out the users or documents, and all that comes from one of
   * them alone. An item of one user keeps its row and id, but has no vector and is in no list. A
   * term of one document keeps its row, but has no id, label or vector. A link of one user goes.
   * So do the stop words, which may be names. */
  uint32_t items_only;
  uint32_t keep_rare; /* Keep those items, terms, links and words in an items-only image. */
  /* Put the items of an items-only image in the order of their ids, as any other order may tell of
   * the data. If that moves any, the image has a model id of its own. */
  uint32_t sort_items;
} lorank_image_options;

/* Writes a model as an image (docs/format.md), into memory aligned to 4 bytes. `options` may be
 * NULL. To store ids, labels or histories, set them in the model first. To import factors trained
 * elsewhere, zero a model and set size, kind, rank, and count, stride and rows in its tables.
 * An overlay's rows and retirements are written too. The image takes `error->needed` bytes, as
 * reported for a NULL `image`. A repeated id is refused, and an image in the buffer stays whole. */
LORANK_API int32_t lorank_image_write(const lorank_model* model,
                                      const lorank_image_options* options, void* image,
                                      uint64_t image_size, lorank_error* error);

/* Checks an image's header and section bounds, in constant time. The image is used in place, and
 * once open is safe to use whatever its other bytes. Set `model->size` first. */
LORANK_API int32_t lorank_model_open(lorank_model* model, const void* image, uint64_t image_size,
                                     uint32_t isa, lorank_error* error);

/* Reads a whole image and compares it with its checksum. */
LORANK_API int32_t lorank_image_verify(const void* image, uint64_t image_size, lorank_error* error);

/* A row's id and label, empty where the model has none. Either output may be NULL. */
LORANK_API int32_t lorank_model_name(const lorank_model* model, uint32_t side, uint32_t row,
                                     lorank_text* id, lorank_text* label, lorank_error* error);

/* The row that has an id, in logarithmic time in an image. Ids that you or lorank_dataset_apply
 * have set are tried one by one. Without stored ids, a row's id is its number in decimal, from 0.
 */
LORANK_API int32_t lorank_model_find(const lorank_model* model, uint32_t side, lorank_text id,
                                     uint32_t* row, lorank_error* error);

/* Copies `count` rows, from `first` on, as count x rank floats. */
LORANK_API int32_t lorank_model_read(const lorank_model* model, uint32_t side, uint32_t first,
                                     uint32_t count, float* vectors, lorank_error* error);

/* ---- Top-N -----------------------------------------------------------------------------------
 *
 *     uint32_t user = 7, ids[10], count;
 *     float scores[10];
 *     lorank_query query = {sizeof query, 1, &user};
 *     lorank_list list = {10, ids, scores, &count};
 *     lorank_model_top(&model, &query, &list, &workspace, &error);
 */

#define LORANK_PADDED(rank) (((rank) + 15u) / 16u * 16u)

/* Scratch that is enough for any call on one query, one history or one document. With 64 bits it
 * has room to add up a long history's links in one go, which is quicker. Elsewhere, give more. Less
 * may do, slowly, so a top-N call that has no scratch asks for about this much. */
#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32) || defined(__wasm__) || \
    defined(__ARM_NEON) || defined(__riscv_vector) || SIZE_MAX > UINT32_MAX
#define LORANK_SERVING_SCRATCH(rank) \
  ((sizeof(void*) > 4 ? 50000u : 2000u) + 32u * LORANK_PADDED(rank))
#define LORANK_ALIGNMENT_ 5000u
#else /* A microcontroller. */
#define LORANK_SERVING_SCRATCH(rank) (1024u + 32u * LORANK_PADDED(rank))
#define LORANK_ALIGNMENT_ 0u
#endif

enum {
  /* The whole score of docs/score.md, where a user ranks items. Otherwise, and in a model with no
   * mix, it is the dot product. A user of whom nothing is known gets the items by popularity. */
  LORANK_DOT = 0,
  LORANK_COSINE = 1, /* 0 where either vector is zero. A row comes first in its own list. */
  /* For "similar items": the cosine times n / (n + 3) for an item that n users have, as little is
   * known of a rare one. Where no item has two users, the items that links lead to instead. */
  LORANK_SIMILAR = 2
};

typedef struct lorank_profile lorank_profile;

typedef struct lorank_query {
  uint32_t size;
  uint32_t count; /* Queries in this batch. Set one of the next four, or else `histories`. */
  const uint32_t* users;
  const uint32_t* items;
  const float* vectors;          /* count x rank. Each stands for the taste of a visitor. */
  const lorank_profile* profile; /* One query. */
  uint32_t side;                 /* The side that is ranked. A row of that side may list itself. */
  uint32_t metric;
  /* Filters, which combine. `seen` has a row for each query, which is also the history of a vector,
   * or of a user whose own the model lacks. When it is NULL, users who rank items have the model's
   * own `seen` left out. A profile's items and those of `histories` are left out too. `keep_seen`
   * asks "what next", and keeps all of those but the query's own `seen` and the items whose last
   * event was not liked. The two lists rise strictly. */
  const lorank_matrix* seen;
  const uint32_t* allow; /* NULL: everything. */
  const uint32_t* deny;
  uint32_t allow_count;
  uint32_t deny_count;
  uint32_t keep_seen;
  /* To spread the work over several calls, rank `row_count` rows from `first_row` at a time (0:
   * to the end). With `first_row` above 0, the call merges into what the list already holds. */
  uint32_t first_row;
  uint32_t row_count;
  uint32_t retired; /* Rank the retired items, and no others. Each scores 0. */
  /* A row for each query. With `users` it is what each has done since training, and alone it is all
   * that is known of a visitor. Its times are not read. */
  const lorank_histories* histories;
} lorank_query;

/* For each query, up to `capacity` rows, best first; of equal scores the lower row comes first.
 * Unused places hold LORANK_NONE and minus infinity. */
typedef struct lorank_list {
  uint32_t capacity;
  uint32_t* rows;   /* queries x capacity. */
  float* scores;    /* queries x capacity. */
  uint32_t* counts; /* One for each query. */
} lorank_list;

LORANK_API int32_t lorank_model_top(const lorank_model* model, const lorank_query* query,
                                    const lorank_list* list, const lorank_workspace* workspace,
                                    lorank_error* error);

/* "Because you liked X": for one query of a user, the liked items of their history that add most to
 * the score of `item`, with what each adds. */
LORANK_API int32_t lorank_model_explain(const lorank_model* model, const lorank_query* query,
                                        uint32_t item, const lorank_list* list,
                                        const lorank_workspace* workspace, lorank_error* error);

/* ---- New users and items ---------------------------------------------------------------------
 *
 * These work on a read-only model of any precision. Each writes `rank` floats for each row of its
 * matrix, to use in a query or to keep in an overlay. */

/* New users from the items that they have (side LORANK_USERS), or new items from the users who
 * have them (LORANK_ITEMS). An empty row gives zeros. Each call for items first surveys the model's
 * own, so give many at once. */
LORANK_API int32_t lorank_model_fold(const lorank_model* model, uint32_t side,
                                     const lorank_matrix* interactions, float* vectors,
                                     const lorank_workspace* workspace, lorank_error* error);

/* New rows with no interactions, from weighted neighbours on the same side. The graph builder
 * finds an item's neighbours from its features. */
LORANK_API int32_t lorank_model_blend(const lorank_model* model, uint32_t side,
                                      const lorank_matrix* neighbours, float* vectors,
                                      const lorank_workspace* workspace, lorank_error* error);

/* ---- Profiles: one user who keeps learning ---------------------------------------------------
 *
 *     static uint64_t memory[LORANK_PROFILE_SIZE(16, 64) / 8];
 *     lorank_profile* profile = (lorank_profile*)memory;
 *     lorank_profile_open(profile, sizeof memory, &model, 64, 0, NULL, 0, NULL, &error);
 *     lorank_profile_update(profile, &model, &item, 1, LORANK_LIKE, &workspace, &error);
 */

#define LORANK_PROFILE_SIZE(rank, capacity) (64u + 4u * LORANK_PADDED(rank) + 16u * (capacity))

enum {
  /* A full history forgets its oldest entry instead of refusing. A profile passes over its
   * dislikes, unless they are most of it. */
  LORANK_OLDEST_OUT = 1,
  /* Accept state saved against another model: match its items by their ids, and drop those that
   * this model lacks. It is refused unless both models have ids, or they are the same model. */
  LORANK_CARRY_OVER = 2
};
enum { LORANK_LIKE = 0, LORANK_DISLIKE = 1 };

/* Starts a profile with room for `capacity` events, from 1 to 65536: empty, or from bytes that
 * lorank_profile_save wrote. It has the same events as when it was saved, or is refused, unless it
 * is carried over, which folds the user in again and needs `workspace`, or unless
 * LORANK_OLDEST_OUT fits it into a smaller capacity. */
LORANK_API int32_t lorank_profile_open(lorank_profile* profile, uint64_t profile_size,
                                       const lorank_model* model, uint32_t capacity, uint32_t flags,
                                       const void* saved, uint64_t saved_size,
                                       const lorank_workspace* workspace, lorank_error* error);

/* Adds a whole history or one click, oldest first, and folds the user in again from all that the
 * profile holds. A change of mind erases the item's earlier events. In a full profile that keeps
 * its oldest, a repeat takes in the item's first event. The time is bounded by `item_count` and
 * the capacity, whatever the model's size. */
LORANK_API int32_t lorank_profile_update(lorank_profile* profile, const lorank_model* model,
                                         const uint32_t* items, uint32_t item_count,
                                         uint32_t feedback, const lorank_workspace* workspace,
                                         lorank_error* error);

typedef struct lorank_history {
  uint32_t size;
  uint32_t lost_count; /* Saved events that the model lacked, or that did not fit. */
  uint32_t count;
  uint32_t unused;       /* Padding. */
  const uint32_t* items; /* Oldest first, with repeats. */
  const float* clicks;   /* How many events each stands for; negative for dislikes. */
} lorank_history;

/* What a profile holds, until it is next updated. Set `history->size` first. */
LORANK_API int32_t lorank_profile_view(const lorank_profile* profile, lorank_history* history,
                                       lorank_error* error);

/* Writes checksummed bytes, the same on every target, and at most LORANK_PROFILE_SIZE of them. */
LORANK_API int32_t lorank_profile_save(const lorank_profile* profile, void* bytes, uint64_t size,
                                       uint64_t* written, lorank_error* error);

/* ---- Overlays: a small writable table beside a read-only model -------------------------------
 *
 * Added rows are numbered on from the model's own, and every call on the model then sees them. */

#define LORANK_MAX_OVERLAY_ROWS 0x100000u /* Of each side: 2^20. */
#define LORANK_OVERLAY_ID_BYTES 40u
#define LORANK_OVERLAY_SIZE(rank, items, users, retired)                     \
  (128u + (4u * LORANK_PADDED(rank) + 72u) * ((uint64_t)(items) + (users)) + \
   (uint64_t)8 * (retired))

typedef struct lorank_overlay_options {
  uint32_t size;
  uint32_t item_capacity;    /* Places for added items, and for new vectors of the model's own. */
  uint32_t user_capacity;    /* The same for users. */
  uint32_t retired_capacity; /* The most items that can be retired, beside those with a place. */
} lorank_overlay_options;

/* Starts an overlay, empty or from bytes that lorank_overlay_save wrote against the same model
 * id, and attaches it to `model`. After moving it, set `model->overlay` to the new place. */
LORANK_API int32_t lorank_overlay_open(lorank_overlay* overlay, uint64_t overlay_size,
                                       lorank_model* model, const lorank_overlay_options* options,
                                       const void* saved, uint64_t saved_size, lorank_error* error);

/* Gives the row that has this id a new vector, and lists it again if it was retired. That takes a
 * place in the overlay if the row is the model's own. With a new id, of 1 to
 * LORANK_OVERLAY_ID_BYTES bytes, it adds a row; in a full overlay, a retired added item gives up
 * its place and its number. `user_count` is the number of users that an item was folded in from,
 * and otherwise 0: an items-only image leaves out an item of one. `row` may be NULL. */
LORANK_API int32_t lorank_overlay_add(lorank_model* model, uint32_t side, lorank_text id,
                                      const float* vector, uint32_t user_count, uint32_t* row,
                                      lorank_error* error);

/* Keeps an item, added or not, out of every later list. */
LORANK_API int32_t lorank_overlay_retire(lorank_model* model, uint32_t item, lorank_error* error);

/* Writes checksummed bytes, the same on every target, and at most LORANK_OVERLAY_SIZE of them. */
LORANK_API int32_t lorank_overlay_save(const lorank_overlay* overlay, void* bytes, uint64_t size,
                                       uint64_t* written, lorank_error* error);

/* ---- Logs: from events and text to a matrix (docs/log.md) ------------------------------------
 *
 * A log holds events under the caller's own ids, in a buffer of fixed size. A view turns them into
 * a matrix for any trainer. Rows are users or documents, and columns are items or terms.
 *
 *     static uint64_t memory[LORANK_LOG_SIZE(1000, 50, 200, 4000) / 8];
 *     lorank_log* log = (lorank_log*)memory;
 *     lorank_log_options options = {sizeof options, 1000, 50, 200, 4000, LORANK_OLDEST_OUT};
 *     lorank_log_open(log, sizeof memory, &options, NULL, 0, &error);
 *
 *     lorank_text user = {"ann", 3}, item = {"tent", 4};
 *     lorank_events events = {sizeof events, 1, &user, &item};
 *     lorank_log_add(log, &events, NULL, &error);
 *
 *     static uint64_t arrays[LORANK_VIEW_SIZE(1000, 50, 200, 4000) / 8];
 *     lorank_dataset data = {sizeof data};
 *     lorank_log_view(log, NULL, &data, arrays, sizeof arrays, &error);
 *
 * Train on `data.matrix` and `data.histories`, pass the trainer's view to lorank_dataset_apply, and
 * write its image. */

typedef struct lorank_log lorank_log;

#define LORANK_LOG_SIZE(events, rows, columns, id_bytes) \
  (1024u + (uint64_t)20 * (events) + 40u * ((uint64_t)(rows) + (columns) + (id_bytes) / 17u))

/* Enough for a log's saved bytes, and for a view with no lists of ids or words, labels or start. */
#define LORANK_SAVED_LOG_SIZE(events, rows, columns, id_bytes) \
  (96u + (uint64_t)20 * (events) + 4u * ((uint64_t)(rows) + (columns)) + (id_bytes))
#define LORANK_VIEW_SIZE(events, rows, columns, id_bytes)                               \
  (4608u + (uint64_t)32 * (events) + (uint64_t)92 * (rows) + (uint64_t)60 * (columns) + \
   (uint64_t)2 * (id_bytes))

/* How text is split. Under each rule, words are in lower case and in Unicode's NFC. */
enum {
  LORANK_WORDS = 0,    /* Runs of two or more letters and digits, and single ideographs. */
  LORANK_SPACES = 1,   /* Whatever stands between spaces: for text that is already segmented. */
  LORANK_WORDS_V1 = 2, /* The rule of models in format 1. */
  LORANK_PROSE = 3     /* LORANK_WORDS, less links and HTML. The command and Python use this. */
};

/* A log's flags. With LORANK_OLDEST_OUT, a full log forgets its oldest event to make room for an
 * event, and the row or column that has gone longest without an event to make room for an id. */
enum {
  LORANK_FROM_LOG = 4, /* `saved` is another log, which is copied. */
  /* The values are ratings: of one row's events for one column, the latest counts. Otherwise they
   * add up. A log that is opened from such a log, or from its bytes, keeps this flag. */
  LORANK_RATINGS = 8,
  LORANK_WITHOUT_TIMES = 16, /* The events of `saved` lose their times. */
  /* The rows are items, and each text is a column's heading, a tab and a cell. It adds the cell's
   * words, tags or number, so a view has the features for a graph. This flag stands alone. */
  LORANK_CATALOGUE = 32
};

typedef struct lorank_log_options {
  uint32_t size;
  uint32_t event_capacity; /* A repeat takes a place of its own, as does each word of a text. */
  uint32_t row_capacity;
  uint32_t column_capacity;
  uint32_t id_bytes; /* Of all the different ids together. */
  uint32_t flags;
  uint32_t tokens;
} lorank_log_options;

/* Starts a log: empty, or from bytes that lorank_log_save wrote. With those, `options` may be NULL
 * to keep the saved ones, or may give any capacities that the saved events fit in. */
LORANK_API int32_t lorank_log_open(lorank_log* log, uint64_t log_size,
                                   const lorank_log_options* options, const void* saved,
                                   uint64_t saved_size, lorank_error* error);

/* Each array has `count` elements. Give each side either as texts or as numbers; a number is the
 * same id as its decimal spelling. An event with an empty id is left out and counted. */
typedef struct lorank_events {
  uint32_t size;
  uint32_t count;
  const lorank_text* rows;
  const lorank_text* columns;
  const float* values; /* NULL: all 1. A 0 is left out and counted, unless a rating. */
  const double* times; /* In any one unit. All of a log's events have times, or none do. */
  const int64_t* row_numbers;
  const int64_t* column_numbers;
  /* NULL, or a threshold. An event with a lower value, or 0, is seen but not trained on. */
  const float* least_value;
} lorank_events;

/* Adds events, in any order. The time that each takes is bounded by the length of its ids, and by
 * the log's events for each old id that must make room. After LORANK_FULL, `larger` holds options
 * with which to open a larger log from this one. It may be NULL; otherwise set its size first. */
LORANK_API int32_t lorank_log_add(lorank_log* log, const lorank_events* events,
                                  lorank_log_options* larger, lorank_error* error);

/* Adds an event for each word of a text in UTF-8, in the row `id`. `time` may be NULL. */
LORANK_API int32_t lorank_log_add_text(lorank_log* log, lorank_text id, lorank_text text,
                                       const double* time, lorank_log_options* larger,
                                       lorank_error* error);

/* Erases a row (LORANK_USERS) or a column (LORANK_ITEMS): its id and all of its events. */
LORANK_API int32_t lorank_log_remove(lorank_log* log, uint32_t side, lorank_text id,
                                     lorank_error* error);

/* Writes checksummed bytes, the same on every target. */
LORANK_API int32_t lorank_log_save(const lorank_log* log, void* bytes, uint64_t size,
                                   uint64_t* written, lorank_error* error);

/* A view puts ids in order: plain decimal numbers by value, and then the rest by their bytes. So
 * the order in which events came changes nothing. A list of ids adds to that order, or replaces it.
 */
enum {
  LORANK_ALSO = 0,  /* These ids are in the view even if they have no event. */
  LORANK_FIRST = 1, /* They come first, in the list's order. The log's others follow. */
  LORANK_ONLY = 2   /* They are all, in the list's order. Other events are left out and counted. */
};

typedef struct lorank_id_list {
  lorank_strings ids;
  uint32_t count;
  uint32_t use;
} lorank_id_list;

/* By default a view of text, if it has at least so many documents and terms, leaves out the terms
 * of one document, and those of more than this percentage of the documents. */
enum { LORANK_PRUNING_DOCUMENTS = 50, LORANK_PRUNING_TERMS = 1000, LORANK_PRUNING_PERCENT = 50 };

typedef struct lorank_view_options {
  uint32_t size;
  uint32_t by_content; /* Order rows by their entries: for documents that have no real ids. */
  double half_life;    /* In the unit of the times. 0: values do not decay. */
  float hold_out_last; /* The share of the events, by time, that goes to `held_out`. */
  /* Pruning, which spares listed columns. In a log of text, 0 is auto; otherwise it is no limit. */
  uint32_t min_documents;
  float max_share; /* Of the documents. */
  uint32_t max_terms;
  lorank_text stop_words; /* A text whose words are left out, beside the common English ones. */
  uint32_t keep_english;  /* Do not leave those out. */
  uint32_t label_count;   /* Labels for columns, in any order, and the id that each belongs to. */
  lorank_strings labels;
  lorank_strings label_ids;
  lorank_id_list rows;
  lorank_id_list columns;
  /* NULL, or a model with ids, which lends its vectors, weights and retirements, and also its
   * `stop_words` and `keep_english` if neither is set here. Without `add`, a log is refused if it
   * has none of a recommender's items or under half of its entries, or fewer of a topic model's
   * terms than it has topics or under a quarter as many documents. */
  const lorank_model* start;
  /* The log has only what is new. Its events join those that a recommender holds, and its terms
   * join a topic model's, for lorank_plsa_stream. */
  uint32_t add;
  uint32_t hold_out_each; /* The last basket of each row that has several goes to `held_out`. */
  /* 0: one call does all. Otherwise a call visits about this many entries and rows, and at least
   * 1,024; call again while `dataset->unfinished`. The first call copies the log, which may then
   * change. Later calls read only this option: the start, lists and labels must stay as they are.
   */
  uint64_t budget;
} lorank_view_options;

typedef struct lorank_dataset {
  uint32_t size;
  uint32_t tokens;
  lorank_matrix matrix;   /* To train on. Repeats are added up. */
  lorank_matrix seen;     /* Also has the events under the threshold. */
  lorank_matrix held_out; /* Of the same shape. */
  /* The events of those. There are none for text, or where the matrices say all that is known. */
  lorank_histories histories;
  lorank_histories held_out_histories;
  lorank_strings row_ids;
  lorank_strings column_ids;
  lorank_strings labels;     /* Of the columns: those given, or else the start's. */
  const lorank_model* start; /* The start's factors, moved to these rows and columns by id. */
  uint64_t missing_id_count; /* These two count events that were never stored. */
  uint64_t zero_count;
  uint32_t event_count;     /* In the log. */
  uint32_t low_count;       /* Events under the threshold. */
  uint32_t unmatched_count; /* Events left out by LORANK_ONLY. */
  uint32_t pruned_count;    /* Columns left out by pruning and stop words. */
  uint32_t absent_rows;     /* The start's users that the view lacks. */
  uint32_t shared_columns;  /* The start's items that the log has. */
  uint64_t forgotten_count; /* Events that LORANK_OLDEST_OUT has dropped, up to 2^32 - 1. */
  /* With a budget: call again, and use no other field yet. A call that finds 0 here starts anew. */
  uint32_t unfinished;
  /* With `add`, the start's events that gave way to the log's of the same row, column and time. */
  uint32_t repeated_count;
  lorank_text stop_words; /* With `keep_english`, those that were given, or else the start's. */
  uint32_t keep_english;
  uint32_t unused; /* Padding. */
} lorank_dataset;

/* Builds a dataset in `memory`. It borrows nothing from the log, which may therefore change while a
 * trainer runs. `options` may be NULL. Set `dataset->size` first. */
LORANK_API int32_t lorank_log_view(const lorank_log* log, const lorank_view_options* options,
                                   lorank_dataset* dataset, void* memory, uint64_t memory_size,
                                   lorank_error* error);

#define LORANK_APPLY_SIZE(rank, rows, columns) 8u

/* Gives the view of a model that was trained on a dataset its ids, labels, `seen`, histories,
 * `tokens` and stop words. It needs no memory, which may be NULL. */
LORANK_API int32_t lorank_dataset_apply(const lorank_dataset* dataset, lorank_model* model,
                                        void* memory, uint64_t memory_size, lorank_error* error);

/* Enough for lorank_model_count on texts that have this many bytes in all. */
#define LORANK_COUNT_SIZE(texts, bytes) (320u + (uint64_t)8 * (texts) + (uint64_t)4 * (bytes))

/* Turns texts into counts of a topic model's own terms, a row for each, ready for
 * lorank_model_infer. They are split as the model's training text was. The counts lie in `memory`.
 * `unknown_count`, which may be NULL, receives the number of other words, but for common
 * English ones. */
LORANK_API int32_t lorank_model_count(const lorank_model* model, const lorank_text* texts,
                                      uint32_t text_count, lorank_matrix* counts,
                                      uint64_t* unknown_count, void* memory, uint64_t memory_size,
                                      lorank_error* error);

/* ---- Tables: names and times as people write them (docs/log.md) ------------------------------
 *
 * A log and a model take an id as its bytes, and a time as a number. These calls make those from
 * the cells of a table. A program that does not call them links none of their tables. */

/* What a column holds, by its heading. */
enum {
  LORANK_UNKNOWN_COLUMN = 0,
  LORANK_UNNAMED_COLUMN = 1, /* An empty heading, or "Unnamed: 0". */
  LORANK_ID_COLUMN = 2,      /* Ids, but of no known side: "id", "review_id". */
  LORANK_USER_COLUMN = 3,
  LORANK_DOCUMENT_COLUMN = 4,
  LORANK_GROUP_COLUMN = 5, /* Orders or sessions, which stand for users where there are none. */
  LORANK_SOURCE_COLUMN = 6,
  LORANK_ITEM_COLUMN = 7,
  LORANK_TARGET_COLUMN = 8,
  LORANK_FEATURE_COLUMN = 9,
  LORANK_RATING_COLUMN = 10, /* Values for a log with LORANK_RATINGS. */
  LORANK_COUNT_COLUMN = 11,  /* Values that add up. */
  LORANK_LABEL_COLUMN = 12,
  LORANK_TEXT_COLUMN = 13,
  LORANK_TIME_COLUMN = 14,
  LORANK_TYPE_COLUMN = 15, /* Types of event, such as "view" and "buy". */
  LORANK_OTHER_COLUMN = 16 /* Known to be none of those, as a price is. */
};

/* Of the columns that have one role, the first of the highest merit is meant. If another of that
 * merit has another subject, only the table's owner knows which. */
typedef struct lorank_heading {
  uint32_t role;
  uint32_t merit;
  uint32_t subject;     /* The same for "movieId" and "movie_title", and another for "track_id". */
  uint32_t names_id;    /* It ends in "id", "code" or the like. */
  uint32_t names_event; /* As a cell, it is a common type of event, such as "add_to_cart". */
} lorank_heading;

/* Reads `count` names, as ids or as headings. Either output may be NULL. An id loses the spaces
 * around it, has plain spaces for no-break ones, and is put in Unicode's NFC; one that is not UTF-8
 * stays as it is. Each id points into its name or into `memory`, which ASCII never needs, and `ids`
 * may be `names`. To look a name up in a model, try it as it is, and then its id. */
LORANK_API int32_t lorank_names_read(const lorank_text* names, uint32_t count, lorank_text* ids,
                                     lorank_heading* headings, void* memory, uint64_t memory_size,
                                     lorank_error* error);

/* One column of times. Zero it, set the first field and any format, and keep it for the column. */
typedef struct lorank_times {
  uint32_t size;
  uint32_t form;      /* The library's own: how most cells of the first batch were written. */
  lorank_text format; /* Empty, or as for strptime: "%d.%m.%Y", or "%s" for seconds. */
  uint64_t count;     /* The rest is the result so far. Missing cells are not counted. */
  double earliest;
  double latest;
  uint32_t has_dates; /* 0: the cells are numbers of no known unit, which give only an order. */
  uint32_t unused;    /* Padding. */
} lorank_times;

/* Reads a batch of cells, given either as texts or as numbers, as seconds since 1970. An empty text
 * or a NaN is missing, and gives NaN. A cell that cannot be read, or is not in the column's form,
 * is refused with its place in `error->index`. Unlike other refusals, that one has settled the form
 * and written the earlier cells' seconds. */
LORANK_API int32_t lorank_times_read(lorank_times* times, const lorank_text* texts,
                                     const double* numbers, uint32_t count, double* seconds,
                                     lorank_error* error);

/* ---- Topics: PLSA by EM (docs/plsa.md) ----------------------------------------------------- */

typedef struct lorank_plsa lorank_plsa;

/* Bytes that are enough for any counts of up to that shape, as constants for static buffers, with
 * the default `block_count`. */
#define LORANK_PLSA_STATE(topics, documents, terms) \
  (3072u + (4u * LORANK_PADDED(topics) + 12u) * ((uint64_t)(documents) + (terms) + 2u))
#define LORANK_PLSA_SCRATCH(topics, documents, terms, entries)                           \
  (6144u + (8u * LORANK_PADDED(topics) + 8u) * ((uint64_t)(documents) + (terms) + 52u) + \
   ((entries) < 32768u ? 0u : (entries)))

/* By default the priors follow the unit of the counts, and the E-step leaves each token out of the
 * counts that judge it. Textbook EM is both priors 0 and `accelerate` 0. */
typedef struct lorank_plsa_options {
  uint32_t size;
  uint32_t topic_count;
  uint64_t seed;
  uint32_t pass_limit;
  float tolerance;      /* Auto. Stop when a pass moves less, in nats a token. 0: never. */
  float document_prior; /* Pseudo-count on each topic of a document, or LORANK_AUTO. */
  float term_prior;     /* Pseudo-count on each term of a topic, or LORANK_AUTO. */
  uint32_t accelerate;  /* Momentum, for one more copy of the model. */
  uint32_t block_count; /* The most threads to use. 0: follow the data's shape. */
  uint32_t isa;
  uint32_t unused; /* Padding. */
} lorank_plsa_options;

LORANK_API int32_t lorank_plsa_defaults(lorank_plsa_options* options, uint32_t size,
                                        lorank_error* error);
LORANK_API int32_t lorank_plsa_measure(const lorank_plsa_options* options,
                                       const lorank_matrix* counts, uint32_t worker_count,
                                       lorank_sizes* sizes, lorank_error* error);

/* `start` is NULL, or a topic model whose topics are the start, as are its mixtures if it has one
 * for each row; it may be filled in as for an import. A fit takes nothing else from it. With
 * shards, each process passes its own documents, and every step is collective. Without a start, the
 * finished topics are in order of size. Init only sweeps the data and the buffers: on a Cortex-M4
 * it takes about 30 instructions an entry, and 30 for each float of the model. */
LORANK_API int32_t lorank_plsa_init(lorank_plsa* plsa, uint64_t state_size,
                                    const lorank_plsa_options* options, const lorank_matrix* counts,
                                    const lorank_model* start, const lorank_workspace* workspace,
                                    lorank_error* error);

/* The objective is the log-likelihood per token of the model that the pass started from. Unless
 * both priors are 0, each token is scored by counts that leave it out. */
LORANK_API int32_t lorank_plsa_step(lorank_plsa* plsa, const lorank_matrix* counts, uint64_t budget,
                                    const lorank_workspace* workspace, lorank_progress* progress,
                                    lorank_error* error);

/* Learns from one more batch of a stream, of any length, and keeps nothing of its documents.
 * Measure and init with the first batch, then pass every batch here, keeping the scratch. With a
 * start, the stream goes on from all that the start has seen. */
LORANK_API int32_t lorank_plsa_stream(lorank_plsa* plsa, const lorank_matrix* batch,
                                      const lorank_workspace* workspace, lorank_progress* progress,
                                      lorank_error* error);

/* Set `model->size` first. The view holds until the next step. It takes constant time once a fit
 * has finished. Before the first pass, it may know no term. */
LORANK_API int32_t lorank_plsa_view(lorank_plsa* plsa, lorank_model* model, lorank_error* error);

/* The topic mixtures of new documents, as rows x rank floats. Terms that training never saw are
 * ignored, and a document with no other gets the prior's even mixture. */
LORANK_API int32_t lorank_model_infer(const lorank_model* model, const lorank_matrix* counts,
                                      float* mixtures, const lorank_workspace* workspace,
                                      lorank_error* error);

/* What people read a topic model by. Each output has a place or a list for each topic, or is NULL.
 */
typedef struct lorank_topic_summary {
  uint32_t size;
  uint32_t unused; /* Padding. */
  float* sizes;    /* Its share of the tokens in training. */
  /* The terms that are both likely in it and particular to it. The scores are their probabilities,
   * and so need not fall. */
  const lorank_list* terms;
  /* The model's own that are most about it, with their shares. Copies are listed once. */
  const lorank_list* documents;
  float* coherences;            /* The mean NPMI of pairs of its first ten `terms`, from -1 to 1. */
  const lorank_list* likeliest; /* Its terms by their probability alone. */
} lorank_topic_summary;

/* `counts` are the documents in which coherence is measured, and are needed for nothing else. */
LORANK_API int32_t lorank_model_summarise(const lorank_model* model, const lorank_matrix* counts,
                                          const lorank_topic_summary* summary,
                                          const lorank_workspace* workspace, lorank_error* error);

/* ---- Information (docs/information.md) ----------------------------------------------------- */

/* All in nats. */
typedef struct lorank_fit {
  double mutual_information;
  double excess_information; /* I_LRMA: what the factors leave over. May be infinite. */
  double explained;          /* 1 - excess / mutual, and 1 if there is no mutual information. */
  double log_likelihood;     /* Of P(term | document), per token. */
  double perplexity;
  double token_count;
  double unknown_count; /* Tokens of terms that training never saw. No other figure has them. */
} lorank_fit;

/* How well a topic model fits counts, given a mixture for each row. With `mixtures` NULL the
 * model's own documents are used. */
LORANK_API int32_t lorank_model_score(const lorank_model* model, const lorank_matrix* counts,
                                      const float* mixtures, lorank_fit* fit,
                                      const lorank_workspace* workspace, lorank_error* error);

/* The same for any non-negative factors, rows x rank and columns x rank, whose product is first
 * divided by its total. With rank 0 and no factors, it fits the two margins alone. */
LORANK_API int32_t lorank_matrix_score(const lorank_matrix* counts, uint32_t rank,
                                       const float* row_factors, const float* column_factors,
                                       lorank_fit* fit, const lorank_workspace* workspace,
                                       lorank_error* error);

/* The curve fits PLSA at each rank, to most of the tokens, and scores it on the rest. */
#define LORANK_MAX_CURVE_POINTS 32u

typedef struct lorank_curve_input {
  const lorank_matrix* counts;
  const uint32_t* ranks; /* NULL: 1, 2, 4 and so on, until held-out counts stop gaining. */
  uint32_t rank_count;
} lorank_curve_input;

typedef struct lorank_curve_point {
  uint32_t rank;
  lorank_fit training;
  /* Its information is the gain over the term frequencies alone, against the training part's
   * mutual information. */
  lorank_fit held_out;
} lorank_curve_point;

typedef struct lorank_curve_result {
  const lorank_curve_point* points; /* They lie in the scratch. */
  uint32_t point_count;
  uint32_t suggested_rank;
  double mutual_information; /* Of all the counts. */
} lorank_curve_result;

/* `topic_count` in the options is ignored. A pass is one rank. */
LORANK_API int32_t lorank_curve_step(const lorank_plsa_options* options,
                                     const lorank_curve_input* input, uint64_t budget,
                                     lorank_progress* progress, lorank_curve_result* result,
                                     const lorank_workspace* workspace, lorank_error* error);

/* ---- Rankers: BPR and CLiMF (docs/bpr.md, docs/climf.md) ----------------------------------- */

typedef struct lorank_ranker lorank_ranker;

/* Bytes that are enough for any loss on up to that many users, items and entries, as constants for
 * static buffers. The scratch is for one worker, no graph given, and the default `block_count` and
 * `neighbour_weight`. With histories, `entries` counts their events. */
#define LORANK_RANKER_STATE(rank, users, items)                                   \
  (5120u + (4u * LORANK_PADDED(rank) + 4u) * ((uint64_t)(users) + (items) + 8u) + \
   20u * ((users) < 2048u ? (users) : 2048u) + (uint64_t)((rank) <= 16u ? 165u : 293u) * (items))
#define LORANK_RANKER_SCRATCH(rank, users, items, entries)                                        \
  (24576u + 116u * LORANK_PADDED(rank) + (uint64_t)16 * (users) + (uint64_t)27 * (entries) +      \
   (uint64_t)(LORANK_PADDED(rank) + 104u) * (items) +                                             \
   ((entries) < 32768u && ((users) <= 2u * (rank) || (items) <= 2u * (rank))                      \
        ? 0u                                                                                      \
        : 512u + 4u * (uint64_t)(items) +                                                         \
              LORANK_PADDED(rank) *                                                               \
                  (132u + 12u * LORANK_PADDED(rank) + (users) / 8u + (uint64_t)4 * (items))) +    \
   ((entries) < 32768u                                                                            \
        ? 0u                                                                                      \
        : 540672u + 4224u * LORANK_PADDED(rank) + (uint64_t)56 * (items) +                        \
              (uint64_t)8 * (entries) + (uint64_t)(users) * ((entries) < 8388608u ? 68u : 260u) + \
              (uint64_t)(30600u + 48u * LORANK_PADDED(rank)) * (1u + (entries) / 65536u)))

/* A ranker's `mix`. On auto there is one, but for textbook BPR and published CLiMF. */
enum { LORANK_MIX = 1, LORANK_NO_MIX = 2 };

typedef struct lorank_ranker_options {
  uint32_t size;
  uint32_t loss; /* LORANK_BPR, LORANK_CLIMF or LORANK_CLIMF_PUBLISHED. */
  uint64_t seed;
  uint32_t rank;
  uint32_t epoch_count; /* Auto. */
  uint32_t candidates;  /* Auto. The negative is the hardest of 1 (textbook BPR) to 1024. */
  float step_size;      /* Auto. Of AdaGrad. */
  float weight_decay;   /* Auto. lambda. */
  float graph_weight;   /* Auto, which also allows for the scale of the graph. lambda_f. */
  float climf_weight;   /* Of CLiMF's own terms beside the sampled ones, in LORANK_CLIMF. */
  uint32_t weighted;    /* Weigh by the root of each value, scaled to mean 1, and at most 4. */
  uint32_t block_count; /* Auto. */
  uint32_t isa;
  /* Auto, which is at most 1.7, and 0 on small data. lambda_f for a graph of each item's
   * closest links. With no mix, 0 saves about 8 bytes of scratch an entry. */
  float neighbour_weight;
  uint32_t mix; /* Auto. Without one, a score is the dot product, and there is less to hold. */
} lorank_ranker_options;

typedef struct lorank_ranker_input {
  const lorank_matrix* interactions;
  const lorank_matrix* graph;        /* NULL, or items x items weights, used as (W + W^T) / 2. */
  const lorank_histories* histories; /* NULL or empty, or the same interactions in their order. */
} lorank_ranker_input;

LORANK_API int32_t lorank_ranker_defaults(lorank_ranker_options* options, uint32_t size,
                                          lorank_error* error);
LORANK_API int32_t lorank_ranker_measure(const lorank_ranker_options* options,
                                         const lorank_ranker_input* input, uint32_t worker_count,
                                         lorank_sizes* sizes, lorank_error* error);

/* `start` is NULL, or a model of the same rank whose vectors start the first users and items; it
 * may be filled in as for an import. The data is everything: a row with no entry is zeros, unless
 * it is an item that never had a user. Data with under half of the start's entries is refused.
 * Retired items stay retired. With `epoch_count` on auto, a start whose weights were chosen on
 * under half as much data, or on another kind, lends no vectors, unless it has such an item. */
LORANK_API int32_t lorank_ranker_init(lorank_ranker* ranker, uint64_t state_size,
                                      const lorank_ranker_options* options,
                                      const lorank_ranker_input* input, const lorank_model* start,
                                      const lorank_workspace* workspace, lorank_error* error);

/* The objective is the mean of -log sigmoid over the epoch's triples, or for published CLiMF over
 * its interactions. */
LORANK_API int32_t lorank_ranker_step(lorank_ranker* ranker, const lorank_ranker_input* input,
                                      uint64_t budget, const lorank_workspace* workspace,
                                      lorank_progress* progress, lorank_error* error);

/* Set `model->size` first. The view holds until the next step. Once the job has finished it takes
 * constant time. Before that it reads every row. Its mix is then what is known so far, but for
 * the steps that count the links or choose the weights, which leave it none. */
LORANK_API int32_t lorank_ranker_view(lorank_ranker* ranker, lorank_model* model,
                                      lorank_error* error);

/* ---- Spectral co-clusters (docs/coclusters.md) --------------------------------------------- */

typedef struct lorank_cocluster lorank_cocluster;

typedef struct lorank_cocluster_options {
  uint32_t size;
  uint32_t cluster_count;
  uint64_t seed;
  uint32_t membership_limit; /* The most clusters that one row or column is in. */
  uint32_t pass_limit;       /* Of the solver, and again of c-means. */
  float tolerance;           /* Of the singular vectors, and 5 times this of the centres. */
  float smoothing;           /* Added to each degree, in mean degrees. 0: none. */
  float fuzzifier;           /* Auto. Above 1, up to 4. */
  uint32_t isa;
} lorank_cocluster_options;

typedef struct lorank_clusters {
  lorank_matrix rows;           /* Rows x clusters. Memberships sum to 1; an empty row has none. */
  lorank_matrix columns;        /* Columns x clusters. */
  const float* singular_values; /* One for each cluster, falling. */
  double loss;                  /* Of the joint embedding. */
} lorank_clusters;

LORANK_API int32_t lorank_cocluster_defaults(lorank_cocluster_options* options, uint32_t size,
                                             lorank_error* error);
LORANK_API int32_t lorank_cocluster_measure(const lorank_cocluster_options* options,
                                            const lorank_matrix* matrix, uint32_t worker_count,
                                            lorank_sizes* sizes, lorank_error* error);
LORANK_API int32_t lorank_cocluster_init(lorank_cocluster* cocluster, uint64_t state_size,
                                         const lorank_cocluster_options* options,
                                         const lorank_matrix* matrix,
                                         const lorank_workspace* workspace, lorank_error* error);
LORANK_API int32_t lorank_cocluster_step(lorank_cocluster* cocluster, const lorank_matrix* matrix,
                                         uint64_t budget, const lorank_workspace* workspace,
                                         lorank_progress* progress, lorank_error* error);
LORANK_API int32_t lorank_cocluster_view(const lorank_cocluster* cocluster,
                                         lorank_clusters* clusters, lorank_error* error);

/* ---- Item graphs (docs/graphs.md) ---------------------------------------------------------- */

typedef struct lorank_graph lorank_graph;

typedef struct lorank_graph_options {
  uint32_t size;
  uint32_t neighbour_count;
  uint32_t tf_idf; /* Weigh sparse features by their rarity. */
  uint32_t soft;   /* With clusters: weigh each pair by both its memberships. */
  /* The most items that an item meets through one sparse feature, and half of those that it meets
   * with dense features. 0: all of them, which is exact and can take items x items time. */
  uint32_t search_limit;
  uint32_t isa;
  uint32_t sharp; /* Cube each weight, so that the nearest count most: for a catalogue. */
} lorank_graph_options;

/* Items are compared by the cosine of their features or, with none, of their columns in
 * `interactions`. With `clusters`, only items that share a co-cluster are joined, and columns are
 * restricted to its users. Features may be dense: leave `offsets` and `columns` NULL, and give
 * rows x columns values of either sign, with that `entry_count`. Newcomers have the features'
 * form. */
typedef struct lorank_graph_input {
  const lorank_matrix* features; /* Items x features. */
  const lorank_matrix* interactions;
  const lorank_clusters* clusters;
  const lorank_matrix* newcomers; /* Find these rows' neighbours among `features` instead. */
} lorank_graph_input;

LORANK_API int32_t lorank_graph_defaults(lorank_graph_options* options, uint32_t size,
                                         lorank_error* error);
LORANK_API int32_t lorank_graph_measure(const lorank_graph_options* options,
                                        const lorank_graph_input* input, uint32_t worker_count,
                                        lorank_sizes* sizes, lorank_error* error);
LORANK_API int32_t lorank_graph_init(lorank_graph* graph, uint64_t state_size,
                                     const lorank_graph_options* options,
                                     const lorank_graph_input* input,
                                     const lorank_workspace* workspace, lorank_error* error);
LORANK_API int32_t lorank_graph_step(lorank_graph* graph, const lorank_graph_input* input,
                                     uint64_t budget, const lorank_workspace* workspace,
                                     lorank_progress* progress, lorank_error* error);

/* Each item's, or each newcomer's, nearest items. */
LORANK_API int32_t lorank_graph_view(const lorank_graph* graph, lorank_matrix* weights,
                                     lorank_error* error);

/* ---- Evaluation (docs/evaluation.md) ------------------------------------------------------- */

/* Means over the questions: one for each user who has a test item, or for each test basket. All
 * items are ranked, and ties count against the ranking. */
typedef struct lorank_metrics {
  double precision; /* These four are at the cutoff. */
  double recall;
  double map;
  double ndcg;
  double mrr; /* These two are over the whole ranking. */
  double auc;
} lorank_metrics;

/* Zero it for the defaults. */
typedef struct lorank_evaluation_options {
  uint32_t size;
  uint32_t cutoff;      /* 0: 20. */
  uint32_t keep_seen;   /* Ask "what next": a user's own items are ranked too, and repeats count. */
  uint32_t each_basket; /* Ask for each test basket but a user's very first, from all before it. */
} lorank_evaluation_options;

/* `train` has the model's rows first, and `test` has the same rows. A user whom the model does not
 * hold is a visitor. Columns past the model's items count as misses. Each of the histories is NULL
 * or empty, or has its matrix's events in order. A model whose own `seen` has most of the test
 * entries that `train` lacks was fitted on them, and is refused with LORANK_WRONG_MODEL. */
typedef struct lorank_evaluation_input {
  const lorank_model* model;
  const lorank_matrix* train;
  const lorank_matrix* test;
  const lorank_histories* train_histories;
  const lorank_histories* test_histories;
} lorank_evaluation_input;

/* The simple rules are counted from `train`, and each breaks its ties by popularity. */
typedef struct lorank_evaluation {
  uint32_t cutoff;
  uint32_t question_count;
  uint32_t user_count;
  uint32_t repeat_count; /* Test items that the user already had. They need `keep_seen` to count. */
  lorank_metrics model;
  lorank_metrics popularity;        /* Items by their number of users. */
  lorank_metrics recent_popularity; /* The same, weighed by age where there are times. */
  lorank_metrics most_recent;       /* The user's own items, latest first. */
  lorank_metrics most_used;         /* The same, by their number of events. */
  lorank_metrics follow_counts;     /* What others had after, or with, the user's last items. */
} lorank_evaluation;

LORANK_API int32_t lorank_evaluation_step(const lorank_evaluation_options* options,
                                          const lorank_evaluation_input* input, uint64_t budget,
                                          lorank_progress* progress, lorank_evaluation* result,
                                          const lorank_workspace* workspace, lorank_error* error);

/* ---- The front door's sizes ------------------------------------------------------------------
 *
 * A name that ends in an underscore is only a part of the first two. LORANK_ALIGNMENT_ is what
 * the arrays take to start on cache lines. */

#define LORANK_RECOMMENDER_SIZE(events, users, items, id_size, rank)                            \
  ((LORANK_LOG_SIZE(events, users, items, LORANK_ID_BYTES_(users, items, id_size)) +            \
    LORANK_SERVING_SCRATCH(LORANK_LARGER_(64u, rank)) + LORANK_ALIGNMENT_ + 1400u + (id_size) + \
    (uint64_t)4 * (events) + (uint64_t)48 * (items) +                                           \
    ((rank) == 0 ? 0u : LORANK_LEARNING_SIZE_(events, users, items, id_size, rank))) /          \
   8u * 8u)

#define LORANK_SAVED_RECOMMENDER_SIZE(events, users, items, id_size, rank)                      \
  (56u + LORANK_SAVED_LOG_SIZE(events, users, items, LORANK_ID_BYTES_(users, items, id_size)) + \
   ((rank) == 0 ? 0u : LORANK_LEARNT_SIZE_(users, items, id_size, rank)))

/* A copy of the data, the model that serves, and room for a view, a fit and its image in turn. */
#define LORANK_LEARNING_SIZE_(events, users, items, id_size, rank)                                 \
  ((uint64_t)16 * (events) + 4u * LORANK_PAIRS_(events, users, items) + (uint64_t)8 * (users) +    \
   ((uint64_t)(users) + (items)) * (3u + (id_size)) +                                              \
   LORANK_LEARNT_SIZE_(users, items, id_size, rank) +                                              \
   LORANK_LARGER_(LORANK_VIEW_SIZE(events, users, items, LORANK_ID_BYTES_(users, items, id_size)), \
                  LORANK_LARGER_(LORANK_FIT_SIZE_(events, users, items, rank),                     \
                                 LORANK_RANKER_STATE(rank, users, items) +                         \
                                     LORANK_LEARNT_SIZE_(users, items, id_size, rank) +            \
                                     LORANK_PAGES_SCRATCH(items, users))))

#define LORANK_LEARNT_SIZE_(users, items, id_size, rank)                         \
  ((1400u + 24u * (rank) +                                                       \
    ((uint64_t)(users) + (items)) * (15u + (id_size) + 4u * LORANK_ROW_(rank)) + \
    (uint64_t)(items) * ((rank) <= 16u ? 164u : 292u)) /                         \
   8u * 8u)

/* A small fit of few users or few items takes less than the ranker's own macros say. */
#define LORANK_FIT_SIZE_(events, users, items, rank)                      \
  ((events) >= 32768u || ((users) > 2u * (rank) && (items) > 2u * (rank)) \
       ? LORANK_RANKER_STATE(rank, users, items) +                        \
             LORANK_RANKER_SCRATCH(rank, users, items, events)            \
       : 17000u + 140u * LORANK_ROW_(rank) + (uint64_t)22 * (events) +    \
             20u * LORANK_PAIRS_(events, users, items) +                  \
             (uint64_t)(users) * (36u + 4u * LORANK_ROW_(rank)) +         \
             (uint64_t)(items) * (((rank) <= 16u ? 262u : 390u) + 5u * LORANK_ROW_(rank)))

#define LORANK_PAIRS_(events, users, items) \
  ((uint64_t)(users) * (items) < (events) ? (uint64_t)(users) * (items) : (events))
#define LORANK_ID_BYTES_(users, items, id_size) (((uint64_t)(users) + (items)) * ((id_size)-1u))
#define LORANK_ROW_(rank) (((rank) + 7u) / 8u * 8u)
#define LORANK_LARGER_(a, b) ((a) > (b) ? (a) : (b))

#ifdef __cplusplus
}
#endif

#endif /* LORANK_H */
