// Starts the SDK, and keeps vivace.runtime.Switches in step with its sessions.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "probes/jvm/runtime.h"
#include "vivace/session.h"

vv_category vv_jvm_categories[VV_JVM_KINDS];
vv_call_limits vv_jvm_limits;

static const struct {
  const char *name, *description;
} CATEGORIES[VV_JVM_KINDS] = {
    [VV_JVM_METHOD] = {"jvm", "Instrumented methods"},
    [VV_JVM_RESUME] = {"jvm.resume", "Kotlin suspend functions, a slice for each resume"},
    [VV_JVM_WAIT] = {"jvm.wait", "The main thread's waits, sleeps, joins and parks"},
    [VV_JVM_LOCK] = {"jvm.lock", "Monitor contention"},
    [VV_JVM_APP] = {"app", "Events written through vivace.Trace"},
};

static JavaVM *vm;
static jclass switches;
static pthread_mutex_t switches_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool following;  // false while starting, and once the process exits

static bool is_on(vv_jvm_kind kind) {
  return __atomic_load_n(&vv_jvm_categories[kind].sessions, __ATOMIC_RELAXED);
}

static void set_switch(JNIEnv *env, const char *name, bool on) {
  (*env)->SetStaticBooleanField(env, switches, (*env)->GetStaticFieldID(env, switches, name, "Z"),
                                on);
}

static void set_switches(JNIEnv *env) {
  pthread_mutex_lock(&switches_lock);
  vv_jvm_announce_cost();
  set_switch(env, "methods", is_on(VV_JVM_METHOD) || is_on(VV_JVM_RESUME));
  set_switch(env, "waits", is_on(VV_JVM_WAIT));
  set_switch(env, "events", is_on(VV_JVM_APP));
  pthread_mutex_unlock(&switches_lock);
}

static void *attach_and_set_switches(void *unused) {
  JNIEnv *env;
  JavaVMAttachArgs thread = {.version = JNI_VERSION_1_6, .name = "vivace"};
  // The JDK's header and Android's give the second parameter different types.
  if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void *)&env, &thread) == JNI_OK) {
    set_switches(env);
    (*vm)->DetachCurrentThread(vm);
  }
  return unused;
}

// Entering the JVM may wait for a collection, or for ever if it is exiting, and the SDK must not.
// A thread that stayed attached would delay HotSpot's exit by 300 ms, so each change gets its own.
static void on_categories_changed(void *unused) {
  pthread_t thread;
  if (following && !pthread_create(&thread, NULL, attach_and_set_switches, unused)) {
    pthread_detach(thread);
  }
}

static void stop_following(void) { following = false; }

static const char *optional_text(JNIEnv *env, jstring string) {
  return string ? (*env)->GetStringUTFChars(env, string, NULL) : NULL;
}

static void release_text(JNIEnv *env, jstring string, const char *text) {
  if (text) (*env)->ReleaseStringUTFChars(env, string, text);
}

VV_NATIVE(void, setLimits)(JNIEnv *env, VV_UNUSED jclass native, jstring duration, jstring depth) {
  const char *duration_text = optional_text(env, duration), *depth_text = optional_text(env, depth);
  vv_error error;
  if (!vv_call_limits_read(&vv_jvm_limits, duration_text, depth_text, &error)) {
    fprintf(stderr, "vivace: warning: ignoring the %s\n", error.message);
  }
  release_text(env, duration, duration_text);
  release_text(env, depth, depth_text);
}

VV_NATIVE(void, start)
(JNIEnv *env, VV_UNUSED jclass native, jclass switches_class, jstring process, jobject main,
 jclass virtual_class) {
  (*env)->GetJavaVM(env, &vm);
  // This reference also keeps the library loaded, which its threads and callbacks need.
  switches = (*env)->NewGlobalRef(env, switches_class);
  for (size_t i = 0; i < VV_JVM_KINDS; i++) {
    vv_category_register(&vv_jvm_categories[i], CATEGORIES[i].name, CATEGORIES[i].description,
                         NULL);
  }
  vv_options options = {.process_name = optional_text(env, process)};
  vv_init(&options);
  release_text(env, process, options.process_name);
  vv_jvm_watch_threads(env, main, virtual_class);

  atexit(stop_following);  // registered after the SDK's handler, so it runs before
  vv_observe_categories(on_categories_changed, NULL);
  following = true;
  set_switches(env);
}
