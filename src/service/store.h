// A session's memory: its buffers, and a journal for the service's own packets, in one mapping.
// When that maps a file, it outlives a crash. Everything that goes into a trace is in the store, so
// it can be read (service/store_reader.h) without the service's lock.
#pragma once

#include <sys/types.h>

#include "service/config.h"
#include "service/trace_buffer.h"

typedef struct vv_store vv_store;

typedef struct {
  int fd;           // an empty file to map, which the store then owns; or -1
  bool is_drained;  // it is read while recording, so no buffer overwrites
  // Asks the host to call vv_store_prepare and vv_recording_tick soon. It is called by writers, so
  // it must be safe in a signal handler.
  void (*wake)(vv_store *store);
  void *context;
} vv_store_options;

struct vv_store {
  vv_store_header *header;
  size_t size;
  int fd;
  dev_t device;  // with the inode, to notice that the app has closed and reused `fd`
  ino_t inode;
  bool is_drained;
  bool is_foreign;  // from a file, which may be damaged
  void (*wake)(vv_store *store);
  void *context;
  _Atomic uint32_t wakeups;  // rises before each call of `wake`
  _Atomic bool closed;       // to writers
  _Atomic int holders;
  uint32_t buffer_count;
  vv_trace_buffer buffers[];  // the journal, then those of the config
};

// Takes a few system calls whatever the size. If the file cannot hold the store, it is closed and
// memory is used instead; `fd` in the result tells. The caller has the one hold.
vv_store *vv_store_create(const vv_config *config, const vv_store_options *options,
                          vv_error *error);

// Maps what another process left, without changing the file. Closes `fd`, also on failure.
vv_store *vv_store_open(int fd, vv_error *error);

// A copy in memory of all that is finished, made while the writers carry on.
vv_store *vv_store_clone(vv_store *store, vv_error *error);

// Gives back the memory and the file's space, and drops the creator's hold. The addresses stay
// mapped until the last hold goes, so a thread in the middle of an event comes to no harm. Accepts
// NULL.
void vv_store_release(vv_store *store);

// In a forked child: lets go of the parent's memory and file without changing them.
void vv_store_disown(vv_store *store);

void vv_store_hold(vv_store *store, int change);
void vv_store_wake(vv_store *store);

// Faults in some pages ahead of the writers; false if there were none to do.
bool vv_store_prepare(vv_store *store);

// For the buffers.
bool vv_store_reserve(vv_store *store, const void *start, size_t size);
void vv_store_fault_in(void *start, size_t size);
