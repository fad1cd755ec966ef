// Turns the kernel's records into Perfetto's events, by the layouts that tracefs describes.
#pragma once

#include <event-parse.h>

#include "probes/kernel/bundle.h"

// All zeros but for `formats`, from tep_alloc.
typedef struct {
  struct tep_handle *formats;
  VV_VEC(struct vv_event_layout *) layouts;  // by the kernel's id
  char *constants;                           // the text of printk_formats, which the caller sets
  vv_map constant_at;                        // by the address in the kernel
  uint64_t address_key;
} vv_ftrace_events;

// Takes in an event's format file. False if it cannot be understood.
bool vv_ftrace_events_learn(vv_ftrace_events *events, const char *group, const char *format);

// A record of an event that was not learnt, or one that is too short, is passed over.
void vv_ftrace_events_write(vv_ftrace_events *events, vv_bundler *bundler, uint64_t ts,
                            vv_text record);

void vv_ftrace_events_free(vv_ftrace_events *events);
