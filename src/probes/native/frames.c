#include "probes/native/frames.h"

#include <signal.h>

enum {
  // A call this far above every frame is on another stack.
  OTHER_STACK_DISTANCE = 64 << 10,
  SHORT_SEARCH = 256,
};

// Pointer authentication signs return addresses in the bits above these.
static const uint64_t ADDRESS_BITS = (1ull << 48) - 1;

void vv_frames_reset(vv_frames *stack, vv_call_limits limits) {
  stack->top = stack->frames;
  stack->top->entry.sp = UINTPTR_MAX;
  stack->too_deep = 0;
  stack->traced =
      (vv_call_stack){.calls = stack->calls, .capacity = VV_MAX_FRAMES, .limits = limits};
}

// Readers sort events by time, so an end that is written late still closes the right slice.
static void end_in_the_past(vv_call_stack *traced, uint64_t time) {
  const vv_call *call = &traced->calls[traced->depth - 1];
  if (traced->depth > traced->written && time - call->start < traced->limits.min_duration_ns) {
    traced->depth--;
    return;
  }
  vv_call_stack_write_begins(traced);
  traced->written = --traced->depth;
  vv_arg when = vv_arg_of(VV_ARG_TIME, 0, time);
  vv_emit(VV_SLICE_END, call->name, &when, 1);
}

// For frames whose exit hook will never come.
static void end_above(vv_frames *stack, const vv_frame *kept) {
  for (; stack->top > kept; stack->too_deep = 0) {
    if (stack->top->is_traced && stack->top->doubted_at) {
      end_in_the_past(&stack->traced, stack->top->doubted_at);
      stack->top--;
    } else {
      vv_frames_pop(stack);
    }
  }
}

void vv_frames_end_all(vv_frames *stack) { end_above(stack, stack->frames); }

static vv_frame *host_of(vv_frame *frame) {
  while (frame->is_inlined) frame--;
  return frame;
}

static void doubt_inlined(vv_frames *stack) {
  uint64_t now = stack->top->is_inlined ? vv_now() : 0;
  for (vv_frame *frame = stack->top; frame->is_inlined && !frame->doubted_at; frame--) {
    if (frame->is_from_clang) frame->doubted_at = now;
  }
}

static bool is_on_signal_stack(const vv_frames *stack, uintptr_t sp) {
  return sp - stack->signal_stack < stack->signal_stack_size;
}

// Whether the frame would have to be gone for code to run at `sp`.
static bool is_below(const vv_frames *stack, const vv_frame *frame, uintptr_t sp) {
  bool is_in_handler = is_on_signal_stack(stack, frame->entry.sp);
  return is_in_handler == is_on_signal_stack(stack, sp) ? frame->entry.sp < sp : is_in_handler;
}

void vv_frames_land(vv_frames *stack, uintptr_t sp, vv_landing landing) {
  vv_frame *kept = stack->top;
  while (kept > stack->frames && is_below(stack, kept, sp)) kept--;
  // What calls setjmp is never inlined.
  if (landing == VV_JUMPED && kept->entry.sp == sp) kept = host_of(kept);
  end_above(stack, kept);
  if (landing == VV_CAUGHT) doubt_inlined(stack);
}

static bool holds(uintptr_t from, uintptr_t to, uintptr_t address) {
  for (; from < to; from += sizeof address) {
    if (!((*(const uintptr_t *)from ^ address) & ADDRESS_BITS)) return true;
  }
  return false;
}

static bool is_on_another_stack(vv_frames *stack, uintptr_t sp) {
  stack_t signals;
  if (!sigaltstack(NULL, &signals) && signals.ss_flags & SS_ONSTACK) {
    stack->signal_stack = (uintptr_t)signals.ss_sp;
    stack->signal_stack_size = signals.ss_size;
    return !is_on_signal_stack(stack, stack->top->entry.sp);
  }
  uintptr_t outermost = stack->frames[1].entry.sp;
  return sp > outermost && sp - outermost > OTHER_STACK_DISTANCE;
}

// One host cannot be twice in the same place of its code, so an entry that is seen again has ended.
static vv_frame *earlier_entry(vv_frame *top, const vv_hook_call *entry) {
  for (vv_frame *frame = top; frame->entry.sp == entry->sp || frame->doubted_at; frame--) {
    if (frame->entry.site == entry->site) return frame;
    if (!frame->is_inlined) break;
  }
  return NULL;
}

// Code with no hooks may have called from where the top frame was, and so replaced its return
// address.
static bool is_overwritten(vv_frame *top, uintptr_t sp) {
  const vv_frame *host = host_of(top);
  uintptr_t end = host[-1].entry.sp;
  bool is_near = end > host->entry.sp && end - sp < VV_NEAR_FRAME;
  return is_near && !holds(host->entry.sp, end, host->entry.caller);
}

typedef enum { CALLED, INLINED, UNRELATED } relation;

// A function that was called from within the top frame has its return address below that frame.
static relation relate(vv_frames *stack, const vv_hook_call *entry, vv_function function) {
  vv_frame *top = stack->top;
  if (top == stack->frames) return CALLED;
  if (entry->sp > top->entry.sp) return is_on_another_stack(stack, entry->sp) ? CALLED : UNRELATED;
  if (is_below(stack, top, entry->sp)) return UNRELATED;
  bool has_own_code = entry->site - entry->function < function.size;
  bool has_same_caller = entry->caller == top->entry.caller;
  // A host's array of variable size may lie between, and be large.
  uintptr_t end = has_same_caller && !has_own_code ? VV_MIN(top->entry.sp, entry->sp + SHORT_SEARCH)
                                                   : top->entry.sp;
  if (holds(entry->sp, end, entry->caller))
    return is_overwritten(top, entry->sp) ? UNRELATED : CALLED;
  bool is_another_host = has_own_code && host_of(top)->entry.function != entry->function;
  return has_same_caller && !is_another_host ? INLINED : UNRELATED;
}

bool vv_frames_make_way(vv_frames *stack, const vv_hook_call *entry, vv_function function) {
  for (;;) {
    relation found = relate(stack, entry, function);
    if (found == CALLED) return false;
    vv_frame *gone = found == UNRELATED ? host_of(stack->top) : earlier_entry(stack->top, entry);
    if (!gone) return true;
    bool was_host = !gone->is_inlined;
    end_above(stack, gone - 1);
    if (was_host) doubt_inlined(stack);
  }
}

// A signal's stack or a coroutine's may lie above its caller's, which the quick test cannot follow.
static bool is_exit_across_stacks(const vv_frame *frame, const vv_hook_call *exit) {
  return frame->entry.function == exit->function && frame->entry.caller == exit->caller &&
         frame[-1].entry.sp < frame->entry.sp;
}

void vv_frames_leave_slowly(vv_frames *stack, const vv_hook_call *exit) {
  if (stack->too_deep) {
    stack->too_deep--;
    return;
  }
  for (vv_frame *frame = stack->top; frame > stack->frames; frame--) {
    if (!vv_is_exit_of(frame, exit) && !is_exit_across_stacks(frame, exit)) continue;
    end_above(stack, frame);
    vv_frames_pop(stack);
    return;
  }
}
