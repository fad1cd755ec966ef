// Files that must be whole after a kill, a power cut or a full disk.
#pragma once

#include <limits.h>

#include "base/error.h"
#include "base/text.h"
#include "service/trace_file.h"

typedef struct {
  char text[PATH_MAX];
} vv_path;

// One that is too long comes out empty, which no call accepts.
vv_path vv_path_in(const char *folder, const char *name);

// Fails with the path and errno's text.
bool vv_fail_on_path(const char *path, vv_error *error);

// Makes it, and those above it, for this user alone. It may be there already.
bool vv_make_folders(const char *path, vv_error *error);

// These return once the disk has the data. A folder's data is its list of names.
bool vv_sync_path(const char *path, vv_error *error);
bool vv_write_durably(const char *path, vv_text content, vv_error *error);

// Leaves the old content or the new. One writer at a time.
bool vv_replace_durably(const char *folder, const char *name, vv_text content, vv_error *error);

// Removes a file, or a folder with all in it.
void vv_remove_tree(const char *path);

// Locks a file or a folder against other threads and processes. Returns what vv_unlock_path takes,
// or -1. With `waits` false, errno is EWOULDBLOCK if another has it.
int vv_lock_path(const char *path, bool waits, vv_error *error);
void vv_unlock_path(int lock);

// A trace file in the folder that has no name, so that not even a kill leaves it behind. Its `fd`
// can be read too.
bool vv_scratch_trace_open(vv_trace_file *file, const char *folder, vv_error *error);

// A vv_packet_visitor whose context is a vv_trace_file.
bool vv_write_packets(void *file, vv_text packets, vv_error *error);
