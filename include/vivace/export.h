// Copies a connection's tables into an SQLite database, which any SQLite program can read.
#ifndef VIVACE_EXPORT_H
#define VIVACE_EXPORT_H

#include "vivace/query.h"

#ifdef __cplusplus
extern "C" {
#endif

// The tables and views of the trace, of the included modules and of earlier statements. The names
// are in order and end in NULL; release the list with free(). NULL on failure.
char **vv_sql_tables(vv_sql *sql, vv_error *error);

// `tables` ends in NULL, or is NULL for all of vv_sql_tables. The file appears only once it is
// whole. It replaces an earlier database, but no other kind of file. vv_sql_interrupt stops it.
bool vv_sql_export(vv_sql *sql, const char *path, const char *const *tables, vv_error *error);

#ifdef __cplusplus
}
#endif

#endif
