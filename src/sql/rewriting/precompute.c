// Finds the SELECTs of a statement that are worth working out first, and puts in their tables.
#include "sql/lexer.h"
#include "sql/rewriting/affinity.h"
#include "sql/rewriting/edit.h"
#include "sql/rewriting/operands.h"
#include "sql/rewriting/rewrites.h"
#include "sql/rewriting/select.h"
#include "sql/rewriting/stored_select.h"

enum { MOST_SELECTS = 32 };
// SQLite's parser refuses deeper nesting.
enum { DEEPEST = 100 };

typedef struct {
  vv_surroundings around;
  vv_buffer text;  // the statement as it now stands
  vv_buffer replacement, scratch;
  size_t done;  // no SELECT that ends before this offset is left to try
  bool has_changed;
} precomputer;

static bool may_gain(vv_text text) {
  return vv_sql_mentions(text, ") OVER") || vv_sql_mentions(text, "SELECT DISTINCT") ||
         vv_sql_mentions(text, "GROUP BY") || vv_sql_mentions(text, "SELECT _intervals(") ||
         vv_sql_mentions(text, "SELECT _samples(");
}

static bool is_candidate(vv_text text) {
  return vv_sql_is_among(vv_sql_peek_token(text), "SELECT") && may_gain(text);
}

// Inner ones come first. Absent if none is left.
static vv_text next_select(precomputer *self) {
  vv_text whole = vv_buffer_text(&self->text), main = whole;
  self->around.with = vv_sql_take_until(&main, "SELECT VALUES");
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
                   vv_buffer_string(&self->replacement));
  self->done = changed->count;
  vv_buffer_append(changed, vv_text_between(vv_text_end(select), vv_text_end(whole)));
  vv_buffer old = self->text;
  self->text = *changed;
  self->scratch = old;
  self->has_changed = true;
}

// An inner WITH could hide a table. A name in double quotes that stops resolving becomes a string.
// A recursion may end only by a limit further out.
static bool is_safe(sqlite3 *db, vv_text text) {
  vv_text main = text, with = vv_sql_take_until(&main, "SELECT VALUES");
  return !vv_sql_mentions(text, "(WITH") && !vv_sql_quotes_a_name(text) &&
         !(vv_sql_mentions(text, "LIMIT") && vv_sql_mentions(with, "UNION")) &&
         !vv_sql_may_use(db, text, "collate") && !vv_sql_mentions(text, "random") &&
         !vv_sql_mentions(text, "randomblob");
}

static bool precompute_all(void *context, __attribute__((unused)) vv_error *error) {
  precomputer *self = context;
  vv_buffer_append(&self->text, self->around.statement);
  vv_text select;
  for (unsigned tried = 0; tried < MOST_SELECTS && (select = next_select(self)).data; tried++) {
    self->done = vv_text_end(select) - self->text.items;
    self->around.is_outermost = self->done == self->text.count;
    bool is_replaced = vv_gathers_operand(select)
                           ? vv_gather_in_runs(&self->around, select, &self->replacement)
                           : vv_store_select(&self->around, select, &self->replacement);
    if (is_replaced) replace_select(self, select);
  }
  return self->has_changed && vv_buffer_string(&self->text);
}

// `text` means the same as the statement.
static sqlite3_stmt *precompute_as(vv_sql *sql, sqlite3_stmt *statement, vv_text text) {
  if (!may_gain(text) || !is_safe(sql->db, text)) return statement;
  precomputer self = {.around = {.sql = sql,
                                 .statement = text,
                                 .has_limit = vv_sql_mentions(text, "LIMIT"),
                                 .compares_as_text = vv_sql_compares_as_text(statement)}};
  vv_error error;
  if (vv_guard(precompute_all, &self, &error)) {
    statement = vv_sql_replace(statement, self.text.items);
  }
  vv_vec_free(&self.replacement);
  vv_vec_free(&self.text);
  vv_vec_free(&self.scratch);
  return statement;
}

sqlite3_stmt *vv_sql_precompute(vv_sql *sql, sqlite3_stmt *statement) {
  return precompute_as(sql, statement, vv_text_of(sqlite3_sql(statement)));
}

// The view becomes a WITH clause of the same name.
sqlite3_stmt *vv_sql_precompute_view(vv_sql *sql, sqlite3_stmt *statement, const char *view) {
  sqlite3_stmt *search = vv_sql_prepare_search(
      sql->db,
      "SELECT sql FROM sqlite_master WHERE type = 'view' AND name = ? COLLATE NOCASE "
      "AND NOT EXISTS (SELECT 1 FROM sqlite_temp_master)",
      vv_text_of(view));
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
