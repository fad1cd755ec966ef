// One of a session's buffers: slots of one size, each holding a chunk. It is a chunk source, so
// writers in this process fill its slots directly, from any thread and with no lock. Chunks of
// other processes enter through service/remote_writer.h.
//
// A ring reuses the slot that has been complete longest. Any other buffer takes only free slots and
// refuses when it has none, so that its writers know what they lost.
#pragma once

#include "service/store_format.h"

// What a reader remembers of a sequence from one pass to the next.
typedef struct {
  uint32_t next_chunk_id;
  bool seen;             // some of it has been read
  bool after_gap;        // and some after that was overwritten
  bool needs_clear;      // its incremental state was overwritten
  uint32_t first, last;  // within a pass: its unbroken run of chunks, counted from 1
} vv_sequence_reading;

typedef struct vv_trace_buffer {
  vv_chunk_source source;
  struct vv_store *store;
  vv_buffer_header *header;

  // Copies of the header's, which stay right when the store's memory has been given back.
  uint8_t *slots;
  uint32_t slot_size, nominal_slots, spare_slots;
  bool overwrites;

  _Atomic bool has_producer;        // so it is worth preparing
  _Atomic uint32_t reserved_slots;  // those with disk space behind them
  _Atomic uint32_t slot_limit;      // lowered when the disk is full
  _Atomic uint32_t prepared_slots;  // those whose pages are in memory

  vv_sequence_reading *sequences;  // by id
  uint32_t sequence_count;
} vv_trace_buffer;

void vv_trace_buffer_init(vv_trace_buffer *buffer, struct vv_store *store,
                          vv_buffer_header *header);

VV_INLINE vv_slot *vv_slot_at(const vv_trace_buffer *buffer, uint32_t index) {
  return (vv_slot *)(buffer->slots + (size_t)index * buffer->slot_size);
}

VV_INLINE vv_text vv_slot_payload(const vv_trace_buffer *buffer, const vv_slot *slot) {
  return (vv_text){(const char *)(slot + 1), buffer->slot_size - sizeof *slot};
}

VV_INLINE uint64_t vv_trace_buffer_step(const vv_trace_buffer *buffer) {
  return atomic_load(&buffer->header->cursor) >> VV_CURSOR_INDEX_BITS;
}

// How many of its slots are allowed for as the open chunks of idle writers.
VV_INLINE uint32_t vv_trace_buffer_open_slots(const vv_trace_buffer *buffer) {
  uint32_t writers = atomic_load(&buffer->header->writers);
  return VV_MIN(writers, buffer->spare_slots);
}

// Returns the count as it was.
VV_INLINE uint64_t vv_trace_buffer_count(vv_trace_buffer *buffer, vv_buffer_counter counter,
                                         int change) {
  return atomic_fetch_add(&buffer->header->counters[counter], (uint64_t)change);
}

// Keeps writers off a slot that was claimed before `step`. Returns its state, or 0 if it has no
// such chunk.
uint64_t vv_slot_pin(vv_slot *slot, uint64_t step);
void vv_slot_unpin(vv_slot *slot);

// For a pinned slot that is complete.
void vv_slot_free(vv_trace_buffer *buffer, vv_slot *slot);

// Sends the writers of a buffer that is being drained back to the pages that they have used before.
void vv_trace_buffer_rewind(vv_trace_buffer *buffer);

// Faults in a little more ahead of the writers; false if they have enough.
bool vv_trace_buffer_prepare(vv_trace_buffer *buffer);

// Whether a buffer that is drained into a file should be read now.
bool vv_trace_buffer_is_filling(const vv_trace_buffer *buffer);
