#include "base/json_reader.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/unicode.h"

enum { MAX_JSON_FILE = 4 << 20, MAX_QUOTED_KEY = 64 };

static bool is_plain_text(const char *string, size_t most) {
  vv_text text = vv_text_of(string);
  if (!text.size || text.size > most) return false;
  while (text.size) {
    if (vv_is_control(vv_utf8_consume(&text))) return false;
  }
  return true;
}

static bool are_all_strings(const json_t *array) {
  for (size_t i = 0; i < json_array_size(array); i++) {
    if (!json_is_string(json_array_get(array, i))) return false;
  }
  return true;
}

// -1 if it is none. Some programs write 3 as 3.0; past 2^53 that form may have been rounded.
static int64_t whole_number_of(const json_t *value) {
  if (json_is_integer(value)) return json_integer_value(value);
  double real = json_is_real(value) ? json_real_value(value) : -1;
  return real >= 0 && real < 0x1p53 && real == (double)(int64_t)real ? (int64_t)real : -1;
}

static bool read_member(json_t *value, const vv_member *member, void *place, vv_error *error) {
  int64_t most = member->most;
  switch (member->kind) {
    case VV_MEMBER_TEXT:
      *(const char **)place = json_string_value(value);
      return (json_is_string(value) && is_plain_text(json_string_value(value), (size_t)most)) ||
             vv_fail(error, "text of 1 to %" PRId64 " bytes, with no control character", most);
    case VV_MEMBER_PROSE:
      *(const char **)place = json_string_value(value);
      return (json_is_string(value) && json_string_length(value) <= (size_t)most) ||
             vv_fail(error, "text of up to %" PRId64 " bytes", most);
    case VV_MEMBER_INT:
      *(int64_t *)place = whole_number_of(value);
      return (uint64_t)*(int64_t *)place <= (uint64_t)most ||
             vv_fail(error, "a whole number from 0 to %" PRId64, most);
    case VV_MEMBER_REAL:
      *(double *)place = json_number_value(value);
      return (json_is_number(value) && *(double *)place >= 0 && *(double *)place <= (double)most) ||
             vv_fail(error, "a number from 0 to %" PRId64, most);
    case VV_MEMBER_BOOL:
      *(bool *)place = json_is_true(value);
      return json_is_boolean(value) || vv_fail(error, "true or false");
    case VV_MEMBER_OBJECT:
      *(json_t **)place = value;
      return json_is_object(value) || vv_fail(error, "an object");
    default:
      *(json_t **)place = value;
      bool wants_strings = member->kind == VV_MEMBER_TEXTS;
      return (json_is_array(value) && json_array_size(value) <= (size_t)most &&
              (!wants_strings || are_all_strings(value))) ||
             vv_fail(error, "a list of up to %" PRId64 " %s", most,
                     wants_strings ? "strings" : "objects");
  }
}

static bool check_keys(json_t *object, const char *prefix, const vv_member *members,
                       vv_error *error) {
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    const vv_member *member = members;
    while (member->name && strcmp(member->name, key) != 0) member++;
    if (member->name) continue;
    return vv_fail(error, "unknown field %s%s", prefix,
                   is_plain_text(key, MAX_QUOTED_KEY) ? key : "(not printable)");
  }
  return true;
}

bool vv_schema_read(json_t *object, const char *where, const vv_member *members, void *result,
                    vv_error *error) {
  char prefix[160];
  snprintf(prefix, sizeof prefix, "%s%s", where ? where : "", where ? "." : "");
  if (object && !json_is_object(object)) return vv_fail(error, "%s must be an object", where);
  if (!check_keys(object, prefix, members, error)) return false;
  for (const vv_member *member = members; member->name; member++) {
    json_t *value = json_object_get(object, member->name);
    if (!value || json_is_null(value)) {
      if (member->is_required) return vv_fail(error, "%s%s is missing", prefix, member->name);
    } else if (!read_member(value, member, (char *)result + member->offset, error)) {
      return vv_fail(error, "%s%s must be %s", prefix, member->name, error->message);
    }
  }
  return true;
}

json_t *vv_json_parse(vv_text text, vv_error *error) {
  json_error_t cause;
  text = vv_without_bom(text);
  json_t *value = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &cause);
  if (json_is_object(value)) return value;
  if (value) {
    vv_fail(error, "expected a JSON object");
  } else if (vv_is_utf16(text)) {
    vv_fail(error, "this is UTF-16; save it as UTF-8");
  } else if (json_error_code(&cause) == json_error_invalid_utf8) {
    vv_fail(error, "line %d, column %d: " VV_NOT_UTF8, cause.line, cause.column);
  } else {
    // The cause quotes the input.
    for (char *at = cause.text; *at; at++) *at = *at >= ' ' && *at <= '~' ? *at : '?';
    vv_fail(error, "line %d, column %d: %s", cause.line, cause.column, cause.text);
  }
  json_decref(value);
  return NULL;
}

json_t *vv_json_load(const char *path, vv_error *error) {
  size_t size;
  char *bytes = vv_file_read(path, MAX_JSON_FILE, &size, error);
  json_t *object = bytes ? vv_json_parse((vv_text){bytes, size}, error) : NULL;
  if (bytes && !object) vv_fail(error, "%s: %s", path, error->message);
  free(bytes);
  return object;
}

bool vv_json_lists(const json_t *array, const char *text) {
  for (size_t i = 0; text && i < json_array_size(array); i++) {
    if (!strcmp(json_string_value(json_array_get(array, i)), text)) return true;
  }
  return false;
}

char *vv_json_dump(json_t *value, bool is_one_line) {
  char *bare = json_dumps(value, is_one_line ? JSON_COMPACT : JSON_INDENT(2)), *text = NULL;
  if (bare && asprintf(&text, "%s\n", bare) < 0) text = NULL;
  json_decref(value);
  free(bare);
  return text;
}
