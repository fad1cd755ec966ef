#include "sql/rewriting/projection.h"

#include "sql/lexer.h"
#include "sql/rewriting/expression.h"

enum { MOST_CALLS = 200 };

static const struct {
  const char *name;
  vv_window_function function;
  int32_t offset;
} FUNCTIONS[] = {
    {"row_number", VV_WINDOW_ROW_NUMBER, 0},
    {"rank", VV_WINDOW_RANK, 0},
    {"dense_rank", VV_WINDOW_DENSE_RANK, 0},
    {"lead", VV_WINDOW_NEIGHBOUR, 1},
    {"lag", VV_WINDOW_NEIGHBOUR, -1},
    {"first_value", VV_WINDOW_FIRST_VALUE, 0},
    {"last_value", VV_WINDOW_LAST_VALUE, 0},
    {"min", VV_WINDOW_MIN, 0},
    {"max", VV_WINDOW_MAX, 0},
    {"count", VV_WINDOW_COUNT, 0},
    {"sum", VV_WINDOW_SUM, 0},
    {"total", VV_WINDOW_TOTAL, 0},
    {"avg", VV_WINDOW_AVG, 0},
};

static const struct {
  const char *text;
  vv_frame frame;
} FRAMES[] = {
    {"", VV_FRAME_TO_PEERS},
    {"RANGE UNBOUNDED PRECEDING", VV_FRAME_TO_PEERS},
    {"RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW", VV_FRAME_TO_PEERS},
    {"RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING", VV_FRAME_TO_END},
    {"ROWS UNBOUNDED PRECEDING", VV_FRAME_TO_ROW},
    {"ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW", VV_FRAME_TO_ROW},
    {"ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING", VV_FRAME_TO_END},
};

unsigned vv_projection_input(vv_projection *self, vv_projected input) {
  unsigned column = 0;
  VV_EACH (known, &self->inputs) {
    if (vv_sql_same(known->expression, input.expression)) {
      known->is_shown |= input.is_shown;
      return column;
    }
    column += known->width;
  }
  vv_vec_push(&self->inputs, input);
  return column;
}

void vv_projection_mark_computed(vv_projection *self) {
  if (!self->compares_as_text) return;
  vv_buffer_printf(&self->outer, " +");
  self->has_marks = true;
}

static bool add_input(vv_projection *self, vv_text expression, uint32_t *column) {
  if (self->inputs.count > VV_MAX_COLUMNS || vv_sql_folds_rows(self->db, expression)) return false;
  *column = vv_projection_input(self, (vv_projected){expression, 1, false});
  return true;
}

// Removes a list of keys, up to the next part of a window's definition.
static bool take_keys(vv_projection *self, vv_text *rest, vv_window *window) {
  vv_text list = vv_sql_take_until(rest, "ORDER ROWS RANGE GROUPS");
  for (vv_text term; (term = vv_sql_take_item(&list)).size;) {
    vv_text expression = vv_sql_take_sort_key(&term);
    bool is_descending = vv_sql_take(&term, "DESC");
    vv_sql_take(&term, "ASC");
    uint32_t column;
    if (vv_sql_peek_token(term).size || window->key_count == VV_MAX_SORT_KEYS ||
        !add_input(self, expression, &column)) {
      return false;
    }
    window->keys[window->key_count].column = (uint16_t)column;
    window->keys[window->key_count++].descending = is_descending;
  }
  return true;
}

// What stands in the parenthesis after OVER, or in that of the WINDOW clause that it names.
static vv_text definition_of(const vv_projection *self, vv_text window) {
  if (*window.data == '(') return vv_sql_inside(window);
  vv_text found = window;
  for (vv_text rest = self->select.windows, item;
       rest.size && (item = vv_sql_take_item(&rest)).size;) {
    if (vv_sql_same(vv_sql_take_token(&item), window) && vv_sql_take(&item, "AS")) {
      found = vv_sql_inside(vv_sql_take_unit(&item));
    }
  }
  return found;
}

static bool read_window(vv_projection *self, vv_text rest, vv_window_call *call) {
  if (vv_sql_take(&rest, "PARTITION BY") && !take_keys(self, &rest, &call->window)) return false;
  call->window.partition_count = call->window.key_count;
  if (vv_sql_take(&rest, "ORDER BY") && !take_keys(self, &rest, &call->window)) return false;
  for (size_t i = 0; i < VV_LENGTH(FRAMES); i++) {
    call->frame = FRAMES[i].frame;
    if (vv_sql_same(rest, vv_text_of(FRAMES[i].text))) return true;
  }
  return false;
}

static void write_column_of(vv_projection *self, vv_window_call call) {
  vv_projection_mark_computed(self);
  vv_buffer_printf(&self->outer, " _p.w%zu ", self->calls.count);
  vv_vec_push(&self->calls, call);
}

// `rest` holds the distance and the default, if the call has them.
static bool write_neighbour(vv_projection *self, vv_window_call call, vv_text rest) {
  vv_text distance = vv_sql_take_item(&rest), fallback = vv_sql_take_item(&rest);
  int64_t rows = 1;
  if (distance.size && (!vv_text_to_int(distance, &rows) || rows < 0 || rows > INT32_MAX)) {
    return false;
  }
  call.offset *= (int32_t)rows;
  if (!fallback.size) {
    write_column_of(self, call);
    return true;
  }
  vv_window_call test = call;
  test.function = VV_WINDOW_HAS_NEIGHBOUR;
  vv_buffer_printf(&self->outer, " iif(");
  write_column_of(self, test);
  vv_buffer_printf(&self->outer, ",");
  write_column_of(self, call);
  vv_buffer_printf(&self->outer, ",");
  bool is_written = vv_projection_write(self, fallback);
  vv_buffer_printf(&self->outer, ")");
  return is_written;
}

static bool write_window_call(vv_projection *self, vv_text name, vv_text arguments,
                              vv_text window) {
  size_t kind = 0;
  while (kind < VV_LENGTH(FUNCTIONS) && !vv_sql_is_among(name, FUNCTIONS[kind].name)) kind++;
  if (kind == VV_LENGTH(FUNCTIONS) || self->calls.count > MOST_CALLS) return false;
  vv_window_call call = {
      .function = FUNCTIONS[kind].function, .argument = VV_NONE, .offset = FUNCTIONS[kind].offset};
  vv_text first = vv_sql_take_item(&arguments);
  if (first.size && !vv_text_is(first, "*") && !add_input(self, first, &call.argument)) {
    return false;
  }
  if (!read_window(self, definition_of(self, window), &call)) return false;
  if (call.function == VV_WINDOW_NEIGHBOUR) return write_neighbour(self, call, arguments);
  write_column_of(self, call);
  return true;
}

// A call of a scalar function leaves its arguments in `rest`.
static bool write_call(void *context, vv_text name, vv_text *rest) {
  vv_projection *self = context;
  vv_text after = *rest, arguments = vv_sql_inside(vv_sql_take_unit(&after));
  if (vv_sql_take(&after, "OVER")) {
    vv_text window = vv_sql_take_unit(&after);
    *rest = after;
    return window.size && write_window_call(self, name, arguments, window);
  }
  vv_buffer_append(&self->outer, name);
  return !vv_sql_is_aggregate(self->db, name, arguments);
}

static bool write_column(void *context, vv_text name) {
  vv_projection *self = context;
  unsigned column = vv_projection_input(self, (vv_projected){name, 1, true});
  vv_buffer_printf(&self->outer, " _p.c%u ", column);
  return self->inputs.count <= VV_MAX_COLUMNS;
}

bool vv_projection_write(vv_projection *self, vv_text expression) {
  vv_expression_writer writer = {&self->outer, self, write_call, write_column, false};
  return vv_write_expression(&writer, expression);
}

void vv_projection_free(vv_projection *self) {
  vv_vec_free(&self->inputs);
  vv_vec_free(&self->calls);
  vv_vec_free(&self->outer);
}
