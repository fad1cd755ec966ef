#include "sql/intervals/operations.h"

#include <limits.h>

#include "analysis/counter_intervals.h"
#include "sql/engine/column.h"

VV_INLINE void reserve(vv_cell_list *cells, size_t extra) {
  if (VV_LIKELY(cells->capacity - cells->count >= extra)) return;
  size_t capacity = vv_scratch_capacity(cells->count + extra);
  cells->items = vv_pages_resize(cells->items, capacity, sizeof *cells->items);
  cells->capacity = capacity;
}

static int64_t *add_row(vv_cell_list *cells, size_t width, int64_t ts, int64_t dur,
                        vv_string partition) {
  reserve(cells, width);
  int64_t *row = cells->items + cells->count;
  cells->count += width;
  row[VV_RESULT_TS] = ts;
  row[VV_RESULT_DUR] = dur;
  row[VV_RESULT_PARTITION] = partition;
  return row + VV_RESULT_C0;
}

// c0 is the id, and then come the value, the next value and the change since the one before.
static bool lead_counter(vv_operation *self, vv_string partition,
                         __attribute__((unused)) vv_error *error) {
  const vv_gathered *input = self->operands[0];
  const double *values = input->values;
  vv_rows samples = vv_group(&input->groups, partition);
  reserve(&self->scratch[0], samples.count * sizeof(vv_counter_interval) / sizeof(int64_t));
  vv_counter_interval *intervals = (vv_counter_interval *)self->scratch[0].items;
  vv_counters counters = {.ts = input->ts, .value = input->values};
  size_t count = vv_counter_intervals(intervals, samples, &counters, self->catalog->trace->end_ts);
  self->width = VV_RESULT_C0 + 4;
  for (size_t i = 0; i < count; i++) {
    uint32_t sample = intervals[i].sample, next = intervals[i].next;
    double reals[] = {values[sample], next == VV_NONE ? NAN : values[next],
                      i ? values[sample] - values[intervals[i - 1].sample] : NAN};
    int64_t *row =
        add_row(&self->cells, self->width, counters.ts[sample], intervals[i].dur, partition);
    row[0] = input->ids[sample];
    memcpy(row + 1, reals, sizeof reals);
  }
  return true;
}

// c0 is how many intervals are open from each start or end on.
static bool count_overlaps(vv_operation *self, vv_string partition,
                           __attribute__((unused)) vv_error *error) {
  const vv_gathered *input = self->operands[0];
  vv_rows rows = vv_group(&input->groups, partition);
  vv_cell_list *ends = &self->scratch[0];
  ends->count = 0;
  reserve(ends, rows.count);
  for (uint32_t i = 0; i < rows.count; i++) {
    int64_t dur = input->durs[rows.items[i]];
    if (dur != VV_UNFINISHED) ends->items[ends->count++] = input->ts[rows.items[i]] + dur;
  }
  vv_vec_sort(ends, vv_compare_keys);
  self->width = VV_RESULT_C0 + 1;
  for (size_t begun = 0, ended = 0; begun < rows.count || ended < ends->count;) {
    int64_t ts = begun < rows.count ? input->ts[rows.items[begun]] : INT64_MAX;
    if (ended < ends->count) ts = VV_MIN(ts, ends->items[ended]);
    while (begun < rows.count && input->ts[rows.items[begun]] == ts) begun++;
    while (ended < ends->count && ends->items[ended] == ts) ended++;
    *add_row(&self->cells, self->width, ts, 0, partition) = (int64_t)begun - (int64_t)ended;
  }
  return true;
}

// Intervals that overlap or touch become one.
static bool merge_overlaps(vv_operation *self, vv_string partition,
                           __attribute__((unused)) vv_error *error) {
  const vv_gathered *input = self->operands[0];
  vv_rows rows = vv_group(&input->groups, partition);
  self->width = VV_RESULT_C0;
  for (uint32_t at = 0; at < rows.count;) {
    int64_t ts = input->ts[rows.items[at]], end = ts, dur;
    for (; at < rows.count && input->ts[rows.items[at]] <= end; at++) {
      end = VV_MAX(end, input->ts[rows.items[at]] + input->durs[rows.items[at]]);
    }
    if (__builtin_sub_overflow(end, ts, &dur)) dur = INT64_MAX;
    add_row(&self->cells, self->width, ts, dur, partition);
  }
  return true;
}

// The operand's intervals in the partition, as rows with their id at its own place.
static bool list_operand(vv_operation *self, size_t operand, vv_string partition, vv_cell_list *out,
                         vv_error *error) {
  const vv_gathered *input = self->operands[operand];
  vv_string own =
      vv_strings_find(&input->keys, vv_strings_text(&self->operands[0]->keys, partition));
  vv_rows rows = vv_group(&input->groups, own);
  out->count = 0;
  for (const uint32_t *row = rows.items; row < rows.items + rows.count; row++) {
    if (input->durs[*row] < 0) {
      return vv_fail(
          error,
          "cannot intersect an interval of negative duration; leave out those with dur = -1");
    }
    add_row(out, self->width, input->ts[*row], input->durs[*row], partition)[operand] =
        input->ids[*row];
  }
  return true;
}

static void add_overlap(vv_operation *self, const int64_t *earlier, const int64_t *newest,
                        size_t operand) {
  int64_t ts = VV_MAX(earlier[VV_RESULT_TS], newest[VV_RESULT_TS]);
  int64_t end = VV_MIN(earlier[VV_RESULT_TS] + earlier[VV_RESULT_DUR],
                       newest[VV_RESULT_TS] + newest[VV_RESULT_DUR]);
  int64_t *ids = add_row(&self->scratch[2], self->width, ts, end - ts,
                         (vv_string)earlier[VV_RESULT_PARTITION]);
  memcpy(ids, earlier + VV_RESULT_C0, operand * sizeof *ids);
  ids[operand] = newest[VV_RESULT_C0 + operand];
}

// Whichever interval starts next meets those of the other list that start inside it. An instant is
// inside an interval from its start up to, but not at, its end.
static void sweep(vv_operation *self, size_t operand) {
  size_t width = self->width, at[2] = {0, 0};
  const vv_cell_list *lists = self->scratch;
  self->scratch[2].count = 0;
  while (at[0] < lists[0].count && at[1] < lists[1].count && !self->catalog->is_interrupted) {
    bool side = lists[1].items[at[1] + VV_RESULT_TS] < lists[0].items[at[0] + VV_RESULT_TS];
    const int64_t *next = lists[side].items + at[side];
    int64_t reach = next[VV_RESULT_TS] + VV_MAX(next[VV_RESULT_DUR], 1);
    for (size_t i = at[!side];
         i < lists[!side].count && lists[!side].items[i + VV_RESULT_TS] < reach; i += width) {
      const int64_t *other = lists[!side].items + i;
      add_overlap(self, side ? other : next, side ? next : other, operand);
    }
    at[side] += width;
  }
}

// c0, c1... are the ids of one interval of each operand.
static bool intersect(vv_operation *self, vv_string partition, vv_error *error) {
  vv_cell_list *common = &self->scratch[0];
  self->width = VV_RESULT_C0 + self->operand_count;
  if (!list_operand(self, 0, partition, common, error)) return false;
  for (size_t operand = 1; operand < self->operand_count; operand++) {
    if (operand > 1 && common->count) {
      qsort(common->items, common->count / self->width, self->width * sizeof(int64_t),
            vv_compare_keys);
    }
    if (!list_operand(self, operand, partition, &self->scratch[1], error)) return false;
    sweep(self, operand);
    vv_cell_list spent = *common;
    *common = self->scratch[2];
    self->scratch[2] = spent;
  }
  if (!common->count) return true;
  reserve(&self->cells, common->count);
  memcpy(self->cells.items + self->cells.count, common->items, common->count * sizeof(int64_t));
  self->cells.count += common->count;
  return true;
}

const vv_operation_kind VV_OPERATIONS[] = {
    {"_leading_intervals", true, VV_RESULT_C0 + 1, lead_counter},
    {"_overlap_counts", false, UINT_MAX, count_overlaps},
    {"_merged_intervals", false, UINT_MAX, merge_overlaps},
    {"_intersection", false, UINT_MAX, intersect},
    {0},
};
