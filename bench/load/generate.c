// generate-trace FORMAT STEPS [threads=N] [names=N] [depth=N] [args=N]
//
// Writes a seeded trace to standard output, and the count and total duration of its finished slices
// to standard error.
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "simulation.h"

enum { RUNNABLE, SLEEPING, BLOCKED, RUNNING };

typedef struct {
  uint64_t *begin_times;
  int depth, state;
} task_state;

typedef struct {
  world world;
  const format *format;
  task_state *states;
  const task *on_cpu[CPU_COUNT];
  int max_depth, arg_count;
  uint64_t random, step, flow_count, slice_count, slice_ns;
} simulation;

// SplitMix64.
static int random_below(simulation *self, int limit) {
  uint64_t bits = self->random += 0x9e3779b97f4a7c15u;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
  return (int)((bits >> 32) * (uint64_t)limit >> 32);
}

// Low numbers come up most, as a few threads and methods do most of the work.
static int random_skewed(simulation *self, int limit) {
  return random_below(self, random_below(self, limit) + 1);
}

static void describe_begin(simulation *self, activity *begin, char *name, size_t name_size) {
  int index = random_skewed(self, random_below(self, self->world.name_count) + 1);
  snprintf(name, name_size, "com.example.mod%d.Class%d.method%d", index * 7 % 40, index * 31 % 900,
           index);
  begin->name_index = index;
  begin->name = name;
  begin->value = (unsigned)(self->step / 50);
  begin->arg_count = self->arg_count ? self->arg_count : random_below(self, 3) ? 0 : 2;
  if (random_below(self, 25)) return;
  begin->flow = 1 + self->flow_count / 2;
  begin->ends_flow = self->flow_count++ % 2;
}

static void act(simulation *self, const task *actor, int cpu) {
  task_state *state = &self->states[actor->index];
  activity what = {.task = actor, .cpu = cpu};
  char name[64];
  if (!random_below(self, 20)) {
    what.letter = 'C';
    what.value = (unsigned)random_below(self, 64);
  } else if (random_below(self, self->max_depth) >= state->depth) {
    what.letter = 'B';
    describe_begin(self, &what, name, sizeof name);
    state->begin_times[state->depth++] = self->world.now;
  } else {
    what.letter = 'E';
    self->slice_count++;
    self->slice_ns += self->world.now - state->begin_times[--state->depth];
  }
  self->format->act(&self->world, &what);
}

static void schedule(simulation *self) {
  int cpu = random_below(self, CPU_COUNT);
  const task *current = self->on_cpu[cpu];
  const task *other = &self->world.tasks[random_below(self, self->world.task_count)];
  int *state = &self->states[other->index].state;
  if (current && (*state == RUNNING || random_below(self, 2))) {
    act(self, current, cpu);
  } else if (*state == RUNNABLE) {
    int prev_state =
        current ? self->states[current->index].state = random_below(self, RUNNING) : RUNNABLE;
    self->format->switch_to(&self->world, cpu, current, prev_state, other);
    self->on_cpu[cpu] = other;
    *state = RUNNING;
  } else if (*state != RUNNING) {
    self->format->wake(&self->world, cpu, current, other);
    *state = RUNNABLE;
  }
}

static void create_tasks(simulation *self) {
  size_t count = (size_t)self->world.task_count;
  self->world.tasks = vv_alloc(count, sizeof *self->world.tasks);
  self->states = vv_alloc(count, sizeof *self->states);
  for (int i = 0; i < self->world.task_count; i++) {
    int process = i / THREADS_PER_PROCESS, nth = i % THREADS_PER_PROCESS;
    task *created = &self->world.tasks[i];
    *created = (task){.index = i, .pid = 1000 + process * 100, .tid = 1000 + process * 100 + nth};
    snprintf(created->name, sizeof created->name, nth ? "worker-%d" : "main", nth);
    snprintf(created->process_name, sizeof created->process_name, "com.example.app%d", process);
    self->states[i] =
        (task_state){vv_alloc((size_t)self->max_depth, sizeof(uint64_t)), 0, SLEEPING};
  }
}

static bool read_arguments(simulation *self, int argc, char **argv) {
  const format *const formats[] = {&ANDROID_FORMAT, &SYSTRACE_FORMAT, &SDK_FORMAT, &JSON_FORMAT};
  for (size_t i = 0; argc > 2 && i < VV_LENGTH(formats); i++) {
    if (!strcmp(argv[1], formats[i]->name)) self->format = formats[i];
  }
  for (int i = 3; i < argc; i++) {
    vv_text value = vv_text_of(argv[i]), key = vv_text_split(&value, '=');
    int *setting = vv_text_is(key, "threads") ? &self->world.task_count
                   : vv_text_is(key, "names") ? &self->world.name_count
                   : vv_text_is(key, "depth") ? &self->max_depth
                   : vv_text_is(key, "args")  ? &self->arg_count
                                              : NULL;
    int64_t number;
    if (!setting || !vv_text_to_int(value, &number) || number < 1 || number > INT32_MAX / 100)
      return false;
    *setting = (int)number;
  }
  return self->format != NULL;
}

int main(int argc, char **argv) {
  static simulation self = {.world = {.now = 1000000000000, .task_count = 96, .name_count = 5000},
                            .max_depth = 24};
  if (!read_arguments(&self, argc, argv)) {
    fputs(
        "usage: generate-trace android|systrace|sdk|json STEPS [threads=N] [names=N] [depth=N] "
        "[args=N]\n",
        stderr);
    return 2;
  }
  create_tasks(&self);
  self.format->start(&self.world);
  for (uint64_t steps = strtoull(argv[2], NULL, 10); self.step < steps; self.step++) {
    self.world.now += 1000 * (uint64_t)(1 + random_below(&self, 8));
    if (self.format->wake) {
      schedule(&self);
    } else {
      act(&self, &self.world.tasks[random_skewed(&self, self.world.task_count)], 0);
    }
  }
  self.format->finish(&self.world);
  fprintf(stderr, "%" PRIu64 ",%" PRIu64 "\n", self.slice_count, self.slice_ns);
  return fflush(stdout) != 0;
}
