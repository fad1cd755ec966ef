#include "rewrite/listing.h"

#include "wire/fields/packet.h"

typedef struct {
  size_t packet, tree, entry;
} open_entry;

// It comes just after the task's birth, so that it cannot name an earlier one with the same id.
static open_entry begin_entry(const vv_trace *trace, int64_t start_ts, uint32_t field,
                              vv_proto_writer *out) {
  open_entry begun = {.packet = vv_put_begin(out, VV_TRACE_PACKET)};
  vv_put_varint(out, VV_PACKET_TIMESTAMP, (uint64_t)VV_MAX(start_ts + 1, trace->start_ts));
  begun.tree = vv_put_begin(out, VV_PACKET_PROCESS_TREE);
  begun.entry = vv_put_begin(out, field);
  return begun;
}

static void end_entry(open_entry begun, vv_proto_writer *out) {
  vv_put_end(out, begun.entry);
  vv_put_end(out, begun.tree);
  vv_put_end(out, begun.packet);
}

static bool is_listed(const vv_listing *listing, uint32_t upid, int64_t id, int64_t start_ts,
                      int64_t end_ts) {
  return upid != VV_NONE && (!listing->selected || listing->selected[upid]) && id > 0 &&
         id <= INT32_MAX && start_ts <= listing->to &&
         (end_ts == VV_NO_TIME || end_ts >= listing->from);
}

static void put_process(const vv_trace *trace, const vv_listing *listing, const vv_process *process,
                        vv_proto_writer *out) {
  open_entry begun = begin_entry(trace, process->start_ts, VV_PROCESS_TREE_PROCESSES, out);
  vv_put_varint(out, VV_TREE_PROCESS_PID, (uint64_t)process->pid);
  if (process->parent_upid != VV_NONE)
    vv_put_varint(out, VV_TREE_PROCESS_PPID,
                  (uint64_t)trace->processes.items[process->parent_upid].pid);
  if (process->uid != VV_NONE) vv_put_varint(out, VV_TREE_PROCESS_UID, process->uid);
  vv_text name = vv_trace_text(trace, process->name),
          cmdline = vv_trace_text(trace, process->cmdline);
  vv_put_text(out, VV_TREE_PROCESS_CMDLINE, name);
  if (listing->has_arguments && cmdline.size > name.size &&
      !memcmp(cmdline.data, name.data, name.size)) {
    vv_put_text(out, VV_TREE_PROCESS_CMDLINE, vv_text_skip(cmdline, name.size + 1));
  }
  end_entry(begun, out);
}

static void put_thread(const vv_trace *trace, const vv_thread *thread, vv_proto_writer *out) {
  const vv_process *process = &trace->processes.items[thread->upid];
  open_entry begun =
      begin_entry(trace, VV_MAX(thread->start_ts, process->start_ts), VV_PROCESS_TREE_THREADS, out);
  vv_put_varint(out, VV_TREE_THREAD_TID, (uint64_t)thread->tid);
  vv_put_varint(out, VV_TREE_THREAD_TGID, (uint64_t)process->pid);
  if (thread->name) vv_put_text(out, VV_TREE_THREAD_NAME, vv_trace_text(trace, thread->name));
  end_entry(begun, out);
}

void vv_put_listing(const vv_trace *trace, const vv_listing *listing, vv_proto_writer *out) {
  VV_EACH (process, &trace->processes) {
    uint32_t upid = (uint32_t)(process - trace->processes.items);
    // Readers end a listed name at its first space. Only a descriptor gives such a name, and that
    // stays.
    bool has_plain_name = process->name && !vv_text_find(vv_trace_text(trace, process->name), " ");
    if (has_plain_name &&
        is_listed(listing, upid, process->pid, process->start_ts, process->end_ts))
      put_process(trace, listing, process, out);
  }
  VV_EACH (thread, &trace->threads) {
    if (is_listed(listing, thread->upid, thread->tid, thread->start_ts, thread->end_ts))
      put_thread(trace, thread, out);
  }
}
