// The Vivace SDK: an app says what it is doing, and the result is a Perfetto trace. It compiles as
// C and as C++, with gcc or clang. docs/sdk.md is the manual.
//
//   VV_CATEGORY(player, "player", "Media pipeline");
//
//   void decode(int64_t frame) {
//     VV_SCOPE(player, "DecodeFrame", VV_INT("frame_id", frame));
//   }
//
// A trace point whose category is off evaluates no argument. One that is on takes no lock, keeps
// errno, and may run in a signal handler. Defining VIVACE_DISABLE compiles all of it out.
#ifndef VIVACE_H
#define VIVACE_H

#include "vivace/events.h"
#include "vivace/macro_support.h"
#include "vivace/session.h"
#include "vivace/source.h"

// VV_CATEGORY(identifier, "name", "description", "tag"...), at file scope or in a header. All that
// follows the name is optional. A name such as "a,b" is a group, which is on when any member is.
#define VV_CATEGORY(category, ...) VV_DEFINE_CATEGORY_(category, __VA_ARGS__)

#define VV_ENABLED(category) VV_IS_ON_(vv_category_##category##_.sessions)

// True for the first of every `n` times that it is evaluated.
#define VV_ONE_IN(n)                                                             \
  __extension__({                                                                \
    static uint64_t vv_seen_;                                                    \
    __atomic_fetch_add(&vv_seen_, 1, __ATOMIC_RELAXED) % VV_AT_LEAST_1_(n) == 0; \
  })

// Events. Names are string literals; any of the arguments below may follow.

// A slice from here to the end of the enclosing block.
#define VV_SCOPE(category, name, ...) VV_SCOPE_IF(true, category, name, ##__VA_ARGS__)

// The condition is evaluated only if the category is on: VV_SCOPE_IF(VV_ONE_IN(100), ...).
#define VV_SCOPE_IF(condition, category, name, ...)                                              \
  __attribute__((cleanup(vv_close_scope_), unused)) const vv_open_slice_ VV_UNIQUE_(vv_scope_) = \
      VV_ENABLED(category) && (condition)                                                        \
          ? VV_EMIT_(VV_SLICE_BEGIN, VV_NAME_(category, name), ##__VA_ARGS__)                    \
          : vv_slice_of_(0, NULL, 0)

// A scope that is recorded only if it lasts at least `min_ns`.
#define VV_SCOPE_OVER(category, name, min_ns)                                                    \
  __attribute__((cleanup(vv_close_timed_scope_), unused)) const vv_timed_scope_ VV_UNIQUE_(      \
      vv_scope_) = VV_ENABLED(category) ? vv_open_timed_scope_(VV_NAME_(category, name), min_ns) \
                                        : vv_open_timed_scope_(0, 0)

// The same with arguments, which are evaluated only if the slice is recorded. `start` comes from
// VV_NOW, which is 0 while the category is off.
#define VV_NOW(category) (VV_ENABLED(category) ? vv_now() : 0)
#define VV_SLICE_OVER(category, name, start, min_ns, ...)                                      \
  do {                                                                                         \
    const uint64_t vv_start_ = VV_ENABLED(category) ? (start) : 0;                             \
    if (vv_start_ && vv_now() - vv_start_ >= (uint64_t)(min_ns)) {                             \
      const vv_open_slice_ vv_slice_ =                                                         \
          VV_EMIT_(VV_SLICE_BEGIN, VV_NAME_(category, name), VV_AT(vv_start_), ##__VA_ARGS__); \
      vv_close_scope_(&vv_slice_);                                                             \
    }                                                                                          \
  } while (0)

#define VV_BEGIN(category, name, ...) \
  VV_IF_ON_(category, VV_EMIT_(VV_SLICE_BEGIN, VV_NAME_(category, name), ##__VA_ARGS__))

// Ends the innermost open slice of the thread, or of the VV_TRACK among its arguments.
#define VV_END(category, ...) \
  VV_IF_ON_(category, VV_EMIT_(VV_SLICE_END, vv_category_##category##_.name, ##__VA_ARGS__))

#define VV_INSTANT(category, name, ...) \
  VV_IF_ON_(category, VV_EMIT_(VV_POINT, VV_NAME_(category, name), ##__VA_ARGS__))

// A sample of a counter of the process, integer or real as the value's type is. VV_AT may follow.
#define VV_COUNTER(category, name, unit, value, ...)                              \
  VV_IF_ON_(category, VV_EMIT_(VV_SAMPLE, VV_COUNTER_NAME_(category, name, unit), \
                               VV_SAMPLE_VALUE_(value), ##__VA_ARGS__))

// Arguments. SQL reads them as 'debug.KEY'. Keys are string literals; text is copied at once.
#define VV_INT(key, value) vv_arg_of(VV_ARG_INT, VV_KEY_(key), (uint64_t)(int64_t)(value))
#define VV_UINT(key, value) vv_arg_of(VV_ARG_UINT, VV_KEY_(key), (uint64_t)(value))
#define VV_BOOL(key, value) vv_arg_of(VV_ARG_BOOL, VV_KEY_(key), !!(value))
#define VV_REAL(key, value) vv_arg_real(VV_ARG_REAL, VV_KEY_(key), (double)(value))
#define VV_STR(key, value) vv_arg_text(VV_ARG_STRING, VV_KEY_(key), value)
#define VV_POINTER(key, value) vv_arg_of(VV_ARG_POINTER, VV_KEY_(key), (uintptr_t)(value))

// Replaces the literal name, which remains for sessions with filter_dynamic_event_names.
#define VV_DYNAMIC_NAME(text) vv_arg_text(VV_ARG_NAME, 0, text)

// When the event happened, in nanoseconds of CLOCK_BOOTTIME.
#define VV_AT(time_ns) vv_arg_of(VV_ARG_TIME, 0, (uint64_t)(time_ns))

// Puts the event on the process's track with this name and id instead of the thread's, so that a
// slice can begin on one thread and end on another.
#define VV_TRACK(name, id) vv_arg_of(VV_ARG_TRACK, VV_KEY_(name), (uint64_t)(id))

// Links the events that share an id (see vv_flow_token), up to the one that ends the flow. Global
// ids link events of different processes.
#define VV_FLOW(id) vv_arg_of(VV_ARG_FLOW, 0, (uint64_t)(id))
#define VV_FLOW_END(id) vv_arg_of(VV_ARG_FLOW_END, 0, (uint64_t)(id))
#define VV_GLOBAL_FLOW(id) vv_arg_of(VV_ARG_GLOBAL_FLOW, 0, (uint64_t)(id))
#define VV_GLOBAL_FLOW_END(id) vv_arg_of(VV_ARG_GLOBAL_FLOW_END, 0, (uint64_t)(id))

// Typed fields: what a vv_proto_writer holds becomes part of the TrackEvent message.
#define VV_FIELDS(writer) vv_arg_fields(writer)

#ifdef VIVACE_DISABLE
#include "vivace/disabled.h"
#endif

#endif
