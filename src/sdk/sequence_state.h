// The packets that a sequence's events depend on. Each function is false if a packet was dropped.
#pragma once

#include "sdk/thread.h"

// Clears the incremental state, and sends the clock, the process and the thread.
bool vv_sequence_restart(const vv_thread *thread, vv_stream *stream, uint64_t now);

// These send nothing that the sequence already has.
bool vv_sequence_define_name(const vv_thread *thread, vv_stream *stream, vv_name name,
                             bool is_counter);
bool vv_sequence_define_key(vv_stream *stream, vv_key key);
bool vv_sequence_define_track(vv_stream *stream, uint64_t uuid, vv_key name);
