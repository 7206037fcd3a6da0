/* recommend MODEL USER [ITEM...]: maps a saved model into memory, adds the user's latest items, and
 * prints the five best that they have not had.
 *
 *     cc recommend.c $(pkg-config --cflags --libs lorank)
 */
#include <fcntl.h>
#include <lorank.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { EVENTS = 100, ID_SIZE = 64, LENGTH = 5 };

/* One user, and rank 0 as it learns nothing. The rest is for a model of any rank. */
static uint64_t
    memory[(LORANK_RECOMMENDER_SIZE(EVENTS, 1, EVENTS, ID_SIZE, 0) + 32 * LORANK_MAX_RANK) / 8];

static int fail(const char* subject, const char* reason) {
  fprintf(stderr, "%s: %s\n", subject, reason);
  return 1;
}

int main(int argc, char** argv) {
  if (argc < 3) return fail("usage", "recommend MODEL USER [ITEM...]");
  struct stat file;
  const int descriptor = open(argv[1], O_RDONLY);
  if (descriptor < 0 || fstat(descriptor, &file) != 0) return fail(argv[1], "cannot open it");
  const void* image = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (image == MAP_FAILED) return fail(argv[1], "cannot map it");

  lorank_recommender* shop = (lorank_recommender*)memory;
  char ids[LENGTH][ID_SIZE];
  float scores[LENGTH];
  int32_t status = lorank_recommender_open(shop, sizeof memory, EVENTS, 1, EVENTS, ID_SIZE, 0,
                                           image, file.st_size, NULL, 0);
  for (int time = 3; time < argc && status == LORANK_OK; ++time)
    status = lorank_recommender_add(shop, argv[2], argv[time], time, 1);
  if (status || lorank_recommender_top(shop, argv[2], 0, LENGTH, ids, ID_SIZE, scores))
    return fail(argv[1], lorank_recommender_reason(shop));
  for (int place = 0; place < LENGTH && ids[place][0] != '\0'; ++place)
    printf("%s\t%f\n", ids[place], scores[place]);
  return 0;
}
