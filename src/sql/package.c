// A folder of the user's own modules.
#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

#include "base/file.h"
#include "sql/lexer.h"
#include "sql/modules.h"

enum { LARGEST_MODULE = 16 << 20, MOST_FILES = 100000 };

typedef struct {
  vv_sql *sql;
  const char *argument;
  char *folder, *real_folder, *content;
  vv_text name;
  FTS *walk;
} package;

static bool is_folder(const char *path) {
  struct stat status;
  return !stat(path, &status) && S_ISDIR(status.st_mode);
}

// The name of a folder may itself hold an at sign.
static bool split_argument(package *self, vv_error *error) {
  vv_text path = vv_text_of(self->argument);
  const char *at = strrchr(path.data, '@');
  if (at && !strchr(at, '/') && !is_folder(path.data)) {
    self->name = vv_text_of(at + 1);
    path = vv_text_between(path.data, at);
  }
  while (path.size > 1 && vv_text_ends(path, "/")) path.size--;
  self->folder = vv_sql_keep(self->sql, path);
  self->real_folder = realpath(self->folder, NULL);
  if (!self->real_folder || !is_folder(self->folder)) {
    return vv_fail(error, "cannot read modules from %s: %s", self->folder,
                   strerror(self->real_folder ? ENOTDIR : errno));
  }
  if (!self->name.size) {
    const char *last = basename(self->folder);
    self->name = vv_text_of(*last == '.' ? basename(self->real_folder) : last);
  }
  vv_text rest = self->name;
  while (vv_sql_is_word(vv_sql_take_token(&rest))) {
    if (!rest.size) return true;
    if (!vv_text_consume(&rest, ".") && !vv_text_consume(&rest, "-")) break;
  }
  return vv_fail(error, "'%.*s' cannot name a package of modules; give a name, as in %s@mine",
                 VV_TEXT_ARGS(self->name), self->folder);
}

static bool add_file(package *self, const char *path, vv_error *error) {
  size_t size;
  free(self->content);
  self->content = vv_file_read(path, LARGEST_MODULE, &size, error);
  if (!self->content) return false;
  vv_source source = {vv_sql_keep(self->sql, vv_text_of(path)),
                      {vv_sql_keep(self->sql, (vv_text){self->content, size}), size}};
  const char *below = path + strlen(self->folder);
  vv_module_add(self->sql, self->name, below + (*below == '/'), source);
  return true;
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

// Hidden files are those of editors, of version control and of macOS.
static bool add_all(void *context, vv_error *error) {
  package *self = context;
  if (!split_argument(self, error)) return false;
  self->walk = fts_open((char *[]){self->folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
  if (!self->walk) vv_out_of_memory();
  size_t files = 0;
  for (FTSENT *entry; (entry = fts_read(self->walk));) {
    if (++files > MOST_FILES) {
      return vv_fail(error, "%s holds more than %d files", self->folder, MOST_FILES);
    }
    if (entry->fts_level && *entry->fts_name == '.') {
      fts_set(self->walk, entry, FTS_SKIP);
    } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
      return vv_fail(error, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
    } else if (entry->fts_info == FTS_F && !sqlite3_strlike("%.sql", entry->fts_name, 0)) {
      if (!add_file(self, entry->fts_path, error)) return false;
    }
  }
  return true;
}

bool vv_sql_add_package(vv_sql *sql, const char *path, vv_error *error) {
  package self = {.sql = sql, .argument = path};
  bool succeeded = vv_guard(add_all, &self, error);
  if (self.walk) fts_close(self.walk);
  free(self.real_folder);
  free(self.content);
  return succeeded;
}
