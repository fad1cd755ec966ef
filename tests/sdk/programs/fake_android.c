// Stands in for the NDK's tracing functions, and prints their calls.
#include <stdint.h>
#include <stdio.h>

void ATrace_beginSection(const char *name) { printf("begin %s\n", name); }
void ATrace_endSection(void) { puts("end"); }
void ATrace_beginAsyncSection(const char *name, int32_t id) { printf("start %s %d\n", name, id); }
void ATrace_endAsyncSection(const char *name, int32_t id) { printf("finish %s %d\n", name, id); }
void ATrace_setCounter(const char *name, int64_t value) {
  printf("%s = %lld\n", name, (long long)value);
}
