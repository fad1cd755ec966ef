// The host's view of one producer's shared memory, and of the writers that fill it. The producer
// can change any of it at any moment, so each chunk is copied before it is looked at.
#pragma once

#include "service/service.h"
#include "wire/shared_memory.h"

// Start it with `{.fd = -1}` and the producer's identity.
typedef struct {
  vv_producer *producer;
  int32_t pid;
  vv_shared_memory shared;
  int fd;
  struct vv_known_writer **writers;  // by id
  size_t writer_room;
  size_t waiting_bytes;  // of packets that are not yet whole
} vv_producer_memory;

// Takes the file over if it is fit to be shared.
bool vv_producer_memory_adopt(vv_producer_memory *memory, int fd, size_t page_size);
void vv_producer_memory_free(vv_producer_memory *memory);

void vv_producer_memory_add_writer(vv_producer_memory *memory, uint64_t id, uint64_t buffer_id);
void vv_producer_memory_remove_writer(vv_producer_memory *memory, uint64_t id);
void vv_producer_memory_leave_buffer(vv_producer_memory *memory, uint16_t buffer_id);

// Completes the chunks that its writers have open in that buffer.
void vv_producer_memory_finish_chunks(vv_producer_memory *memory, uint16_t buffer_id);

// Does what a CommitDataRequest says. False if the producer holds up too much memory.
bool vv_producer_memory_commit(vv_producer_memory *memory, vv_text request);

// Takes what the buffer's writers have finished and not committed. `is_last`: no commit will come.
void vv_producer_memory_scrape(vv_producer_memory *memory, uint16_t buffer_id, bool is_last);
