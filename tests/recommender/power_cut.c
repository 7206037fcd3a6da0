/* Cuts the power of the firmware's launcher at every byte that a save erases or programs, and again
 * in the save after that. It must always wake with what it had before the save, or after it. */
#include <lorank.h>
#include <stdio.h>
#include <string.h>

#include "phone.h"

typedef struct {
  unsigned char slots[2][FLASH_SLOT];
} Flash;
typedef struct {
  char apps[OFFERS][NAME_SIZE];
} Screen;

enum { NO_CUT = 1 << 30 };

static Flash* flash;
static Screen screen;
static const char* next;
static int bytes_left, is_idle, is_locked;
static double now;

static void set_bytes(unsigned char* bytes, const unsigned char* values, int count) {
  if (memcmp(bytes, values, count) == 0) return;
  for (int at = 0; at < count && bytes_left > 0; ++at) {
    bytes_left -= bytes[at] != values[at];
    bytes[at] = values[at];
  }
}

const void* flash_slot(int slot) { return flash->slots[slot]; }

void flash_erase(int slot) {
  unsigned char ones[FLASH_PAGE];
  memset(ones, 0xFF, sizeof ones);
  for (int at = 0; at < FLASH_SLOT; at += FLASH_PAGE)
    set_bytes(flash->slots[slot] + at, ones, FLASH_PAGE);
}

/* Programming only clears bits. */
void flash_program(int slot, uint64_t offset, const char page[FLASH_PAGE]) {
  unsigned char values[FLASH_PAGE];
  for (int at = 0; at < FLASH_PAGE; ++at) values[at] = flash->slots[slot][offset + at] & page[at];
  set_bytes(flash->slots[slot] + offset, values, FLASH_PAGE);
}

const char* phone_next_app(void) {
  const char* app = next;
  next = NULL;
  return app;
}
double phone_time(void) { return now; }
void phone_show(char apps[OFFERS][NAME_SIZE]) { memcpy(&screen, apps, sizeof screen); }
int phone_is_idle(void) { return is_idle; }
int phone_is_locked(void) { return is_locked; }

/* Boots, opens an app and saves, until `cut` bytes have changed. Returns how many did. */
static int use(Flash* of, const char* app, double time, int cut) {
  flash = of, next = app, now = time, bytes_left = cut, is_locked = cut > 0;
  if (launcher() != 0) memset(&screen, 0, sizeof screen);
  return cut - bytes_left;
}

static Screen on_waking(Flash* of) {
  use(of, "clock", 99, 0);
  return screen;
}

static int same(Screen a, Screen b) { return memcmp(&a, &b, sizeof a) == 0; }

/* Returns how many bytes the whole save changes, or 0 if the cut lost anything. */
static int survives(Flash* of, const char* app, double time, int cut) {
  static Flash uncut;
  uncut = *of;
  const Screen before = on_waking(of);
  const int count = use(&uncut, app, time, NO_CUT);
  const Screen after = on_waking(&uncut);
  use(of, app, time, cut);
  const Screen woken = on_waking(of);
  return !same(before, after) && (same(woken, before) || same(woken, after)) ? count : 0;
}

int main(void) {
  static Flash start, trial;
  if (LORANK_SAVED_RECOMMENDER_SIZE(1000, 1, 48, NAME_SIZE, 8) > FLASH_SLOT) return 1;
  is_idle = 1;
  use(&start, "mail", 1, NO_CUT);
  /* Once for each slot. */
  for (int round = 0; round < 2; ++round) {
    is_idle = 1;
    use(&start, round == 0 ? "maps" : "music", 2 + round, NO_CUT);
    is_idle = 0;
    int count = 1;
    for (int cut = 1; cut <= count; ++cut) {
      trial = start;
      count = survives(&trial, "camera", 5, cut);
      if (count == 0 || survives(&trial, "notes", 6, 1 + 37 * cut % count) == 0) {
        printf("A cut after %d bytes lost a save.\n", cut);
        return 1;
      }
    }
    printf("It survived %d cuts.\n", count);
  }
  return 0;
}
