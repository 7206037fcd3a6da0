/* Keeps a profile in an array of uint64_t, as the docs prescribe, and reads and writes that array
 * by its own type between calls. Under -flto, a compiler that believed the library's accesses to be
 * of other memory would drop or move these. */
#include <lorank.h>
#include <stdio.h>

enum { RANK = 2, CAPACITY = 4 };

static uint64_t memory[LORANK_PROFILE_SIZE(RANK, CAPACITY) / 8];
static uint64_t image[256];

__attribute__((flatten)) int main(void) { /* Inlines every call that it may. */
  static const float rows[] = {1, 0, 0, 1};
  const lorank_model factors = {.size = sizeof factors,
                                .kind = LORANK_BPR,
                                .rank = RANK,
                                .items = {.count = 2, .stride = RANK, .rows = rows}};
  lorank_model model = {.size = sizeof model};
  lorank_history history = {.size = sizeof history};
  void* volatile hidden = memory; /* Leaves the compiler only the types to judge by. */
  lorank_profile* profile = hidden;
  if (lorank_image_write(&factors, NULL, image, sizeof image, NULL) ||
      lorank_model_open(&model, image, sizeof image, LORANK_ISA_BEST, NULL)) {
    return 2;
  }

  memory[0] = 0;
  if (lorank_profile_open(profile, sizeof memory, &model, CAPACITY, 0, NULL, 0, NULL, NULL))
    return 2;
  const uint64_t first_word = memory[0];
  memory[0] = 0;
  const int32_t wiped = lorank_profile_view(profile, &history, NULL);
  memory[0] = first_word;
  const int32_t restored = lorank_profile_view(profile, &history, NULL);
  printf("wiped: status %d; restored: status %d\n", (int)wiped, (int)restored);
  return wiped != LORANK_BAD_ARGUMENT || restored != LORANK_OK;
}
