/* The WebAssembly module of recommend.mjs. It keeps lorank's structs on this side, so that
 * JavaScript passes only numbers and bytes. */
#include <lorank.h>
#include <stddef.h>

#define EXPORT(name) __attribute__((export_name(#name))) name

/* JavaScript supplies this. */
__attribute__((import_name("show"))) void show(const char* id, uint32_t id_size, float score);

static uint64_t scratch[LORANK_SERVING_SCRATCH(LORANK_MAX_RANK) / 8];
static lorank_error error;

/* Shows the user's five best items. Returns NULL, or the reason why it cannot. */
const char* EXPORT(recommend)(const void* image, uint32_t image_size, const char* user_id,
                              uint32_t user_id_size) {
  uint32_t user, items[5], count;
  float scores[5];
  lorank_text id = {user_id, user_id_size};
  lorank_model model = {.size = sizeof model};
  const lorank_query query = {.size = sizeof query, .count = 1, .users = &user};
  const lorank_list list = {5, items, scores, &count};
  const lorank_workspace workspace = {.scratch = scratch, .scratch_size = sizeof scratch};
  if (lorank_model_open(&model, image, image_size, LORANK_ISA_BEST, &error) ||
      lorank_model_find(&model, LORANK_USERS, id, &user, &error) ||
      lorank_model_top(&model, &query, &list, &workspace, &error)) {
    return error.reason;
  }
  for (uint32_t place = 0; place < count; ++place) {
    if (lorank_model_name(&model, LORANK_ITEMS, items[place], &id, NULL, &error)) {
      return error.reason;
    }
    show(id.bytes, id.size, scores[place]);
  }
  return NULL;
}
