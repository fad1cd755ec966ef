#include "sql/rewriting/groups.h"

#include "base/buffer.h"
#include "sql/lexer.h"
#include "sql/program.h"
#include "sql/rewriting/expression.h"
#include "sql/rewriting/partials.h"
#include "sql/rewriting/select.h"

typedef struct {
  vv_sql *sql;
  sqlite3 *db;
  sqlite3_stmt *original, *rewritten;
  vv_select select;
  VV_VEC(vv_result_column) results;
  vv_partials partials;
  vv_text inputs[VV_MAX_PARTIAL_COLUMNS];  // the expressions that they fold
  unsigned key_count;
  bool has_extreme, has_loose_column;  // together, they pick the row that has the extreme
  vv_expression_writer writer;
  bool has_column;  // in the current expression
  vv_buffer outer, scratch;
} rewriter;

static void append(vv_buffer *text, const char *string) {
  vv_buffer_append(text, vv_text_of(string));
}

// Selects the expressions from the statement's own source; NULL if SQLite refuses.
static sqlite3_stmt *prepare_over_source(rewriter *self, const vv_text *expressions, size_t count) {
  self->scratch.count = 0;
  vv_buffer_append(&self->scratch, self->select.with);
  for (size_t i = 0; i < count; i++) {
    vv_buffer_printf(&self->scratch, "%s(%.*s)", i ? "," : " SELECT ",
                     VV_TEXT_ARGS(expressions[i]));
  }
  vv_buffer_printf(&self->scratch, " FROM %.*s", VV_TEXT_ARGS(self->select.source));
  sqlite3_stmt *statement;
  sqlite3_prepare_v2(self->db, vv_buffer_string(&self->scratch), -1, &statement, NULL);
  return statement;
}

static bool sorts_to_group(rewriter *self) {
  enum { PLAN_PARENT = 1, PLAN_DETAIL = 3 };
  vv_buffer_printf(&self->scratch, "EXPLAIN QUERY PLAN %s", sqlite3_sql(self->original));
  sqlite3_stmt *plan;
  sqlite3_prepare_v2(self->db, vv_buffer_string(&self->scratch), -1, &plan, NULL);
  bool sorts = false;
  while (plan && sqlite3_step(plan) == SQLITE_ROW) {
    const char *step = (const char *)sqlite3_column_text(plan, PLAN_DETAIL);
    sorts |= !sqlite3_column_int(plan, PLAN_PARENT) && step &&
             !strcmp(step, "USE TEMP B-TREE FOR GROUP BY");
  }
  sqlite3_finalize(plan);
  return sorts;
}

static bool read_results(rewriter *self) {
  for (vv_text rest = self->select.columns, item; (item = vv_sql_take_item(&rest)).size;) {
    if (vv_text_ends(item, "*")) return false;
    const char *name = sqlite3_column_name(self->original, (int)self->results.count);
    vv_vec_push(&self->results, vv_sql_split_alias(item, name));
  }
  return true;
}

static const vv_result_column *with_alias(const rewriter *self, vv_text name) {
  VV_EACH (result, &self->results) {
    if (result->alias.data && vv_sql_names(name, result->alias) && *name.data != '\'') {
      return result;
    }
  }
  return NULL;
}

// Outside the result columns a name can be an alias, unless the source has such a column.
static vv_text resolve_alias(rewriter *self, vv_text name) {
  const vv_result_column *result = with_alias(self, name);
  if (!result) return name;
  sqlite3_stmt *probe = prepare_over_source(self, &name, 1);
  sqlite3_finalize(probe);
  return probe ? name : result->expression;
}

// In double quotes, a name that stops resolving would silently become a string.
static bool quotes_an_alias(const rewriter *self) {
  for (vv_text rest = vv_text_of(sqlite3_sql(self->original)), token;
       (token = vv_sql_take_token(&rest)).size;) {
    bool is_after_results = token.data >= self->select.source.data;
    if (is_after_results && *token.data == '"' && with_alias(self, token)) return true;
  }
  return false;
}

// Writes the column of the partials that holds this fold.
static bool write_input(rewriter *self, vv_fold fold, vv_text expression) {
  unsigned column = 0;
  while (column < self->partials.count &&
         !(self->partials.folds[column] == fold && vv_sql_same(self->inputs[column], expression))) {
    column++;
  }
  if (column == VV_MAX_PARTIAL_COLUMNS) return false;
  self->partials.count = VV_MAX(self->partials.count, column + 1);
  self->partials.folds[column] = fold;
  self->inputs[column] = expression;
  vv_buffer_printf(&self->outer, " _partials.c%u ", column);
  return true;
}

static bool is_key(const rewriter *self, vv_text expression) {
  for (unsigned key = 0; key < self->key_count; key++) {
    if (vv_sql_same(self->inputs[key], expression)) return true;
  }
  return false;
}

static bool read_keys(rewriter *self) {
  for (vv_text rest = self->select.groups, key;
       rest.size && (key = vv_sql_take_item(&rest)).size;) {
    int64_t position;
    if (vv_text_to_int(key, &position) && (uint64_t)position - 1 < self->results.count) {
      key = self->results.items[position - 1].expression;
    } else if (!vv_sql_is_word(vv_sql_peek_token(key)) || vv_is_digit(*key.data)) {
      return false;  // (1) and 0x1 are positions too
    } else {
      key = resolve_alias(self, key);
    }
    if (!write_input(self, VV_FOLD_KEY, key)) return false;
  }
  self->key_count = self->partials.count;
  self->outer.count = 0;
  return true;
}

static bool write_merge(rewriter *self, const char *function, vv_fold fold, vv_text argument) {
  self->has_extreme |= fold == VV_FOLD_MIN || fold == VV_FOLD_MAX;
  vv_buffer_printf(&self->outer, "%s(", function);
  bool fits = write_input(self, fold, argument);
  append(&self->outer, ")");
  return fits;
}

static bool write_aggregate(rewriter *self, vv_text name, vv_text argument) {
  if (vv_sql_is_among(vv_sql_peek_token(argument), "DISTINCT ALL")) return false;
  if (vv_sql_is_among(name, "count")) {
    bool counts_rows = !argument.size || vv_text_is(argument, "*");
    bool fits =
        write_merge(self, "ifnull(sum", VV_FOLD_COUNT, counts_rows ? vv_text_of("1") : argument);
    append(&self->outer, ",0)");
    return fits;
  }
  if (vv_sql_is_among(name, "sum")) return write_merge(self, "sum", VV_FOLD_SUM, argument);
  if (vv_sql_is_among(name, "total")) return write_merge(self, "total", VV_FOLD_TOTAL, argument);
  if (vv_sql_is_among(name, "min")) return write_merge(self, "min", VV_FOLD_MIN, argument);
  if (vv_sql_is_among(name, "max")) return write_merge(self, "max", VV_FOLD_MAX, argument);
  bool fits = vv_sql_is_among(name, "avg") &&
              write_merge(self, "(total", VV_FOLD_TOTAL, argument) &&
              write_merge(self, "/ sum", VV_FOLD_COUNT, argument);
  append(&self->outer, ")");
  return fits;
}

// A call of a scalar function leaves its arguments in `rest`.
static bool write_call(void *context, vv_text name, vv_text *rest) {
  rewriter *self = context;
  vv_text after = *rest, list = vv_sql_inside(vv_sql_take_unit(&after));
  if (!vv_sql_is_aggregate(self->db, name, list)) {
    vv_buffer_append(&self->outer, name);
    return true;
  }
  *rest = after;
  return write_aggregate(self, name, vv_sql_take_item(&list));
}

static bool write_column(void *context, vv_text name) {
  rewriter *self = context;
  self->has_column = true;
  self->has_loose_column |= !is_key(self, name);
  return write_input(self, is_key(self, name) ? VV_FOLD_KEY : VV_FOLD_FIRST, name);
}

static bool write_column_or_alias(void *context, vv_text name) {
  rewriter *self = context;
  vv_text meant = resolve_alias(self, name);
  if (meant.data == name.data) return write_column(self, name);
  append(&self->outer, "(");
  self->writer.write_column = write_column;
  bool is_written = vv_write_expression(&self->writer, meant);
  self->writer.write_column = write_column_or_alias;
  append(&self->outer, ")");
  return is_written;
}

// Partials have no affinity, so a comparison could treat one of their columns otherwise.
static bool write_expression(rewriter *self, vv_text expression) {
  bool is_position = vv_is_digit(*expression.data);
  if (!is_position && is_key(self, expression)) return write_input(self, VV_FOLD_KEY, expression);
  self->has_column = self->writer.has_comparison = false;
  return vv_write_expression(&self->writer, expression) &&
         !(self->has_column && self->writer.has_comparison);
}

static bool write_results(rewriter *self) {
  append(&self->outer, self->select.is_distinct ? "SELECT DISTINCT " : "SELECT ");
  for (size_t i = 0; i < self->results.count; i++) {
    if (!write_expression(self, self->results.items[i].expression)) return false;
    vv_sql_append_alias(&self->outer, sqlite3_column_name(self->original, (int)i) ?: "");
    if (i + 1 < self->results.count) append(&self->outer, ",");
  }
  return true;
}

// An alias that makes up the whole term hides a column of the source.
static bool write_order_term(rewriter *self, vv_text term) {
  vv_text expression = vv_sql_take_sort_key(&term);
  if (!expression.size || *expression.data == '(') return false;
  const vv_result_column *result = with_alias(self, expression);
  if (result) {
    vv_buffer_printf(&self->outer, "%td", result - self->results.items + 1);
  } else if (!write_expression(self, expression)) {
    return false;
  }
  vv_buffer_append(&self->outer, term);
  return true;
}

// The outer statement lacks the WITH clause, so its limit can read no table.
static bool write_limit(rewriter *self, vv_text limit) {
  if (limit.data) vv_buffer_printf(&self->outer, " LIMIT %.*s", VV_TEXT_ARGS(limit));
  return !limit.data || (!vv_sql_mentions(limit, "SELECT") && !vv_sql_mentions(limit, "IN"));
}

static bool write_outer(rewriter *self) {
  const vv_select *select = &self->select;
  self->writer = (vv_expression_writer){&self->outer, self, write_call, write_column, false};
  if (!write_results(self)) return false;
  append(&self->outer, " FROM " VV_PARTIALS_TABLE);
  for (unsigned key = 0; key < self->key_count; key++) {
    append(&self->outer, key ? "," : " GROUP BY ");
    write_input(self, VV_FOLD_KEY, self->inputs[key]);
  }
  self->writer.write_column = write_column_or_alias;
  if (select->having.data) {
    append(&self->outer, " HAVING ");
    if (!write_expression(self, select->having)) return false;
  }
  const char *separator = " ORDER BY ";
  for (vv_text rest = select->order; rest.size; separator = ",") {
    append(&self->outer, separator);
    if (!write_order_term(self, vv_sql_take_item(&rest))) return false;
  }
  return write_limit(self, select->limit) && !(self->has_extreme && self->has_loose_column);
}

static bool may_gain(rewriter *self) {
  if (self->select.groups.size) return sorts_to_group(self);
  return self->sql->catalog.most_planned_rows >= self->sql->least_rows_to_fold &&
         vv_sql_folds_rows(self->db, self->select.columns);
}

static bool folds_text(const vv_partials *partials) {
  for (unsigned i = 0; i < partials->count; i++) {
    const char *type = sqlite3_column_decltype(partials->source, (int)i);
    if (partials->folds[i] != VV_FOLD_COUNT && type && !sqlite3_stricmp(type, "TEXT")) return true;
  }
  return false;
}

// Without groups, all the gain is in reading runs of numbers. For one extreme, SQLite may need only
// one row.
static bool gains(const rewriter *self) {
  const vv_partials *partials = &self->partials;
  bool is_one_extreme = partials->count == 1 && self->has_extreme;
  vv_plain_loop loop;
  return self->key_count ||
         (!is_one_extreme && !folds_text(partials) && vv_find_plain_loop(partials->source, &loop));
}

static bool rewrite(void *context, __attribute__((unused)) vv_error *error) {
  rewriter *self = context;
  if (!may_gain(self) || !read_results(self) || quotes_an_alias(self) || !read_keys(self) ||
      !write_outer(self) ||
      vv_sql_may_use(self->db, vv_text_of(sqlite3_sql(self->original)), "collate")) {
    return false;
  }
  self->partials.source = prepare_over_source(self, self->inputs, self->partials.count);
  if (!self->partials.source || !gains(self)) return false;
  sqlite3_prepare_v2(self->db, vv_buffer_string(&self->outer), -1, &self->rewritten, NULL);
  return self->rewritten && vv_partials_bind(self->rewritten, &self->partials);
}

sqlite3_stmt *vv_sql_fold_aggregates(vv_sql *sql, sqlite3_stmt *statement) {
  rewriter self = {
      .sql = sql, .db = sql->db, .original = statement, .partials.catalog = &sql->catalog};
  if (!vv_select_split(vv_text_of(sqlite3_sql(statement)), &self.select) ||
      self.select.windows.data) {
    return statement;
  }
  vv_error error;
  bool is_rewritten = vv_guard(rewrite, &self, &error);
  sqlite3_finalize(is_rewritten ? statement : self.rewritten);
  sqlite3_finalize(self.partials.source);
  vv_vec_free(&self.results);
  vv_vec_free(&self.outer);
  vv_vec_free(&self.scratch);
  return is_rewritten ? self.rewritten : statement;
}
