// Prints methods the way ART does.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "probes/jvm/jvmti_probe.h"

void vv_jvm_label_add(vv_jvm_label *label, const char *format, ...) {
  size_t room = sizeof label->text - label->size;
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(label->text + label->size, room, format, arguments);
  va_end(arguments);
  if (size > 0) label->size += VV_MIN((size_t)size, room - 1);
}

// Prints the type that the descriptor starts with, and returns what follows it.
static const char *add_type(vv_jvm_label *label, const char *descriptor) {
  static const char LETTERS[] = "ZBCSIJFDV";
  static const char *const NAMES[] = {"boolean", "byte",  "char",   "short", "int",
                                      "long",    "float", "double", "void"};
  size_t dimensions = strspn(descriptor, "[");
  const char *type = descriptor + dimensions;
  if (*type == 'L') {
    size_t start = label->size, size = strcspn(++type, ";");
    vv_jvm_label_add(label, "%.*s", (int)size, type);
    for (char *slash = label->text + start; (slash = strchr(slash, '/'));) *slash = '.';
    type += size;
  } else {
    vv_jvm_label_add(label, "%s", NAMES[strchr(LETTERS, *type) - LETTERS]);
  }
  while (dimensions--) vv_jvm_label_add(label, "[]");
  return type + 1;
}

// A class's name may hold a ')', as Kotlin's can, so the parameters end only at one between types.
static const char *result_of(const char *descriptor) {
  while (*descriptor != ')')
    descriptor = (*descriptor == 'L' ? strchr(descriptor, ';') : descriptor) + 1;
  return descriptor + 1;
}

static void add_method(vv_jvm_label *label, const char *owner, const char *name,
                       const char *descriptor) {
  add_type(label, result_of(descriptor));
  vv_jvm_label_add(label, " ");
  add_type(label, owner);
  vv_jvm_label_add(label, ".%s(", name);
  for (const char *parameter = descriptor + 1; *parameter != ')';) {
    parameter = add_type(label, parameter);
    if (*parameter != ')') vv_jvm_label_add(label, ", ");
  }
  vv_jvm_label_add(label, ")");
}

static int line_of(jvmtiEnv *jvmti, jvmtiFrameInfo frame) {
  jvmtiLineNumberEntry *lines = NULL, found = {.start_location = -1, .line_number = -1};
  jint count = 0;
  (*jvmti)->GetLineNumberTable(jvmti, frame.method, &count, &lines);
  // A synchronized method blocks before its first line.
  if (count) found.line_number = lines[0].line_number;
  for (jint i = 0; i < count; i++) {
    jlocation start = lines[i].start_location;
    if (start > found.start_location && start <= frame.location) found = lines[i];
  }
  vv_jvm_free(jvmti, lines);
  return found.line_number;
}

void vv_jvm_label_add_frame(vv_jvm_label *label, jvmtiEnv *jvmti, jvmtiFrameInfo frame) {
  jclass owner;
  char *owner_name = NULL, *name = NULL, *descriptor = NULL, *file = NULL;
  if (!frame.method || (*jvmti)->GetMethodDeclaringClass(jvmti, frame.method, &owner) ||
      (*jvmti)->GetClassSignature(jvmti, owner, &owner_name, NULL) ||
      (*jvmti)->GetMethodName(jvmti, frame.method, &name, &descriptor, NULL)) {
    vv_jvm_label_add(label, "void unknown()(:-1)");
  } else {
    add_method(label, owner_name, name, descriptor);
    (*jvmti)->GetSourceFileName(jvmti, owner, &file);
    vv_jvm_label_add(label, "(%s:%d)", file ? file : "", line_of(jvmti, frame));
  }
  vv_jvm_free(jvmti, owner_name);
  vv_jvm_free(jvmti, name);
  vv_jvm_free(jvmti, descriptor);
  vv_jvm_free(jvmti, file);
}
