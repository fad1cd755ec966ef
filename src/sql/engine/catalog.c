// The tables of one connection, each described when it is first needed.
#include "sql/engine/table.h"

const vv_table_kind *vv_catalog_kind(const vv_catalog *catalog, vv_text name) {
  for (const vv_table_kind *const *list = catalog->kinds; *list; list++) {
    for (const vv_table_kind *kind = *list; kind->name; kind++) {
      if (vv_text_is(name, kind->name)) return kind;
    }
  }
  return NULL;
}

static vv_table *find_table(const vv_catalog *catalog, const vv_table_kind *kind) {
  VV_EACH (table, &catalog->tables) {
    if ((*table)->name == kind->name) return *table;
  }
  return NULL;
}

// One that runs out of memory stays in the list without a name.
static vv_table *describe_table(vv_catalog *catalog, const vv_table_kind *kind) {
  vv_vec_reserve(&catalog->tables, 1);
  vv_table *table = vv_alloc(1, sizeof *table);
  vv_vec_push(&catalog->tables, table);
  vv_table_init(table, catalog, VV_MAX_COLUMNS);
  kind->describe(table);
  vv_table_finish(table);
  table->name = kind->name;
  return table;
}

vv_table *vv_catalog_table(vv_catalog *catalog, const char *name) {
  const vv_table_kind *kind = vv_catalog_kind(catalog, vv_text_of(name));
  return find_table(catalog, kind) ?: describe_table(catalog, kind);
}

void vv_catalog_refresh(vv_catalog *catalog, const char *name) {
  const vv_table_kind *kind = vv_catalog_kind(catalog, vv_text_of(name));
  vv_table *table = find_table(catalog, kind);
  if (!table) return;
  // Statements point to the columns, which keep their place. A scan may still be on the old
  // indexes, which stay in the list without a name.
  vv_table *spare = describe_table(catalog, kind), fresh = *spare;
  memcpy(table->columns, fresh.columns, fresh.column_count * sizeof *fresh.columns);
  *spare = *table;
  *table = fresh;
  table->columns = spare->columns;
  spare->columns = fresh.columns;
  spare->name = NULL;
}

void vv_catalog_free(vv_catalog *catalog) {
  VV_EACH (table, &catalog->tables) vv_table_free(*table);
  vv_vec_free(&catalog->tables);
}
