#include "sdk/sequence_state.h"

#include "sdk/encoding.h"

enum { DELTA_CLOCK = VV_CLOCK_FIRST_OF_SEQUENCE, LONGEST_TRACK_NAME = 4096 };

static vv_proto_writer new_packet(vv_stream *stream) {
  return vv_proto_into(stream->scratch, sizeof stream->scratch);
}

static bool send_packet(vv_stream *stream, const vv_proto_writer *packet) {
  return vv_chunk_write(&stream->chunks, vv_proto_written(packet), (vv_text){0});
}

static void put_track_text(vv_proto_writer *packet, uint32_t field, const char *text) {
  vv_put_bytes(packet, field, text, strnlen(text, LONGEST_TRACK_NAME));
}

static void put_clock(vv_proto_writer *packet, uint32_t clock, uint64_t now) {
  size_t reading = vv_put_begin(packet, VV_CLOCK_SNAPSHOT_CLOCKS);
  vv_put_varint(packet, VV_CLOCK_READING_ID, clock);
  vv_put_varint(packet, VV_CLOCK_READING_TIMESTAMP, now);
  if (clock == DELTA_CLOCK) vv_put_varint(packet, VV_CLOCK_READING_IS_INCREMENTAL, 1);
  vv_put_end(packet, reading);
}

static bool send_defaults(vv_stream *stream, uint64_t thread_uuid, uint64_t now) {
  vv_proto_writer packet = new_packet(stream);
  vv_put_varint(&packet, VV_PACKET_SEQUENCE_FLAGS, VV_SEQUENCE_STATE_CLEARED);
  size_t defaults = vv_put_begin(&packet, VV_PACKET_DEFAULTS);
  vv_put_varint(&packet, VV_PACKET_DEFAULTS_TIMESTAMP_CLOCK_ID, DELTA_CLOCK);
  size_t event_defaults = vv_put_begin(&packet, VV_PACKET_DEFAULTS_TRACK_EVENT);
  vv_put_varint(&packet, VV_EVENT_DEFAULTS_TRACK_UUID, thread_uuid);
  vv_put_end(&packet, event_defaults);
  vv_put_end(&packet, defaults);
  size_t snapshot = vv_put_begin(&packet, VV_PACKET_CLOCK_SNAPSHOT);
  put_clock(&packet, VV_CLOCK_BOOTTIME, now);
  put_clock(&packet, DELTA_CLOCK, now);
  vv_put_end(&packet, snapshot);
  return send_packet(stream, &packet);
}

static size_t begin_track(vv_proto_writer *packet, uint64_t uuid) {
  size_t track = vv_put_begin(packet, VV_PACKET_TRACK_DESCRIPTOR);
  vv_put_varint(packet, VV_TRACK_UUID, uuid);
  if (uuid != vv_process.uuid) vv_put_varint(packet, VV_TRACK_PARENT_UUID, vv_process.uuid);
  return track;
}

static bool send_track(vv_stream *stream, vv_proto_writer *packet, size_t track) {
  vv_put_end(packet, track);
  return send_packet(stream, packet);
}

// With no time, Perfetto takes the latest in the file so far. If the kernel has reported the end of
// the process by then, it would see a second one.
static vv_proto_writer new_timed_packet(vv_stream *stream) {
  vv_proto_writer packet = new_packet(stream);
  vv_put_varint(&packet, VV_PACKET_TIMESTAMP, stream->time);
  vv_put_varint(&packet, VV_PACKET_TIMESTAMP_CLOCK_ID, VV_CLOCK_BOOTTIME);
  return packet;
}

static bool send_process(vv_stream *stream) {
  vv_proto_writer packet = new_timed_packet(stream);
  size_t track = begin_track(&packet, vv_process.uuid);
  size_t process = vv_put_begin(&packet, VV_TRACK_PROCESS);
  vv_put_varint(&packet, VV_PROCESS_DESCRIPTOR_PID, (uint64_t)vv_process.pid);
  put_track_text(&packet, VV_PROCESS_DESCRIPTOR_NAME, vv_process_name());
  vv_put_end(&packet, process);
  return send_track(stream, &packet, track);
}

static bool send_thread(vv_thread *thread, vv_stream *stream, uint64_t uuid) {
  if (!*thread->name) vv_thread_was_renamed(thread);
  vv_proto_writer packet = new_timed_packet(stream);
  size_t track = begin_track(&packet, uuid), nested = vv_put_begin(&packet, VV_TRACK_THREAD);
  vv_put_varint(&packet, VV_THREAD_DESCRIPTOR_PID, (uint64_t)vv_process.pid);
  vv_put_varint(&packet, VV_THREAD_DESCRIPTOR_TID, (uint64_t)thread->tid);
  vv_put_string(&packet, VV_THREAD_DESCRIPTOR_NAME,
                *thread->name ? thread->name : thread->kernel_name);
  vv_put_end(&packet, nested);
  if (thread->is_main) {
    nested = vv_put_begin(&packet, VV_TRACK_VIVACE);
    vv_put_varint(&packet, VV_TRACK_VIVACE_IS_MAIN_THREAD, 1);
    vv_put_end(&packet, nested);
  }
  return send_track(stream, &packet, track);
}

bool vv_sequence_restart(const vv_thread *thread, vv_stream *stream, uint64_t now) {
  memset(stream->defined, 0, stream->defined_words * sizeof *stream->defined);
  memset(stream->tracks, 0, sizeof stream->tracks);
  stream->defined_words = 0;
  stream->time = now;
  uint64_t uuid = vv_process.uuid ^ (uint64_t)thread->outer->tid;
  return send_defaults(stream, uuid, now) && send_process(stream) &&
         send_thread(thread->outer, stream, uuid);
}

static bool note_defined(vv_stream *stream, vv_name name) {
  stream->defined[name / 64] |= 1ull << name % 64;
  stream->defined_words = VV_MAX(stream->defined_words, name / 64 + 1);
  return true;
}

// The text goes straight from the registry to the chunk, however long it is.
static bool send_interned(vv_stream *stream, uint32_t table, vv_name name) {
  vv_text text = vv_text_of(vv_names_text(name));
  size_t entry_size = 2 + vv_varint_size(name) + vv_varint_size(text.size) + text.size;
  uint8_t head[48];
  uint8_t *at = vv_encode_varint_field(head, VV_PACKET_SEQUENCE_FLAGS, VV_SEQUENCE_NEEDS_STATE);
  *at++ = VV_TAG(VV_PACKET_INTERNED_DATA, VV_WIRE_BYTES);
  at = vv_encode_varint(at, 1 + vv_varint_size(entry_size) + entry_size);
  *at++ = (uint8_t)VV_TAG(table, VV_WIRE_BYTES);
  at = vv_encode_varint_field(vv_encode_varint(at, entry_size), VV_INTERNED_STRING_IID, name);
  *at++ = VV_TAG(VV_INTERNED_STRING_TEXT, VV_WIRE_BYTES);
  at = vv_encode_varint(at, text.size);
  return vv_chunk_write(&stream->chunks, vv_text_between((char *)head, (char *)at), text);
}

static void put_unit(vv_proto_writer *packet, const char *unit) {
  static const char *const KNOWN[] = {[VV_COUNTER_UNIT_TIME_NS] = "ns",
                                      [VV_COUNTER_UNIT_COUNT] = "count",
                                      [VV_COUNTER_UNIT_SIZE_BYTES] = "bytes"};
  for (size_t i = 1; i < VV_LENGTH(KNOWN); i++) {
    if (strcmp(unit, KNOWN[i]) != 0) continue;
    vv_put_varint(packet, VV_COUNTER_DESCRIPTOR_UNIT, i);
    return;
  }
  if (*unit) put_track_text(packet, VV_COUNTER_DESCRIPTOR_UNIT_NAME, unit);
}

static bool send_counter(vv_stream *stream, vv_name name, vv_name category) {
  vv_proto_writer packet = new_packet(stream);
  size_t track = begin_track(&packet, vv_counter_uuid(name));
  put_track_text(&packet, VV_TRACK_NAME, vv_names_text(name));
  size_t counter = vv_put_begin(&packet, VV_TRACK_COUNTER);
  put_track_text(&packet, VV_COUNTER_DESCRIPTOR_CATEGORIES, vv_names_text(category));
  put_unit(&packet, vv_names_detail(name));
  vv_put_end(&packet, counter);
  return send_track(stream, &packet, track);
}

bool vv_sequence_define_name(const vv_thread *thread, vv_stream *stream, vv_name name,
                             bool is_counter) {
  if (vv_stream_knows(stream, name)) return true;
  vv_name category = thread->names[name].category;
  if (is_counter) return send_counter(stream, name, category) && note_defined(stream, name);
  if (!vv_stream_knows(stream, category)) {
    if (!send_interned(stream, VV_INTERNED_CATEGORIES, category)) return false;
    note_defined(stream, category);
  }
  return send_interned(stream, VV_INTERNED_EVENT_NAMES, name) && note_defined(stream, name);
}

bool vv_sequence_define_key(vv_stream *stream, vv_key key) {
  return vv_stream_knows(stream, key) ||
         (send_interned(stream, VV_INTERNED_ANNOTATION_NAMES, key) && note_defined(stream, key));
}

bool vv_sequence_define_track(vv_stream *stream, uint64_t uuid, vv_key name) {
  uint64_t *known = &stream->tracks[uuid % VV_KNOWN_TRACKS];
  if (*known == uuid) return true;
  *known = uuid;
  vv_proto_writer packet = new_packet(stream);
  size_t track = begin_track(&packet, uuid);
  put_track_text(&packet, VV_TRACK_NAME, vv_names_text(name));
  return send_track(stream, &packet, track);
}
