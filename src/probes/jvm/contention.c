// Writes a slice, in ART's wording, while a thread is blocked on a monitor.
#include <stdatomic.h>
#include <string.h>

#include "probes/jvm/jvmti_probe.h"

enum { MAX_FRAMES = 64, ACC_SYNCHRONIZED = 0x20, MONITORENTER = 0xc2, MONITOREXIT = 0xc3 };

// Asking for a monitor's owner stops every thread. For threads other than the main one, the probe
// rests this many times as long as it last worked.
enum { REST_FACTOR = 20, MAX_REST_NS = 20000000 };

static _Thread_local bool blocked;
static _Atomic uint64_t rest_until;

static bool is_jdk_code(jvmtiEnv *jvmti, jmethodID method) {
  jclass owner;
  jobject loader = NULL;
  if (!(*jvmti)->GetMethodDeclaringClass(jvmti, method, &owner)) {
    (*jvmti)->GetClassLoader(jvmti, owner, &loader);
  }
  return !loader;
}

static bool takes_a_monitor(jvmtiEnv *jvmti, jmethodID method) {
  jint modifiers = 0, size = 0;
  unsigned char *code = NULL;
  (*jvmti)->GetMethodModifiers(jvmti, method, &modifiers);
  if (modifiers & ACC_SYNCHRONIZED) return true;
  (*jvmti)->GetBytecodes(jvmti, method, &size, &code);
  bool found =
      code && memchr(code, MONITORENTER, (size_t)size) && memchr(code, MONITOREXIT, (size_t)size);
  vv_jvm_free(jvmti, code);
  return found;
}

// Only an agent that is loaded with the JVM may ask which frame holds a monitor. So this is the
// innermost frame that takes one, in the app if there is such a frame there.
static jvmtiFrameInfo likely_holder(jvmtiEnv *jvmti, jthread owner) {
  jvmtiFrameInfo frames[MAX_FRAMES], found = {0};
  jint count = 0;
  (*jvmti)->GetStackTrace(jvmti, owner, 0, MAX_FRAMES, frames, &count);
  for (jint i = 0; i < count; i++) {
    if (!takes_a_monitor(jvmti, frames[i].method)) continue;
    if (!is_jdk_code(jvmti, frames[i].method)) return frames[i];
    if (!found.method) found = frames[i];
  }
  return found.method || !count ? found : frames[0];
}

static void add_owner(vv_jvm_label *label, jvmtiEnv *jvmti, jthread owner) {
  jvmtiThreadInfo about = {0};
  if (owner) (*jvmti)->GetThreadInfo(jvmti, owner, &about);
  // Readers take the first parentheses for the tid's.
  for (char *at = about.name; at && (at = strpbrk(at, "()"));) *at = *at == '(' ? '[' : ']';
  vv_jvm_label_add(label, "monitor contention with owner %s (%d) at ",
                   about.name ? about.name : "unknown", owner ? vv_jvm_tid(owner) : 0);
  vv_jvm_label_add_frame(label, jvmti, owner ? likely_holder(jvmti, owner) : (jvmtiFrameInfo){0});
  vv_jvm_free(jvmti, about.name);
}

// A null monitor is not asked for its owner.
static void describe(vv_jvm_label *label, jvmtiEnv *jvmti, jobject monitor, jvmtiFrameInfo frame) {
  jvmtiMonitorUsage usage = {0};
  if (monitor) (*jvmti)->GetObjectMonitorUsage(jvmti, monitor, &usage);
  add_owner(label, jvmti, usage.owner);
  // HotSpot's count includes this thread, and ART's does not.
  vv_jvm_label_add(label, " waiters=%d blocking from ", VV_MAX(usage.waiter_count - 1, 0));
  vv_jvm_label_add_frame(label, jvmti, frame);
  vv_jvm_free(jvmti, usage.waiters);
  vv_jvm_free(jvmti, usage.notify_waiters);
}

void JNICALL vv_jvm_on_blocked(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jobject monitor) {
  const vv_category *category = &vv_jvm_categories[VV_JVM_LOCK];
  if (!__atomic_load_n(&category->sessions, __ATOMIC_RELAXED) || vv_jvm_is_virtual(env, thread))
    return;
  // A thread with no frame is only being started or ended by the JVM.
  jvmtiFrameInfo frame;
  if ((*jvmti)->GetFrameLocation(jvmti, NULL, 0, &frame.method, &frame.location) ||
      (*env)->PushLocalFrame(env, 4 * MAX_FRAMES)) {
    return;
  }
  vv_jvm_this_thread(env);
  uint64_t start = vv_now(), rest = rest_until;
  bool takes_turn = start >= rest && atomic_compare_exchange_strong(&rest_until, &rest, UINT64_MAX);
  vv_jvm_label label;
  label.size = 0;
  describe(&label, jvmti, takes_turn || vv_jvm_is_main(env, thread) ? monitor : NULL, frame);
  vv_jvm_make_utf8(label.text);
  (*env)->PopLocalFrame(env, NULL);
  if (takes_turn) rest_until = start + VV_MIN((vv_now() - start) * REST_FACTOR, MAX_REST_NS);

  vv_arg args[] = {vv_arg_text(VV_ARG_NAME, 0, label.text), vv_arg_of(VV_ARG_TIME, 0, start)};
  vv_emit(VV_SLICE_BEGIN, vv_name_register(category, "monitor contention"), args, VV_LENGTH(args));
  blocked = true;
}

void JNICALL vv_jvm_on_unblocked(VV_UNUSED jvmtiEnv *jvmti, VV_UNUSED JNIEnv *env,
                                 VV_UNUSED jthread thread, VV_UNUSED jobject monitor) {
  if (blocked) vv_end(vv_jvm_categories[VV_JVM_LOCK].name);
  blocked = false;
}
