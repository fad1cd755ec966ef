// The names of Android's slices and threads, without the details that keep them from grouping.
#include <ctype.h>

#include "sql/functions/functions.h"

#define OMITTED "<...>"

typedef struct {
  const char *glob;
  const char *name;  // for all that match; or NULL, and `write` makes one
  void (*write)(sqlite3_str *out, vv_text name);
} rule;

static void append(sqlite3_str *out, vv_text text) {
  sqlite3_str_append(out, text.data, (int)text.size);
}

static vv_text before(vv_text text, char separator) { return vv_text_split(&text, separator); }

// The text must have the part.
static vv_text from(vv_text text, const char *part) {
  return vv_text_between(vv_text_find(text, part), vv_text_end(text));
}

// The size of the hexadecimal number at this place, or 0. One without a decimal digit must follow
// 0x, and one that begins with a letter cannot be inside a word.
static size_t number_at(vv_text text, size_t at) {
  const unsigned char *bytes = (const unsigned char *)text.data;
  bool is_marked = at >= 2 && bytes[at - 2] == '0' && tolower(bytes[at - 1]) == 'x';
  bool is_in_word = at && bytes[at - 1] < 0x80 && isalnum(bytes[at - 1]), has_digit = false;
  if (is_in_word && !is_marked && !isdigit(bytes[at])) return 0;
  size_t end = at;
  for (; end < text.size && isxdigit(bytes[end]); end++) has_digit |= isdigit(bytes[end]) != 0;
  return has_digit || is_marked ? end - at : 0;
}

static void append_without_numbers(sqlite3_str *out, vv_text text, size_t shortest) {
  for (size_t at = 0; at < text.size;) {
    size_t size = number_at(text, at);
    append(out, size >= shortest ? vv_text_of("<num>") : (vv_text){text.data + at, size ?: 1});
    at += size ?: 1;
  }
}

static void without_numbers(sqlite3_str *out, vv_text name) {
  append_without_numbers(out, name, 2);
}

static void layer(sqlite3_str *out, vv_text name) {
  sqlite3_str_appendf(out, "%.*s]", VV_TEXT_ARGS(before(name, ']')));
}

static void surface(sqlite3_str *out, vv_text name) {
  append(out, before(from(name, "SurfaceView"), '#'));
}

static void epoll_wakelock(sqlite3_str *out, vv_text name) {
  sqlite3_str_appendf(out, "%.*s" OMITTED, (int)strlen("Wakelock(epolld"), name.data);
  append(out, from(name, ":"));
}

static void thread_transaction(sqlite3_str *out, vv_text name) {
  sqlite3_str_appendall(out, "Transaction (Thread-" OMITTED ",");
  append(out, from(name, ","));
}

static void transaction(sqlite3_str *out, vv_text name) {
  sqlite3_str_appendf(out, "%.*s, " OMITTED ")", VV_TEXT_ARGS(before(name, ',')));
}

static void lock(sqlite3_str *out, vv_text name) {
  sqlite3_str_appendf(out, "%.*s" OMITTED, VV_TEXT_ARGS(before(name, '(')));
}

static void handled_class(sqlite3_str *out, vv_text name) {
  without_numbers(out, before(from(name, "Handler:"), '$'));
}

static void handler_class(sqlite3_str *out, vv_text name) {
  sqlite3_str_appendall(out, "Handler: ");
  without_numbers(out, before(name, '$'));
}

// Each list ends in a rule that matches any name, and the first that matches counts.
static void apply(sqlite3_str *out, const rule *rules, vv_text name) {
  while (sqlite3_strglob(rules->glob, name.data)) rules++;
  if (rules->name) {
    sqlite3_str_appendall(out, rules->name);
  } else {
    rules->write(out, name);
  }
}

// clang-format off
#define ONLY(start) {start "*", start, NULL}
#define CUT(start) {start "*", start " " OMITTED, NULL}
#define CUT_CLOSE(start) {start "*", start OMITTED, NULL}
#define CUT_AROUND(part) {"*" part "*", part " " OMITTED, NULL}
#define NAME(glob, name) {glob, name, NULL}
#define WRITE(glob, function) {glob, NULL, function}

static const rule VSYNC_RULES[] = {
#include "sql/functions/vsync_names.def"
    WRITE("*", without_numbers)};
// clang-format on

static void vsync(sqlite3_str *out, vv_text name) { apply(out, VSYNC_RULES, name); }

static const rule SLICE_RULES[] = {
#include "sql/functions/slice_names.def"
    WRITE("*", without_numbers)};

static void general_slice_name(sqlite3_context *context, int count, sqlite3_value **values) {
  if (vv_any_is_null(count, values)) return;
  sqlite3_str *out = sqlite3_str_new(sqlite3_context_db_handle(context));
  apply(out, SLICE_RULES, vv_text_of(vv_sql_text(values[0]).data ?: ""));
  vv_result_built(context, out);
}

static void general_thread_name(sqlite3_context *context, int count, sqlite3_value **values) {
  if (vv_any_is_null(count, values)) return;
  vv_text name = vv_text_of(vv_sql_text(values[0]).data ?: "");
  name.size = strcspn(name.data, vv_text_starts(name, "kworker/") ? "/" : "-[: ");
  sqlite3_str *out = sqlite3_str_new(sqlite3_context_db_handle(context));
  append_without_numbers(out, name, 1);
  vv_result_built(context, out);
}

const vv_builtin VV_ANDROID_NAME_FUNCTIONS[] = {
    {"_general_slice_name", 1, .call = general_slice_name},
    {"_general_thread_name", 1, .call = general_thread_name},
    {0},
};
