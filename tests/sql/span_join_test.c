// Span joins against a calculation that looks at each nanosecond by itself.
#include "base/buffer.h"
#include "sql/answers.h"

enum { PARTITIONS = 4, FIRST_TS = -5, LAST_TS = 40 };

// The spans are inserted latest first. Some partitions are empty.
static void add_table(vv_buffer *text, uint64_t *seed, char name, bool is_partitioned) {
  vv_buffer_printf(text, "DROP TABLE IF EXISTS %c; CREATE TABLE %c(ts INT, %c_id INT, dur INT%s);",
                   name, name, name, is_partitioned ? ", part INT" : "");
  bool overlaps = !random_below(seed, 3);
  for (int part = 0, id = 0; part < (is_partitioned ? PARTITIONS : 1); part++) {
    for (int end = LAST_TS; random_below(seed, 5);) {
      end -= (int)random_below(seed, 3);
      int dur = 1 + (int)random_below(seed, 9), ts = end -= dur;
      if (overlaps) dur += (int)random_below(seed, VV_MIN(12, LAST_TS - ts - dur + 1));
      if (ts < FIRST_TS) break;
      vv_buffer_printf(text, "INSERT INTO %c VALUES (%d, %d, %d", name, ts, id++, dur);
      vv_buffer_printf(text, is_partitioned ? ", %d);" : ");", part);
    }
  }
}

TEST(span_joins_match_a_naive_calculation) {
  static const char *const KINDS[][2] = {{"SPAN_JOIN", "a_id NOTNULL AND b_id NOTNULL"},
                                         {"SPAN_LEFT_JOIN", "a_id NOTNULL"},
                                         {"SPAN_OUTER_JOIN", "a_id NOTNULL OR b_id NOTNULL"}};
  static const char *const PARTS[] = {"SELECT 0 AS part", "SELECT DISTINCT part FROM a",
                                      "SELECT DISTINCT part FROM b",
                                      "SELECT part FROM a UNION SELECT part FROM b"};
  vv_error error;
  vv_trace *trace = vv_trace_new();
  vv_sql *sql = vv_sql_open(trace, &error);
  vv_buffer text = {0};
  uint64_t seed = 1;
  unsigned with_rows = 0;
  for (unsigned i = 0; i < 360; i++) {
    bool left = i & 1, right = i & 2;
    const char *const *kind = KINDS[i / 4 % 3];
    text.count = 0;
    add_table(&text, &seed, 'a', left);
    add_table(&text, &seed, 'b', right);
    vv_buffer_printf(&text,
                     "DROP TABLE IF EXISTS j; CREATE VIRTUAL TABLE j USING %s(a %s, b %s);"
                     "SELECT ts, dur, %s, a_id, b_id FROM j",
                     kind[0], left ? "PARTITIONED part" : "", right ? "PARTITIONED part" : "",
                     left || right ? "part" : "0");
    uint64_t answer = hash_answer(sql, vv_buffer_string(&text), false);
    with_rows += answer != 0;

    // A row of the join is a run of instants with the same two spans.
    text.count = 0;
    vv_buffer_printf(
        &text,
        "WITH n(t) AS (SELECT %d UNION ALL SELECT t + 1 FROM n WHERE t < %d), instants AS ("
        "  SELECT t, p.part, a_id, b_id FROM n, (%s) p"
        "  LEFT JOIN a ON t >= a.ts AND t < a.ts + a.dur AND %s"
        "  LEFT JOIN b ON t >= b.ts AND t < b.ts + b.dur AND %s WHERE %s) "
        "SELECT min(t), count(*), part, a_id, b_id FROM (SELECT *,"
        "  t - row_number() OVER (PARTITION BY part, a_id, b_id ORDER BY t) AS run FROM instants) "
        "GROUP BY part, a_id, b_id, run",
        FIRST_TS, LAST_TS, PARTS[i % 4], left ? "a.part = p.part" : "1",
        right ? "b.part = p.part" : "1", kind[1]);
    if (answer != hash_plain_answer(sql, vv_buffer_string(&text), false)) fail_msg("case %u", i);
  }
  assert_true(with_rows > 200);
  vv_vec_free(&text);
  vv_sql_close(sql);
  vv_trace_close(trace);
}
