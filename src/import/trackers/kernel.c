// What the kernel does on a thread or a CPU, as slices and counters.
#include "import/trackers/handlers.h"
#include "import/trackers/slices.h"

static uint32_t add_cpu_counter(vv_trackers *trackers, uint32_t cpu, const char *type,
                                const char *name) {
  vv_track model = vv_track_model(vv_trace_intern(trackers->trace, type),
                                  vv_trace_intern(trackers->trace, name));
  model.cpu = cpu;
  model.is_counter = true;
  return vv_track_shared(trackers, model, 0);
}

static void replay_cpu_counter(vv_trackers *trackers, const vv_kernel_event *kernel) {
  vv_tracked_cpu *cpu = vv_tracked_cpu_of(trackers, kernel->extra);
  bool is_idle = kernel->event.detail == VV_CPU_IDLE;
  uint32_t *track = is_idle ? &cpu->idle_track : &cpu->frequency_track;
  if (*track == VV_NONE) {
    *track = is_idle ? add_cpu_counter(trackers, kernel->extra, "cpu_idle", "cpuidle")
                     : add_cpu_counter(trackers, kernel->extra, "cpu_frequency", "cpufreq");
  }
  vv_thread_of(trackers, kernel->event.subject);
  vv_counter_add(trackers, *track, kernel->event.ts, (double)kernel->value);
}

// The function graph has tracks of its own, and the idle task one for each CPU.
static void replay_function(vv_trackers *trackers, const vv_kernel_event *kernel) {
  const vv_event *event = &kernel->event;
  vv_track model =
      vv_track_model(VV_WORD(trackers, thread_functions), VV_WORD(trackers, funcgraph));
  if (event->subject) {
    model.utid = vv_thread_of(trackers, event->subject);
  } else {
    trackers->text.count = 0;
    vv_buffer_printf(&trackers->text, "swapper%u -funcgraph", event->cpu);
    model.type = VV_WORD(trackers, cpu_functions);
    model.name = vv_strings_intern(&trackers->trace->strings, vv_buffer_text(&trackers->text));
    model.cpu = event->cpu;
  }
  (event->detail == VV_FUNCTION_BEGIN ? vv_slice_begin : vv_slice_end)(
      trackers, vv_track_shared(trackers, model, 0), event->ts,
      (vv_slice_label){.name = kernel->name});
}

static void replay_oom_kill(vv_trackers *trackers, const vv_event *event) {
  vv_slice_instant(trackers, vv_thread_track(trackers, vv_thread_of(trackers, event->subject)),
                   event->ts, (vv_slice_label){.name = VV_WORD(trackers, oom_kill)});
}

static void replay_interrupt(vv_trackers *trackers, const vv_kernel_event *kernel) {
  const vv_event *event = &kernel->event;
  vv_thread_of(trackers, event->subject);
  bool is_soft = event->detail == VV_SOFTIRQ_BEGIN || event->detail == VV_SOFTIRQ_END;
  vv_track model =
      vv_track_model(is_soft ? VV_WORD(trackers, softirq_track) : VV_WORD(trackers, irq_track), 0);
  model.cpu = event->cpu;
  uint32_t track = vv_track_shared(trackers, model, 0);
  vv_string *track_name = &trackers->trace->tracks.items[track].name;
  if (!*track_name) {
    trackers->text.count = 0;
    vv_buffer_printf(&trackers->text, "%s Cpu %u", is_soft ? "SoftIrq" : "Irq", event->cpu);
    *track_name = vv_strings_intern(&trackers->trace->strings, vv_buffer_text(&trackers->text));
  }
  bool begins = event->detail == VV_IRQ_BEGIN || event->detail == VV_SOFTIRQ_BEGIN;
  (begins ? vv_slice_begin : vv_slice_end)(
      trackers, track, event->ts, (vv_slice_label){kernel->name, VV_WORD(trackers, irq), 0});
}

static void replay_on_thread(vv_trackers *trackers, const vv_kernel_event *kernel) {
  const vv_event *event = &kernel->event;
  vv_slice_label label = {0};
  bool begins = true;
  switch (event->detail) {
    case VV_WORK_BEGIN:
      label =
          (vv_slice_label){kernel->name, VV_WORD(trackers, workqueue),
                           vv_single_arg(trackers, VV_WORD(trackers, cpu), VV_ARG_INT, event->cpu)};
      break;
    case VV_FENCE_WAIT_BEGIN: {
      vv_arg args[] = {
          vv_arg_of(VV_WORD(trackers, fence_context), VV_ARG_UINT, (int64_t)kernel->value),
          vv_arg_of(VV_WORD(trackers, fence_seqno), VV_ARG_UINT, kernel->extra)};
      label.name = VV_WORD(trackers, fence_wait);
      label.args = vv_args_intern(&trackers->trace->args, args, VV_LENGTH(args));
      break;
    }
    case VV_RECLAIM_BEGIN:
      label.name = VV_WORD(trackers, direct_reclaim);
      break;
    default:
      // Named, so that an end whose begin came before the trace cannot close someone else's slice.
      begins = false;
      if (event->detail == VV_WORK_END) label.category = VV_WORD(trackers, workqueue);
      if (event->detail == VV_FENCE_WAIT_END) label.name = VV_WORD(trackers, fence_wait);
      if (event->detail == VV_RECLAIM_END) label.name = VV_WORD(trackers, direct_reclaim);
  }
  uint32_t track = vv_thread_track(trackers, vv_thread_of(trackers, event->subject));
  (begins ? vv_slice_begin : vv_slice_end)(trackers, track, event->ts, label);
}

void vv_replay_kernel_event(vv_trackers *trackers, const vv_kernel_event *kernel) {
  switch (kernel->event.detail) {
    case VV_BLOCKED_REASON:
      vv_replay_blocked_reason(trackers, kernel);
      break;
    case VV_FENCE_INIT:
    case VV_FENCE_EMIT:
    case VV_FENCE_SIGNAL:
      vv_thread_of(trackers, kernel->event.subject);
      vv_replay_fence(trackers, kernel);
      break;
    case VV_OOM_KILL:
      replay_oom_kill(trackers, &kernel->event);
      break;
    case VV_SYSTEM_CALL_BEGIN:
    case VV_SYSTEM_CALL_END:
      vv_replay_system_call(trackers, kernel);
      break;
    case VV_FUNCTION_BEGIN:
    case VV_FUNCTION_END:
      replay_function(trackers, kernel);
      break;
    case VV_CPU_FREQUENCY:
    case VV_CPU_IDLE:
      replay_cpu_counter(trackers, kernel);
      break;
    case VV_IRQ_BEGIN:
    case VV_IRQ_END:
    case VV_SOFTIRQ_BEGIN:
    case VV_SOFTIRQ_END:
      replay_interrupt(trackers, kernel);
      break;
    default:
      replay_on_thread(trackers, kernel);
  }
}
