// Where the kernel's events come from: ftrace, or perf events. One thread at a time calls it.
#pragma once

#include "probes/kernel/bundle.h"

// It is the first member of the struct of each kind.
typedef struct vv_kernel_feed {
  VV_VEC(int) fds;  // readable when a drain should not wait for its period

  void (*start)(struct vv_kernel_feed *feed, vv_bundler *bundler);
  // Passes on all that has happened so far. It is called before `start` too.
  void (*drain)(struct vv_kernel_feed *feed, vv_bundler *bundler);
  void (*stop)(struct vv_kernel_feed *feed, vv_bundler *bundler);  // with a last drain
  void (*free)(struct vv_kernel_feed *feed);
} vv_kernel_feed;
