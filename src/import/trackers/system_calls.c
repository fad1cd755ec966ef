// System calls, as slices on their thread.
#include "import/trackers/handlers.h"
#include "import/trackers/slices.h"

enum { MAX_SYSTEM_CALLS = 1024 };

static const struct {
  const char *machine, *names;
} TABLES[] = {
#define SYSTEM_CALLS(machine, names) {machine, names},
#include "import/trackers/system_calls.def"
#undef SYSTEM_CALLS
};

static vv_text names_for(const vv_trace *trace) {
  const vv_metadata *machine = vv_trace_metadata(trace, "system_machine");
  for (size_t i = 0; machine && i < VV_LENGTH(TABLES); i++) {
    if (vv_text_is(vv_trace_text(trace, machine->text), TABLES[i].machine)) {
      return vv_text_of(TABLES[i].names);
    }
  }
  return (vv_text){0};
}

static void name_calls(vv_trackers *trackers) {
  vv_text names = names_for(trackers->trace);
  for (unsigned number = 0; number < MAX_SYSTEM_CALLS; number++) {
    vv_text name = vv_text_split(&names, ' ');
    trackers->text.count = 0;
    if (name.size && !vv_text_is(name, "-")) {
      vv_buffer_printf(&trackers->text, "sys_%.*s", VV_TEXT_ARGS(name));
    } else {
      vv_buffer_printf(&trackers->text, "sys_%u", number);
    }
    vv_vec_push(&trackers->system_calls,
                vv_strings_intern(&trackers->trace->strings, vv_buffer_text(&trackers->text)));
  }
}

void vv_replay_system_call(vv_trackers *trackers, const vv_kernel_event *call) {
  if (call->extra >= MAX_SYSTEM_CALLS) return;
  if (!trackers->system_calls.count) name_calls(trackers);
  vv_slice_label label = {.name = trackers->system_calls.items[call->extra]};
  uint32_t utid = vv_thread_of(trackers, call->event.subject);
  uint32_t track = vv_thread_track(trackers, utid);
  bool begins = call->event.detail == VV_SYSTEM_CALL_BEGIN;
  if (label.name == VV_WORD(trackers, sys_write)) {
    if (!begins && !vv_tracked(trackers, utid)->is_writing) return;
    vv_tracked(trackers, utid)->is_writing = begins;
  }
  if (!begins) {
    label.args = vv_single_arg(trackers, VV_WORD(trackers, ret), VV_ARG_INT, (int64_t)call->value);
    vv_slice_end(trackers, track, call->event.ts, label);
  } else if (label.name == VV_WORD(trackers, sys_rt_sigreturn)) {
    vv_slice_instant(trackers, track, call->event.ts, label);  // it never returns
  } else {
    vv_slice_begin(trackers, track, call->event.ts, label);
  }
}

void vv_end_write(vv_trackers *trackers, uint32_t utid, int64_t ts) {
  vv_tracked(trackers, utid)->is_writing = false;
  vv_slice_end(trackers, vv_thread_track(trackers, utid), ts,
               (vv_slice_label){.name = VV_WORD(trackers, sys_write)});
}
