// The inside of an outlet, and the categories that decide what goes to each.
#pragma once

#include "sdk/backend.h"
#include "vivace/events.h"

enum { VV_MAX_OUTLETS = 32 };

// The memory is reused but never freed, so a thread may count itself among the `users` of one that
// has just closed. The rest does not change while it has users.
struct vv_outlet {
  _Atomic uint32_t users;   // streams that write to it
  uint32_t slot;            // its bit in the masks
  vv_source *source;        // NULL for track events
  vv_chunk_source *chunks;  // NULL for atrace
  vv_chunk_source *lasting;
  uint32_t stall_ms;
  bool drops_arguments, drops_dynamic_names;

  // Under the lock.
  vv_proto_writer event_config;  // a TrackEventConfig
  bool takes_events, is_open;
  struct vv_outlet *next;
};

extern vv_outlet *_Atomic vv_outlets[VV_MAX_OUTLETS];

// The outlet in a slot, with one more user; or NULL. These two need no lock.
vv_outlet *vv_outlet_join(uint32_t slot);
void vv_outlet_leave(vv_outlet *outlet);

// While a source's callback runs, the bit of the outlet that it runs for.
extern VV_THREAD_LOCAL uint32_t vv_calling_outlet;

// Has every thread describe itself, its process and its names again.
void vv_outlets_restart(void);

// Closes all without a callback.
void vv_outlets_forget_parent(void);

bool vv_outlets_add_descriptors(vv_text descriptor_set);

// Sets each category's outlets from the open ones, and tells the observers.
void vv_categories_update(void);
// Whether the second TrackEventConfig enables every category that the first does.
bool vv_categories_within(vv_text narrow, vv_text wide);
void vv_categories_add(vv_category *category, const char *name, const char *description,
                       const char *const *tags);
void vv_categories_remove(vv_category *category);
bool vv_categories_observe(void (*changed)(void *context), void *context);
