/* The micro:bit's memory, which the MPS2 board has too. */
MEMORY
{
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

ENTRY(reset)

SECTIONS
{
  .text : { LONG(ORIGIN(RAM) + LENGTH(RAM)) KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(8); } > FLASH
  .data : ALIGN(8) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  .bss : ALIGN(8) { bss_start = .; *(.bss*) . = ALIGN(4); bss_end = .; } > RAM
  data_image = LOADADDR(.data);
  /DISCARD/ : { *(.ARM.exidx*) }
}
