#include "sql/operators/span_join.h"

#include "sql/engine/plan.h"
#include "sql/engine/study.h"
#include "sql/operators/span_merge.h"
#include "sql/operators/store.h"
#include "sql/rewriting/rewrites.h"

// The first columns of each input, and of the result. An input always has all three.
enum { TS, DUR, PARTITION, FIRST_OTHER_INPUT };

static const char *partition_of(const vv_span_join *join) {
  return join->sides[0].partition ?: join->sides[1].partition;
}

static unsigned first_other_result(const vv_span_join *join) {
  return partition_of(join) ? FIRST_OTHER_INPUT : PARTITION;
}

static bool is_padded(const vv_span_join *join, unsigned side) {
  return join->kind == VV_SPAN_OUTER || (join->kind == VV_SPAN_LEFT && side == 1);
}

static bool is_named(const char *name, const char *wanted) {
  return wanted && !sqlite3_stricmp(name, wanted);
}

typedef struct {
  vv_sql *sql;
  vv_span_join *join;
  unsigned side;
  sqlite3_stmt *statement;
} inspection;

static bool add_column(inspection *self, int index, vv_error *error) {
  const char *name = sqlite3_column_name(self->statement, index);
  if (!name) vv_out_of_memory();
  bool is_taken = is_named(name, partition_of(self->join));
  VV_EACH (column, &self->join->columns) is_taken |= is_named(name, column->name);
  if (is_taken) return vv_fail(error, "both tables have a column %s; rename one in a view", name);
  vv_span_column added = {.side = self->side, .name = vv_sql_keep(self->sql, vv_text_of(name))};
  added.has_type = vv_declared_type(sqlite3_column_decltype(self->statement, index), &added.type);
  vv_vec_push(&self->join->columns, added);
  return true;
}

static bool inspect_side(void *context, vv_error *error) {
  inspection *self = context;
  vv_span_side *side = &self->join->sides[self->side];
  char *select = sqlite3_mprintf("SELECT * FROM %s", side->source);
  if (!select) vv_out_of_memory();
  int status = vv_sql_prepare_to_check(self->sql, select, &self->statement);
  sqlite3_free(select);
  if (status != SQLITE_OK) return vv_fail(error, "%s", sqlite3_errmsg(self->sql->db));
  bool has_ts = false, lacks_partition = side->partition;
  for (int i = 0; i < sqlite3_column_count(self->statement); i++) {
    const char *name = sqlite3_column_name(self->statement, i);
    if (is_named(name, "ts")) {
      has_ts = true;
    } else if (is_named(name, "dur")) {
      side->has_dur = true;
    } else if (is_named(name, side->partition)) {
      lacks_partition = false;
    } else if (!add_column(self, i, error)) {
      return false;
    }
  }
  if (!has_ts) return vv_fail(error, "%s has no column ts", side->source);
  return !lacks_partition ||
         vv_fail(error, "%s has no column %s to partition by", side->source, side->partition);
}

bool vv_span_join_inspect(vv_sql *sql, vv_span_join *join, vv_error *error) {
  join->columns.count = 0;
  for (unsigned side = 0; side < 2; side++) {
    inspection self = {sql, join, side, NULL};
    bool succeeded = vv_guard(inspect_side, &self, error);
    sqlite3_finalize(self.statement);
    if (!succeeded) return false;
  }
  return join->sides[0].has_dur || join->sides[1].has_dur ||
         vv_fail(error, "neither table has a column dur");
}

sqlite3_str *vv_span_join_schema(sqlite3 *db, const vv_span_join *join) {
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendall(text, "CREATE TABLE x(ts INTEGER, dur INTEGER");
  if (partition_of(join)) sqlite3_str_appendf(text, ",\"%w\" INTEGER", partition_of(join));
  VV_EACH (column, &join->columns) {
    sqlite3_str_appendf(text, ",\"%w\" %s", column->name,
                        column->has_type ? vv_type_name(column->type) : "");
  }
  sqlite3_str_appendall(text, "," VV_END_COLUMN " HIDDEN BLOB)");
  return text;
}

// The name of the result's column in the source of one side. NULL also if the two might compare
// with a literal of this type differently, by their affinities.
static const char *source_name(const vv_span_join *join, unsigned side, int column, int type) {
  if (column == PARTITION && partition_of(join)) {
    return type == SQLITE_INTEGER ? join->sides[side].partition : NULL;
  }
  size_t index = (size_t)column - first_other_result(join);
  if (index >= join->columns.count) return NULL;
  const vv_span_column *other = &join->columns.items[index];
  bool is_alike = other->has_type && (other->type == VV_SQL_TEXT) == (type == SQLITE_TEXT);
  return other->side == side && is_alike ? other->name : NULL;
}

// Leaving out a row of a padded side would add a gap.
void vv_span_join_conditions(const vv_span_join *join, sqlite3_index_info *request,
                             vv_buffer conditions[2]) {
  for (int term = 0; term < request->nConstraint; term++) {
    const struct sqlite3_index_constraint *constraint = &request->aConstraint[term];
    const char *op = vv_constraint_text(constraint->op);
    sqlite3_value *value = vv_constraint_literal(request, term);
    int type = value ? sqlite3_value_type(value) : SQLITE_NULL;
    if (!constraint->usable || !op || (type != SQLITE_INTEGER && type != SQLITE_TEXT)) continue;
    // SQLite does not tell the collation of !=.
    bool is_unequal = constraint->op == SQLITE_INDEX_CONSTRAINT_NE;
    if (type == SQLITE_TEXT && is_unequal) continue;
    for (unsigned side = 0; side < 2; side++) {
      const char *name = source_name(join, side, constraint->iColumn, type);
      if (!name || is_padded(join, side)) continue;
      vv_sql_append_formatted(&conditions[side], sqlite3_mprintf(" AND \"%w\" %s ", name, op));
      vv_sql_append_formatted(&conditions[side],
                              type == SQLITE_INTEGER
                                  ? sqlite3_mprintf("%lld", sqlite3_value_int64(value))
                                  : sqlite3_mprintf("%Q COLLATE \"%w\"", sqlite3_value_text(value),
                                                    sqlite3_vtab_collation(request, term)));
    }
  }
}

typedef struct {
  vv_sql *sql;
  const vv_span_join *join;
  const char *const *conditions;
  vv_table *result;
  vv_buffer select;
  vv_row_list orders[2];
  vv_span_list lists[2];
  vv_span_pairs pairs;
} joiner;

// Where a side lacks `dur` or a partition, `ts` keeps its place.
static bool load_side(joiner *self, unsigned index, const char *times, vv_error *error) {
  const vv_span_side *side = &self->join->sides[index];
  self->select.count = 0;
  vv_sql_append_formatted(&self->select, sqlite3_mprintf(times, side->has_dur ? "dur" : "ts"));
  vv_sql_append_formatted(&self->select, sqlite3_mprintf(",_side.\"%w\"", side->partition ?: "ts"));
  VV_EACH (column, &self->join->columns) {
    if (column->side != index) continue;
    vv_sql_append_formatted(&self->select, sqlite3_mprintf(",_side.\"%w\"", column->name));
  }
  vv_buffer_printf(&self->select, " FROM %s AS _side WHERE 1%s", side->source,
                   self->conditions[index]);
  vv_table_free(self->result->inputs[index]);
  self->result->inputs[index] = NULL;
  sqlite3_stmt *select;
  if (sqlite3_prepare_v2(self->sql->db, vv_buffer_string(&self->select), -1, &select, NULL)) {
    return vv_fail(error, "%s", sqlite3_errmsg(self->sql->db));
  }
  if (!*self->conditions[index]) select = vv_sql_precompute_view(self->sql, select, side->source);
  self->result->inputs[index] = vv_store_rows(self->sql, select, (vv_storing){0}, error);
  return self->result->inputs[index];
}

static bool load(joiner *self, unsigned side, vv_error *error) {
  if (!load_side(self, side, "SELECT ts, %s", error)) return false;
  const vv_column *columns = self->result->inputs[side]->columns;
  if (!(vv_column_holds_integers(&columns[TS]) && vv_column_holds_integers(&columns[DUR])) &&
      !load_side(self, side,
                 "SELECT max(CAST(ts AS INT), -9223372036854775807),"
                 "max(CAST(%s AS INT), -9223372036854775807)",
                 error)) {
    return false;
  }
  const char *partition = self->join->sides[side].partition;
  return !partition || vv_column_holds_integers(&self->result->inputs[side]->columns[PARTITION]) ||
         vv_fail(error, "the partition %s must hold integers; hash() makes them of text",
                 partition);
}

static void sort_side(joiner *self, unsigned side) {
  vv_table *input = self->result->inputs[side];
  vv_span_list *list = &self->lists[side];
  vv_row_list *order = &self->orders[side];
  *list = (vv_span_list){
      .ts = &input->columns[TS],
      .dur = self->join->sides[side].has_dur ? &input->columns[DUR] : NULL,
      .partition = self->join->sides[side].partition ? &input->columns[PARTITION] : NULL,
      .is_padded = is_padded(self->join, side)};
  vv_row_list_reserve(order, input->row_limit);
  for (uint32_t row = 0; row < input->row_limit; row++) {
    int64_t key;
    order->rows[order->count] = row;
    order->count += !list->partition || vv_column_read(list->partition, row, &key);
  }
  if (!vv_column_rises(input, TS)) vv_row_list_sort(order, list->ts, NULL, false);
  if (list->partition) vv_row_list_sort(order, list->partition, NULL, false);
  list->rows = (vv_span){order->rows, 0, order->count};
}

static void add_numbers(vv_table *result, const char *name, int64_t **numbers) {
  const int64_t *kept = vv_table_adopt(result, numbers);
  vv_table_add(result, name, VV_INTEGERS(INT64, VV_ARRAY(kept)));
}

static void describe_result(joiner *self) {
  vv_table *result = self->result;
  vv_table_set_rows(result, self->pairs.count);
  add_numbers(result, "ts", &self->pairs.ts);
  add_numbers(result, "dur", &self->pairs.dur);
  if (partition_of(self->join)) {
    add_numbers(result, partition_of(self->join), &self->pairs.partition);
  }
  const uint32_t *rows[2];
  for (unsigned side = 0; side < 2; side++) {
    rows[side] = vv_table_adopt(result, &self->pairs.rows[side]);
  }
  unsigned next[2] = {FIRST_OTHER_INPUT, FIRST_OTHER_INPUT};
  VV_EACH (other, &self->join->columns) {
    vv_column link = VV_INTEGERS(ID, VV_ARRAY(rows[other->side]));
    vv_column column =
        vv_column_through(&link, &result->inputs[other->side]->columns[next[other->side]++]);
    column.lacks_affinity |= !other->has_type;
    vv_table_add(result, other->name, column);
  }
  vv_table_finish(result);
}

static bool run(void *context, vv_error *error) {
  joiner *self = context;
  self->result = vv_alloc(1, sizeof *self->result);
  vv_table_init(self->result, &self->sql->catalog, FIRST_OTHER_INPUT + self->join->columns.count);
  for (unsigned side = 0; side < 2; side++) {
    if (!load(self, side, error)) return false;
    sort_side(self, side);
  }
  if (!vv_merge_spans(self->lists, &self->sql->catalog.is_interrupted, &self->pairs, error)) {
    return false;
  }
  describe_result(self);
  return true;
}

vv_table *vv_span_join_run(vv_sql *sql, const vv_span_join *join, const char *const conditions[2],
                           vv_error *error) {
  joiner self = {.sql = sql, .join = join, .conditions = conditions};
  bool is_joined = vv_guard(run, &self, error);
  vv_vec_free(&self.select);
  vv_row_list_free(&self.orders[0]);
  vv_row_list_free(&self.orders[1]);
  vv_span_pairs_free(&self.pairs);
  if (!is_joined) vv_table_free(self.result);
  return is_joined ? self.result : NULL;
}
