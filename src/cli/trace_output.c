#include "cli/trace_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/same_file.h"
#include "cli/cli.h"

static bool check_output(const char *path, const char *const *inputs, vv_error *error) {
  for (; *inputs; inputs++) {
    if (vv_is_same_file(path, strcmp(*inputs, "-") ? *inputs : "/dev/stdin"))
      return vv_fail(error, "%s is an input; write to another file", path);
  }
  static const char *const PACKED[] = {".gz", ".zst", ".zip"};
  for (size_t i = 0; i < VV_LENGTH(PACKED); i++) {
    if (!vv_text_ends(vv_text_of(path), PACKED[i])) continue;
    return vv_fail(error, "%s: the output is not compressed; use '-o -' and a pipe", path);
  }
  return true;
}

bool vv_cli_open_output(vv_trace_file *file, const char *path, const char *const *inputs,
                        vv_error *error) {
  bool to_stdout = !strcmp(path, "-");
  if (to_stdout && isatty(STDOUT_FILENO)) return vv_fail(error, "a trace is not for a terminal");
  if (to_stdout) path = "/dev/stdout";
  if (!check_output(path, inputs, error) || !vv_trace_file_init(file, path, to_stdout, error))
    return false;
  vv_cli_keep_as_private_as(*inputs);
  if (to_stdout) file->fd = dup(STDOUT_FILENO);
  // OUTPUT.partial may be the input.
  if (!file->in_place)
    snprintf(file->written_path, PATH_MAX, "%s.%d" VV_PARTIAL_SUFFIX, file->path, (int)getpid());
  return true;
}

bool vv_cli_write_packets(void *file, vv_text packets, vv_error *error) {
  vv_trace_sink *sink = &((vv_trace_file *)file)->sink;
  return !packets.size || sink->write(sink, packets, error);
}

bool vv_cli_close_output(vv_trace_file *file, bool succeeded, vv_error *error) {
  if (succeeded && vv_trace_file_commit(file, error)) return true;
  vv_trace_file_discard(file);
  return !vv_cli_fail("%s", error->message);
}

typedef struct {
  vv_trace_file file;
  const char *input;
  bool write_failed;
} rewriting;

static bool write_packets(void *context, vv_text packets, vv_error *error) {
  rewriting *self = context;
  return !(self->write_failed = !vv_cli_write_packets(&self->file, packets, error));
}

static void print_warning(const char *message, void *context) {
  vv_cli_warn("%s: %s", ((rewriting *)context)->input, message);
}

bool vv_cli_rewrite(const char *input, const char *output,
                    bool (*rewrite)(const vv_rewrite_io *io, void *context, vv_error *error),
                    void *context) {
  bool piped = !strcmp(input, "-");
  rewriting self = {.input = piped ? "standard input" : input};
  vv_error error;
  if (!vv_cli_open_output(&self.file, output, (const char *[]){input, NULL}, &error))
    return !vv_cli_fail("%s", error.message);
  vv_rewrite_io io = {piped ? STDIN_FILENO : open(input, O_RDONLY | O_CLOEXEC), write_packets,
                      print_warning, &self};
  bool succeeded =
      io.fd < 0 ? vv_fail(&error, "%s", strerror(errno)) : rewrite(&io, context, &error);
  if (!succeeded && !self.write_failed) vv_fail(&error, "%s: %s", self.input, error.message);
  if (io.fd >= 0 && !piped) close(io.fd);
  return vv_cli_close_output(&self.file, succeeded, &error);
}
