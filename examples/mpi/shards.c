/* PLSA over MPI. Each process holds only its own documents, and all hold the topics.
 *
 *     mpicc shards.c $(pkg-config --cflags --libs lorank) -o shards
 *     mpirun -n 4 ./shards
 *
 * The corpus is made up, so that any number of processes can share out the same one. */
#include <limits.h>
#include <lorank.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { DOCUMENTS = 4000, TERMS = 2000, TOPICS = 8, LENGTH = 80 };

static lorank_error error;

/* The other processes would wait for this one for ever, so a failure ends them all. */
static void stop(const char* reason) {
  fprintf(stderr, "%s\n", reason);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void check(int32_t status) {
  if (status != LORANK_OK) stop(error.reason);
}

static void* allocate(uint64_t size) {
  void* memory = calloc(size + 1, 1);
  if (memory == NULL) stop("out of memory");
  return memory;
}

/* All that lorank needs of MPI. */
static void sum_over_processes(void* context, float* floats, uint64_t float_count, double* doubles,
                               uint64_t double_count) {
  MPI_Comm processes = *(MPI_Comm*)context;
  if (float_count > INT_MAX) stop("the topics are too large for one MPI message");
  if (float_count > 0) {
    MPI_Allreduce(MPI_IN_PLACE, floats, (int)float_count, MPI_FLOAT, MPI_SUM, processes);
  }
  if (double_count > 0) {
    MPI_Allreduce(MPI_IN_PLACE, doubles, (int)double_count, MPI_DOUBLE, MPI_SUM, processes);
  }
}

static uint32_t random_below(uint64_t* state, uint32_t bound) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*state >> 33) % bound;
}

/* Each document mixes two subjects, and a subject has its own stretch of the terms. */
static lorank_matrix make_documents(uint32_t first, uint32_t count) {
  uint32_t* offsets = allocate(sizeof *offsets * (count + 1));
  uint32_t* columns = allocate(sizeof *columns * count * LENGTH);
  float* values = allocate(sizeof *values * count * LENGTH);
  uint32_t size = 0;
  for (uint32_t row = 0; row < count; ++row) {
    uint64_t state = (first + row) * 0x9E3779B97F4A7C15U;
    uint32_t subjects[2];
    float tokens[TERMS] = {0};
    for (int i = 0; i < 2; ++i) subjects[i] = random_below(&state, TOPICS);
    for (int token = 0; token < LENGTH; ++token) {
      ++tokens[subjects[token % 2] * (TERMS / TOPICS) + random_below(&state, TERMS / TOPICS)];
    }
    for (uint32_t term = 0; term < TERMS; ++term) {
      if (tokens[term] == 0) continue;
      columns[size] = term;
      values[size++] = tokens[term];
    }
    offsets[row + 1] = size;
  }
  return (lorank_matrix){count, TERMS, size, offsets, columns, values};
}

/* Without a start, lorank seeds the topics from the shards, and so differently for each number of
 * processes. This one is the same for all. */
static lorank_model make_start(void) {
  static float topics[TERMS * TOPICS];
  uint64_t state = 1;
  for (int i = 0; i < TERMS * TOPICS; ++i) topics[i] = (float)(1 + random_below(&state, 100));
  return (lorank_model){.size = sizeof(lorank_model),
                        .kind = LORANK_PLSA,
                        .rank = TOPICS,
                        .items = {.count = TERMS, .stride = TOPICS, .rows = topics}};
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm processes = MPI_COMM_WORLD;
  int process;
  int process_count;
  MPI_Comm_rank(processes, &process);
  MPI_Comm_size(processes, &process_count);
  const uint32_t first = DOCUMENTS * process / process_count;
  const uint32_t end = DOCUMENTS * (process + 1) / process_count;
  const lorank_matrix counts = make_documents(first, end - first);
  const lorank_model start = make_start();

  lorank_plsa_options options;
  lorank_sizes sizes;
  check(lorank_plsa_defaults(&options, sizeof options, &error));
  options.topic_count = TOPICS;
  check(lorank_plsa_measure(&options, &counts, 1, &sizes, &error));
  lorank_plsa* plsa = allocate(sizes.state);
  const lorank_shards shards = {sum_over_processes, &processes};
  const lorank_workspace workspace = {allocate(sizes.scratch), sizes.scratch, NULL, &shards};
  lorank_progress progress;
  check(lorank_plsa_init(plsa, sizes.state, &options, &counts, &start, &workspace, &error));
  check(lorank_plsa_step(plsa, &counts, LORANK_UNTIL_FINISHED, &workspace, &progress, &error));

  printf("process %d: %u documents, %u passes, log-likelihood per token %.7f\n", process,
         counts.row_count, progress.pass_count, progress.objective);
  MPI_Finalize();
  return 0;
}
