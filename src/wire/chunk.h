// Chunks as Perfetto's shared memory lays them out, and the writer that fills them with packets.
//
// A chunk is a header and then fragments, each a varint length and that many bytes of a packet. The
// count of an open chunk stays one ahead of its finished fragments, so a reader that ignores the
// last one can scrape it at any moment. Sizes are known before writing, so nothing needs a patch.
//
// Where chunks come from is a vv_chunk_source: a session's own buffer (service/trace_buffer.h), or
// memory shared with a system service. The SDK's hot path is the same for both.
#pragma once

#include <stdatomic.h>

#include "wire/proto_writer.h"

typedef struct {
  uint32_t id;               // rises by exactly 1 for each chunk of a writer
  uint16_t writer;           // never 0
  _Atomic uint16_t packets;  // the count of fragments, and the flags below
} vv_chunk_header;

enum {
  VV_CHUNK_COUNT_MASK = 1023,
  VV_CHUNK_CONTINUES_PREVIOUS = 1 << 10,
  VV_CHUNK_CONTINUES_ON_NEXT = 1 << 11,
  VV_CHUNK_NEEDS_PATCHING = 1 << 12,

  VV_FRAGMENT_ABANDONED = 0x0fffffff,  // in place of a length: the packet was never finished
  VV_MAX_PACKET_SIZE = 64 << 20,
};

typedef struct vv_chunk_source vv_chunk_source;

// Used by one thread at a time. A packet that fits can be written in place: check
// vv_chunk_room, store its length and bytes at `at`, and call vv_chunk_publish.
typedef struct {
  uint8_t *at, *limit;     // both NULL while there is no chunk
  vv_chunk_header *chunk;  // the open one
  uint16_t packets;        // as in its header
  bool lost;               // the next packet will say that some before it were dropped
  uint32_t stall_ms;       // how long to wait for a chunk before dropping; a source may set it
  vv_chunk_source *source;

  // The source's attach sets these.
  uint16_t id;
  uint32_t next_chunk_id;
  uint32_t sequence;
  int32_t pid;  // of the producer, if that is another process
  uint32_t uid;
} vv_chunk_writer;

// All but `hold` run on the app's threads, perhaps in a signal handler: they must not lock,
// allocate or wait. They can still be called after the session has ended, until the last hold goes.
struct vv_chunk_source {
  // Raise it to have every writer send its names and tracks again. Each event reads it, so keep
  // what changes often on another cache line.
  _Atomic uint32_t epoch;
  // Whether the open chunk of a thread that exits stays open for the next thread to continue.
  bool keeps_idle_chunks;
  _Atomic uint32_t waiters, waiters_served;  // for a chunk

  bool (*attach)(vv_chunk_writer *writer);  // false if it is out of ids
  void (*detach)(vv_chunk_writer *writer);  // optional

  // A chunk of at least 128 bytes, set up with vv_chunk_start, or NULL. `size` counts the header.
  vv_chunk_header *(*acquire)(vv_chunk_writer *writer, uint16_t packets, size_t *size);
  // Takes back a complete chunk. A writer may acquire its next chunk first.
  void (*release)(vv_chunk_writer *writer, vv_chunk_header *chunk);
  // Optional. Negative when packets that were dropped have been written after all.
  void (*count_loss)(vv_chunk_source *source, int packets);

  // +1 or -1: keeps the source and its memory in being.
  void (*hold)(vv_chunk_source *source, int change);
};

VV_INLINE void vv_chunk_start(vv_chunk_header *chunk, const vv_chunk_writer *writer,
                              uint16_t packets) {
  chunk->id = writer->next_chunk_id;
  chunk->writer = writer->id;
  atomic_store_explicit(&chunk->packets, packets, memory_order_release);
}

VV_INLINE size_t vv_chunk_room(const vv_chunk_writer *writer) {
  return (uintptr_t)writer->limit - (uintptr_t)writer->at;
}

// Shows readers the fragment that ends at `end`. It must be at least 9 bytes with its length, since
// only a chunk's size keeps its count in range here.
VV_INLINE void vv_chunk_publish(vv_chunk_writer *writer, uint8_t *end) {
  writer->at = end;
  atomic_store_explicit(&writer->chunk->packets, ++writer->packets, memory_order_release);
}

// False if the source takes no more writers; the writer is then all zeros.
bool vv_chunk_writer_open(vv_chunk_writer *writer, vv_chunk_source *source);
// Accepts a writer that is all zeros, and leaves it so.
void vv_chunk_writer_close(vv_chunk_writer *writer);

// Writes one packet, which is `head` and then `body`, across as many chunks as it needs. False if
// it was dropped, which the caller reports with vv_chunk_count_loss.
bool vv_chunk_write(vv_chunk_writer *writer, vv_text head, vv_text body);

// Whether the writer has a chunk, or can get one.
bool vv_chunk_resume(vv_chunk_writer *writer);

// Completes the open chunk, if any.
void vv_chunk_finish(vv_chunk_writer *writer);

VV_INLINE void vv_chunk_count_loss(vv_chunk_source *source, int packets) {
  if (source->count_loss) source->count_loss(source, packets);
}

// Steps through the fragments of a chunk's payload. Returns false at a length that is abandoned or
// runs past the end; `reader->malformed` tells the second from the first.
VV_INLINE bool vv_chunk_next_fragment(vv_proto_reader *reader, vv_text *fragment) {
  uint64_t size = 0;
  if (VV_UNLIKELY(!vv_proto_varint(reader, &size) || size > (size_t)(reader->end - reader->at))) {
    reader->malformed = size != VV_FRAGMENT_ABANDONED;
    return false;
  }
  *fragment = (vv_text){(const char *)reader->at, size};
  reader->at += size;
  return true;
}
