// Writes JSON that is valid whatever bytes the strings hold.
#pragma once

#include "base/buffer.h"

// Set `out` and leave the rest zero. Containers up to `indent_depth` levels deep put each member on
// a line of its own; deeper ones stay on one line.
typedef struct {
  vv_buffer *out;
  unsigned indent_depth;
  unsigned depth;
  bool has_members;
} vv_json;

// `key` names the member inside an object, and is NULL elsewhere.
void vv_json_begin_object(vv_json *json, const char *key);
void vv_json_end_object(vv_json *json);
void vv_json_begin_array(vv_json *json, const char *key);
void vv_json_end_array(vv_json *json);

void vv_json_null(vv_json *json, const char *key);
void vv_json_bool(vv_json *json, const char *key, bool value);
void vv_json_int(vv_json *json, const char *key, int64_t value);
// Infinity and NaN become null.
void vv_json_real(vv_json *json, const char *key, double value);
// An absent text or a NULL string becomes null.
void vv_json_text(vv_json *json, const char *key, vv_text value);
void vv_json_string(vv_json *json, const char *key, const char *value);
// A value that is JSON already.
void vv_json_raw(vv_json *json, const char *key, vv_text value);

// The text in quotes. Bytes that are not UTF-8 become U+FFFD, and control characters are escaped.
void vv_json_quote(vv_buffer *out, vv_text text);
