// The hot path: the begins and ends of instrumented methods.
#include <pthread.h>
#include <stdatomic.h>

#include "probes/jvm/runtime.h"

// A ring buffer overwrites the cost, so each thread repeats it after this many calls.
#define CALLS_BETWEEN_COSTS 65536

static _Thread_local vv_jvm_thread this_thread;
static pthread_key_t cleanup_key;
static atomic_bool cost_is_due;
static _Atomic int64_t cost_ns;

static void forget_thread(void *thread) {
  vv_call_stack_free(&((vv_jvm_thread *)thread)->stack);
  ((vv_jvm_thread *)thread)->attached = false;
}

__attribute__((constructor)) static void create_key(void) {
  pthread_key_create(&cleanup_key, forget_thread);
}

static VV_NOINLINE void attach(JNIEnv *env, vv_jvm_thread *thread) {
  thread->attached = true;
  thread->stack.limits = vv_jvm_limits;
  pthread_setspecific(cleanup_key, thread);
  vv_jvm_describe_thread(env);
}

VV_INLINE vv_jvm_thread *find_thread(void) {
  vv_jvm_thread *thread = &this_thread;
  __asm__("" : "+r"(thread));  // or the compiler repeats the lookup, a call, at each use
  return thread;
}

vv_jvm_thread *vv_jvm_this_thread(JNIEnv *env) {
  vv_jvm_thread *thread = find_thread();
  if (VV_UNLIKELY(!thread->attached)) attach(env, thread);
  return thread;
}

void vv_jvm_announce_cost(void) { cost_is_due = true; }

static VV_NOINLINE void write_cost(void) {
  if (!cost_ns) return;
  cost_is_due = false;
  vv_counter(vv_counter_register(&vv_jvm_categories[VV_JVM_METHOD], "vivace.probe_cost_ns", "ns"),
             cost_ns);
}

VV_INLINE jint begin(vv_jvm_thread *thread, jint name) {
  jint token = vv_jvm_next_token(thread);
  if (VV_UNLIKELY(thread->calls % CALLS_BETWEEN_COSTS == 0 ||
                  atomic_load_explicit(&cost_is_due, memory_order_relaxed))) {
    write_cost();
  }
  return vv_call_begin(&thread->stack, (vv_name)name, (uint64_t)token) ? token : 0;
}

VV_NATIVE(jint, begin)(JNIEnv *env, VV_UNUSED jclass native, jint name) {
  vv_jvm_thread *thread = vv_jvm_this_thread(env);
  return vv_call_stack_is_full(&thread->stack) ? 0 : begin(thread, name);
}

// The analyses need a wait at whatever depth it happens.
VV_NATIVE(jint, beginWait)(JNIEnv *env, VV_UNUSED jclass native, jint name) {
  return begin(vv_jvm_this_thread(env), name);
}

VV_NATIVE(void, end)(VV_UNUSED JNIEnv *env, VV_UNUSED jclass native, jint token) {
  vv_call_end(&find_thread()->stack, (uint64_t)token);
}

// Under a minimum duration that nothing reaches, probes do all their work but the last few stores.
VV_NATIVE(void, startRehearsal)(JNIEnv *env, VV_UNUSED jclass native) {
  vv_jvm_this_thread(env)->stack.limits.min_duration_ns = UINT64_MAX;
}

VV_NATIVE(void, setProbeCost)(JNIEnv *env, VV_UNUSED jclass native, jlong ns) {
  vv_jvm_this_thread(env)->stack.limits = vv_jvm_limits;
  cost_ns = ns;
}
