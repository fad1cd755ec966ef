// Events without macros, for language bindings, compiler hooks, and names known only at run time.
// The macros of vivace.h call these same functions, at the same speed.
//
// Register each name once and keep its id. Ids hold for the life of the process and of its forks,
// and equal names get equal ids. Text is copied. All of this works before vv_init.
#ifndef VIVACE_EVENTS_H
#define VIVACE_EVENTS_H

#include "vivace/api.h"
#include "vivace/proto.h"

typedef uint32_t vv_name;  // of an event or a counter, with its category; 0 records nothing
typedef uint32_t vv_key;   // of an argument or a track

// Start from all zeros. The SDK writes to it until it is unregistered.
typedef struct vv_category {
  uint32_t sessions;  // not zero while something records the category; read it with a relaxed load
  vv_name name;       // the category's own, which serves for an end
  struct vv_category *next;
} vv_category;

// `description` and `tags` may be NULL; `tags` ends with NULL. Not for signal handlers.
VV_API void vv_category_register(vv_category *category, const char *name, const char *description,
                                 const char *const *tags);
VV_API void vv_category_unregister(vv_category *category);

// Calls `changed` now, and after any category may have gone on or off, for a runtime that keeps its
// own copy of `sessions`. It runs on any thread and must not wait. False past 8 observers.
VV_API bool vv_observe_categories(void (*changed)(void *context), void *context);

// Past a million names or 64 MB of them, further ones are all called "(too many names)".
VV_API vv_name vv_name_register(const vv_category *category, const char *name);
// The unit may be NULL. Viewers know "ns", "bytes" and "count", and show any other as it is.
VV_API vv_name vv_counter_register(const vv_category *category, const char *name, const char *unit);
VV_API vv_key vv_key_register(const char *key);

// Each does nothing while the name's category is off. vv_end closes the thread's innermost slice,
// and takes any name of that slice's category.
VV_API void vv_begin(vv_name name);
VV_API void vv_end(vv_name name);
VV_API void vv_counter(vv_name counter, int64_t value);
VV_API void vv_counter_real(vv_name counter, double value);

// The clock of the events: nanoseconds of CLOCK_BOOTTIME, always rising on one thread.
VV_API uint64_t vv_now(void);

// A whole slice from `start`, a reading of vv_now, until now, if that is at least `min_ns`.
VV_API void vv_slice_since(vv_name name, uint64_t start, uint64_t min_ns);

typedef enum vv_event_type { VV_SLICE_BEGIN = 1, VV_SLICE_END, VV_POINT, VV_SAMPLE } vv_event_type;

// vivace.h describes each of these beside its macro.
typedef enum vv_arg_kind {
  VV_ARG_NONE,
  VV_ARG_BOOL,  // from here to VV_ARG_POINTER they have a key
  VV_ARG_UINT,
  VV_ARG_INT,
  VV_ARG_REAL,
  VV_ARG_STRING,
  VV_ARG_POINTER,
  VV_ARG_FLOW,
  VV_ARG_FLOW_END,
  VV_ARG_GLOBAL_FLOW,
  VV_ARG_GLOBAL_FLOW_END,
  VV_ARG_SAMPLE,  // the value of a VV_SAMPLE
  VV_ARG_REAL_SAMPLE,
  VV_ARG_TRACK,  // the key is its name
  VV_ARG_NAME,
  VV_ARG_TIME,
  VV_ARG_FIELDS,  // the key is their size
} vv_arg_kind;

typedef struct vv_arg {
  uint32_t kind;
  vv_key key;
  union {
    uint64_t integer;
    double real;
    const char *text;
  } value;
} vv_arg;

VV_INLINE_ vv_arg vv_arg_of(vv_arg_kind kind, vv_key key, uint64_t value) {
  vv_arg arg = {(uint32_t)kind, key, {value}};
  return arg;
}

VV_INLINE_ vv_arg vv_arg_real(vv_arg_kind kind, vv_key key, double value) {
  vv_arg arg = vv_arg_of(kind, key, 0);
  arg.value.real = value;
  return arg;
}

VV_INLINE_ vv_arg vv_arg_text(vv_arg_kind kind, vv_key key, const char *value) {
  vv_arg arg = vv_arg_of(kind, key, 0);
  arg.value.text = value;
  return arg;
}

VV_INLINE_ vv_arg vv_arg_fields(const vv_proto_writer *fields) {
  return vv_arg_text(fields->failed ? VV_ARG_NONE : VV_ARG_FIELDS, (vv_key)fields->size,
                     (const char *)fields->data);
}

// Any event, with arguments, flows, a track or a time.
VV_API void vv_emit(vv_event_type type, vv_name name, const vv_arg *args, size_t count);

// An id for a flow or a track that the process has not been given before; never 0.
VV_API uint64_t vv_flow_token(void);

// Names the calling thread, in up to 127 bytes. The default is the kernel's name for it.
VV_API void vv_set_thread_name(const char *name);

// Tells the analyses that the calling thread is its process's main thread, though its tid is not
// the pid.
VV_API void vv_mark_main_thread(void);

#endif
