// What the files that use JVMTI share.
#pragma once

#include <jvmti.h>

#include "probes/jvm/runtime.h"

// A slice's name in the making. What does not fit is cut off.
typedef struct {
  char text[2048];
  size_t size;
} vv_jvm_label;

void vv_jvm_label_add(vv_jvm_label *label, const char *format, ...) VV_PRINTF(2);

// As ART prints a place: "void a.B.run(int, long[])(B.java:12)".
void vv_jvm_label_add_frame(vv_jvm_label *label, jvmtiEnv *jvmti, jvmtiFrameInfo frame);

// Releases what JVMTI allocated; `memory` may be NULL.
static inline void vv_jvm_free(jvmtiEnv *jvmti, void *memory) {
  (*jvmti)->Deallocate(jvmti, memory);
}

// 0 for a thread that started before the runtime and has not traced since.
int vv_jvm_tid(jthread thread);
bool vv_jvm_is_main(JNIEnv *env, jthread thread);
bool vv_jvm_is_virtual(JNIEnv *env, jthread thread);

void JNICALL vv_jvm_on_blocked(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jobject monitor);
void JNICALL vv_jvm_on_unblocked(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jobject monitor);
