// For property tests that compare two ways to the same answer.
#pragma once

#include "base/hash.h"
#include "sql/connection.h"
#include "sql/rows.h"
#include "support/unit_test.h"

#define PICK(seed, list) ((list)[random_below(seed, VV_LENGTH(list))])

static inline uint64_t hash_value(vv_value value) {
  bool has_bytes = value.type == VV_VALUE_TEXT || value.type == VV_VALUE_BYTES;
  return vv_hash_pair(value.type,
                      has_bytes ? vv_hash_bytes(value.data, value.size) : (uint64_t)value.integer);
}

// A hash of the rows that depends on their order only if `ordered`.
static inline uint64_t hash_answer(vv_sql *sql, const char *text, bool ordered) {
  vv_error error;
  uint64_t hash = 0;
  vv_query *query = vv_query_start(sql, text, strlen(text), NULL, &error);
  vv_step step;
  while ((step = vv_query_next_result(query, &error)) == VV_STEP_READY) {
    while ((step = vv_query_next_row(query, &error)) == VV_STEP_READY) {
      uint64_t row = ordered ? hash : 0;
      for (size_t i = 0; i < vv_query_column_count(query); i++) {
        row = vv_hash_pair(row, hash_value(vv_query_value(query, i)));
      }
      hash += row;
    }
    if (step == VV_STEP_FAILED) break;
  }
  if (step == VV_STEP_FAILED) fail_msg("%s", error.message);
  vv_query_close(query);
  return hash;
}

// The same for one statement that SQLite runs as it is written, and whose every row it hands over.
static inline uint64_t hash_plain_answer(vv_sql *sql, const char *text, bool ordered) {
  sqlite3_stmt *statement;
  sqlite3_prepare_v2(sql->db, text, -1, &statement, NULL);
  uint64_t hash = 0;
  while (statement && sqlite3_step(statement) == SQLITE_ROW) {
    uint64_t row = ordered ? hash : 0;
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
      row = vv_hash_pair(row, hash_value(vv_value_of(sqlite3_column_value(statement, i))));
    }
    hash += row;
  }
  if (!statement || sqlite3_finalize(statement)) fail_msg("%s: %s", text, sqlite3_errmsg(sql->db));
  return hash;
}

// Whether the statement that SQLite gets for the text has this part.
static inline bool runs_statement_with(vv_sql *sql, const char *text, const char *part) {
  vv_error error;
  vv_query *query = vv_query_start(sql, text, strlen(text), NULL, &error);
  assert_int_equal(vv_query_next_result(query, &error), VV_STEP_READY);
  bool found = strstr(sqlite3_sql(vv_query_rows(query)->statement), part);
  vv_query_close(query);
  return found;
}
