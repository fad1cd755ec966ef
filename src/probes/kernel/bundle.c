#include "probes/kernel/bundle.h"

#include "probes/kernel/bundle_rows.h"
#include "wire/fields/packet.h"

enum { LARGEST_EVENTS_SIZE = 16 << 10 };

void vv_bundler_begin(vv_bundler *bundler, vv_bundled_cpu *cpu) {
  bundler->cpu = cpu;
  bundler->end = cpu->previous_end;
  bundler->last_switch = bundler->last_waking = 0;
  bundler->events.size = bundler->comms.size = 0;
  bundler->rows = bundler->comm_count = 0;
  bundler->generation++;
  for (size_t i = 0; i < VV_LENGTH(bundler->columns); i++) bundler->ends[i] = bundler->columns[i];
}

bool vv_bundler_write_packet(vv_bundler *bundler, const vv_proto_writer *packet) {
  vv_chunk_writer *writer = &bundler->writer;
  if (!packet->failed && vv_chunk_write(writer, vv_proto_written(packet), (vv_text){0}))
    return true;
  if (writer->source) vv_chunk_count_loss(writer->source, 1);
  return false;
}

static void put_arrays(vv_bundler *bundler, vv_proto_writer *out) {
  size_t arrays = vv_put_begin(out, VV_BUNDLE_COMPACT_SCHED);
  vv_put_raw(out, bundler->comms.data, bundler->comms.size);
  for (uint32_t field = 1; field < VV_LENGTH(bundler->columns); field++) {
    size_t size = (size_t)(bundler->ends[field] - bundler->columns[field]);
    if (size) vv_put_bytes(out, field, bundler->columns[field], size);
  }
  vv_put_end(out, arrays);
}

void vv_bundler_end(vv_bundler *bundler) {
  if (!bundler->rows && !bundler->events.size) return;
  vv_bundled_cpu *cpu = bundler->cpu;
  vv_proto_writer *out = &bundler->packet;
  out->size = 0;
  out->failed = bundler->events.failed || bundler->comms.failed;
  bundler->events.failed = bundler->comms.failed = false;
  size_t bundle = vv_put_begin(out, VV_PACKET_FTRACE_EVENTS);
  vv_put_varint(out, VV_BUNDLE_CPU, cpu->number);
  if (cpu->follows_loss) vv_put_varint(out, VV_BUNDLE_LOST_EVENTS, 1);
  vv_put_varint(out, VV_BUNDLE_PREVIOUS_BUNDLE_END_TIMESTAMP, cpu->previous_end);
  vv_put_raw(out, bundler->events.data, bundler->events.size);
  if (bundler->rows) put_arrays(bundler, out);
  vv_put_end(out, bundle);
  cpu->follows_loss = !vv_bundler_write_packet(bundler, out);
  cpu->knows_thread &= !cpu->follows_loss;
  cpu->previous_end = bundler->end;
}

void vv_bundler_start_next(vv_bundler *bundler) {
  vv_bundler_end(bundler);
  vv_bundler_begin(bundler, bundler->cpu);
}

void vv_bundle_loss(vv_bundler *bundler) {
  vv_bundler_start_next(bundler);
  bundler->cpu->follows_loss = true;
  bundler->cpu->knows_thread = false;
}

vv_proto_writer *vv_bundle_begin_event(vv_bundler *bundler, uint64_t ts, uint32_t tid,
                                       uint32_t kind) {
  vv_proto_writer *out = &bundler->events;
  vv_process_tree_note(&bundler->processes, tid);
  bundler->end = ts;
  bundler->open_event = vv_put_begin(out, VV_BUNDLE_EVENT);
  vv_put_varint(out, VV_FTRACE_TIMESTAMP, ts);
  vv_put_varint(out, VV_FTRACE_PID, tid);
  bundler->open_payload = vv_put_begin(out, kind);
  return out;
}

void vv_bundle_end_event(vv_bundler *bundler) {
  vv_put_end(&bundler->events, bundler->open_payload);
  vv_put_end(&bundler->events, bundler->open_event);
  if (bundler->events.size >= LARGEST_EVENTS_SIZE) vv_bundler_start_next(bundler);
}

void vv_bundler_add_comm(vv_bundler *bundler, struct vv_comm_slot *slot, vv_kernel_task task) {
  slot->tid = task.tid;
  slot->generation = bundler->generation;
  slot->index = bundler->comm_count++;
  memcpy(slot->comm, task.comm, VV_COMM_SIZE);
  vv_put_text(&bundler->comms, VV_COMPACT_INTERN_TABLE, vv_comm_text(task.comm));
  vv_process_tree_note(&bundler->processes, task.tid);
}

void vv_bundle_whole_switch(vv_bundler *bundler, uint64_t ts, vv_kernel_task prev,
                            uint64_t prev_state, vv_kernel_task next) {
  vv_proto_writer *out = vv_bundle_begin_event(bundler, ts, prev.tid, VV_FTRACE_SCHED_SWITCH);
  vv_put_text(out, VV_SWITCH_PREV_COMM, vv_comm_text(prev.comm));
  vv_put_varint(out, VV_SWITCH_PREV_PID, prev.tid);
  vv_put_varint(out, VV_SWITCH_PREV_PRIO, (uint64_t)prev.priority);
  vv_put_varint(out, VV_SWITCH_PREV_STATE, prev_state);
  vv_put_text(out, VV_SWITCH_NEXT_COMM, vv_comm_text(next.comm));
  vv_put_varint(out, VV_SWITCH_NEXT_PID, next.tid);
  vv_put_varint(out, VV_SWITCH_NEXT_PRIO, (uint64_t)next.priority);
  vv_process_tree_note(&bundler->processes, next.tid);
  bundler->cpu->knows_thread = !bundler->without_arrays;
  vv_bundle_end_event(bundler);
}

// Some kernels report nothing while certain tasks run, not even their switch out. Left so, such a
// task would get all the CPU time of the thread after it. It gets none instead, and the trace says
// so. An idle CPU may have been idle for any time, so there readers are shown the gap.
bool vv_bundler_infer_switch(vv_bundler *bundler, uint64_t now, vv_kernel_task running) {
  enum { SLEEPING = 1 };
  const vv_bundled_cpu *cpu = bundler->cpu;
  if (!cpu->running || cpu->running_since + 1 >= now) return false;
  const vv_kernel_task unreported = {cpu->running, 0, running.comm};
  vv_bundle_switch(bundler, cpu->running_since + 1, &unreported, SLEEPING, &running);
  vv_put_string(vv_bundle_begin_event(bundler, now, running.tid, VV_FTRACE_GENERIC),
                VV_GENERIC_EVENT_NAME, VV_INFERRED_SWITCH);
  vv_bundle_end_event(bundler);
  return cpu->knows_thread;
}

void vv_bundler_free(vv_bundler *bundler) {
  if (!bundler) return;
  vv_chunk_writer_close(&bundler->writer);
  vv_process_tree_free(&bundler->processes);
  vv_proto_free(&bundler->events);
  vv_proto_free(&bundler->comms);
  vv_proto_free(&bundler->packet);
  free(bundler);
}
