/* What the firmware needs of its board: qemu.c under qemu, or host.c on a workstation. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

void board_print(const char* text);

/* Since the start, by the emulator's count. A workstation gives 0. */
int32_t board_thousand_instructions(void);

/* Prints a line with a name and a number. printf would cost more code than lorank does. */
inline void board_report(const char* name, int32_t number) {
  char text[16];
  char* first = text + sizeof text;
  uint32_t rest = number < 0 ? 0 - (uint32_t)number : (uint32_t)number;
  *--first = '\0';
  *--first = '\n';
  do *--first = (char)('0' + rest % 10);
  while ((rest /= 10) != 0);
  if (number < 0) *--first = '-';
  *--first = ' ';
  board_print(name);
  board_print(first);
}

#endif
