// to_ftrace(id): a row of ftrace_event as the kernel would print it.
#include <inttypes.h>

#include "import/raw_events.h"
#include "import/task_state.h"
#include "sql/connection.h"
#include "sql/functions/functions.h"

// Events that are not just their fields as key=value. {key} is a field's value; after a colon, x
// makes it hexadecimal, 3 pads it with zeros, and s takes it for a thread's state.
static const char *const LAYOUTS[][2] = {
    {"print", "{buf}"},
    {"sched_switch",
     "prev_comm={prev_comm} prev_pid={prev_pid} prev_prio={prev_prio} prev_state={prev_state:s} "
     "==> next_comm={next_comm} next_pid={next_pid} next_prio={next_prio}"},
    {"sched_wakeup", "comm={comm} pid={pid} prio={prio} target_cpu={target_cpu:3}"},
    {"sched_blocked_reason", "pid={pid} iowait={io_wait} caller={caller:x}"},
    {"binder_transaction",
     "transaction={debug_id} dest_node={target_node} dest_proc={to_proc} dest_thread={to_thread} "
     "reply={reply} flags=0x{flags:x} code=0x{code:x}"},
    {"binder_transaction_received", "transaction={debug_id}"},
    {"binder_transaction_alloc_buf",
     "transaction={debug_id} data_size={data_size} offsets_size={offsets_size}"},
    {"clock_set_rate", "{name} state={state} cpu_id={cpu_id}"},
    {"clock_enable", "{name} state={state} cpu_id={cpu_id}"},
    {"clock_disable", "{name} state={state} cpu_id={cpu_id}"},
    {"workqueue_execute_start", "work struct {work:x}: function {function:x}"},
    {"workqueue_execute_end", "work struct {work:x}"},
};

typedef struct {
  vv_trace *trace;
  uint64_t row;
  vv_buffer line;
} printing;

static void print_state(printing *self, uint16_t bits) {
  char letters[VV_TASK_STATE_SIZE] = "?";
  vv_task_state_name(bits, self->trace->kernel, letters);
  for (const char *letter = letters; *letter; letter++) {
    if (letter > letters && *letter != '+') vv_vec_push(&self->line, '|');
    vv_vec_push(&self->line, *letter);
  }
}

static void print_value(printing *self, const vv_arg *arg, vv_text style) {
  if (arg->type == VV_ARG_STRING) {
    vv_buffer_append(&self->line, vv_trace_text(self->trace, (vv_string)arg->integer));
  } else if (arg->type == VV_ARG_REAL) {
    vv_buffer_printf(&self->line, "%f", arg->real);
  } else if (vv_text_is(style, "s")) {
    print_state(self, (uint16_t)arg->integer);
  } else if (vv_text_is(style, "x") || arg->type == VV_ARG_UINT) {
    vv_buffer_printf(&self->line, vv_text_is(style, "x") ? "%" PRIx64 : "%" PRIu64,
                     (uint64_t)arg->integer);
  } else {
    vv_buffer_printf(&self->line, "%0*" PRId64, vv_text_is(style, "3") ? 3 : 1, arg->integer);
  }
}

// False, and nothing is added, if the event lacks a field; one from a text trace has other names.
static bool print_layout(printing *self, vv_arg_set set, vv_text layout) {
  size_t start = self->line.count;
  vv_vec_push(&self->line, ' ');
  for (;;) {
    vv_buffer_append(&self->line, vv_text_split(&layout, '{'));
    if (!layout.data) return true;
    vv_text style = vv_text_split(&layout, '}'), key = vv_text_split(&style, ':');
    const vv_arg *arg =
        vv_args_find(&self->trace->args, set, vv_strings_find(&self->trace->strings, key));
    if (!arg) {
      self->line.count = start;
      return false;
    }
    print_value(self, arg, style);
  }
}

static void print_fields(printing *self, const vv_raw_event *event) {
  const vv_args *args = &self->trace->args;
  for (size_t i = 0; i < VV_LENGTH(LAYOUTS); i++) {
    if (vv_text_is(vv_trace_text(self->trace, event->name), LAYOUTS[i][0]) &&
        print_layout(self, event->args, vv_text_of(LAYOUTS[i][1]))) {
      return;
    }
  }
  for (uint32_t row = event->args ? args->ends[event->args - 1] : 0;
       event->args && row < args->ends[event->args]; row++) {
    vv_buffer_printf(&self->line, " %s=", self->trace->strings.texts[args->rows[row].key]);
    print_value(self, &args->rows[row], (vv_text){0});
  }
}

// A dash in the name would be taken for the one before the tid.
static void print_writer(printing *self, uint32_t utid) {
  const vv_trace *trace = self->trace;
  vv_thread thread =
      utid == VV_NONE ? (vv_thread){.tid = -1, .upid = VV_NONE} : trace->threads.items[utid];
  vv_text name = vv_trace_text(trace, thread.name);
  vv_buffer_printf(&self->line, "%16s",
                   !thread.tid ? "<idle>"
                   : name.size ? name.data
                               : "<unknown>");
  VV_EACH (byte, &self->line) {
    if (*byte == '-') *byte = '_';
  }
  vv_buffer_printf(&self->line, "-%-5" PRId64, VV_MAX(thread.tid, 0));
  int64_t pid = thread.upid == VV_NONE ? 0 : trace->processes.items[thread.upid].pid;
  if (pid) {
    vv_buffer_printf(&self->line, " (%5" PRId64 ")", pid);
  } else {
    vv_buffer_printf(&self->line, " (-----)");
  }
}

static bool print_event(void *context, vv_error *error) {
  printing *self = context;
  if (!vv_trace_read_raw_events(self->trace, VV_RAW_WHOLE, error)) return false;
  if (self->row >= self->trace->raw_events.count) {
    return vv_fail(error, "TO_FTRACE takes the id of a row of ftrace_event");
  }
  const vv_raw_event *event = &self->trace->raw_events.rows[self->row];
  vv_text name = vv_trace_text(self->trace, event->name);
  print_writer(self, event->utid);
  vv_buffer_printf(&self->line, " [%03u] .... %" PRId64 ".%06" PRId64 ": %s:", event->cpu,
                   event->ts / 1000000000, event->ts / 1000 % 1000000,
                   vv_text_is(name, "print") ? "tracing_mark_write" : name.data ?: "");
  print_fields(self, event);
  self->line.count -= vv_text_ends(vv_buffer_text(&self->line), "\n");
  return true;
}

static void to_ftrace(sqlite3_context *context, int count, sqlite3_value **values) {
  if (vv_any_is_null(count, values)) return;
  printing job = {
      ((vv_sql *)sqlite3_user_data(context))->catalog.trace, sqlite3_value_int64(*values), {0}};
  vv_error error;
  if (vv_guard(print_event, &job, &error)) {
    return sqlite3_result_text64(context, job.line.items, job.line.count, free, SQLITE_UTF8);
  }
  vv_vec_free(&job.line);
  sqlite3_result_error(context, error.message, -1);
}

const vv_builtin VV_FTRACE_FUNCTIONS[] = {{"to_ftrace", 1, .call = to_ftrace}, {0}};
