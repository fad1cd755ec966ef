// Copies packets with some of their contents left out. What a writer's later packets rely on stays
// right: its state is kept, and the deltas of what is left out pass to the next that is kept.
//
//   while (vv_sieve_next(sieve)) {
//     vv_sieve_begin_packet(sieve);
//     VV_EACH (payload, &sieve->packet.payloads) ... write to sieve->out, or do not ...
//     if (!vv_sieve_finish_packet(sieve, error)) return false;
//   }
#pragma once

#include "rewrite/deltas.h"
#include "rewrite/original.h"

typedef struct {
  vv_text framed, bytes;  // with and without its tag and length

  VV_VEC(vv_proto_field) payloads;  // all but the time, who wrote it, and flags
  uint64_t timestamp;               // from here on, all starts as zeros
  vv_text defaults;
  uint32_t sequence_id, clock_id, trusted_pid;
  bool has_timestamp, has_interned_data, clears_state, changes_state;
} vv_split_packet;

// Reads the next sound packet.
bool vv_split_next_packet(vv_proto_reader *packets, vv_split_packet *packet);
void vv_split_packet_free(vv_split_packet *packet);

typedef struct {
  const vv_rewrite_io *io;
  vv_proto_reader input;
  vv_split_packet packet;
  vv_deltas deltas;
  vv_proto_writer out;
  size_t packet_start, contents_start;
} vv_sieve;

// The sieve must be all zeros.
void vv_sieve_start(vv_sieve *sieve, const vv_original *original, const vv_rewrite_io *io);
bool vv_sieve_next(vv_sieve *sieve);
// The short way for most packets: a lone track event that can be copied as it is, or left out. If
// it returns true, the packet is done with.
bool vv_sieve_pass_lone_event(vv_sieve *sieve, bool is_kept);
void vv_sieve_begin_packet(vv_sieve *sieve);
// Every track event has to pass through this, kept or not.
void vv_sieve_event(vv_sieve *sieve, vv_text event, bool is_kept);
// A packet to which nothing was written is left out, unless it changes its writer's state.
bool vv_sieve_finish_packet(vv_sieve *sieve, vv_error *error);
// Passes on the rest of `out`.
bool vv_sieve_flush(vv_sieve *sieve, vv_error *error);
void vv_sieve_free(vv_sieve *sieve);
