/* The link says where flash and RAM are. It also sets `ram_size`, so a program that outgrows its
 * budget does not link. The stack is at the end of that RAM, and any heap follows the data.
 * If the chip starts from another memory than that flash, `boot_start` says where. */
MEMORY {
  FLASH (rx) : ORIGIN = flash_start + 256, LENGTH = 4M
  RAM (rw) : ORIGIN = ram_start, LENGTH = ram_size
}

ENTRY(reset)

SECTIONS {
  .vectors (DEFINED(boot_start) ? boot_start : flash_start) : { KEEP(*(.vectors)) }
  .text : { *(.text*) KEEP(*(.init)) KEEP(*(.fini)) } >FLASH
  .rodata : { *(.rodata* .srodata*) } >FLASH
  .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; } >FLASH
  .init_array : {
    __init_array_start = .;
    KEEP(*(SORT(.init_array.*) .init_array))
    __init_array_end = .;
  } >FLASH
  .storage (NOLOAD) : { *(.storage) } >FLASH
  .data : ALIGN(8) { data_start = .; *(.data* .sdata*) . = ALIGN(4); data_end = .; } >RAM AT>FLASH
  .bss : { *(.bss* .sbss* COMMON) . = ALIGN(8); end = .; } >RAM
  data_in_flash = LOADADDR(.data);
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
