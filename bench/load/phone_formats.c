// Scheduling and atrace: as Android's recorder writes them, and as ftrace's text.
#include <inttypes.h>

#include "simulation.h"
#include "wire/fields/ftrace.h"

enum { PRIORITY = 120, BUNDLE_SIZE = 32 << 10, MARKER_SIZE = 96 };

static void format_marker(const activity *what, char marker[MARKER_SIZE]) {
  int size = snprintf(marker, MARKER_SIZE, "%c|%d", what->letter, what->task->pid);
  char *rest = marker + size;
  size_t room = MARKER_SIZE - (size_t)size;
  if (what->letter == 'C') {
    snprintf(rest, room, "|QueueDepth|%u\n", what->value);
  } else {
    snprintf(rest, room, "%s%s\n", what->name ? "|" : "", what->name ? what->name : "");
  }
}

// ---- Protobuf

typedef struct {
  vv_proto_writer prints, columns[VV_COMPACT_WAKING_COMM_INDEX + 1];
  uint64_t last_switch, last_waking;
} bundle;

static bundle bundles[CPU_COUNT];
static vv_proto_writer out;

static void write_bundle(const world *system, int cpu) {
  bundle *held = &bundles[cpu];
  size_t packet = vv_put_begin(&out, VV_TRACE_PACKET),
         events = vv_put_begin(&out, VV_PACKET_FTRACE_EVENTS);
  vv_put_varint(&out, VV_BUNDLE_CPU, (uint64_t)cpu);
  vv_put_raw(&out, held->prints.data, held->prints.size);
  size_t compact = vv_put_begin(&out, VV_BUNDLE_COMPACT_SCHED);
  for (int i = 0; i < VV_MIN(system->task_count, THREADS_PER_PROCESS); i++) {
    vv_put_string(&out, VV_COMPACT_INTERN_TABLE, system->tasks[i].name);
  }
  for (uint32_t field = 0; field < VV_LENGTH(held->columns); field++) {
    if (held->columns[field].size)
      vv_put_text(&out, field, vv_proto_written(&held->columns[field]));
    held->columns[field].size = 0;
  }
  vv_put_end(&out, compact);
  vv_put_end(&out, events);
  vv_put_varint(&out, VV_PACKET_SEQUENCE_ID, 1);
  vv_put_end(&out, packet);
  write_out(&out);
  held->prints.size = held->last_switch = held->last_waking = 0;
}

static void write_process_tree(const world *system) {
  size_t packet = vv_put_begin(&out, VV_TRACE_PACKET);
  vv_put_varint(&out, VV_PACKET_TIMESTAMP, system->now);
  size_t tree = vv_put_begin(&out, VV_PACKET_PROCESS_TREE);
  for (const task *each = system->tasks; each < system->tasks + system->task_count; each++) {
    bool is_main = each->tid == each->pid;
    size_t entry =
        vv_put_begin(&out, is_main ? VV_PROCESS_TREE_PROCESSES : VV_PROCESS_TREE_THREADS);
    vv_put_varint(&out, VV_TREE_THREAD_TID, (uint64_t)each->tid);
    vv_put_varint(&out, is_main ? VV_TREE_PROCESS_PPID : VV_TREE_THREAD_TGID,
                  is_main ? 1 : (uint64_t)each->pid);
    vv_put_string(&out, is_main ? VV_TREE_PROCESS_CMDLINE : VV_TREE_THREAD_NAME,
                  is_main ? each->process_name : each->name);
    vv_put_end(&out, entry);
  }
  vv_put_end(&out, tree);
  vv_put_end(&out, packet);
  write_out(&out);
}

static void add_print(const world *system, const activity *what) {
  char marker[MARKER_SIZE];
  format_marker(what, marker);
  vv_proto_writer *prints = &bundles[what->cpu].prints;
  size_t event = vv_put_begin(prints, VV_BUNDLE_EVENT);
  vv_put_varint(prints, VV_FTRACE_TIMESTAMP, system->now);
  vv_put_varint(prints, VV_FTRACE_PID, (uint64_t)what->task->tid);
  size_t print = vv_put_begin(prints, VV_FTRACE_PRINT);
  vv_put_string(prints, VV_PRINT_BUF, marker);
  vv_put_end(prints, print);
  vv_put_end(prints, event);
  if (prints->size > BUNDLE_SIZE) write_bundle(system, what->cpu);
}

static void add_cell(int cpu, int column, uint64_t value) {
  vv_put_packed_varint(&bundles[cpu].columns[column], value);
}

static void add_waking(const world *system, int cpu, const task *waker, const task *woken) {
  (void)waker;
  add_cell(cpu, VV_COMPACT_WAKING_TIMESTAMP, system->now - bundles[cpu].last_waking);
  add_cell(cpu, VV_COMPACT_WAKING_PID, (uint64_t)woken->tid);
  add_cell(cpu, VV_COMPACT_WAKING_TARGET_CPU, (uint64_t)cpu);
  add_cell(cpu, VV_COMPACT_WAKING_PRIO, PRIORITY);
  add_cell(cpu, VV_COMPACT_WAKING_COMM_INDEX, (uint64_t)(woken->tid - woken->pid));
  bundles[cpu].last_waking = system->now;
}

static void add_switch(const world *system, int cpu, const task *prev, int prev_state,
                       const task *next) {
  (void)prev;
  add_cell(cpu, VV_COMPACT_SWITCH_TIMESTAMP, system->now - bundles[cpu].last_switch);
  add_cell(cpu, VV_COMPACT_SWITCH_PREV_STATE, (uint64_t)prev_state);
  add_cell(cpu, VV_COMPACT_SWITCH_NEXT_PID, (uint64_t)next->tid);
  add_cell(cpu, VV_COMPACT_SWITCH_NEXT_PRIO, PRIORITY);
  add_cell(cpu, VV_COMPACT_SWITCH_NEXT_COMM_INDEX, (uint64_t)(next->tid - next->pid));
  bundles[cpu].last_switch = system->now;
}

static void write_bundles(const world *system) {
  for (int cpu = 0; cpu < CPU_COUNT; cpu++) write_bundle(system, cpu);
}

const format ANDROID_FORMAT = {"android",  write_process_tree, add_print,
                               add_waking, add_switch,         write_bundles};

// ---- Text

static const task IDLE = {.name = "<idle>"};

static void print_prefix(const world *system, int cpu, const task *current) {
  if (!current) current = &IDLE;
  printf("%16s-%-5d (%5d) [%03d] .... %" PRIu64 ".%06" PRIu64 ": ", current->name, current->tid,
         current->pid, cpu, system->now / 1000000000, system->now % 1000000000 / 1000);
}

static void print_comment(const world *system) {
  printf("# tracer: nop\n# %d threads\n", system->task_count);
}

static void print_marker(const world *system, const activity *what) {
  char marker[MARKER_SIZE];
  format_marker(what, marker);
  print_prefix(system, what->cpu, what->task);
  printf("tracing_mark_write: %s", marker);
}

static void print_waking(const world *system, int cpu, const task *waker, const task *woken) {
  print_prefix(system, cpu, waker);
  printf("sched_waking: comm=%s pid=%d prio=%d target_cpu=%03d\n", woken->name, woken->tid,
         PRIORITY, cpu);
}

static void print_switch(const world *system, int cpu, const task *prev, int prev_state,
                         const task *next) {
  print_prefix(system, cpu, prev);
  printf("sched_switch: prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%c ==> ",
         prev ? prev->name : "swapper", prev ? prev->tid : 0, PRIORITY, "RSD"[prev_state]);
  printf("next_comm=%s next_pid=%d next_prio=%d\n", next->name, next->tid, PRIORITY);
}

const format SYSTRACE_FORMAT = {"systrace",   print_comment, print_marker,
                                print_waking, print_switch,  print_comment};
