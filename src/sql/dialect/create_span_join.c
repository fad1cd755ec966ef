// CREATE VIRTUAL TABLE [IF NOT EXISTS] name USING SPAN_JOIN(table [PARTITIONED column], table ...)
#include "sql/dialect/parts.h"
#include "sql/dialect/statements.h"
#include "sql/operators/created.h"

typedef struct {
  vv_text name;
  bool may_exist;
  vv_span_join_kind kind;
} heading;

static bool take_heading(vv_text *rest, heading *head) {
  static const char *const KINDS[] = {[VV_SPAN_INNER] = "USING SPAN_JOIN",
                                      [VV_SPAN_LEFT] = "USING SPAN_LEFT_JOIN",
                                      [VV_SPAN_OUTER] = "USING SPAN_OUTER_JOIN"};
  if (!vv_sql_take(rest, "CREATE VIRTUAL TABLE")) return false;
  head->may_exist = vv_sql_take(rest, "IF NOT EXISTS");
  (void)(vv_sql_take(rest, "main.") || vv_sql_take(rest, "temp."));
  head->name = vv_sql_unquoted(vv_sql_take_token(rest));
  for (head->kind = VV_SPAN_INNER; head->kind <= VV_SPAN_OUTER; head->kind++) {
    if (vv_sql_take(rest, KINDS[head->kind])) return true;
  }
  return false;
}

bool vv_creates_span_join(vv_text statement) { return take_heading(&statement, &(heading){0}); }

static bool take_side(vv_script *script, vv_span_side *side, vv_error *error) {
  vv_text *rest = &script->rest, name;
  const char *start = vv_sql_peek_token(*rest).data;
  do {
    if (!vv_take_name(script, "a table or view", &name, error)) return false;
  } while (vv_sql_take(rest, "."));
  side->source = vv_sql_keep(script->sql, vv_text_between(start, rest->data));
  if (!vv_sql_take(rest, "PARTITIONED")) return true;
  if (!vv_take_name(script, "a column", &name, error)) return false;
  side->partition = vv_sql_keep(script->sql, name);
  if (!vv_sql_is_among(name, "ts dur")) return true;
  vv_fail(error, "the partition cannot be ts or dur");
  return vv_script_fail_at(script, name.data, NULL, error);
}

static bool take_sides(vv_script *script, vv_span_side sides[2], vv_error *error) {
  if (!vv_take_phrase(script, "(", error) || !take_side(script, &sides[0], error) ||
      !vv_take_phrase(script, ",", error)) {
    return false;
  }
  const char *second = vv_sql_peek_token(script->rest).data;
  if (!take_side(script, &sides[1], error) || !vv_take_phrase(script, ")", error)) return false;
  if (!sides[0].partition || !sides[1].partition ||
      !sqlite3_stricmp(sides[0].partition, sides[1].partition)) {
    return vv_take_end(script, error);
  }
  vv_fail(error, "both tables must be partitioned by the same column");
  return vv_script_fail_at(script, second, NULL, error);
}

static bool fill_on_first_use(vv_created_table *created, vv_error *error) {
  static const char *const NO_CONDITIONS[] = {"", ""};
  if (!vv_span_join_inspect(created->sql, &created->join, error)) return false;
  created->table = vv_span_join_run(created->sql, &created->join, NO_CONDITIONS, error);
  return created->table;
}

bool vv_script_create_span_join(vv_script *script, vv_error *error) {
  vv_sql *sql = script->sql;
  heading head = {0};
  take_heading(&script->rest, &head);
  if (head.may_exist && vv_sql_has_table(sql, head.name)) return true;
  const char *sides = vv_sql_peek_token(script->rest).data;
  vv_created_table *created = vv_created_new(sql, head.name);
  created->join.kind = head.kind;
  if (!take_sides(script, created->join.sides, error)) return false;
  if (script->is_built_in) {
    created->fill = fill_on_first_use;
    vv_created_offer(created);
    return true;
  }
  created->is_live_join = true;
  if (!vv_span_join_inspect(sql, &created->join, error)) {
    return vv_script_fail_with_cause(script, sides, error);
  }
  if (vv_created_publish(created) == SQLITE_OK) return true;
  vv_fail(error, "%s", sqlite3_errmsg(sql->db));
  return vv_script_fail_at(script, head.name.data, NULL, error);
}
