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
  if (table->column_count == VV_MAX_COLUMNS) abort();
  column.name = name;
  column.trace = table->trace;
  table->columns[table->column_count++] = column;
}

static const vv_column *find_column(const vv_table *table, vv_text name) {
  for (unsigned i = 0; i < table->column_count; i++) {
    if (vv_text_is(name, table->columns[i].name)) return &table->columns[i];
  }
  abort();  // a misspelt description
}

const vv_column *vv_table_column(const vv_table *table, const char *name) {
  return find_column(table, vv_text_of(name));
}

static void add_hop(vv_column *column, vv_cells hop) {
  if (column->hop_count == VV_MAX_HOPS) abort();
  column->hops[column->hop_count++] = hop;
}

static vv_column reached_through(const vv_column *link, const vv_column *target) {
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
    vv_table_add(table, name, reached_through(&link, target));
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

const vv_table_kind *vv_catalog_kind(const vv_catalog *catalog, vv_text name) {
  for (const vv_table_kind *const *list = catalog->kinds; *list; list++) {
    for (const vv_table_kind *kind = *list; kind->name; kind++) {
      if (vv_text_is(name, kind->name)) return kind;
    }
  }
  return NULL;
}

vv_table *vv_catalog_table(vv_catalog *catalog, const char *name) {
  const vv_table_kind *kind = vv_catalog_kind(catalog, vv_text_of(name));
  // One that ran out of memory stays in the list without a name.
  VV_EACH (table, &catalog->tables) {
    if ((*table)->name == kind->name) return *table;
  }
  vv_vec_reserve(&catalog->tables, 1);
  vv_table *table = vv_alloc(1, sizeof *table);
  vv_vec_push(&catalog->tables, table);
  table->trace = catalog->trace;
  table->catalog = catalog;
  kind->describe(table);
  table->studies = vv_alloc(table->column_count, sizeof *table->studies);
  table->name = kind->name;
  return table;
}

static void free_table(vv_table *table) {
  for (unsigned i = 0; table->studies && i < table->column_count; i++) {
    vv_column_study_free(&table->studies[i]);
  }
  free(table->studies);
  vv_pages_free((void *)table->rows.list);
  vv_arena_free(&table->memory);
  free(table);
}

void vv_catalog_free(vv_catalog *catalog) {
  VV_EACH (table, &catalog->tables) free_table(*table);
  vv_vec_free(&catalog->tables);
}
