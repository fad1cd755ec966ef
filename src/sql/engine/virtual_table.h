// Shows the catalog's tables to SQLite.
#pragma once

#include "sql/engine/table.h"

// Makes the name known. Nothing is built until a statement uses it.
void vv_virtual_table_register(sqlite3 *db, vv_catalog *catalog, const vv_table_kind *kind);
