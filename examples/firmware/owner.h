/* For learn.c: a made-up owner of a phone, and four simple rules that guess their next app. */
#ifndef OWNER_H
#define OWNER_H

#include <stdint.h>

enum { APPS = 48, LIST_SIZE = 4, REMEMBERED_USES = 1000 };
enum { MOST_RECENT, MOST_USED, FRECENCY, FOLLOW_COUNTS, RULES };

static uint8_t uses[REMEMBERED_USES];
static uint32_t use_count;

static uint32_t app_of_age(uint32_t age) {
  return age < use_count ? uses[(use_count - 1 - age) % REMEMBERED_USES] : APPS;
}

static void note_use(uint32_t app) { uses[use_count++ % REMEMBERED_USES] = (uint8_t)app; }

static uint32_t draw(uint32_t count) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (state >> 16) * count >> 16;
}

/* The owner goes back to an app of a moment ago, or on to the one that usually follows, or to one
 * of their favourites, which change now and then. */
static uint32_t next_app(void) {
  const uint32_t current = app_of_age(0);
  uint32_t app = current;
  while (app == current || app == APPS) {
    const uint32_t mood = draw(10);
    app = mood < 3   ? app_of_age(1 + draw(3))
          : mood < 6 ? (7 * current + 3) % APPS
                     : (draw(1 + draw(1 + draw(APPS))) + use_count / 600) % APPS;
  }
  return app;
}

/* Whether a rule's list has the app. The most used breaks ties, and the open app is not listed. */
static int rule_offers(uint32_t rule, uint32_t app) {
  float scores[APPS] = {0}, counts[APPS] = {0}, freshness = 1;
  for (uint32_t age = 0; age < use_count && age < REMEMBERED_USES; ++age) {
    const uint32_t used = app_of_age(age);
    if (rule == MOST_RECENT && counts[used] == 0) scores[used] = (float)(REMEMBERED_USES - age);
    if (rule == FRECENCY) scores[used] += freshness;
    if (rule == FOLLOW_COUNTS && age + 1 < REMEMBERED_USES && app_of_age(age + 1) == app_of_age(0))
      ++scores[used];
    ++counts[used];
    freshness *= 0.95F;
  }
  uint32_t above = 0;
  for (uint32_t other = 0; other < APPS; ++other) {
    const float lead =
        scores[other] != scores[app] ? scores[other] - scores[app] : counts[other] - counts[app];
    above += other != app_of_age(0) && (lead > 0 || (lead == 0 && other < app));
  }
  return counts[app] > 0 && above < LIST_SIZE;
}

#endif
