#include "base/json_writer.h"

#include <math.h>
#include <stdio.h>

#include "base/digits.h"
#include "base/unicode.h"

static void append(vv_buffer *out, const char *string) {
  vv_buffer_append(out, vv_text_of(string));
}

void vv_json_quote(vv_buffer *out, vv_text text) {
  vv_vec_push(out, '"');
  const char *unwritten = text.data;
  while (text.size) {
    const char *start = text.data;
    uint32_t code = vv_utf8_consume(&text);
    bool needs_backslash = code == '"' || code == '\\';
    if (!needs_backslash && code != VV_REPLACEMENT_CHARACTER && !vv_is_control(code)) continue;
    vv_buffer_append(out, vv_text_between(unwritten, start));
    vv_buffer_printf(out, needs_backslash ? "\\%c" : "\\u%04x", code);
    unwritten = text.data;
  }
  vv_buffer_append(out, vv_text_between(unwritten, text.data));
  vv_vec_push(out, '"');
}

static void break_line(vv_json *json, unsigned level) {
  vv_vec_push(json->out, '\n');
  while (level--) append(json->out, "  ");
}

static void begin_member(vv_json *json, const char *key) {
  bool own_line = json->depth && json->depth <= json->indent_depth;
  if (json->has_members) append(json->out, own_line ? "," : ", ");
  if (own_line) break_line(json, json->depth);
  json->has_members = true;
  if (!key) return;
  vv_json_quote(json->out, vv_text_of(key));
  append(json->out, ": ");
}

static void write_word(vv_json *json, const char *key, const char *word) {
  begin_member(json, key);
  append(json->out, word);
}

static void begin_container(vv_json *json, const char *key, const char *bracket) {
  write_word(json, key, bracket);
  json->depth++;
  json->has_members = false;
}

static void end_container(vv_json *json, char bracket) {
  if (json->has_members && json->depth <= json->indent_depth) break_line(json, json->depth - 1);
  vv_vec_push(json->out, bracket);
  json->depth--;
  json->has_members = true;
}

void vv_json_begin_object(vv_json *json, const char *key) { begin_container(json, key, "{"); }
void vv_json_end_object(vv_json *json) { end_container(json, '}'); }
void vv_json_begin_array(vv_json *json, const char *key) { begin_container(json, key, "["); }
void vv_json_end_array(vv_json *json) { end_container(json, ']'); }

void vv_json_null(vv_json *json, const char *key) { write_word(json, key, "null"); }

void vv_json_bool(vv_json *json, const char *key, bool value) {
  write_word(json, key, value ? "true" : "false");
}

void vv_json_int(vv_json *json, const char *key, int64_t value) {
  begin_member(json, key);
  vv_buffer_append_int(json->out, value);
}

void vv_json_real(vv_json *json, const char *key, double value) {
  char digits[32];
  snprintf(digits, sizeof digits, "%.15g", value);
  if (strtod(digits, NULL) != value) snprintf(digits, sizeof digits, "%.17g", value);
  write_word(json, key, isfinite(value) ? digits : "null");
}

void vv_json_text(vv_json *json, const char *key, vv_text value) {
  write_word(json, key, value.data ? "" : "null");
  if (value.data) vv_json_quote(json->out, value);
}

void vv_json_string(vv_json *json, const char *key, const char *value) {
  vv_json_text(json, key, value ? vv_text_of(value) : (vv_text){0});
}

void vv_json_raw(vv_json *json, const char *key, vv_text value) {
  begin_member(json, key);
  vv_buffer_append(json->out, value);
}
