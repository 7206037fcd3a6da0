/* The board as a workstation, to try firmware there. It avoids stdio, which allocates. */
#include <string.h>
#include <unistd.h>

#include "board.h"

void board_print(const char* text) {
  if (write(STDOUT_FILENO, text, strlen(text)) < 0) _exit(1);
}
