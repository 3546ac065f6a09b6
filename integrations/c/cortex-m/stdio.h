// All that these programs need of a C library. It knows only %s, %u and %llu.
int printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
