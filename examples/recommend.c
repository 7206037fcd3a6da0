/* recommend MODEL USER: maps a saved model into memory and prints the user's five best items.
 *
 *     cc recommend.c $(pkg-config --cflags --libs lorank)
 */
#include <fcntl.h>
#include <lorank.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static uint64_t scratch[LORANK_SERVING_SCRATCH(LORANK_MAX_RANK) / 8];

static int fail(const char* subject, const char* reason) {
  fprintf(stderr, "%s: %s\n", subject, reason);
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 3) return fail("usage", "recommend MODEL USER");
  struct stat file;
  const int descriptor = open(argv[1], O_RDONLY);
  if (descriptor < 0 || fstat(descriptor, &file) != 0) return fail(argv[1], "cannot open it");
  const void* image = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (image == MAP_FAILED) return fail(argv[1], "cannot map it");

  uint32_t user, items[5], count;
  float scores[5];
  lorank_error error;
  lorank_model model = {.size = sizeof model};
  const lorank_text user_id = {argv[2], (uint32_t)strlen(argv[2])};
  const lorank_query query = {.size = sizeof query, .count = 1, .users = &user};
  const lorank_list list = {5, items, scores, &count};
  const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
  if (lorank_model_open(&model, image, file.st_size, LORANK_ISA_BEST, &error) ||
      lorank_model_find(&model, LORANK_USERS, user_id, &user, &error) ||
      lorank_model_top(&model, &query, &list, &workspace, &error)) {
    return fail(argv[1], error.reason);
  }

  for (uint32_t place = 0; place < count; ++place) {
    lorank_text id;
    if (lorank_model_name(&model, LORANK_ITEMS, items[place], &id, NULL, &error)) {
      return fail(argv[1], error.reason);
    }
    printf("%.*s\t%f\n", (int)id.size, id.bytes, scores[place]);
  }
  return 0;
}
