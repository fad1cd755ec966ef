// The file behind a session's store: TRACE.buffer, locked while its process lives, and removed once
// the trace is written. One that is left over is what `vivace recover` reads.
#pragma once

#include "service/trace_file.h"

#define VV_BUFFER_SUFFIX ".buffer"

typedef struct {
  int fd;            // -1 if there can be no such file
  bool is_taken;     // a living session has this trace's name
  int displaced[2];  // files that were removed, whose space goes when these are closed; or -1
  char path[PATH_MAX];
} vv_buffer_file;

// What an earlier run left under this name is kept, as TRACE.old.buffer.
void vv_buffer_file_create(vv_buffer_file *buffer, const vv_trace_file *trace);

// Freeing a large file is slow, so it is left for a thread that can wait.
void vv_buffer_file_close_displaced(vv_buffer_file *buffer);

// Writes the trace of a session that ended without doing so. The buffer file stays as it is.
bool vv_recover(const char *buffer_path, const char *trace_path, vv_error *error);

// Recovers, and then removes, the buffer files that ended processes of the family left beside the
// trace: a forked child that calls _exit cannot write its own. One that was still waiting
// for a trigger stays as it is.
void vv_recover_family(const char *trace_path, uint64_t family);
