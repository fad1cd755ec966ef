#include "import/json/syntax.h"

#include <math.h>

enum { MAX_NESTING = 1000, REPLACEMENT_CHARACTER = 0xfffd };

static void append_utf8(vv_buffer *text, uint32_t code) {
  unsigned trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  static const uint8_t LEAD_BITS[] = {0x00, 0xc0, 0xe0, 0xf0};
  vv_vec_push(text, (char)(LEAD_BITS[trailing] | code >> 6 * trailing));
  while (trailing--) vv_vec_push(text, (char)(0x80 | (code >> 6 * trailing & 0x3f)));
}

static bool read_code_unit(const char *escape, uint64_t *unit) {
  return escape[0] == '\\' && escape[1] == 'u' && vv_text_to_hex((vv_text){escape + 2, 4}, unit);
}

// Appends what the escape stands for, and returns what follows it. An unknown one stays as written,
// as it is most likely a Windows path.
static const char *unescape(const char *escape, vv_buffer *text) {
  static const char WRITTEN[] = "\"\\/bfnrt", MEANT[] = "\"\\/\b\f\n\r\t";
  const char *known = escape[1] ? strchr(WRITTEN, escape[1]) : NULL;
  uint64_t code, low;
  if (!read_code_unit(escape, &code)) {
    vv_vec_push(text, known ? MEANT[known - WRITTEN] : '\\');
    return escape + (known ? 2 : 1);
  }
  escape += 6;
  if (code >> 10 == 0xd800 >> 10 && read_code_unit(escape, &low) && low >> 10 == 0xdc00 >> 10) {
    code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    escape += 6;
  }
  append_utf8(text, code >> 11 == 0xd800 >> 11 ? REPLACEMENT_CHARACTER : (uint32_t)code);
  return escape;
}

bool vv_json_finish_string(vv_json_cursor *json, const char *start, vv_buffer *unescaped,
                           vv_text *text) {
  if (unescaped) unescaped->count = 0;
  for (const char *stop = json->at;; stop = vv_json_find_special(start)) {
    if (unescaped) vv_buffer_append(unescaped, vv_text_between(start, stop));
    if (*stop == '"' || stop >= json->end) {
      json->at = stop + (*stop == '"');
      *text = unescaped ? vv_buffer_text(unescaped) : (vv_text){0};
      return *stop == '"';
    }
    if (*stop == '\\' && unescaped) {
      start = unescape(stop, unescaped);
    } else {
      start = stop + 1 + (*stop == '\\' && stop[1]);
    }
  }
}

static bool skip_nested(vv_json_cursor *json, unsigned depth) {
  vv_text ignored;
  char first = vv_json_peek(json);
  if (first == '"') return vv_json_read_string(json, NULL, &ignored);
  if (first != '{' && first != '[') return vv_json_read_word(json, &ignored);
  if (depth == MAX_NESTING) return false;
  json->at++;
  for (bool is_first = true;; is_first = false) {
    vv_json_step step = first == '{' ? vv_json_next_member(json, is_first, NULL, &ignored)
                                     : vv_json_next(json, ']', is_first);
    if (step != VV_JSON_ITEM) return step == VV_JSON_CLOSED;
    if (!skip_nested(json, depth + 1)) return false;
  }
}

bool vv_json_skip(vv_json_cursor *json) { return skip_nested(json, 0); }

bool vv_json_word_to_real(vv_text word, double *value) {
  if (vv_text_to_real(word, value)) return true;
  bool is_negative = vv_text_consume(&word, "-");
  bool is_nan = vv_text_is(word, "NaN");
  *value = is_nan ? NAN : is_negative ? -INFINITY : INFINITY;
  return is_nan || vv_text_is(word, "Infinity");
}
