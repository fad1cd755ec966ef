// A result as an Arrow record batch. Numbers are shared with the result, and texts are copied.
#include <sqlite3.h>
#include <stdio.h>

#include "sql/result.h"

const char *vv_arrow_format(vv_kinds kinds) {
  if (kinds & VV_HAS_BYTES) return "Z";
  if (kinds & VV_HAS_TEXT) return "U";
  if (kinds & VV_HAS_REAL) return kinds & VV_HAS_WIDE_INTEGER ? "U" : "g";
  return kinds & VV_HAS_INTEGER ? "l" : "n";
}

// A consumer may move any child out of its parent, so each node owns all that it points to.

static void release_schema(struct ArrowSchema *schema) {
  for (int64_t i = 0; i < schema->n_children; i++) {
    struct ArrowSchema *child = schema->children[i];
    if (child->release) child->release(child);
    free(child);
  }
  free(schema->children);
  free(schema->private_data);
  schema->release = NULL;
}

enum { VALIDITY, VALUES, BYTES, BUFFER_COUNT };

typedef struct {
  vv_result *result;
  const void *buffers[BUFFER_COUNT];
  void *owned[BUFFER_COUNT];
} array_memory;

static void release_array(struct ArrowArray *array) {
  for (int64_t i = 0; i < array->n_children; i++) {
    struct ArrowArray *child = array->children[i];
    if (child->release) child->release(child);
    free(child);
  }
  free(array->children);
  array_memory *memory = array->private_data;
  for (int i = 0; i < BUFFER_COUNT; i++) vv_pages_free(memory->owned[i]);
  vv_result_free(memory->result);
  free(memory);
  array->release = NULL;
}

static array_memory *start_array(struct ArrowArray *array, vv_result *result) {
  array_memory *memory = vv_alloc(1, sizeof *memory);
  memory->result = result;
  result->users++;
  *array = (struct ArrowArray){.length = (int64_t)result->row_count,
                               .buffers = memory->buffers,
                               .release = release_array,
                               .private_data = memory};
  return memory;
}

static void *add_buffer(array_memory *memory, int which, size_t count, size_t item_size) {
  memory->buffers[which] = memory->owned[which] = vv_pages_alloc(count, item_size);
  return memory->owned[which];
}

// Returns the count of NULLs.
static int64_t add_validity(array_memory *memory, const vv_result_column *column) {
  if (!(column->kinds & VV_HAS_NULL)) return 0;
  size_t count = memory->result->row_count, nulls = 0;
  uint8_t *bits = add_buffer(memory, VALIDITY, count / 8 + 1, 1);
  for (size_t row = 0; row < count; row++) {
    bool is_null = column->types[row] == VV_VALUE_NULL;
    bits[row / 8] |= (uint8_t)(!is_null << row % 8);
    nulls += is_null;
  }
  return (int64_t)nulls;
}

static void add_numbers(array_memory *memory, const vv_result_column *column) {
  memory->buffers[VALUES] = column->cells;
  if (!(column->kinds & VV_HAS_REAL) || !(column->kinds & VV_HAS_INTEGER)) return;
  size_t count = memory->result->row_count;
  double *reals = add_buffer(memory, VALUES, count, sizeof *reals);
  for (size_t row = 0; row < count; row++) {
    vv_result_cell cell = column->cells[row];
    reals[row] = column->types[row] == VV_VALUE_REAL ? cell.real : (double)cell.integer;
  }
}

typedef struct {
  char text[32];
} digits;

// A real gets 17 digits only if 15 do not give it back. SQLite's printf ignores the locale.
static vv_text spell_number(vv_value_type type, vv_result_cell cell, digits *out) {
  if (type == VV_VALUE_INTEGER) {
    return vv_text_of(sqlite3_snprintf(sizeof *out, out->text, "%lld", (long long)cell.integer));
  }
  vv_text text = vv_text_of(sqlite3_snprintf(sizeof *out, out->text, "%!.15g", cell.real));
  double back;
  if (vv_text_to_real(text, &back) && back == cell.real) return text;
  return vv_text_of(sqlite3_snprintf(sizeof *out, out->text, "%!.17g", cell.real));
}

VV_INLINE vv_text text_at(const vv_result *result, const vv_result_column *column, size_t row,
                          digits *scratch) {
  vv_value_type type = column->types[row];
  return VV_UNLIKELY(type == VV_VALUE_INTEGER || type == VV_VALUE_REAL)
             ? spell_number(type, column->cells[row], scratch)
             : vv_result_text(result, column->cells[row]);
}

static void add_texts(array_memory *memory, const vv_result_column *column) {
  const vv_result *result = memory->result;
  size_t count = result->row_count;
  digits scratch;
  int64_t *offsets = add_buffer(memory, VALUES, count + 1, sizeof *offsets);
  for (size_t row = 0; row < count; row++) {
    offsets[row + 1] = offsets[row] + (int64_t)text_at(result, column, row, &scratch).size;
  }
  char *bytes = add_buffer(memory, BYTES, (size_t)offsets[count], 1);
  for (size_t row = 0; row < count; row++) {
    vv_text text = text_at(result, column, row, &scratch);
    if (text.size) memcpy(bytes + offsets[row], text.data, text.size);
  }
}

static void export_column(vv_result *result, const vv_result_column *column,
                          struct ArrowArray *array) {
  array_memory *memory = start_array(array, result);
  array->null_count = add_validity(memory, column);
  char format = *vv_arrow_format(column->kinds);
  if (format == 'l' || format == 'g') {
    array->n_buffers = VALUES + 1;
    add_numbers(memory, column);
  } else if (format != 'n') {
    array->n_buffers = BYTES + 1;
    add_texts(memory, column);
  }
}

static bool has_child_named(const struct ArrowSchema *parent, const char *name) {
  for (int64_t i = 0; i < parent->n_children; i++) {
    const char *taken = parent->children[i]->name;
    if (taken && !sqlite3_stricmp(taken, name)) return true;
  }
  return false;
}

// Parquet, Polars and Spark refuse a name that stands twice, and the last ignores case.
static void describe_column(struct ArrowSchema *parent, const vv_result_column *column) {
  struct ArrowSchema *field = vv_alloc(1, sizeof *field);
  parent->children[parent->n_children++] = field;
  *field = (struct ArrowSchema){.format = vv_arrow_format(column->kinds),
                                .flags = ARROW_FLAG_NULLABLE,
                                .release = release_schema};
  size_t size = strlen(column->name) + sizeof(digits);
  char *name = field->private_data = vv_alloc(size, 1);
  snprintf(name, size, "%s", column->name);
  for (unsigned use = 2; has_child_named(parent, name); use++) {
    snprintf(name, size, "%s:%u", column->name, use);
  }
  field->name = name;
}

typedef struct {
  vv_result *result;
  struct ArrowSchema *schema;
  struct ArrowArray *array;
} batch;

static bool export_batch(void *context, __attribute__((unused)) vv_error *error) {
  const batch *self = context;
  size_t count = self->result->column_count;
  start_array(self->array, self->result);
  self->array->n_buffers = VALIDITY + 1;
  self->array->children = vv_alloc(count, sizeof(struct ArrowArray *));
  self->schema->children = vv_alloc(count, sizeof(struct ArrowSchema *));
  for (size_t i = 0; i < count; i++) {
    describe_column(self->schema, &self->result->columns[i]);
    self->array->children[i] = vv_alloc(1, sizeof(struct ArrowArray));
    self->array->n_children++;
    export_column(self->result, &self->result->columns[i], self->array->children[i]);
  }
  return true;
}

bool vv_result_to_arrow(vv_result *result, struct ArrowSchema *schema, struct ArrowArray *array,
                        vv_error *error) {
  *schema = (struct ArrowSchema){.format = "+s", .name = "", .release = release_schema};
  *array = (struct ArrowArray){0};
  if (vv_guard(export_batch, &(batch){result, schema, array}, error)) return true;
  release_schema(schema);
  if (array->release) release_array(array);
  return false;
}
