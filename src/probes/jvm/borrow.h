// Texts from Java: UTF-8 in a byte array, each with a NUL after it.
#pragma once

#include <string.h>

#include "probes/jvm/runtime.h"

typedef struct {
  JNIEnv *env;
  jbyteArray array;
  char *text;  // NULL if memory ran out, and then Java throws
} borrowed;

static inline void give_back(borrowed *bytes) {
  if (!bytes->text) return;
  (*bytes->env)
      ->ReleaseByteArrayElements(bytes->env, bytes->array, (jbyte *)bytes->text, JNI_ABORT);
}

#define BORROW(name, env, array)                        \
  __attribute__((cleanup(give_back))) borrowed name = { \
      env, array, (char *)(*(env))->GetByteArrayElements(env, array, NULL)}

static inline const char *next_text(const char **texts) {
  const char *text = *texts;
  *texts += strlen(text) + 1;
  return text;
}
