// CREATE PERFETTO {TABLE | VIEW} name [(column TYPE, ...)] AS SELECT ...
#include "sql/dialect/parts.h"
#include "sql/dialect/statements.h"
#include "sql/operators/created.h"
#include "sql/rewriting/rewrites.h"

typedef struct {
  vv_script *script;
  vv_created_table *created;  // NULL for a view
  bool may_replace;
  vv_text name, select;
  vv_fields schema;  // empty if there is none
  sqlite3_stmt *statement;
} definition;

static bool parse(definition *self, vv_error *error) {
  vv_script *script = self->script;
  if (!vv_take_name(script, "a name", &self->name, error)) return false;
  bool has_schema = vv_sql_begins(script->rest, "(");
  return (!has_schema || vv_take_fields(script, &self->schema, error)) &&
         vv_take_body(script, &self->select, error);
}

static vv_text column_name(const definition *self, int column) {
  return vv_text_of(sqlite3_column_name(self->statement, column) ?: "");
}

// The first with this name, or -1.
static int find_column(const definition *self, vv_text name) {
  for (int i = 0; i < sqlite3_column_count(self->statement); i++) {
    if (vv_sql_same_name(column_name(self, i), name)) return i;
  }
  return -1;
}

// NULL if the schema lacks it.
static const vv_field *find_field(const definition *self, vv_text name) {
  for (size_t i = 0; i < self->schema.count; i++) {
    if (vv_sql_same_name(self->schema.items[i].name, name)) return &self->schema.items[i];
  }
  return NULL;
}

// A schema goes by name, so its order is free.
static bool check_columns(const definition *self, vv_error *error) {
  for (size_t i = 0; i < self->schema.count; i++) {
    vv_text name = self->schema.items[i].name;
    if (find_column(self, name) >= 0) continue;
    vv_fail(error, "the SELECT has no column %.*s", VV_TEXT_ARGS(name));
    return vv_script_fail_at(self->script, name.data, "AS gives a column its name", error);
  }
  for (int i = 0; i < sqlite3_column_count(self->statement); i++) {
    vv_text name = column_name(self, i);
    // SQLite numbers those of a view.
    if ((self->created || self->schema.count) && find_column(self, name) != i) {
      vv_fail(error, "two columns are named %.*s", VV_TEXT_ARGS(name));
    } else if (self->schema.count && !find_field(self, name)) {
      vv_fail(error, "the schema lacks the column %.*s", VV_TEXT_ARGS(name));
    } else {
      continue;
    }
    return vv_script_fail_at(self->script, self->select.data, NULL, error);
  }
  return true;
}

// `status` is that of preparing the SELECT.
static bool check_select(const definition *self, int status, vv_error *error) {
  if (status != SQLITE_OK) return vv_script_fail_in_sqlite(self->script, self->select.data, error);
  if (vv_sql_is_among(vv_sql_peek_token(self->select), "SELECT WITH VALUES") &&
      sqlite3_stmt_readonly(self->statement)) {
    return check_columns(self, error);
  }
  vv_fail(error, "expected a SELECT");
  return vv_script_fail_at(self->script, self->select.data, NULL, error);
}

static bool fail_at_name(const definition *self, vv_error *error) {
  vv_fail(error, "%s", sqlite3_errmsg(self->script->sql->db));
  return vv_script_fail_at(self->script, self->name.data, NULL, error);
}

static bool check_name(const definition *self, vv_error *error) {
  return self->may_replace || !vv_sql_has_table(self->script->sql, self->name) ||
         vv_fail_as_taken(self->script, "table or view", self->name, error);
}

// A view can replace a table, and a table a view.
static bool make_room(const definition *self, vv_error *error) {
  static const char DROP[] = "DROP %s IF EXISTS \"%.*w\"";
  vv_sql *sql = self->script->sql;
  return !self->may_replace || vv_sql_withdraw(sql, self->name) ||
         vv_sql_run(sql, DROP, "VIEW", VV_TEXT_ARGS(self->name)) == SQLITE_OK ||
         vv_sql_run(sql, DROP, "TABLE", VV_TEXT_ARGS(self->name)) == SQLITE_OK ||
         fail_at_name(self, error);
}

static bool create_view(void *context, vv_error *error) {
  definition *self = context;
  vv_sql *sql = self->script->sql;
  if (!parse(self, error)) return false;
  if (self->script->is_built_in && vv_sql_has_table(sql, self->name)) return true;
  if (!self->script->is_built_in &&
      !(check_name(self, error) &&
        check_select(self, vv_sql_prepare_to_check(sql, self->select.data, &self->statement),
                     error))) {
    return false;
  }
  return make_room(self, error) &&
         (vv_sql_run(sql, "CREATE VIEW \"%.*w\" AS %s", VV_TEXT_ARGS(self->name),
                     self->select.data) == SQLITE_OK ||
          fail_at_name(self, error));
}

static vv_table *build(definition *self, vv_error *error) {
  vv_sql *sql = self->script->sql;
  int count = sqlite3_column_count(self->statement);
  vv_keeping *keepings = vv_arena_alloc(&sql->memory, count * sizeof *keepings);
  for (int i = 0; i < count; i++) {
    const vv_field *field = find_field(self, column_name(self, i));
    keepings[i] = field ? field->keeping : VV_KEEP_ANY;
  }
  sqlite3_stmt *statement = vv_sql_rewrite(sql, self->statement);
  self->statement = NULL;
  return vv_store_rows(sql, statement, (vv_storing){.keepings = keepings}, error);
}

static bool prepare_and_build(void *context, vv_error *error) {
  definition *self = context;
  vv_sql *sql = self->script->sql;
  int status = sqlite3_prepare_v2(sql->db, self->select.data, -1, &self->statement, NULL);
  if (!check_select(self, status, error)) return false;
  self->created->table = build(self, error);
  return self->created->table || vv_script_fail_at(self->script, self->select.data, NULL, error);
}

static bool fill(definition *self, vv_error *error) {
  bool succeeded = vv_guard(prepare_and_build, self, error);
  sqlite3_finalize(self->statement);
  return succeeded;
}

// The recipe is the statement from the table's name on.
static bool fill_on_first_use(vv_created_table *created, vv_error *error) {
  vv_script script = vv_script_of(created->sql, created->recipe);
  definition self = {.script = &script, .created = created};
  script.statement = script.rest = created->recipe.text;
  return parse(&self, error) && fill(&self, error);
}

bool vv_script_create_table(vv_script *script, bool may_replace, vv_error *error) {
  vv_sql *sql = script->sql;
  vv_text recipe = script->rest;
  definition self = {.script = script, .may_replace = may_replace};
  if (!parse(&self, error) || !(script->is_built_in || check_name(&self, error))) return false;
  self.created = vv_created_new(sql, self.name);
  if (script->is_built_in) {
    self.created->recipe = (vv_source){self.created->name, {vv_sql_keep(sql, recipe), recipe.size}};
    self.created->fill = fill_on_first_use;
    vv_created_offer(self.created);
    return true;
  }
  // The SELECT may read the table that this one replaces.
  return fill(&self, error) && make_room(&self, error) &&
         (vv_created_publish(self.created) == SQLITE_OK || fail_at_name(&self, error));
}

bool vv_script_create_view(vv_script *script, bool may_replace, vv_error *error) {
  definition self = {.script = script, .may_replace = may_replace};
  bool succeeded = vv_guard(create_view, &self, error);
  sqlite3_finalize(self.statement);
  return succeeded;
}
