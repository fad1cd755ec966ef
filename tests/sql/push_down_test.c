// Whatever the native tables take over from SQLite must give the same answer as plain SQLite
// tables with the same rows and column types.
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>

#include "base/buffer.h"
#include "model/trace.h"
#include "sql/answers.h"
#include "sql/connection.h"

static const char *const STRINGS[] = {"a",  "A",   "ab",  "aB", "a ", "b",     "",   "5",    "05",
                                      " 5", "5.0", "5e0", "+5", "-1", "1.5",   "0",  "1e30", "é",
                                      "a%", "a*",  "5x",  "2",  ".5", "1e999", "5.", "Inf"};
static const int64_t INTEGERS[] = {0, 1, 2, 5, -1, 70000, INT64_MAX, INT64_MIN, (1LL << 53) + 1};
static const double REALS[] = {0,    -0.0,  1.5,    5,      -1,       0.5,
                               1e30, -1e30, 0x1p53, 0x1p63, INFINITY, NAN};

// clang-format off
static const char *const LITERALS[] = {
    "0", "1", "2", "3", "5", "40", "-1", "70000", "4294967295", "4294967297", "9223372036854775807",
    "-9223372036854775808", "9007199254740993", "9007199254740992", "0.0", "-0.0", "0.5", "1.5",
    "5.0", "1e30", "-1e30", "1e999", "9223372036854775808.0", "NULL", "x'35'", "x''", "'a'", "'A'",
    "'ab'", "'a '", "''", "'5'", "'05'", "' 5'", "'5.0'", "'1.5'", "'5x'", "'é'", "'unknown'", "'a*'",
    "'[ab]*'", "'a%'", "'_'", "'%'", "'a' COLLATE NOCASE", "'a' COLLATE RTRIM", "CAST(5 AS TEXT)",
    "CAST('5' AS INT)", "CAST('5' AS REAL)", "(SELECT 5)", "(SELECT 'a')", "'a' || 'b'", "2 + 3"};
static const char *const OPERATORS[] = {
    "=", "=", "=", "!=", "<", "<=", ">", ">=", "IS", "IS NOT", "GLOB", "LIKE", "NOT GLOB"};
// clang-format on

typedef struct {
  const char *name;
  const char *columns[9];
} table;

static const table TABLES[] = {
    {"slice", {"id", "ts", "dur", "name", "category", "track_id", "parent_id", "arg_set_id", "ts"}},
    {"thread_slice",
     {"id", "ts", "dur", "name", "utid", "tid", "process_name", "thread_name", "is_main_thread"}},
    {"args",
     {"id", "arg_set_id", "key", "int_value", "string_value", "real_value", "value_type",
      "display_value", "int_value"}},
    {"counter", {"id", "ts", "value", "track_id", "value", "value", "arg_set_id", "ts", "value"}},
    {"thread_track", {"id", "name", "utid", "parent_id", "machine_id", "id", "name", "utid", "id"}},
    {"borrowed", {"id", "ts", "dur", "name", "utid", "tid", "thread_name", "ts", "dur"}},
    {"copied", {"id", "ts", "dur", "name", "ratio", "mixed", "nothing_", "ts", "dur"}},
    {"joined", {"id", "ts", "dur", "track_id", "name", "value", "label", "doubled", "ts"}},
};

// The tables that statements create.
static const char CREATED[] =
    "CREATE PERFETTO TABLE borrowed AS SELECT * FROM thread_slice ORDER BY utid;"
    "CREATE PERFETTO TABLE copied AS SELECT id * 3 AS id, ts, dur, name || '' AS name,"
    "  dur / 2.0 AS ratio, iif(id % 2, name, id) AS mixed, NULL AS nothing_"
    "  FROM slice ORDER BY track_id;"
    "CREATE VIEW spans AS SELECT id, id * 10 AS ts, id % 11 AS dur, track_id, name FROM slice;"
    "CREATE VIEW levels AS SELECT id * 10 + 3 AS ts, 9 AS dur, value, id * 2 AS doubled,"
    "  id % 7 || '' AS label FROM counter WHERE id % 5;"
    "CREATE VIRTUAL TABLE joined USING SPAN_LEFT_JOIN(spans PARTITIONED track_id, levels);";

// The columns of `other`, which holds every literal under every affinity and collation.
static const char *const OTHER_COLUMNS[] = {"o.i", "o.r", "o.t", "o.n", "o.b", "o.nocase", "+o.t"};

static vv_string any_string(vv_trace *trace, uint64_t *seed) {
  return random_below(seed, 8) ? vv_trace_intern(trace, PICK(seed, STRINGS)) : 0;
}

static uint32_t any_id(uint64_t *seed, size_t count) {
  return count && random_below(seed, 5) ? random_below(seed, count) : VV_NONE;
}

static vv_arg_set any_args(vv_trace *trace, uint64_t *seed) {
  vv_arg list[3];
  size_t count = random_below(seed, 3);
  for (size_t i = 0; i < count; i++) {
    vv_string key = vv_trace_intern(trace, PICK(seed, STRINGS));
    list[i] = vv_arg_of(key, random_below(seed, VV_ARG_NULL + 1), PICK(seed, INTEGERS));
    if (list[i].type == VV_ARG_REAL) list[i].real = PICK(seed, REALS);
    if (list[i].type == VV_ARG_STRING || list[i].type == VV_ARG_JSON) list[i].integer = key;
  }
  return vv_args_intern(&trace->args, list, count);
}

static void add_owners(vv_trace *trace, uint64_t *seed) {
  for (int i = 0; i < 3; i++) {
    vv_vec_push(&trace->processes, (vv_process){.pid = i, .name = any_string(trace, seed)});
  }
  for (int i = 0; i < 6; i++) {
    vv_vec_push(&trace->threads, (vv_thread){.tid = INTEGERS[i],
                                             .name = any_string(trace, seed),
                                             .upid = any_id(seed, trace->processes.count),
                                             .is_main = i % 2});
  }
  for (int i = 0; i < 12; i++) {
    vv_vec_push(&trace->tracks, (vv_track){.name = any_string(trace, seed),
                                           .parent = any_id(seed, i),
                                           .utid = any_id(seed, trace->threads.count),
                                           .upid = VV_NONE,
                                           .cpu = VV_NONE});
  }
}

// One of the slices that are still open: the previous one, or one above it.
static uint32_t any_parent(const vv_slices *slices, uint32_t row, uint64_t *seed) {
  uint32_t parent = row - 1;
  while (parent != VV_NONE && !random_below(seed, 2)) parent = slices->parent[parent];
  return parent;
}

static vv_trace *random_trace(uint64_t *seed, uint32_t rows) {
  vv_trace *trace = vv_trace_new();
  add_owners(trace, seed);
  vv_slices *slices = &trace->slices;
  vv_counters *counters = &trace->counters;
  vv_slices_reserve(slices, rows);
  vv_counters_reserve(counters, rows);
  slices->count = counters->count = rows;
  int64_t ts = -3;
  for (uint32_t row = 0; row < rows; row++) {
    slices->ts[row] = counters->ts[row] = ts += random_below(seed, 2);
    slices->dur[row] = INTEGERS[random_below(seed, 6)];
    slices->name[row] = any_string(trace, seed);
    slices->category[row] = any_string(trace, seed);
    slices->track[row] = counters->track[row] = random_below(seed, trace->tracks.count);
    slices->parent[row] = any_parent(slices, row, seed);
    slices->depth[row] =
        slices->parent[row] == VV_NONE ? 0 : slices->depth[slices->parent[row]] + 1;
    slices->args[row] = any_args(trace, seed);
    counters->value[row] = PICK(seed, REALS);
  }
  return trace;
}

// In the second connection, plain copies hide the native tables.
static vv_sql *connect_to(vv_trace *trace, bool with_copies) {
  vv_error error;
  vv_sql *sql = vv_sql_open(trace, &error);
  // SQLite's shortcuts have slips of their own where affinities differ.
  if (with_copies) sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, sql->db, ~0u);
  sql->least_rows_to_fold = 0;
  vv_buffer text = {0};
  vv_buffer_printf(
      &text,
      "INCLUDE PERFETTO MODULE slices.with_context; PRAGMA automatic_index = 0;"
      "CREATE TABLE other(i INT, r REAL, t TEXT, n NUMERIC, b, nocase TEXT COLLATE NOCASE);");
  vv_buffer_printf(&text, "%s", CREATED);
  for (size_t i = 0; i < VV_LENGTH(LITERALS); i++) {
    vv_buffer_printf(&text, "INSERT INTO other SELECT v, v, v, v, v, v FROM (SELECT %s AS v);",
                     LITERALS[i]);
  }
  for (size_t i = 0; with_copies && i < VV_LENGTH(TABLES); i++) {
    vv_buffer_printf(&text, "CREATE TEMP TABLE %s AS SELECT * FROM %s;", TABLES[i].name,
                     TABLES[i].name);
  }
  hash_answer(sql, vv_buffer_string(&text), false);
  vv_vec_free(&text);
  return sql;
}

// Before 3.38, SQLite itself compares a virtual table's text with a list of numbers as text.
static const char *list_column(uint64_t *seed) {
  return sqlite3_libversion_number() < 3038000 ? "o.t" : PICK(seed, OTHER_COLUMNS);
}

static void add_condition(vv_buffer *text, uint64_t *seed, const table *subject) {
  const char *column = PICK(seed, subject->columns), *literal = PICK(seed, LITERALS);
  const char *second = PICK(seed, LITERALS), *op = PICK(seed, OPERATORS);
  switch (random_below(seed, 11)) {
    case 0:
      vv_buffer_printf(text, "a.%s %s", column, *op == '=' ? "IS NULL" : "IS NOT NULL");
      break;
    case 1:
      vv_buffer_printf(text, "a.%s IN (%s, %s, 2, 'b')", column, literal, second);
      break;
    case 2:
      vv_buffer_printf(text, "a.%s IN (SELECT %s FROM other o WHERE rowid %% 3 = %u)", column,
                       list_column(seed), random_below(seed, 3));
      break;
    case 3:
      vv_buffer_printf(text, "a.%s BETWEEN %s AND %s", column, literal, second);
      break;
    case 4:
      vv_buffer_printf(text, "%s %s a.%s", literal, op, column);
      break;
    case 5:
      vv_buffer_printf(text, "(a.%s %s %s OR a.%s = %s)", column, op, literal,
                       PICK(seed, subject->columns), second);
      break;
    case 6:
      vv_buffer_printf(text, "(a.%s, a.id %% 2) IN (SELECT %s, rowid %% 2 FROM other o)", column,
                       PICK(seed, OTHER_COLUMNS));
      break;
    default:
      vv_buffer_printf(text, "a.%s %s %s", column, op, literal);
  }
}

static void add_where(vv_buffer *text, uint64_t *seed, const table *subject) {
  vv_buffer_printf(text, " WHERE 1");
  for (uint32_t count = random_below(seed, 3); count > 0; count--) {
    vv_buffer_printf(text, " AND ");
    add_condition(text, seed, subject);
  }
}

// Each writes a query, and tells whether the order of its rows is defined.
typedef bool query_maker(vv_buffer *text, uint64_t *seed, const table *subject);

static bool make_sorted_scan(vv_buffer *text, uint64_t *seed, const table *subject) {
  static const char *const ORDERS[] = {"", "", "DESC", "DESC", "NULLS LAST", "COLLATE BINARY DESC"};
  const char *first = PICK(seed, subject->columns), *second = PICK(seed, subject->columns);
  vv_buffer_printf(text, "SELECT a.%s, a.%s FROM %s a", first, second, subject->name);
  add_where(text, seed, subject);
  vv_buffer_printf(text, " ORDER BY 1 %s, 2 %s", PICK(seed, ORDERS), PICK(seed, ORDERS));
  if (!random_below(seed, 3)) vv_buffer_printf(text, " LIMIT 5 OFFSET 2");
  return true;
}

static bool make_aggregate(vv_buffer *text, uint64_t *seed, const table *subject) {
  static const char *const SHAPES[] = {"SELECT a.%s, a.%s, count(*), sum(a.id)",
                                       "SELECT DISTINCT a.%s, a.%s", "SELECT max(a.%s)",
                                       "SELECT min(a.%s)", "SELECT count(DISTINCT a.%s)"};
  uint32_t shape = random_below(seed, VV_LENGTH(SHAPES));
  vv_buffer_printf(text, SHAPES[shape], PICK(seed, subject->columns), PICK(seed, subject->columns));
  vv_buffer_printf(text, " FROM %s a", subject->name);
  add_where(text, seed, subject);
  if (shape == 0) vv_buffer_printf(text, " GROUP BY 1, 2");
  return false;
}

static bool make_join(vv_buffer *text, uint64_t *seed, const table *subject) {
  static const char *const JOINS[] = {"JOIN", "CROSS JOIN", "LEFT JOIN"};
  const table *outer = random_below(seed, 2) ? &PICK(seed, TABLES) : NULL;
  vv_buffer_printf(text, "SELECT o.%s, a.id FROM %s o %s %s a ON 1", outer ? "id" : "rowid",
                   outer ? outer->name : "other", PICK(seed, JOINS), subject->name);
  for (uint32_t count = 1 + random_below(seed, 2); count > 0; count--) {
    const char *column = PICK(seed, subject->columns), *op = PICK(seed, OPERATORS);
    const char *prefix = outer ? "o." : "";
    const char *other = outer ? PICK(seed, outer->columns) : PICK(seed, OTHER_COLUMNS);
    if (random_below(seed, 3)) {
      vv_buffer_printf(text, " AND a.%s %s %s%s", column, op, prefix, other);
    } else {
      vv_buffer_printf(text, " AND %s%s %s a.%s", prefix, other, op, column);
    }
  }
  add_where(text, seed, subject);
  return false;
}

// The addends are small integers, whose sum neither overflows nor depends on their order.
static void add_fold(vv_buffer *text, uint64_t *seed, const table *subject) {
  static const char *const OF_ANY[] = {"count", "min", "max"}, *const SUMS[] = {"sum", "avg",
                                                                                "total"};
  static const char *const ADDENDS[] = {"a.id", "a.id", "2", "o.rowid"};
  if (random_below(seed, 2)) {
    vv_buffer_printf(text, "%s(a.%s)", PICK(seed, OF_ANY), PICK(seed, subject->columns));
  } else {
    vv_buffer_printf(text, "%s(%s)", PICK(seed, SUMS), PICK(seed, ADDENDS));
  }
}

static bool make_folded_join(vv_buffer *text, uint64_t *seed, const table *subject) {
  static const char *const JOINS[] = {"CROSS JOIN", "CROSS JOIN", "LEFT JOIN"};
  static const char *const ENDINGS[] = {"", "", "HAVING count(*) > 9", "GROUP BY o.i",
                                        "GROUP BY o.i, a.id"};
  vv_buffer_printf(text, "SELECT count(*), ");
  add_fold(text, seed, subject);
  vv_buffer_printf(text, ", ");
  add_fold(text, seed, subject);
  vv_buffer_printf(text, " FROM other o %s %s a ON a.id > o.rowid", PICK(seed, JOINS),
                   subject->name);
  add_where(text, seed, subject);
  vv_buffer_printf(text, " %s", PICK(seed, ENDINGS));
  return false;
}

static bool make_folded_scan(vv_buffer *text, uint64_t *seed, const table *subject) {
  const char *addend = PICK(seed, subject->columns), *other = PICK(seed, subject->columns);
  vv_buffer_printf(text, "SELECT total(a.%s), count(a.%s), min(a.%s), max(a.%s) FROM %s a", addend,
                   addend, other, other, subject->name);
  vv_buffer_printf(text, " WHERE a.%s != %s", PICK(seed, subject->columns), PICK(seed, LITERALS));
  return false;
}

static bool make_plain_scan(vv_buffer *text, uint64_t *seed, const table *subject) {
  vv_buffer_printf(text, "SELECT a.%s, a.%s FROM %s a", PICK(seed, subject->columns),
                   PICK(seed, subject->columns), subject->name);
  add_where(text, seed, subject);
  if (random_below(seed, 2)) return false;
  vv_buffer_printf(text, " ORDER BY 1, 2 LIMIT %u", random_below(seed, 200));
  return true;
}

// Ties keep the order of the table, as in SQLite's own sort.
static bool make_scan_with_ties(vv_buffer *text, uint64_t *seed, const table *subject) {
  vv_buffer_printf(text, "SELECT a.id FROM %s a WHERE a.%s IS NOT %s AND a.id > %u", subject->name,
                   PICK(seed, subject->columns), PICK(seed, LITERALS), random_below(seed, 300));
  vv_buffer_printf(text, " ORDER BY a.%s DESC", PICK(seed, subject->columns));
  if (random_below(seed, 2)) vv_buffer_printf(text, ", a.%s DESC", PICK(seed, subject->columns));
  return true;
}

static bool make_overlap_join(vv_buffer *text, uint64_t *seed, const table *subject) {
  static const char *const SOURCES[] = {"slice",  "thread_slice", "borrowed",
                                        "copied", "joined",       "(SELECT * FROM slice)"};
  static const char *const OVERLAPS[] = {
      "a.ts < o.ts + o.dur AND a.ts + a.dur > o.ts",
      "o.ts BETWEEN a.ts AND a.ts + a.dur",
      "(a.dur + a.ts) <= o.ts + o.dur AND a.ts >= o.ts",
      "a.ts + a.dur = o.ts",
      "a.ts = o.ts AND o.name <> a.ts + a.dur AND a.ts + a.dur <> o.name",
      "a.ts = o.ts AND (a.ts + a.dur, 1) = (o.name, 1)",
      "a.ts = o.ts AND (a.ts + a.dur > o.name OR a.ts + a.dur = o.name)",
      "a.ts + a.dur BETWEEN o.ts AND o.ts + 3",
      "a.ts > o.ts - 9 AND o.ts > a.ts + a.dur * 2",
      "a.ts < o.ts AND 2 - a.ts + a.dur < 0",
      "a.ts = o.ts AND a.ts + a.dur > '5'",
      "EXISTS (SELECT 1 FROM spans a WHERE a.ts + a.dur = o.ts) AND a.id = 3"};
  (void)subject;
  vv_buffer_printf(
      text, "SELECT o.id, a.id, a.ts FROM %s o %s JOIN %s a ON %s AND %s WHERE o.id %% 3 = 1",
      PICK(seed, SOURCES), random_below(seed, 2) ? "LEFT" : "", PICK(seed, SOURCES),
      random_below(seed, 2) ? "a.name = o.name" : "1", PICK(seed, OVERLAPS));
  return false;
}

// Most rewrites stay away while any table has a collation. A copy has none.
static void drop_collation(vv_sql *sql) {
  hash_answer(sql,
              "CREATE TABLE copy AS SELECT * FROM other; DROP TABLE other;"
              "CREATE TABLE other AS SELECT * FROM copy",
              false);
}

static void compare_with_plain_tables(query_maker *make, uint32_t rows, unsigned queries) {
  uint64_t seed = rows;
  vv_trace *trace = random_trace(&seed, rows);
  vv_sql *native = connect_to(trace, false), *plain = connect_to(trace, true);
  vv_buffer text = {0};
  unsigned with_rows = 0, wrong = 0;
  for (unsigned i = 0; i < queries; i++) {
    if (i == queries / 2) drop_collation(native), drop_collation(plain);
    text.count = 0;
    bool ordered = make(&text, &seed, &PICK(&seed, TABLES));
    uint64_t expected = hash_plain_answer(plain, vv_buffer_string(&text), ordered);
    if (hash_answer(native, text.items, ordered) != expected && wrong++ < 10) puts(text.items);
    with_rows += expected != 0;
  }
  assert_int_equal(wrong, 0);
  assert_true(!rows || with_rows > queries / 4);
  vv_vec_free(&text);
  vv_sql_close(native);
  vv_sql_close(plain);
  vv_trace_close(trace);
}

TEST(filters_and_orders_match_plain_tables) {
  compare_with_plain_tables(make_sorted_scan, 0, 200);
  compare_with_plain_tables(make_sorted_scan, 300, 6000);
}

TEST(groups_and_extremes_match_plain_tables) {
  compare_with_plain_tables(make_aggregate, 0, 200);
  compare_with_plain_tables(make_aggregate, 300, 4000);
}

TEST(aggregates_that_are_read_in_runs_match_plain_tables) {
  compare_with_plain_tables(make_folded_scan, 0, 50);
  compare_with_plain_tables(make_folded_scan, 1500, 400);
  compare_with_plain_tables(make_folded_join, 70, 600);

  uint64_t seed = 1;
  vv_trace *trace = random_trace(&seed, 9);
  vv_sql *sql = connect_to(trace, false);
  drop_collation(sql);
  const char *text = "SELECT count(*), sum(a.dur) FROM slice s, ancestor_slice(s.id) a";
  assert_true(runs_statement_with(sql, text, "_partials"));
  assert_false(runs_statement_with(sql, "SELECT max(ts) FROM slice", "_partials"));
  vv_sql_close(sql);
  vv_trace_close(trace);
}

TEST(joins_match_plain_tables) {
  compare_with_plain_tables(make_join, 0, 200);
  compare_with_plain_tables(make_join, 60, 5000);
}

TEST(scans_that_are_read_directly_match_plain_tables) {
  compare_with_plain_tables(make_plain_scan, 400, 2000);
}

TEST(ties_come_as_in_plain_tables) { compare_with_plain_tables(make_scan_with_ties, 400, 600); }

TEST(overlap_joins_match_plain_tables) {
  compare_with_plain_tables(make_overlap_join, 0, 50);
  compare_with_plain_tables(make_overlap_join, 280, 250);
}

TEST(relatives_match_recursive_queries) {
  static const char *const FUNCTIONS[][2] = {
      {"ancestor_slice", "JOIN slice s ON s.id = r.parent_id"},
      {"descendant_slice", "JOIN slice s ON s.parent_id = r.id"}};
  uint64_t seed = 1;
  vv_trace *trace = random_trace(&seed, 60);
  vv_sql *sql = connect_to(trace, false);
  vv_buffer rest = {0}, text = {0};
  for (unsigned i = 0; i < 600; i++) {
    rest.count = text.count = 0;
    add_where(&rest, &seed, TABLES);
    vv_buffer_printf(&rest, " ORDER BY 1, a.%s DESC, 2", PICK(&seed, TABLES->columns));
    vv_buffer_printf(&text, "SELECT o.id, a.id FROM slice o, %s(o.id) a %s", FUNCTIONS[i % 2][0],
                     vv_buffer_string(&rest));
    uint64_t answer = hash_answer(sql, vv_buffer_string(&text), true);
    text.count = 0;
    vv_buffer_printf(
        &text,
        "WITH r(origin, id, parent_id) AS (SELECT id, id, parent_id FROM slice UNION ALL "
        "SELECT origin, s.id, s.parent_id FROM r %s) SELECT origin, a.id FROM r "
        "JOIN slice a ON a.id = r.id AND a.id != origin %s",
        FUNCTIONS[i % 2][1], rest.items);
    if (answer != hash_answer(sql, vv_buffer_string(&text), true)) fail_msg("%s", text.items);
  }
  vv_vec_free(&rest);
  vv_vec_free(&text);
  vv_sql_close(sql);
  vv_trace_close(trace);
}
