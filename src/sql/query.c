#include <limits.h>

#include "base/file.h"
#include "sql/lexer.h"
#include "sql/script.h"

struct vv_query {
  vv_script script;
  sqlite3_stmt *result;
  bool has_ended;  // the result has given its last row
  char texts[];    // the statements, and their origin
};

static bool check_text(vv_text text, vv_error *error) {
  if (vv_is_utf16(text)) return vv_fail(error, "the SQL is in UTF-16; save it as UTF-8");
  if (memchr(text.data, '\0', text.size)) return vv_fail(error, "the SQL holds a NUL byte");
  return text.size < INT_MAX || vv_fail(error, "the SQL is longer than 2 GB");
}

// Lines end in a line feed alone, so that strings and column names do not depend on the editor.
// Outside quotes, the no-break spaces of text from a web page are spaces.
static char *copy_part(char *to, vv_text part, bool is_word) {
  while (part.size) {
    if (is_word && vv_text_consume(&part, "\xc2\xa0")) {
      *to++ = ' ';
      continue;
    }
    if (!vv_text_starts(part, "\r\n")) *to++ = *part.data;
    part = vv_text_skip(part, 1);
  }
  return to;
}

static vv_text copy_text(char *start, vv_text rest) {
  char *end = start;
  while (rest.size) {
    const char *blanks = rest.data;
    vv_text token = vv_sql_take_token(&rest);
    end = copy_part(end, vv_text_between(blanks, token.data), false);
    end = copy_part(end, token, vv_sql_is_word(token));
  }
  return vv_text_between(start, end);
}

vv_query *vv_query_start(vv_sql *sql, const char *text, size_t size, const char *origin,
                         vv_error *error) {
  if (!check_text((vv_text){text, size}, error)) {
    if (origin) vv_fail(error, "%s: %s", origin, error->message);
    return NULL;
  }
  size_t origin_size = origin ? strlen(origin) + 1 : 0;
  vv_query *query = calloc(1, sizeof *query + size + 1 + origin_size);
  if (!query) {
    vv_fail(error, "out of memory");
    return NULL;
  }
  vv_text whole = copy_text(query->texts, vv_without_bom((vv_text){text, size}));
  query->script = (vv_script){.sql = sql, .whole = whole, .rest = whole};
  if (origin) query->script.origin = memcpy(query->texts + size + 1, origin, origin_size);
  return query;
}

static vv_step give_up(vv_query *query) {
  query->script.rest.size = 0;
  return VV_STEP_FAILED;
}

static bool run_to_result(void *context, vv_error *error) {
  vv_query *query = context;
  return vv_script_next(&query->script, &query->result, error);
}

vv_step vv_query_next_result(vv_query *query, vv_error *error) {
  sqlite3_finalize(query->result);
  query->result = NULL;
  query->has_ended = false;
  if (!vv_guard(run_to_result, query, error)) return give_up(query);
  return query->result ? VV_STEP_READY : VV_STEP_DONE;
}

vv_step vv_query_next_row(vv_query *query, vv_error *error) {
  if (!query->result || query->has_ended) return VV_STEP_DONE;
  int status = sqlite3_step(query->result);
  if (status == SQLITE_ROW) return VV_STEP_READY;
  query->has_ended = true;
  if (status == SQLITE_DONE) return VV_STEP_DONE;
  vv_script_fail_in_sqlite(&query->script, query->script.statement, error);
  return give_up(query);
}

static bool is_at_last_statement(const vv_query *query) {
  vv_text rest = query->script.rest;
  while (vv_sql_take(&rest, ";")) continue;
  return !vv_sql_peek_token(rest).size;
}

vv_step vv_query_last_result(vv_query *query, vv_error *error) {
  vv_step step;
  while ((step = vv_query_next_result(query, error)) == VV_STEP_READY) {
    if (is_at_last_statement(query)) break;
    while ((step = vv_query_next_row(query, error)) == VV_STEP_READY) continue;
    if (step == VV_STEP_FAILED) break;
  }
  return step;
}

size_t vv_query_column_count(const vv_query *query) { return sqlite3_column_count(query->result); }

const char *vv_query_column_name(const vv_query *query, size_t column) {
  const char *name = sqlite3_column_name(query->result, (int)column);
  return name ? name : "";
}

vv_value vv_query_value(const vv_query *query, size_t column) {
  // Reading this value directly is safe because the connection has no mutex and one thread.
  sqlite3_value *value = sqlite3_column_value(query->result, (int)column);
  int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) {
    return (vv_value){.type = VV_VALUE_INTEGER, .integer = sqlite3_value_int64(value)};
  }
  if (type == SQLITE_FLOAT) {
    return (vv_value){.type = VV_VALUE_REAL, .real = sqlite3_value_double(value)};
  }
  if (type == SQLITE_NULL) return (vv_value){.type = VV_VALUE_NULL};
  // Asking for text would copy it to add a NUL.
  const char *data = sqlite3_value_blob(value);
  return (vv_value){.type = type == SQLITE_TEXT ? VV_VALUE_TEXT : VV_VALUE_BYTES,
                    .data = data ? data : "",
                    .size = data ? sqlite3_value_bytes(value) : 0};
}

void vv_query_close(vv_query *query) {
  if (query) sqlite3_finalize(query->result);
  free(query);
}
