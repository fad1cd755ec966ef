// SQLite's secure_delete overwrites a row where it stands. But when a page has been rebalanced, old
// copies of rows stay in its unused middle: about one deleted key in a thousand survives so. This
// zeroes that part of each page on its way to the database's file.
#pragma once

#include <sqlite3.h>

// In a larger file, the first byte of an overflow page could be that of a b-tree page.
#define VV_SQLITE_MOST_PAGES "33554431"

// Returns what to free() once the connection has closed.
void *vv_sqlite_wipe_on_write(sqlite3 *connection);
