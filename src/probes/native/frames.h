// A thread's copy of its stack of instrumented functions, kept true through jumps and exceptions.
//
// longjmp calls no exit hooks, nor does an exception in clang's code. jumps.c reports most of both
// as they happen, and the rest show at the next hook, as frames that the real stack has lost.
// Stacks grow down, and a frame's place is the stack pointer with which it called the entry hook.
#pragma once

#include "probes/calls/call_stack.h"
#include "probes/native/functions.h"

enum {
  VV_MAX_FRAMES = 1 << 18,
  VV_NEAR_FRAME = 2048,  // one that is farther may be on a stack that has been freed
};

// One call of a hook.
typedef struct {
  uintptr_t function;
  uintptr_t caller;  // the return address of the function, or of the one it is inlined into
  uintptr_t site;    // that of the hook
  uintptr_t sp;
} vv_hook_call;

typedef struct {
  vv_hook_call entry;  // an inlined one has the `sp` of its host
  // An exception was caught then in its host, and it may have been inside the try block. If its
  // exit hook never comes, that was its end.
  uint64_t doubted_at;
  bool is_traced, is_inlined, is_from_clang;
} vv_frame;

typedef struct {
  vv_frame *top;
  vv_call_stack traced;
  size_t too_deep;  // calls past the last frame
  uintptr_t signal_stack;
  size_t signal_stack_size;
  vv_frame frames[VV_MAX_FRAMES];  // the first stands for what called them all
  vv_call calls[VV_MAX_FRAMES];    // for `traced`, which must never grow by malloc
} vv_frames;

// Leaves it empty, and writes nothing.
void vv_frames_reset(vv_frames *stack, vv_call_limits limits);

// Ends the frames that a new call shows to be gone. True if it is inlined into the top one's host.
bool vv_frames_make_way(vv_frames *stack, const vv_hook_call *entry, vv_function function);

// Ends the frame that the exit belongs to, if there is one, and all inside it.
void vv_frames_leave_slowly(vv_frames *stack, const vv_hook_call *exit);

typedef enum { VV_JUMPED, VV_CAUGHT } vv_landing;

// Execution goes on in the function whose stack pointer this is.
void vv_frames_land(vv_frames *stack, uintptr_t sp, vv_landing landing);

void vv_frames_end_all(vv_frames *stack);

// On x86, a function's return address lies just below the stack pointer of its caller.
VV_INLINE bool vv_is_called_by(const vv_frame *frame, const vv_hook_call *entry) {
  return frame->entry.sp - entry->sp - 1 < VV_NEAR_FRAME &&
         ((const uintptr_t *)frame->entry.sp)[-1] == entry->caller;
}

VV_INLINE void vv_frames_enter(vv_frames *stack, vv_hook_call entry, vv_function function) {
  bool is_inlined = false;
  if (VV_UNLIKELY(!vv_is_called_by(stack->top, &entry))) {
    const vv_hook_call copy = entry;
    is_inlined = vv_frames_make_way(stack, &copy, function);
    if (is_inlined) entry.sp = stack->top->entry.sp;
  }
  if (VV_UNLIKELY(stack->top == &stack->frames[VV_MAX_FRAMES - 1])) {
    stack->too_deep++;
    return;
  }
  bool is_traced = function.name && !vv_call_stack_is_full(&stack->traced);
  stack->top[1] = (vv_frame){entry, 0, is_traced, is_inlined, function.is_from_clang};
  stack->top++;
  if (is_traced) vv_call_begin(&stack->traced, function.name, 0);
}

// A function may give up its frame and then jump to the exit hook, which then has the stack pointer
// of that function's caller.
VV_INLINE bool vv_is_exit_of(const vv_frame *frame, const vv_hook_call *exit) {
  return frame->entry.function == exit->function &&
         (exit->sp <= frame->entry.sp ||
          (exit->site == exit->caller && exit->sp <= frame[-1].entry.sp));
}

VV_INLINE void vv_frames_pop(vv_frames *stack) {
  const vv_frame *frame = stack->top--;
  if (frame->is_traced) vv_call_pop(&stack->traced);
}

VV_INLINE void vv_frames_leave(vv_frames *stack, vv_hook_call exit) {
  if (VV_LIKELY(vv_is_exit_of(stack->top, &exit) && !stack->too_deep)) return vv_frames_pop(stack);
  const vv_hook_call copy = exit;
  vv_frames_leave_slowly(stack, &copy);
}
