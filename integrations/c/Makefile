# make [BOARD=host|m0|m4f] [PROGRAM=examples/prefetch] [run]
# Builds the library and a C program. `run` runs it, under QEMU for a Cortex-M board.
BOARD = host
PROGRAM = examples/prefetch
CFLAGS = -std=c99 -Os -g -Wall -Wextra -Wconversion -pedantic -Werror

target_m0 = thumbv6m-none-eabi
target_m4f = thumbv7em-none-eabihf
cpu_m0 = -mcpu=cortex-m0 -mthumb
cpu_m4f = -mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard

ifneq ($(BOARD),host)
target = $(or $(target_$(BOARD)),$(error BOARD must be host, m0 or m4f))
CC = arm-none-eabi-gcc
RUNNER = ../firmware/emulate $(BOARD)
board = $(cpu_$(BOARD)) -ffreestanding -nostdlib -Icortex-m -Tcortex-m/link.ld \
  -Wl,-z,noexecstack cortex-m/start.c
endif

library = target/$(target)/release/libpathtune.a
binary = target/programs/$(BOARD)/$(PROGRAM)

.PHONY: program run library

program: library
	@mkdir -p $(dir $(binary))
	$(CC) $(CFLAGS) $(board) -Iinclude $(PROGRAM).c $(library) -lgcc -Wl,--gc-sections -o $(binary)

run: program
	$(RUNNER) $(binary)

library:
	cargo build -q --locked --release --target-dir target $(target:%=--target %)
