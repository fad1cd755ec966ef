// Connects to JVMTI, and knows each Java thread's name and tid.
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/jvm/jvmti_probe.h"

static jvmtiEnv *tools;
static jobject main_thread;
static jclass virtual_thread_class;

int vv_jvm_tid(jthread thread) {
  void *tid = NULL;
  (*tools)->GetThreadLocalStorage(tools, thread, &tid);
  return (int)(intptr_t)tid;
}

bool vv_jvm_is_main(JNIEnv *env, jthread thread) {
  return (*env)->IsSameObject(env, thread, main_thread);
}

bool vv_jvm_is_virtual(JNIEnv *env, jthread thread) {
  return virtual_thread_class && (*env)->IsInstanceOf(env, thread, virtual_thread_class);
}

static void JNICALL remember_tid(jvmtiEnv *jvmti, VV_UNUSED JNIEnv *env, jthread thread) {
  (*jvmti)->SetThreadLocalStorage(jvmti, thread, (void *)(intptr_t)syscall(SYS_gettid));
}

// The kernel keeps 15 bytes of a name, and calls the main thread "java".
void vv_jvm_describe_thread(JNIEnv *env) {
  jthread thread;
  jvmtiThreadInfo about;
  if (!tools || (*tools)->GetCurrentThread(tools, &thread) || vv_jvm_is_virtual(env, thread) ||
      (*tools)->GetThreadInfo(tools, thread, &about)) {
    return;
  }
  remember_tid(tools, env, thread);
  vv_jvm_make_utf8(about.name);
  if (*about.name) vv_set_thread_name(about.name);
  vv_jvm_free(tools, about.name);
  if (vv_jvm_is_main(env, thread)) vv_mark_main_thread();
}

// HotSpot grants these at any time and without slowing compiled code.
static bool listen(jvmtiEnv *jvmti) {
  const jvmtiCapabilities needs = {.can_generate_monitor_events = 1,
                                   .can_get_monitor_info = 1,
                                   .can_get_bytecodes = 1,
                                   .can_get_line_numbers = 1,
                                   .can_get_source_file_name = 1};
  const jvmtiEventCallbacks callbacks = {.ThreadStart = remember_tid,
                                         .MonitorContendedEnter = vv_jvm_on_blocked,
                                         .MonitorContendedEntered = vv_jvm_on_unblocked};
  const jvmtiEvent events[] = {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
                               JVMTI_EVENT_MONITOR_CONTENDED_ENTER};
  bool failed = (*jvmti)->AddCapabilities(jvmti, &needs) ||
                (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
  for (size_t i = 0; i < VV_LENGTH(events) && !failed; i++) {
    failed = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
  }
  return !failed;
}

void vv_jvm_watch_threads(JNIEnv *env, jobject main, jclass virtual_class) {
  JavaVM *vm;
  main_thread = (*env)->NewGlobalRef(env, main);
  virtual_thread_class = (*env)->NewGlobalRef(env, virtual_class);
  (*env)->GetJavaVM(env, &vm);
  if ((*vm)->GetEnv(vm, (void **)&tools, JVMTI_VERSION_1_2) != JNI_OK || !listen(tools)) {
    fputs("vivace: warning: this JVM does not report monitor contention\n", stderr);
  }
}
