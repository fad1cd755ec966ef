// The files that the paths of each side stand for.
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "compare/comparer.h"

static void add_file(vv_comparer *self, vv_side side, const char *path, bool was_named) {
  vv_vec_push(&self->summaries,
              (vv_summary){.run = {.path = vv_keep_string(self, path), .slowness = 1},
                           .side = side,
                           .was_named = was_named,
                           .startup_ns = VV_NOT_KNOWN});
}

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static bool add_folder(vv_comparer *self, vv_side side, const char *folder, vv_error *error) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_visible, versionsort);
  if (count < 0) return vv_fail(error, "%s: %s", folder, strerror(errno));
  const char *separator = vv_text_ends(vv_text_of(folder), "/") ? "" : "/";
  for (int i = 0; i < count; i++) {
    vv_buffer_printf(&self->text, "%s%s%s", folder, separator, entries[i]->d_name);
    free(entries[i]);
    const char *path = vv_keep_text(self);
    struct stat status;
    if (!stat(path, &status) && S_ISREG(status.st_mode)) add_file(self, side, path, false);
  }
  free(entries);
  return true;
}

// A file that is named twice would count as two runs that agree perfectly.
static void drop_repeats(vv_comparer *self, size_t first) {
  vv_map seen = {0};
  size_t kept = first;
  for (size_t i = first; i < self->summaries.count; i++) {
    struct stat status;
    if (!stat(self->summaries.items[i].run.path, &status)) {
      uint32_t *mark = vv_map_at(&seen, vv_hash_pair(status.st_dev, status.st_ino));
      if (*mark != VV_NONE) continue;
      *mark = 0;
      self->summaries.items[i].file_size = status.st_size;
    }
    self->summaries.items[i].wants_tree = kept - first < VV_RUNS_WITH_PATHS;
    self->summaries.items[kept++] = self->summaries.items[i];
  }
  self->repeated_files += self->summaries.count - kept;
  self->summaries.count = kept;
  vv_map_free(&seen);
}

bool vv_find_traces(vv_comparer *self, vv_error *error) {
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    size_t first = self->summaries.count;
    for (size_t i = 0; i < self->options.path_counts[side]; i++) {
      const char *path = self->options.paths[side][i];
      struct stat status;
      if (stat(path, &status)) return vv_fail(error, "%s: %s", path, strerror(errno));
      if (!S_ISDIR(status.st_mode)) {
        add_file(self, side, path, true);
      } else if (!add_folder(self, side, path, error)) {
        return false;
      }
    }
    drop_repeats(self, first);
  }
  return true;
}
