// A GROUP BY that is folded in a hash table must give what SQLite's own gives.
#include <stdio.h>

#include "base/buffer.h"
#include "sql/answers.h"
#include "sql/connection.h"

// The reals add up exactly in any order.
static const char TABLE[] =
    "CREATE TABLE v(x);"
    "INSERT INTO v VALUES (1), (2), (-3), (2.0), (0.5), (NULL), ('2'), ('a'), ('A'), (''), (x'32');"
    "CREATE TABLE t(i INT, r REAL, s TEXT, b, key INT);"
    "INSERT INTO t SELECT p.x, q.x, p.x, q.x, (p.rowid * q.rowid) % 5 FROM v p, v q;"
    "CREATE TABLE u(key INT, name TEXT);"
    "INSERT INTO u VALUES (0, 'a'), (1, 'A'), (2, '2'), (2, NULL);";

// clang-format off
static const char *const SOURCES[] = {
    "t JOIN u USING (key)", "t LEFT JOIN u USING (key) WHERE b IS NOT 2", "w",
    "t NATURAL JOIN u WHERE 0", "t JOIN u USING (key) WHERE \"first\" > 0 /* ) */"};
static const char *const KEYS[] = {
    "i", "r", "s", "name", "key", "key % 2", "lower(s)", "s = 2", "typeof(b)", "s COLLATE NOCASE",
    "1", "(1)", "first", "NULL"};
static const char *const PLAIN[] = {
    "i", "r", "s", "name", "key", "key % 2", "key % 2 * 3", "lower(s)", "LOWER( s )", "s = 2", "'a'",
    "CASE s WHEN 2 THEN 1 ELSE 0 END", "CAST(key AS TEXT)", "-key", "x'61'", "\"s\"", "7"};
static const char *const AGGREGATES[] = {
    "count(*)", "count()", "count(b)", "sum(key)", "sum(b)", "sum(s)", "total(i)", "avg(b)",
    "avg(key)", "min(s)", "max(i)", "min(r)", "max(key)", "sum(s = 2)", "max(key, 2)",
    "sum(max(key, 2))", "1.5e1 * count(*) / sum(key)", "CAST(avg(r) AS INT)", "count(*) > 3",
    "coalesce(sum(r), key)", "count(DISTINCT i)", "length(group_concat(s))", "sum(NULL)",
    "count(*) FILTER (WHERE i > 0)", "sum(count(*)) OVER ()", "(SELECT count(*) FROM v)"};
static const char *const ALIASES[] = {"AS second", "second", "AS \"second\"", "AS s", "AS key"};
static const char *const HAVING[] = {
    "", "", "", "HAVING count(*) > 4", "HAVING first", "HAVING s = 2", "HAVING sum(key) BETWEEN 2 AND 30",
    "HAVING third > 1", "HAVING key"};
static const char *const ORDERS[] = {
    "1", "2 DESC", "first", "third DESC NULLS FIRST", "s", "-key", "sum(key) DESC", "third + 1", "(2)"};
// clang-format on

static void write_query(vv_buffer *text, uint64_t *seed) {
  const char *key = PICK(seed, KEYS), *first = PICK(seed, PLAIN);
  if (random_below(seed, 2) && strcmp(key, "first") != 0) first = key;
  text->count = 0;
  vv_buffer_printf(text, "WITH w AS (SELECT * FROM t JOIN u USING (key)) SELECT %s AS first, %s %s",
                   first, PICK(seed, AGGREGATES), PICK(seed, ALIASES));
  vv_buffer_printf(text, ", count(*) + %s third FROM %s GROUP BY %s", PICK(seed, AGGREGATES),
                   PICK(seed, SOURCES), key);
  if (!random_below(seed, 3)) vv_buffer_printf(text, ", %s", PICK(seed, KEYS));
  vv_buffer_printf(text, " %s ORDER BY %s, 1, 2, 3", PICK(seed, HAVING), PICK(seed, ORDERS));
  if (!random_below(seed, 3)) vv_buffer_printf(text, " LIMIT 3 OFFSET 1");
}

TEST(hashed_groups_match_sorted_groups) {
  enum { QUERIES = 4000 };
  vv_error error;
  vv_trace *trace = vv_trace_new();
  vv_sql *sql = vv_sql_open(trace, &error);
  hash_answer(sql, TABLE, false);
  vv_buffer text = {0};
  uint64_t seed = 1;
  unsigned rewritten = 0, wrong = 0;
  for (unsigned i = 0; i < QUERIES; i++) {
    write_query(&text, &seed);
    // Some are not valid, such as those with a window function under HAVING.
    if (sqlite3_exec(sql->db, vv_buffer_string(&text), NULL, NULL, NULL) != SQLITE_OK) continue;
    rewritten += runs_statement_with(sql, text.items, "_partials");
    bool same = hash_answer(sql, text.items, true) == hash_plain_answer(sql, text.items, true);
    if (!same && wrong++ < 10) puts(text.items);
  }
  assert_int_equal(wrong, 0);
  assert_true(rewritten > QUERIES / 10);
  vv_vec_free(&text);
  vv_sql_close(sql);
  vv_trace_close(trace);
}
