#include "sql/operators/windows.h"

#include <stdio.h>

#include "sql/engine/sort.h"
#include "sql/engine/study.h"
#include "sql/operators/real_sum.h"

// What begins at a place in the order.
enum { NOTHING_NEW, NEW_PEERS, NEW_PARTITION };

// The value of a call for one row. A row is that of the input whose argument is the value.
typedef union {
  int64_t integer;
  double real;
  uint32_t row;
} answer;

typedef struct {
  vv_table *input, *result;
  const vv_window_call *calls;
  size_t call_count;
  vv_row_list order;
  uint8_t *starts;   // by place in that, with one more at the end
  uint32_t *places;  // of the input's rows in the result; NULL while those are the order's own
  answer *answers;
} calculator;

// The aggregate of a frame so far.
typedef struct {
  const vv_column *column;  // or NULL
  const uint32_t *ranks;    // if it holds text
  int64_t count, sum, best_key;
  vv_real_sum total;
  uint32_t best_row;
  bool has_overflowed;
} running;

static const uint32_t *ranks_of(vv_table *input, unsigned column) {
  return input->columns[column].type == VV_SQL_TEXT ? vv_column_ranks(input, column) : NULL;
}

static void mark_changes(calculator *self, const vv_column *column, uint8_t mark) {
  bool was_present = false;
  int64_t previous = 0;
  for (uint32_t at = 0; at < self->order.count; at++) {
    int64_t key;
    bool is_present = vv_column_read(column, self->order.rows[at], &key);
    if (!is_present) key = 0;
    if (is_present != was_present || key != previous) self->starts[at] = mark;
    was_present = is_present;
    previous = key;
  }
}

static bool arrange(calculator *self, const vv_window *window) {
  vv_table *input = self->input;
  uint32_t count = self->order.count = input->row_limit;
  for (uint32_t row = 0; row < count; row++) self->order.rows[row] = row;
  bool is_by_row = true;
  for (unsigned i = window->key_count; i-- > 0;) {
    unsigned column = window->keys[i].column;
    if (input->columns[column].kind == VV_CELL_OPAQUE) return false;
    is_by_row &= !window->keys[i].descending && vv_column_rises(input, column);
    if (is_by_row) continue;
    vv_row_list_sort(&self->order, &input->columns[column], ranks_of(input, column),
                     window->keys[i].descending);
  }
  memset(self->starts, NOTHING_NEW, count);
  for (unsigned i = window->key_count; i-- > 0;) {
    mark_changes(self, &input->columns[window->keys[i].column],
                 i < window->partition_count ? NEW_PARTITION : NEW_PEERS);
  }
  self->starts[0] = self->starts[count] = NEW_PARTITION;
  return true;
}

// The next place after `at` where this much is new.
VV_INLINE uint32_t next_start(const calculator *self, uint32_t at, uint8_t mark) {
  while (self->starts[++at] < mark) continue;
  return at;
}

VV_INLINE void give(calculator *self, uint32_t at, answer value) {
  self->answers[self->places ? self->places[self->order.rows[at]] : at] = value;
}

// For the functions that have no frame.
static void number_partition(calculator *self, const vv_window_call *call, vv_span partition) {
  int64_t rank = 0, dense_rank = 0;
  for (uint32_t at = partition.begin; at < partition.end; at++) {
    int64_t number = at - partition.begin + 1, other = (int64_t)at + call->offset;
    if (self->starts[at]) rank = number, dense_rank++;
    bool has_other = other >= partition.begin && other < partition.end;
    answer value = {call->function == VV_WINDOW_ROW_NUMBER   ? number
                    : call->function == VV_WINDOW_RANK       ? rank
                    : call->function == VV_WINDOW_DENSE_RANK ? dense_rank
                                                             : has_other};
    if (call->function == VV_WINDOW_NEIGHBOUR) {
      value.row = has_other ? partition.list[other] : VV_NONE;
    }
    give(self, at, value);
  }
}

VV_INLINE void add_row(running *frame, vv_window_function function, uint32_t row) {
  int64_t key = 0;
  if (frame->column && !vv_column_read(frame->column, row, &key)) return;
  frame->count++;
  if (function == VV_WINDOW_MIN || function == VV_WINDOW_MAX) {
    if (frame->ranks) key = frame->ranks[key];
    bool is_better = function == VV_WINDOW_MIN ? key < frame->best_key : key > frame->best_key;
    if (is_better || frame->count == 1) frame->best_key = key, frame->best_row = row;
  } else if (function > VV_WINDOW_COUNT && frame->column->type == VV_SQL_REAL) {
    vv_sum_add_real(&frame->total, vv_key_to_real(key));
  } else if (function > VV_WINDOW_COUNT) {
    vv_sum_add_integer(&frame->total, key);
    frame->has_overflowed |=
        __builtin_add_overflow(frame->sum, key, &frame->sum) || frame->sum == VV_NO_TIME;
  }
}

// `rows` are those of the frame.
VV_INLINE answer answer_for(const running *frame, vv_window_function function, vv_span rows) {
  double total = vv_sum_value(frame->total);
  switch (function) {
    case VV_WINDOW_FIRST_VALUE:
      return (answer){.row = rows.list[rows.begin]};
    case VV_WINDOW_LAST_VALUE:
      return (answer){.row = rows.list[rows.end - 1]};
    case VV_WINDOW_COUNT:
      return (answer){frame->count};
    case VV_WINDOW_TOTAL:
      return (answer){.real = total};
    case VV_WINDOW_AVG:
      return (answer){.real = frame->count ? total / (double)frame->count : NAN};
    case VV_WINDOW_SUM:
      if (frame->column->type == VV_SQL_REAL) {
        return (answer){.real = frame->count ? total : NAN};
      }
      return (answer){frame->count ? frame->sum : VV_NO_TIME};
    default:
      return (answer){.row = frame->count ? frame->best_row : VV_NONE};
  }
}

static bool fold_partition(calculator *self, const vv_window_call *call, running frame,
                           vv_span partition) {
  static const uint8_t ENDS[] = {[VV_FRAME_TO_PEERS] = NEW_PEERS,
                                 [VV_FRAME_TO_ROW] = NOTHING_NEW,
                                 [VV_FRAME_TO_END] = NEW_PARTITION};
  for (uint32_t at = partition.begin; at < partition.end;) {
    vv_span rows = {partition.list, partition.begin, next_start(self, at, ENDS[call->frame])};
    for (uint32_t added = at; added < rows.end; added++) {
      add_row(&frame, call->function, rows.list[added]);
    }
    for (answer value = answer_for(&frame, call->function, rows); at < rows.end; at++) {
      give(self, at, value);
    }
  }
  return !frame.has_overflowed || call->function != VV_WINDOW_SUM;
}

static bool compute_call(calculator *self, const vv_window_call *call) {
  running empty = {0};
  if (call->argument != VV_NONE && call->function >= VV_WINDOW_MIN) {
    empty.column = &self->input->columns[call->argument];
    bool is_text = empty.column->type == VV_SQL_TEXT;
    if (empty.column->kind == VV_CELL_OPAQUE || (is_text && call->function > VV_WINDOW_COUNT)) {
      return false;
    }
    if (call->function < VV_WINDOW_COUNT) empty.ranks = ranks_of(self->input, call->argument);
  }
  self->answers = vv_pages_alloc(self->order.count, sizeof *self->answers);
  for (vv_span partition = {self->order.rows, 0, 0}; partition.end < self->order.count;) {
    partition.begin = partition.end;
    partition.end = next_start(self, partition.begin, NEW_PARTITION);
    if (call->function < VV_WINDOW_FIRST_VALUE) {
      number_partition(self, call, partition);
    } else if (!fold_partition(self, call, empty, partition)) {
      return false;
    }
  }
  return true;
}

static vv_column column_of(calculator *self, const vv_window_call *call) {
  const answer *answers = vv_table_adopt(self->result, &self->answers);
  vv_window_function function = call->function;
  const vv_column *argument =
      call->argument == VV_NONE ? NULL : &self->input->columns[call->argument];
  if (function == VV_WINDOW_NEIGHBOUR ||
      (function >= VV_WINDOW_FIRST_VALUE && function <= VV_WINDOW_MAX)) {
    return vv_column_through(&VV_INTEGERS(ID, VV_FIELD(answers, row)), argument);
  }
  bool is_real =
      function > VV_WINDOW_SUM || (function == VV_WINDOW_SUM && argument->type == VV_SQL_REAL);
  return is_real ? VV_REALS(VV_ARRAY(answers)) : VV_INTEGERS(INT64, VV_ARRAY(answers));
}

// Returns the result's rows of the input.
static const uint32_t *add_inputs(calculator *self) {
  size_t size = self->order.count * sizeof(uint32_t);
  uint32_t *rows = memcpy(vv_arena_alloc(&self->result->memory, size + 1), self->order.rows, size);
  for (unsigned i = 0; i < self->input->visible_count; i++) {
    const vv_column *column = &self->input->columns[i];
    vv_table_add(self->result, column->name,
                 vv_column_through(&VV_INTEGERS(ID, VV_ARRAY(rows)), column));
  }
  return rows;
}

static void add_call(calculator *self, size_t number) {
  enum { NAME_SIZE = 24 };
  char *name = vv_arena_alloc(&self->result->memory, NAME_SIZE);
  snprintf(name, NAME_SIZE, "w%zu", number);
  vv_column column = column_of(self, &self->calls[number]);
  column.lacks_affinity = true;
  vv_table_add(self->result, name, column);
}

static bool compute(void *context, __attribute__((unused)) vv_error *error) {
  calculator *self = context;
  vv_table *input = self->input;
  uint32_t count = input->row_limit;
  self->result = vv_alloc(1, sizeof *self->result);
  vv_table_init(self->result, input->catalog, input->visible_count + self->call_count);
  vv_table_set_rows(self->result, count);
  vv_row_list_reserve(&self->order, (size_t)count + 1);
  self->starts = vv_pages_alloc((size_t)count + 1, sizeof *self->starts);
  if (!arrange(self, &self->calls->window)) return false;
  const uint32_t *rows = add_inputs(self);
  for (size_t i = 0; i < self->call_count; i++) {
    const vv_window_call *call = &self->calls[i];
    if (i && memcmp(&call->window, &call[-1].window, sizeof call->window) != 0) {
      self->places = vv_pages_resize(self->places, count, sizeof *self->places);
      for (uint32_t at = 0; at < count; at++) self->places[rows[at]] = at;
      if (!arrange(self, &call->window)) return false;
    }
    if (input->catalog->is_interrupted || !compute_call(self, call)) return false;
    add_call(self, i);
  }
  vv_table_finish(self->result);
  return true;
}

vv_table *vv_compute_windows(vv_table *input, const vv_window_call *calls, size_t count) {
  calculator self = {.input = input, .calls = calls, .call_count = count};
  vv_error error;
  bool succeeded = vv_guard(compute, &self, &error);
  vv_row_list_free(&self.order);
  vv_pages_free(self.starts);
  vv_pages_free(self.places);
  vv_pages_free(self.answers);
  if (succeeded) {
    self.result->inputs[0] = input;
    return self.result;
  }
  vv_table_free(self.result);
  vv_table_free(input);
  return NULL;
}
