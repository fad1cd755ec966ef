// Finds tracefs, and makes instances in it that are removed however this process ends.
#pragma once

#include <limits.h>
#include <tracefs.h>

#include "base/error.h"

typedef struct {
  char root[64];
  int mount_fd;    // of a mount that is in no one's file tree, or -1
  int janitor_fd;  // closing it tells the janitor that we have gone
  unsigned instances_made;
} vv_tracefs;

// It forks, so call it before the process has threads or much memory. After a failure there is
// nothing to close.
bool vv_tracefs_open(vv_tracefs *tracefs, vv_error *error);
void vv_tracefs_close(vv_tracefs *tracefs);

// A new instance, which is not tracing.
struct tracefs_instance *vv_tracefs_add_instance(vv_tracefs *tracefs, vv_error *error);
// Close its files first.
void vv_tracefs_remove_instance(struct tracefs_instance *instance);
