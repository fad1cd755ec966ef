// A thread's open calls, for probes that trace every function. It pairs ends with their begins,
// whatever was skipped in between, and applies the depth limit and the minimum duration.
#pragma once

#include "base/error.h"
#include "vivace/events.h"

typedef struct {
  uint64_t min_duration_ns;
  uint32_t max_depth;
} vv_call_limits;

// NULL for a text means VIVACE_MIN_DURATION or VIVACE_MAX_DEPTH. An absent, zero or bad limit is
// no limit; a bad one also gives an error.
bool vv_call_limits_read(vv_call_limits *limits, const char *min_duration, const char *max_depth,
                         vv_error *error);

typedef struct {
  uint64_t start;  // set only under a minimum duration
  uint64_t token;  // the caller's choice; it need only differ from those of the calls around it
  vv_name name;
} vv_call;

// Start from zeros and the limits.
typedef struct {
  vv_call *calls;
  uint32_t depth, capacity;
  uint32_t written;  // the begins of this many outer calls are in the trace
  vv_call_limits limits;
} vv_call_stack;

void vv_call_stack_free(vv_call_stack *stack);
bool vv_call_stack_grow(vv_call_stack *stack);

// Writes the begins that the minimum duration has held back.
void vv_call_stack_write_begins(vv_call_stack *stack);

// Opens a call and writes nothing. NULL if memory ran out.
VV_INLINE vv_call *vv_call_push(vv_call_stack *stack, vv_name name, uint64_t token) {
  if (VV_UNLIKELY(stack->depth == stack->capacity) && !vv_call_stack_grow(stack)) return 0;
  vv_call *call = &stack->calls[stack->depth++];
  call->name = name;
  call->token = token;
  return call;
}

VV_INLINE bool vv_call_stack_is_full(const vv_call_stack *stack) {
  return stack->depth >= stack->limits.max_depth;
}

// False if memory ran out.
VV_INLINE bool vv_call_begin(vv_call_stack *stack, vv_name name, uint64_t token) {
  vv_call *call = vv_call_push(stack, name, token);
  if (!call) return false;
  if (stack->limits.min_duration_ns) {
    call->start = vv_now();
  } else {
    stack->written = stack->depth;
    vv_begin(name);
  }
  return true;
}

// Ends the innermost call.
VV_INLINE void vv_call_pop(vv_call_stack *stack) {
  const vv_call *call = &stack->calls[stack->depth - 1];
  if (stack->depth > stack->written) {
    if (vv_now() - call->start < stack->limits.min_duration_ns) {
      stack->depth--;
      return;
    }
    vv_call_stack_write_begins(stack);
  }
  stack->written = --stack->depth;
  vv_end(call->name);
}

// Ends the innermost call that has the token, and all inside it. With no such call, does nothing.
VV_INLINE void vv_call_end(vv_call_stack *stack, uint64_t token) {
  uint32_t depth = stack->depth;
  while (depth && VV_UNLIKELY(stack->calls[depth - 1].token != token)) depth--;
  while (depth && stack->depth >= depth) vv_call_pop(stack);
}
