// usage: calls SHAPE CALLS. Makes that many calls, and prints the nanoseconds that each took,
// by the wall clock and by the thread's own.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/compiler.h"

static volatile long remaining;

static VV_NOINLINE void call_flat(void) { remaining--; }

static VV_NOINLINE void call_tree(int depth) {
  remaining--;
  for (int i = 0; depth && i < 2 && remaining > 0; i++) call_tree(depth - 1);
  __asm__ volatile("");
}

// 256 functions, called in no order that a processor can learn.
#define TIMES_4(X, n) X(n##0) X(n##1) X(n##2) X(n##3)
#define TIMES_16(X, n) TIMES_4(X, n##0) TIMES_4(X, n##1) TIMES_4(X, n##2) TIMES_4(X, n##3)
#define TIMES_64(X, n) TIMES_16(X, n##0) TIMES_16(X, n##1) TIMES_16(X, n##2) TIMES_16(X, n##3)
#define TIMES_256(X) TIMES_64(X, 10) TIMES_64(X, 11) TIMES_64(X, 12) TIMES_64(X, 13)
#define DEFINE(n) \
  static VV_NOINLINE void call_##n(void) { remaining -= 1 + (remaining == -(n)); }
#define LIST(n) call_##n,
TIMES_256(DEFINE)
static void (*const MANY[])(void) = {TIMES_256(LIST)};

static double seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  long calls = remaining = atol(argv[2]);
  double start = seconds(CLOCK_MONOTONIC), cpu_start = seconds(CLOCK_THREAD_CPUTIME_ID);
  if (!strcmp(argv[1], "flat")) {
    while (remaining > 0) call_flat();
  } else if (!strcmp(argv[1], "tree")) {
    while (remaining > 0) call_tree(16);
  } else {
    for (unsigned state = 1; remaining > 0; state = state * 1664525 + 1013904223) {
      MANY[state >> 24]();
    }
  }
  double wall = seconds(CLOCK_MONOTONIC) - start,
         cpu = seconds(CLOCK_THREAD_CPUTIME_ID) - cpu_start;
  printf("%f %f\n", wall * 1e9 / (double)calls, cpu * 1e9 / (double)calls);
}
