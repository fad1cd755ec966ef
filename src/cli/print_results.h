// Runs SQL and prints its results on standard output.
#pragma once

#include "base/buffer.h"
#include "vivace/query.h"

typedef enum { VV_ROWS_CSV, VV_ROWS_TABLE, VV_ROWS_JSON } vv_row_format;

// A table on a terminal, and CSV elsewhere.
vv_row_format vv_default_row_format(void);
// Prints why not if the name is none of the formats.
bool vv_parse_row_format(const char *name, vv_row_format *format);

// Release the data with free(). Prints why if it is absent.
vv_text vv_read_sql_file(const char *path);

// Prints any error too. `origin` may be NULL.
bool vv_print_results(vv_sql *sql, vv_text text, const char *origin, vv_row_format format);

typedef struct {
  vv_text text;
  const char *origin;
  const char *perf_file;  // or NULL
  uint64_t load_ns;
} vv_timed_sql;

// The same, and then writes how long the load and the statements took to the file.
bool vv_print_timed_results(vv_sql *sql, const vv_timed_sql *statements, vv_row_format format);

// The formats. Each writes the current result to `out`, and returns how its last step ended.
vv_step vv_write_csv(vv_query *query, vv_buffer *out, vv_error *error);
vv_step vv_write_table(vv_query *query, vv_buffer *out, vv_error *error);
vv_step vv_write_json(vv_query *query, vv_buffer *out, vv_error *error);

// The next row, after passing on what `out` holds if that is much. It ends early once standard
// output fails.
vv_step vv_next_row_to_print(vv_query *query, vv_buffer *out, vv_error *error);
