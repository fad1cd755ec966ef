#include "sql/operators/created.h"

#include <stdio.h>

#include "sql/engine/declare.h"
#include "sql/engine/virtual_table.h"
#include "sql/function.h"
#include "sql/lexer.h"

// In the database, a table is CREATE VIRTUAL TABLE name USING _created(number).
#define MODULE_NAME "_created"
enum { NUMBER_WORD = 3 };

typedef struct {
  vv_virtual_table base;
  vv_created_table *created;
} connected_table;

// Runs statements inside the one that is being prepared.
static bool nested(vv_sql *sql, bool (*work)(void *context, vv_error *error), void *context,
                   vv_error *error) {
  if (sql->join_depth == VV_MAX_NESTING) {
    return vv_fail(error, "span joins read each other more than %d deep", VV_MAX_NESTING);
  }
  bool was_checking = sql->is_checking;
  sql->is_checking = false;
  sql->join_depth++;
  bool succeeded = vv_guard(work, context, error);
  sql->join_depth--;
  sql->is_checking = was_checking;
  return succeeded;
}

static bool fill(void *context, vv_error *error) {
  vv_created_table *created = context;
  return created->fill(created, error);
}

static int connect_to(vv_created_table *created, sqlite3_vtab **result, char **message) {
  sqlite3 *db = created->sql->db;
  vv_error error;
  if (created->fill && !created->table && !nested(created->sql, fill, created, &error)) {
    *message = sqlite3_mprintf("%s", error.message);
    return SQLITE_ERROR;
  }
  sqlite3_str *schema = created->is_live_join ? vv_span_join_schema(db, &created->join)
                                              : vv_table_schema(db, created->table);
  int status = vv_declare_table(db, schema, sizeof(connected_table), result);
  if (status == SQLITE_OK) {
    ((connected_table *)*result)->created = created;
  } else {
    *message = sqlite3_mprintf("%s", sqlite3_errmsg(db));
  }
  return status;
}

static int connect_offered(__attribute__((unused)) sqlite3 *db, void *created,
                           __attribute__((unused)) int count,
                           __attribute__((unused)) const char *const *words, sqlite3_vtab **result,
                           char **message) {
  return connect_to(created, result, message);
}

static int connect_named(__attribute__((unused)) sqlite3 *db, void *context, int count,
                         const char *const *words, sqlite3_vtab **result, char **message) {
  const vv_created_tables *all = ((vv_sql *)context)->created;
  int64_t number;
  if (count > NUMBER_WORD && vv_text_to_int(vv_text_of(words[NUMBER_WORD]), &number) &&
      (uint64_t)number < all->tables.count && all->tables.items[number]->is_in_use) {
    return connect_to(all->tables.items[number], result, message);
  }
  *message = sqlite3_mprintf("the table's rows are gone");
  return SQLITE_ERROR;
}

// If the two were one function, SQLite would make a table of the module's own name.
static int create_named(sqlite3 *db, void *context, int count, const char *const *words,
                        sqlite3_vtab **result, char **message) {
  if (((vv_sql *)context)->created->is_publishing) {
    return connect_named(db, context, count, words, result, message);
  }
  *message = sqlite3_mprintf("only CREATE PERFETTO TABLE makes such a table");
  return SQLITE_ERROR;
}

// A transaction can bring the table back, so one that is dropped there keeps its rows.
static int drop(sqlite3_vtab *base) {
  vv_created_table *created = ((connected_table *)base)->created;
  vv_created_tables *all = created->sql->created;
  if (sqlite3_get_autocommit(created->sql->db)) {
    created->is_in_use = false;
    all->has_litter = true;
  }
  VV_EACH (index, &all->indexes) {
    if (index->table && !sqlite3_stricmp(index->table, created->name)) index->table = NULL;
  }
  return VV_TABLE_MODULE.xDisconnect(base);
}

static void free_result(vv_join_result *result) {
  vv_table_free(result->table);
  vv_vec_free(&result->conditions[0]);
  vv_vec_free(&result->conditions[1]);
  free(result);
}

static bool is_same_request(const vv_join_result *a, const vv_join_result *b) {
  return a->constraint_count == b->constraint_count &&
         vv_text_equal(vv_buffer_text(&a->conditions[0]), vv_buffer_text(&b->conditions[0])) &&
         vv_text_equal(vv_buffer_text(&a->conditions[1]), vv_buffer_text(&b->conditions[1]));
}

static bool is_whole(const vv_join_result *result) {
  return !result->conditions[0].count && !result->conditions[1].count;
}

typedef struct {
  connected_table *table;
  sqlite3_index_info *request;
  vv_join_result *wanted;  // NULL once the connection owns it
} join_request;

// The conditions of a statement's first request narrow the sources. Once SQLite asks for anything
// else, all get the whole join: it may plan each side of an OR alone, and merge them by row number.
static bool find_result(void *context, vv_error *error) {
  join_request *self = context;
  const vv_created_table *created = self->table->created;
  vv_created_tables *all = created->sql->created;
  vv_join_result *wanted = self->wanted = vv_alloc(1, sizeof *wanted);
  wanted->join = created;
  vv_span_join_conditions(&created->join, self->request, wanted->conditions);
  wanted->constraint_count = self->request->nConstraint;
  const vv_join_result *latest = NULL;
  VV_EACH (known, &all->results) {
    if ((*known)->join == created) latest = *known;
  }
  if (latest && (is_whole(latest) || is_same_request(latest, wanted))) {
    self->table->base.table = latest->table;
    return true;
  }
  if (latest) wanted->conditions[0].count = wanted->conditions[1].count = 0;
  const char *const conditions[] = {vv_buffer_string(&wanted->conditions[0]),
                                    vv_buffer_string(&wanted->conditions[1])};
  wanted->table = vv_span_join_run(created->sql, &created->join, conditions, error);
  if (!wanted->table) return false;
  vv_vec_push(&all->results, wanted);
  self->table->base.table = wanted->table;
  self->wanted = NULL;
  return true;
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *request) {
  connected_table *self = (connected_table *)base;
  vv_sql *sql = self->created->sql;
  self->base.table = self->created->table;
  if (self->created->is_live_join) {
    if (sql->is_checking) return SQLITE_OK;
    join_request search = {self, request, NULL};
    vv_error error;
    bool is_found = nested(sql, find_result, &search, &error);
    if (search.wanted) free_result(search.wanted);
    if (!is_found) return vv_fail_in_table(base, SQLITE_ERROR, error.message);
  }
  if (!self->base.table) return vv_fail_in_table(base, SQLITE_ERROR, "the table's rows are gone");
  return VV_TABLE_MODULE.xBestIndex(base, request);
}

void vv_created_set_up(vv_sql *sql) {
  vv_created_tables *all = sql->created = vv_arena_alloc(&sql->memory, sizeof *all);
  all->offered_module = VV_TABLE_MODULE;
  all->offered_module.xConnect = connect_offered;
  all->offered_module.xBestIndex = best_index;
  all->named_module = all->offered_module;
  all->named_module.xCreate = create_named;
  all->named_module.xConnect = connect_named;
  all->named_module.xDestroy = drop;
  if (sqlite3_create_module(sql->db, MODULE_NAME, &all->named_module, sql)) vv_out_of_memory();
}

vv_created_table *vv_created_new(vv_sql *sql, vv_text name) {
  vv_created_table *created = vv_arena_alloc(&sql->memory, sizeof *created);
  *created = (vv_created_table){
      .sql = sql, .name = vv_sql_keep(sql, name), .number = sql->created->tables.count};
  vv_vec_push(&sql->created->tables, created);
  sql->created->has_litter = true;
  return created;
}

int vv_created_publish(vv_created_table *created) {
  vv_created_tables *all = created->sql->created;
  all->is_publishing = created->is_in_use = true;
  int status = vv_sql_run(created->sql, "CREATE VIRTUAL TABLE \"%w\" USING " MODULE_NAME "(%lld)",
                          created->name, (long long)created->number);
  all->is_publishing = false;
  created->is_in_use = status == SQLITE_OK;
  return status;
}

void vv_created_offer(vv_created_table *created) {
  vv_sql *sql = created->sql;
  created->is_in_use = true;
  if (sqlite3_create_module(sql->db, created->name, &sql->created->offered_module, created)) {
    vv_out_of_memory();
  }
}

bool vv_created_withdraw(vv_sql *sql, vv_text name) {
  VV_EACH (entry, &sql->created->tables) {
    vv_created_table *created = *entry;
    if (!created->fill || !created->is_in_use ||
        !vv_sql_same_name(name, vv_text_of(created->name))) {
      continue;
    }
    sqlite3_create_module(sql->db, created->name, NULL, NULL);
    created->is_in_use = false;
    sql->created->has_litter = true;
    return true;
  }
  return false;
}

vv_passing_name vv_created_passing_name(const vv_sql *sql) {
  vv_passing_name name;
  snprintf(name.text, sizeof name.text, "_passing_%zu", sql->created->tables.count);
  return name;
}

void vv_created_offer_passing(vv_sql *sql, vv_table **table) {
  vv_created_table *created = vv_created_new(sql, vv_text_of(vv_created_passing_name(sql).text));
  created->table = *table;
  *table = NULL;
  vv_created_offer(created);
  created->is_passing = true;
  created->is_in_use = false;
}

// SQLite lets go of a module's table together with its name.
static void withdraw_passing(vv_sql *sql) {
  VV_EACH (created, &sql->created->tables) {
    if ((*created)->is_passing) sqlite3_create_module(sql->db, (*created)->name, NULL, NULL);
    (*created)->is_passing = false;
  }
}

static void free_litter(vv_created_tables *all) {
  VV_EACH (result, &all->results) free_result(*result);
  all->results.count = 0;
  VV_EACH (created, &all->tables) {
    if ((*created)->is_in_use) continue;
    vv_table_free((*created)->table);
    (*created)->table = NULL;
    vv_vec_free(&(*created)->join.columns);
  }
  all->has_litter = false;
}

void vv_created_sweep(vv_sql *sql) {
  vv_created_tables *all = sql->created;
  if (!all->has_litter && !all->results.count) return;
  // Their plans point at tables.
  VV_EACH (function, &sql->functions) vv_sql_function_finalize(*function);
  VV_EACH (result, &all->results) (*result)->join = NULL;
  if (sql->open_results) return;
  withdraw_passing(sql);
  free_litter(all);
}

void vv_created_free(vv_sql *sql) {
  vv_created_tables *all = sql->created;
  if (!all) return;
  VV_EACH (created, &all->tables) (*created)->is_in_use = false;
  free_litter(all);
  vv_vec_free(&all->tables);
  vv_vec_free(&all->indexes);
  vv_vec_free(&all->results);
}
