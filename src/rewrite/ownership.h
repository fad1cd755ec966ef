// Which events, tracks and writers of a trace are the app's.
#pragma once

#include "rewrite/sieve.h"

typedef struct {
  uint64_t parent_uuid;
  int64_t pid;  // 0 if only its ancestors can say
} vv_described_track;

// Neighbouring packets of one writer.
typedef struct {
  vv_text packets;
  uint32_t sequence_id, trusted_pid;
} vv_packet_run;

// All zeros is a fresh one.
typedef struct {
  const vv_original *original;
  bool *processes;
  bool *names;            // by string: those of the app's slices and tracks
  vv_marks own, foreign;  // what is in neither belongs to whoever owns its sequence
  vv_map pids, tids;      // to the kinds of owner that have had each
  // The survey of the packets writes these while another core marks events.
  _Alignas(64) vv_map sequences;  // to the kinds of owner of what each holds
  vv_map track_indexes;
  VV_VEC(vv_described_track) tracks;
  VV_VEC(vv_packet_run) runs;
  vv_split_packet packet;
} vv_ownership;

bool vv_find_ownership(vv_ownership *owners, const vv_original *original, vv_process_choice app,
                       vv_error *error);

// Whether the app wrote the sequence, and nothing in it is about another process.
bool vv_owns_sequence(const vv_ownership *owners, uint32_t sequence_id);
// For a track event, or any of the three kinds of descriptor.
bool vv_owns_payload(const vv_ownership *owners, const vv_split_packet *packet,
                     const vv_proto_field *payload);
bool vv_owns_tid(const vv_ownership *owners, int64_t tid);

void vv_ownership_free(vv_ownership *owners);
