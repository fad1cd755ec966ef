#include "import/text/line.h"

#include <strings.h>

enum { MAX_FLAGS = 5 };

VV_INLINE const char *skip_spaces(const char *at, const char *end) {
  while (at < end && (*at == ' ' || *at == '\t')) at++;
  return at;
}

VV_INLINE const char *back_over_spaces(const char *start, const char *at) {
  while (at > start && (at[-1] == ' ' || at[-1] == '\t')) at--;
  return at;
}

// Reads the digits that end at `*at`, and moves it to their start.
VV_INLINE bool number_before(const char *start, const char **at, uint32_t *value) {
  const char *digit = *at;
  uint64_t sum = 0;
  for (uint64_t weight = 1; digit > start && vv_is_digit(digit[-1]) && weight <= UINT32_MAX;
       weight *= 10) {
    sum += (uint64_t)(*--digit - '0') * weight;
  }
  bool is_number = digit != *at && sum < UINT32_MAX;
  *at = digit;
  *value = (uint32_t)sum;
  return is_number;
}

// What stands before the CPU. It is read backwards, as a task's name may hold anything.
VV_INLINE bool parse_task(const char *start, const char *at, vv_ftrace_line *line) {
  at = back_over_spaces(start, at);
  line->pid = VV_NONE;
  if (at > start && at[-1] == ')') {
    at--;
    if (!number_before(start, &at, &line->pid)) line->pid = VV_NONE;
    while (at > start && (at[-1] == ' ' || at[-1] == '-')) at--;
    if (at == start || at[-1] != '(') return false;
    at = back_over_spaces(start, at - 1);
  }
  if (!number_before(start, &at, &line->origin.subject) || at == start || at[-1] != '-') {
    return false;
  }
  at--;
  line->task =
      vv_text_between(skip_spaces(start, at), back_over_spaces(skip_spaces(start, at), at));
  return true;
}

// Through a double, as Perfetto does it, so that a time here is the same as in its UI. That can be
// a nanosecond short, in text that gives microseconds.
VV_INLINE bool parse_seconds(vv_text text, int64_t *ts) {
  vv_text rest = text;
  int64_t whole, micros;
  double seconds;
  if (vv_text_consume_int(&rest, &whole) && whole < INT32_MAX && rest.size == 7 &&
      vv_text_to_int(vv_text_skip(rest, 1), &micros)) {
    seconds = (double)(whole * 1000000 + micros) / 1e6;
  } else if (!memchr(text.data, '.', text.size) || !vv_text_to_real(text, &seconds) ||
             seconds > (double)VV_MAX_TIME / 1e9) {
    return false;  // a clock that counts cycles has no decimal point, and no unit
  }
  *ts = (int64_t)(seconds * 1e9);
  return true;
}

// What stands after the CPU. The flags may touch the time.
VV_INLINE bool parse_event(const char *at, const char *end, vv_ftrace_line *line) {
  at = skip_spaces(at, end);
  if (at < end && !vv_is_digit(*at)) {
    const char *flags = at;
    while (at < end && *at != ' ' && *at != ':') at++;
    if (at - flags > MAX_FLAGS)
      at = flags + (vv_is_digit(flags[MAX_FLAGS - 1]) ? MAX_FLAGS - 1 : MAX_FLAGS);
    at = skip_spaces(at, end);
  }
  const char *time = at;
  while (at < end && (vv_is_digit(*at) || *at == '.')) at++;
  if (at == end || *at != ':' || !parse_seconds(vv_text_between(time, at), &line->origin.ts))
    return false;
  const char *name = skip_spaces(at + 1, end);
  const char *colon = memchr(name, ':', (size_t)(end - name));
  // System calls and function traces have a shape of their own, and no details that are read.
  line->name = vv_text_between(name, colon ? colon : end);
  line->details = vv_text_between(colon ? skip_spaces(colon + 1, end) : end, end);
  return line->name.size > 0;
}

VV_INLINE bool parse_line(vv_text text, vv_ftrace_line *line) {
  const char *end = vv_text_end(text);
  for (const char *from = text.data, *bracket; (bracket = memchr(from, '[', (size_t)(end - from)));
       from = bracket + 1) {
    vv_text rest = vv_text_between(bracket + 1, end);
    int64_t cpu;
    if (vv_text_consume_int(&rest, &cpu) && (uint64_t)cpu < VV_MAX_CPUS &&
        vv_text_consume(&rest, "]") && parse_task(text.data, bracket, line) &&
        parse_event(rest.data, end, line)) {
      line->origin.cpu = (uint16_t)cpu;
      return true;
    }
  }
  return false;
}

// # entries-in-buffer/entries-written: 69657/223807
static void read_comment(vv_decoder *decoder, vv_text comment) {
  int64_t kept, written;
  if (vv_text_consume(&comment, "# entries-in-buffer/entries-written: ") &&
      vv_text_consume_int(&comment, &kept) && vv_text_consume(&comment, "/") &&
      vv_text_consume_int(&comment, &written) && kept >= 0 && written > kept) {
    decoder->stats.totals[VV_STAT_ftrace_text_events_overwritten] =
        VV_MIN(written - kept, INT32_MAX);
  }
}

// Returns whether it says that the kernel lost events.
static bool read_other_line(vv_decoder *decoder, vv_text text) {
  static const char *const CHATTER[] = {
      "cpus=", "version =", "CPU ", "TRACE:", "capturing trace", "done", "=>", "<stack trace>"};
  vv_text trimmed = vv_text_trim(text);
  if (vv_text_starts(trimmed, "CPU:") && vv_text_ends(trimmed, "]")) return true;
  for (size_t i = 0; i < VV_LENGTH(CHATTER); i++) {
    if (vv_text_starts(trimmed, CHATTER[i])) return false;
  }
  if (trimmed.size) vv_decoder_reject(decoder, VV_STAT_systrace_unreadable_lines, text.data);
  return false;
}

VV_INLINE vv_text without_line_end(vv_text text) {
  while (text.size && vv_is_space(text.data[text.size - 1])) text.size--;
  // Old systrace pages hold the trace in a JavaScript string.
  if (vv_text_ends(text, "\\n\\")) text.size -= 3;
  return text;
}

size_t vv_decode_ftrace_lines(vv_decoder *decoder, vv_text lines) {
  size_t event_count = 0;
  while (lines.size) {
    vv_text text = without_line_end(vv_text_split(&lines, '\n'));
    vv_ftrace_line line = {0};
    if (vv_text_starts(text, "#")) {
      read_comment(decoder, text);
    } else if (VV_UNLIKELY(!parse_line(text, &line))) {
      if (read_other_line(decoder, text))
        vv_decoder_reject(decoder, VV_STAT_ftrace_text_events_lost, text.data);
    } else {
      event_count++;
      if (line.origin.subject) {
        vv_string task = vv_text_is(line.task, "<...>") ? 0 : vv_decoder_intern(decoder, line.task);
        VV_EMIT(decoder, vv_task_change,
                vv_event_as(line.origin, VV_KIND_TASK_CHANGE, VV_INTRODUCE), line.pid, task);
      }
      if (!vv_decode_ftrace_details(decoder, &line))
        vv_decoder_reject(decoder, VV_STAT_systrace_unreadable_lines, text.data);
    }
  }
  vv_decoder_intern_queued(decoder);
  return event_count;
}

bool vv_begins_as_html(vv_text start) {
  start = vv_text_trim(start);
  return start.size > strlen("<!doctype html") &&
         (!strncasecmp(start.data, "<!doctype html", strlen("<!doctype html")) ||
          !strncasecmp(start.data, "<html", strlen("<html")));
}

bool vv_begins_as_ftrace_text(vv_text start) {
  enum { LINES_TRIED = 50 };
  if (vv_begins_as_html(start)) return true;
  for (unsigned tried = 0; start.size && tried < LINES_TRIED; tried++) {
    vv_text text = without_line_end(vv_text_split(&start, '\n'));
    vv_ftrace_line line;
    if (vv_text_starts(text, "# tracer:") || vv_text_is(text, "TRACE:") || parse_line(text, &line))
      return true;
  }
  return false;
}
