// A database that is written beside its path, and takes that path only once it is whole.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

// All zeros can be closed.
typedef struct {
  const char *path;  // as the user gave it
  char target[PATH_MAX], name[PATH_MAX + 32];
  bool exists;
  int fd;  // open while it exists
} vv_draft;

// Refuses a path that holds another kind of file, or a database that is in use.
bool vv_draft_open(vv_draft *draft, const char *path, mode_t mode, vv_error *error);
bool vv_draft_publish(vv_draft *draft, vv_error *error);
// Deletes it, unless it was published.
void vv_draft_close(vv_draft *draft);

// Fails with the path and errno.
bool vv_draft_fail(const vv_draft *draft, vv_error *error);
