#include "service/store_reader.h"

#include <stdlib.h>

#include "service/journal.h"
#include "wire/packet_check.h"

enum {
  BATCH_SIZE = 256 << 10,
  SHORT_PACKET = 96,  // with the service's fields, its length still takes one byte
  STAMP_SIZE = 32,
  PASS_MASK = (1 << (64 - VV_COMMITTED_SIZE_BITS)) - 1,
};

// A chunk as it was when the pass began.
typedef struct {
  uint64_t step;
  vv_slot *slot;
  uint32_t next;       // the following chunk of its sequence, counted from 1
  uint16_t fragments;  // those that are finished
  bool is_complete, continues_previous, continues_on_next;
} listed_chunk;

typedef struct {
  listed_chunk *chunks;
  uint32_t count;
} chunk_list;

typedef struct {
  vv_store *store;
  vv_trace_sink *sink;
  vv_error *error;
  uint32_t number;
  uint64_t room;  // under the sink's limit
  vv_proto_writer batch, joined;
  bool failed;

  vv_trace_buffer *buffer;  // the one being read
  chunk_list list;
} read_pass;

static bool fail_for_memory(read_pass *pass) {
  pass->failed = true;
  return vv_fail(pass->error, "out of memory");
}

static void flush_batch(read_pass *pass) {
  if (pass->batch.failed || pass->joined.failed) fail_for_memory(pass);
  vv_text packets = vv_proto_written(&pass->batch);
  if (!pass->failed && packets.size)
    pass->failed = !pass->sink->write(pass->sink, packets, pass->error);
  pass->batch.size = 0;
  vv_store_prepare(pass->store);
}

static vv_sequence_reading *sequence_of(vv_trace_buffer *buffer, const vv_slot *slot) {
  return &buffer->sequences[slot->sequence];
}

static bool know_sequence(vv_trace_buffer *buffer, uint32_t id) {
  if (id < buffer->sequence_count) return true;
  uint32_t count = 2 * id + 16;
  vv_sequence_reading *grown = realloc(buffer->sequences, count * sizeof *grown);
  if (!grown) return false;
  memset(grown + buffer->sequence_count, 0, (count - buffer->sequence_count) * sizeof *grown);
  buffer->sequences = grown;
  buffer->sequence_count = count;
  return true;
}

static listed_chunk describe(vv_slot *slot, uint64_t state) {
  uint16_t packets = atomic_load(&slot->chunk.packets), count = packets & VV_CHUNK_COUNT_MASK;
  bool is_complete = (state & VV_SLOT_STATUS_MASK) == VV_SLOT_COMPLETE;
  return (listed_chunk){
      .step = state >> VV_SLOT_STEP_SHIFT,
      .slot = slot,
      .fragments = count - (count && !is_complete),
      .is_complete = is_complete,
      .continues_previous = packets & VV_CHUNK_CONTINUES_PREVIOUS,
      .continues_on_next = is_complete && packets & VV_CHUNK_CONTINUES_ON_NEXT,
  };
}

// Whenever the process dies, the slot tells how much of it is in the committed output.
static void enter_pass(vv_slot *slot, uint32_t number) {
  if (slot->read_pass == number) slot->read_after = slot->read_before;
  slot->read_before = slot->read_after;
  atomic_signal_fence(memory_order_seq_cst);
  slot->read_pass = number;
  atomic_signal_fence(memory_order_seq_cst);
}

static int by_step(const void *a, const void *b) {
  return VV_COMPARE(((const listed_chunk *)a)->step, ((const listed_chunk *)b)->step);
}

// Pins the chunks claimed so far. A writer claims one after another, so none is missing between.
static bool list_chunks(read_pass *pass) {
  vv_trace_buffer *buffer = pass->buffer;
  uint64_t step = vv_trace_buffer_step(buffer);
  uint32_t extent = atomic_load(&buffer->header->extent);
  chunk_list *list = &pass->list;
  *list = (chunk_list){malloc((extent + 1) * sizeof *list->chunks), 0};
  if (!list->chunks) return fail_for_memory(pass);
  for (uint32_t i = 0; i < extent; i++) {
    vv_slot *slot = vv_slot_at(buffer, i);
    uint64_t state = vv_slot_pin(slot, step);
    if (!state) continue;
    if (!slot->sequence || slot->sequence >= VV_MAX_SEQUENCES) {
      vv_trace_buffer_count(buffer, VV_ABI_VIOLATIONS, 1);
      continue;
    }
    enter_pass(slot, pass->number);
    list->chunks[list->count++] = describe(slot, state);
    if (!know_sequence(buffer, slot->sequence)) return fail_for_memory(pass);
    sequence_of(buffer, slot)->last = 0;
  }
  qsort(list->chunks, list->count, sizeof *list->chunks, by_step);
  return true;
}

// Finds each sequence's last unbroken run. What a ring still holds from before a gap is left out,
// since ends after the gap would close the wrong slices.
static void link_chunks(read_pass *pass) {
  for (uint32_t i = 0; i < pass->list.count; i++) {
    const vv_slot *slot = pass->list.chunks[i].slot;
    vv_sequence_reading *sequence = sequence_of(pass->buffer, slot);
    listed_chunk *previous = sequence->last ? &pass->list.chunks[sequence->last - 1] : NULL;
    if (previous && previous->slot->chunk.id + 1 == slot->chunk.id) {
      previous->next = i + 1;
    } else {
      sequence->first = i + 1;
    }
    sequence->last = i + 1;
  }
}

// The fields that the service adds. Events go without the producer's identity, which their
// sequence's other packets give.
static size_t make_stamp(const vv_slot *slot, bool with_identity, bool after_gap, uint8_t *stamp) {
  uint8_t *at = vv_encode_varint_field(stamp, VV_PACKET_SEQUENCE_ID, slot->sequence);
  if (with_identity) {
    at = vv_encode_varint_field(at, VV_PACKET_TRUSTED_UID, slot->uid);
    at = vv_encode_varint_field(at, VV_PACKET_TRUSTED_PID, (uint32_t)slot->pid);
  }
  if (after_gap) at = vv_encode_varint_field(at, VV_PACKET_PREVIOUS_PACKET_DROPPED, 1);
  return (size_t)(at - stamp);
}

static bool take_room(read_pass *pass, size_t size) {
  if (size > pass->room) pass->sink->is_full = true;
  pass->room = size > pass->room ? 0 : pass->room - size;
  return !pass->sink->is_full;
}

static bool admit(read_pass *pass, const vv_slot *slot, vv_packet_summary summary) {
  bool is_journal = pass->buffer == pass->store->buffers;
  if (!(is_journal ? summary.is_well_formed : summary.valid)) {
    atomic_fetch_add(&pass->store->header->invalid_packets, 1);
    return false;
  }
  vv_sequence_reading *sequence = sequence_of(pass->buffer, slot);
  if (summary.sequence_flags & VV_SEQUENCE_STATE_CLEARED) sequence->needs_clear = false;
  return !sequence->needs_clear || !(summary.sequence_flags & VV_SEQUENCE_NEEDS_STATE);
}

static void put_packet(read_pass *pass, const vv_slot *slot, vv_text packet) {
  vv_packet_summary summary = vv_packet_summarize(packet);
  if (!packet.size || !admit(pass, slot, summary)) return;
  vv_sequence_reading *sequence = sequence_of(pass->buffer, slot);
  uint8_t stamp[STAMP_SIZE];
  size_t stamp_size =
      make_stamp(slot, slot->pid && !summary.is_track_event, sequence->after_gap, stamp);
  size_t size = packet.size + stamp_size;
  if (!take_room(pass, 1 + vv_varint_size(size) + size)) return;
  sequence->seen = true;
  sequence->after_gap = false;
  vv_put_packed_varint(&pass->batch, VV_TAG(VV_TRACE_PACKET, VV_WIRE_BYTES));
  vv_put_packed_varint(&pass->batch, size);
  vv_put_raw(&pass->batch, packet.data, packet.size);
  vv_put_raw(&pass->batch, stamp, stamp_size);
}

// Copies up to `most` short packets that need only their sequence id, and returns how many.
VV_INLINE uint32_t copy_short_packets(read_pass *pass, const vv_slot *slot, vv_proto_reader *reader,
                                      uint32_t most, bool checked) {
  size_t largest = (size_t)(reader->end - reader->at) + (size_t)most * 8 + SHORT_PACKET;
  uint8_t *start = largest <= pass->room ? vv_proto_reserve(&pass->batch, largest) : NULL;
  if (!start) return 0;
  uint8_t stamp[STAMP_SIZE] = {0}, *out = start;
  size_t stamp_size = make_stamp(slot, false, false, stamp);
  const uint8_t *at = reader->at;
  uint32_t count = 0;
  for (; count < most && at < reader->end; count++) {
    size_t size = *at;
    if (size - 1 >= SHORT_PACKET || size >= (size_t)(reader->end - at)) break;
    if (checked) {
      vv_packet_summary summary = vv_packet_summarize((vv_text){(const char *)at + 1, size});
      if (!summary.valid || !summary.is_track_event) break;
    }
    out[0] = VV_TAG(VV_TRACE_PACKET, VV_WIRE_BYTES);
    out[1] = (uint8_t)(size + stamp_size);
    // Past its packets, an open chunk belongs to the writer; the fragments to come prove room.
    if (size <= 16 && most - count > 16 && reader->end - at > 16) {
      memcpy(out + 2, at + 1, 16);
    } else {
      memcpy(out + 2, at + 1, size);
    }
    memcpy(out + 2 + size, stamp, 8);
    out += 2 + size + stamp_size;
    at += 1 + size;
  }
  reader->at = at;
  pass->batch.size += (size_t)(out - start);
  pass->room -= (size_t)(out - start);
  return count;
}

static uint32_t copy_plain_run(read_pass *pass, const vv_slot *slot, vv_proto_reader *reader,
                               uint32_t most) {
  const vv_sequence_reading *sequence = sequence_of(pass->buffer, slot);
  if (!sequence->seen || sequence->after_gap || sequence->needs_clear) return 0;
  return slot->pid || pass->store->is_foreign ? copy_short_packets(pass, slot, reader, most, true)
                                              : copy_short_packets(pass, slot, reader, most, false);
}

// Writes the packet that starts with the chunk's last fragment, unless its writer abandoned it.
// False if it is not finished yet.
static bool put_split_packet(read_pass *pass, const listed_chunk *first, vv_text fragment) {
  const listed_chunk *chunk = first;
  pass->joined.size = 0;
  vv_put_raw(&pass->joined, fragment.data, fragment.size);
  do {
    if (!chunk->next) return false;
    chunk = &pass->list.chunks[chunk->next - 1];
    if (!chunk->fragments) return false;
    vv_proto_reader reader = vv_proto_read(vv_slot_payload(pass->buffer, chunk->slot));
    if (!chunk->continues_previous || !vv_chunk_next_fragment(&reader, &fragment)) return true;
    vv_put_raw(&pass->joined, fragment.data, fragment.size);
  } while (chunk->fragments == 1 && chunk->continues_on_next);
  if (!pass->joined.failed) put_packet(pass, first->slot, vv_proto_written(&pass->joined));
  return true;
}

// Returns whether the sequence can go on to its next chunk.
static bool read_chunk(read_pass *pass, const listed_chunk *chunk) {
  vv_slot *slot = chunk->slot;
  vv_proto_reader reader = vv_proto_read(vv_slot_payload(pass->buffer, slot));
  // A fragment that continues a packet went out with that packet's start, or is an orphan.
  uint32_t first = VV_MAX(slot->read_after, chunk->continues_previous), index = 0;
  uint32_t whole = chunk->fragments - (chunk->fragments && chunk->continues_on_next);
  for (vv_text fragment; index < chunk->fragments; index++) {
    if (index >= first && index < whole)
      index += copy_plain_run(pass, slot, &reader, whole - index);
    if (index == chunk->fragments) break;
    if (!vv_chunk_next_fragment(&reader, &fragment)) {
      vv_trace_buffer_count(pass->buffer, VV_ABI_VIOLATIONS, reader.malformed);
      sequence_of(pass->buffer, slot)->after_gap |= reader.malformed;
      sequence_of(pass->buffer, slot)->needs_clear |= reader.malformed;
      break;
    }
    if (index < first) continue;
    if (index < whole) {
      put_packet(pass, slot, fragment);
    } else if (!put_split_packet(pass, chunk, fragment)) {
      slot->read_after = (uint16_t)index;
      return false;
    }
  }
  slot->read_after = chunk->fragments;
  return chunk->is_complete;
}

static void read_listed(read_pass *pass) {
  for (uint32_t i = 0; i < pass->list.count && !pass->failed && !pass->sink->is_full; i++) {
    listed_chunk *chunk = &pass->list.chunks[i];
    vv_sequence_reading *sequence = sequence_of(pass->buffer, chunk->slot);
    if (i + 1 < sequence->first) chunk->slot->read_after = chunk->fragments;
    if (i + 1 != sequence->first) continue;
    uint32_t id = chunk->slot->chunk.id;
    if (id != sequence->next_chunk_id && (pass->buffer->overwrites || sequence->seen)) {
      sequence->needs_clear = true;
      sequence->after_gap = sequence->seen;
    }
    bool goes_on = read_chunk(pass, chunk);
    sequence->next_chunk_id = id + goes_on;
    sequence->first = goes_on ? chunk->next : 0;
    if (pass->batch.size >= BATCH_SIZE) flush_batch(pass);
  }
}

static void release_listed(vv_trace_buffer *buffer, chunk_list *list, bool committed) {
  for (uint32_t i = 0; i < list->count; i++) {
    const listed_chunk *chunk = &list->chunks[i];
    if (committed && chunk->is_complete && chunk->slot->read_after >= chunk->fragments) {
      vv_slot_free(buffer, chunk->slot);
    } else {
      vv_slot_unpin(chunk->slot);
    }
  }
  free(list->chunks);
  vv_trace_buffer_rewind(buffer);
}

static void put_closing_packets(read_pass *pass) {
  size_t before = pass->batch.size;
  vv_put_closing_packets(&pass->batch, pass->store, pass->sink->is_full);
  const vv_trace_sink *sink = pass->sink;
  if (sink->limit && sink->size + pass->batch.size > sink->limit) pass->batch.size = before;
}

// Some of the limit is kept for the statistics, which say that it was reached.
static uint64_t room_under_limit(const vv_store *store, const vv_trace_sink *sink) {
  if (!sink->limit) return UINT64_MAX;
  uint64_t taken = sink->size + VV_MIN(1024 + 128 * store->buffer_count, sink->limit / 4);
  return sink->is_full || taken > sink->limit ? 0 : sink->limit - taken;
}

bool vv_store_read(vv_store *store, vv_trace_sink *sink, bool is_last, vv_error *error) {
  uint64_t number =
      ((atomic_load(&store->header->committed) >> VV_COMMITTED_SIZE_BITS) + 1) & PASS_MASK;
  read_pass pass = {.store = store,
                    .sink = sink,
                    .error = error,
                    .number = (uint32_t)number,
                    .room = room_under_limit(store, sink)};
  chunk_list lists[VV_MAX_BUFFERS + 1];
  uint32_t count = 0;
  for (; count < store->buffer_count && !pass.failed; count++) {
    pass.buffer = &store->buffers[count];
    if (list_chunks(&pass)) link_chunks(&pass);
    read_listed(&pass);
    lists[count] = pass.list;
  }
  flush_batch(&pass);
  if (!pass.failed)
    atomic_store(&store->header->committed, number << VV_COMMITTED_SIZE_BITS | sink->size);
  for (uint32_t i = 0; i < count; i++) release_listed(&store->buffers[i], &lists[i], !pass.failed);
  if (is_last) {
    put_closing_packets(&pass);
    flush_batch(&pass);
  }
  vv_proto_free(&pass.batch);
  vv_proto_free(&pass.joined);
  return !pass.failed;
}
