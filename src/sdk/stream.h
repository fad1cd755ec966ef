// Writes any event, with all that must come before it: incremental state, names and tracks. It also
// keeps a thread's slices right across a loss.
#pragma once

#include "sdk/thread.h"

typedef struct {
  vv_event_type type;
  vv_name name;
  const vv_arg *args;
  size_t count;
} vv_event;

// The last argument of that kind, or NULL.
const vv_arg *vv_event_arg(const vv_event *event, vv_arg_kind kind);

void vv_stream_write(const vv_thread *thread, vv_stream *stream, const vv_event *event,
                     uint64_t now);

// Sends the thread's name and marks again, to each outlet that it has written events to.
void vv_streams_describe_thread(vv_thread *thread);
