/* Prints the back end of a build, and the instruction set that it chooses here. */
#include <lorank.h>
#include <stdio.h>

int main(void) {
  lorank_library library;
  if (lorank_library_describe(&library, NULL)) return 1;
  printf("%s %s\n", library.back_end, library.isa_names[0]);
  return 0;
}
