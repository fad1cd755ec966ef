// Times and counters that a writer gives as steps from its last packet. The steps of packets that
// are left out are summed, and added to the next one that is kept.
#pragma once

#include "base/keyset.h"
#include "wire/proto_writer.h"

typedef struct {
  uint32_t id, default_clock_id;
  uint64_t incremental_clocks;  // a bit for each id from VV_CLOCK_FIRST_OF_SEQUENCE
  uint64_t owed_time[64];
  vv_text event_defaults;
  // A new one of either forgets the sums that were based on the last.
  uint32_t state_number, references_number;
} vv_delta_sequence;

typedef union {
  uint64_t integer;
  double real;
} vv_owed;

// All zeros is a fresh one.
typedef struct {
  vv_map sequence_indexes;
  VV_VEC(vv_delta_sequence) sequences;
  vv_delta_sequence *current;
  bool has_snapshot;          // the current packet, whose own time is then no step
  vv_map incremental_tracks;  // by uuid
  vv_keyset owed_keys;
  VV_VEC(vv_owed) owed;
  VV_VEC(uint64_t) counter_tracks[2];  // of the current event: integers, then reals
} vv_deltas;

// For each packet: this, then one of the next two for each payload, then the last if it has a time.
void vv_deltas_enter(vv_deltas *deltas, uint32_t sequence_id, bool clears_state, vv_text defaults);
void vv_deltas_learn(vv_deltas *deltas, const vv_proto_field *payload);
// Writes the event as a field of its packet, or leaves it out if `out` is NULL.
void vv_deltas_pass_event(vv_deltas *deltas, vv_text event, vv_proto_writer *out);
// Returns the time to write.
uint64_t vv_deltas_pass_time(vv_deltas *deltas, uint32_t clock_id, uint64_t timestamp,
                             bool is_kept);

// In place of the last two, if the event and its time need no change. False, with no effect, if
// they do.
bool vv_deltas_pass_plain(vv_deltas *deltas, uint32_t clock_id, uint64_t timestamp, bool is_kept);

void vv_deltas_free(vv_deltas *deltas);
