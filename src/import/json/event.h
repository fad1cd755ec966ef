// One object of the array of events.
#pragma once

#include "import/decoder.h"
#include "import/json/syntax.h"

// An emitted event whose arguments are still in the decoder's list. They follow those of the one
// before.
typedef struct {
  size_t event_offset, arg_count;
} vv_json_pending_args;

// A decoder's scratch.
typedef struct {
  VV_VEC(vv_json_pending_args) pending;
  size_t event_count;  // of objects that have a phase
  bool has_complete_events;
  const char *stopped_at;  // where the events of the piece ended, or NULL if none were looked for
} vv_json_scratch;

// Emits the event, or counts why not. False, with nothing emitted, if its syntax is bad.
bool vv_json_decode_event(vv_decoder *decoder, vv_json_cursor *outer);

// Whether an object that begins here has the first key of an event.
bool vv_json_looks_like_event(vv_text text);
