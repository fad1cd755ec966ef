#include "cli/save_html.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"

static bool is_report(const char *path) {
  char start[512];
  FILE *file = fopen(path, "rbe");
  vv_text text = {start, file ? fread(start, 1, sizeof start, file) : 0};
  if (file) fclose(file);
  return vv_text_find(text, "<meta name=\"generator\" content=\"Vivace\"");
}

vv_exit_code vv_cli_check_html_path(const char *path, const char *input) {
  struct stat file, other;
  if (!strcmp(path, "-")) return vv_cli_fail("--html takes the name of a file");
  if (stat(path, &file) || !S_ISREG(file.st_mode) || !file.st_size) return VV_EXIT_OK;
  if (input && !stat(input, &other) && other.st_dev == file.st_dev && other.st_ino == file.st_ino) {
    return vv_cli_fail("--html: %s is the trace itself", path);
  }
  if (vv_text_ends(vv_text_of(path), ".html") || is_report(path)) return VV_EXIT_OK;
  return vv_cli_fail("--html: %s exists and is not a report; remove it or choose another", path);
}

vv_exit_code vv_cli_save_html(const char *path, char *page, const vv_error *error) {
  if (!page) return vv_cli_fail("%s", error->message);
  FILE *file = fopen(path, "we");
  bool written = file && fputs(page, file) >= 0;
  if (file && fclose(file)) written = false;
  vv_exit_code code = written ? VV_EXIT_OK : vv_cli_fail("--html: %s: %s", path, strerror(errno));
  free(page);
  return code;
}
