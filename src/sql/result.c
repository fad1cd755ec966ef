#include "sql/result.h"

#include "base/parallel.h"
#include "base/unicode.h"
#include "sql/column_copy.h"
#include "sql/rows.h"

enum { FIRST_CAPACITY = 16, ROWS_WORTH_A_THREAD = 1 << 16, RECENT_TEXTS = 4096 };

typedef struct {
  vv_query *query;
  vv_result *result;
  // Texts that repeat are kept once. A table of all would miss the CPU's cache when none does.
  struct {
    uint32_t hash, number;
  } recent[RECENT_TEXTS];
  vv_buffer scratch;
  // For a plain scan.
  uint32_t *scanned;       // the table's rows
  uint32_t *kept_strings;  // for each of the trace's, its place in `texts` once it is there
  atomic_size_t next_column;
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
  return 1u << type |
         (type == VV_VALUE_INTEGER && vv_is_wide(cell.integer) ? VV_HAS_WIDE_INTEGER : 0);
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

static void add_row(reader *self, const vv_rows *rows) {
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
}

// Each of the trace's strings is looked at once.
static void keep_strings(reader *self, vv_result_column *column, const vv_trace *trace) {
  self->kept_strings = vv_pages_resize(self->kept_strings, trace->strings.count, sizeof(uint32_t));
  for (size_t row = 0; row < self->result->row_count; row++) {
    vv_string string = (vv_string)column->cells[row].integer;
    uint32_t *kept = &self->kept_strings[string];
    if (VV_UNLIKELY(string && !*kept)) *kept = keep_text(self, vv_trace_text(trace, string));
    column->cells[row].integer = *kept;
  }
}

static bool uses_shared_state(const vv_column *source) {
  return source->type == VV_SQL_TEXT || source->kind == VV_CELL_COMPUTED;
}

// Worker 0 begins with the columns that use shared state. Any worker can take the others.
static bool copy_columns(void *context, unsigned worker, __attribute__((unused)) vv_error *error) {
  reader *self = context;
  vv_result *result = self->result;
  const vv_column *const *sources = vv_query_rows(self->query)->columns;
  uint32_t count = (uint32_t)result->row_count;
  for (size_t i = 0; worker == 0 && i < result->column_count; i++) {
    if (!uses_shared_state(sources[i])) continue;
    vv_copy_column(&result->columns[i], sources[i], self->scanned, count);
    if (sources[i]->type == VV_SQL_TEXT) keep_strings(self, &result->columns[i], sources[i]->trace);
  }
  for (size_t i; (i = self->next_column++) < result->column_count;) {
    if (uses_shared_state(sources[i])) continue;
    vv_copy_column(&result->columns[i], sources[i], self->scanned, count);
  }
  return true;
}

// The kernel keeps freed pages for the core that freed them, which is the caller's. Another core
// would get memory that was never used, and in a virtual machine that can be fifty times as slow.
static void take_huge_pages(vv_result *result) {
  enum { CELLS_IN_HUGE_PAGE = (2 << 20) / sizeof(vv_result_cell) };
  for (size_t i = 0; i < result->column_count; i++) {
    vv_result_cell *cells = result->columns[i].cells;
    for (size_t row = 0; row < result->row_count; row += CELLS_IN_HUGE_PAGE) cells[row].integer = 0;
  }
}

// For a plain scan, which is at its first row: lists the rows, and then copies a column at a time.
static bool add_scanned_rows(reader *self, vv_rows *scan, vv_error *error) {
  size_t count = 0, capacity = 0;
  vv_step step = VV_STEP_READY;
  for (; step == VV_STEP_READY; step = vv_query_next_row(self->query, error)) {
    if (count == capacity) {
      capacity = vv_scratch_capacity(count);
      self->scanned = vv_pages_resize(self->scanned, capacity, sizeof *self->scanned);
    }
    count +=
        vv_rows_take(scan, self->scanned + count, (uint32_t)VV_MIN(capacity - count, UINT32_MAX));
  }
  if (step == VV_STEP_FAILED) return false;
  reserve_rows(self->result, count);
  self->result->row_count = count;
  take_huge_pages(self->result);
  size_t workers = count < ROWS_WORTH_A_THREAD ? 1 : vv_worker_count();
  return vv_parallel((unsigned)VV_MIN(workers, self->result->column_count), copy_columns, self,
                     error);
}

static bool add_rows(reader *self, vv_error *error) {
  vv_rows *rows = vv_query_rows(self->query);
  vv_step step = vv_query_next_row(self->query, error);
  if (step == VV_STEP_READY && rows->direct) return add_scanned_rows(self, rows, error);
  for (; step == VV_STEP_READY; step = vv_query_next_row(self->query, error)) add_row(self, rows);
  return step == VV_STEP_DONE;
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
  if (!add_rows(self, error)) return false;
  describe_columns(self);
  return true;
}

vv_result *vv_result_read(vv_query *query, vv_error *error) {
  reader self = {.query = query};
  bool succeeded = vv_guard(read_rows, &self, error);
  vv_pages_free(self.scanned);
  vv_pages_free(self.kept_strings);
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
