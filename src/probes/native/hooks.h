// What the parts of the library share.
#pragma once

#include "probes/native/frames.h"

// A library that has the hooks inside must use its own, and not the empty ones of libc.
#define VV_HOOK __attribute__((visibility("protected"), no_instrument_function))

typedef struct {
  // 0 while nothing records. It changes when recording starts and in a forked child, and a thread
  // then drops its frames, whose begins are not in the trace.
  _Atomic uint32_t epoch;
  vv_call_limits limits;
  vv_category category;
  vv_name cost_counter;
} vv_native_state;

extern vv_native_state vv_native;

// Once, before any hook records.
void vv_hooks_init(void);
void vv_jumps_init(void);

// These two are about the calling thread.
void vv_hooks_land(uintptr_t sp, vv_landing landing);
void vv_hooks_end_all(void);
