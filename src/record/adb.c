#include "record/adb.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SILENCE_TIMEOUT_MS = 60000, READ_SIZE = 64 << 10 };

static bool spawn(vv_adb *adb, const char **arguments, vv_text input, vv_adb_run *run,
                  vv_error *error) {
  const char *named = getenv("ADB");
  int output[2] = {-1, -1}, errors[2] = {-1, -1}, in = memfd_create("input", MFD_CLOEXEC);
  arguments[0] = named && *named ? named : "adb";
  *run = (vv_adb_run){0};
  if (in >= 0 && pwrite(in, input.data, input.size, 0) == (ssize_t)input.size &&
      !pipe2(output, O_CLOEXEC) && !pipe2(errors, O_CLOEXEC)) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors[1], STDERR_FILENO);
    run->pid =
        vv_watch_spawn(adb->watch, (char *const *)arguments, NULL, &actions, POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_destroy(&actions);
  }
  if (!run->pid) {
    vv_fail(error, "cannot run %s: %s%s", arguments[0], strerror(errno),
            errno == ENOENT ? "; install Android's platform-tools, or set ADB to its path" : "");
  }
  const int theirs[] = {in, output[1], errors[1], run->pid ? -1 : output[0],
                        run->pid ? -1 : errors[0]};
  for (size_t i = 0; i < VV_LENGTH(theirs); i++) {
    if (theirs[i] >= 0) close(theirs[i]);
  }
  run->output = output[0];
  run->errors = errors[0];
  return run->pid;
}

static void read_into(int *fd, vv_buffer *text) {
  vv_vec_reserve(text, READ_SIZE);
  ssize_t size = read(*fd, text->items + text->count, READ_SIZE);
  if (size > 0) {
    text->count += (size_t)size;
  } else {
    close(*fd);
    *fd = -1;
  }
}

// False if nothing came in time.
static bool read_some(vv_adb_run *run, int timeout_ms, vv_buffer *output, vv_buffer *errors) {
  struct pollfd awaited[] = {{run->output, POLLIN, 0}, {run->errors, POLLIN, 0}};
  if (!poll(awaited, VV_LENGTH(awaited), timeout_ms)) return false;
  if (awaited[0].revents) read_into(&run->output, output);
  if (awaited[1].revents) read_into(&run->errors, errors);
  return true;
}

static bool is_running(const vv_adb_run *run) { return run->output >= 0 || run->errors >= 0; }

bool vv_adb_read(vv_adb_run *run, int timeout_ms, vv_buffer *text) {
  if (is_running(run)) read_some(run, timeout_ms, text, text);
  return is_running(run);
}

bool vv_adb_finish(vv_adb_run *run) {
  if (!run->pid) return true;
  if (is_running(run)) killpg(run->pid, SIGKILL);
  if (run->output >= 0) close(run->output);
  if (run->errors >= 0) close(run->errors);
  int status = 0;
  waitpid(run->pid, &status, 0);
  *run = (vv_adb_run){0, -1, -1};
  return !status;
}

static bool run_to_end(vv_adb *adb, const char **arguments, const char *what, vv_trace_sink *sink,
                       vv_error *error) {
  vv_adb_run run;
  vv_buffer *output = &adb->output;
  output->count = adb->errors.count = 0;
  if (!spawn(adb, arguments, vv_text_of(""), &run, error)) return false;
  bool going = true;
  while (going && is_running(&run)) {
    going = read_some(&run, SILENCE_TIMEOUT_MS, output, &adb->errors) ||
            vv_fail(error, "adb: no answer to '%s' in %d s", what, SILENCE_TIMEOUT_MS / 1000);
    if (!going || !sink) continue;
    going = sink->write(sink, vv_buffer_text(output), error);
    output->count = 0;
  }
  bool succeeded = vv_adb_finish(&run);
  while (output->count && vv_is_space(*vv_vec_last(output))) output->count--;
  vv_buffer_string(output);
  vv_text said = vv_text_trim(vv_buffer_text(adb->errors.count ? &adb->errors : output));
  return going && (succeeded || vv_fail(error, "adb: '%s' failed: %.*s", what, VV_TEXT_ARGS(said)));
}

bool vv_adb_shell(vv_adb *adb, vv_trace_sink *sink, vv_error *error, const char *format, ...) {
  char line[2048];
  va_list values;
  va_start(values, format);
  vsnprintf(line, sizeof line, format, values);
  va_end(values);
  return run_to_end(adb, (const char *[]){NULL, "-s", adb->serial, "shell", line, NULL}, line, sink,
                    error);
}

bool vv_adb_start(vv_adb *adb, const char *line, vv_text input, vv_adb_run *run, vv_error *error) {
  return spawn(adb, (const char *[]){NULL, "-s", adb->serial, "shell", line, NULL}, input, run,
               error);
}

static bool check_state(const char *serial, vv_text state, vv_error *error) {
  if (vv_text_is(state, "device")) return true;
  if (vv_text_is(state, "unauthorized")) {
    return vv_fail(error,
                   "%s has not authorised this computer; unlock it and accept the prompt to allow "
                   "USB debugging",
                   serial);
  }
  if (vv_text_starts(state, "no permissions")) {
    return vv_fail(error, "this user may not open the USB device of %s; it needs a udev rule",
                   serial);
  }
  return vv_fail(error, "%s is not ready: adb calls it '%.*s'; reconnect it", serial,
                 VV_TEXT_ARGS(state));
}

// Each device is a line: its serial number, a tab, and its state.
bool vv_adb_choose_device(vv_adb *adb, const char *serial, vv_error *error) {
  if (!run_to_end(adb, (const char *[]){NULL, "devices", NULL}, "devices", NULL, error))
    return false;
  vv_buffer *all = &adb->errors;
  vv_text chosen_state = {0};
  size_t candidates = all->count = 0;
  for (vv_text rest = vv_buffer_text(&adb->output); rest.size;) {
    vv_text state = vv_text_split(&rest, '\n'), device = vv_text_split(&state, '\t');
    if (!state.size) continue;
    vv_buffer_printf(all, "%s%.*s", all->count ? ", " : "", VV_TEXT_ARGS(device));
    if (serial && !vv_text_is(device, serial)) continue;
    candidates++;
    chosen_state = vv_text_trim(state);
    snprintf(adb->serial, sizeof adb->serial, "%.*s", VV_TEXT_ARGS(device));
  }
  if (!all->count)
    return vv_fail(
        error,
        "adb sees no device; connect one, and turn on USB debugging in its developer options");
  if (!candidates)
    return vv_fail(error, "adb sees no device %s, only %s", serial, vv_buffer_string(all));
  if (candidates > 1) {
    return vv_fail(error, "adb sees several devices (%s); choose one with --serial",
                   vv_buffer_string(all));
  }
  return check_state(adb->serial, chosen_state, error);
}

void vv_adb_free(vv_adb *adb) {
  vv_vec_free(&adb->output);
  vv_vec_free(&adb->errors);
}
