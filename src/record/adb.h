// Runs Android's adb. It is the program in $ADB, or the one on the PATH.
#pragma once

#include "base/buffer.h"
#include "record/watch.h"
#include "service/store_reader.h"

typedef struct {
  const vv_watch *watch;
  char serial[128];
  vv_buffer output, errors;  // of the latest run
} vv_adb;

// A run that is under way. It has a session of its own, which Ctrl-C does not reach.
typedef struct {
  pid_t pid;
  int output, errors;  // -1 once they have ended
} vv_adb_run;

// Picks the device with this serial number, or the only one if that is NULL, or says what is wrong.
bool vv_adb_choose_device(vv_adb *adb, const char *serial, vv_error *error);

// Runs a line in the device's shell, and fails if that does. Its output goes to `sink` if there is
// one; otherwise it is left, trimmed and with a NUL after it, in adb->output.
bool vv_adb_shell(vv_adb *adb, vv_trace_sink *sink, vv_error *error, const char *format, ...)
    VV_PRINTF(4);

// Starts a line in the device's shell, with `input` on its standard input.
bool vv_adb_start(vv_adb *adb, const char *line, vv_text input, vv_adb_run *run, vv_error *error);

// Appends what the run writes within the time to `text`. False once it has ended.
bool vv_adb_read(vv_adb_run *run, int timeout_ms, vv_buffer *text);

// Kills it if it has not ended. Returns whether it succeeded, as far as that is known.
bool vv_adb_finish(vv_adb_run *run);

void vv_adb_free(vv_adb *adb);
