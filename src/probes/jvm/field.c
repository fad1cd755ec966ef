// The native half of the package vivace.field.
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "probes/jvm/borrow.h"
#include "vivace/field_recorder.h"
#include "wire/field_protocol.h"

#define FIELD_NATIVE(type, name, ...)                                           \
  JNIEXPORT type JNICALL Java_vivace_field_Native_##name(VV_UNUSED JNIEnv *env, \
                                                         VV_UNUSED jclass native, ##__VA_ARGS__)

enum { SLOW_FRAMES, HANGS, TIMEOUTS };  // as in vivace.field.Native

typedef struct {
  vv_detector *detector;
  bool has_reply;
  vv_field_reply reply;
} java_detector;

static pthread_mutex_t replies = PTHREAD_MUTEX_INITIALIZER;

static jbyteArray encode_reply(JNIEnv *env, vv_field_reply reply) {
  jsize size = (jsize)strlen(reply.text);
  jbyteArray bytes = (*env)->NewByteArray(env, 1 + size);
  if (!bytes) return NULL;
  (*env)->SetByteArrayRegion(env, bytes, 0, 1, &(jbyte){(jbyte)reply.decision});
  (*env)->SetByteArrayRegion(env, bytes, 1, size, (jbyte *)reply.text);
  return bytes;
}

FIELD_NATIVE(jlong, now) { return (jlong)vv_now(); }

FIELD_NATIVE(jbyteArray, start, jbyteArray bytes) {
  BORROW(all, env, bytes);
  const char *texts = all.text;
  if (!texts) return NULL;
  void *library = dlopen(next_text(&texts), RTLD_NOW);
  __typeof__(vv_field_start) *start = library ? dlsym(library, "vv_field_start") : NULL;
  __typeof__(vv_field_own_socket) *socket = start ? dlsym(library, "vv_field_own_socket") : NULL;
  vv_error error;
  if (socket ? start(&(vv_field_options){.policy = texts}, &error)
             : vv_fail(&error, "%s", dlerror())) {
    vv_field_set_socket(socket());
    return NULL;
  }
  return encode_reply(env, vv_field_reply_of(VV_FIELD_UNAVAILABLE, "%s", error.message));
}

FIELD_NATIVE(void, setContext, jbyteArray bytes) {
  BORROW(all, env, bytes);
  const char *texts = all.text, *values[6];
  if (!texts) return;
  for (size_t i = 0; i < VV_LENGTH(values); i++) values[i] = next_text(&texts);
  vv_field_set_context(
      &(vv_field_context){values[0], values[1], values[2], values[3], values[4], values[5]});
}

FIELD_NATIVE(void, log, jbyteArray bytes, jchar level) {
  BORROW(all, env, bytes);
  const char *texts = all.text;
  if (!texts) return;
  const char *tag = next_text(&texts);
  vv_field_log(tag, (char)level, texts);
}

FIELD_NATIVE(jbyteArray, submit, jbyteArray bytes) {
  BORROW(all, env, bytes);
  const char *texts = all.text;
  if (!texts) return NULL;
  const char *preset = next_text(&texts), *trigger = next_text(&texts);
  return encode_reply(env, vv_field_submit(&(vv_field_request){preset, trigger, .reason = texts}));
}

static void keep_reply(const vv_field_reply *reply, void *context) {
  java_detector *self = context;
  pthread_mutex_lock(&replies);
  self->reply = *reply;
  self->has_reply = true;
  pthread_mutex_unlock(&replies);
}

FIELD_NATIVE(jlong, detect, jint kind, jbyteArray bytes, jint limit) {
  BORROW(all, env, bytes);
  const char *texts = all.text;
  java_detector *self = texts ? calloc(1, sizeof *self) : NULL;
  if (!self) return 0;
  const char *preset = next_text(&texts);
  const vv_detector_options options = {preset, texts, keep_reply, self};
  if (kind == SLOW_FRAMES) self->detector = vv_detect_slow_frames(&options, (uint32_t)limit);
  if (kind == HANGS) self->detector = vv_detect_hangs(&options);
  if (kind == TIMEOUTS) self->detector = vv_detect_timeouts(&options, (uint32_t)limit);
  return (jlong)(intptr_t)self;
}

static java_detector *from_handle(jlong handle) { return (java_detector *)(intptr_t)handle; }

FIELD_NATIVE(void, frame, jlong handle, jlong start, jlong duration, jlong expected) {
  vv_detector_frame(from_handle(handle)->detector,
                    (vv_jank_frame){VV_MAX(start, 0), VV_MAX(duration, 0), VV_MAX(expected, 0)});
}

FIELD_NATIVE(jlong, begin, jlong handle) {
  return (jlong)vv_detector_begin(from_handle(handle)->detector);
}

FIELD_NATIVE(void, end, jlong handle, jlong token) {
  vv_detector_end(from_handle(handle)->detector, (uint64_t)token);
}

FIELD_NATIVE(jbyteArray, lastReply, jlong handle) {
  pthread_mutex_lock(&replies);
  const java_detector now = *from_handle(handle);
  pthread_mutex_unlock(&replies);
  return now.has_reply ? encode_reply(env, now.reply) : NULL;
}

FIELD_NATIVE(void, free, jlong handle) {
  vv_detector_free(from_handle(handle)->detector);
  free(from_handle(handle));
}
