#include "sql/lexer.h"

#include <sqlite3.h>

static bool is_word_byte(char c) {
  return vv_is_digit(c) || (unsigned char)((c | 0x20) - 'a') < 26 || c == '_' || c == '$' ||
         (unsigned char)c >= 0x80;
}

static char closing_quote(char c) { return c == '[' ? ']' : c && strchr("'\"`", c) ? c : '\0'; }

static void skip_past(vv_text *rest, const char *end) {
  const char *found = vv_text_find(*rest, end);
  *rest = vv_text_skip(*rest, found ? found - rest->data + strlen(end) : rest->size);
}

static void skip_blanks(vv_text *rest) {
  while (rest->size) {
    if (vv_is_space(*rest->data)) {
      *rest = vv_text_skip(*rest, 1);
    } else if (vv_text_consume(rest, "--")) {
      skip_past(rest, "\n");
    } else if (vv_text_consume(rest, "/*")) {
      skip_past(rest, "*/");
    } else if (!vv_text_consume(rest, "\xef\xbb\xbf")) {  // also left by joining files
      return;
    }
  }
}

vv_text vv_sql_take_token(vv_text *rest) {
  skip_blanks(rest);
  if (!rest->size) return *rest;
  const char *start = rest->data, quote[] = {closing_quote(*start), '\0'};
  *rest = vv_text_skip(*rest, 1);
  if (*quote) {
    do {
      skip_past(rest, quote);
    } while (*quote == *start && vv_text_consume(rest, quote));
  } else if (is_word_byte(*start)) {
    while (rest->size && is_word_byte(*rest->data)) *rest = vv_text_skip(*rest, 1);
  }
  return vv_text_between(start, rest->data);
}

static bool equal_in_any_case(vv_text a, vv_text b) {
  return a.size == b.size && !sqlite3_strnicmp(a.data, b.data, (int)a.size);
}

bool vv_sql_take(vv_text *rest, const char *phrase) {
  vv_text after = *rest;
  for (vv_text wanted = vv_text_of(phrase); wanted.size;) {
    if (!equal_in_any_case(vv_sql_take_token(&after), vv_sql_take_token(&wanted))) return false;
  }
  *rest = after;
  return true;
}

vv_text vv_sql_take_to_semicolon(vv_text *rest) {
  skip_blanks(rest);
  const char *start = rest->data;
  for (vv_text token; (token = vv_sql_peek_token(*rest)).size && *token.data != ';';) {
    vv_sql_take_token(rest);
  }
  return vv_text_between(start, rest->data);
}

bool vv_sql_is_word(vv_text token) { return token.size && is_word_byte(*token.data); }

bool vv_sql_names(vv_text token, vv_text name) {
  if (token.size >= 2 && closing_quote(*token.data)) {
    token = (vv_text){token.data + 1, token.size - 2};
  }
  return equal_in_any_case(token, name);
}
