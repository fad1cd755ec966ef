// A made-up system, whose events each format writes to standard output in its own way.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "wire/fields/packet.h"
#include "wire/proto_writer.h"

enum { CPU_COUNT = 8, THREADS_PER_PROCESS = 8 };

typedef struct {
  int index, pid, tid;
  char name[16], process_name[32];
} task;

typedef struct {
  uint64_t now;
  task *tasks;
  int task_count, name_count;
} world;

// A slice's begin or end, or a counter's value.
typedef struct {
  char letter;  // B, E or C
  const task *task;
  int cpu;
  int name_index;
  const char *name;
  unsigned value;  // of a counter, or of a begin's first argument
  int arg_count;
  uint64_t flow;  // or 0
  bool ends_flow;
} activity;

// An idle CPU runs NULL. Formats without scheduling leave `wake` and `switch_to` out.
typedef struct {
  const char *name;
  void (*start)(const world *world);
  void (*act)(const world *world, const activity *activity);
  void (*wake)(const world *world, int cpu, const task *waker, const task *woken);
  void (*switch_to)(const world *world, int cpu, const task *prev, int prev_state,
                    const task *next);
  void (*finish)(const world *world);
} format;

extern const format ANDROID_FORMAT, SYSTRACE_FORMAT, SDK_FORMAT, JSON_FORMAT;

static inline void write_out(vv_proto_writer *packets) {
  fwrite(packets->data, 1, packets->size, stdout);
  packets->size = 0;
}
