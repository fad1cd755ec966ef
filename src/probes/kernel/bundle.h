// Packs one CPU's events into FtraceEventBundle packets, with scheduling in parallel arrays.
#pragma once

#include "probes/procfs/process_tree.h"
#include "wire/fields/ftrace.h"

enum { VV_COMM_SIZE = 16, VV_BUNDLE_ROWS = 2048, VV_BUNDLE_COMM_SLOTS = 256 };

// The generic event that follows a switch which the kernel did not report.
#define VV_INFERRED_SWITCH "vivace_inferred_switch"

// What lasts from one bundle of a CPU to the next.
typedef struct {
  uint32_t number;
  uint64_t previous_end;
  bool follows_loss;
  bool knows_thread;  // a reader can tell who is running, which the arrays leave out
  uint32_t running;
  uint64_t running_since;
} vv_bundled_cpu;

typedef struct {
  uint32_t tid;
  int32_t priority;
  const char *comm;  // VV_COMM_SIZE bytes
} vv_kernel_task;

// All zeros but for an open `writer` and `processes.writer`.
typedef struct {
  vv_chunk_writer writer;
  vv_process_tree processes;  // is told of each thread that an event names
  bool without_arrays;

  vv_bundled_cpu *cpu;
  uint64_t end, last_switch, last_waking;
  vv_proto_writer events, comms, packet;
  size_t open_event, open_payload;

  uint32_t rows, comm_count, generation;
  struct vv_comm_slot {
    uint32_t tid, generation, index;
    char comm[VV_COMM_SIZE];
  } comm_slots[VV_BUNDLE_COMM_SLOTS];
  uint8_t *ends[VV_COMPACT_WAKING_COMMON_FLAGS + 1];
  uint8_t columns[VV_COMPACT_WAKING_COMMON_FLAGS + 1][VV_BUNDLE_ROWS * VV_MAX_VARINT_SIZE + 64];
} vv_bundler;

// The events of one CPU, in order of time, go between these two.
void vv_bundler_begin(vv_bundler *bundler, vv_bundled_cpu *cpu);
void vv_bundler_end(vv_bundler *bundler);

// An event that bundle_rows.h is not for: put its fields into the result, and then end it. `kind`
// is a field of FtraceEvent.
vv_proto_writer *vv_bundle_begin_event(vv_bundler *bundler, uint64_t ts, uint32_t tid,
                                       uint32_t kind);
void vv_bundle_end_event(vv_bundler *bundler);

// Events are missing at this point.
void vv_bundle_loss(vv_bundler *bundler);

// Writes a packet of another kind, or counts it as lost.
bool vv_bundler_write_packet(vv_bundler *bundler, const vv_proto_writer *packet);

// Closes the writers, and frees the bundler itself. Accepts NULL.
void vv_bundler_free(vv_bundler *bundler);

VV_INLINE vv_text vv_comm_text(const char *comm) {
  return (vv_text){comm, strnlen(comm, VV_COMM_SIZE)};
}
