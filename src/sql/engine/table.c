#include "sql/engine/table.h"

#include "sql/engine/study.h"

void vv_table_set_rows(vv_table *table, size_t count) {
  table->row_limit = (uint32_t)count;
  table->rows = (vv_span){.end = table->row_limit};
}

void vv_table_keep(vv_table *table, bool (*belongs)(const vv_table *table, uint32_t row)) {
  uint8_t *members = vv_arena_alloc(&table->memory, table->row_limit / 8 + 1);
  uint32_t count = 0;
  for (uint32_t row = 0; row < table->row_limit; row++) {
    bool member = belongs(table, row);
    members[row / 8] |= member << row % 8;
    count += member;
  }
  if (count == table->row_limit) return;
  table->members = members;
  uint32_t *list = vv_pages_alloc(count + 1, sizeof *list);
  table->rows = (vv_span){list, 0, count};
  for (uint32_t row = 0; row < table->row_limit; row++) {
    *list = row;
    list += vv_table_has(table, row);
  }
}

void vv_table_add(vv_table *table, const char *name, vv_column column) {
  if (table->column_count == table->column_capacity) abort();
  column.name = name;
  column.trace = table->trace;
  table->columns[table->column_count++] = column;
}

const vv_column *vv_table_find(const vv_table *table, vv_text name) {
  for (unsigned i = 0; i < table->column_count; i++) {
    const char *other = table->columns[i].name;
    if (!sqlite3_strnicmp(other, name.data, (int)name.size) && !other[name.size]) {
      return &table->columns[i];
    }
  }
  return NULL;
}

static const vv_column *find_column(const vv_table *table, vv_text name) {
  const vv_column *column = vv_table_find(table, name);
  if (!column) abort();  // a misspelt description
  return column;
}

const vv_column *vv_table_column(const vv_table *table, const char *name) {
  return find_column(table, vv_text_of(name));
}

static void add_hop(vv_column *column, vv_cells hop) {
  if (column->hop_count == VV_MAX_HOPS) abort();
  column->hops[column->hop_count++] = hop;
}

vv_column vv_column_through(const vv_column *link, const vv_column *target) {
  if (vv_column_is_row_number(target)) return *link;
  vv_column column = *target;
  column.hop_count = 0;
  for (unsigned i = 0; i < link->hop_count; i++) add_hop(&column, link->hops[i]);
  if (link->kind != VV_CELL_ROW) add_hop(&column, link->cells);
  for (unsigned i = 0; i < target->hop_count; i++) add_hop(&column, target->hops[i]);
  return column;
}

void vv_table_borrow(vv_table *table, vv_column link, const char *other, const char *names) {
  const vv_table *source = vv_catalog_table(table->catalog, other);
  for (vv_text rest = vv_text_of(names); rest.data;) {
    vv_text alias = vv_text_trim(vv_text_split(&rest, ','));
    const vv_column *target = find_column(source, vv_text_split(&alias, ' '));
    const char *name = target->name;
    if (alias.data) {
      name = memcpy(vv_arena_alloc(&table->memory, alias.size + 1), alias.data, alias.size);
    }
    vv_table_add(table, name, vv_column_through(&link, target));
  }
}

vv_column vv_null_column(vv_sql_type type) {
  static const uint32_t NONE = VV_NONE;
  return (vv_column){.kind = VV_CELL_ID, .type = type, .cells = {(const char *)&NONE, 0}};
}

vv_column vv_zero_column(void) {
  static const uint32_t ZERO = 0;
  return (vv_column){.kind = VV_CELL_ID, .cells = {(const char *)&ZERO, 0}};
}

void vv_table_init(vv_table *table, vv_catalog *catalog, unsigned column_count) {
  enum { HIDDEN_COLUMNS = 2 };
  table->trace = catalog->trace;
  table->catalog = catalog;
  table->column_capacity = column_count + HIDDEN_COLUMNS;
  table->columns = vv_alloc(table->column_capacity, sizeof *table->columns);
}

void *vv_table_adopt(vv_table *table, void *pointer_to_pages) {
  void *pages;
  memcpy(&pages, pointer_to_pages, sizeof pages);
  vv_vec_push(&table->pages, pages);
  memset(pointer_to_pages, 0, sizeof pages);
  return pages;
}

// The cells are the two columns to add.
static bool read_end(const vv_column *column, uint32_t row, int64_t *key) {
  const vv_column *const *parts = (const vv_column *const *)column->cells.first;
  int64_t ts, dur;
  if (!vv_column_read(parts[0], row, &ts) || !vv_column_read(parts[1], row, &dur)) return false;
  if (__builtin_add_overflow(ts, dur, key)) *key = dur < 0 ? INT64_MIN : INT64_MAX;
  return true;
}

static void add_end(vv_table *table) {
  const vv_column **parts = vv_arena_alloc(&table->memory, 2 * sizeof(const vv_column *));
  parts[0] = vv_table_find(table, vv_text_of("ts"));
  parts[1] = vv_table_find(table, vv_text_of("dur"));
  for (int i = 0; i < 2; i++) {
    if (!parts[i] || !vv_column_holds_integers(parts[i])) return;
  }
  vv_column end = VV_COMPUTED(INTEGER, read_end);
  end.cells.first = (const char *)parts;
  end.lacks_affinity = true;
  vv_table_add(table, VV_END_COLUMN, end);
}

void vv_table_finish(vv_table *table) {
  table->visible_count = table->column_count;
  // SQLite gives the argument to the first hidden column.
  if (table->rows_for) vv_table_add(table, VV_ARGUMENT_COLUMN, vv_null_column(VV_SQL_INTEGER));
  if (table->has_auto_id && !vv_table_find(table, vv_text_of(VV_AUTO_ID_COLUMN))) {
    vv_table_add(table, VV_AUTO_ID_COLUMN, VV_ROW_NUMBER);
  }
  add_end(table);
  table->studies = vv_alloc(table->column_count, sizeof *table->studies);
}

void vv_table_free(vv_table *table) {
  if (!table) return;
  for (unsigned i = 0; table->studies && i < table->column_count; i++) {
    vv_column_study_free(&table->studies[i]);
  }
  for (size_t i = 0; i < VV_LENGTH(table->inputs); i++) vv_table_free(table->inputs[i]);
  VV_EACH (pages, &table->pages) vv_pages_free(*pages);
  vv_vec_free(&table->pages);
  free(table->studies);
  free(table->columns);
  vv_pages_free((void *)table->rows.list);
  vv_arena_free(&table->memory);
  free(table);
}
