// Regular expressions, by PCRE2. Its syntax takes in that of RE2, which Perfetto has.
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/unicode.h"
#include "sql/functions/functions.h"

// A match that backtracks more often, or needs more memory, is an error.
enum { MATCH_LIMIT = 10000000, HEAP_LIMIT_KB = 256 << 10 };
// Compiling to machine code pays only for a pattern that is used again.
enum { USES_BEFORE_JIT = 16 };

typedef struct {
  pcre2_code *code;
  pcre2_match_data *match;
  pcre2_match_context *limits;
  uint32_t options;
  uint64_t uses;
} regexp;

// One call of a function.
typedef struct {
  sqlite3_context *context;
  sqlite3_value **values;
  int pattern;  // the number of that argument
  uint32_t options;
  vv_text subject;
  regexp *compiled;
} call;

static void free_regexp(void *context) {
  regexp *self = context;
  pcre2_code_free(self->code);
  pcre2_match_data_free(self->match);
  pcre2_match_context_free(self->limits);
  free(self);
}

static void report(const call *self, const char *what, int code) {
  PCRE2_UCHAR cause[128];
  pcre2_get_error_message(code, cause, sizeof cause);
  char message[320];
  sqlite3_snprintf(sizeof message, message, "%s '%.100s': %s", what,
                   sqlite3_value_text(self->values[self->pattern]), cause);
  sqlite3_result_error(self->context, message, -1);
}

static regexp *compile(const call *self) {
  vv_text pattern = vv_sql_text(self->values[self->pattern]);
  regexp *made = calloc(1, sizeof *made);
  if (!made) {
    sqlite3_result_error_nomem(self->context);
    return NULL;
  }
  int compiler_code;
  PCRE2_SIZE offset;
  uint32_t always = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY;
  made->options = self->options;
  made->code = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size, self->options | always,
                             &compiler_code, &offset, NULL);
  if (made->code) made->match = pcre2_match_data_create_from_pattern(made->code, NULL);
  if (made->match) made->limits = pcre2_match_context_create(NULL);
  if (!made->limits) {
    report(self, "bad regular expression", made->code ? PCRE2_ERROR_NOMEMORY : compiler_code);
    free_regexp(made);
    return NULL;
  }
  pcre2_set_match_limit(made->limits, MATCH_LIMIT);
  pcre2_set_heap_limit(made->limits, HEAP_LIMIT_KB);
  return made;
}

// SQLite keeps a constant pattern from row to row. It may free one as soon as it gets it.
static void run(call self, void (*work)(const call *self)) {
  regexp *kept = sqlite3_get_auxdata(self.context, self.pattern);
  self.compiled = kept && kept->options == self.options ? kept : compile(&self);
  if (!self.compiled) return;
  if (++self.compiled->uses == USES_BEFORE_JIT) {
    pcre2_jit_compile(self.compiled->code, PCRE2_JIT_COMPLETE);
  }
  work(&self);
  if (self.compiled != kept) {
    sqlite3_set_auxdata(self.context, self.pattern, self.compiled, free_regexp);
  }
}

// How many groups matched, with the whole as the first; 0 for no match, or -1 after an error.
static int match_from(const call *self, size_t start) {
  const regexp *with = self->compiled;
  int status = PCRE2_ERROR_JIT_STACKLIMIT;
  for (uint32_t options = 0; status == PCRE2_ERROR_JIT_STACKLIMIT; options = PCRE2_NO_JIT) {
    status = pcre2_match(with->code, (PCRE2_SPTR)self->subject.data, self->subject.size, start,
                         options, with->match, with->limits);
  }
  if (status >= PCRE2_ERROR_NOMATCH) return VV_MAX(status, 0);
  report(self, "cannot match", status);
  return -1;
}

// Empty if it took no part.
static vv_text group(const call *self, int matched, int number) {
  const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(self->compiled->match) + 2 * (size_t)number;
  if (number >= matched || bounds[0] == PCRE2_UNSET) return vv_text_of("");
  return (vv_text){self->subject.data + bounds[0], bounds[1] - bounds[0]};
}

static void tell_match(const call *self) {
  int matched = match_from(self, 0);
  if (matched >= 0) sqlite3_result_int(self->context, matched > 0);
}

// regexp(pattern, text [, flags]), which is also `text REGEXP pattern`.
static void regexp_function(sqlite3_context *context, int count, sqlite3_value **values) {
  if (vv_any_is_null(count, values)) return;
  vv_text flags = count > 2 ? vv_sql_text(values[2]) : vv_text_of("");
  if (flags.data && strspn(flags.data, "ic") != flags.size) {
    sqlite3_result_error(context, "the flags of REGEXP are i to ignore case, and c not to", -1);
    return;
  }
  uint32_t options = vv_text_ends(flags, "i") ? PCRE2_CASELESS : 0;
  run((call){context, values, 0, options, vv_sql_text(values[1]), NULL}, tell_match);
}

static void extract(const call *self) {
  if (pcre2_get_ovector_count(self->compiled->match) > 2) {
    sqlite3_result_error(self->context, "the pattern of REGEXP_EXTRACT can have only one group",
                         -1);
    return;
  }
  int matched = match_from(self, 0);
  if (matched <= 0) return;
  vv_text found = group(self, matched, matched > 1 && group(self, matched, 1).size);
  sqlite3_result_text(self->context, found.data, (int)found.size, SQLITE_TRANSIENT);
}

// regexp_extract(text, pattern): the group, or else the whole match.
static void regexp_extract(sqlite3_context *context, int count, sqlite3_value **values) {
  if (vv_any_is_null(count, values)) return;
  run((call){context, values, 1, 0, vv_sql_text(values[0]), NULL}, extract);
}

// A backslash and a digit stand for a group, and two backslashes for one.
static void append_replacement(const call *self, int matched, sqlite3_str *out) {
  for (vv_text rest = vv_sql_text(self->values[2]); rest.size;) {
    vv_text part = {rest.data, 1};
    rest = vv_text_skip(rest, 1);
    if (*part.data == '\\' && rest.size && (vv_is_digit(*rest.data) || *rest.data == '\\')) {
      if (*rest.data != '\\') part = group(self, matched, *rest.data - '0');
      rest = vv_text_skip(rest, 1);
    }
    sqlite3_str_append(out, part.data, (int)part.size);
  }
}

static void replace_all(const call *self) {
  sqlite3_str *out = sqlite3_str_new(sqlite3_context_db_handle(self->context));
  vv_text uncopied = self->subject;
  int matched = 0;
  for (size_t start = 0; start <= self->subject.size && (matched = match_from(self, start)) > 0;) {
    vv_text found = group(self, matched, 0);
    // As in RE2, an empty match right after another does not count.
    if (found.size || !start || found.data != uncopied.data) {
      sqlite3_str_append(out, uncopied.data, (int)(found.data - uncopied.data));
      append_replacement(self, matched, out);
      uncopied = vv_text_between(vv_text_end(found), vv_text_end(self->subject));
    }
    vv_text after = vv_text_between(vv_text_end(found), vv_text_end(self->subject));
    if (!found.size && !after.size) break;
    if (!found.size) vv_utf8_consume(&after);
    start = after.data - self->subject.data;
  }
  if (matched < 0) {
    sqlite3_free(sqlite3_str_finish(out));
    return;
  }
  sqlite3_str_append(out, uncopied.data, (int)uncopied.size);
  vv_result_built(self->context, out);
}

// regexp_replace_simple(text, pattern, replacement)
static void regexp_replace(sqlite3_context *context, int count, sqlite3_value **values) {
  if (vv_any_is_null(count, values)) return;
  run((call){context, values, 1, 0, vv_sql_text(values[0]), NULL}, replace_all);
}

const vv_builtin VV_REGEXP_FUNCTIONS[] = {
    {"regexp", 2, .call = regexp_function},
    {"regexp", 3, .call = regexp_function},
    {"regexp_extract", 2, .call = regexp_extract},
    {"regexp_replace_simple", 3, .call = regexp_replace},
    {0},
};
