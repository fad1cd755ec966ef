#include "wire/chunk.h"

#include <time.h>

#include "base/system.h"
#include "wire/fields/packet.h"

enum {
  LENGTH_SIZE = 4,       // of a fragment that continues, so that it can be abandoned in place
  LARGEST_UNSPLIT = 96,  // a packet up to this size goes whole into the next chunk
  LARGEST_PAYLOAD = 9 * (VV_CHUNK_COUNT_MASK - 2),  // see vv_chunk_publish
  FIRST_PAUSE_US = 200,
  LONGEST_PAUSE_US = 2000,
  PAUSE_PER_WAITER_US = 100,
};

// The bytes of a packet that are still to be written.
typedef struct {
  vv_text parts[3];
  size_t size;
} remainder_of_packet;

static uint8_t *take(remainder_of_packet *rest, uint8_t *at, size_t size) {
  rest->size -= size;
  for (vv_text *part = rest->parts; size; part++) {
    size_t taken = VV_MIN(size, part->size);
    if (!taken) continue;
    memcpy(at, part->data, taken);
    *part = vv_text_skip(*part, taken);
    at += taken;
    size -= taken;
  }
  return at;
}

static void put_padded_length(uint8_t *at, size_t size) {
  for (int i = 0; i < LENGTH_SIZE; i++, size >>= 7) {
    at[i] = (uint8_t)((size & 0x7f) | (i < LENGTH_SIZE - 1 ? 0x80 : 0));
  }
}

bool vv_chunk_writer_open(vv_chunk_writer *writer, vv_chunk_source *source) {
  *writer = (vv_chunk_writer){.source = source};
  if (!source->attach(writer)) *writer = (vv_chunk_writer){0};
  return writer->source;
}

void vv_chunk_writer_close(vv_chunk_writer *writer) {
  vv_chunk_finish(writer);
  if (writer->source && writer->source->detach) writer->source->detach(writer);
  *writer = (vv_chunk_writer){0};
}

static void release_chunk(vv_chunk_writer *writer) {
  writer->source->release(writer, writer->chunk);
  writer->chunk = NULL;
  writer->at = writer->limit = NULL;
}

void vv_chunk_finish(vv_chunk_writer *writer) {
  if (!writer->chunk) return;
  *writer->at = 0;  // the fragment that the count is ahead by
  release_chunk(writer);
}

// A crowd asks no more often than a few do, or it would keep the reader off the CPU. That makes for
// few tries, so time counts against one of a crowd only while none of them is served.
static vv_chunk_header *wait_in_turn(vv_chunk_writer *writer, uint16_t packets, size_t *size) {
  vv_chunk_source *source = writer->source;
  vv_chunk_header *chunk = NULL;
  for (uint64_t waited_us = 0; !chunk && waited_us / 1000 < writer->stall_ms;) {
    uint32_t served = atomic_load(&source->waiters_served);
    uint64_t pause_us = (uint64_t)atomic_load(&source->waiters) * PAUSE_PER_WAITER_US;
    bool is_crowd = pause_us > LONGEST_PAUSE_US;
    if (!is_crowd) pause_us = VV_MIN(waited_us + FIRST_PAUSE_US, LONGEST_PAUSE_US);
    const struct timespec pause = vv_timespec_of(pause_us * 1000);
    nanosleep(&pause, NULL);
    if (!is_crowd || atomic_load(&source->waiters_served) == served) waited_us += pause_us;
    chunk = source->acquire(writer, packets, size);
  }
  return chunk;
}

// A writer that is already dropping does not wait again, so a dead reader costs one stall.
static vv_chunk_header *await_chunk(vv_chunk_writer *writer, uint16_t packets, size_t *size) {
  vv_chunk_source *source = writer->source;
  vv_chunk_header *chunk = source->acquire(writer, packets, size);
  if (chunk || writer->lost || !writer->stall_ms) return chunk;
  atomic_fetch_add(&source->waiters, 1);
  chunk = wait_in_turn(writer, packets, size);
  atomic_fetch_sub(&source->waiters, 1);
  if (chunk) atomic_fetch_add(&source->waiters_served, 1);
  return chunk;
}

static void adopt(vv_chunk_writer *writer, vv_chunk_header *chunk, uint16_t packets, size_t size) {
  writer->next_chunk_id++;
  writer->chunk = chunk;
  writer->packets = packets;
  writer->at = (uint8_t *)(chunk + 1);
  writer->limit = writer->at + VV_MIN(size - sizeof *chunk - 1, LARGEST_PAYLOAD);
}

static bool start_chunk(vv_chunk_writer *writer) {
  size_t size;
  vv_chunk_finish(writer);
  vv_chunk_header *chunk = await_chunk(writer, 1, &size);
  if (chunk) adopt(writer, chunk, 1, size);
  return chunk;
}

bool vv_chunk_resume(vv_chunk_writer *writer) {
  return writer->chunk || (writer->source && start_chunk(writer));
}

// Fills the open chunk with the next part of the packet, and moves on to another.
static bool spill(vv_chunk_writer *writer, remainder_of_packet *rest) {
  const uint16_t packets = 1 | VV_CHUNK_CONTINUES_PREVIOUS;
  size_t size, part = VV_MIN(vv_chunk_room(writer) - LENGTH_SIZE, rest->size);
  vv_chunk_header *next = await_chunk(writer, packets, &size);
  put_padded_length(writer->at, next ? part : VV_FRAGMENT_ABANDONED);
  if (next) {
    take(rest, writer->at + LENGTH_SIZE, part);
    atomic_store_explicit(&writer->chunk->packets, writer->packets | VV_CHUNK_CONTINUES_ON_NEXT,
                          memory_order_release);
  }
  release_chunk(writer);
  if (next) adopt(writer, next, packets, size);
  return next;
}

static bool fits(const vv_chunk_writer *writer, size_t size) {
  return vv_varint_size(size) + size <= vv_chunk_room(writer);
}

static bool write_packet(vv_chunk_writer *writer, remainder_of_packet *rest) {
  if (!writer->source || rest->size > VV_MAX_PACKET_SIZE) return false;
  bool stays = fits(writer, rest->size) ||
               (rest->size > LARGEST_UNSPLIT && vv_chunk_room(writer) > LARGEST_UNSPLIT);
  bool counted_out = (writer->packets & VV_CHUNK_COUNT_MASK) == VV_CHUNK_COUNT_MASK;
  if ((!stays || counted_out) && !start_chunk(writer)) return false;
  while (!fits(writer, rest->size)) {
    if (!spill(writer, rest)) return false;
  }
  uint8_t *at = vv_encode_varint(writer->at, rest->size);
  vv_chunk_publish(writer, take(rest, at, rest->size));
  return true;
}

bool vv_chunk_write(vv_chunk_writer *writer, vv_text head, vv_text body) {
  uint8_t mark[4];
  size_t mark_size =
      writer->lost ? vv_encode_varint_field(mark, VV_PACKET_PREVIOUS_PACKET_DROPPED, 1) - mark : 0;
  remainder_of_packet rest = {{head, body, {(const char *)mark, mark_size}},
                              head.size + body.size + mark_size};
  writer->lost = !write_packet(writer, &rest);
  if (writer->lost) vv_chunk_finish(writer);
  return !writer->lost;
}
