// Takes the chunks of one writer in another process, and puts their packets into a buffer: in
// order, once each, patched, and packed densely however empty the chunks were. Nothing in a chunk
// is trusted. Its packets are checked, and stamped with the producer's identity, when the store is
// read.
#pragma once

#include "service/trace_buffer.h"

typedef struct {
  vv_chunk_writer out;
  bool has_begun;
  uint32_t chunk_id;  // the chunk that is being taken, or is next
  uint16_t taken;     // of its fragments, by scraping
  bool in_packet;     // `packet` holds the start of one
  vv_proto_writer packet;
  struct vv_held_chunk *held, *last_held;  // those from the first that waits for a patch
  size_t held_size;
} vv_remote_writer;

// False if the session takes no more sequences. The writer holds the buffer until it is closed.
bool vv_remote_writer_open(vv_remote_writer *writer, vv_trace_buffer *buffer, int32_t pid,
                           uint32_t uid);
void vv_remote_writer_close(vv_remote_writer *writer);

// `chunk` is a private copy, header and all. One that is not complete was scraped: it may come
// again, scraped or complete.
void vv_remote_writer_take(vv_remote_writer *writer, vv_text chunk, bool is_complete);

// `offset` counts from the end of the chunk's header. Call vv_remote_writer_patched after the last
// patch for a chunk.
void vv_remote_writer_patch(vv_remote_writer *writer, uint32_t chunk_id, uint64_t offset,
                            vv_text bytes);
void vv_remote_writer_patched(vv_remote_writer *writer, uint32_t chunk_id);
