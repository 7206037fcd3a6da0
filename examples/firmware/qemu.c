/* The board as one of qemu's: MPS2 or MPS3 for Cortex-M, and virt for RISC-V. After `main`, it
 * reports how deep the stack went and how many instructions ran. */
#include "board.h"

/* From qemu.ld. */
extern uint32_t data_in_flash[], data_start[], data_end[], end[], stack_top[];

int main(void);
void reset(void);
void run(void);
void fault(void);
extern void board_report(const char* name, int32_t number);

/* NOLINTNEXTLINE(performance-no-int-to-ptr): a register is known only by its address. */
#define REGISTER(address) (*(volatile uint32_t*)(address))

#if defined(__riscv)

/* Under `-icount shift=0`, qemu's clocks count a nanosecond for each instruction. */
#define TICKS REGISTER(0x0200BFF8)
enum { TICKS_PER_MICROSECOND = 10 };

static void semihost(uint32_t operation, uintptr_t argument) {
  register uint32_t a0 __asm__("a0") = operation;
  register uintptr_t a1 __asm__("a1") = argument;
  __asm__ volatile(
      ".balign 16\n .option push\n .option norvc\n"
      "slli x0, x0, 0x1f\n ebreak\n srai x0, x0, 7\n .option pop"
      : "+r"(a0)
      : "r"(a1)
      : "memory");
}

__attribute__((naked, section(".vectors"))) void reset(void) {
  __asm__(
      ".option arch, +zicsr\n"
      "la sp, stack_top\n la t0, fault\n csrw mtvec, t0\n j run");
}

#define STACK_POINTER_TO "mv %0, sp"

#else

#if defined(__ARM_FEATURE_MVE)
#define TICKS REGISTER(0x59302018)
enum { TICKS_PER_MICROSECOND = 20 };
#else
#define TICKS REGISTER(0x40028018)
enum { TICKS_PER_MICROSECOND = 25 };
#endif

static void semihost(uint32_t operation, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void reset(void) {
#if defined(__ARM_FP)
  REGISTER(0xE000ED88) |= 0xF << 20; /* Switch the FPU on. */
  __asm__ volatile("dsb\n isb");
#elif __ARM_ARCH == 6
  REGISTER(0xE000ED14) |= 1 << 3; /* The board's M3 must trap unaligned access, as an M0+ does. */
#endif
  run();
}

__attribute__((section(".vectors"), used)) static const struct {
  const void* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};

#define STACK_POINTER_TO "mov %0, sp"

#endif

enum { WRITE_TEXT = 0x04, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };

void board_print(const char* text) { semihost(WRITE_TEXT, (uintptr_t)text); }

int32_t board_thousand_instructions(void) { return (int32_t)(TICKS / TICKS_PER_MICROSECOND); }

__attribute__((used, aligned(4))) void fault(void) {
  board_print("fault\n");
  semihost(EXIT, FAILURE);
}

/* Programs that use the C library define this, to start it. */
__attribute__((weak)) int board_start(void) { return main(); }

/* Inlined into `reset`, this could touch the FPU before that is on. */
__attribute__((used, noinline)) void run(void) {
  const uint32_t unused = 0xA5A5A5A5;
  volatile uint32_t *word = data_start, *stack_pointer;
  for (const uint32_t* from = data_in_flash; word != data_end;) *word++ = *from++;
  while (word != end) *word++ = 0;
  __asm__ volatile(STACK_POINTER_TO : "=r"(stack_pointer));
  while (word != stack_pointer) *word++ = unused;

  const int32_t start = board_thousand_instructions();
  const int status = board_start();
  board_report("thousand_instructions", board_thousand_instructions() - start);

  for (word = end; *word == unused;) ++word;
  board_report("stack", (int32_t)((uintptr_t)stack_top - (uintptr_t)word));
  semihost(EXIT, status == 0 ? SUCCESS : FAILURE);
}
