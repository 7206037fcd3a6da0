/* The board as a workstation, to try firmware there. It avoids stdio, which allocates. */
#include <string.h>
#include <unistd.h>

#include "board.h"

extern void board_report(const char* name, int32_t number);

void board_print(const char* text) {
  if (write(STDOUT_FILENO, text, strlen(text)) < 0) _exit(1);
}

int32_t board_thousand_instructions(void) { return 0; }
