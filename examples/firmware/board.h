/* What the firmware needs of its board. Under qemu, output and exit go through semihosting. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

void board_print(const char* text);

/* Prints the name, a space, the number and a newline. */
void board_report(const char* name, int32_t number);

#endif
