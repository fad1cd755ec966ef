// A track event on its way to becoming records. Most need only what the scan found.
#pragma once

#include "import/proto/reader.h"

typedef struct {
  vv_string name, category;
  uint32_t track;  // a descriptor; VV_NONE if it names none, or the default track
} vv_track_event;

// For an event in the legacy form, or one that relies on its sequence's thread. It adds the
// decoder's arguments. False if the event makes no slice or flow.
bool vv_emit_legacy_event(vv_packet *packet, vv_track_event event, vv_text legacy,
                          vv_thread_clocks *clocks);
