#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "vivace/trace.h"

vv_trace *vv_cli_open_trace(const char *path) {
  bool piped = !strcmp(path, "-");
  const char *name = piped ? "standard input" : path;
  vv_error message;
  vv_trace *trace =
      piped ? vv_trace_open_fd(STDIN_FILENO, &message) : vv_trace_open(path, &message);
  if (!trace) {
    vv_cli_fail("%s: %s", name, message.message);
    return NULL;
  }
  for (size_t i = 0; vv_trace_warning(trace, i, &message); i++) {
    vv_cli_warn("%s: %s", name, message.message);
  }
  return trace;
}
