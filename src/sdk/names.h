// Every name that the process has registered, under an id that is also its interning id in traces.
// Entries are only ever added, with no lock, so a signal handler can add one and a fork is
// harmless. The text is copied, and so outlives the library that it came from.
#pragma once

#include <stdatomic.h>

#include "base/text.h"
#include "vivace/events.h"

enum { VV_MAX_NAMES = 1 << 20 };

typedef enum { VV_NAME_CATEGORY = 1, VV_NAME_EVENT, VV_NAME_COUNTER, VV_NAME_KEY } vv_name_kind;

// What the hot path reads. Entry 0, and any that is unused, is all zeros.
typedef struct {
  uint64_t
      encoded;  // the category and name fields of a TrackEvent, with their size in the top byte
  vv_name category;
  _Atomic uint32_t outlets;  // of a category: a bit for each that records it
} vv_name_entry;

// VV_MAX_NAMES of them, mapped on first use; NULL if that fails.
vv_name_entry *vv_names_table(void);

// `detail` is a counter's unit. Returns 0 only if there is no table.
vv_name vv_names_add(vv_name_kind kind, vv_name category, const char *text, const char *detail);

static inline vv_key vv_names_key(const char *text) {
  return vv_names_add(VV_NAME_KEY, 0, text, NULL);
}

// Empty for an id that is not in use.
const char *vv_names_text(vv_name name);
const char *vv_names_detail(vv_name name);
