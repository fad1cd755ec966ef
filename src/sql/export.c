#include "vivace/export.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sql/connection.h"
#include "sql/names.h"

typedef struct {
  vv_sql *sql;
  const char *path;
  const char *const *tables;
  char **listed;  // all the tables, if none were chosen
  vv_buffer text;
  char target[PATH_MAX], draft[PATH_MAX + 32];
  bool has_draft;
  sqlite3 *out;
  sqlite3_stmt *select, *insert;
} export;

// A table function has its parameters as hidden columns.
static bool takes_arguments(vv_sql *sql, vv_text table) {
  sqlite3_stmt *hidden;
  sqlite3_prepare_v2(
      sql->db,
      "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden = 1 AND name != '" VV_END_COLUMN "'", -1,
      &hidden, NULL);
  sqlite3_bind_text(hidden, 1, table.data, (int)table.size, SQLITE_STATIC);
  bool has_one = sqlite3_step(hidden) == SQLITE_ROW;
  sqlite3_finalize(hidden);
  return has_one;
}

static bool list_tables(void *context, __attribute__((unused)) vv_error *error) {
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
  return true;
}

char **vv_sql_tables(vv_sql *sql, vv_error *error) {
  export self = {.sql = sql};
  vv_guard(list_tables, &self, error);
  vv_vec_free(&self.text);
  return self.listed;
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
  int fd = open(self->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (fd < 0) return fail_on_file(self, error);
  close(fd);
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

static bool create_table(export *self, const char *table, vv_error *error) {
  int count = sqlite3_column_count(self->select);
  write_sql(self, "CREATE TABLE \"%w\"", table);
  for (int i = 0; i < count; i++) {
    write_sql(self, i ? ", \"%w\"" : "(\"%w\"", sqlite3_column_name(self->select, i));
    write_sql(self, " %s", type_to_declare(sqlite3_column_decltype(self->select, i)));
  }
  write_sql(self, "%s", ")");
  if (!run(self, take_sql(self), error)) return false;
  write_sql(self, "INSERT INTO \"%w\" VALUES(", table);
  for (int i = 1; i <= count; i++) write_sql(self, "%s", i < count ? "?," : "?)");
  return sqlite3_prepare_v2(self->out, take_sql(self), -1, &self->insert, NULL) == SQLITE_OK ||
         fail_to_write(self, error);
}

// sqlite3_bind_value would copy each string.
static void bind(sqlite3_stmt *insert, int parameter, sqlite3_value *value) {
  if (sqlite3_value_type(value) == SQLITE_TEXT) {
    const char *text = sqlite3_value_blob(value);
    sqlite3_bind_text(insert, parameter, text ?: "", sqlite3_value_bytes(value), SQLITE_STATIC);
  } else {
    sqlite3_bind_value(insert, parameter, value);
  }
}

static bool fail_to_read(const export *self, const char *table, vv_error *error) {
  return vv_fail(error, "cannot export %s: %s", table, sqlite3_errmsg(self->sql->db));
}

static bool copy_rows(export *self, const char *table, vv_error *error) {
  int status, count = sqlite3_column_count(self->select);
  while ((status = sqlite3_step(self->select)) == SQLITE_ROW) {
    for (int i = 0; i < count; i++)
      bind(self->insert, i + 1, sqlite3_column_value(self->select, i));
    sqlite3_step(self->insert);
    if (sqlite3_reset(self->insert) != SQLITE_OK) return fail_to_write(self, error);
  }
  return status == SQLITE_DONE || fail_to_read(self, table, error);
}

static void end_table(export *self) {
  sqlite3_finalize(self->insert);
  sqlite3_finalize(self->select);
  self->insert = self->select = NULL;
}

// An earlier table of the export that is this one under another name, as `slice` is to `slices`.
static const char *twin_of(const export *self, const char *const *table) {
  const vv_catalog *catalog = &self->sql->catalog;
  const vv_table_kind *kind = vv_catalog_kind(catalog, vv_text_of(*table));
  for (const char *const *earlier = self->tables; kind && earlier < table; earlier++) {
    const vv_table_kind *other = vv_catalog_kind(catalog, vv_text_of(*earlier));
    if (other && other->describe == kind->describe && !kind->in_module) return *earlier;
  }
  return NULL;
}

static bool export_table(export *self, const char *const *table, vv_error *error) {
  const char *twin = twin_of(self, table);
  if (twin) {
    write_sql(self, "CREATE VIEW \"%w\"", *table);
    write_sql(self, " AS SELECT * FROM \"%w\"", twin);
    return run(self, take_sql(self), error);
  }
  write_sql(self, "SELECT * FROM \"%w\"", *table);
  if (sqlite3_prepare_v2(self->sql->db, take_sql(self), -1, &self->select, NULL) != SQLITE_OK) {
    return fail_to_read(self, *table, error);
  }
  if (!create_table(self, *table, error) || !copy_rows(self, *table, error)) return false;
  end_table(self);
  return true;
}

static bool export_all(void *context, vv_error *error) {
  export *self = context;
  if (!check_target(self, error) || !open_draft(self, error)) return false;
  if (!self->tables) {
    self->listed = vv_sql_tables(self->sql, error);
    if (!self->listed) return false;
    self->tables = (const char *const *)self->listed;
  }
  for (const char *const *table = self->tables; *table; table++) {
    if (!export_table(self, table, error)) return false;
  }
  return run(self, "COMMIT", error);
}

bool vv_sql_export(vv_sql *sql, const char *path, const char *const *tables, vv_error *error) {
  export self = {.sql = sql, .path = path, .tables = tables};
  bool is_whole = vv_guard(export_all, &self, error);
  end_table(&self);
  sqlite3_close(self.out);
  if (is_whole && rename(self.draft, self.target)) is_whole = fail_on_file(&self, error);
  if (!is_whole && self.has_draft) unlink(self.draft);
  free(self.listed);
  vv_vec_free(&self.text);
  return is_whole;
}
