// A short slice walks its states. A long one subtracts totals that were saved at intervals, so that
// deep nesting does not walk the same states again at every level.
#include "analysis/time_in_state.h"

#include "analysis/groups.h"
#include "base/keyset.h"

enum { LEAST_STRIDE = 64 };

typedef struct {
  vv_time_in_state table;  // first, as it is what callers see
  const vv_thread_states *states;
  const vv_groups *by_thread;
  vv_keyset kind_numbers;
  uint32_t *kinds;   // by row of the states
  uint64_t *totals;  // by kind, before every `stride` of the grouped rows; they may wrap
  uint32_t stride;
  uint32_t *passed;   // by thread: its states that began before the latest slice
  int64_t *sums;      // by kind, for the current slice
  uint32_t *touched;  // the kinds that have a sum
  uint32_t touched_count;
} builder;

static void number_kinds(builder *self) {
  const vv_thread_states *states = self->states;
  self->kinds = vv_pages_alloc(states->count, sizeof *self->kinds);
  // Nearly every row is one of a few kinds, which this finds without hashing.
  struct {
    uint64_t key;
    uint32_t kind_plus_one;
  } recent[64][3] = {0};
  for (uint32_t row = 0; row < states->count; row++) {
    vv_state_kind kind = {states->state[row], states->blocked_function[row], states->io_wait[row]};
    uint64_t key = vv_pack(kind.state, kind.blocked_function);
    __auto_type slot = &recent[(kind.state + kind.blocked_function) % 64][kind.io_wait];
    if (slot->key != key || !slot->kind_plus_one) {
      uint32_t number = vv_keyset_add(&self->kind_numbers, (vv_key){key, kind.io_wait, 0});
      if (number == self->table.kinds.count) vv_vec_push(&self->table.kinds, kind);
      slot->key = key;
      slot->kind_plus_one = number + 1;
    }
    self->kinds[row] = slot->kind_plus_one - 1;
  }
}

static void save_totals(builder *self) {
  size_t kind_count = self->table.kinds.count, marks = self->states->count / self->stride;
  uint64_t *totals = self->totals = vv_pages_alloc((marks + 1) * kind_count, sizeof *totals);
  const uint32_t *row = self->by_thread->rows;
  for (size_t mark = 0; mark < marks; mark++) {
    totals = memcpy(totals + kind_count, totals, kind_count * sizeof *totals);
    for (const uint32_t *end = row + self->stride; row < end; row++) {
      totals[self->kinds[*row]] += (uint64_t)VV_MAX(self->states->dur[*row], 0);
    }
  }
}

VV_INLINE void add(builder *self, uint32_t kind, int64_t dur) {
  if (dur <= 0) return;
  if (!self->sums[kind]) self->touched[self->touched_count++] = kind;
  self->sums[kind] += dur;
}

// `first` and `end` are places among the grouped rows.
VV_INLINE void walk(builder *self, uint32_t first, uint32_t end, int64_t from, int64_t to) {
  for (uint32_t at = first; at < end; at++) {
    uint32_t row = self->by_thread->rows[at];
    int64_t ts = self->states->ts[row], state_end = ts + self->states->dur[row];
    add(self, self->kinds[row], VV_MIN(state_end, to) - VV_MAX(ts, from));
  }
}

static void sum_states(builder *self, uint32_t utid, int64_t from, int64_t to) {
  vv_rows rows = vv_group(self->by_thread, utid);
  uint32_t passed = self->passed[utid];
  passed += vv_rows_before(vv_rows_skip(rows, passed), self->states->ts, from);
  self->passed[utid] = passed;
  uint32_t start = self->by_thread->starts[utid] + passed, first = start - (passed > 0);
  uint32_t end = start + vv_rows_before(vv_rows_skip(rows, passed), self->states->ts, to);

  if (end - first > 3 * (size_t)self->stride) {
    if (!self->totals) save_totals(self);
    // The first and last states may stick out of the slice, so those are always walked.
    size_t low = first / self->stride + 1, high = (end - 1) / self->stride;
    size_t kind_count = self->table.kinds.count;
    walk(self, first, low * self->stride, from, to);
    for (uint32_t kind = 0; kind < kind_count; kind++) {
      add(self, kind,
          self->totals[high * kind_count + kind] - self->totals[low * kind_count + kind]);
    }
    first = high * self->stride;
  }
  walk(self, first, end, from, to);
}

static void reserve(vv_time_in_state *table, size_t extra) {
  if (table->capacity - table->count >= extra) return;
  size_t capacity = table->count + VV_MAX(extra, table->count / 2);
  if (capacity >= VV_NONE) vv_out_of_memory();
  table->slice = vv_pages_resize(table->slice, capacity, sizeof *table->slice);
  table->kind = vv_pages_resize(table->kind, capacity, sizeof *table->kind);
  table->dur = vv_pages_resize(table->dur, capacity, sizeof *table->dur);
  table->capacity = (uint32_t)capacity;
}

static void emit_sums(builder *self, uint32_t slice) {
  vv_time_in_state *table = &self->table;
  reserve(table, self->touched_count);
  for (uint32_t i = 0; i < self->touched_count; i++) {
    uint32_t kind = self->touched[i];
    table->slice[table->count] = slice;
    table->kind[table->count] = kind;
    table->dur[table->count++] = self->sums[kind];
    self->sums[kind] = 0;
  }
  self->touched_count = 0;
}

static void free_scratch(builder *self) {
  vv_keyset_free(&self->kind_numbers);
  vv_pages_free(self->kinds);
  vv_pages_free(self->totals);
  free(self->passed);
  free(self->sums);
  free(self->touched);
  *self = (builder){.table = self->table};
}

static void build(vv_trace *trace, void *derived) {
  builder *self = derived;
  const vv_slices *slices = &trace->slices;
  self->states = vv_trace_thread_states(trace);
  self->by_thread = vv_states_by_thread(trace);
  number_kinds(self);
  self->stride = (uint32_t)VV_MAX(self->table.kinds.count, LEAST_STRIDE);
  self->passed = vv_alloc(trace->threads.count, sizeof *self->passed);
  self->sums = vv_alloc(self->table.kinds.count, sizeof *self->sums);
  self->touched = vv_alloc(self->table.kinds.count, sizeof *self->touched);
  reserve(&self->table, 1);
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    uint32_t utid = vv_slice_utid(trace, slice);
    if (utid == VV_NONE || slices->dur[slice] <= 0) continue;
    sum_states(self, utid, slices->ts[slice], slices->ts[slice] + slices->dur[slice]);
    emit_sums(self, slice);
  }
  free_scratch(self);
}

static void release(void *derived) {
  builder *self = derived;
  free_scratch(self);
  vv_pages_free(self->table.slice);
  vv_pages_free(self->table.kind);
  vv_pages_free(self->table.dur);
  vv_vec_free(&self->table.kinds);
}

const vv_time_in_state *vv_trace_time_in_state(vv_trace *trace) {
  static const vv_derivation TIME_IN_STATE = {sizeof(builder), build, release};
  return vv_trace_derive(trace, &TIME_IN_STATE);
}
