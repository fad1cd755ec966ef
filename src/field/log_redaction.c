#include "field/log_redaction.h"

#include <strings.h>

enum { MAX_WORD = 20, MAX_DIGITS = 6 };

static const char *const UNITS[] = {"ns", "us", "ms", "s",  "%",     "fps",    "Hz",    "B",
                                    "KB", "MB", "GB", "px", "bytes", "frames", "items", NULL};

// What follows one of these is a value, however plain it looks.
static const char *const SENSITIVE[] = {
    "password", "passwd",        "passphrase", "pin",   "secret",   "token",   "key",  "bearer",
    "auth",     "authorization", "cookie",     "user",  "username", "login",   "name", "account",
    "email",    "phone",         "address",    "query", "search",   "session", NULL};

static bool is_among(vv_text word, const char *const *list) {
  for (; *list; list++) {
    if (strlen(*list) == word.size && !strncasecmp(*list, word.data, word.size)) return true;
  }
  return false;
}

static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

// A capital inside a message is often a name.
static bool is_plain_word(vv_text word, bool is_first) {
  size_t at = is_first && word.size && *word.data >= 'A' && *word.data <= 'Z';
  while (at < word.size && is_lower(word.data[at])) at++;
  return word.size && at == word.size && word.size <= MAX_WORD;
}

static bool is_measurement(vv_text word, vv_text next) {
  size_t at = 0;
  while (at < word.size && (vv_is_digit(word.data[at]) || word.data[at] == '.')) at++;
  return at && at <= MAX_DIGITS && is_among(at < word.size ? vv_text_skip(word, at) : next, UNITS);
}

static vv_text next_token(vv_text *rest) {
  *rest = vv_text_trim(*rest);
  size_t size = 0;
  while (size < rest->size && !vv_is_space(rest->data[size])) size++;
  *rest = vv_text_skip(*rest, size);
  return (vv_text){rest->data - size, size};
}

static vv_text without_punctuation(vv_text token) {
  while (token.size && strchr(".,:;!?", token.data[token.size - 1])) token.size--;
  return token;
}

static bool opens_value(vv_text token) {
  for (size_t i = 0; i < token.size; i++) {
    if (strchr("\"`={[<", token.data[i]) || (!i && *token.data == '\'')) return true;
  }
  return is_among(without_punctuation(token), SENSITIVE);
}

// Nothing tells where a value ends, so the rest of the message goes with it.
void vv_redact_log_message(vv_buffer *out, vv_text message) {
  bool is_first = true, is_hiding = false, is_in_value = false, follows_number = false;
  for (vv_text token; (token = next_token(&message)).size; is_first = false) {
    vv_text word = without_punctuation(token), ahead = message;
    bool is_number = is_measurement(word, without_punctuation(next_token(&ahead)));
    bool is_kept = !is_in_value && (is_number || is_plain_word(word, is_first) ||
                                    (follows_number && is_among(word, UNITS)));
    if (is_kept || !is_hiding) {
      if (!is_first) vv_vec_push(out, ' ');
      vv_buffer_append(out, is_kept ? token : vv_text_of("<redacted>"));
    }
    is_hiding = !is_kept;
    follows_number = is_number;
    is_in_value |= opens_value(token);
  }
}
