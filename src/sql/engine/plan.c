#include "sql/engine/plan.h"

#include "sql/engine/declare.h"
#include "sql/engine/study.h"

// Costs are in units of one row handed to SQLite.
static const double START_COST = 2, SEARCH_COST = 3, TEST_COST = 0.1, SORT_COST = 0.3;
// Guesses for what cannot be sampled.
static const double LIST_LENGTH = 10, BOUND_SHARE = 0.3, WINDOW_SHARE = 0.001, PATTERN_SHARE = 0.1;
static const double ROWS_PER_CALL = 20;

typedef struct {
  vv_table *table;
  sqlite3_index_info *request;
  vv_filter *scratch;
  vv_plan plan;
  double result_share;  // of the table's rows
  double key_share;     // the part that the best equality leaves to be tested
  double range_share;   // the same for bounds on rising columns
  uint64_t bounded_columns;
} planner;

static bool is_equality(unsigned op) {
  return op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS ||
         op == VV_CONSTRAINT_IN;
}

static bool is_bound(unsigned op) {
  return op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE ||
         op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE;
}

static bool tests_for_null(unsigned op) {
  return op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL;
}

#if VV_SQLITE_SHOWS_VALUES
static bool is_list(sqlite3_index_info *request, int term, int take) {
  return sqlite3_vtab_in(request, term, take);
}
// SQLite's own set of rows seen is no slower than a sort, and keeps the order of first sight.
static bool wants_only_distinct(sqlite3_index_info *request) {
  enum { ONLY_DISTINCT = 2 };
  return sqlite3_vtab_distinct(request) == ONLY_DISTINCT;
}
#else
#define wants_only_distinct(request) false
#define is_list(request, term, take) false
#endif

static unsigned op_of(const planner *p, int term) {
  return is_list(p->request, term, -1) ? VV_CONSTRAINT_IN : p->request->aConstraint[term].op;
}

static bool can_take(const planner *p, int term) {
  const struct sqlite3_index_constraint *constraint = &p->request->aConstraint[term];
  // The column of a LIMIT or an OFFSET means nothing.
  if (!constraint->usable || !vv_constraint_text(constraint->op) || constraint->iColumn < 0) {
    return false;
  }
  if (vv_table_is_argument(p->table, constraint->iColumn)) return false;
  const vv_column *column = &p->table->columns[constraint->iColumn];
  if (column->lacks_affinity && op_of(p, term) == VV_CONSTRAINT_IN) return false;
  return vv_filter_supports(column, constraint->op) &&
         (column->type != VV_SQL_TEXT ||
          !sqlite3_stricmp(sqlite3_vtab_collation(p->request, term), "BINARY"));
}

// Whether the other side may change from one scan to the next, as it does in a join.
static bool may_vary(const planner *p, int term) {
  unsigned op = op_of(p, term);
  return op != VV_CONSTRAINT_IN && !tests_for_null(op) && !vv_constraint_literal(p->request, term);
}

// LIKE depends on a pragma, and SQLite does not tell the collation of !=.
static bool is_exact(const planner *p, int term) {
  unsigned op = op_of(p, term);
  const vv_column *column = &p->table->columns[p->request->aConstraint[term].iColumn];
  if (tests_for_null(op) || (column->type != VV_SQL_TEXT && !column->lacks_affinity)) return true;
  sqlite3_value *literal = vv_constraint_literal(p->request, term);
  if (!literal) return false;
  bool is_text = sqlite3_value_type(literal) == SQLITE_TEXT;
  if (column->type != VV_SQL_TEXT) return !is_text;
  return is_text && op != SQLITE_INDEX_CONSTRAINT_LIKE && op != SQLITE_INDEX_CONSTRAINT_NE;
}

static double sampled_share(planner *p, unsigned column, unsigned op, sqlite3_value *literal) {
  uint32_t rows[VV_SAMPLE_SIZE], count = vv_span_sample(p->table->rows, rows), accepted = 0;
  vv_filter_set(p->scratch, p->table, column, op, literal);
  for (uint32_t i = 0; i < count; i++) accepted += vv_filter_accepts(p->scratch, rows[i]);
  return (accepted + 0.1) / (count + 0.1);
}

// A bound on the end of a row closes the span that a bound on its start opens.
static unsigned bounded_column(const vv_table *table, unsigned column) {
  if (column < table->visible_count || vv_column_is_row_number(&table->columns[column])) {
    return column;
  }
  return (unsigned)(vv_table_column(table, "ts") - table->columns);
}

static double share_of(planner *p, int term) {
  unsigned column = p->request->aConstraint[term].iColumn, op = op_of(p, term);
  sqlite3_value *literal = op == VV_CONSTRAINT_IN ? NULL : vv_constraint_literal(p->request, term);
  if (literal || tests_for_null(op)) return sampled_share(p, column, op, literal);
  if (is_equality(op)) {
    double share = vv_column_rows_per_key(p->table, column) / VV_MAX(p->table->rows.end, 1);
    return op == VV_CONSTRAINT_IN ? fmin(share * LIST_LENGTH, 0.5) : share;
  }
  if (is_bound(op)) {
    // Two bounds on one column are mostly the ends of a short span of time.
    uint64_t bit = vv_column_bit(bounded_column(p->table, column));
    bool second = p->bounded_columns & bit;
    p->bounded_columns |= bit;
    return second ? WINDOW_SHARE : BOUND_SHARE;
  }
  return op == SQLITE_INDEX_CONSTRAINT_NE ? 1 : PATTERN_SHARE;
}

static void take_term(planner *p, int term) {
  unsigned column = p->request->aConstraint[term].iColumn, op = op_of(p, term);
  p->plan.terms[p->plan.term_count].column = column;
  p->plan.terms[p->plan.term_count].op = op;
  p->request->aConstraintUsage[term].argvIndex = ++p->plan.term_count + p->plan.has_argument;
  p->request->aConstraintUsage[term].omit = is_exact(p, term);
  if (op == VV_CONSTRAINT_IN) (void)is_list(p->request, term, true);
  p->table->catalog->planned.inexact_lookups +=
      op == SQLITE_INDEX_CONSTRAINT_EQ && !is_exact(p, term);
}

static bool take_row_number(planner *p) {
  for (int term = 0; term < p->request->nConstraint; term++) {
    if (can_take(p, term) && op_of(p, term) == SQLITE_INDEX_CONSTRAINT_EQ &&
        vv_column_is_row_number(&p->table->columns[p->request->aConstraint[term].iColumn])) {
      take_term(p, term);
      return p->plan.by_row_number = true;
    }
  }
  return false;
}

static bool is_inner_loop(const planner *p) {
  for (int term = 0; term < p->request->nConstraint; term++) {
    if (can_take(p, term) && may_vary(p, term) && is_equality(op_of(p, term))) return true;
  }
  return false;
}

static void take_terms(planner *p, bool inner_loop) {
  for (int term = 0; term < p->request->nConstraint && p->plan.term_count < VV_MAX_TERMS; term++) {
    unsigned column = p->request->aConstraint[term].iColumn, op = op_of(p, term);
    // A list is read anew for each scan, which costs more than SQLite's own test of a few rows.
    if (!can_take(p, term) || (inner_loop && op == VV_CONSTRAINT_IN)) continue;
    take_term(p, term);
    double share = share_of(p, term);
    p->result_share *= share;
    if (is_equality(op)) p->key_share = fmin(p->key_share, share);
    if (is_bound(op) && vv_column_rises(p->table, bounded_column(p->table, column))) {
      p->range_share *= share;
    }
  }
}

// Scans give rows by rising number, which already is the order of any trailing keys that rise.
static void take_order(planner *p, bool may_sort) {
  const struct sqlite3_index_orderby *keys = p->request->aOrderBy;
  int count = p->request->nOrderBy;
  for (int i = 0; i < count; i++) {
    if (keys[i].iColumn < 0 || p->table->columns[keys[i].iColumn].kind == VV_CELL_OPAQUE) return;
    if (vv_column_is_row_number(&p->table->columns[keys[i].iColumn])) count = i + 1;
  }
  int falling = 0;
  while (falling < count && keys[falling].desc &&
         vv_column_rises(p->table, keys[falling].iColumn)) {
    falling++;
  }
  p->plan.backwards = count && falling == count && count <= VV_MAX_SORT_KEYS;
  while (count && !keys[count - 1].desc && vv_column_rises(p->table, keys[count - 1].iColumn)) {
    count--;
  }
  if (count > (may_sort || p->plan.backwards ? VV_MAX_SORT_KEYS : 0)) return;
  for (int i = 0; i < count; i++) {
    p->plan.keys[i].column = keys[i].iColumn;
    p->plan.keys[i].descending = keys[i].desc;
  }
  p->plan.key_count = count;
  p->request->orderByConsumed = true;
}

static void plan_scan(planner *p) {
  bool inner_loop = is_inner_loop(p);
  take_terms(p, inner_loop);
  // SQLite has no use for the order of an inner loop, but does not say that a loop is one.
  take_order(p, !inner_loop && !wants_only_distinct(p->request));

  double total = p->table->rows.end, rows = fmax(total * p->result_share, 1);
  double tested = p->plan.term_count ? total * p->key_share * p->range_share : 0;
  unsigned sorts = p->plan.backwards ? 0 : p->plan.key_count;
  p->request->estimatedRows = (int64_t)rows;
  p->request->estimatedCost = START_COST + SEARCH_COST * (p->plan.term_count > 0) +
                              tested * TEST_COST + rows * (1 + sorts * SORT_COST);
}

static bool plan_call(planner *p) {
  int term = vv_find_argument(p->request, (int)p->table->visible_count);
  if (term < 0) {
    vv_discourage_plan(p->request);
    return true;
  }
  if (!p->request->aConstraint[term].usable) return false;
  p->plan.has_argument = true;
  p->request->aConstraintUsage[term].omit = true;
  p->request->aConstraintUsage[term].argvIndex = 1;
  take_terms(p, true);
  take_order(p, false);
  p->request->estimatedRows = (int64_t)ROWS_PER_CALL;
  p->request->estimatedCost = START_COST + ROWS_PER_CALL;
  return true;
}

static bool may_read_inexact_end(vv_table *table, uint64_t used_columns) {
  unsigned last = table->column_count - 1;
  return last >= table->visible_count && used_columns & vv_column_bit(last) &&
         !strcmp(table->columns[last].name, VV_END_COLUMN) && vv_column_saturates(table, last);
}

bool vv_plan_choose(vv_table *table, sqlite3_index_info *request, vv_filter *scratch,
                    vv_plan *plan) {
  planner p = {.table = table,
               .request = request,
               .scratch = scratch,
               .plan = {.table = table, .used_columns = request->colUsed},
               .result_share = 1,
               .key_share = 1,
               .range_share = 1};
  table->catalog->planned.inexact_ends += may_read_inexact_end(table, request->colUsed);
  if (table->rows_for) {
    if (!plan_call(&p)) return false;
  } else if (take_row_number(&p)) {
    request->estimatedRows = 1;
    request->estimatedCost = START_COST;
  } else {
    plan_scan(&p);
  }
  vv_note_planned_rows(table->catalog, request->estimatedRows);
  *plan = p.plan;
  return true;
}

const char *vv_constraint_text(unsigned op) {
  static const char *const TEXTS[] = {
      [SQLITE_INDEX_CONSTRAINT_EQ] = "=",
      [SQLITE_INDEX_CONSTRAINT_NE] = "!=",
      [SQLITE_INDEX_CONSTRAINT_LT] = "<",
      [SQLITE_INDEX_CONSTRAINT_LE] = "<=",
      [SQLITE_INDEX_CONSTRAINT_GT] = ">",
      [SQLITE_INDEX_CONSTRAINT_GE] = ">=",
      [SQLITE_INDEX_CONSTRAINT_IS] = "IS",
      [SQLITE_INDEX_CONSTRAINT_ISNULL] = "ISNULL",
      [SQLITE_INDEX_CONSTRAINT_ISNOTNULL] = "NOTNULL",
      [SQLITE_INDEX_CONSTRAINT_GLOB] = "GLOB",
      [SQLITE_INDEX_CONSTRAINT_LIKE] = "LIKE",
  };
  return op == VV_CONSTRAINT_IN ? "IN" : op < VV_LENGTH(TEXTS) ? TEXTS[op] : NULL;
}

char *vv_plan_describe(const vv_plan *plan) {
  const vv_table *table = plan->table;
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendall(text, plan->by_row_number ? "row" : VV_SCAN_WORD);
  for (unsigned i = 0; i < plan->term_count; i++) {
    sqlite3_str_appendf(text, "%s %s %s", i ? "," : " where",
                        table->columns[plan->terms[i].column].name,
                        vv_constraint_text(plan->terms[i].op));
  }
  for (unsigned i = 0; i < plan->key_count; i++) {
    sqlite3_str_appendf(text, "%s %s%s",
                        i                 ? ","
                        : plan->backwards ? " backwards by"
                                          : " sorted by",
                        table->columns[plan->keys[i].column].name,
                        plan->keys[i].descending ? " DESC" : "");
  }
  return sqlite3_str_finish(text);
}
