#include "service/trace_buffer.h"

#include <stddef.h>

#include "base/system.h"
#include "service/store.h"

enum {
  INDEX_MASK = (1 << VV_CURSOR_INDEX_BITS) - 1,
  EPOCHS_PER_LAP = 16,  // so a ring loses at most this share to chunks whose names are gone
  STEP_BYTES = 256 << 10,
  LEAST_LEAD_BYTES = 2 << 20,
  MOST_LEAD_BYTES = 32 << 20,
};

static const uint64_t STEP_MASK = UINT64_MAX >> VV_CURSOR_INDEX_BITS;

static vv_trace_buffer *buffer_of(vv_chunk_source *source) { return (vv_trace_buffer *)source; }

static uint32_t active_slots(const vv_trace_buffer *buffer) {
  uint32_t wanted = buffer->nominal_slots + vv_trace_buffer_open_slots(buffer);
  uint32_t limit = atomic_load(&buffer->slot_limit);
  return VV_MIN(wanted, limit);
}

// Without the spare ones; fewer than the config asks for when the disk is full.
static uint32_t lap_slots(const vv_trace_buffer *buffer) {
  uint32_t limit = atomic_load(&buffer->slot_limit);
  return VV_MIN(buffer->nominal_slots, limit);
}

static void raise_to(_Atomic uint32_t *value, uint32_t least) {
  uint32_t now = atomic_load(value);
  while (now < least && !atomic_compare_exchange_weak(value, &now, least)) {
  }
}

// Touching a page of the file with no disk space behind it would kill the app.
static bool reserve(vv_trace_buffer *buffer, uint32_t count) {
  uint32_t reserved = atomic_load(&buffer->reserved_slots);
  if (count <= reserved) return true;
  uint32_t all = buffer->nominal_slots + buffer->spare_slots;
  uint32_t wanted = VV_MIN(VV_MAX(count, reserved + STEP_BYTES / buffer->slot_size), all);
  size_t size = (size_t)(wanted - reserved) * buffer->slot_size;
  if (!vv_store_reserve(buffer->store, vv_slot_at(buffer, reserved), size)) {
    atomic_store(&buffer->slot_limit, reserved);
    return false;
  }
  raise_to(&buffer->reserved_slots, wanted);
  return true;
}

static bool attach(vv_chunk_writer *writer) {
  vv_trace_buffer *buffer = buffer_of(writer->source);
  writer->sequence = atomic_fetch_add(&buffer->store->header->last_sequence, 1) + 1;
  writer->id = 1;  // the slot holds the whole sequence id
  atomic_fetch_add(&buffer->header->writers, 1);
  return writer->sequence < VV_MAX_SEQUENCES;
}

// What follows from the cursor having come this far.
static void note_step(vv_trace_buffer *buffer, uint64_t step) {
  uint32_t per_epoch = lap_slots(buffer) / EPOCHS_PER_LAP;
  per_epoch += !per_epoch;
  bool new_epoch = buffer->overwrites && step % per_epoch == 0;
  if (new_epoch) atomic_fetch_add(&buffer->source.epoch, 1);
  if (step % VV_MIN(per_epoch, 2 * STEP_BYTES / buffer->slot_size)) return;
  bool unprepared = atomic_load(&buffer->prepared_slots) < active_slots(buffer);
  if (unprepared || vv_trace_buffer_is_filling(buffer)) vv_store_wake(buffer->store);
}

static uint32_t advance(vv_trace_buffer *buffer, uint32_t active, uint64_t *step) {
  uint64_t cursor = atomic_load(&buffer->header->cursor);
  uint32_t index;
  do {
    index = (cursor & INDEX_MASK) < active ? cursor & INDEX_MASK : 0;
    *step = (cursor >> VV_CURSOR_INDEX_BITS) + 1;
  } while (!atomic_compare_exchange_weak(&buffer->header->cursor, &cursor,
                                         *step << VV_CURSOR_INDEX_BITS | (index + 1)));
  note_step(buffer, (*step)--);
  return index;
}

// A quiet thread's chunk is completed long after it was claimed, and gets its turn from then.
// The cursor also takes a step over each slot that an idle thread holds, so those are part of a
// lap.
static bool is_stale(const vv_trace_buffer *buffer, vv_slot *slot, uint64_t step) {
  uint64_t age = (step - atomic_load(&slot->completed_at)) & STEP_MASK;
  return age >= active_slots(buffer) - (lap_slots(buffer) + 3) / 4 && age < STEP_MASK / 2;
}

static bool claim(vv_trace_buffer *buffer, vv_slot *slot, uint64_t step) {
  uint64_t state = atomic_load(&slot->state);
  bool is_complete = (state & (VV_SLOT_STATUS_MASK | VV_SLOT_PINNED)) == VV_SLOT_COMPLETE;
  if (state && !(buffer->overwrites && is_complete && is_stale(buffer, slot, step))) return false;
  if (!atomic_compare_exchange_strong(&slot->state, &state, VV_SLOT_CLAIMED)) return false;
  if (state) vv_trace_buffer_count(buffer, VV_CHUNKS_OVERWRITTEN, 1);
  if (!state) atomic_fetch_add(&buffer->header->used_slots, 1);
  return true;
}

static vv_slot *find_slot(vv_trace_buffer *buffer, uint64_t *step) {
  uint32_t active = active_slots(buffer);
  for (uint32_t tries = 0; tries < 2 * active; tries++) {
    if (!buffer->overwrites && atomic_load(&buffer->header->used_slots) >= active) break;
    uint32_t index = advance(buffer, active, step);
    if (!reserve(buffer, index + 1)) {
      active = active_slots(buffer);
      continue;
    }
    raise_to(&buffer->header->extent, index + 1);
    if (claim(buffer, vv_slot_at(buffer, index), *step)) return vv_slot_at(buffer, index);
  }
  return NULL;
}

static void note_refusal(vv_trace_buffer *buffer) {
  if (atomic_load(&buffer->header->full_since)) return;
  atomic_store(&buffer->header->full_since, vv_boot_time());
  vv_store_wake(buffer->store);
}

static vv_chunk_header *acquire(vv_chunk_writer *writer, uint16_t packets, size_t *size) {
  vv_trace_buffer *buffer = buffer_of(writer->source);
  if (atomic_load(&buffer->store->closed)) return NULL;
  uint64_t step;
  vv_slot *slot = find_slot(buffer, &step);
  if (!slot) {
    note_refusal(buffer);
    return NULL;
  }
  atomic_store_explicit(&buffer->header->full_since, 0, memory_order_relaxed);
  vv_trace_buffer_count(buffer, VV_CHUNKS_WRITTEN, 1);
  slot->sequence = writer->sequence;
  slot->pid = writer->pid;
  slot->uid = writer->uid;
  slot->read_before = slot->read_after = 0;
  vv_chunk_start(&slot->chunk, writer, packets);
  atomic_store_explicit(&slot->state, step << VV_SLOT_STEP_SHIFT | VV_SLOT_OPEN,
                        memory_order_release);
  *size = buffer->slot_size - offsetof(vv_slot, chunk);
  return &slot->chunk;
}

static void release(vv_chunk_writer *writer, vv_chunk_header *chunk) {
  vv_slot *slot = (vv_slot *)((uint8_t *)chunk - offsetof(vv_slot, chunk));
  atomic_store_explicit(&slot->completed_at, vv_trace_buffer_step(buffer_of(writer->source)),
                        memory_order_relaxed);
  atomic_fetch_add(&slot->state, VV_SLOT_COMPLETE - VV_SLOT_OPEN);
}

static void count_loss(vv_chunk_source *source, int packets) {
  vv_trace_buffer *buffer = buffer_of(source);
  if (atomic_load(&buffer->store->closed)) return;
  bool is_first = !vv_trace_buffer_count(buffer, VV_PACKETS_LOST, packets);
  if (is_first && atomic_load(&buffer->header->full_since)) {
    vv_trace_buffer_count(buffer, VV_CHUNKS_DISCARDED, 1);
  }
}

static void hold(vv_chunk_source *source, int change) {
  vv_store_hold(buffer_of(source)->store, change);
}

void vv_trace_buffer_init(vv_trace_buffer *buffer, vv_store *store, vv_buffer_header *header) {
  *buffer = (vv_trace_buffer){
      .source = {.keeps_idle_chunks = true,
                 .attach = attach,
                 .acquire = acquire,
                 .release = release,
                 .count_loss = count_loss,
                 .hold = hold},
      .store = store,
      .header = header,
      .slots = (uint8_t *)store->header + header->offset,
      .slot_size = header->slot_size,
      .nominal_slots = header->nominal_slots,
      .spare_slots = header->spare_slots,
      .overwrites = header->overwrites,
      .slot_limit = header->nominal_slots + header->spare_slots,
  };
}

uint64_t vv_slot_pin(vv_slot *slot, uint64_t step) {
  uint64_t state = atomic_load(&slot->state);
  do {
    if ((state & VV_SLOT_STATUS_MASK) < VV_SLOT_OPEN || state >> VV_SLOT_STEP_SHIFT >= step) {
      return 0;
    }
  } while (!atomic_compare_exchange_weak(&slot->state, &state, state | VV_SLOT_PINNED));
  return state;
}

void vv_slot_unpin(vv_slot *slot) { atomic_fetch_and(&slot->state, ~(uint64_t)VV_SLOT_PINNED); }

void vv_slot_free(vv_trace_buffer *buffer, vv_slot *slot) {
  atomic_store(&slot->state, VV_SLOT_FREE);
  atomic_fetch_sub(&buffer->header->used_slots, 1);
  vv_trace_buffer_count(buffer, VV_CHUNKS_READ, 1);
}

void vv_trace_buffer_rewind(vv_trace_buffer *buffer) {
  if (!buffer->overwrites) atomic_fetch_and(&buffer->header->cursor, ~(uint64_t)INDEX_MASK);
}

// The lead grows with what has been used, so that a quiet app dirties little of a large buffer.
bool vv_trace_buffer_prepare(vv_trace_buffer *buffer) {
  uint32_t extent = atomic_load(&buffer->header->extent), size = buffer->slot_size;
  uint32_t lead = VV_MIN(VV_MAX(extent, LEAST_LEAD_BYTES / size), MOST_LEAD_BYTES / size);
  uint32_t active = active_slots(buffer), target = VV_MIN(extent + lead, active);
  uint32_t first = atomic_load(&buffer->prepared_slots);
  first = VV_MAX(first, extent);
  uint32_t end = VV_MIN(first + STEP_BYTES / size, active);
  bool behind = first < target && reserve(buffer, end);
  if (behind) vv_store_fault_in(vv_slot_at(buffer, first), (size_t)(end - first) * size);
  atomic_store(&buffer->prepared_slots, behind ? end : first);
  return behind;
}

bool vv_trace_buffer_is_filling(const vv_trace_buffer *buffer) {
  uint32_t used = atomic_load(&buffer->header->used_slots);
  uint32_t lap = lap_slots(buffer);
  uint32_t threshold = VV_MIN(lap / 4, 2 * MOST_LEAD_BYTES / buffer->slot_size);
  uint32_t active = active_slots(buffer), open = vv_trace_buffer_open_slots(buffer);
  return buffer->store->is_drained && (used > threshold + open || used >= active);
}
