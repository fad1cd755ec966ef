// The way from the app's threads to a system service: the chunk source of one data source that a
// session has started.
//
// Writers send their own commits, a batch at a time, so a burst needs no other thread of the app.
// All but the chunk source's calls run under the SDK's lock.
#pragma once

#include "sdk/backend.h"
#include "sdk/link.h"

enum { VV_QUEUE_SIZE = VV_MOST_CHUNKS + VV_MOST_WRITERS };
_Static_assert(!(VV_QUEUE_SIZE & (VV_QUEUE_SIZE - 1)), "positions in the queue wrap around");

// What a service says when it starts a data source, beside the config.
typedef struct {
  bool is_vivace;
  uint32_t chunks_per_epoch;  // after which writers send their names again; 0 for never
} vv_service_terms;

struct vv_channel {
  vv_chunk_source chunks;
  vv_link *link;
  vv_channel *next;
  vv_outlet *outlet;  // NULL once stopped
  vv_source *source;  // NULL for track events
  uint64_t instance_id;
  int holders;

  // Until it is bound, its chunks wait for a session.
  _Atomic bool is_bound;
  uint32_t buffer_id, stall_ms;
  vv_service_terms terms;

  _Atomic bool is_committing;
  _Atomic bool has_overdue_writers;  // whom the service has not been told of
  _Atomic int unreported_loss;
  uint32_t batch_size, head;
  _Atomic uint32_t tail;
  _Atomic uint32_t queue[VV_QUEUE_SIZE];
};

// The caller opens its outlet. NULL on failure.
vv_channel *vv_channel_create(vv_link *link, vv_source *source);

// Sends its chunks to the buffer that a DataSourceConfig names; with an empty one, to none.
void vv_channel_bind(vv_channel *channel, vv_text config, vv_service_terms terms);

// Tells the service of the chunks that are complete, unless another thread is doing so.
void vv_channel_commit(vv_channel *channel, unsigned flags);

// Closes its outlet, if it still has one, and commits the rest. The channel may then be gone.
void vv_channel_stop(vv_channel *channel);
