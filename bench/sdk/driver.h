// Times the same loops for each tracing library, in C or C++. The file that includes this defines
// OFF, SLICE, SLICE_WITH_ARGUMENTS, SLICE_WITH_FLOW and COUNTER, each of one event or slice `i`.
//
// A program is run as `PROGRAM CASE THREADS COUNT`. It prints nanoseconds for each: of
// clock_gettime on as many threads, of the writing threads' CPU time, and of the whole process's.
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_THREADS = 64 };

static inline int64_t read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

#define DEFINE_LOOP(name, body)                  \
  static void name(int64_t first, int64_t end) { \
    for (int64_t i = first; i < end; i++) {      \
      body;                                      \
    }                                            \
  }

DEFINE_LOOP(clock_loop, read_clock(CLOCK_BOOTTIME))
DEFINE_LOOP(off_loop, OFF(i))
DEFINE_LOOP(slice_loop, SLICE(i))
DEFINE_LOOP(arguments_loop, SLICE_WITH_ARGUMENTS(i))
DEFINE_LOOP(flow_loop, SLICE_WITH_FLOW(i))
DEFINE_LOOP(counter_loop, COUNTER(i))

typedef void (*timed_loop)(int64_t first, int64_t end);

typedef struct {
  pthread_t thread;
  timed_loop loop;
  int64_t first, end, cpu_ns;
} worker;

static pthread_barrier_t all_ready;

static void *run_worker(void *argument) {
  worker *self = (worker *)argument;
  pthread_barrier_wait(&all_ready);
  int64_t start = read_clock(CLOCK_THREAD_CPUTIME_ID);
  self->loop(self->first, self->end);
  self->cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
  return NULL;
}

static double time_loop(timed_loop loop, int threads, int64_t count) {
  worker workers[MAX_THREADS];
  pthread_barrier_init(&all_ready, NULL, (unsigned)threads);
  for (int i = 0; i < threads; i++) {
    workers[i].loop = loop;
    workers[i].first = count * i / threads;
    workers[i].end = count * (i + 1) / threads;
    if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i])) exit(1);
  }
  int64_t cpu_ns = 0;
  for (int i = 0; i < threads; i++) {
    pthread_join(workers[i].thread, NULL);
    cpu_ns += workers[i].cpu_ns;
  }
  pthread_barrier_destroy(&all_ready);
  return (double)cpu_ns / (double)count;
}

static timed_loop find_loop(const char *name) {
  if (!strcmp(name, "off")) return off_loop;
  if (!strcmp(name, "slice")) return slice_loop;
  if (!strcmp(name, "arguments")) return arguments_loop;
  if (!strcmp(name, "flow")) return flow_loop;
  return strcmp(name, "counter") ? NULL : counter_loop;
}

// The loop begins as soon as `start` returns, so it pays for whatever that left undone. It also
// prints how long `start` took.
static int run_benchmark(int argc, char **argv, void (*start)(void), void (*stop)(void)) {
  timed_loop loop = argc == 4 ? find_loop(argv[1]) : NULL;
  int threads = loop ? (int)strtol(argv[2], NULL, 10) : 0;
  if (threads < 1 || threads > MAX_THREADS) return 2;
  int64_t count = strtoll(argv[3], NULL, 10);
  double clock_ns = time_loop(clock_loop, threads, 1000000);
  int64_t cpu_before = read_clock(CLOCK_PROCESS_CPUTIME_ID), before = read_clock(CLOCK_BOOTTIME);
  start();
  int64_t start_ns = read_clock(CLOCK_BOOTTIME) - before;
  double event_ns = time_loop(loop, threads, count);
  stop();
  double total_ns = (double)(read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_before) / (double)count;
  printf("%f %f %f %lld\n", clock_ns, event_ns, total_ns, (long long)start_ns);
  return 0;
}
