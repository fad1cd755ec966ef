// What every public function passes through.
//
// Libraries that each link the SDK statically give a process several copies of it. The first to be
// used serves the process, and the others forward to it, so that one trace holds all their events.
#pragma once

#include "base/compiler.h"
#include "sdk/process.h"
#include "vivace/events.h"
#include "vivace/session.h"
#include "vivace/source.h"

// Copies of different versions meet through this list, so only ever add to its end.
// clang-format off
#define VV_FORWARDED(X)                                                                   \
  X(emit) X(now) X(slice_since) X(flow_token) X(set_thread_name) X(mark_main_thread)      \
  X(category_register) X(category_unregister) X(observe_categories) X(name_register)      \
  X(counter_register) X(key_register) X(init) X(shutdown) X(trigger) X(session_start)     \
  X(session_snapshot) X(session_wait) X(session_stop) X(source_register)                  \
  X(source_unregister) X(source_write) X(add_descriptors)
// clang-format on

typedef struct {
  size_t size;
#define VV_DECLARE_CALL(name) __typeof__(vv_##name) *name;  // NOLINT(bugprone-macro-parentheses)
  VV_FORWARDED(VV_DECLARE_CALL)
#undef VV_DECLARE_CALL
} vv_sdk_calls;

// The copy that serves the process, or NULL if it is this one, which is then set up. The first call
// is not for a signal handler; a category's constructor makes it.
const vv_sdk_calls *vv_other_copy(void);

#define VV_FORWARD(name, ...)                     \
  do {                                            \
    const vv_sdk_calls *other_ = vv_other_copy(); \
    if (other_) return other_->name(__VA_ARGS__); \
  } while (0)

// Keeps the library that holds this copy from being unloaded.
void vv_stay_loaded(void);

// Runs once, in the copy that serves.
void vv_sdk_set_up(void);

// A forked child starts its sessions when it first traces, so that fork and exec costs nothing.
extern _Atomic bool vv_has_forked, vv_is_fresh_child;
void vv_sdk_resume_child(void);

VV_INLINE void vv_sdk_catch_up(void) {
  if (VV_UNLIKELY(atomic_load(&vv_is_fresh_child))) vv_sdk_resume_child();
}

// Set once the app has given a function that the end of a session may call.
extern _Atomic bool vv_calls_back;

// The custom sources, under the lock.
extern vv_source *vv_sources;
