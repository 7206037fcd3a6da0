/* A launcher that learns which app its owner opens next, with no workstation and no heap. */
#include "lorank.h"
#include "phone.h"

enum { USES = 1000, APPS = 48, RANK = 8, STEP = 40000 };
static uint64_t memory[LORANK_RECOMMENDER_SIZE(USES, 1, APPS, NAME_SIZE, RANK) / 8];
static lorank_recommender* const apps = (lorank_recommender*)memory;

static int open_from(const void* saved) {
  return lorank_recommender_open(apps, sizeof memory, USES, 1, APPS, NAME_SIZE, RANK, 0, 0, saved,
                                 FLASH_SLOT);
}

static int save_to(int slot) {
  char page[FLASH_PAGE] = {0};
  flash_erase(slot);
  for (uint64_t done = 0, total = 1; done < total; done += sizeof page) {
    if (lorank_recommender_save(apps, done, page, sizeof page, &total)) return 1;
    flash_program(slot, done, page);
  }
  flash_erase(!slot); /* Only now, so that one slot is whole wherever the power is cut. */
  return 0;
}

int launcher(void) {
  int slot = open_from(flash_slot(0)) == LORANK_OK ? 0 : 1;
  if (slot == 1 && open_from(flash_slot(1)) && open_from(0)) return 1;
  for (const char* app = phone_next_app(); app; app = phone_next_app()) {
    char offers[OFFERS][NAME_SIZE];
    if (lorank_recommender_add(apps, "me", app, phone_time(), 1)) continue; /* Too long a name. */
    if (lorank_recommender_top(apps, "me", 1, OFFERS, offers, NAME_SIZE, 0)) return 1;
    phone_show(offers);
    for (uint32_t finished = 0; !finished && phone_is_idle();)
      if (lorank_recommender_learn(apps, STEP, &finished)) return 1;
    if (phone_is_locked() && save_to(slot = !slot)) return 1;
  }
  return 0;
}
