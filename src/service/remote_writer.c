#include "service/remote_writer.h"

#include <stddef.h>
#include <stdlib.h>

enum { PATCH_SIZE = 4, SHORTEST_IN_PLACE = 8, LONGEST_IN_PLACE = 127 };

typedef struct {
  uint32_t id;
  uint16_t packets;
  bool is_complete;
  vv_text payload;
} chunk_view;

typedef struct vv_held_chunk {
  struct vv_held_chunk *next;
  chunk_view view;
  char payload[];
} vv_held_chunk;

static void count(vv_remote_writer *writer, vv_buffer_counter counter) {
  vv_trace_buffer_count((vv_trace_buffer *)writer->out.source, counter, 1);
}

// The producer cannot know, so the buffer's epoch asks it to send its names and tracks again.
static void lose_packet(vv_remote_writer *writer, bool was_marked) {
  if (!was_marked) atomic_fetch_add(&writer->out.source->epoch, 1);
  writer->out.lost = true;
  writer->in_packet = false;
  vv_chunk_count_loss(writer->out.source, 1);
}

VV_INLINE void put_packet(vv_remote_writer *writer, vv_text packet) {
  vv_chunk_writer *out = &writer->out;
  bool was_lost = out->lost;
  // The count is checked here, since shorter packets may have used it up.
  if (packet.size >= SHORTEST_IN_PLACE && packet.size <= LONGEST_IN_PLACE && !was_lost &&
      packet.size < vv_chunk_room(out) && (~out->packets & VV_CHUNK_COUNT_MASK)) {
    *out->at = (uint8_t)packet.size;
    memcpy(out->at + 1, packet.data, packet.size);
    vv_chunk_publish(out, out->at + 1 + packet.size);
  } else if (packet.size && !vv_chunk_write(out, packet, (vv_text){0})) {
    lose_packet(writer, was_lost);
  }
}

static void take_part(vv_remote_writer *writer, vv_text fragment, bool continues, bool goes_on) {
  if (continues != writer->in_packet) {
    if (writer->in_packet) lose_packet(writer, writer->out.lost);
    if (continues) return;
  }
  if (!continues) writer->packet.size = 0;
  vv_put_raw(&writer->packet, fragment.data, fragment.size);
  writer->in_packet = goes_on;
  if (writer->packet.failed || writer->packet.size > VV_MAX_PACKET_SIZE) {
    vv_proto_free(&writer->packet);
    lose_packet(writer, writer->out.lost);
  } else if (!goes_on) {
    put_packet(writer, vv_proto_written(&writer->packet));
  }
}

// Takes those of the first `limit` fragments that have not been taken.
static void take_fragments(vv_remote_writer *writer, const chunk_view *chunk, uint16_t limit) {
  uint16_t last = (chunk->packets & VV_CHUNK_COUNT_MASK) - 1;
  vv_proto_reader reader = vv_proto_read(chunk->payload);
  vv_text fragment;
  for (uint16_t index = 0; index < limit; index++) {
    if (!vv_chunk_next_fragment(&reader, &fragment)) {
      if (index < writer->taken) break;
      if (reader.malformed) count(writer, VV_ABI_VIOLATIONS);
      // A producer that abandons a packet restarts its state by itself.
      lose_packet(writer, writer->out.lost || !reader.malformed);
      break;
    }
    if (index < writer->taken) continue;
    bool continues = !index && chunk->packets & VV_CHUNK_CONTINUES_PREVIOUS;
    bool goes_on = index == last && chunk->packets & VV_CHUNK_CONTINUES_ON_NEXT;
    if (continues || goes_on || writer->in_packet) {
      take_part(writer, fragment, continues, goes_on);
    } else {
      put_packet(writer, fragment);
    }
  }
  writer->taken = VV_MAX(writer->taken, limit);
}

// Returns false if the chunk's last fragment has to wait for a patch.
static bool take_chunk(vv_remote_writer *writer, const chunk_view *chunk) {
  int32_t ahead = writer->has_begun ? (int32_t)(chunk->id - writer->chunk_id) : 0;
  // A scraped chunk may be ahead of some that are complete and not yet committed.
  if (ahead < 0 || (ahead > 0 && !chunk->is_complete)) return true;
  if (ahead > 0) {
    lose_packet(writer, writer->out.lost);
    writer->taken = 0;
  }
  writer->has_begun = true;
  writer->chunk_id = chunk->id;
  uint16_t fragments = chunk->packets & VV_CHUNK_COUNT_MASK;
  bool waits = chunk->is_complete && chunk->packets & VV_CHUNK_NEEDS_PATCHING;
  take_fragments(writer, chunk, fragments - (fragments && (waits || !chunk->is_complete)));
  if (chunk->is_complete && !waits) {
    writer->chunk_id++;
    writer->taken = 0;
  }
  return !waits;
}

static void drop_first_held(vv_remote_writer *writer) {
  vv_held_chunk *first = writer->held;
  writer->held = first->next;
  writer->held_size -= sizeof *first + first->view.payload.size;
  free(first);
}

static void take_held(vv_remote_writer *writer) {
  while (writer->held && take_chunk(writer, &writer->held->view)) drop_first_held(writer);
}

static void give_up_waiting(vv_remote_writer *writer) {
  count(writer, VV_PATCHES_FAILED);
  drop_first_held(writer);
  take_held(writer);
}

static void hold_chunk(vv_remote_writer *writer, const chunk_view *chunk) {
  vv_held_chunk *held = malloc(sizeof *held + chunk->payload.size);
  if (!held) return;
  *held = (vv_held_chunk){.view = *chunk};
  held->view.payload.data = memcpy(held->payload, chunk->payload.data, chunk->payload.size);
  *(writer->held ? &writer->last_held->next : &writer->held) = held;
  writer->last_held = held;
  writer->held_size += sizeof *held + chunk->payload.size;
  while (writer->held_size > VV_MAX_PACKET_SIZE) give_up_waiting(writer);
}

void vv_remote_writer_take(vv_remote_writer *writer, vv_text chunk, bool is_complete) {
  if (chunk.size < sizeof(vv_chunk_header)) return;
  chunk_view view = {.id = vv_load32(chunk.data + offsetof(vv_chunk_header, id)),
                     .is_complete = is_complete,
                     .payload = vv_text_skip(chunk, sizeof(vv_chunk_header))};
  memcpy(&view.packets, chunk.data + offsetof(vv_chunk_header, packets), sizeof view.packets);
  if (writer->held ? is_complete : !take_chunk(writer, &view)) hold_chunk(writer, &view);
}

static vv_held_chunk *find_held(const vv_remote_writer *writer, uint32_t chunk_id) {
  vv_held_chunk *held = writer->held;
  while (held && held->view.id != chunk_id) held = held->next;
  return held;
}

void vv_remote_writer_patch(vv_remote_writer *writer, uint32_t chunk_id, uint64_t offset,
                            vv_text bytes) {
  vv_held_chunk *held = find_held(writer, chunk_id);
  bool fits = held && bytes.size == PATCH_SIZE && offset < held->view.payload.size &&
              held->view.payload.size - offset >= PATCH_SIZE;
  if (fits) memcpy(held->payload + offset, bytes.data, PATCH_SIZE);
  count(writer, fits ? VV_PATCHES_APPLIED : VV_PATCHES_FAILED);
}

void vv_remote_writer_patched(vv_remote_writer *writer, uint32_t chunk_id) {
  vv_held_chunk *held = find_held(writer, chunk_id);
  if (held) held->view.packets &= ~VV_CHUNK_NEEDS_PATCHING;
  take_held(writer);
}

bool vv_remote_writer_open(vv_remote_writer *writer, vv_trace_buffer *buffer, int32_t pid,
                           uint32_t uid) {
  *writer = (vv_remote_writer){0};
  if (!vv_chunk_writer_open(&writer->out, &buffer->source)) return false;
  buffer->source.hold(&buffer->source, 1);
  // A pid that is hidden from us must not pass for the service's own.
  writer->out.pid = pid ? pid : -1;
  writer->out.uid = uid;
  return true;
}

void vv_remote_writer_close(vv_remote_writer *writer) {
  vv_chunk_source *source = writer->out.source;
  if (!source) return;
  while (writer->held) give_up_waiting(writer);
  vv_proto_free(&writer->packet);
  vv_chunk_writer_close(&writer->out);
  source->hold(source, -1);
}
