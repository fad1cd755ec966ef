// One connection to a system service, with its shared memory. The app's threads may make calls on
// it; all else runs under the SDK's lock.
#pragma once

#include <sys/types.h>

#include "sdk/chunk_pool.h"
#include "wire/ipc.h"

typedef struct vv_channel vv_channel;

typedef struct {
  vv_client client;
  ino_t inode;  // of the socket, to notice that the app has closed and reused it
  _Atomic bool is_closed;
  bool is_given_up;  // it goes with its last channel
  vv_channel *channels;

  vv_chunk_pool pool;
  struct {
    vv_channel *_Atomic channel;
    uint32_t next_chunk_id;
    _Atomic bool is_announced;
  } writers[VV_MOST_WRITERS];  // by id
} vv_link;

// Unconnected; NULL if there is no memory.
vv_link *vv_link_create(void);
void vv_link_connect(vv_link *link, const vv_client *client);

// Whether it has not been closed, and its socket is still its own.
bool vv_link_is_open(vv_link *link);

// False if it did not get through.
bool vv_link_try_call(vv_link *link, vv_call call, const vv_proto_writer *arguments, int fd,
                      unsigned flags);
// A call that has to get through, or else the link closes.
bool vv_link_call(vv_link *link, vv_call call, const vv_proto_writer *arguments, int fd,
                  unsigned flags);
void vv_link_call_with(vv_link *link, vv_call call, uint32_t field, uint64_t value);

// False if the socket is no longer there to be shut down.
bool vv_link_hang_up(vv_link *link);

// Hangs up for good. Its channels must have been stopped.
void vv_link_give_up(vv_link *link);
// For a channel that has gone.
void vv_link_free_if_unused(vv_link *link);

// In a forked child: lets go of the parent's socket and memory.
void vv_link_disown(vv_link *link);
