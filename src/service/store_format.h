// The layout of a session's memory, and so of the buffer file that `vivace recover` reads: a
// header, then each buffer's slots. All zeros is a free slot.
#pragma once

#include "wire/chunk.h"

#define VV_STORE_MAGIC "VVBUFFER"

enum { VV_STORE_VERSION = 1, VV_SERVICE_SEQUENCE = 1, VV_MAX_SEQUENCES = 1 << 22 };

// The low bits of a slot's state; above them stands the step at which it was claimed.
enum {
  VV_SLOT_FREE,
  VV_SLOT_CLAIMED,
  VV_SLOT_OPEN,
  VV_SLOT_COMPLETE,
  VV_SLOT_STATUS_MASK = 3,
  VV_SLOT_PINNED = 4,  // a reader is at it
  VV_SLOT_STEP_SHIFT = 3,
};

typedef struct {
  _Atomic uint64_t state;
  _Atomic uint64_t completed_at;  // a step
  uint32_t sequence;
  int32_t pid;  // 0 if the writer is the service's own process, whose packets need no checking
  uint32_t uid;
  // How many fragments had been read before the pass `read_pass`, and after it. Which of the two
  // holds depends on whether that pass was committed.
  uint32_t read_pass;
  uint16_t read_before, read_after;
  uint32_t unused;
  vv_chunk_header chunk;  // its payload fills the rest of the slot
} vv_slot;

typedef enum {
  VV_CHUNKS_WRITTEN,
  VV_CHUNKS_OVERWRITTEN,
  VV_CHUNKS_DISCARDED,
  VV_CHUNKS_READ,
  VV_PACKETS_LOST,
  VV_PATCHES_APPLIED,
  VV_PATCHES_FAILED,
  VV_ABI_VIOLATIONS,
  VV_BUFFER_COUNTERS,
} vv_buffer_counter;

// A cursor is the count of steps taken, above the index of the next slot.
enum { VV_CURSOR_INDEX_BITS = 24 };

typedef struct {
  _Alignas(64) uint64_t offset;  // of the first slot, from the start of the store
  uint32_t slot_size;
  uint32_t nominal_slots;  // the size that the config asks for
  uint32_t spare_slots;    // one joins the buffer with each writer, whose open chunk may sit idle
  uint32_t overwrites;

  _Alignas(64) _Atomic uint64_t cursor;
  _Atomic uint32_t writers;
  _Atomic uint32_t used_slots;  // those not free
  _Atomic uint32_t extent;      // no slot from here on has been used
  _Atomic uint64_t full_since;  // when the present run of refusals began, or 0
  _Atomic uint64_t counters[VV_BUFFER_COUNTERS];
} vv_buffer_header;

// `committed` is the number of the last whole pass of reading, above the size of its output.
enum { VV_COMMITTED_SIZE_BITS = 44 };

typedef struct {
  char magic[8];
  uint32_t version;
  uint32_t buffer_count;     // the first is the service's own journal
  uint64_t family;           // shared with the stores of forked children
  uint32_t writes_in_place;  // what has been read is in the trace itself, not in a partial file
  _Atomic uint32_t last_sequence;
  _Atomic uint32_t has_trace;  // it waits for no trigger
  _Atomic uint64_t committed;
  _Atomic uint64_t invalid_packets, flushes_requested, flushes_failed;
  vv_buffer_header buffers[];
} vv_store_header;
