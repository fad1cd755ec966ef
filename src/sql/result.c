#include "sql/result.h"

#include "base/unicode.h"
#include "sql/rows.h"

enum { FIRST_CAPACITY = 16, BLOCK_ROWS = 1024, RECENT_TEXTS = 4096 };

static const int64_t MAX_EXACT_IN_REAL = INT64_C(1) << 53;

typedef struct {
  vv_query *query;
  vv_result *result;
  // Texts that repeat are kept once. A table of all would miss the CPU's cache when none does.
  struct {
    uint32_t hash, number;
  } recent[RECENT_TEXTS];
  vv_map by_address;  // the numbers of texts that lie in tables
  vv_buffer scratch;
} reader;

static bool is_ascii(vv_text text) {
  char bits = 0;
  for (size_t i = 0; i < text.size; i++) bits = (char)(bits | text.data[i]);
  return !(bits & 0x80);
}

static vv_text as_utf8(vv_text text, vv_buffer *scratch) {
  if (is_ascii(text)) return text;
  scratch->count = 0;
  const char *unwritten = text.data;
  while (text.size) {
    const char *start = text.data;
    if (vv_utf8_consume(&text) != VV_REPLACEMENT_CHARACTER) continue;
    vv_buffer_append(scratch, vv_text_between(unwritten, start));
    vv_buffer_append(scratch, vv_text_of("\xef\xbf\xbd"));
    unwritten = text.data;
  }
  vv_buffer_append(scratch, vv_text_between(unwritten, text.data));
  return vv_buffer_text(scratch);
}

static uint32_t keep_bytes(vv_result *result, vv_text bytes) {
  if (result->texts.count == VV_NONE) vv_out_of_memory();
  char *copy = vv_arena_alloc(&result->bytes, bytes.size + 1);
  memcpy(copy, bytes.data, bytes.size);
  vv_vec_push(&result->texts, (vv_text){copy, bytes.size});
  return (uint32_t)result->texts.count - 1;
}

static uint32_t keep_text(reader *self, vv_text text) {
  uint64_t hash = vv_hash_bytes(text.data, text.size);
  __auto_type slot = &self->recent[(hash >> 32) % RECENT_TEXTS];
  if (slot->hash != (uint32_t)hash ||
      !vv_text_equal(self->result->texts.items[slot->number], text)) {
    slot->number = keep_bytes(self->result, as_utf8(text, &self->scratch));
    slot->hash = (uint32_t)hash;
  }
  return slot->number;
}

static void reserve_rows(vv_result *result, size_t extra) {
  size_t needed = result->row_count + extra;
  if (needed <= result->row_capacity) return;
  size_t capacity = VV_MAX(needed, result->row_capacity * 2);
  for (size_t i = 0; i < result->column_count; i++) {
    vv_result_column *column = &result->columns[i];
    column->types = vv_pages_resize(column->types, capacity, sizeof *column->types);
    column->cells = vv_pages_resize(column->cells, capacity, sizeof *column->cells);
  }
  result->row_capacity = capacity;
}

VV_INLINE vv_kinds kinds_of(vv_value_type type, vv_result_cell cell) {
  bool is_wide = type == VV_VALUE_INTEGER &&
                 (cell.integer > MAX_EXACT_IN_REAL || cell.integer < -MAX_EXACT_IN_REAL);
  return 1u << type | (is_wide ? VV_HAS_WIDE_INTEGER : 0);
}

VV_INLINE vv_result_cell keep_value(reader *self, vv_value value) {
  switch (value.type) {
    case VV_VALUE_INTEGER:
      return (vv_result_cell){value.integer};
    case VV_VALUE_REAL:
      return (vv_result_cell){.real = value.real};
    case VV_VALUE_TEXT:
      return (vv_result_cell){keep_text(self, (vv_text){value.data, value.size})};
    case VV_VALUE_BYTES:
      return (vv_result_cell){keep_bytes(self->result, (vv_text){value.data, value.size})};
    default:
      return (vv_result_cell){0};
  }
}

// Takes the current row, and returns the step to the next.
static vv_step add_row(reader *self, const vv_rows *rows, vv_error *error) {
  vv_result *result = self->result;
  reserve_rows(result, 1);
  size_t row = result->row_count++;
  for (size_t i = 0; i < result->column_count; i++) {
    vv_result_column *column = &result->columns[i];
    vv_value value = vv_rows_value(rows, i);
    vv_result_cell cell = keep_value(self, value);
    column->cells[row] = cell;
    column->kinds |= kinds_of(value.type, cell);
    column->types[row] = (uint8_t)value.type;
  }
  return vv_query_next_row(self->query, error);
}

// The texts of a table never move, so each is looked at once.
VV_INLINE vv_result_cell keep_stored_value(reader *self, vv_value value) {
  if (value.type != VV_VALUE_TEXT) return keep_value(self, value);
  uint32_t kept = vv_map_get(&self->by_address, (uintptr_t)value.data);
  if (VV_UNLIKELY(kept == VV_NONE)) {
    kept = keep_text(self, (vv_text){value.data, value.size});
    vv_map_put(&self->by_address, (uintptr_t)value.data, kept);
  }
  return (vv_result_cell){kept};
}

static void add_cells(reader *self, vv_result_column *column, const vv_column *from, vv_span rows) {
  const vv_column source = *from;  // so that the stores below cannot seem to change it
  uint8_t *types = column->types + self->result->row_count;
  vv_result_cell *cells = column->cells + self->result->row_count;
  vv_kinds kinds = 0;
  for (uint32_t i = 0; i < rows.end; i++) {
    vv_value value = vv_column_value(&source, rows.list[i]);
    vv_result_cell cell = keep_stored_value(self, value);
    cells[i] = cell;
    types[i] = (uint8_t)value.type;
    kinds |= kinds_of(value.type, cell);
  }
  column->kinds |= kinds;
}

// For a plain scan: takes the current row and some more, a column at a time. Returns the step to
// the row after them.
static vv_step add_block(reader *self, const vv_rows *scanned, vv_error *error) {
  uint32_t block[BLOCK_ROWS], count = 0;
  vv_step step = VV_STEP_READY;
  for (; step == VV_STEP_READY && count < BLOCK_ROWS;
       step = vv_query_next_row(self->query, error)) {
    block[count++] = scanned->direct->scan.row;
  }
  vv_result *result = self->result;
  reserve_rows(result, count);
  for (size_t i = 0; i < result->column_count; i++) {
    add_cells(self, &result->columns[i], scanned->columns[i], (vv_span){block, 0, count});
  }
  result->row_count += count;
  return step;
}

static vv_kinds declared_kind(sqlite3_stmt *statement, size_t column) {
  const char *type = sqlite3_column_decltype(statement, (int)column);
  if (!type) return 0;
  if (!sqlite3_strlike("INT%", type, 0)) return VV_HAS_INTEGER;
  if (!sqlite3_stricmp(type, "REAL")) return VV_HAS_REAL;
  return sqlite3_stricmp(type, "TEXT") ? 0 : VV_HAS_TEXT;
}

static void describe_columns(reader *self) {
  vv_result *result = self->result;
  for (size_t i = 0; i < result->column_count; i++) {
    vv_result_column *column = &result->columns[i];
    uint32_t name = keep_text(self, vv_text_of(vv_query_column_name(self->query, i)));
    column->name = result->texts.items[name].data;
    if (column->kinds <= VV_HAS_NULL) {
      column->kinds |= declared_kind(vv_query_rows(self->query)->statement, i);
    }
  }
}

static bool read_rows(void *context, vv_error *error) {
  reader *self = context;
  size_t count = vv_query_column_count(self->query);
  vv_result *result = self->result = vv_alloc(1, sizeof *result + count * sizeof *result->columns);
  result->users = 1;
  result->column_count = count;
  reserve_rows(result, FIRST_CAPACITY);
  keep_bytes(result, vv_text_of(""));

  const vv_rows *rows = vv_query_rows(self->query);
  vv_step step = vv_query_next_row(self->query, error);
  if (rows->direct && !rows->direct->scan.test_count) {
    // The count is known, and growing step by step would take a page fault for each 4 KB at first.
    reserve_rows(result, 1 + VV_MIN(rows->rows_left, vv_span_count(rows->direct->scan.rest)));
  }
  while (step == VV_STEP_READY) {
    step = rows->direct ? add_block(self, rows, error) : add_row(self, rows, error);
  }
  describe_columns(self);
  return step == VV_STEP_DONE;
}

vv_result *vv_result_read(vv_query *query, vv_error *error) {
  reader self = {.query = query};
  bool succeeded = vv_guard(read_rows, &self, error);
  vv_map_free(&self.by_address);
  vv_vec_free(&self.scratch);
  if (succeeded) return self.result;
  vv_result_free(self.result);
  return NULL;
}

void vv_result_free(vv_result *result) {
  if (!result || --result->users) return;
  for (size_t i = 0; i < result->column_count; i++) {
    vv_pages_free(result->columns[i].types);
    vv_pages_free(result->columns[i].cells);
  }
  vv_vec_free(&result->texts);
  vv_arena_free(&result->bytes);
  free(result);
}
