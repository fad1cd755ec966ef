#include "rewrite/deltas.h"

#include "wire/fields/packet.h"
#include "wire/fields/track_event.h"

enum { INTEGERS, REALS };

void vv_deltas_enter(vv_deltas *deltas, uint32_t sequence_id, bool clears_state, vv_text defaults) {
  if (!deltas->current || deltas->current->id != sequence_id) {
    uint32_t *index = vv_map_at(&deltas->sequence_indexes, sequence_id);
    if (*index == VV_NONE) *index = (uint32_t)deltas->sequences.count;
    deltas->current = vv_vec_ensure(&deltas->sequences, *index);
    deltas->current->id = sequence_id;
  }
  vv_delta_sequence *sequence = deltas->current;
  deltas->has_snapshot = false;
  sequence->state_number += clears_state;
  if (!clears_state && !defaults.data) return;
  sequence->default_clock_id =
      (uint32_t)vv_proto_find(defaults, VV_PACKET_DEFAULTS_TIMESTAMP_CLOCK_ID).value;
  sequence->event_defaults = vv_proto_find(defaults, VV_PACKET_DEFAULTS_TRACK_EVENT).bytes;
}

static void learn_clocks(vv_delta_sequence *sequence, vv_text snapshot) {
  vv_proto_reader reader = vv_proto_read(snapshot);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    uint64_t bit =
        vv_proto_find(field.bytes, VV_CLOCK_READING_ID).value - VV_CLOCK_FIRST_OF_SEQUENCE;
    if (bit >= VV_LENGTH(sequence->owed_time) ||
        !vv_proto_find(field.bytes, VV_CLOCK_READING_IS_INCREMENTAL).value)
      continue;
    sequence->incremental_clocks |= 1ull << bit;
    sequence->owed_time[bit] = 0;
  }
}

void vv_deltas_learn(vv_deltas *deltas, const vv_proto_field *payload) {
  if (payload->number == VV_PACKET_CLOCK_SNAPSHOT) {
    deltas->has_snapshot = true;
    learn_clocks(deltas->current, payload->bytes);
  } else if (payload->number == VV_PACKET_THREAD_DESCRIPTOR) {
    deltas->current->references_number++;
  } else if (payload->number == VV_PACKET_TRACK_DESCRIPTOR) {
    vv_text counter = vv_proto_find(payload->bytes, VV_TRACK_COUNTER).bytes;
    if (!vv_proto_find(counter, VV_COUNTER_DESCRIPTOR_IS_INCREMENTAL).value) return;
    vv_map_put(&deltas->incremental_tracks, vv_proto_find(payload->bytes, VV_TRACK_UUID).value,
               true);
  }
}

// NULL unless the packet's time is a step.
static uint64_t *owed_time(vv_deltas *deltas, uint32_t clock_id) {
  vv_delta_sequence *sequence = deltas->current;
  uint32_t bit = (clock_id ? clock_id : sequence->default_clock_id) - VV_CLOCK_FIRST_OF_SEQUENCE;
  bool is_step = bit < VV_LENGTH(sequence->owed_time) && sequence->incremental_clocks >> bit & 1 &&
                 !deltas->has_snapshot;
  return is_step ? &sequence->owed_time[bit] : NULL;
}

uint64_t vv_deltas_pass_time(vv_deltas *deltas, uint32_t clock_id, uint64_t timestamp,
                             bool is_kept) {
  uint64_t *owed = owed_time(deltas, clock_id);
  if (!owed) return timestamp;
  timestamp += *owed;
  *owed = is_kept ? 0 : timestamp;
  return timestamp;
}

static bool events_have_steps(const vv_deltas *deltas) {
  return deltas->incremental_tracks.count || deltas->current->references_number;
}

bool vv_deltas_pass_plain(vv_deltas *deltas, uint32_t clock_id, uint64_t timestamp, bool is_kept) {
  uint64_t *owed = owed_time(deltas, clock_id);
  if (events_have_steps(deltas) || (is_kept && owed && *owed)) return false;
  if (owed && !is_kept) *owed += timestamp;
  return true;
}

// `value` is a double's bits if it is real.
static uint64_t settle(vv_deltas *deltas, vv_key key, bool is_real, uint64_t value, bool is_kept) {
  uint32_t index = vv_keyset_add(&deltas->owed_keys, key);
  vv_owed *owed = vv_vec_ensure(&deltas->owed, index), sum = {value};
  if (is_real)
    sum.real += owed->real;
  else
    sum.integer += owed->integer;
  *owed = is_kept ? (vv_owed){0} : sum;
  return sum.integer;
}

static uint64_t pass_counter(vv_deltas *deltas, uint64_t track, bool is_real, uint64_t value,
                             bool is_kept) {
  if (vv_map_get(&deltas->incremental_tracks, track) == VV_NONE) return value;
  vv_key key = {vv_pack(deltas->current->id, deltas->current->state_number), is_real, track};
  return settle(deltas, key, is_real, value, is_kept);
}

// The defaults and the event number these fields alike. Returns the track that the message names.
static uint64_t list_tracks(vv_deltas *deltas, vv_text message, uint64_t track) {
  bool is_listed[2] = {false, false};
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_EVENT_TRACK_UUID) track = field.value;
    bool is_real = field.number == VV_EVENT_EXTRA_DOUBLE_COUNTER_TRACK_UUIDS;
    if (!is_real && field.number != VV_EVENT_EXTRA_COUNTER_TRACK_UUIDS) continue;
    if (!is_listed[is_real]) deltas->counter_tracks[is_real].count = 0;
    is_listed[is_real] = true;
    for (uint64_t uuid; vv_proto_next_value(&field, VV_WIRE_VARINT, &uuid);)
      vv_vec_push(&deltas->counter_tracks[is_real], uuid);
  }
  return track;
}

static void pass_extra_values(vv_deltas *deltas, vv_proto_field values, size_t seen[2],
                              vv_proto_writer *out) {
  bool is_real = values.number == VV_EVENT_EXTRA_DOUBLE_COUNTER_VALUES;
  vv_proto_field field = {values.number, is_real ? VV_WIRE_FIXED64 : VV_WIRE_VARINT, 0, {0}};
  while (vv_proto_next_value(&values, field.type, &field.value)) {
    size_t index = seen[is_real]++;
    if (index < deltas->counter_tracks[is_real].count) {
      field.value = pass_counter(deltas, deltas->counter_tracks[is_real].items[index], is_real,
                                 field.value, out);
    }
    if (out) vv_put_field(out, &field);
  }
}

static void pass_fields(vv_deltas *deltas, vv_text event, vv_proto_writer *out) {
  const vv_delta_sequence *sequence = deltas->current;
  deltas->counter_tracks[INTEGERS].count = deltas->counter_tracks[REALS].count = 0;
  uint64_t track = list_tracks(deltas, event, list_tracks(deltas, sequence->event_defaults, 0));
  size_t seen[2] = {0, 0};
  vv_proto_reader reader = vv_proto_read(event);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    switch (field.number) {
      case VV_EVENT_EXTRA_COUNTER_VALUES:
      case VV_EVENT_EXTRA_DOUBLE_COUNTER_VALUES:
        pass_extra_values(deltas, field, seen, out);
        continue;
      case VV_EVENT_COUNTER_VALUE:
      case VV_EVENT_DOUBLE_COUNTER_VALUE:
        field.value = pass_counter(deltas, track, field.number == VV_EVENT_DOUBLE_COUNTER_VALUE,
                                   field.value, out);
        break;
      case VV_EVENT_TIMESTAMP_DELTA_US:
      case VV_EVENT_THREAD_TIME_DELTA_US:
      case VV_EVENT_INSTRUCTION_COUNT_DELTA: {
        vv_key key = {vv_pack(sequence->id, sequence->references_number), 1 + REALS, field.number};
        field.value = settle(deltas, key, false, field.value, out);
      }
    }
    if (out) vv_put_field(out, &field);
  }
}

void vv_deltas_pass_event(vv_deltas *deltas, vv_text event, vv_proto_writer *out) {
  if (!events_have_steps(deltas)) {
    if (out) vv_put_text(out, VV_PACKET_TRACK_EVENT, event);
    return;
  }
  size_t begun = out ? vv_put_begin(out, VV_PACKET_TRACK_EVENT) : 0;
  pass_fields(deltas, event, out);
  if (out) vv_put_end(out, begun);
}

void vv_deltas_free(vv_deltas *deltas) {
  vv_map_free(&deltas->sequence_indexes);
  vv_vec_free(&deltas->sequences);
  vv_map_free(&deltas->incremental_tracks);
  vv_keyset_free(&deltas->owed_keys);
  vv_vec_free(&deltas->owed);
  vv_vec_free(&deltas->counter_tracks[INTEGERS]);
  vv_vec_free(&deltas->counter_tracks[REALS]);
}
