// The way from the app's threads to a system service: a link is one connection with its shared
// memory, and a channel is the chunk source of one data source that a session has started.
//
// Writers send their own commits, a batch at a time, so a burst needs no other thread of the app.
// All but the chunk source's calls run under the SDK's lock.
#pragma once

#include <sys/types.h>

#include "sdk/backend.h"
#include "wire/ipc.h"
#include "wire/shared_memory.h"

enum {
  VV_MOST_WRITERS = 6144,
  VV_QUEUE_SIZE = 16384,  // more than there can be chunks and writers
};

typedef struct vv_channel vv_channel;

typedef struct {
  vv_client client;
  ino_t inode;  // of the socket, to notice that the app has closed and reused it
  _Atomic bool is_closed;
  bool is_given_up;  // it goes with its last channel
  vv_channel *channels;

  vv_shared_memory memory;
  uint32_t layout, chunks_per_page, chunk_size, chunk_count, batch_size;
  // Only as many chunks are used, and take memory, as the service's pace makes necessary.
  _Atomic uint32_t window, cursor, failed_searches;
  struct {
    vv_channel *_Atomic channel;
    uint32_t next_chunk_id;
  } writers[VV_MOST_WRITERS];  // by id
} vv_link;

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
  uint32_t buffer_id, stall_ms, chunks_per_epoch;

  _Atomic bool is_committing;
  _Atomic int unreported_loss;
  uint32_t head;
  _Atomic uint32_t tail;
  _Atomic uint16_t queue[VV_QUEUE_SIZE];
};

// Unconnected; NULL if there is no memory.
vv_link *vv_link_create(void);
void vv_link_connect(vv_link *link, const vv_client *client);
bool vv_link_map(vv_link *link, int fd, size_t page_size);

// Whether it has not been closed, and its socket is still its own.
bool vv_link_is_open(vv_link *link);

// A call that has to get through, or else the link closes.
bool vv_link_call(vv_link *link, vv_call call, const vv_proto_writer *arguments, int fd,
                  unsigned flags);
void vv_link_call_with(vv_link *link, vv_call call, uint32_t field, uint64_t value);

// False if the socket is no longer there to be shut down.
bool vv_link_hang_up(vv_link *link);

// Hangs up for good. Its channels must have been stopped.
void vv_link_give_up(vv_link *link);

// In a forked child: lets go of the parent's socket and memory.
void vv_link_disown(vv_link *link);

// The caller opens its outlet. NULL on failure.
vv_channel *vv_channel_create(vv_link *link, vv_source *source);

// Sends its chunks to the buffer that a DataSourceConfig names; with an empty one, to none.
void vv_channel_bind(vv_channel *channel, vv_text config, uint32_t chunks_per_epoch);

// Tells the service of the chunks that are complete, unless another thread is doing so.
void vv_channel_commit(vv_channel *channel, unsigned flags);

// Closes its outlet, if it still has one, and commits the rest. The channel may then be gone.
void vv_channel_stop(vv_channel *channel);
