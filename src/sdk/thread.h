// What each thread owns, so that its events need no lock. The memory is mapped, not allocated, so a
// signal handler can be a thread's first event; it passes to a new thread when this one exits.
#pragma once

#include "sdk/clock.h"
#include "sdk/names.h"
#include "sdk/outlet.h"

enum { VV_KNOWN_TRACKS = 64, VV_MAX_OWED_EVENTS = 4096, VV_SCRATCH_SIZE = 32 << 10 };

// A begin or an end that was dropped, and that the thread's other slices need for their nesting.
typedef struct {
  uint64_t time;
  vv_name name;  // 0 for an end
} vv_owed_event;

// One thread's sequence of packets to one outlet. Only the pages in use take memory.
typedef struct {
  uint32_t mask;   // the outlet's bit
  uint32_t epoch;  // of the chunk source, when the incremental state was sent
  uint64_t time;   // the base of the next delta; 0 while there is no incremental state
  vv_chunk_writer chunks;
  vv_outlet *outlet;

  uint64_t lost, lost_since;
  uint32_t owed_count;
  uint32_t begins_not_kept;          // past the end of `owed`
  uint32_t defined_words;            // none after these has a bit set
  uint64_t tracks[VV_KNOWN_TRACKS];  // uuids that have been described

  uint64_t defined[VV_MAX_NAMES / 64];  // a bit for each name that has been sent
  vv_owed_event owed[VV_MAX_OWED_EVENTS];
  uint8_t scratch[VV_SCRATCH_SIZE];
} vv_stream;

typedef struct vv_thread {
  bool busy;  // inside an event; one that interrupts it goes to `inner`
  vv_stream *recent;
  const vv_name_entry *names;
  vv_clock_line line;
  uint64_t time;  // of its latest event

  vv_stream *streams[VV_MAX_OUTLETS];
  struct vv_thread *inner, *outer;  // `outer` is itself for the outermost
  int32_t tid;
  bool is_main;
  char name[VV_MAX_LABEL];  // empty for the kernel's
  char kernel_name[16];     // as last read

  _Atomic bool in_use;
  struct vv_thread *next;
} vv_thread;

// Until a thread has its own, this points at one that is always busy.
extern VV_THREAD_LOCAL vv_thread *vv_this_thread;

VV_INLINE void vv_thread_set_busy(vv_thread *thread, bool busy) {
  atomic_signal_fence(memory_order_seq_cst);
  thread->busy = busy;
  atomic_signal_fence(memory_order_seq_cst);
}

// The calling thread's first state that is not busy, marked busy; or NULL.
vv_thread *vv_thread_enter(void);

// Never the same twice, so that ties cannot reorder slices that are written late.
VV_INLINE uint64_t vv_thread_advance(vv_thread *thread, uint64_t now) {
  return thread->time = now > thread->time ? now : thread->time + 1;
}

VV_INLINE uint64_t vv_thread_now(vv_thread *thread) {
  uint64_t now;
  if (!vv_clock_follow(&thread->line, &now)) now = vv_clock_renew(&thread->line);
  return vv_thread_advance(thread, now);
}

// The stream to the outlet now in that slot; NULL if there is none, or no memory.
vv_stream *vv_thread_stream(vv_thread *thread, uint32_t slot);

// For the calling thread: reads its kernel name again.
bool vv_thread_was_renamed(vv_thread *thread);

// For the calling thread.
void vv_thread_finish_chunk(uint32_t slot);

// After an outlet has closed: takes the calling thread off it, and those that have exited.
void vv_threads_leave_outlet(uint32_t slot);

// In a forked child. The chunks are the parent's, and are left alone.
void vv_threads_after_fork(void);

// Once, before any thread has state. `hook` runs on each such thread as it ends.
void vv_threads_init(void (*hook)(vv_thread *thread));
