// One kernel event in its ordinary, uncompacted form.
#include <sched.h>

#include "import/atrace.h"
#include "import/kernel_events.h"
#include "import/proto/scan.h"
#include "wire/fields/ftrace.h"

// The payloads that are read have no higher field.
typedef vv_proto_field payload_fields[8];

static void emit_switch(vv_decoder *decoder, vv_event origin, const payload_fields in) {
  origin.subject = (uint32_t)in[VV_SWITCH_NEXT_PID].value;
  vv_compact_switch compact = {vv_event_as(origin, VV_KIND_SWITCH, 0),
                               vv_decoder_intern(decoder, in[VV_SWITCH_NEXT_COMM].bytes),
                               (uint16_t)in[VV_SWITCH_PREV_STATE].value,
                               (int16_t)in[VV_SWITCH_NEXT_PRIO].value};
  VV_EMIT(decoder, vv_switch, compact, (uint32_t)in[VV_SWITCH_PREV_PID].value,
          vv_decoder_intern(decoder, in[VV_SWITCH_PREV_COMM].bytes), 0);
}

static vv_string irq_name(vv_decoder *decoder, vv_text device) {
  return vv_decoder_format(decoder, "IRQ (%.*s)", (int)device.size, device.size ? device.data : "");
}

static vv_string softirq_name(vv_decoder *decoder, uint64_t vector) {
  static const char *const NAMES[] = {"HI",           "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                      "BLOCK_IOPOLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
  return vector < VV_LENGTH(NAMES) ? vv_decoder_literal(decoder, NAMES[vector]) : 0;
}

static bool decode_fence(vv_decoder *decoder, vv_event origin, vv_kernel_action action,
                         const payload_fields in) {
  vv_text timeline = in[VV_FENCE_TIMELINE].bytes;
  if (!timeline.data || vv_text_is(timeline, "unbound")) return false;
  uint32_t context = (uint32_t)in[VV_FENCE_CONTEXT].value;
  vv_emit_kernel_event(
      decoder, origin, action, context, in[VV_FENCE_SEQNO].value,
      vv_decoder_format(decoder, "fence-%.*s-%u", VV_TEXT_ARGS(timeline), context));
  return true;
}

static bool decode_scheduling(vv_decoder *decoder, vv_event origin, uint32_t kind,
                              const payload_fields in) {
  switch (kind) {
    case VV_FTRACE_SCHED_SWITCH:
      emit_switch(decoder, origin, in);
      return true;
    case VV_FTRACE_SCHED_WAKING:
      vv_emit_task_change(decoder, origin, VV_WAKE, in[VV_WAKING_PID].value,
                          in[VV_WAKING_COMM].bytes);
      return true;
    case VV_FTRACE_SCHED_BLOCKED_REASON:
      origin.subject = (uint32_t)in[VV_BLOCKED_PID].value;
      vv_emit_kernel_event(decoder, origin, VV_BLOCKED_REASON, in[VV_BLOCKED_CALLER].value,
                           in[VV_BLOCKED_IO_WAIT].value, 0);
      return true;
    case VV_FTRACE_TASK_NEWTASK:
      vv_emit_task_change(
          decoder, origin,
          in[VV_NEWTASK_CLONE_FLAGS].value & CLONE_THREAD ? VV_CLONE_THREAD : VV_CLONE_PROCESS,
          in[VV_NEWTASK_PID].value, in[VV_NEWTASK_COMM].bytes);
      return true;
    case VV_FTRACE_TASK_RENAME:
      // Recent kernels leave the pid out when a thread renames itself.
      vv_emit_task_change(decoder, origin, VV_RENAME,
                          in[VV_RENAME_PID].number ? in[VV_RENAME_PID].value : origin.subject,
                          in[VV_RENAME_NEWCOMM].bytes);
      return true;
    case VV_FTRACE_SCHED_PROCESS_FREE:
      vv_emit_task_change(decoder, origin, VV_FREE, in[VV_PROCESS_FREE_PID].value, (vv_text){0});
      return true;
    default:
      return false;
  }
}

static bool decode_kernel_work(vv_decoder *decoder, vv_event origin, uint32_t kind,
                               const payload_fields in) {
  switch (kind) {
    case VV_FTRACE_CPU_FREQUENCY:
    case VV_FTRACE_CPU_IDLE:
      if (in[VV_CPU_POWER_CPU_ID].value >= VV_MAX_CPUS) return false;
      vv_emit_kernel_event(
          decoder, origin, kind == VV_FTRACE_CPU_IDLE ? VV_CPU_IDLE : VV_CPU_FREQUENCY,
          (uint32_t)in[VV_CPU_POWER_STATE].value, in[VV_CPU_POWER_CPU_ID].value, 0);
      return true;
    case VV_FTRACE_MARK_VICTIM:
      origin.subject = (uint32_t)in[VV_VICTIM_PID].value;
      vv_emit_kernel_event(decoder, origin, VV_OOM_KILL, 0, 0, 0);
      return true;
    case VV_FTRACE_SYS_ENTER:
    case VV_FTRACE_SYS_EXIT:
      vv_emit_kernel_event(decoder, origin,
                           kind == VV_FTRACE_SYS_ENTER ? VV_SYSTEM_CALL_BEGIN : VV_SYSTEM_CALL_END,
                           in[VV_SYSTEM_CALL_RET].value, in[VV_SYSTEM_CALL_ID].value, 0);
      return true;
    case VV_FTRACE_FUNCGRAPH_ENTRY:
      vv_emit_kernel_event(decoder, origin, VV_FUNCTION_BEGIN, in[VV_FUNCGRAPH_ENTRY_FUNC].value, 0,
                           0);
      return true;
    case VV_FTRACE_FUNCGRAPH_EXIT:
      vv_emit_kernel_event(decoder, origin, VV_FUNCTION_END, in[VV_FUNCGRAPH_EXIT_FUNC].value, 0,
                           0);
      return true;
    case VV_FTRACE_WORKQUEUE_EXECUTE_START:
      vv_emit_kernel_event(decoder, origin, VV_WORK_BEGIN, in[VV_WORKQUEUE_FUNCTION].value, 0, 0);
      return true;
    case VV_FTRACE_FENCE_WAIT_START:
      vv_emit_kernel_event(decoder, origin, VV_FENCE_WAIT_BEGIN, in[VV_FENCE_CONTEXT].value,
                           in[VV_FENCE_SEQNO].value, 0);
      return true;
    case VV_FTRACE_FENCE_INIT:
    case VV_FTRACE_FENCE_EMIT:
    case VV_FTRACE_FENCE_SIGNALED:
      return decode_fence(decoder, origin, VV_FENCE_INIT + (kind - VV_FTRACE_FENCE_INIT), in);
    case VV_FTRACE_IRQ_HANDLER_ENTRY:
      vv_emit_kernel_event(decoder, origin, VV_IRQ_BEGIN, 0, 0,
                           irq_name(decoder, in[VV_IRQ_ENTRY_NAME].bytes));
      return true;
    case VV_FTRACE_SOFTIRQ_ENTRY:
      vv_emit_kernel_event(decoder, origin, VV_SOFTIRQ_BEGIN, 0, 0,
                           softirq_name(decoder, in[VV_SOFTIRQ_VEC].value));
      return true;
  }
  static const uint16_t PLAIN_KINDS[] = {
      [VV_WORK_END] = VV_FTRACE_WORKQUEUE_EXECUTE_END,
      [VV_FENCE_WAIT_END] = VV_FTRACE_FENCE_WAIT_END,
      [VV_RECLAIM_BEGIN] = VV_FTRACE_DIRECT_RECLAIM_BEGIN,
      [VV_RECLAIM_END] = VV_FTRACE_DIRECT_RECLAIM_END,
      [VV_IRQ_END] = VV_FTRACE_IRQ_HANDLER_EXIT,
      [VV_SOFTIRQ_END] = VV_FTRACE_SOFTIRQ_EXIT,
  };
  for (unsigned action = 0; action < VV_LENGTH(PLAIN_KINDS); action++) {
    if (PLAIN_KINDS[action] != kind) continue;
    vv_emit_kernel_event(decoder, origin, action, 0, 0, 0);
    return true;
  }
  return false;
}

static bool decode_binder(vv_decoder *decoder, vv_event origin, uint32_t kind,
                          const payload_fields in) {
  vv_binder_event binder = {0};
  vv_binder_action action;
  switch (kind) {
    case VV_FTRACE_BINDER_TRANSACTION:
      action = in[VV_BINDER_IS_REPLY].value == 1 ? VV_BINDER_REPLY : VV_BINDER_CALL;
      binder = (vv_binder_event){.transaction = (int32_t)in[VV_BINDER_DEBUG_ID].value,
                                 .node = (int32_t)in[VV_BINDER_TARGET_NODE].value,
                                 .to_pid = (uint32_t)in[VV_BINDER_TO_PROC].value,
                                 .to_tid = (uint32_t)in[VV_BINDER_TO_THREAD].value,
                                 .flags = (uint32_t)in[VV_BINDER_FLAGS].value,
                                 .code = (uint32_t)in[VV_BINDER_CODE].value};
      break;
    case VV_FTRACE_BINDER_TRANSACTION_RECEIVED:
      action = VV_BINDER_RECEIVE;
      binder.transaction = (int32_t)in[VV_BINDER_RECEIVED_DEBUG_ID].value;
      break;
    case VV_FTRACE_BINDER_TRANSACTION_ALLOC_BUF:
      action = VV_BINDER_ALLOCATE;
      binder.data_size = in[VV_BINDER_BUFFER_DATA_SIZE].value;
      binder.offsets_size = in[VV_BINDER_BUFFER_OFFSETS_SIZE].value;
      break;
    case VV_FTRACE_BINDER_RETURN:
      action = VV_BINDER_RETURN;
      binder.code = (uint32_t)in[VV_BINDER_PROTOCOL_CMD].value;
      break;
    case VV_FTRACE_BINDER_LOCK:
    case VV_FTRACE_BINDER_LOCKED:
    case VV_FTRACE_BINDER_UNLOCK:
      action = VV_BINDER_LOCK + (kind - VV_FTRACE_BINDER_LOCK);
      break;
    default:
      return false;
  }
  binder.event = vv_event_as(origin, VV_KIND_BINDER, action);
  *(vv_binder_event *)vv_decoder_append(decoder, sizeof binder) = binder;
  return true;
}

// Drivers that write atrace's markers as events of their own. Field 0 is always absent.
static const struct driver_mark {
  uint16_t kind;
  uint8_t pid, name, letter, value, begins;
} DRIVER_MARKS[] = {
    {VV_FTRACE_ZERO, VV_ZERO_PID, VV_ZERO_NAME, VV_ZERO_FLAG, VV_ZERO_VALUE, 0},
    {VV_FTRACE_SDE_MARK, VV_SDE_MARK_PID, VV_SDE_MARK_NAME, VV_SDE_MARK_TYPE, VV_SDE_MARK_VALUE,
     VV_SDE_MARK_BEGIN},
    {VV_FTRACE_DPU_MARK, VV_DPU_MARK_PID, VV_DPU_MARK_NAME, VV_DPU_MARK_TYPE, VV_DPU_MARK_VALUE, 0},
    {VV_FTRACE_G2D_MARK, VV_DPU_MARK_PID, VV_DPU_MARK_NAME, VV_DPU_MARK_TYPE, VV_DPU_MARK_VALUE, 0},
    {VV_FTRACE_MALI_MARK, VV_MALI_MARK_PID, VV_MALI_MARK_NAME, VV_MALI_MARK_TYPE,
     VV_MALI_MARK_VALUE, 0},
    {VV_FTRACE_LWIS_MARK, VV_LWIS_MARK_PID, VV_LWIS_MARK_NAME, VV_LWIS_MARK_TYPE,
     VV_LWIS_MARK_VALUE, 0},
    {VV_FTRACE_SAMSUNG_MARK, VV_SAMSUNG_MARK_PID, VV_SAMSUNG_MARK_NAME, VV_SAMSUNG_MARK_TYPE,
     VV_SAMSUNG_MARK_VALUE, 0},
};

static char driver_letter(const struct driver_mark *layout, const payload_fields in) {
  uint64_t letter = in[layout->letter].value;
  if (layout->kind == VV_FTRACE_ZERO)
    return letter & 1 ? 'B' : letter & 2 ? 'E' : letter & 4 ? 'C' : '\0';
  if (!letter && in[layout->begins].number) return in[layout->begins].value ? 'B' : 'E';
  return letter == 'B' || letter == 'E' || letter == 'C' || letter == 'I' ? (char)letter : '\0';
}

static bool decode_driver_mark(vv_decoder *decoder, vv_event origin, uint32_t kind,
                               const payload_fields in) {
  const struct driver_mark *layout = DRIVER_MARKS;
  while (layout->kind != kind) {
    if (++layout == DRIVER_MARKS + VV_LENGTH(DRIVER_MARKS)) return false;
  }
  vv_marker marker = {.letter = driver_letter(layout, in),
                      .pid = (uint32_t)in[layout->pid].value,
                      .name = in[layout->name].bytes.data ? in[layout->name].bytes : vv_text_of(""),
                      .value = (int64_t)in[layout->value].value};
  // That driver's pid is the owner of a counter, and not always of the thread.
  if (kind == VV_FTRACE_DPU_MARK && marker.letter != 'C') marker.pid = 0;
  if (marker.letter) {
    vv_emit_marker(decoder, origin, &marker);
  } else {
    vv_decoder_count(decoder, VV_STAT_systrace_parse_failure);
  }
  return true;
}

VV_NOINLINE static bool decode_payload(vv_decoder *decoder, vv_event origin, uint32_t kind,
                                       vv_text payload, vv_bundle *bundle) {
  payload_fields in;
  if (!vv_proto_unpack(payload, in, VV_LENGTH(in))) return false;
  bundle->has_symbols |= kind == VV_FTRACE_SCHED_BLOCKED_REASON ||
                         kind == VV_FTRACE_WORKQUEUE_EXECUTE_START ||
                         kind == VV_FTRACE_FUNCGRAPH_ENTRY || kind == VV_FTRACE_FUNCGRAPH_EXIT;
  if (!decode_scheduling(decoder, origin, kind, in) &&
      !decode_kernel_work(decoder, origin, kind, in) && !decode_binder(decoder, origin, kind, in) &&
      !vv_decode_kernel_counter(decoder, origin, kind, in) &&
      !decode_driver_mark(decoder, origin, kind, in)) {
    vv_decoder_count(decoder, VV_STAT_ftrace_events_unsupported);
    VV_EMIT(decoder, vv_event, origin.ts, origin.subject, origin.cpu, VV_KIND_UNREAD_KERNEL, 0);
  }
  return true;
}

VV_INLINE bool decode_print(vv_decoder *decoder, vv_event origin, vv_text payload) {
  vv_proto_reader reader = vv_proto_read(payload);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_PRINT_BUF) vv_decode_marker(decoder, origin, field.bytes);
  }
  return !reader.malformed;
}

int64_t vv_decode_ftrace_event(vv_decoder *decoder, vv_text message, vv_bundle *bundle) {
  vv_event origin = {.cpu = bundle->cpu};
  vv_proto_field payload = {0};
  bool is_sound = vv_split_ftrace_event(message, &origin, &payload);
  uint32_t kind = payload.number;
  if (is_sound && kind) {
    vv_emit_origin(decoder, vv_event_as(origin, VV_KIND_KERNEL_ORIGIN, 0), message.data, kind);
    is_sound = kind == VV_FTRACE_PRINT
                   ? decode_print(decoder, origin, payload.bytes)
                   : decode_payload(decoder, origin, kind, payload.bytes, bundle);
  }
  if (is_sound) return origin.ts;
  vv_decoder_reject(decoder, VV_STAT_ftrace_bundle_tokenizer_errors, message.data);
  return VV_NO_TIME;
}
