/* Start-up code for a Cortex-M4, which also reports how deep the stack went. */
#include "board.h"

/* From cortex-m4.ld. */
extern uint32_t data_in_flash[], data_start[], data_end[], end[], stack_top[];

int main(void);
void reset(void);

/* Programs that use the C library define this, to start it. Inlined into `reset`, it could touch
 * the FPU before that is on. */
__attribute__((weak, noinline)) int board_start(void) { return main(); }

enum { WRITE_TEXT = 0x04, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };

static void semihost(uint32_t operation, uintptr_t argument) {
  __asm__ volatile("mov r0, %0\n mov r1, %1\n bkpt 0xAB" ::"r"(operation), "r"(argument)
                   : "r0", "r1", "memory");
}

void board_print(const char* text) { semihost(WRITE_TEXT, (uintptr_t)text); }

static void fault(void) {
  board_print("fault\n");
  semihost(EXIT, FAILURE);
}

void reset(void) {
  const uint32_t unused = 0xA5A5A5A5;
  volatile uint32_t *word = data_start, *stack_pointer;
  *(volatile uint32_t*)0xE000ED88 |= 0xF << 20; /* Switch the FPU on. */
  __asm__ volatile("dsb\n isb");

  for (const uint32_t* from = data_in_flash; word != data_end;) *word++ = *from++;
  while (word != end) *word++ = 0;
  __asm__ volatile("mov %0, sp" : "=r"(stack_pointer));
  while (word != stack_pointer) *word++ = unused;

  const int status = board_start();

  for (word = end; *word == unused;) ++word;
  board_report("stack", (int32_t)((uintptr_t)stack_top - (uintptr_t)word));
  semihost(EXIT, status == 0 ? SUCCESS : FAILURE);
}

__attribute__((section(".vectors"), used)) static const struct {
  const void* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
