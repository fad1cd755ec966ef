// What decoders make of a file, whatever its format: self-contained records that are sorted by time
// and then replayed through the trackers. Each begins with a vv_event, and its kind gives its size.
#pragma once

#include "model/tables.h"

typedef struct {
  int64_t ts;
  uint32_t subject;  // a tid, unless the record says otherwise
  uint16_t cpu;
  uint8_t kind;
  uint8_t detail;  // see each record
} vv_event;

// ---- Kernel events

// The subject comes onto the CPU. A compact switch does not say who leaves it.
typedef struct {
  vv_event event;
  vv_string next_comm;
  uint16_t raw_prev_state;
  int16_t next_priority;
} vv_compact_switch;

typedef struct {
  vv_compact_switch compact;
  uint32_t prev_tid;
  vv_string prev_comm;
  vv_string prev_state;  // 0 to use the raw one
} vv_switch;

// The subject does something to the target. `detail` is a vv_task_action.
typedef struct {
  vv_event event;
  uint32_t target;
  vv_string comm;  // of the target
} vv_task_change;

typedef enum {
  VV_WAKE,
  VV_CLONE_THREAD,
  VV_CLONE_PROCESS,
  VV_RENAME,
  VV_FREE,
  // Text names the thread of every line, so it is only the reuse of a tid that needs telling.
  VV_EXIT,
  VV_REUSE_IF_EXITED,
  VV_INTRODUCE,  // the subject is called `comm` and its pid is `target`, where those are known
} vv_task_action;

// An atrace marker. `detail` is its letter, or VV_MARK_KILL.
typedef struct {
  vv_event event;
  uint32_t pid;  // 0 if unknown
  vv_string name;
} vv_mark;

enum { VV_MARK_KILL = 'k' };  // the low-memory killer ended `pid`

typedef struct {
  vv_mark mark;
  int64_t value;  // or cookie
  vv_string track;
} vv_valued_mark;

// An event that mentions a kernel function. `detail` is a vv_kernel_action.
typedef struct {
  vv_event event;
  uint64_t value;  // an address or interned id, until the decoder has set `name`
  uint32_t extra;
  vv_string name;
} vv_kernel_event;

typedef enum {
  VV_BLOCKED_REASON,  // of the subject; `extra` is whether it waited for I/O
  VV_WORK_BEGIN,
  VV_WORK_END,
  VV_FENCE_WAIT_BEGIN,  // `value` is the context and `extra` the sequence number
  VV_FENCE_WAIT_END,
  VV_FENCE_INIT,  // likewise, and `name` is that of its track
  VV_FENCE_EMIT,
  VV_FENCE_SIGNAL,
  VV_RECLAIM_BEGIN,
  VV_RECLAIM_END,
  VV_IRQ_BEGIN,
  VV_IRQ_END,
  VV_SOFTIRQ_BEGIN,
  VV_SOFTIRQ_END,
  VV_CPU_FREQUENCY,  // of CPU `extra`
  VV_CPU_IDLE,
  VV_OOM_KILL,           // of the subject
  VV_SYSTEM_CALL_BEGIN,  // `extra` is its number
  VV_SYSTEM_CALL_END,    // and `value` its result
  VV_FUNCTION_BEGIN,
  VV_FUNCTION_END,
} vv_kernel_action;

typedef enum {
#define FAMILY(name, ...) VV_FAMILY_##name,
#include "import/counter_families.def"
#undef FAMILY
  VV_FAMILY_COUNT
} vv_counter_family;

// A value of a counter. `detail` is its family, which says what the subject is.
typedef struct {
  vv_event event;
  double value;
  vv_string name;
  uint32_t extra;  // the address space, if the subject is a thread; else the track's arguments
} vv_sample;

// Only for ftrace_event. The arguments are those of the importer's raw collection.
typedef struct {
  vv_event event;
  vv_string name;
  vv_arg_set args;
} vv_unabridged_event;

// The `detail` of one that does not say who wrote it. Its subject is its common flags.
enum { VV_BY_RUNNING_THREAD = 1 };

// `detail` is a vv_binder_action.
typedef struct {
  vv_event event;
  int32_t transaction, node;
  uint32_t to_pid, to_tid;
  uint32_t flags, code;
  uint64_t data_size, offsets_size;
} vv_binder_event;

typedef enum {
  VV_BINDER_CALL,
  VV_BINDER_REPLY,
  VV_BINDER_RECEIVE,
  VV_BINDER_ALLOCATE,
  VV_BINDER_RETURN,  // `code` is what the driver told the thread
  VV_BINDER_LOCK,
  VV_BINDER_LOCKED,
  VV_BINDER_UNLOCK,
} vv_binder_action;

// ---- Track Event. The subject is the index of a vv_descriptor.

typedef struct {
  vv_event event;
  vv_string name, category;
  vv_arg_set args;
} vv_track_slice;

// `detail` is set if the value came before its descriptor, and has yet to be scaled.
typedef struct {
  vv_event event;
  double value;
} vv_track_counter;

// These two belong to the slice of the event just before them.
typedef struct {
  vv_event event;  // `detail` is set if the flow ends here
  uint64_t id;
} vv_slice_flow;

typedef struct {
  vv_event event;  // `detail` is set if they are also samples of the thread's counters
  vv_thread_clocks clocks;
} vv_slice_clocks;

#define VV_NO_CLOCKS ((vv_thread_clocks){VV_NO_TIME, VV_NO_TIME, VV_NO_TIME, VV_NO_TIME})

// ---- Chrome's events, from JSON or from Track Event's legacy form

// `detail` is the phase letter, or a vv_naming. If the subject is VV_NONE, pid and tid stand in
// for a descriptor.
typedef struct {
  vv_event event;
  int64_t pid, tid;
  vv_string name, category;
  vv_arg_set args;
  uint32_t flags;
  union {
    int64_t dur;
    double value;
    int64_t name_rank;
  };
} vv_chrome_event;

typedef enum { VV_NAME_THREAD = 1, VV_NAME_PROCESS } vv_naming;

enum {
  VV_CHROME_FROM_JSON = 1 << 0,
  VV_CHROME_PID_IS_STRING = 1 << 1,  // it holds a vv_string
  VV_CHROME_TID_IS_STRING = 1 << 2,
  VV_CHROME_GLOBAL_SCOPE = 1 << 3,   // of an instant
  VV_CHROME_PROCESS_SCOPE = 1 << 4,  // of an instant, or of the id of an async event
  VV_CHROME_FLOW_IN = 1 << 5,
  VV_CHROME_FLOW_OUT = 1 << 6,
  VV_CHROME_BIND_ENCLOSING = 1 << 7,
};

typedef struct {
  vv_chrome_event chrome;
  uint64_t id, bind_id;
  int64_t thread_ts, thread_dur;  // or VV_NO_TIME
  vv_string id_scope;
} vv_full_chrome_event;

// A higher rank replaces a lower one.
typedef enum {
  VV_THREAD_OTHER,
  VV_THREAD_COMM,
  VV_THREAD_PROCFS,
  VV_THREAD_TYPE,
  VV_THREAD_OWN,
  VV_THREAD_FIXED
} vv_thread_name_rank;
typedef enum {
  VV_PROCESS_TYPE = 1,
  VV_PROCESS_OWN,
  VV_PROCESS_RENDERER,
  VV_PROCESS_SYSTEM
} vv_process_name_rank;

// ---- The rest

// From a listing of processes. The subject is the pid.
typedef struct {
  vv_event event;
  uint32_t parent_pid, uid;  // or VV_NONE
  vv_string name, cmdline;
  int64_t start_ts;  // or VV_NO_TIME
} vv_listed_process;

// `detail` is the rank of the name.
typedef struct {
  vv_event event;
  uint32_t pid;
  vv_string name;
} vv_listed_thread;

// `detail` is the field number of its kind of FrameTimeline event, and the subject its pid.
typedef struct {
  vv_event event;
  uint64_t cookie, token, display_token;
  vv_string name;
  vv_arg_set args;
} vv_frame_event;

// The subject wrote it, and `detail` is its priority.
typedef struct {
  vv_event event;
  uint32_t pid;
  vv_string tag, message;
} vv_log_event;

// The subject is an index in the importer's late_args.
typedef struct {
  vv_event event;
  uint32_t field_number;
  uint32_t pid;  // or 0
} vv_custom_packet_event;

// Places the stat that is its subject, in a gap that ends at the event's time.
typedef struct {
  vv_event event;
  int64_t gap_ns;
} vv_incident_event;

// Stands just before the events of one piece of the file, when origins are wanted; see origins.h.
// There is a kind for each stream that ties.h tells apart, so that nothing comes between.
typedef struct {
  vv_event event;
  uint64_t offset : 48, payload : 16;
} vv_origin_event;

typedef struct {
  vv_origin_event origin;
  int64_t written_ts;  // its time before any conversion
} vv_bundle_origin_event;

// KIND(name, record)
#define VV_KERNEL_EVENT_KINDS(KIND)                                                    \
  KIND(COMPACT_SWITCH, vv_compact_switch)                                              \
  KIND(SWITCH, vv_switch)                                                              \
  KIND(COMPACT_WAKING, vv_event) /* wakes the subject; `detail` says if from an IRQ */ \
  KIND(TASK_CHANGE, vv_task_change)                                                    \
  KIND(MARK, vv_mark)                                                                  \
  KIND(VALUED_MARK, vv_valued_mark)                                                    \
  KIND(KERNEL, vv_kernel_event)                                                        \
  KIND(BINDER, vv_binder_event)                                                        \
  KIND(KERNEL_SAMPLE, vv_sample)                                                       \
  KIND(UNABRIDGED, vv_unabridged_event)                                                \
  KIND(KERNEL_ORIGIN, vv_origin_event)                                                 \
  KIND(UNREAD_KERNEL, vv_event) /* it only names its thread, and holds a place among ties */

#define VV_EVENT_KINDS(KIND)                                                 \
  VV_KERNEL_EVENT_KINDS(KIND)                                                \
  KIND(BEGIN, vv_track_slice)                                                \
  KIND(END, vv_track_slice)                                                  \
  KIND(BARE_END, vv_event)                                                   \
  KIND(INSTANT, vv_track_slice)                                              \
  KIND(COUNTER, vv_track_counter)                                            \
  KIND(SLICE_FLOW, vv_slice_flow)                                            \
  KIND(SLICE_CLOCKS, vv_slice_clocks)                                        \
  KIND(SLICE_LATE_ARGS, vv_event) /* the subject is an index in late_args */ \
  KIND(CHROME, vv_chrome_event)                                              \
  KIND(FULL_CHROME, vv_full_chrome_event)                                    \
  KIND(EVENT_ORIGIN, vv_origin_event)                                        \
  KIND(LISTED_PROCESS, vv_listed_process)                                    \
  KIND(LISTED_THREAD, vv_listed_thread)                                      \
  KIND(TRIGGER, vv_track_slice)                                              \
  KIND(FRAME, vv_frame_event)                                                \
  KIND(SAMPLE, vv_sample)                                                    \
  KIND(CUSTOM_PACKET, vv_custom_packet_event)                                \
  KIND(LOG, vv_log_event)                                                    \
  KIND(PACKET_ORIGIN, vv_origin_event)                                       \
  KIND(BUNDLE_ORIGIN, vv_bundle_origin_event)                                \
  KIND(UNREAD_PACKET, vv_event)                                              \
  KIND(INCIDENT, vv_incident_event)

typedef enum {
#define KIND(name, record) VV_KIND_##name,
  VV_EVENT_KINDS(KIND)
#undef KIND
      VV_KIND_COUNT,
  VV_FIRST_USER_KIND = VV_KIND_BEGIN,
  VV_FIRST_PACKET_KIND = VV_KIND_LISTED_PROCESS,  // neither from the kernel nor a track event
} vv_event_kind;

// A CPU has three streams: its compact switches, its compact wakings, and everything else.
VV_INLINE size_t vv_kernel_stream(uint16_t cpu, unsigned kind) {
  return (size_t)cpu * 3 + (kind == VV_KIND_COMPACT_SWITCH   ? 0
                            : kind == VV_KIND_COMPACT_WAKING ? 1
                                                             : 2);
}

VV_INLINE vv_event vv_event_as(vv_event origin, vv_event_kind kind, unsigned detail) {
  origin.kind = (uint8_t)kind;
  origin.detail = (uint8_t)detail;
  return origin;
}

VV_INLINE size_t vv_event_size(const vv_event *event) {
#define KIND(name, record) sizeof(record),
  static const uint8_t SIZES[] = {VV_EVENT_KINDS(KIND)};
#undef KIND
  return SIZES[event->kind];
}

VV_INLINE vv_event *vv_event_after(const vv_event *event) {
  return (vv_event *)((const char *)event + vv_event_size(event));
}
