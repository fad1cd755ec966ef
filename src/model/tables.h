// The tables of a loaded trace. A row's id is its index, and VV_NONE stands for no id. Small tables
// are arrays of rows; those with a row for each event are arrays of columns, in order of time.
// Timestamps and durations are nanoseconds, within ±VV_MAX_TIME, so adding two cannot overflow.
#pragma once

#include "model/args.h"
#include "model/stats.h"

#define VV_MAX_TIME (INT64_MAX / 2)

// The duration of what had not ended when the trace did.
enum { VV_UNFINISHED = -1 };

enum { VV_MAX_CPUS = 4096, VV_NO_CPU = UINT16_MAX };

// Row 0 is the kernel's idle task.
typedef struct {
  int64_t pid;
  int64_t start_ts, end_ts;  // or VV_NO_TIME
  vv_string name, cmdline;
  uint32_t parent_upid;
  uint32_t uid;
} vv_process;

// Row 0 is the kernel's idle task.
typedef struct {
  int64_t tid;
  int64_t start_ts, end_ts;  // or VV_NO_TIME
  vv_string name;
  uint32_t upid;
  bool is_main;  // means nothing while the process is unknown
} vv_thread;

// At most one of utid, upid and cpu is set.
typedef struct {
  vv_string name, type, unit;
  uint32_t parent, utid, upid, cpu;
  vv_arg_set source_args;  // such as its description
  bool is_counter;
} vv_track;

// What a thread's own clocks read at the start of a slice, and how far they ran; or VV_NO_TIME.
typedef struct {
  int64_t ts, dur, instruction_count, instruction_delta;
} vv_thread_clocks;

// A parent comes before its children and is on their track. It may be unfinished while they are
// not, and in a damaged trace a child can end after it.
typedef struct {
  uint32_t count, capacity;
  int64_t *ts, *dur;
  vv_string *name, *category;
  uint32_t *track, *parent, *depth;
  vv_arg_set *args;
  vv_thread_clocks *clocks;  // NULL if no slice has any
} vv_slices;

// Which thread ran on a CPU. Besides the last row of each CPU, one before lost events is
// unfinished.
typedef struct {
  uint32_t count, capacity;
  int64_t *ts, *dur;
  uint32_t *utid;
  vv_string *end_state;
  int16_t *priority;
  uint16_t *cpu;
  uint32_t *prev_utid;  // who left the CPU at `ts`
  vv_string *prev_state;
} vv_sched;

typedef enum { VV_UNKNOWN, VV_NO, VV_YES } vv_tristate;

typedef enum { VV_TASK_WOKEN, VV_TASK_CREATED, VV_TASK_BLOCKED_REASON } vv_task_event_kind;

// What else the scheduler said of a thread. With vv_sched it is the source of vv_thread_states.
typedef struct {
  int64_t ts;
  uint32_t sched_rows_before;  // orders it among switches at the same time
  uint32_t utid;
  union {
    uint32_t waker_utid;
    vv_string blocked_function;
  };
  uint8_t kind;
  uint8_t flag;  // a vv_tristate: woken from an interrupt, or blocked on I/O
} vv_task_event;

typedef struct {
  uint32_t count, capacity;
  vv_task_event *rows;
} vv_task_events;

// Each row of a thread ends where its next begins, unless it is unfinished. Idle has no rows.
typedef struct {
  uint32_t count;
  int64_t *ts, *dur;
  uint32_t *utid;
  vv_string *state;  // "Running", or the kernel's letters: R, R+, S, D...
  uint16_t *cpu;     // or VV_NO_CPU
  uint32_t *waker_utid, *waker_id;
  vv_string *blocked_function;
  uint8_t *io_wait, *irq_context;  // vv_tristate
} vv_thread_states;

typedef struct {
  uint32_t count, capacity;
  int64_t *ts;
  double *value;
  uint32_t *track;
} vv_counters;

typedef struct {
  int major, minor;
} vv_kernel_version;

// One event of the kernel's, as it was written.
typedef struct {
  int64_t ts;
  vv_string name;
  vv_arg_set args;
  uint32_t utid;
  uint16_t cpu, common_flags;
} vv_raw_event;

typedef enum { VV_RAW_UNREAD, VV_RAW_WITHOUT_ARGS, VV_RAW_WHOLE } vv_raw_detail;

typedef struct {
  uint32_t count, capacity;
  vv_raw_event *rows;
} vv_raw_events;

// The row is the CPU's number. What the trace does not tell is 0.
typedef struct {
  bool is_known;  // the recorder described it, or read its events
  vv_string processor;
  uint32_t capacity, highest_khz;
} vv_cpu;

// What a clock read at a time of the trace.
typedef struct {
  int64_t ts, value;
  uint32_t clock_id, snapshot;
} vv_clock_sample;

// A frequency at which a CPU can run.
typedef struct {
  uint32_t cpu, khz;
} vv_cpu_frequency;

typedef struct {
  uint32_t slice_out, slice_in;
  int64_t trace_id;  // the flow's id in the file, if it has one
  bool has_trace_id;
  bool needs_start;  // as in Chrome, where a hop counts only if its flow has begun
  vv_arg_set args;
} vv_flow;

typedef struct {
  vv_string name;
  vv_string text;  // 0 if the value is the integer
  int64_t integer;
  bool multi;  // the name may repeat
} vv_metadata;

// A message of logcat's.
typedef struct {
  int64_t ts;
  uint32_t utid, priority;
  vv_string tag, message;
} vv_log;

// What an app's own data source wrote. With no descriptor for its field, it has no name or
// arguments.
typedef struct {
  int64_t ts;
  uint32_t field_number, upid;
  vv_string name;
  vv_arg_set args;
} vv_custom_packet;

typedef enum { VV_SETTING_FLAG, VV_SETTING_GAME } vv_setting_kind;

// One of a phone's feature flags, or how it throttles one game.
typedef struct {
  int64_t ts;
  vv_arg_set args;
  vv_setting_kind kind;
} vv_setting;

// An installed Android package.
typedef struct {
  vv_string name;
  int64_t uid, version_code;
  bool debuggable, profileable_from_shell;
} vv_package;
