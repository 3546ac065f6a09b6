// Starts a C program on a bare Cortex-M, with semihosting for its output and exit status.
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_EXIT = 0x18 };
enum { MODE_WRITE = 4, EXIT_OK = 0x20026, EXIT_FAILED = 0x20023 };

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[];
int main(void);

static uint32_t output;

static uint32_t semihost(uint32_t operation, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static void fault(void) { semihost(SYS_EXIT, EXIT_FAILED); }

void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; // CPACR: turn the FPU on.
    __asm__ volatile("dsb; isb" ::: "memory");
#endif
    for (uint32_t *to = data_start, *from = data_image; to < data_end;) *to++ = *from++;
    for (uint32_t *to = bss_start; to < bss_end;) *to++ = 0;
    output = semihost(SYS_OPEN, (uintptr_t)(uintptr_t[]){(uintptr_t)":tt", MODE_WRITE, 3});
    semihost(SYS_EXIT, main() == 0 ? EXIT_OK : EXIT_FAILED);
}

__attribute__((section(".vectors"), used))
static void (*const vectors[])(void) = {reset, fault, fault};

static char line[128];
static unsigned length;

static void put(char character) {
    line[length++] = character;
    if (character != '\n' && length < sizeof line) return;
    semihost(SYS_WRITE, (uintptr_t)(uintptr_t[]){output, (uintptr_t)line, length});
    length = 0;
}

static void put_number(unsigned long long number) {
    if (number >= 10) put_number(number / 10);
    put((char)('0' + number % 10));
}

int printf(const char *format, ...) {
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        if (*format != '%') {
            put(*format);
        } else if (*++format == 's') {
            for (const char *text = va_arg(values, const char *); *text; text++) put(*text);
        } else if (*format == 'u') {
            put_number(va_arg(values, unsigned));
        } else {
            put_number(va_arg(values, unsigned long long));
            format += 2;
        }
    }
    va_end(values);
    return 0;
}
