// What the macros of vivace.h expand to. Nothing here is for direct use.
#ifndef VIVACE_MACRO_SUPPORT_H
#define VIVACE_MACRO_SUPPORT_H

#include "vivace/events.h"

#define VV_JOIN_EXPANDED_(a, b) a##b
#define VV_JOIN_(a, b) VV_JOIN_EXPANDED_(a, b)
#define VV_UNIQUE_(prefix) VV_JOIN_(prefix, __COUNTER__)
#define VV_ALWAYS_INLINE_ __attribute__((always_inline)) VV_INLINE_
#define VV_AT_LEAST_1_(n) vv_at_least_1_((uint64_t)(n))

#if !defined(__clang__) && __GNUC__ >= 8
#define VV_UNROLLED_ _Pragma("GCC unroll 64")
#else
#define VV_UNROLLED_
#endif

#ifdef VIVACE_DISABLE
// Arguments are still type-checked, and count as used.
#define VV_LINKED_(call) ((void)sizeof((call), 0))
#define VV_IS_ON_(sessions) (sizeof(sessions) == 0)
#define VV_DEFINE_CATEGORY_(category, ...) \
  __attribute__((unused)) static vv_category vv_category_##category##_
#define VV_CACHED_ID_(registration) 0u
#else
#define VV_LINKED_(call) call
#define VV_IS_ON_(sessions) __builtin_expect(__atomic_load_n(&(sessions), __ATOMIC_RELAXED) != 0, 0)

#define VV_RUN_AS_(kind) __attribute__((kind(101), no_instrument_function)) static

// Each file has a copy of its own, which leaves with its library when that is unloaded.
#define VV_DEFINE_CATEGORY_(category, ...)                                        \
  static vv_category vv_category_##category##_;                                   \
  VV_RUN_AS_(constructor) void vv_load_##category##_(void) {                      \
    const char *const text[] = {__VA_ARGS__, NULL, NULL};                         \
    vv_category_register(&vv_category_##category##_, text[0], text[1], text + 2); \
  }                                                                               \
  VV_RUN_AS_(destructor) void vv_unload_##category##_(void) {                     \
    vv_category_unregister(&vv_category_##category##_);                           \
  }                                                                               \
  struct vv_category

#define VV_CACHED_ID_(registration)                                            \
  __extension__({                                                              \
    static uint32_t vv_cache_;                                                 \
    uint32_t vv_id_ = __atomic_load_n(&vv_cache_, __ATOMIC_ACQUIRE);           \
    if (__builtin_expect(!vv_id_, 0)) {                                        \
      __atomic_store_n(&vv_cache_, vv_id_ = (registration), __ATOMIC_RELEASE); \
    }                                                                          \
    vv_id_;                                                                    \
  })
#endif

// The empty strings refuse anything but a literal, whose id can be kept.
#define VV_KEY_(key) VV_CACHED_ID_(vv_key_register("" key))
#define VV_NAME_(category, name) \
  VV_CACHED_ID_(vv_name_register(&vv_category_##category##_, "" name))
#define VV_COUNTER_NAME_(category, name, unit) \
  VV_CACHED_ID_(vv_counter_register(&vv_category_##category##_, "" name, unit))

#define VV_IF_ON_(category, action)           \
  do {                                        \
    if (VV_ENABLED(category)) (void)(action); \
  } while (0)

#define VV_SAMPLE_VALUE_(value)                                   \
  (__builtin_classify_type(value) == __builtin_classify_type(0.0) \
       ? vv_arg_real(VV_ARG_REAL_SAMPLE, 0, (double)(value))      \
       : vv_arg_of(VV_ARG_SAMPLE, 0, (uint64_t)(int64_t)(value)))

VV_ALWAYS_INLINE_ uint64_t vv_at_least_1_(uint64_t n) { return n ? n : 1; }

// What it takes to end a slice where it began. A name of 0 is for none.
typedef struct {
  vv_name name;
  vv_key track_name;  // 0 for the thread's
  uint64_t track_id;
} vv_open_slice_;

VV_ALWAYS_INLINE_ vv_open_slice_ vv_slice_of_(vv_name name, const vv_arg *args, size_t count) {
  vv_open_slice_ slice = {name, 0, 0};
  VV_UNROLLED_
  for (size_t i = 0; i < count; i++) {
    if (args[i].kind != VV_ARG_TRACK) continue;
    slice.track_name = args[i].key;
    slice.track_id = args[i].value.integer;
  }
  return slice;
}

// The type, the count and the arguments' kinds are constants, so one call remains.
VV_ALWAYS_INLINE_ vv_open_slice_ vv_dispatch_(vv_event_type type, vv_name name, const vv_arg *args,
                                              size_t count) {
  const vv_open_slice_ slice = vv_slice_of_(name, args, count);
  if (type == VV_SLICE_BEGIN && !count) {
    VV_LINKED_(vv_begin(name));
  } else if (type == VV_SLICE_END && !count) {
    VV_LINKED_(vv_end(name));
  } else if (type == VV_SAMPLE && count == 1 && args->kind == VV_ARG_SAMPLE) {
    VV_LINKED_(vv_counter(name, (int64_t)args->value.integer));
  } else if (type == VV_SAMPLE && count == 1) {
    VV_LINKED_(vv_counter_real(name, args->value.real));
  } else {
    VV_LINKED_(vv_emit(type, name, args, count));
  }
  return slice;
}

#ifdef __cplusplus
// One expression, so that temporaries among the arguments outlive the call.
template <typename... Args>
VV_ALWAYS_INLINE_ vv_open_slice_ vv_emit_all_(vv_event_type type, vv_name name, Args... args) {
  const vv_arg list[] = {args..., vv_arg()};
  return vv_dispatch_(type, name, list, sizeof...(args));
}
#define VV_EMIT_(type, name, ...) vv_emit_all_(type, name, ##__VA_ARGS__)
#else
// The first item only keeps the array from being empty. The SDK gets a copy, since a compiler would
// forget the kinds in an array that other functions can reach.
#define VV_EMIT_(type, name, ...)                                                              \
  __extension__({                                                                              \
    const vv_name vv_name_ = (name);                                                           \
    const vv_arg vv_args_[] = {{0, 0, {0}}, ##__VA_ARGS__};                                    \
    const size_t vv_count_ = sizeof vv_args_ / sizeof(vv_arg) - 1;                             \
    vv_arg vv_copy_[sizeof vv_args_ / sizeof(vv_arg)];                                         \
    vv_dispatch_(type, vv_name_, vv_copy_args_(vv_copy_, vv_args_ + 1, vv_count_), vv_count_); \
  })

VV_ALWAYS_INLINE_ const vv_arg *vv_copy_args_(vv_arg *to, const vv_arg *from, size_t count) {
  VV_UNROLLED_
  for (size_t i = 0; i < count; i++)
    to[i] = vv_arg_of((vv_arg_kind)from[i].kind, from[i].key, from[i].value.integer);
  return to;
}
#endif

VV_ALWAYS_INLINE_ void vv_close_scope_(const vv_open_slice_ *slice) {
  if (slice->track_name) {
    const vv_arg track = vv_arg_of(VV_ARG_TRACK, slice->track_name, slice->track_id);
    VV_LINKED_(vv_emit(VV_SLICE_END, slice->name, &track, 1));
  } else if (slice->name) {
    VV_LINKED_(vv_end(slice->name));
  }
}

typedef struct {
  vv_name name;
  uint64_t start, min_ns;
} vv_timed_scope_;

VV_ALWAYS_INLINE_ vv_timed_scope_ vv_open_timed_scope_(vv_name name, uint64_t min_ns) {
  vv_timed_scope_ scope = {name, 0, min_ns};
  if (name) VV_LINKED_(scope.start = vv_now());
  return scope;
}

VV_ALWAYS_INLINE_ void vv_close_timed_scope_(const vv_timed_scope_ *scope) {
  if (scope->name) VV_LINKED_(vv_slice_since(scope->name, scope->start, scope->min_ns));
}

#endif
