#include "sql/rewriting/stored_select.h"

#include "sql/lexer.h"
#include "sql/operators/created.h"
#include "sql/operators/store.h"
#include "sql/rewriting/groups.h"
#include "sql/rewriting/projection.h"

typedef struct {
  const vv_surroundings *around;
  vv_text text;
  bool has_windows;
  vv_projection projection;
  VV_VEC(vv_result_column) results;  // one for each column, with no expression under a star
  vv_buffer scratch;
  sqlite3_stmt *original, *probe;
  vv_table *table;
} storer;

// Prepares what `scratch` holds after the statement's WITH clause. That fails for a SELECT which
// depends on an outer one.
static bool prepare(storer *self, sqlite3_stmt **statement) {
  sqlite3_finalize(*statement);
  return vv_sql_prepare_to_check(self->around->sql, vv_buffer_string(&self->scratch), statement) ==
         SQLITE_OK;
}

static void begin_scratch(storer *self) {
  self->scratch.count = 0;
  vv_buffer_printf(&self->scratch, "%.*s ", VV_TEXT_ARGS(self->around->with));
}

static void end_result(storer *self, vv_result_column result) {
  const char *name = sqlite3_column_name(self->original, (int)self->results.count);
  vv_sql_append_alias(&self->projection.outer, name ?: "");
  // ORDER BY takes the columns of a star for aliases.
  if (!result.expression.data) result.alias = vv_text_of(name ?: "");
  vv_vec_push(&self->results, result);
  bool is_last = (int)self->results.count == sqlite3_column_count(self->original);
  vv_buffer_printf(&self->projection.outer, is_last ? " " : ",");
}

static void write_input_column(storer *self, unsigned column, vv_result_column result) {
  if (result.expression.data && vv_sql_is_computed(result.expression)) {
    vv_projection_mark_computed(&self->projection);
  }
  vv_buffer_printf(&self->projection.outer, " _p.c%u", column);
  end_result(self, result);
}

static void write_as_input(storer *self, vv_projected input, vv_result_column result) {
  unsigned first = vv_projection_input(&self->projection, input);
  for (unsigned i = 0; i < input.width; i++) write_input_column(self, first + i, result);
}

static vv_result_column split_next_result(const storer *self, vv_text item) {
  return vv_sql_split_alias(item, sqlite3_column_name(self->original, (int)self->results.count));
}

static bool write_star(storer *self, vv_text star) {
  begin_scratch(self);
  vv_buffer_printf(&self->scratch, "SELECT %.*s FROM %.*s", VV_TEXT_ARGS(star),
                   VV_TEXT_ARGS(self->projection.select.source));
  if (!prepare(self, &self->probe)) return false;
  write_as_input(self, (vv_projected){star, sqlite3_column_count(self->probe), true},
                 (vv_result_column){0});
  return true;
}

static bool write_result(storer *self, vv_text item) {
  if (vv_text_ends(item, "*")) return write_star(self, item);
  vv_result_column result = split_next_result(self, item);
  if (!self->has_windows) {
    write_as_input(self, (vv_projected){result.expression, 1, true}, result);
    return !vv_sql_folds_rows(self->around->sql->db, result.expression);
  }
  if (!vv_projection_write(&self->projection, result.expression)) return false;
  end_result(self, result);
  return true;
}

// The position of the result that the whole of an ORDER BY term stands for, or 0.
static size_t position_of(const storer *self, vv_text term) {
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
static bool write_order_term(storer *self, vv_text term) {
  vv_text expression = vv_sql_take_sort_key(&term);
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

static void write_source(storer *self) {
  vv_buffer_printf(&self->projection.outer, "FROM %s AS _p",
                   vv_created_passing_name(self->around->sql).text);
}

// A table cannot look up a marked column. Any limit keeps the SELECT from being merged into a join,
// so that SQLite can index its rows.
static void write_limit(storer *self, vv_text limit) {
  if (!limit.data && self->projection.has_marks) limit = vv_text_of("-1");
  if (limit.data) vv_buffer_printf(&self->projection.outer, " LIMIT %.*s", VV_TEXT_ARGS(limit));
}

static bool write_outer(storer *self) {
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
static bool knows_affinities(storer *self) {
  bool has_undeclared = false;
  int column = 0;
  VV_EACH (input, &self->projection.inputs) {
    for (unsigned i = 0; i < input->width; i++, column++) {
      if (!input->is_shown || sqlite3_column_decltype(self->original, column)) continue;
      if (self->projection.compares_as_text && !vv_sql_is_computed(input->expression)) return false;
      has_undeclared = true;
    }
  }
  return !has_undeclared || !vv_sql_may_use(self->around->sql->db, self->around->statement, "cast");
}

// Stores the rows of the probe, whose columns are the inputs. False also if one has lost the
// affinity that `original` declares for it.
static bool store(storer *self, bool is_distinct) {
  if (!knows_affinities(self)) return false;
  sqlite3_stmt *source = self->probe;
  self->probe = NULL;
  vv_error error;
  vv_storing how = {.declaring = self->original, .is_distinct = is_distinct};
  self->table = vv_store_rows(self->around->sql, source, how, &error);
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
static bool prepare_twice(storer *self) {
  if (!prepare(self, &self->original)) return false;
  sqlite3_finalize(self->probe);
  return sqlite3_prepare_v2(self->around->sql->db, self->scratch.items, -1, &self->probe, NULL) ==
         SQLITE_OK;
}

static bool store_inputs(storer *self) {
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
static bool store_groups(storer *self) {
  begin_scratch(self);
  vv_buffer_append(&self->scratch, self->text);
  if (!prepare_twice(self)) return false;
  sqlite3_stmt *sorting = self->probe;
  if ((self->probe = vv_sql_fold_aggregates(self->around->sql, sorting)) == sorting) return false;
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

static bool store_rows(storer *self) {
  const vv_select *select = &self->projection.select;
  self->has_windows = vv_sql_mentions(select->columns, ") OVER");
  // Under a limit, SQLite can stop long before it has seen every row.
  bool may_stop_early = self->around->has_limit && !select->order.data;
  if (select->having.data || (!self->has_windows && (!select->is_distinct || may_stop_early))) {
    return false;
  }
  begin_scratch(self);
  vv_buffer_append(&self->scratch, self->text);
  if (!prepare(self, &self->original) || !write_outer(self) ||
      (self->has_windows && !self->projection.calls.count) || !store_inputs(self)) {
    return false;
  }
  if (!self->has_windows) return true;
  self->table =
      vv_compute_windows(self->table, self->projection.calls.items, self->projection.calls.count);
  return self->table;
}

// The outermost GROUP BY is folded as its rows are read.
static bool store_select(void *context, __attribute__((unused)) vv_error *error) {
  storer *self = context;
  if (!vv_select_split(self->text, &self->projection.select)) return false;
  bool is_stored = self->projection.select.groups.data
                       ? !self->around->is_outermost && store_groups(self)
                       : store_rows(self);
  if (is_stored) vv_created_offer_passing(self->around->sql, &self->table);
  return is_stored;
}

bool vv_store_select(const vv_surroundings *around, vv_text select, vv_buffer *replacement) {
  storer self = {
      .around = around,
      .text = select,
      .projection = {.db = around->sql->db, .compares_as_text = around->compares_as_text}};
  vv_error error;
  bool is_stored = vv_guard(store_select, &self, &error);
  vv_vec_free(replacement);
  *replacement = self.projection.outer;
  self.projection.outer = (vv_buffer){0};
  sqlite3_finalize(self.original);
  sqlite3_finalize(self.probe);
  vv_table_free(self.table);
  vv_vec_free(&self.results);
  vv_vec_free(&self.scratch);
  vv_projection_free(&self.projection);
  return is_stored;
}
