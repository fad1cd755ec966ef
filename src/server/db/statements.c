#include "server/db/driver.h"

extern const vv_embedded_file vv_server_statements[];

void vv_db_append_line(const vv_db_pool *pool, vv_text line, vv_buffer *sql) {
  bool is_marked = vv_text_ends(line, "-- sqlite") || vv_text_ends(line, "-- postgres");
  if (is_marked && !vv_text_ends(line, pool->driver->dialect)) return;
  vv_buffer_printf(sql, "%.*s\n", VV_TEXT_ARGS(line));
}

void vv_db_load_statements(vv_db_pool *pool) {
  for (const vv_embedded_file *file = vv_server_statements; file->name; file++) {
    for (vv_text rest = file->text; rest.size;) {
      vv_text line = vv_text_trim(vv_text_split(&rest, '\n'));
      if (vv_text_consume(&line, "-- name: ")) {
        vv_vec_push(&pool->statements, (vv_db_named){.name = line});
      } else if (line.size && !vv_text_starts(line, "--")) {
        vv_db_append_line(pool, line, &vv_vec_last(&pool->statements)->sql);
      }
    }
  }
  VV_EACH (statement, &pool->statements) vv_buffer_string(&statement->sql);
}

const char *vv_db_statement(const vv_db *db, const char *name) {
  const vv_text wanted = vv_text_of(name);
  VV_EACH (statement, &db->pool->statements) {
    if (vv_text_equal(statement->name, wanted)) return statement->sql.items;
  }
  return NULL;
}
