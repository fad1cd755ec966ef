// Where a backend joins the SDK. The in-process backend (sdk/in_process.c) is one; a connection to
// a system service is another. Everything here is called with the SDK's lock (sdk/process.h).
//
// A backend announces the data sources that it is told of. When its service starts one, it opens an
// outlet on a chunk source of its own (wire/chunk.h), and the app's threads write there.
#pragma once

#include "sdk/process.h"
#include "vivace/session.h"
#include "vivace/source.h"
#include "wire/chunk.h"

#define VV_TRACK_EVENT_SOURCE "track_event"

// All of the calls are optional.
typedef struct vv_backend {
  // Of custom sources. The backend closes a source's outlets when that is removed.
  void (*add_source)(vv_source *source);
  void (*remove_source)(vv_source *source);
  void (*categories_changed)(void);

  vv_trigger_outcome (*trigger)(const char *name);

  // At exit, and in vv_shutdown: finish all sessions. It may use vv_sdk_wait.
  void (*shut_down)(void);

  // In a forked child, at once: let go of the parent's descriptors and shared memory, keeping the
  // addresses mapped. It may not allocate. The backend's threads are gone.
  void (*leave_parent)(void);
  // Later, when the child first traces. The parent's outlets are closed already, and their chunks
  // were left alone.
  void (*resume_in_child)(void);

  struct vv_backend *next;
} vv_backend;

// Calls add_source for those that are registered already. Adding one again does nothing.
void vv_sdk_add_backend(vv_backend *backend);

// The first of them, for the SDK's own files.
extern vv_backend *vv_backends;

// Appends the fields of a TrackEventDescriptor: the categories, with descriptions and tags.
void vv_describe_categories(vv_proto_writer *descriptor);

// In a fresh child: turns every category on until the first event, which has the child catch up.
void vv_categories_arm(void);

// A data source that some session has started. There can be 32 at a time.
typedef struct vv_outlet vv_outlet;

// `source` is NULL for track events; `config` is the DataSourceConfig. `lasting` is optional: a
// place that is never overwritten, for descriptor sets. The outlet holds its chunk sources until it
// is closed and every thread has left it. NULL on failure.
vv_outlet *vv_outlet_open(vv_source *source, vv_text config, vv_chunk_source *chunks,
                          vv_chunk_source *lasting);

// Gives an outlet for track events another DataSourceConfig. False, with nothing changed, if that
// would have kept out some of what the outlet may have been given.
bool vv_outlet_take_over(vv_outlet *outlet, vv_text config);

// Calls the source's on_flush, and completes the calling thread's chunk. The chunks of other
// threads stay open: the service scrapes them.
void vv_outlet_flush(vv_outlet *outlet);

// To clear incremental state, raise the chunk source's epoch.

// Calls the source's on_stop first. Accepts NULL.
void vv_outlet_close(vv_outlet *outlet);
