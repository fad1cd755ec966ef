#include "sql/lexer.h"
#include "sql/operators/created.h"
#include "sql/operators/store.h"
#include "sql/rewriting/affinity.h"
#include "sql/rewriting/groups.h"
#include "sql/rewriting/projection.h"
#include "sql/rewriting/rewrites.h"

// SQLite's parser refuses deeper nesting.
enum { MOST_SELECTS = 32, DEEPEST = 100 };

typedef struct {
  vv_sql *sql;
  vv_text written;
  vv_buffer text, scratch;  // the first is the statement as it now stands
  size_t done;              // no SELECT that ends before this offset is left to try
  bool has_changed, has_limit;
  // For one SELECT.
  vv_text with;
  bool has_windows;
  vv_projection projection;
  VV_VEC(vv_result_column) results;  // one for each column, with no expression under a star
  sqlite3_stmt *original, *probe;
  vv_table *table;
} precomputer;

// Prepares what `scratch` holds after the statement's WITH clause. That fails for a SELECT which
// depends on an outer one.
static bool prepare(precomputer *self, sqlite3_stmt **statement) {
  sqlite3_finalize(*statement);
  return vv_sql_prepare_to_check(self->sql, vv_buffer_string(&self->scratch), statement) ==
         SQLITE_OK;
}

static void begin_scratch(precomputer *self) {
  self->scratch.count = 0;
  vv_buffer_printf(&self->scratch, "%.*s ", VV_TEXT_ARGS(self->with));
}

static void end_result(precomputer *self, vv_result_column result) {
  const char *name = sqlite3_column_name(self->original, (int)self->results.count);
  vv_sql_append_alias(&self->projection.outer, name ?: "");
  // ORDER BY takes the columns of a star for aliases.
  if (!result.expression.data) result.alias = vv_text_of(name ?: "");
  vv_vec_push(&self->results, result);
  bool is_last = (int)self->results.count == sqlite3_column_count(self->original);
  vv_buffer_printf(&self->projection.outer, is_last ? " " : ",");
}

static void write_input_column(precomputer *self, unsigned column, vv_result_column result) {
  if (result.expression.data && vv_sql_is_computed(result.expression)) {
    vv_projection_mark_computed(&self->projection);
  }
  vv_buffer_printf(&self->projection.outer, " _p.c%u", column);
  end_result(self, result);
}

static void write_as_input(precomputer *self, vv_projected input, vv_result_column result) {
  unsigned first = vv_projection_input(&self->projection, input);
  for (unsigned i = 0; i < input.width; i++) write_input_column(self, first + i, result);
}

static vv_result_column split_next_result(const precomputer *self, vv_text item) {
  return vv_sql_split_alias(item, sqlite3_column_name(self->original, (int)self->results.count));
}

static bool write_star(precomputer *self, vv_text star) {
  begin_scratch(self);
  vv_buffer_printf(&self->scratch, "SELECT %.*s FROM %.*s", VV_TEXT_ARGS(star),
                   VV_TEXT_ARGS(self->projection.select.source));
  if (!prepare(self, &self->probe)) return false;
  write_as_input(self, (vv_projected){star, sqlite3_column_count(self->probe), true},
                 (vv_result_column){0});
  return true;
}

static bool write_result(precomputer *self, vv_text item) {
  if (vv_text_ends(item, "*")) return write_star(self, item);
  vv_result_column result = split_next_result(self, item);
  if (!self->has_windows) {
    write_as_input(self, (vv_projected){result.expression, 1, true}, result);
    return !vv_sql_folds_rows(self->sql->db, result.expression);
  }
  if (!vv_projection_write(&self->projection, result.expression)) return false;
  end_result(self, result);
  return true;
}

// The position of the result that the whole of an ORDER BY term stands for, or 0.
static size_t position_of(const precomputer *self, vv_text term) {
  VV_EACH (result, &self->results) {
    if (result->alias.data && vv_sql_is_word(term) && vv_sql_same_name(term, result->alias)) {
      return result - self->results.items + 1;
    }
  }
  VV_EACH (result, &self->results) {
    if (result->expression.data && vv_sql_same(term, result->expression)) {
      return result - self->results.items + 1;
    }
  }
  return 0;
}

// Inside a term an alias counts only if the source has no such column. Then it is no input either,
// and the inner SELECT fails.
static bool write_order_term(precomputer *self, vv_text term) {
  vv_text expression = vv_sql_take_until(&term, "ASC DESC NULLS");
  int64_t position;
  if (!expression.size || *expression.data == '(') return false;
  if (!vv_text_to_int(expression, &position)) {
    position = vv_sql_is_word(expression) && !vv_is_digit(*expression.data)
                   ? (int64_t)position_of(self, expression)
                   : 0;
  }
  if (position) {
    vv_buffer_printf(&self->projection.outer, "%d", (int)position);
  } else if (!self->has_windows || !vv_projection_write(&self->projection, expression)) {
    return false;
  }
  vv_buffer_printf(&self->projection.outer, " %.*s", VV_TEXT_ARGS(term));
  return true;
}

static void write_source(precomputer *self) {
  vv_buffer_printf(&self->projection.outer, "FROM %s AS _p",
                   vv_created_passing_name(self->sql).text);
}

// A table cannot look up a marked column. Any limit keeps the SELECT from being merged into a join,
// so that SQLite can index its rows.
static void write_limit(precomputer *self, vv_text limit) {
  if (!limit.data && self->projection.has_marks) limit = vv_text_of("-1");
  if (limit.data) vv_buffer_printf(&self->projection.outer, " LIMIT %.*s", VV_TEXT_ARGS(limit));
}

static bool write_outer(precomputer *self) {
  const vv_select *select = &self->projection.select;
  vv_buffer *outer = &self->projection.outer;
  vv_buffer_printf(outer,
                   self->has_windows && select->is_distinct ? "SELECT DISTINCT " : "SELECT ");
  for (vv_text rest = select->columns, item; (item = vv_sql_take_item(&rest)).size;) {
    if (!write_result(self, item)) return false;
  }
  write_source(self);
  const char *separator = " ORDER BY ";
  for (vv_text rest = select->order; rest.size; separator = ",") {
    vv_buffer_printf(outer, "%s", separator);
    if (!write_order_term(self, vv_sql_take_item(&rest))) return false;
  }
  write_limit(self, select->limit);
  return true;
}

// A column with no declared type can still have an affinity: from a CAST, or from a table.
static bool knows_affinities(precomputer *self) {
  bool has_undeclared = false;
  int column = 0;
  VV_EACH (input, &self->projection.inputs) {
    for (unsigned i = 0; i < input->width; i++, column++) {
      if (!input->is_shown || sqlite3_column_decltype(self->original, column)) continue;
      if (self->projection.compares_as_text && !vv_sql_is_computed(input->expression)) return false;
      has_undeclared = true;
    }
  }
  return !has_undeclared || !vv_sql_may_use(self->sql->db, self->written, "cast");
}

// Stores the rows of the probe, whose columns are the inputs. False also if one has lost the
// affinity that `original` declares for it.
static bool store(precomputer *self, bool is_distinct) {
  if (!knows_affinities(self)) return false;
  sqlite3_stmt *source = self->probe;
  self->probe = NULL;
  vv_error error;
  vv_storing how = {.declaring = self->original, .is_distinct = is_distinct};
  self->table = vv_store_rows(self->sql, source, how, &error);
  if (!self->table) return false;
  int column = 0;
  VV_EACH (input, &self->projection.inputs) {
    for (unsigned i = 0; i < input->width; i++, column++) {
      if (input->is_shown && sqlite3_column_decltype(self->original, column) &&
          self->table->columns[column].lacks_affinity) {
        return false;
      }
    }
  }
  return true;
}

// Prepares `scratch` as the probe, to be run, and as `original`, to tell of its columns.
static bool prepare_twice(precomputer *self) {
  if (!prepare(self, &self->original)) return false;
  sqlite3_finalize(self->probe);
  return sqlite3_prepare_v2(self->sql->db, self->scratch.items, -1, &self->probe, NULL) ==
         SQLITE_OK;
}

static bool store_inputs(precomputer *self) {
  begin_scratch(self);
  vv_buffer_printf(&self->scratch, "SELECT %s", self->projection.inputs.count ? "" : "0 ");
  VV_EACH (input, &self->projection.inputs) {
    vv_buffer_printf(&self->scratch, "%.*s%s", VV_TEXT_ARGS(input->expression),
                     input == vv_vec_last(&self->projection.inputs) ? " " : ",");
  }
  vv_buffer_printf(&self->scratch, "FROM %.*s", VV_TEXT_ARGS(self->projection.select.source));
  return prepare_twice(self) && store(self, !self->has_windows);
}

// A grouped subquery is run as a statement of its own, which can fold its rows in a hash table.
static bool precompute_groups(precomputer *self, vv_text text) {
  begin_scratch(self);
  vv_buffer_append(&self->scratch, text);
  if (!prepare_twice(self)) return false;
  sqlite3_stmt *sorting = self->probe;
  if ((self->probe = vv_group_by_hashing(sorting)) == sorting) return false;
  vv_buffer_printf(&self->projection.outer, "SELECT ");
  for (vv_text rest = self->projection.select.columns, item;
       (item = vv_sql_take_item(&rest)).size;) {
    vv_result_column result = split_next_result(self, item);
    vv_vec_push(&self->projection.inputs, (vv_projected){result.expression, 1, true});
    write_input_column(self, self->results.count, result);
  }
  write_source(self);
  write_limit(self, (vv_text){0});
  return store(self, false);
}

static bool precompute_rows(precomputer *self, vv_text text) {
  const vv_select *select = &self->projection.select;
  self->has_windows = vv_sql_mentions(select->columns, ") OVER");
  // Under a limit, SQLite can stop long before it has seen every row.
  bool may_stop_early = self->has_limit && !select->order.data;
  if (select->having.data || (!self->has_windows && (!select->is_distinct || may_stop_early)))
    return false;
  begin_scratch(self);
  vv_buffer_append(&self->scratch, text);
  if (!prepare(self, &self->original) || !write_outer(self) ||
      (self->has_windows && !self->projection.calls.count) || !store_inputs(self)) {
    return false;
  }
  if (!self->has_windows) return true;
  self->table =
      vv_compute_windows(self->table, self->projection.calls.items, self->projection.calls.count);
  return self->table;
}

// Leaves the SELECT that is to take its place in the projection. The outermost GROUP BY is folded
// as its rows are read.
static bool precompute_select(precomputer *self, vv_text text) {
  if (!vv_select_split(text, &self->projection.select)) return false;
  bool is_outermost = vv_text_end(text) == vv_text_end(vv_buffer_text(&self->text));
  if (self->projection.select.groups.data ? is_outermost || !precompute_groups(self, text)
                                          : !precompute_rows(self, text)) {
    return false;
  }
  vv_created_offer_passing(self->sql, &self->table);
  return true;
}

static void forget_select(precomputer *self) {
  sqlite3_finalize(self->original);
  sqlite3_finalize(self->probe);
  self->original = self->probe = NULL;
  vv_table_free(self->table);
  self->table = NULL;
  self->results.count = 0;
  vv_projection_free(&self->projection);
}

static bool may_gain(vv_text text) {
  return vv_sql_mentions(text, ") OVER") || vv_sql_mentions(text, "SELECT DISTINCT") ||
         vv_sql_mentions(text, "GROUP BY");
}

static bool is_candidate(vv_text text) {
  return vv_sql_is_among(vv_sql_peek_token(text), "SELECT") && may_gain(text);
}

// Inner ones come first. Absent if none is left.
static vv_text next_select(precomputer *self) {
  vv_text whole = vv_buffer_text(&self->text), main = whole;
  self->with = vv_sql_take_until(&main, "SELECT VALUES");
  const char *opened[DEEPEST];
  size_t depth = 0;
  for (vv_text rest = whole, token; (token = vv_sql_take_token(&rest)).size;) {
    if (vv_text_is(token, "(")) {
      if (depth == DEEPEST) return (vv_text){0};
      opened[depth++] = rest.data;
    } else if (vv_text_is(token, ")") && depth) {
      vv_text inner = vv_text_between(opened[--depth], token.data);
      if (token.data > whole.data + self->done && is_candidate(inner)) return inner;
    }
  }
  return self->done < whole.size && is_candidate(main) ? main : (vv_text){0};
}

static void replace_select(precomputer *self, vv_text select) {
  vv_text whole = vv_buffer_text(&self->text);
  vv_buffer *changed = &self->scratch;
  changed->count = 0;
  vv_buffer_printf(changed, "%.*s %s", VV_TEXT_ARGS(vv_text_between(whole.data, select.data)),
                   vv_buffer_string(&self->projection.outer));
  self->done = changed->count;
  vv_buffer_append(changed, vv_text_between(vv_text_end(select), vv_text_end(whole)));
  vv_buffer old = self->text;
  self->text = *changed;
  self->scratch = old;
  self->has_changed = true;
}

// An inner WITH could hide a table. A name in double quotes that stops resolving becomes a string.
// A recursion may end only by a limit further out.
static bool is_safe(const precomputer *self, vv_text text) {
  vv_text with = vv_sql_take_until(&(vv_text){text.data, text.size}, "SELECT VALUES");
  return !vv_sql_mentions(text, "(WITH") && !vv_sql_quotes_a_name(text) &&
         !(self->has_limit && vv_sql_mentions(with, "UNION")) &&
         !vv_sql_may_use(self->sql->db, text, "collate") && !vv_sql_mentions(text, "random");
}

static bool precompute_all(void *context, __attribute__((unused)) vv_error *error) {
  precomputer *self = context;
  vv_buffer_append(&self->text, self->written);
  vv_text select;
  for (unsigned tried = 0; tried < MOST_SELECTS && (select = next_select(self)).data; tried++) {
    self->done = vv_text_end(select) - self->text.items;
    if (precompute_select(self, select)) replace_select(self, select);
    forget_select(self);
  }
  return self->has_changed && vv_buffer_string(&self->text);
}

// `text` means the same as the statement.
static sqlite3_stmt *precompute_as(vv_sql *sql, sqlite3_stmt *statement, vv_text text) {
  if (!may_gain(text)) return statement;
  precomputer self = {
      .sql = sql,
      .written = text,
      .has_limit = vv_sql_mentions(text, "LIMIT"),
      .projection = {.db = sql->db, .compares_as_text = vv_sql_compares_as_text(statement)}};
  vv_error error;
  if (is_safe(&self, text) && vv_guard(precompute_all, &self, &error)) {
    statement = vv_sql_replace(statement, self.text.items);
  }
  forget_select(&self);
  vv_vec_free(&self.results);
  vv_vec_free(&self.text);
  vv_vec_free(&self.scratch);
  return statement;
}

sqlite3_stmt *vv_sql_precompute(vv_sql *sql, sqlite3_stmt *statement) {
  return precompute_as(sql, statement, vv_text_of(sqlite3_sql(statement)));
}

// The view becomes a WITH clause of the same name.
sqlite3_stmt *vv_sql_precompute_view(vv_sql *sql, sqlite3_stmt *statement, const char *view) {
  sqlite3_stmt *search;
  sqlite3_prepare_v2(
      sql->db,
      "SELECT sql FROM sqlite_master WHERE type = 'view' AND name = ? COLLATE NOCASE "
      "AND NOT EXISTS (SELECT 1 FROM sqlite_temp_master)",
      -1, &search, NULL);
  if (search) sqlite3_bind_text(search, 1, view, -1, SQLITE_STATIC);
  char *text = NULL;
  if (search && sqlite3_step(search) == SQLITE_ROW) {
    vv_text rest = vv_sql_text(sqlite3_column_value(search, 0));
    vv_sql_take(&rest, "CREATE VIEW");
    vv_text heading = vv_sql_take_until(&rest, "AS");
    vv_sql_take(&rest, "AS");
    text = sqlite3_mprintf("WITH %.*s AS (%.*s\n) %s", VV_TEXT_ARGS(heading), VV_TEXT_ARGS(rest),
                           sqlite3_sql(statement));
  }
  sqlite3_finalize(search);
  if (text) statement = precompute_as(sql, statement, vv_text_of(text));
  sqlite3_free(text);
  return statement;
}
