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
      while (rest->size && *rest->data != '\n' && *rest->data != '\r') {
        *rest = vv_text_skip(*rest, 1);
      }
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

bool vv_sql_same_name(vv_text a, vv_text b) {
  return a.size == b.size && !sqlite3_strnicmp(a.data, b.data, (int)a.size);
}

bool vv_sql_take(vv_text *rest, const char *phrase) {
  vv_text after = *rest;
  for (vv_text wanted = vv_text_of(phrase); wanted.size;) {
    if (!vv_sql_same_name(vv_sql_take_token(&after), vv_sql_take_token(&wanted))) return false;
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

vv_text vv_sql_unquoted(vv_text token) {
  bool is_quoted = token.size >= 2 && closing_quote(*token.data) &&
                   closing_quote(*token.data) == vv_text_end(token)[-1];
  return is_quoted ? (vv_text){token.data + 1, token.size - 2} : token;
}

bool vv_sql_names(vv_text token, vv_text name) {
  return vv_sql_same_name(vv_sql_unquoted(token), name);
}

bool vv_sql_is_among(vv_text token, const char *words) {
  for (vv_text rest = vv_text_of(words); rest.data;) {
    if (vv_sql_same_name(token, vv_text_split(&rest, ' '))) return true;
  }
  return false;
}

bool vv_sql_is_balanced(vv_text text) {
  int64_t depth = 0;
  for (vv_text token; (token = vv_sql_take_token(&text)).size;) {
    depth += vv_text_is(token, "(") - vv_text_is(token, ")");
  }
  return !depth;
}

vv_text vv_sql_take_unit(vv_text *rest) {
  vv_text first = vv_sql_take_token(rest);
  for (size_t depth = vv_text_is(first, "("); depth && rest->size;) {
    vv_text token = vv_sql_take_token(rest);
    depth += vv_text_is(token, "(") - vv_text_is(token, ")");
  }
  return vv_text_between(first.data, rest->data);
}

vv_text vv_sql_inside(vv_text parenthesis) {
  return (vv_text){parenthesis.data + 1, VV_MAX(parenthesis.size, 2) - 2};
}

vv_text vv_sql_take_qualified(vv_text first, vv_text *rest) {
  vv_text last = first;
  while (vv_sql_take(rest, ".")) last = vv_sql_take_token(rest);
  return vv_text_between(first.data, vv_text_end(last));
}

vv_text vv_sql_take_item(vv_text *list) {
  vv_text item = {vv_sql_peek_token(*list).data, 0};
  for (vv_text unit; list->size && (unit = vv_sql_take_unit(list)).size && *unit.data != ',';) {
    item = vv_text_between(item.data, vv_text_end(unit));
  }
  return item;
}

bool vv_sql_same(vv_text a, vv_text b) {
  for (;;) {
    vv_text left = vv_sql_take_token(&a), right = vv_sql_take_token(&b);
    bool are_words = vv_sql_is_word(left) && vv_sql_is_word(right);
    if (!(are_words ? vv_sql_names(left, right) : vv_text_equal(left, right))) return false;
    if (!left.size) return true;
  }
}

vv_text vv_sql_take_until(vv_text *rest, const char *words) {
  vv_text taken = {vv_sql_peek_token(*rest).data, 0};
  for (vv_text next; (next = vv_sql_peek_token(*rest)).size && !vv_sql_is_among(next, words);) {
    taken = vv_text_between(taken.data, vv_text_end(vv_sql_take_unit(rest)));
  }
  return taken;
}

vv_text vv_sql_take_past(vv_text *rest, const char *phrase) {
  vv_text others = vv_text_of(phrase), first = vv_sql_take_token(&others);
  for (vv_text token; (token = vv_sql_take_token(rest)).size;) {
    if (vv_sql_same_name(token, first) && vv_sql_take(rest, others.data)) {
      return vv_text_between(token.data, rest->data);
    }
  }
  return (vv_text){0};
}
