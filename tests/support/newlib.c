/* Starts newlib, which doctest needs, on the board of examples/firmware. */
#include <stdlib.h>

void initialise_monitor_handles(void);
void __libc_init_array(void);
int main(int argc, char** argv);

void* __dso_handle;
void _init(void) {}
void _fini(void) {}

int board_start(void) {
  char* arguments[] = {"test", NULL};
  initialise_monitor_handles();
  __libc_init_array();
  exit(main(1, arguments));
}
