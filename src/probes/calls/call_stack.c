#include "probes/calls/call_stack.h"

#include <stdlib.h>

#include "base/duration.h"

enum { FIRST_CAPACITY = 128 };

static vv_text setting(const char *given, const char *variable) {
  const char *text = given ? given : getenv(variable);
  return vv_text_trim(vv_text_of(text && *text ? text : "0"));
}

bool vv_call_limits_read(vv_call_limits *limits, const char *min_duration, const char *max_depth,
                         vv_error *error) {
  *limits = (vv_call_limits){.max_depth = UINT32_MAX};
  vv_text depth_text = setting(max_depth, "VIVACE_MAX_DEPTH");
  int64_t depth, ns;
  bool has_depth = vv_text_to_int(depth_text, &depth) && depth >= 0;
  if (has_depth && depth) limits->max_depth = (uint32_t)VV_MIN(depth, UINT32_MAX);
  if (!vv_parse_duration(setting(min_duration, "VIVACE_MIN_DURATION"), &ns, error)) {
    return vv_fail(error, "minimum duration: %s", error->message);
  }
  limits->min_duration_ns = (uint64_t)ns;
  return has_depth ||
         vv_fail(error, "depth limit: '%.*s' is not a whole number", VV_TEXT_ARGS(depth_text));
}

void vv_call_stack_free(vv_call_stack *stack) {
  free(stack->calls);
  *stack = (vv_call_stack){0};
}

bool vv_call_stack_grow(vv_call_stack *stack) {
  uint32_t capacity = stack->capacity ? 2 * stack->capacity : FIRST_CAPACITY;
  vv_call *calls = capacity ? realloc(stack->calls, capacity * sizeof *calls) : NULL;
  if (!calls) return false;
  stack->calls = calls;
  stack->capacity = capacity;
  return true;
}

void vv_call_stack_write_begins(vv_call_stack *stack) {
  for (; stack->written < stack->depth; stack->written++) {
    const vv_call *call = &stack->calls[stack->written];
    vv_arg time = vv_arg_of(VV_ARG_TIME, 0, call->start);
    vv_emit(VV_SLICE_BEGIN, call->name, &time, 1);
  }
}
