#include "cli/report_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "model/trace.h"

// Its name cannot tell: traces end in .json and .html too.
static bool holds_a_trace(const char *path) {
  struct stat status;
  if (stat(path, &status) || !S_ISREG(status.st_mode)) return false;
  vv_error error;
  vv_trace *trace = vv_trace_open(path, &error);
  bool has_events = trace && (trace->end_ts || trace->slices.count);
  vv_trace_close(trace);
  return has_events;
}

bool vv_cli_check_report_path(const char *option, const char *path, char **argv) {
  if (!strcmp(path, "-")) {
    vv_cli_fail("--%s takes the name of a file", option);
  } else if (holds_a_trace(path)) {
    vv_cli_fail("--%s: %s is a trace, which would be replaced", option, path);
  } else {
    return vv_cli_check_output_apart(path, argv);
  }
  return false;
}

bool vv_cli_save_report(const char *path, const char *report) {
  FILE *file = fopen(path, "we");
  bool written = file && fputs(report, file) >= 0;
  if (file && !fclose(file) && written) return true;
  vv_cli_fail("cannot write %s: %s", path, strerror(errno));
  return false;
}
