// Functions that reach beyond the trace, to the schema and to files.
#include <errno.h>
#include <stdio.h>

#include "base/json_writer.h"
#include "sql/connection.h"
#include "sql/functions/functions.h"
#include "sql/names.h"

typedef struct {
  vv_sql *sql;
  vv_buffer names, array;
} table_listing;

static bool list_tables(void *context, __attribute__((unused)) vv_error *error) {
  table_listing *self = context;
  vv_sql_list_tables(self->sql, &self->names);
  vv_json json = {.out = &self->array};
  vv_json_begin_array(&json, NULL);
  for (vv_text rest = vv_buffer_text(&self->names); rest.size;) {
    vv_json_text(&json, NULL, vv_text_split(&rest, '\n'));
  }
  vv_json_end_array(&json);
  return true;
}

// _table_names() gives an array in JSON.
static void table_names(sqlite3_context *context, __attribute__((unused)) int count,
                        __attribute__((unused)) sqlite3_value **values) {
  table_listing listing = {.sql = sqlite3_user_data(context)};
  vv_error error;
  if (vv_guard(list_tables, &listing, &error)) {
    sqlite3_result_text(context, listing.array.items, (int)listing.array.count, SQLITE_TRANSIENT);
  } else {
    sqlite3_result_error_nomem(context);
  }
  vv_vec_free(&listing.names);
  vv_vec_free(&listing.array);
}

// __intrinsic_file_write(path, bytes) gives their number.
static void write_file(sqlite3_context *context, __attribute__((unused)) int count,
                       sqlite3_value **values) {
  if (!((vv_sql *)sqlite3_user_data(context))->allows_files) {
    sqlite3_result_error_code(context, SQLITE_AUTH);
    return;
  }
  const char *path = vv_sql_text(values[0]).data ?: "";
  const void *bytes = sqlite3_value_blob(values[1]);
  size_t size = sqlite3_value_bytes(values[1]);
  FILE *file = fopen(path, "we");
  bool is_written = file && (!size || fwrite(bytes, 1, size, file) == size);
  if (file && !fclose(file) && is_written) {
    sqlite3_result_int64(context, (int64_t)size);
    return;
  }
  vv_error error;
  vv_fail(&error, "cannot write %s: %s", path, strerror(errno));
  sqlite3_result_error(context, error.message, -1);
}

const vv_builtin VV_SCHEMA_FUNCTIONS[] = {{"_table_names", 0, .call = table_names}, {0}};
const vv_builtin VV_FILE_FUNCTIONS[] = {{"__intrinsic_file_write", 2, .call = write_file}, {0}};
