// Shows tables to SQLite.
#pragma once

#include "sql/engine/scan.h"

typedef struct vv_cursor {
  sqlite3_vtab_cursor base;
  vv_scan scan;
} vv_cursor;

typedef struct {
  sqlite3_vtab base;
  vv_table *table;        // the one that the next plan is for
  VV_VEC(vv_plan) plans;  // by idxNum
  vv_filter scratch;
  vv_cursor *idle;  // a correlated subquery opens a cursor for each outer row
} vv_virtual_table;

// Serves the catalog's tables by name. A copy with another xConnect serves any other table.
extern const sqlite3_module VV_TABLE_MODULE;

// The statement that declares the table's columns.
sqlite3_str *vv_table_schema(sqlite3 *db, const vv_table *table);

// Makes the name known. Nothing is built until a statement uses it.
void vv_virtual_table_register(sqlite3 *db, vv_catalog *catalog, const vv_table_kind *kind);

// For any module whose cursors are a vv_cursor. Each returns SQLite's status, but for the second.
int vv_cursor_next(sqlite3_vtab_cursor *base);
int vv_cursor_is_at_end(sqlite3_vtab_cursor *base);
int vv_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int number);
int vv_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid);
#define VV_CURSOR_METHODS                                                            \
  .xNext = vv_cursor_next, .xEof = vv_cursor_is_at_end, .xColumn = vv_cursor_column, \
  .xRowid = vv_cursor_rowid

// For when it closes.
static inline void vv_cursor_forget(const vv_cursor *cursor, vv_catalog *catalog) {
  if (catalog->latest_cursor == cursor) catalog->latest_cursor = NULL;
}
