// Turns the kernel's records into Perfetto's events, by the layouts that tracefs describes.
#pragma once

#include "probes/ftrace/fields.h"
#include "probes/kernel/bundle.h"

// All zeros but for `formats`, from tep_alloc.
typedef struct {
  struct tep_handle *formats;
  VV_VEC(struct vv_event_layout *) layouts;  // by the kernel's id
  vv_kernel_addresses addresses;
} vv_ftrace_events;

// Takes in an event's format file. False if it cannot be understood.
bool vv_ftrace_events_learn(vv_ftrace_events *events, const char *group, const char *format);

// Takes a page of a 64-bit kernel's ring, and returns the time of its last record. Records of
// events that were not learnt are passed over, and damage counts as loss.
uint64_t vv_ftrace_write_page(vv_ftrace_events *events, vv_bundler *bundler, vv_text page);

void vv_ftrace_events_free(vv_ftrace_events *events);
