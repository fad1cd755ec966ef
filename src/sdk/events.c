// The hot path: one session, names already sent, and room in the chunk. Anything else takes the
// slow path, which ends in sdk/stream.c.
#include <errno.h>

#include "base/system.h"
#include "sdk/atrace.h"
#include "sdk/encoding.h"
#include "sdk/entry.h"
#include "sdk/stream.h"

enum {
  PREFIX_SIZE = 5,  // the fragment's length, the sequence flags, and the event's tag and length
  LONG_PREFIX_SIZE = 7,           // with two bytes for each length, which is enough for any chunk
  LONGEST_SHORT_EVENT = 127 - 8,  // so that the fragment's length takes one byte
  PLAIN_ROOM = 32,
  ARG_ROOM = 20,
};

// NULL if the argument needs the slow path.
VV_INLINE uint8_t *encode_simple_arg(const vv_stream *stream, uint8_t *at, const vv_arg *arg,
                                     size_t *spare) {
  if (!vv_arg_has_key(arg)) return vv_encode_keyless_arg(at, arg);
  if (VV_UNLIKELY(!vv_stream_knows(stream, arg->key % VV_MAX_NAMES))) return NULL;
  if (VV_LIKELY(arg->kind != VV_ARG_STRING)) return vv_encode_scalar_annotation(at, arg);
  vv_text text = vv_text_of(vv_arg_string(arg));
  if (text.size > *spare) return NULL;
  *spare -= text.size;
  return vv_encode_text_annotation(at, arg->key, text);
}

static uint8_t *encode_long_size(uint8_t *at, size_t size) {
  at[0] = (uint8_t)(size | 0x80);
  at[1] = (uint8_t)(size >> 7);
  return at + 2;
}

// Moves a packet up to make room for a long prefix, writes that, and returns the packet's new end.
VV_NOINLINE static uint8_t *put_long_prefix(uint8_t *start, uint8_t *end, size_t event_size) {
  memmove(start + LONG_PREFIX_SIZE, start + PREFIX_SIZE, (size_t)(end - start) - PREFIX_SIZE);
  uint8_t *at = encode_long_size(start, (size_t)(end - start));
  at = vv_encode_varint_field(at, VV_PACKET_SEQUENCE_FLAGS, VV_SEQUENCE_NEEDS_STATE);
  *at++ = VV_TAG(VV_PACKET_TRACK_EVENT, VV_WIRE_BYTES);
  encode_long_size(at, event_size);
  return end + LONG_PREFIX_SIZE - PREFIX_SIZE;
}

VV_INLINE void put_prefix(uint8_t *start, const uint8_t *end, size_t event_size) {
  uint32_t prefix =
      (uint32_t)(end - start - 1) | VV_TAG(VV_PACKET_SEQUENCE_FLAGS, VV_WIRE_VARINT) << 8 |
      VV_SEQUENCE_NEEDS_STATE << 16 | VV_TAG(VV_PACKET_TRACK_EVENT, VV_WIRE_BYTES) << 24;
  memcpy(start, &prefix, sizeof prefix);
  start[sizeof prefix] = (uint8_t)event_size;
}

VV_INLINE bool try_write(vv_stream *stream, const vv_name_entry *entry, vv_event event,
                         uint64_t now) {
  uint64_t delta = now - stream->time;
  size_t room = vv_chunk_room(&stream->chunks), needed = PLAIN_ROOM + event.count * ARG_ROOM;
  if (VV_UNLIKELY(delta >= VV_SHORT_DELTA_LIMIT || room < needed)) return false;
  uint32_t epoch = atomic_load_explicit(&stream->chunks.source->epoch, memory_order_relaxed);
  if (VV_UNLIKELY(stream->epoch != epoch)) return false;
  if (VV_UNLIKELY(event.type != VV_SLICE_END && !vv_stream_knows(stream, event.name))) return false;

  uint8_t *start = stream->chunks.at;
  uint8_t *at = vv_encode_event_start(start + PREFIX_SIZE, event.type, event.name, entry);
  size_t spare = room - needed;
  for (size_t i = 0; i < event.count; i++) {
    at = encode_simple_arg(stream, at, &event.args[i], &spare);
    if (VV_UNLIKELY(!at)) return false;
  }
  size_t event_size = (size_t)(at - start) - PREFIX_SIZE;
  *at++ = VV_TAG(VV_PACKET_TIMESTAMP, VV_WIRE_VARINT);
  at = vv_encode_short(at, (uint32_t)delta);
  if (VV_UNLIKELY(event.count && event_size > LONGEST_SHORT_EVENT)) {
    at = put_long_prefix(start, at, event_size);
  } else {
    put_prefix(start, at, event_size);
  }
  stream->time = now;
  vv_chunk_publish(&stream->chunks, at);
  return true;
}

VV_INLINE uint32_t outlets_for(const vv_name_entry *names, vv_name name) {
  return atomic_load_explicit(&names[names[name].category].outlets, memory_order_relaxed);
}

static void write_to_each(vv_thread *thread, uint32_t outlets, const vv_event *event) {
  uint64_t now = vv_thread_now(thread);
  for (; outlets; outlets &= outlets - 1) {
    vv_stream *stream = vv_thread_stream(thread, (uint32_t)__builtin_ctz(outlets));
    // The slot may have passed to another outlet since the mask was read.
    if (!stream || !(outlets_for(thread->names, event->name) & stream->mask)) continue;
    if (!stream->outlet->chunks) {
      vv_atrace_write(event);
      continue;
    }
    thread->recent = stream;
    if (!try_write(stream, &thread->names[event->name], *event, now)) {
      vv_stream_write(thread, stream, event, now);
    }
  }
}

// For a thread with no state: signals are nested too deep, or there is no memory.
static void count_as_lost(uint32_t outlets) {
  for (; outlets; outlets &= outlets - 1) {
    vv_outlet *outlet = vv_outlet_join((uint32_t)__builtin_ctz(outlets));
    if (outlet && outlet->chunks) vv_chunk_count_loss(outlet->chunks, 1);
    if (outlet) vv_outlet_leave(outlet);
  }
}

VV_NOINLINE static void emit_slowly(vv_event_type type, vv_name name, const vv_arg *args,
                                    size_t count) {
  VV_FORWARD(emit, type, name, args, count);
  const vv_name_entry *names = vv_names_table();
  if (!names || !outlets_for(names, name)) return;
  int saved_errno = errno;
  vv_sdk_catch_up();
  vv_thread *thread = vv_thread_enter();
  if (thread) {
    write_to_each(thread, outlets_for(names, name), &(vv_event){type, name, args, count});
    vv_thread_set_busy(thread, false);
  } else {
    count_as_lost(outlets_for(names, name));
  }
  errno = saved_errno;
}

VV_INLINE bool emit_quickly(vv_event event) {
  vv_thread *thread = vv_this_thread;
  if (VV_UNLIKELY(thread->busy)) return false;
  vv_thread_set_busy(thread, true);
  vv_stream *stream = thread->recent;
  uint64_t now;
  bool written =
      VV_LIKELY(outlets_for(thread->names, event.name) == stream->mask) &&
      VV_LIKELY(vv_clock_follow(&thread->line, &now)) &&
      try_write(stream, &thread->names[event.name], event, vv_thread_advance(thread, now));
  vv_thread_set_busy(thread, false);
  return written;
}

VV_INLINE void emit_plain(vv_event_type type, vv_name name) {
  name %= VV_MAX_NAMES;
  if (VV_UNLIKELY(!emit_quickly((vv_event){type, name, NULL, 0}))) emit_slowly(type, name, NULL, 0);
}

VV_NOINLINE static void emit_sample_slowly(vv_name name, vv_arg sample) {
  emit_slowly(VV_SAMPLE, name, &sample, 1);
}

VV_INLINE void emit_sample(vv_name name, vv_arg sample) {
  name %= VV_MAX_NAMES;
  if (VV_UNLIKELY(!emit_quickly((vv_event){VV_SAMPLE, name, &sample, 1}))) {
    emit_sample_slowly(name, sample);
  }
}

void vv_begin(vv_name name) { emit_plain(VV_SLICE_BEGIN, name); }

void vv_end(vv_name name) { emit_plain(VV_SLICE_END, name); }

void vv_counter(vv_name counter, int64_t value) {
  emit_sample(counter, vv_arg_of(VV_ARG_SAMPLE, 0, (uint64_t)value));
}

void vv_counter_real(vv_name counter, double value) {
  emit_sample(counter, vv_arg_real(VV_ARG_REAL_SAMPLE, 0, value));
}

void vv_emit(vv_event_type type, vv_name name, const vv_arg *args, size_t count) {
  name %= VV_MAX_NAMES;
  if (VV_UNLIKELY(type < VV_SLICE_BEGIN || type > VV_SAMPLE)) return;
  if (VV_UNLIKELY(!emit_quickly((vv_event){type, name, args, count}))) {
    emit_slowly(type, name, args, count);
  }
}

VV_NOINLINE static uint64_t now_slowly(void) {
  VV_FORWARD(now);
  int saved_errno = errno;
  vv_thread *thread = vv_thread_enter();
  errno = saved_errno;
  if (!thread) return vv_boot_time();
  uint64_t now = vv_thread_now(thread);
  vv_thread_set_busy(thread, false);
  return now;
}

uint64_t vv_now(void) {
  vv_thread *thread = vv_this_thread;
  if (VV_UNLIKELY(thread->busy)) return now_slowly();
  vv_thread_set_busy(thread, true);
  uint64_t now = vv_thread_now(thread);
  vv_thread_set_busy(thread, false);
  return now;
}

void vv_slice_since(vv_name name, uint64_t start, uint64_t min_ns) {
  uint64_t end = vv_now();
  if (end < start || end - start < min_ns) return;
  const vv_arg times[] = {vv_arg_of(VV_ARG_TIME, 0, start), vv_arg_of(VV_ARG_TIME, 0, end)};
  emit_slowly(VV_SLICE_BEGIN, name % VV_MAX_NAMES, &times[0], 1);
  emit_slowly(VV_SLICE_END, name % VV_MAX_NAMES, &times[1], 1);
}
