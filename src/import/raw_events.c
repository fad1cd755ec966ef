#include "import/raw_events.h"

#include "import/kept_input.h"

typedef struct {
  vv_trace *trace, *spare;
  vv_raw_collection raw;
  // From the numbers of the spare trace to those of the real one, or 0 until they are needed.
  vv_string *strings;
  vv_arg_set *sets;
  uint32_t *utids;
  uint32_t *next_holders;  // by real utid: the next thread with its tid, or VV_NONE
  vv_map holders;          // by tid
} transfer;

static vv_string real_string(transfer *self, vv_string string) {
  if (!self->strings[string]) {
    self->strings[string] =
        vv_strings_intern(&self->trace->strings, vv_trace_text(self->spare, string));
  }
  return self->strings[string];
}

static vv_arg_set real_set(transfer *self, vv_arg_set set) {
  if (!set || self->sets[set]) return self->sets[set];
  const vv_args *from = &self->raw.args;
  vv_arg *args = from->rows + from->ends[set - 1];
  size_t count = from->ends[set] - from->ends[set - 1];
  for (vv_arg *arg = args; arg < args + count; arg++) {
    int64_t value = arg->integer;
    if (arg->type == VV_ARG_STRING) value = real_string(self, (vv_string)value);
    *arg = vv_arg_of(real_string(self, arg->key), arg->type, value);
  }
  return self->sets[set] = vv_args_append(&self->trace->args, args, count);
}

// The second load may meet threads in another order, but it meets the holders of one tid in turn.
static void match_threads(transfer *self) {
  const vv_trace *trace = self->trace;
  self->next_holders = vv_alloc(trace->threads.count, sizeof *self->next_holders);
  for (size_t utid = trace->threads.count; utid-- > 0;) {
    uint32_t *holder = vv_map_at(&self->holders, (uint64_t)trace->threads.items[utid].tid);
    self->next_holders[utid] = *holder;
    *holder = (uint32_t)utid;
  }
  self->utids = vv_alloc(self->spare->threads.count, sizeof *self->utids);
  for (size_t utid = 0; utid < self->spare->threads.count; utid++) {
    uint32_t *holder = vv_map_at(&self->holders, (uint64_t)self->spare->threads.items[utid].tid);
    self->utids[utid] = *holder;
    if (*holder != VV_NONE && self->next_holders[*holder] != VV_NONE) {
      *holder = self->next_holders[*holder];
    }
  }
}

static void take_rows(transfer *self) {
  match_threads(self);
  vv_raw_events *events = &self->raw.events;
  for (uint32_t row = 0; row < events->count; row++) {
    vv_raw_event *event = &events->rows[row];
    event->name = real_string(self, event->name);
    event->args = real_set(self, event->args);
    event->utid = self->utids[event->utid];
  }
  self->trace->raw_events = *events;
  *events = (vv_raw_events){0};
}

// Every load gives the same rows, and statements may be reading those of an earlier one.
static void take_args(transfer *self) {
  vv_raw_events *events = &self->trace->raw_events;
  for (uint32_t row = 0; row < VV_MIN(events->count, self->raw.events.count); row++) {
    events->rows[row].args = real_set(self, self->raw.events.rows[row].args);
  }
}

static bool read_again(void *context, vv_error *error) {
  transfer *self = context;
  vv_source *source = vv_kept_input_read(&self->trace->input, error);
  if (!source || !(self->spare = vv_trace_open_for_raw_events(source, &self->raw, error))) {
    return false;
  }
  self->strings = vv_pages_alloc(self->spare->strings.count + 1, sizeof *self->strings);
  self->sets = vv_pages_alloc(self->raw.args.set_count + 1, sizeof *self->sets);
  (self->trace->raw_detail == VV_RAW_UNREAD ? take_rows : take_args)(self);
  return true;
}

static void free_transfer(transfer *self) {
  vv_trace_close(self->spare);
  vv_pages_free(self->raw.events.rows);
  vv_args_free(&self->raw.args);
  vv_map_free(&self->raw.layout_indexes);
  vv_vec_free(&self->raw.layouts);
  vv_vec_free(&self->raw.fields);
  vv_vec_free(&self->raw.priorities);
  vv_pages_free(self->strings);
  vv_pages_free(self->sets);
  free(self->utids);
  free(self->next_holders);
  vv_map_free(&self->holders);
}

bool vv_trace_read_raw_events(vv_trace *trace, vv_raw_detail detail, vv_error *error) {
  if (trace->raw_detail >= detail) return true;
  transfer self = {.trace = trace, .raw.wants_args = detail == VV_RAW_WHOLE};
  bool succeeded = vv_guard(read_again, &self, error);
  free_transfer(&self);
  if (!succeeded) return vv_fail(error, "cannot read ftrace_event: %s", error->message);
  trace->raw_detail = detail;
  if (detail == VV_RAW_WHOLE) vv_kept_input_close(&trace->input);
  return true;
}
