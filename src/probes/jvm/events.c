// The calls that carry text: registering a method's name, and the events of vivace.Trace.
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "probes/jvm/borrow.h"
#include "vivace/session.h"

enum { USUAL_EVENT_SIZE = 1024 };
enum { MAX_FIELDS = 64 };  // as in vivace.runtime.Fields, whose types index FIELD_KINDS

static const vv_arg_kind FIELD_KINDS[] = {VV_ARG_INT,    VV_ARG_REAL, VV_ARG_BOOL,
                                          VV_ARG_STRING, VV_ARG_FLOW, VV_ARG_FLOW_END};

static vv_arg read_field(const char **at) {
  vv_arg_kind kind = FIELD_KINDS[(uint8_t)**at];
  uint64_t number = vv_load64(*at + 1);
  *at += 1 + sizeof number;
  const char *key = next_text(at), *string = next_text(at);
  vv_key key_id = kind == VV_ARG_FLOW || kind == VV_ARG_FLOW_END ? 0 : vv_key_register(key);
  return kind == VV_ARG_STRING ? vv_arg_text(kind, key_id, string)
                               : vv_arg_of(kind, key_id, number);
}

// JNI writes a character past U+FFFF as two surrogates, of three bytes each.
void vv_jvm_make_utf8(char *text) {
  uint8_t *to = (uint8_t *)text;
  for (const uint8_t *from = to; *from;) {
    if (from[0] == 0xed && from[1] >> 4 == 0xa && from[2] && from[3] == 0xed &&
        from[4] >> 4 == 0xb && from[5]) {
      unsigned plane = (from[1] & 0xf) + 1u;
      const uint8_t joined[] = {0xf0 | plane >> 2, 0x80 | (plane & 3) << 4 | (from[2] & 0x3c) >> 2,
                                0x80 | (from[2] & 3) << 4 | (from[4] & 0xf), from[5]};
      to = (uint8_t *)memcpy(to, joined, sizeof joined) + sizeof joined;
      from += 6;
    } else {
      *to++ = *from++;
    }
  }
  *to = '\0';
}

static size_t size_of(JNIEnv *env, jstring string) {
  return (size_t)(*env)->GetStringUTFLength(env, string);
}

static void copy(JNIEnv *env, jstring string, char *to) {
  (*env)->GetStringUTFRegion(env, string, 0, (*env)->GetStringLength(env, string), to);
}

static void remember(JNIEnv *env, jclass native, jstring owner, jstring name, jint id) {
  static _Atomic jmethodID method;
  if (!method) {
    const char *descriptor = "(Ljava/lang/String;Ljava/lang/String;I)V";
    method = (*env)->GetStaticMethodID(env, native, "remember", descriptor);
  }
  if (method) (*env)->CallStaticVoidMethod(env, native, method, owner, name, id);
  (*env)->ExceptionClear(env);  // out of stack or memory: the name is registered again next time
}

// It takes the strings themselves, since handling text is slow while the JVM still interprets.
VV_NATIVE(jint, register)
(JNIEnv *env, jclass native, jint kind, jstring owner, jstring name) {
  size_t prefix = owner ? size_of(env, owner) + 1 : 0;
  char *text = calloc(prefix + size_of(env, name) + 1, 1);
  if (!text) return 0;
  if (owner) {
    copy(env, owner, text);
    for (char *slash = text; (slash = strchr(slash, '/'));) *slash = '.';
    text[prefix - 1] = '.';
  }
  copy(env, name, text + prefix);
  vv_jvm_make_utf8(text);
  vv_name id = vv_name_register(&vv_jvm_categories[kind], text);
  free(text);
  if (id) remember(env, native, owner, name, (jint)id);
  return (jint)id;
}

// Java cannot tell a literal from a name made of user data, so none is interned.
static jint write_event(JNIEnv *env, bool opens_slice, const char *at, const char *end) {
  static _Atomic vv_name name;
  if (!name) name = vv_name_register(&vv_jvm_categories[VV_JVM_APP], "Event");
  vv_arg args[1 + MAX_FIELDS];
  size_t count = 0;
  args[count++] = vv_arg_text(VV_ARG_NAME, 0, next_text(&at));
  while (at < end && count < VV_LENGTH(args)) args[count++] = read_field(&at);

  vv_jvm_thread *thread = vv_jvm_this_thread(env);
  jint token = 0;
  if (opens_slice) {
    token = vv_jvm_next_token(thread);
    vv_call_stack_write_begins(&thread->stack);
    if (!vv_call_push(&thread->stack, name, (uint64_t)token)) return 0;
    thread->stack.written = thread->stack.depth;
  }
  vv_emit(opens_slice ? VV_SLICE_BEGIN : VV_POINT, name, args, count);
  return token;
}

VV_NATIVE(jint, event)
(JNIEnv *env, VV_UNUSED jclass native, jboolean opens_slice, jbyteArray array, jint size) {
  char usual[USUAL_EVENT_SIZE], *bytes = size <= USUAL_EVENT_SIZE ? usual : malloc((size_t)size);
  if (!bytes) return 0;
  (*env)->GetByteArrayRegion(env, array, 0, size, (jbyte *)bytes);
  jint token = write_event(env, opens_slice, bytes, bytes + size);
  if (bytes != usual) free(bytes);
  return token;
}

VV_NATIVE(void, counter)
(JNIEnv *env, VV_UNUSED jclass native, jbyteArray bytes, jboolean real, jlong bits) {
  BORROW(name, env, bytes);
  if (!name.text) return;
  vv_arg sample = vv_arg_of(real ? VV_ARG_REAL_SAMPLE : VV_ARG_SAMPLE, 0, (uint64_t)bits);
  vv_emit(VV_SAMPLE, vv_counter_register(&vv_jvm_categories[VV_JVM_APP], name.text, NULL), &sample,
          1);
}

VV_NATIVE(jint, trigger)(JNIEnv *env, VV_UNUSED jclass native, jbyteArray bytes) {
  BORROW(name, env, bytes);
  return name.text ? (jint)vv_trigger(name.text) : VV_TRIGGER_UNDECLARED;
}
