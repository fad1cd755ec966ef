// Reads a JSON object into a struct, and refuses whatever its table does not allow.
#pragma once

#include <jansson.h>
#include <stddef.h>

#include "base/error.h"
#include "base/text.h"

typedef enum {
  VV_MEMBER_TEXT,    // const char *, of 1 to `most` bytes, with no control character
  VV_MEMBER_PROSE,   // const char *, of up to `most` bytes of any kind, for people to read
  VV_MEMBER_INT,     // int64_t, from 0 to `most`
  VV_MEMBER_REAL,    // double, likewise
  VV_MEMBER_BOOL,    // bool
  VV_MEMBER_OBJECT,  // json_t *
  VV_MEMBER_ARRAY,   // json_t *, of up to `most` items
  VV_MEMBER_TEXTS,   // json_t *, likewise, and all are strings
} vv_member_kind;

// A table of them ends in one with no name.
typedef struct {
  const char *name;
  size_t offset;
  vv_member_kind kind;
  int64_t most;
  bool is_required;
} vv_member;

#define VV_OPTIONAL(type, name, kind, most) {#name, offsetof(type, name), VV_MEMBER_##kind, most, 0}
#define VV_REQUIRED(type, name, kind, most) {#name, offsetof(type, name), VV_MEMBER_##kind, most, 1}

// What is absent or null keeps the value that it has. Pointers lead into `object`, which may be
// NULL for an empty one. Messages put `where` and a dot before a member's name, unless it is NULL.
bool vv_schema_read(json_t *object, const char *where, const vv_member *members, void *result,
                    vv_error *error);

// Each returns an object, or NULL. A byte-order mark is ignored, and a repeated key is refused.
json_t *vv_json_parse(vv_text text, vv_error *error);
json_t *vv_json_load(const char *path, vv_error *error);

// Whether an array of strings, which may be NULL, has this one.
bool vv_json_lists(const json_t *array, const char *text);

// With a final newline; release it with free(). It takes over the value. NULL, given or returned,
// means that memory ran out.
char *vv_json_dump(json_t *value, bool is_one_line);
