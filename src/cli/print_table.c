// Aligned columns for people. The first rows decide the widths, so that any number can follow.
#include "base/digits.h"
#include "base/unicode.h"
#include "cli/print_results.h"

// A longer cell is printed whole, and pushes the rest of its own row aside.
enum { MEASURED_ROWS = 1000, WIDEST_COLUMN = 100 };

typedef struct {
  size_t width;
  bool has_text;
} column_layout;

typedef struct {
  size_t column_count;
  column_layout *columns;
  vv_buffer cells;  // not yet printed; each ends in a line feed
} grid;

static void add_cell(grid *table, vv_value value) {
  vv_buffer *cells = &table->cells;
  switch (value.type) {
    case VV_VALUE_NULL:
      vv_buffer_append(cells, vv_text_of("NULL"));
      break;
    case VV_VALUE_INTEGER:
      vv_buffer_append_int(cells, value.integer);
      break;
    case VV_VALUE_REAL:
      vv_buffer_printf(cells, "%.15g", value.real);
      break;
    case VV_VALUE_TEXT:
      vv_append_printable(cells, (vv_text){value.data, value.size});
      break;
    case VV_VALUE_BYTES:
      vv_buffer_printf(cells, "<%zu bytes>", value.size);
      break;
  }
  vv_vec_push(cells, '\n');
}

static void add_measured_cell(grid *table, size_t column, vv_value value) {
  size_t start = table->cells.count;
  add_cell(table, value);
  size_t width =
      vv_display_width((vv_text){table->cells.items + start, table->cells.count - start - 1});
  table->columns[column].width = VV_MAX(table->columns[column].width, VV_MIN(width, WIDEST_COLUMN));
}

static void repeat(vv_buffer *out, char c, size_t count) {
  while (count--) vv_vec_push(out, c);
}

static void print_row(const grid *table, vv_text *cells, vv_buffer *out) {
  for (size_t i = 0; i < table->column_count; i++) {
    column_layout column = table->columns[i];
    vv_text cell = vv_text_split(cells, '\n');
    size_t width = vv_display_width(cell), padding = column.width - VV_MIN(width, column.width);
    if (!column.has_text) repeat(out, ' ', padding);
    vv_buffer_append(out, cell);
    if (i + 1 < table->column_count) repeat(out, ' ', 2 + (column.has_text ? padding : 0));
  }
  vv_vec_push(out, '\n');
}

static void print_measured_rows(const grid *table, vv_buffer *out) {
  vv_text cells = vv_buffer_text(&table->cells);
  print_row(table, &cells, out);
  for (size_t i = 0; i < table->column_count; i++) {
    repeat(out, '-', table->columns[i].width);
    vv_buffer_append(out, vv_text_of(i + 1 < table->column_count ? "  " : "\n"));
  }
  while (cells.size) print_row(table, &cells, out);
}

vv_step vv_write_table(vv_query *query, vv_buffer *out, vv_error *error) {
  vv_step step = vv_query_next_row(query, error);
  if (step == VV_STEP_FAILED) return step;
  size_t count = vv_query_column_count(query);
  grid table = {.column_count = count, .columns = vv_alloc(count, sizeof *table.columns)};
  for (size_t i = 0; i < count; i++) {
    const char *name = vv_query_column_name(query, i);
    add_measured_cell(&table, i, (vv_value){VV_VALUE_TEXT, .data = name, .size = strlen(name)});
  }
  for (size_t row = 0; row < MEASURED_ROWS && step == VV_STEP_READY; row++) {
    for (size_t i = 0; i < count; i++) {
      vv_value value = vv_query_value(query, i);
      table.columns[i].has_text |= value.type == VV_VALUE_TEXT;
      add_measured_cell(&table, i, value);
    }
    step = vv_query_next_row(query, error);
  }
  print_measured_rows(&table, out);
  for (; step == VV_STEP_READY; step = vv_next_row_to_print(query, out, error)) {
    table.cells.count = 0;
    for (size_t i = 0; i < count; i++) add_cell(&table, vv_query_value(query, i));
    vv_text cells = vv_buffer_text(&table.cells);
    print_row(&table, &cells, out);
  }
  free(table.columns);
  vv_vec_free(&table.cells);
  return step;
}
