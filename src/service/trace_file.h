// A trace on its way to a file. It is written as PATH.partial and renamed when whole, unless it is
// wanted in place or PATH is a pipe or a device.
#pragma once

#include <limits.h>

#include "service/store_reader.h"

#define VV_PARTIAL_SUFFIX ".partial"

typedef struct {
  vv_trace_sink sink;
  int fd;  // -1 until the first write; a host that was handed a descriptor sets it
  bool in_place, is_stream;
  dev_t device;  // with the inode, to notice that the app has closed and reused `fd`
  ino_t inode;
  char path[PATH_MAX - 64];  // absolute, with links followed
  char written_path[PATH_MAX];
} vv_trace_file;

// Checks that the path could be written, but creates nothing yet.
bool vv_trace_file_init(vv_trace_file *file, const char *path, bool in_place, vv_error *error);

// Appends the first `size` bytes of another file.
bool vv_trace_file_append(vv_trace_file *file, const char *path, uint64_t size, vv_error *error);

bool vv_trace_file_commit(vv_trace_file *file, vv_error *error);

// Closes it, and leaves or removes what it has written so far.
void vv_trace_file_close(vv_trace_file *file);
void vv_trace_file_discard(vv_trace_file *file);

// Writes a whole trace: what has been drained from the store into `drained`, then the rest. It
// empties the store, so pass a clone or one from vv_store_open.
bool vv_trace_file_save(const char *path, vv_store *store, const char *drained, uint64_t limit,
                        vv_error *error);

// Puts a word before the extension: "app.pftrace" and ".12" give "app.12.pftrace".
void vv_path_with_word(char result[PATH_MAX], const char *path, char separator, unsigned word);
