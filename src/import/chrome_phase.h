// Chrome's phase letters, reduced to those that the trackers tell apart.
#pragma once

#include "import/events.h"

// '\0' for one that is not read.
VV_INLINE char vv_chrome_phase(char written) {
  switch (written) {
    case 'B':
    case 'E':
    case 'X':
    case 'C':
    case 'M':
    case 'b':
    case 'e':
    case 'n':
    case 's':
    case 't':
    case 'f':
      return written;
    case 'i':
    case 'I':
    case 'R':
      return 'i';
    case 'S':
      return 'b';
    case 'F':
      return 'e';
    case 'T':
    case 'p':
      return 'n';
    default:
      return '\0';
  }
}

VV_INLINE bool vv_chrome_phase_is_async(char phase) {
  return phase == 'b' || phase == 'e' || phase == 'n';
}

VV_INLINE bool vv_chrome_phase_has_id(char phase) {
  return vv_chrome_phase_is_async(phase) || phase == 's' || phase == 't' || phase == 'f';
}

// The ids of nestable async events are unique within a category, and those of S, T and F within a
// name.
VV_INLINE vv_string vv_chrome_id_scope(char written, const vv_chrome_event *event) {
  return written == vv_chrome_phase(written) ? event->category : event->name;
}
