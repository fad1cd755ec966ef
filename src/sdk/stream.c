#include "sdk/stream.h"

#include <sys/mman.h>

#include "sdk/encoding.h"
#include "sdk/sequence_state.h"

// The arguments that are not simply appended.
typedef struct {
  const vv_arg *time, *track, *name;
  uint64_t track_uuid;
  size_t largest_size;
} event_plan;

const vv_arg *vv_event_arg(const vv_event *event, vv_arg_kind kind) {
  for (size_t i = event->count; i--;) {
    if (event->args[i].kind == kind) return &event->args[i];
  }
  return NULL;
}

// A hash, so that no id can land on a thread's track or on the process's.
static uint64_t uuid_of_track(const vv_arg *track) {
  return vv_hash_pair(vv_hash_pair(vv_process.uuid, track->key), track->value.integer) | 1ull << 63;
}

static event_plan plan_event(const vv_stream *stream, const vv_event *event) {
  event_plan plan = {.largest_size = VV_LARGEST_EVENT_START + event->count * VV_LARGEST_ARG};
  bool is_named = event->type == VV_SLICE_BEGIN || event->type == VV_POINT;
  for (const vv_arg *arg = event->args; arg != event->args + event->count; arg++) {
    if (arg->kind == VV_ARG_TIME) plan.time = arg;
    if (arg->kind == VV_ARG_TRACK && event->type != VV_SAMPLE) plan.track = arg;
    if (arg->kind == VV_ARG_FIELDS) plan.largest_size += arg->key;
    if (arg->kind == VV_ARG_STRING) plan.largest_size += strlen(vv_arg_string(arg));
    if (arg->kind == VV_ARG_NAME && arg->value.text && is_named &&
        !stream->outlet->drops_dynamic_names) {
      plan.name = arg;
      plan.largest_size += strlen(arg->value.text);
    }
  }
  if (plan.track) plan.track_uuid = uuid_of_track(plan.track);
  return plan;
}

static bool define_all(const vv_thread *thread, vv_stream *stream, const vv_event *event,
                       const event_plan *plan) {
  for (size_t i = 0; i < event->count && !stream->outlet->drops_arguments; i++) {
    const vv_arg *arg = &event->args[i];
    if (vv_arg_has_key(arg) && !vv_sequence_define_key(stream, arg->key % VV_MAX_NAMES)) {
      return false;
    }
  }
  if (plan->track && !vv_sequence_define_track(stream, plan->track_uuid, plan->track->key)) {
    return false;
  }
  return event->type == VV_SLICE_END ||
         vv_sequence_define_name(thread, stream, event->name, event->type == VV_SAMPLE);
}

// Another thread may lengthen a string after it was measured.
static vv_text text_within(const char *text, size_t *room) {
  size_t size = strnlen(text, *room);
  *room -= size;
  return (vv_text){text, size};
}

static uint8_t *encode_arg(uint8_t *at, const vv_arg *arg, bool with_keys, size_t *text_room) {
  if (arg->kind == VV_ARG_FIELDS && arg->key && arg->key <= *text_room) {
    *text_room -= arg->key;
    return (uint8_t *)memcpy(at, arg->value.text, arg->key) + arg->key;
  }
  if (!vv_arg_has_key(arg)) {
    uint8_t *end = vv_encode_keyless_arg(at, arg);
    return end ? end : at;
  }
  if (!with_keys) return at;
  if (arg->kind != VV_ARG_STRING) return vv_encode_scalar_annotation(at, arg);
  return vv_encode_text_annotation(at, arg->key, text_within(vv_arg_string(arg), text_room));
}

static vv_text encode_event(uint8_t *start, const vv_thread *thread, const vv_stream *stream,
                            const vv_event *event, const event_plan *plan) {
  const vv_name_entry *entry = &thread->names[event->name];
  size_t text_room = plan->largest_size - VV_LARGEST_EVENT_START - event->count * VV_LARGEST_ARG;
  uint8_t *at = start;
  if (plan->name) {
    at = vv_encode_varint_field(at, VV_EVENT_TYPE, event->type);
    at = vv_encode_varint_field(at, VV_EVENT_CATEGORY_IIDS, entry->category);
    at = vv_encode_text(at, VV_EVENT_NAME, text_within(plan->name->value.text, &text_room));
  } else {
    at = vv_encode_event_start(at, event->type, event->name, entry);
  }
  if (plan->track) at = vv_encode_varint_field(at, VV_EVENT_TRACK_UUID, plan->track_uuid);
  for (size_t i = 0; i < event->count; i++) {
    at = encode_arg(at, &event->args[i], !stream->outlet->drops_arguments, &text_room);
  }
  return vv_text_between((char *)start, (char *)at);
}

static bool send_encoded(vv_stream *stream, vv_text body, const vv_arg *time, uint64_t now) {
  uint8_t head[32];
  uint8_t *at = vv_encode_varint_field(head, VV_PACKET_SEQUENCE_FLAGS, VV_SEQUENCE_NEEDS_STATE);
  at = vv_encode_varint_field(at, VV_PACKET_TIMESTAMP,
                              time ? time->value.integer : now - stream->time);
  if (time) at = vv_encode_varint_field(at, VV_PACKET_TIMESTAMP_CLOCK_ID, VV_CLOCK_BOOTTIME);
  if (!time) stream->time = now;
  *at++ = VV_TAG(VV_PACKET_TRACK_EVENT, VV_WIRE_BYTES);
  at = vv_encode_varint(at, body.size);
  return vv_chunk_write(&stream->chunks, vv_text_between((char *)head, (char *)at), body);
}

static bool send_event(const vv_thread *thread, vv_stream *stream, const vv_event *event,
                       uint64_t now) {
  event_plan plan = plan_event(stream, event);
  if (plan.largest_size > VV_MAX_PACKET_SIZE || !define_all(thread, stream, event, &plan)) {
    return false;
  }
  uint8_t *memory = stream->scratch;
  if (plan.largest_size > sizeof stream->scratch) {
    memory =
        mmap(NULL, plan.largest_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return false;
  }
  bool sent =
      send_encoded(stream, encode_event(memory, thread, stream, event, &plan), plan.time, now);
  if (memory != stream->scratch) munmap(memory, plan.largest_size);
  return sent;
}

// A begin and an end that are both dropped cancel out. What remains is the ends of slices that the
// trace has, and the begins of slices that are still open.
static void owe(vv_stream *stream, const vv_event *event, uint64_t time) {
  bool begins = event->type == VV_SLICE_BEGIN;
  if (!begins && stream->begins_not_kept) {
    stream->begins_not_kept--;
  } else if (!begins && stream->owed_count && stream->owed[stream->owed_count - 1].name) {
    stream->owed_count--;
  } else if (stream->owed_count < VV_MAX_OWED_EVENTS && !stream->begins_not_kept) {
    stream->owed[stream->owed_count++] = (vv_owed_event){time, begins ? event->name : 0};
  } else {
    stream->begins_not_kept += begins;
  }
}

static void note_loss(vv_stream *stream, const vv_event *event, uint64_t now) {
  if (!stream->lost++) stream->lost_since = now;
  stream->time = 0;
  stream->chunks.lost = true;
  vv_chunk_count_loss(stream->outlet->chunks, 1);
  if (event->type > VV_SLICE_END || vv_event_arg(event, VV_ARG_TRACK)) return;
  const vv_arg *time = vv_event_arg(event, VV_ARG_TIME);
  owe(stream, event, time ? time->value.integer : now);
}

static vv_name own_name(const char *text) {
  return vv_names_add(VV_NAME_EVENT, vv_names_add(VV_NAME_CATEGORY, 0, "vivace", NULL), text, NULL);
}

static bool send_owed(const vv_thread *thread, vv_stream *stream, vv_owed_event owed,
                      uint64_t now) {
  const vv_arg time = vv_arg_of(VV_ARG_TIME, 0, owed.time);
  const vv_event event = {owed.name ? VV_SLICE_BEGIN : VV_SLICE_END, owed.name, &time, 1};
  if (!send_event(thread, stream, &event, now)) return false;
  stream->lost--;
  vv_chunk_count_loss(stream->outlet->chunks, -1);
  return true;
}

// Sends what is owed, at its true times, and then a mark that says how much is gone for good.
static bool settle_loss(const vv_thread *thread, vv_stream *stream, uint64_t now) {
  uint32_t sent = 0;
  while (sent < stream->owed_count && send_owed(thread, stream, stream->owed[sent], now)) sent++;
  stream->owed_count -= sent;
  memmove(stream->owed, stream->owed + sent, stream->owed_count * sizeof *stream->owed);
  if (stream->owed_count) return false;
  for (; stream->begins_not_kept; stream->begins_not_kept--) {
    const vv_event stand_in = {VV_SLICE_BEGIN, own_name("Vivace: begin lost"), NULL, 0};
    if (!send_event(thread, stream, &stand_in, now)) return false;
  }
  const vv_arg details[] = {vv_arg_of(VV_ARG_UINT, vv_names_key("count"), stream->lost),
                            vv_arg_of(VV_ARG_UINT, vv_names_key("since"), stream->lost_since)};
  const vv_event mark = {VV_POINT, own_name("Vivace: events lost"), details, VV_LENGTH(details)};
  if (!send_event(thread, stream, &mark, now)) return false;
  stream->lost = 0;
  return true;
}

static bool make_ready(const vv_thread *thread, vv_stream *stream, uint64_t now) {
  uint32_t epoch = atomic_load(&stream->outlet->chunks->epoch);
  if (stream->time && stream->epoch == epoch) return true;
  stream->epoch = epoch;
  // A source that is still full refuses sooner than the state could be encoded.
  if (stream->lost && !vv_chunk_resume(&stream->chunks)) return false;
  return vv_sequence_restart(thread, stream, now) &&
         (!stream->lost || settle_loss(thread, stream, now));
}

void vv_stream_write(const vv_thread *thread, vv_stream *stream, const vv_event *event,
                     uint64_t now) {
  if (!make_ready(thread, stream, now) || !send_event(thread, stream, event, now)) {
    note_loss(stream, event, now);
  }
}

void vv_streams_describe_thread(vv_thread *thread) {
  for (uint32_t slot = 0; slot < VV_MAX_OUTLETS; slot++) {
    vv_stream *stream = thread->streams[slot];
    if (!stream || !stream->time) continue;
    bool is_current = stream->outlet == atomic_load(&vv_outlets[slot]);
    stream->time = 0;
    if (is_current && !make_ready(thread, stream, vv_thread_now(thread))) stream->time = 0;
  }
}
