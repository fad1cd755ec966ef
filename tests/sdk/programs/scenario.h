// SCENARIO(name) { ... } is an app for the tests to trace: `sdk-scenarios NAME [ARGUMENT...]`.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <vivace.h>

VV_CATEGORY(app, "app", "What most scenarios use");

void scenario_register(const char *name, void (*run)(char **arguments));

#define SCENARIO(name)                                             \
  static void scenario_##name(char **arguments);                   \
  __attribute__((constructor)) static void register_##name(void) { \
    scenario_register(#name, scenario_##name);                     \
  }                                                                \
  static void scenario_##name(__attribute__((unused)) char **arguments)

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
      _exit(1);                                                               \
    }                                                                         \
  } while (0)

static inline long number(const char *text) { return strtol(text, NULL, 10); }

static inline uint64_t boot_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_BOOTTIME, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument) {
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, run, argument));
  return thread;
}

// Slices called "work", numbered from `first` in their argument "i".
void emit_slices(long first, long count);

vv_session *start_session(const char *output, const char *config);
void stop_session(vv_session *session);
