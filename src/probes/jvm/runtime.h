// The native half of vivace-runtime.jar. Its Java half is vivace.runtime.Native.
#pragma once

#include <jni.h>

#include "probes/calls/call_stack.h"

#define VV_NATIVE(type, name) JNIEXPORT type JNICALL Java_vivace_runtime_Native_##name
#define VV_UNUSED __attribute__((unused))

// The first three are the kinds of vivace.runtime.Backend.
typedef enum {
  VV_JVM_METHOD,
  VV_JVM_RESUME,
  VV_JVM_WAIT,
  VV_JVM_LOCK,
  VV_JVM_APP,
  VV_JVM_KINDS
} vv_jvm_kind;

// start.c

extern vv_category vv_jvm_categories[VV_JVM_KINDS];
extern vv_call_limits vv_jvm_limits;

// calls.c

typedef struct {
  vv_call_stack stack;
  uint32_t calls;
  bool attached;
} vv_jvm_thread;

// The calling thread's state. The first call also tells the trace who the thread is.
vv_jvm_thread *vv_jvm_this_thread(JNIEnv *env);

// Never 0, which Java takes for no slice.
VV_INLINE jint vv_jvm_next_token(vv_jvm_thread *thread) {
  return (jint)(++thread->calls | 0x80000000);
}

// Has the next probe write the probe cost, which each new session needs.
void vv_jvm_announce_cost(void);

// events.c

// Turns the JVM's modified UTF-8 into the real thing, in place.
void vv_jvm_make_utf8(char *text);

// threads.c and contention.c, which need JVMTI. Android has none for apps, and needs none: its main
// thread's tid is the pid, and ART reports contention itself.

#ifdef __ANDROID__
#define vv_jvm_watch_threads(env, main, virtual_class) ((void)(main), (void)(virtual_class))
#define vv_jvm_describe_thread(env) ((void)(env))
#else
// `main` and `virtual_class` may be null.
void vv_jvm_watch_threads(JNIEnv *env, jobject main, jclass virtual_class);
void vv_jvm_describe_thread(JNIEnv *env);
#endif
