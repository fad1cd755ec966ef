// Window functions, DISTINCT, count(DISTINCT) and grouped subqueries must give what SQLite's own
// give.
#include <stdio.h>

#include "base/buffer.h"
#include "sql/answers.h"

// The reals add up exactly in any order. `t` is large enough to be read directly.
static const char TABLES[] =
    "CREATE TABLE v(x);"
    "INSERT INTO v VALUES (1), (2), (-3), (2.0), (0.5), (NULL), ('2'), ('a'), ('A'), (''), (x'32');"
    "CREATE PERFETTO TABLE t AS SELECT p.rowid * 11 + q.rowid AS id, p.rowid * 2 + q.rowid / 6 AS "
    "ts,"
    "  nullif(p.rowid * q.rowid % 7, 3) AS i, nullif(q.rowid % 4, 1) / 2.0 AS r,"
    "  'a long beginning ' || nullif(q.rowid * p.rowid % 13, 2) AS s, q.x AS b,"
    "  p.rowid * q.rowid % 5 AS key FROM v p, v q;"
    "CREATE TABLE u(key INT, name TEXT);"
    "INSERT INTO u VALUES (0, 'a'), (1, 'A'), (2, '2'), (3, NULL);";

// clang-format off
static const char *const SOURCES[] = {
    "t", "t", "t WHERE i > 1", "t LEFT JOIN u USING (key)", "w AS t", "t WHERE 0",
    "(SELECT *, rank() OVER (ORDER BY s) AS place FROM t) t WHERE place > 9"};
static const char *const VALUES[] = {"i", "r", "s", "t.ts", "key", "i % 2", "lower(s)", "NULL", "b"};
static const char *const NUMBERS[] = {"i", "r", "ts", "i * r", "s", "b", "NULL"};
static const char *const PLAIN[] = {
    "id", "t.*", "*", "s = 2", "i = '2'", "i IS TRUE", "CAST(r AS TEXT)", "CASE i WHEN 2 THEN s END",
    "(SELECT count(*) FROM v)", "max(i, 3) AS s", "1.5e1 * -i", "i IN (1, 2)", "x'61'"};
// Each is followed by a value, and then by the rest of the call.
static const char *const BY_PLACE[][2] = {
    {"lead(", ")"}, {"lag(", ")"}, {"lead(", ", 2)"}, {"lag(", ", 0)"}, {"lag(", ", 3, -ts)"},
    {"lead(", ", 1, 'none')"}, {"first_value(", ")"}, {"last_value(", ")"}, {"lead(", ", key)"},
    {"typeof(", ") || row_number()"}, {"nth_value(", ", 2)"}};
static const char *const BY_PEERS[] = {"sum", "total", "avg", "min", "max", "count"};
static const char *const RANKS[] = {"rank()", "dense_rank()", "count(*)", "count()"};
static const char *const FRAMES[] = {
    "", "", "ROWS UNBOUNDED PRECEDING", "ROWS 1 PRECEDING",
    "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"};
static const char *const DIRECTIONS[] = {"", "", "ASC", "DESC", "DESC", "NULLS LAST"};
static const char *const ORDERS[] = {"1", "2 DESC", "second", "s", "-id", "second IS NULL", "t.r DESC"};
static const char *const AROUND[] = {
    "%s", "%s", "SELECT * FROM (%s) WHERE second > 1", "SELECT second FROM (%s) WHERE second = '2'",
    "SELECT (SELECT count(*) FROM (%s) WHERE second > x) FROM v",
    "SELECT second, u.key FROM (%s) JOIN u ON u.name = second",
    "SELECT second, u.key FROM (%s) JOIN u ON second < u.name",
    "SELECT key FROM u WHERE name IN (SELECT second FROM (%s))"};
// clang-format on

static void add_keys(vv_buffer *text, uint64_t *seed) {
  if (random_below(seed, 4)) vv_buffer_printf(text, "PARTITION BY %s", PICK(seed, VALUES));
  vv_buffer_printf(text, " ORDER BY %s %s", PICK(seed, VALUES), PICK(seed, DIRECTIONS));
}

// Where the order of ties would matter, `id` breaks them.
static void add_call(vv_buffer *text, uint64_t *seed) {
  bool is_by_place = random_below(seed, 2);
  if (is_by_place) {
    const char *const *call = PICK(seed, BY_PLACE);
    vv_buffer_printf(text, "%s%s%s", call[0], PICK(seed, VALUES), call[1]);
  } else if (random_below(seed, 3)) {
    vv_buffer_printf(text, "%s(%s)", PICK(seed, BY_PEERS), PICK(seed, NUMBERS));
  } else {
    vv_buffer_printf(text, "%s", PICK(seed, RANKS));
  }
  if (!random_below(seed, 8)) {
    vv_buffer_printf(text, " OVER named");
    return;
  }
  const char *frame = PICK(seed, FRAMES);
  vv_buffer_printf(text, " OVER (");
  add_keys(text, seed);
  vv_buffer_printf(text, "%s %s)", is_by_place || *frame ? ", id" : "", frame);
}

// Each tells whether the order of the rows is defined.
static bool write_windows(vv_buffer *text, uint64_t *seed) {
  vv_buffer_printf(text, "SELECT %s, ", PICK(seed, PLAIN));
  add_call(text, seed);
  vv_buffer_printf(text, " AS second, 1 + ");
  add_call(text, seed);
  vv_buffer_printf(text, " FROM %s WINDOW named AS (PARTITION BY key ORDER BY id DESC)",
                   PICK(seed, SOURCES));
  if (random_below(seed, 2)) return false;
  vv_buffer_printf(text, " ORDER BY %s, id LIMIT 50", PICK(seed, ORDERS));
  return true;
}

static bool write_distinct(vv_buffer *text, uint64_t *seed) {
  bool counts = !random_below(seed, 3);
  vv_buffer_printf(text,
                   counts ? "SELECT count(DISTINCT %s), count(distinct %s) second FROM %s"
                          : "SELECT DISTINCT %s, %s second FROM %s",
                   PICK(seed, VALUES), PICK(seed, VALUES), PICK(seed, SOURCES));
  if (counts && random_below(seed, 2)) vv_buffer_printf(text, " GROUP BY key");
  if (random_below(seed, 2)) return false;
  vv_buffer_printf(text, " ORDER BY second DESC, 1 LIMIT 9");
  return true;
}

static bool write_groups(vv_buffer *text, uint64_t *seed) {
  // Either 2 or 2.0 may stand for a group of both, so `b` is no key.
  const char *key = VALUES[random_below(seed, VV_LENGTH(VALUES) - 1)];
  vv_buffer_printf(text, "SELECT %s(%s), %s AS second FROM %s GROUP BY 2, key %% 2",
                   PICK(seed, BY_PEERS), PICK(seed, NUMBERS), key, PICK(seed, SOURCES));
  return true;
}

static void compare_with_sqlite(bool (*write)(vv_buffer *text, uint64_t *seed), unsigned queries) {
  vv_error error;
  vv_trace *trace = vv_trace_new();
  vv_sql *sql = vv_sql_open(trace, &error);
  hash_answer(sql, TABLES, false);
  vv_buffer select = {0}, text = {0};
  uint64_t seed = 1;
  unsigned rewritten = 0, wrong = 0;
  for (unsigned i = 0; i < queries; i++) {
    select.count = text.count = 0;
    const char *around = PICK(&seed, AROUND);
    bool ordered = write(&select, &seed) && !strcmp(around, "%s");
    vv_buffer_printf(&text, "WITH w AS (SELECT * FROM t JOIN u USING (key)) ");
    vv_buffer_printf(&text, around, vv_buffer_string(&select));
    uint64_t expected = hash_plain_answer(sql, vv_buffer_string(&text), ordered);
    if (hash_answer(sql, text.items, ordered) != expected && wrong++ < 10) puts(text.items);
    rewritten += runs_statement_with(sql, text.items, " _");
  }
  assert_int_equal(wrong, 0);
  assert_true(rewritten > queries / 8);
  vv_vec_free(&select);
  vv_vec_free(&text);
  vv_sql_close(sql);
  vv_trace_close(trace);
}

TEST(computed_numbers_equal_text_but_those_of_untyped_columns_do_not) {
  static const struct {
    const char *select, *matches;
  } CASES[] = {
      {"SELECT row_number() OVER (ORDER BY id) AS n FROM t", "SELECT 1"},
      {"SELECT DISTINCT i + 0 AS n FROM t", "SELECT 1"},
      {"SELECT DISTINCT n FROM (SELECT i + 0 AS n FROM t)", "SELECT 1"},
      {"SELECT max(key) - 2 AS n FROM t GROUP BY id % 2", "SELECT 2"},
      {"SELECT DISTINCT x AS n FROM v WHERE typeof(x) = 'integer'", "SELECT 0"},
  };
  vv_error error;
  vv_trace *trace = vv_trace_new();
  vv_sql *sql = vv_sql_open(trace, &error);
  hash_answer(sql, TABLES, false);
  for (size_t i = 0; i < VV_LENGTH(CASES); i++) {
    char *text = sqlite3_mprintf("SELECT count(*) FROM (%s) JOIN u ON name = n", CASES[i].select);
    assert_int_equal(hash_answer(sql, text, false), hash_answer(sql, CASES[i].matches, false));
    sqlite3_free(text);
  }
  vv_sql_close(sql);
  vv_trace_close(trace);
}

TEST(an_end_that_overflows_is_compared_as_a_real) {
  vv_error error;
  vv_trace *trace = vv_trace_new();
  vv_sql *sql = vv_sql_open(trace, &error);
  hash_answer(sql,
              "CREATE PERFETTO TABLE near AS SELECT 5 AS ts, 9 AS dur;"
              "CREATE PERFETTO TABLE far AS SELECT 9e18 | 0 AS ts, 9e18 | 0 AS dur",
              false);
  assert_int_equal(hash_answer(sql, "SELECT count(*) FROM far f WHERE f.ts + f.dur > 1e19", false),
                   hash_answer(sql, "SELECT 1", false));
  assert_true(
      runs_statement_with(sql, "SELECT 1 FROM near n WHERE n.ts + n.dur > 1", VV_END_COLUMN));
  vv_sql_close(sql);
  vv_trace_close(trace);
}

TEST(windows_match_those_of_sqlite) { compare_with_sqlite(write_windows, 1500); }

TEST(distinct_rows_and_counts_match_those_of_sqlite) { compare_with_sqlite(write_distinct, 1200); }

TEST(grouped_subqueries_match_those_of_sqlite) { compare_with_sqlite(write_groups, 600); }
