// The hot path: what -finstrument-functions calls at the start and the end of every function.
#include "probes/native/hooks.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "probes/native/pages.h"
#include "sdk/process.h"

enum {
  MAX_LEVELS = 4,
  // A ring buffer overwrites the cost, so each thread repeats it after this many calls.
  CALLS_BETWEEN_COSTS = 65536,
  REHEARSAL_ROUNDS = 4,
  CALLS_IN_ROUND = 32,
};

// A signal may interrupt a hook. The handler's calls then go to the next level.
typedef struct level {
  uintptr_t busy_at;  // the stack pointer of the hook that is using it, or 0
  uint32_t epoch;
  uint32_t calls_until_cost;
  struct level *inner;
  vv_frames stack;
} level;

static VV_THREAD_LOCAL level *this_thread;
static pthread_key_t exit_key;
static _Atomic uint32_t epoch_with_cost;

VV_HOOK void __cyg_profile_func_enter(void *function, void *caller);  // NOLINT(bugprone-reserved-*)
VV_HOOK void __cyg_profile_func_exit(void *function, void *caller);   // NOLINT(bugprone-reserved-*)

VV_INLINE void set_busy(level *self, uintptr_t sp) {
  atomic_signal_fence(memory_order_seq_cst);
  self->busy_at = sp;
  atomic_signal_fence(memory_order_seq_cst);
}

static level *add_level(level **link) {
  int saved_errno = errno;
  level *added = vv_native_map(sizeof *added), *present = NULL;
  // A signal handler may have got there first.
  if (added && !__atomic_compare_exchange_n(link, &present, added, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED)) {
    munmap(added, sizeof *added);
  }
  if (link == &this_thread) pthread_setspecific(exit_key, this_thread);
  errno = saved_errno;
  return *link;
}

// The first level that is free, marked busy; or NULL.
static VV_NOINLINE level *claim_slowly(uint32_t epoch, uintptr_t sp) {
  level **link = &this_thread;
  for (int depth = 0; depth < MAX_LEVELS; depth++) {
    level *self = *link ? *link : add_level(link);
    if (!self) break;
    link = &self->inner;
    if (self->busy_at) continue;
    set_busy(self, sp);
    if (self->epoch != epoch) {
      vv_frames_reset(&self->stack, vv_native.limits);
      self->epoch = epoch;
      bool is_first = atomic_exchange(&epoch_with_cost, epoch) != epoch;
      self->calls_until_cost = is_first ? 1 : CALLS_BETWEEN_COSTS;
    }
    return self;
  }
  return NULL;
}

VV_INLINE level *claim(uint32_t epoch, uintptr_t sp) {
  level *self = this_thread;
  if (VV_UNLIKELY(!self || self->busy_at || self->epoch != epoch)) return claim_slowly(epoch, sp);
  set_busy(self, sp);
  return self;
}

static VV_NOINLINE void rehearse_call(void *function) {
  __cyg_profile_func_enter(function, __builtin_return_address(0));
  __cyg_profile_func_exit(function, __builtin_return_address(0));
  __asm__ volatile("");
}

// The quickest is the one that was least disturbed.
static VV_NOINLINE uint64_t quickest_round(void *function) {
  uint64_t quickest = UINT64_MAX;
  __cyg_profile_func_enter(function, __builtin_return_address(0));
  for (int round = 0; round < REHEARSAL_ROUNDS; round++) {
    uint64_t start = vv_now();
    for (int call = 0; call < CALLS_IN_ROUND; call++) rehearse_call(function);
    uint64_t elapsed = vv_now() - start;
    quickest = VV_MIN(quickest, elapsed);
  }
  return quickest;
}

// It rehearses on the next level, under a minimum duration that nothing reaches, so the hooks do
// all their work but the last few stores.
static VV_NOINLINE void write_cost(level *self, void *function) {
  self->calls_until_cost = CALLS_BETWEEN_COSTS;
  level *stage = claim_slowly(self->epoch, self->busy_at), *outermost = this_thread;
  if (!stage) return;
  sigset_t all, blocked;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &blocked);
  vv_frames_reset(&stage->stack, (vv_call_limits){UINT64_MAX, UINT32_MAX});
  stage->calls_until_cost = CALLS_BETWEEN_COSTS;
  stage->busy_at = 0;
  this_thread = stage;
  uint64_t quickest = quickest_round(function);
  this_thread = outermost;
  vv_frames_reset(&stage->stack, vv_native.limits);
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  vv_counter(vv_native.cost_counter, (int64_t)(quickest / CALLS_IN_ROUND));
}

static VV_NOINLINE void enter(uintptr_t function, uintptr_t caller, uintptr_t site, uintptr_t sp,
                              uint32_t epoch) {
  const vv_hook_call call = {function, caller, site, sp};
  vv_function found = vv_function_at(function);
  level *self = claim(epoch, sp);
  if (VV_UNLIKELY(!self)) return;
  if (found.name && VV_UNLIKELY(!--self->calls_until_cost)) write_cost(self, (void *)function);
  vv_frames_enter(&self->stack, call, found);
  set_busy(self, 0);
}

static VV_NOINLINE void leave(uintptr_t function, uintptr_t caller, uintptr_t site, uintptr_t sp,
                              uint32_t epoch) {
  level *self = claim(epoch, sp);
  if (VV_UNLIKELY(!self)) return;
  vv_frames_leave(&self->stack, (vv_hook_call){function, caller, site, sp});
  set_busy(self, 0);
}

// While nothing records, a hook is a load and a return.
#define FORWARD_TO(work)                                                               \
  uint32_t epoch = atomic_load_explicit(&vv_native.epoch, memory_order_acquire);       \
  if (!epoch) return;                                                                  \
  work((uintptr_t)function, (uintptr_t)caller, (uintptr_t)__builtin_return_address(0), \
       (uintptr_t)__builtin_dwarf_cfa(), epoch)

// NOLINTBEGIN(bugprone-reserved-identifier)
VV_NOINLINE void __cyg_profile_func_enter(void *function, void *caller) { FORWARD_TO(enter); }

VV_NOINLINE void __cyg_profile_func_exit(void *function, void *caller) { FORWARD_TO(leave); }
// NOLINTEND(bugprone-reserved-identifier)

// A jump out of a signal handler also abandons the hook that the signal interrupted.
static void land(level *self, uintptr_t sp, vv_landing landing) {
  if (!self) return;
  bool is_left = self->busy_at < sp;
  land(self->inner, is_left ? UINTPTR_MAX - 1 : sp, landing);
  if (!is_left) return;
  set_busy(self, sp);
  if (self->epoch && self->epoch == vv_native.epoch) vv_frames_land(&self->stack, sp, landing);
  set_busy(self, 0);
}

void vv_hooks_land(uintptr_t sp, vv_landing landing) { land(this_thread, sp, landing); }

static void end_levels(level *self) {
  if (!self) return;
  end_levels(self->inner);
  set_busy(self, 1);
  if (self->epoch && self->epoch == vv_native.epoch) vv_frames_end_all(&self->stack);
  set_busy(self, 0);
}

void vv_hooks_end_all(void) { end_levels(this_thread); }

static void on_thread_exit(void *outermost) {
  end_levels(outermost);
  this_thread = NULL;
  atomic_signal_fence(memory_order_seq_cst);
  for (level *self = outermost, *inner; self; self = inner) {
    inner = self->inner;
    munmap(self, sizeof *self);
  }
}

void vv_hooks_init(void) { pthread_key_create(&exit_key, on_thread_exit); }
