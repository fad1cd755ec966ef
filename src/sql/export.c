#include "vivace/export.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sql/connection.h"
#include "sql/names.h"
#include "sql/relay.h"

typedef struct {
  vv_sql *sql;
  const char *path;
  const char *const *tables;
  char **listed;  // all the tables, if none were chosen
  vv_buffer text;
  char target[PATH_MAX], draft[PATH_MAX + 32];
  bool has_draft;
  int draft_fd;  // open while there is a draft
  sqlite3 *out;
  vv_relay relay;
} export;

static bool finds_row(vv_sql *sql, const char *select, vv_text parameter) {
  sqlite3_stmt *statement;
  sqlite3_prepare_v2(sql->db, select, -1, &statement, NULL);
  sqlite3_bind_text(statement, 1, parameter.data, (int)parameter.size, SQLITE_STATIC);
  bool has_row = sqlite3_step(statement) == SQLITE_ROW;
  sqlite3_finalize(statement);
  return has_row;
}

// A table function has its parameters as hidden columns.
static bool takes_arguments(vv_sql *sql, vv_text table) {
  return finds_row(
      sql,
      "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden = 1 AND name NOT IN ('" VV_END_COLUMN
      "', '" VV_AUTO_ID_COLUMN "')",
      table);
}

static bool list_tables(void *context, vv_error *error) {
  export *self = context;
  vv_sql_list_tables(self->sql, &self->text);
  size_t most = 1;
  VV_EACH (byte, &self->text) most += *byte == '\n';
  char **name = self->listed = vv_alloc(1, most * sizeof(char *) + self->text.count);
  char *bytes = (char *)(name + most);
  for (vv_text rest = vv_buffer_text(&self->text); rest.size;) {
    vv_text table = vv_text_split(&rest, '\n');
    if (vv_text_starts(table, "sqlite_") || takes_arguments(self->sql, table)) continue;
    *name++ = memcpy(bytes, table.data, table.size);
    bytes += table.size + 1;
  }
  return !self->sql->catalog.is_interrupted || vv_fail(error, "interrupted");
}

char **vv_sql_tables(vv_sql *sql, vv_error *error) {
  export self = {.sql = sql};
  sql->catalog.is_interrupted = false;
  bool is_whole = vv_guard(list_tables, &self, error);
  vv_vec_free(&self.text);
  if (!is_whole) free(self.listed);
  return is_whole ? self.listed : NULL;
}

static bool fail_on_file(const export *self, vv_error *error) {
  return vv_fail(error, "%s: %s", self->path, strerror(errno));
}

static bool fail_to_write(const export *self, vv_error *error) {
  return vv_fail(error, "%s: %s", self->path, sqlite3_errmsg(self->out));
}

// SQLite would apply the old database's journal to the new one.
static bool has_journal(const char *path) {
  char wal[PATH_MAX + 16], journal[PATH_MAX + 16];
  snprintf(wal, sizeof wal, "%s-wal", path);
  snprintf(journal, sizeof journal, "%s-journal", path);
  return !access(wal, F_OK) || !access(journal, F_OK);
}

static bool check_target(export *self, vv_error *error) {
  static const char MAGIC[] = "SQLite format 3";
  if (!*self->path) return vv_fail(error, "the database's path is empty");
  // The "./" keeps SQLite from reading the name as a URI.
  if (!realpath(self->path, self->target)) {
    if (errno != ENOENT) return fail_on_file(self, error);
    snprintf(self->target, PATH_MAX, "%s%s", *self->path == '/' ? "" : "./", self->path);
  }
  if (has_journal(self->target)) {
    return vv_fail(error, "%s is in use: it has a -wal or -journal file", self->path);
  }
  struct stat status;
  if (stat(self->path, &status)) return true;
  if (!S_ISREG(status.st_mode)) return vv_fail(error, "%s: not a regular file", self->path);
  int fd = open(self->target, O_RDWR | O_CLOEXEC);
  if (fd < 0) return fail_on_file(self, error);
  char start[sizeof MAGIC] = {0};
  bool is_database = !read(fd, start, sizeof start) || !memcmp(start, MAGIC, sizeof MAGIC);
  close(fd);
  return is_database ||
         vv_fail(error, "%s exists and is not a database; export to another file", self->path);
}

static bool run(const export *self, const char *statements, vv_error *error) {
  return sqlite3_exec(self->out, statements, NULL, NULL, NULL) == SQLITE_OK ||
         fail_to_write(self, error);
}

// A draft that fails is deleted, so it needs no journal. One that replaces a file is as private.
static bool open_draft(export *self, vv_error *error) {
  struct stat old;
  mode_t mode = stat(self->target, &old) ? 0666 : old.st_mode & 0777;
  snprintf(self->draft, sizeof self->draft, "%s.%d.partial", self->target, (int)gettid());
  self->draft_fd = open(self->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (self->draft_fd < 0) return fail_on_file(self, error);
  self->has_draft = true;
  if (sqlite3_open_v2(self->draft, &self->out, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)) {
    return fail_to_write(self, error);
  }
  return run(self, "PRAGMA page_size = 32768; PRAGMA journal_mode = OFF; BEGIN", error);
}

// Appends to the text of the next statement; %w is a name that goes between double quotes.
static void write_sql(export *self, const char *format, const char *name) {
  char *part = sqlite3_mprintf(format, name);
  if (!part) vv_out_of_memory();
  vv_buffer_append(&self->text, vv_text_of(part));
  sqlite3_free(part);
}

static const char *take_sql(export *self) {
  const char *statement = vv_buffer_string(&self->text);
  self->text.count = 0;
  return statement;
}

// SQLite would give any other type an affinity that changes values, such as '05' to 5.
static const char *type_to_declare(const char *type) {
  bool is_plain =
      type && (!strcmp(type, "INTEGER") || !strcmp(type, "TEXT") || !strcmp(type, "REAL"));
  return is_plain ? type : "";
}

static bool create_view(export *self, const char *view, const char *table, vv_error *error) {
  write_sql(self, "CREATE VIEW \"%w\" AS SELECT ", view);
  sqlite3_stmt *select = self->relay.rows.statement;
  for (int i = 0; i < sqlite3_column_count(select); i++) {
    write_sql(self, i ? ", \"%w\"" : "\"%w\"", sqlite3_column_name(select, i));
  }
  write_sql(self, " FROM \"%w\"", table);
  return run(self, take_sql(self), error);
}

static bool create_table(export *self, const char *table, vv_error *error) {
  sqlite3_stmt *select = self->relay.rows.statement;
  write_sql(self, "CREATE TABLE \"%w\"", table);
  for (int i = 0; i < sqlite3_column_count(select); i++) {
    write_sql(self, i ? ", \"%w\"" : "(\"%w\"", sqlite3_column_name(select, i));
    write_sql(self, " %s", type_to_declare(sqlite3_column_decltype(select, i)));
  }
  write_sql(self, "%s", ")");
  return run(self, take_sql(self), error);
}

static bool copy_rows(export *self, const char *table, vv_error *error) {
  vv_relay *relay = &self->relay;
  if (vv_relay_register(self->out, relay) != SQLITE_OK) return fail_to_write(self, error);
  write_sql(self, "INSERT INTO \"%w\" SELECT * FROM sqlite_relay", table);
  if (run(self, take_sql(self), error)) return true;
  if (!relay->status || relay->status == SQLITE_ROW || relay->status == SQLITE_DONE) return false;
  return vv_fail(error, "cannot export %s: %s", table,
                 vv_rows_failure(&relay->rows, relay->status));
}

static void end_table(export *self) {
  sqlite3_finalize(self->relay.rows.statement);
  self->relay = (vv_relay){0};
}

// Whether the export has the trace's own table of this name, and not one that a statement made.
static bool has_original(const export *self, const char *name) {
  const char *const *table = self->tables;
  while (*table && strcmp(*table, name) != 0) table++;
  return *table && !finds_row(self->sql,
                              "SELECT 1 FROM (SELECT name FROM sqlite_master UNION ALL "
                              "SELECT name FROM sqlite_temp_master) WHERE name = ? COLLATE NOCASE",
                              vv_text_of(name));
}

// Another table of the export that has all of this one's rows and columns, or NULL.
static const char *twin_of(const export *self, const char *table) {
  static const char *const TWINS[][2] = {
      {"slices", "slice"}, {"sched_slice", "sched"}, {"raw", "ftrace_event"}};
  for (size_t i = 0; i < VV_LENGTH(TWINS); i++) {
    if (strcmp(table, TWINS[i][0]) != 0) continue;
    return has_original(self, table) && has_original(self, TWINS[i][1]) ? TWINS[i][1] : NULL;
  }
  return NULL;
}

static bool export_table(export *self, const char *table, vv_error *error) {
  write_sql(self, "SELECT * FROM \"%w\"", table);
  sqlite3 *db = self->sql->db;
  self->relay.rows.catalog = &self->sql->catalog;
  if (sqlite3_prepare_v2(db, take_sql(self), -1, &self->relay.rows.statement, NULL) != SQLITE_OK) {
    return vv_fail(error, "cannot export %s: %s", table, sqlite3_errmsg(db));
  }
  const char *twin = twin_of(self, table);
  bool is_copied = twin ? create_view(self, table, twin, error)
                        : create_table(self, table, error) && copy_rows(self, table, error);
  end_table(self);
  // The disk takes this table while the next is copied, which leaves COMMIT little to wait for.
  sync_file_range(self->draft_fd, 0, 0, SYNC_FILE_RANGE_WRITE);
  return is_copied;
}

static bool export_all(void *context, vv_error *error) {
  export *self = context;
  if (!check_target(self, error) || !open_draft(self, error)) return false;
  if (!self->tables) {
    if (!list_tables(self, error)) return false;
    self->text.count = 0;
    self->tables = (const char *const *)self->listed;
  }
  // The arguments come last, since reading ftrace_event adds to them.
  const char *arguments = NULL;
  for (const char *const *table = self->tables; *table; table++) {
    if (!strcasecmp(*table, "args")) {
      arguments = *table;
    } else if (!export_table(self, *table, error)) {
      return false;
    }
  }
  // If no table has read ftrace_event by now, no row of the export refers to its arguments.
  self->sql->catalog.takes_args_as_they_are = true;
  if (arguments && !export_table(self, arguments, error)) return false;
  return run(self, "COMMIT", error);
}

bool vv_sql_export(vv_sql *sql, const char *path, const char *const *tables, vv_error *error) {
  export self = {.sql = sql, .path = path, .tables = tables};
  sql->catalog.is_interrupted = false;
  bool is_whole = vv_guard(export_all, &self, error);
  end_table(&self);
  sql->catalog.takes_args_as_they_are = false;
  sqlite3_close(self.out);
  if (self.has_draft) close(self.draft_fd);
  if (is_whole && rename(self.draft, self.target)) is_whole = fail_on_file(&self, error);
  if (!is_whole && self.has_draft) unlink(self.draft);
  free(self.listed);
  vv_vec_free(&self.text);
  return is_whole;
}
