/* A made-up phone for launcher.c. It counts how often the next app was among the four offered, and
 * how often simple rules would have offered it. Once, it cuts the power. */
#include <string.h>

#include "board.h"
#include "owner.h"
#include "phone.h"

enum { LIFE = 2400, POWER_CUT = 1830, USES_A_DAY = 100 };

/* On qemu's boards this lies with the code, in memory that stands for flash. */
static char flash[2][FLASH_SLOT] __attribute__((section(".storage")));

static char app[] = "app-??", offered[LIST_SIZE][NAME_SIZE];
static uint32_t power_lasts_until;
static int32_t hits, rule_hits[RULES], save_count;

const void* flash_slot(int slot) { return flash[slot]; }
void flash_erase(int slot) { memset(flash[slot], 0xFF, FLASH_SLOT); }
void flash_program(int slot, uint64_t offset, const char page[FLASH_PAGE]) {
  memcpy(flash[slot] + offset, page, FLASH_PAGE);
  save_count += offset == 0;
}

double phone_time(void) { return use_count; }
int phone_is_idle(void) { return use_count % USES_A_DAY == 0; }
int phone_is_locked(void) { return phone_is_idle(); }

/* The screen leaves out the app that is open. */
void phone_show(char apps[OFFERS][NAME_SIZE]) {
  for (int from = 0, to = 0; to < LIST_SIZE; ++from) {
    if (strcmp(apps[from], app) != 0) memcpy(offered[to++], apps[from], NAME_SIZE);
  }
}

const char* phone_next_app(void) {
  if (use_count == power_lasts_until) return NULL;
  const uint32_t number = next_app();
  app[4] = (char)('0' + number / 10);
  app[5] = (char)('0' + number % 10);
  for (int place = 0; place < LIST_SIZE; ++place) hits += strcmp(offered[place], app) == 0;
  for (uint32_t rule = 0; rule < RULES; ++rule) rule_hits[rule] += rule_offers(rule, number);
  note_use(number);
  return app;
}

int main(void) {
  static const char* const rule_names[RULES] = {"most_recent_hits", "most_used_hits",
                                                "frecency_hits", "follow_counts_hits"};
  power_lasts_until = POWER_CUT;
  if (launcher()) return 1;
  const int32_t before_cut = save_count;
  power_lasts_until = LIFE;
  if (launcher()) return 1;
  board_report("uses", LIFE);
  board_report("models_before_cut", before_cut);
  board_report("models_after_cut", save_count - before_cut);
  board_report("hits", hits);
  for (uint32_t rule = 0; rule < RULES; ++rule) board_report(rule_names[rule], rule_hits[rule]);
  return 0;
}
