#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/cli.h"
#include "vivace/trace.h"

enum { MAX_DESCRIPTORS_SIZE = 64 << 20 };

static vv_trace *load(const char *path, const vv_load_options *options) {
  bool piped = !strcmp(path, "-");
  const char *name = piped ? "standard input" : path;
  int fd = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) {
    vv_cli_fail("%s: %s", name, strerror(errno));
    return NULL;
  }
  vv_error message;
  vv_trace *trace = vv_trace_load(fd, options, &message);
  if (!piped) close(fd);
  if (!trace) {
    vv_cli_fail("%s: %s", name, message.message);
    return NULL;
  }
  for (size_t i = 0; vv_trace_warning(trace, i, &message); i++) {
    vv_cli_warn("%s: %s", name, message.message);
  }
  return trace;
}

vv_trace *vv_cli_open_trace(const char *path) { return load(path, NULL); }

vv_trace *vv_cli_open_trace_without_ftrace_event(const char *path) {
  return load(path, &(vv_load_options){sizeof(vv_load_options), .without_ftrace_event = true});
}

vv_trace *vv_cli_open_described_trace(const char *path, const char *descriptors_path) {
  if (!descriptors_path) return load(path, NULL);
  vv_load_options options = {.size = sizeof options};
  vv_error error;
  char *descriptors =
      vv_file_read(descriptors_path, MAX_DESCRIPTORS_SIZE, &options.descriptors_size, &error);
  if (!descriptors) {
    vv_cli_fail("%s", error.message);
    return NULL;
  }
  options.descriptors = descriptors;
  vv_trace *trace = load(path, &options);
  free(descriptors);
  return trace;
}
