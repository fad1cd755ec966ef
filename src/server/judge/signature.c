#include "server/judge/signature.h"

#include <ctype.h>

#include "analysis/wording.h"

enum {
  NAME_WIDTH = 100,
  MOST_NAME_BYTES = 400,
  MOST_KEPT_DIGITS = 3,  // of a word inside a name, such as h264
  LEAST_HEX_ID = 6,
  UUID_SIZE = 36,
};

static const char *const HEADINGS[VV_PART_COUNT] = {
    [VV_PART_BEFORE_MAIN] = "Wait for the system",
    [VV_PART_RUNNING] = "CPU work",
    [VV_PART_RUNNABLE] = "Wait for a CPU",
    [VV_PART_IO] = "I/O",
    [VV_PART_UNINTERRUPTIBLE] = "Wait in the kernel",
    [VV_PART_LOCK] = "Lock wait",
    [VV_PART_BINDER] = "Binder call",
    [VV_PART_OBJECT_WAIT] = "Object.wait",
    [VV_PART_THREAD_SLEEP] = "Thread.sleep",
    [VV_PART_THREAD_JOIN] = "Thread.join",
    [VV_PART_PARK] = "Parked",
    [VV_PART_SLEEPING] = "Sleep",
    [VV_PART_IDLE] = "Idle",
    [VV_PART_UNKNOWN] = "Time",
};

const char *vv_cause_kind(vv_part part) {
  return part == VV_PART_UNKNOWN ? "slow" : vv_part_name(part);
}

const char *vv_cause_heading(vv_part part) { return HEADINGS[part]; }

static size_t span_of(const char *text, int (*belongs)(int)) {
  size_t size = 0;
  while (belongs((uint8_t)text[size])) size++;
  return size;
}

// How much of the text, which starts with a word, is an id; or 0.
static size_t id_size(const char *text, size_t word) {
  if (strspn(text, "0123456789abcdefABCDEF-") >= UUID_SIZE) return UUID_SIZE;
  if (vv_is_digit(*text)) return word;
  bool is_hex = word >= LEAST_HEX_ID && span_of(text, isxdigit) == word;
  return is_hex && span_of(text, isalpha) < word ? word : 0;
}

// Digits at its end are a number, unless they are few and the name goes on as code does.
static void append_word(vv_buffer *out, const char *word, size_t size) {
  size_t stem = size;
  while (vv_is_digit(word[stem - 1])) stem--;
  bool is_code = size - stem <= MOST_KEPT_DIGITS && word[size] && strchr("._:(", word[size]);
  vv_buffer_append(out, (vv_text){word, is_code ? size : stem});
  if (stem < size && !is_code) vv_vec_push(out, 'N');
}

// An installed app's folders have random names, so a path is reduced to its file.
static const char *without_folders(const char *path) {
  return (const char *)memrchr(path, '/', strcspn(path, " )")) + 1;
}

// As in "relayoutWindow#first=true/resize=false" and "search?q=cats".
static bool begins_arguments(const char *text) {
  return (*text == '#' || *text == '?') && text[1 + strcspn(text + 1, "= ")] == '=';
}

// All else in a URL differs from call to call, and may be secret. Takes it from its "://".
static const char *append_host(vv_buffer *out, const char *url) {
  const char *start = url + strlen("://"), *end = start + strcspn(start, "/?# )");
  const char *user_end = memrchr(start, '@', (size_t)(end - start));
  vv_buffer_append(out, vv_text_between(url, start));
  vv_buffer_append(out, vv_text_between(user_end ? user_end + 1 : start, end));
  return end + strcspn(end, " )");
}

static void append_without_ids(vv_buffer *out, const char *name) {
  size_t meaningful = 0;  // ids at the end of a name are its arguments, and go altogether
  for (const char *at = name; *at && !begins_arguments(at);) {
    if (!strncmp(at, "://", strlen("://"))) {
      at = append_host(out, at);
      meaningful = out->count;
      continue;
    }
    size_t word = span_of(at, isalnum), id = word ? id_size(at, word) : 0;
    if (*at == '/' && (at == name || strchr(" (:", at[-1]))) {
      at = without_folders(at);
      continue;
    }
    if (word && !id) {
      append_word(out, at, word);
    } else {
      vv_vec_push(out, (char)(id ? 'N' : *at));
    }
    if (!id && !strchr(" #-_:,=@", *at)) meaningful = out->count;
    at += id ?: word ?: 1;
  }
  if (meaningful) out->count = meaningful;
}

static void append_name(vv_buffer *out, const char *lead, const char *name) {
  if (!name || !*name) return;
  vv_buffer stable = {0};
  char head[MOST_NAME_BYTES + 1];
  size_t size = strnlen(name, MOST_NAME_BYTES);
  while (size && ((uint8_t)name[size] & 0xc0) == 0x80) size--;  // not inside a character
  snprintf(head, sizeof head, "%.*s", (int)size, name);
  append_without_ids(&stable, head);
  vv_buffer_append(out, vv_text_of(lead));
  vv_append_shortened(out, vv_buffer_text(&stable), NAME_WIDTH);
  vv_vec_free(&stable);
}

void vv_append_signature(vv_buffer *out, const vv_cause *cause) {
  vv_buffer_printf(out, "%s:", vv_cause_kind(cause->part));
  bool has_slice = cause->slice && *cause->slice;
  append_name(out, "in ", cause->slice);
  if (cause->part != VV_PART_LOCK && cause->part != VV_PART_BINDER) return;
  const char *lead = cause->part == VV_PART_LOCK ? " behind " : " to ";
  append_name(out, has_slice ? lead : lead + 1, cause->detail);
}

const char *vv_append_cause_title(vv_buffer *out, vv_text signature) {
  const vv_text whole = signature, kind = vv_text_split(&signature, ':');
  for (vv_part part = 0; part < VV_PART_COUNT; part++) {
    if (!vv_text_is(kind, vv_cause_kind(part))) continue;
    vv_buffer_printf(out, "%s%s", HEADINGS[part], signature.size ? " " : "");
    vv_buffer_append(out, signature);
    return vv_cause_kind(part);
  }
  vv_buffer_append(out, vv_text_is(whole, VV_UNKNOWN_CAUSE) ? vv_text_of("No cause found") : whole);
  return "unknown";
}
