/* What launcher.c needs of its phone. learn.c makes one up. */
#ifndef PHONE_H
#define PHONE_H

#include <stdint.h>

/* A slot of flash holds LORANK_SAVED_RECOMMENDER_SIZE, in whole pages. Four apps are shown, and one
 * more is on offer, as it may be the app that is open. */
enum { NAME_SIZE = 16, OFFERS = 5, FLASH_PAGE = 256, FLASH_SLOT = 36 * 1024 };

int launcher(void);

const char* phone_next_app(void); /* Waits for the owner to open one. NULL: the power is off. */
double phone_time(void);          /* A clock or count that never goes back. */
void phone_show(char apps[OFFERS][NAME_SIZE]);
int phone_is_idle(void);
int phone_is_locked(void);

/* There are two slots. */
const void* flash_slot(int slot);
void flash_erase(int slot);
void flash_program(int slot, uint64_t offset, const char page[FLASH_PAGE]);

#endif
