#include "rewrite/cut_bundle.h"

#include "wire/fields/ftrace.h"
#include "wire/fields/packet.h"

enum { IDLE_PRIORITY = 120, COLUMN_COUNT = VV_COMPACT_WAKING_COMMON_FLAGS + 1 };

typedef struct {
  const vv_bundle_cutter *cutter;
  const vv_cut_cpu *cpu;
  uint64_t shift;  // from its times to the trace's
  int64_t opening_ts, closing_ts;
  bool reaches_range;
  vv_proto_writer *out;
} bundle_cut;

static vv_cut_cpu *cpu_of(vv_bundle_cutter *cutter, size_t index) {
  while (cutter->cpus.count <= index)
    vv_vec_push(&cutter->cpus, (vv_cut_cpu){VV_NONE, VV_NONE, false});
  return &cutter->cpus.items[index];
}

void vv_find_runs_at_edges(vv_bundle_cutter *cutter) {
  const vv_sched *sched = &cutter->original->trace->sched;
  for (uint32_t row = 0; row < sched->count && sched->ts[row] <= cutter->to; row++) {
    vv_cut_cpu *cpu = cpu_of(cutter, sched->cpu[row]);
    if (sched->ts[row] < cutter->from) cpu->opening = row;
    cpu->closing = sched->utid[row] && sched->dur[row] != VV_UNFINISHED ? row : VV_NONE;
  }
}

// The fields of the next task follow those of the previous one in the same order.
static void put_task(const vv_trace *trace, uint32_t row, uint32_t comm_field,
                     vv_proto_writer *out) {
  const vv_thread *thread = &trace->threads.items[row == VV_NONE ? 0 : trace->sched.utid[row]];
  vv_put_text(out, comm_field, vv_trace_text(trace, thread->name));
  vv_put_varint(out, comm_field + VV_SWITCH_PREV_PID - VV_SWITCH_PREV_COMM, (uint64_t)thread->tid);
  vv_put_varint(out, comm_field + VV_SWITCH_PREV_PRIO - VV_SWITCH_PREV_COMM,
                row == VV_NONE ? IDLE_PRIORITY : (uint64_t)trace->sched.priority[row]);
}

static void put_switch(bundle_cut *self, uint64_t written_ts, uint32_t prev_row,
                       uint64_t prev_state, uint32_t next_row) {
  const vv_trace *trace = self->cutter->original->trace;
  vv_proto_writer *out = self->out;
  size_t event = vv_put_begin(out, VV_BUNDLE_EVENT);
  vv_put_varint(out, VV_FTRACE_TIMESTAMP, written_ts);
  vv_put_varint(
      out, VV_FTRACE_PID,
      prev_row == VV_NONE ? 0 : (uint64_t)trace->threads.items[trace->sched.utid[prev_row]].tid);
  size_t payload = vv_put_begin(out, VV_FTRACE_SCHED_SWITCH);
  put_task(trace, prev_row, VV_SWITCH_PREV_COMM, out);
  vv_put_varint(out, VV_SWITCH_PREV_STATE, prev_state);
  put_task(trace, next_row, VV_SWITCH_NEXT_COMM, out);
  vv_put_end(out, payload);
  vv_put_end(out, event);
}

static void put_switch_if_at_edge(bundle_cut *self, uint64_t written_ts, uint64_t prev_state) {
  int64_t ts = (int64_t)(written_ts + self->shift);
  if (ts == self->opening_ts) {
    put_switch(self, written_ts, VV_NONE, 0, self->cpu->opening);
    self->opening_ts = VV_NO_TIME;
  } else if (ts == self->closing_ts) {
    put_switch(self, written_ts, self->cpu->closing, prev_state, VV_NONE);
    self->closing_ts = VV_NO_TIME;
  }
}

static void cut_event(bundle_cut *self, const vv_proto_field *event) {
  const vv_bundle_cutter *cutter = self->cutter;
  uint64_t written_ts = vv_proto_find(event->bytes, VV_FTRACE_TIMESTAMP).value;
  int64_t ts = (int64_t)(written_ts + self->shift);
  self->reaches_range |= ts >= cutter->from && ts <= cutter->to;
  if (vv_is_marked(cutter->original, cutter->kept, event->bytes)) {
    vv_put_field(self->out, event);
  } else if (ts == self->opening_ts || ts == self->closing_ts) {
    vv_proto_field change = vv_proto_find(event->bytes, VV_FTRACE_SCHED_SWITCH);
    if (change.number)
      put_switch_if_at_edge(self, written_ts,
                            vv_proto_find(change.bytes, VV_SWITCH_PREV_STATE).value);
  }
}

// The rows of a column of times that lie in the range.
typedef struct {
  size_t first, count;
  uint64_t first_ts;
} row_span;

static row_span find_rows(bundle_cut *self, vv_text times, const vv_proto_field *switch_states) {
  vv_proto_reader deltas = vv_proto_read(times),
                  states = vv_proto_read(switch_states ? switch_states->bytes : (vv_text){0});
  row_span span = {0};
  uint64_t written_ts = 0;
  for (uint64_t delta, state; vv_proto_varint(&deltas, &delta);) {
    written_ts += delta;
    if (vv_proto_varint(&states, &state)) put_switch_if_at_edge(self, written_ts, state);
    int64_t ts = (int64_t)(written_ts + self->shift);
    if (ts > self->cutter->to) break;
    if (ts < self->cutter->from)
      span.first++;
    else if (!span.count++)
      span.first_ts = written_ts;
  }
  return span;
}

static const char *after_values(const char *at, const char *end, size_t count) {
  for (; count && at < end; at++) count -= !(*at & 0x80);
  return at;
}

static void put_rows(vv_proto_writer *out, const vv_proto_field *column, row_span span) {
  if (!span.count || !column->bytes.size) return;
  bool is_time = column->number == VV_COMPACT_SWITCH_TIMESTAMP ||
                 column->number == VV_COMPACT_WAKING_TIMESTAMP;
  const char *end = vv_text_end(column->bytes),
             *start = after_values(column->bytes.data, end, span.first + is_time);
  size_t begun = vv_put_begin(out, column->number);
  if (is_time) vv_put_packed_varint(out, span.first_ts);
  vv_put_raw(out, start, (size_t)(after_values(start, end, span.count - is_time) - start));
  vv_put_end(out, begun);
}

static void cut_compact_sched(bundle_cut *self, vv_text message) {
  vv_proto_field columns[COLUMN_COUNT];
  vv_proto_unpack(message, columns, COLUMN_COUNT);
  row_span switches = find_rows(self, columns[VV_COMPACT_SWITCH_TIMESTAMP].bytes,
                                &columns[VV_COMPACT_SWITCH_PREV_STATE]);
  row_span wakings = find_rows(self, columns[VV_COMPACT_WAKING_TIMESTAMP].bytes, NULL);
  if (!switches.count && !wakings.count) return;
  self->reaches_range = true;
  size_t begun = vv_put_begin(self->out, VV_BUNDLE_COMPACT_SCHED);
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_COMPACT_INTERN_TABLE) {
      vv_put_field(self->out, &field);
    } else if (field.number < COLUMN_COUNT) {
      put_rows(self->out, &field, field.number < VV_COMPACT_WAKING_TIMESTAMP ? switches : wakings);
    }
  }
  vv_put_end(self->out, begun);
}

static bundle_cut start_bundle(const vv_bundle_cutter *cutter, const vv_cut_cpu *cpu,
                               vv_text packet, vv_proto_writer *out) {
  const vv_original *original = cutter->original;
  const vv_sched *sched = &original->trace->sched;
  uint32_t shift = vv_map_get(&original->origins.shifted_bundles,
                              (uint64_t)(packet.data - original->packets.data));
  return (bundle_cut){
      .cutter = cutter,
      .cpu = cpu,
      .shift = shift == VV_NONE ? 0 : (uint64_t)original->origins.shifts.items[shift],
      .opening_ts = cpu->opening == VV_NONE ? VV_NO_TIME : sched->ts[cpu->opening],
      .closing_ts =
          cpu->closing == VV_NONE ? VV_NO_TIME : sched->ts[cpu->closing] + sched->dur[cpu->closing],
      .out = out};
}

void vv_cut_bundle(vv_bundle_cutter *cutter, vv_text packet, vv_text bundle, vv_proto_writer *out) {
  uint64_t cpu_number = vv_proto_find(bundle, VV_BUNDLE_CPU).value;
  if (cpu_number >= VV_MAX_CPUS) return;
  vv_cut_cpu *cpu = cpu_of(cutter, cpu_number);
  bundle_cut self = start_bundle(cutter, cpu, packet, out);
  size_t start = out->size, begun = vv_put_begin(out, VV_PACKET_FTRACE_EVENTS), header_size = 0;
  bool follows_loss = false;
  vv_proto_reader reader = vv_proto_read(bundle);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_BUNDLE_EVENT) {
      cut_event(&self, &field);
    } else if (field.number == VV_BUNDLE_COMPACT_SCHED) {
      cut_compact_sched(&self, field.bytes);
    } else if (field.number == VV_BUNDLE_LOST_EVENTS) {
      follows_loss = field.value;
    } else {
      size_t before = out->size;
      vv_put_field(out, &field);
      if (field.number != VV_BUNDLE_GENERIC_EVENT_DESCRIPTORS) header_size += out->size - before;
    }
  }
  if (follows_loss && self.reaches_range) vv_put_varint(out, VV_BUNDLE_LOST_EVENTS, true);
  // Readers drop whatever is earlier than a CPU's first bundle says, so that one must stay first.
  if (cpu->has_bundle && out->size - begun == header_size)
    out->size = start;
  else
    vv_put_end(out, begun);
  cutter->has_bundle = cpu->has_bundle = true;
}
