#include "analysis/wording.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/duration.h"
#include "base/unicode.h"
#include "model/string_pool.h"

// Removes characters from the front until they fill `width`.
static void skip_width(vv_text *text, size_t width) {
  for (size_t skipped = 0; text->size && skipped < width;) {
    const char *start = text->data;
    vv_utf8_consume(text);
    skipped += vv_display_width(vv_text_between(start, text->data));
  }
}

void vv_append_shortened(vv_buffer *out, vv_text text, size_t width) {
  size_t start = out->count;
  vv_append_printable(out, text);
  if (out->count - start <= width) return;
  vv_text rest = {out->items + start, out->count - start};
  size_t full_width = vv_display_width(rest);
  if (full_width <= width) return;
  // The end of a name says more than its package does.
  skip_width(&rest, width / 3);
  size_t head_end = (size_t)(rest.data - out->items);
  skip_width(&rest, full_width - width + 3);
  memmove(out->items + head_end + 3, rest.data, rest.size);
  memset(out->items + head_end, '.', 3);
  out->count = head_end + 3 + rest.size;
}

enum { QUOTED_WIDTH = 64 };

static void say_name(vv_buffer *out, const char *name, size_t width) {
  vv_text text = name ? vv_pooled_text(name) : (vv_text){0};
  vv_append_shortened(out, text.size ? text : vv_text_of("(unnamed)"), width);
}

static void say_named_or_numbered(vv_buffer *out, const char *name, const char *kind, int64_t id) {
  if (name && *name) {
    say_name(out, name, VV_NAME_WIDTH);
  } else if (id == VV_NOT_KNOWN) {
    vv_buffer_printf(out, "an unknown %s", kind);
  } else {
    vv_buffer_printf(out, "%s %" PRId64, kind, id);
  }
}

static void say_share(vv_buffer *out, int64_t part, int64_t whole) {
  double percent = whole > 0 ? 100.0 * (double)part / (double)whole : 0;
  vv_buffer_printf(out, part > 0 && percent <= 0.5 ? "<1%%" : "%.0f%%", percent);
}

void vv_say(vv_buffer *out, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  int64_t count = 0;
  for (vv_text rest = vv_text_of(pattern); rest.size;) {
    vv_buffer_append(out, vv_text_split(&rest, '{'));
    vv_text field = vv_text_split(&rest, '}');
    if (vv_text_is(field, "name")) {
      say_name(out, va_arg(arguments, const char *), VV_NAME_WIDTH);
    } else if (vv_text_is(field, "slice")) {
      vv_vec_push(out, '\'');
      say_name(out, va_arg(arguments, const char *), QUOTED_WIDTH);
      vv_vec_push(out, '\'');
    } else if (vv_text_is(field, "text")) {
      vv_buffer_append(out, vv_text_of(va_arg(arguments, const char *)));
    } else if (vv_text_is(field, "time")) {
      int64_t time = va_arg(arguments, int64_t);
      vv_buffer_printf(out, "%s", time == VV_NOT_KNOWN ? "-" : vv_format_duration(time).text);
    } else if (vv_text_is(field, "count")) {
      count = va_arg(arguments, int64_t);
      vv_buffer_printf(out, "%" PRId64, count);
    } else if (vv_text_is(field, "s")) {
      if (count != 1) vv_vec_push(out, 's');
    } else if (vv_text_is(field, "share")) {
      int64_t part = va_arg(arguments, int64_t);
      say_share(out, part, va_arg(arguments, int64_t));
    } else if (vv_text_is(field, "thread")) {
      const vv_actor *actor = va_arg(arguments, const vv_actor *);
      say_named_or_numbered(out, actor->thread, "thread", actor->tid);
    } else if (vv_text_is(field, "process")) {
      const vv_actor *actor = va_arg(arguments, const vv_actor *);
      say_named_or_numbered(out, actor->process_label, "process", actor->pid);
    }
  }
  va_end(arguments);
}

static void say_other_thread(vv_buffer *out, const char *lead, const vv_actor *other,
                             const vv_actor *subject) {
  vv_say(out, "{text}{thread}", lead, other);
  if (other->process_label && other->pid != subject->pid && other->process_label != other->thread) {
    vv_say(out, " of {process}", other);
  }
}

// SurfaceFlinger's thread "app" hands out the signal to draw.
static bool is_vsync(const vv_actor *waker) {
  return waker->thread && waker->process_label && !strcmp(waker->thread, "app") &&
         vv_text_ends(vv_text_of(waker->process_label), "surfaceflinger");
}

static void say_other(vv_buffer *out, const vv_cause *cause, const vv_actor *subject) {
  bool known = cause->other.thread || cause->other.tid != VV_NOT_KNOWN;
  switch (cause->part) {
    case VV_PART_RUNNABLE:
      if (known) say_other_thread(out, "behind ", &cause->other, subject);
      if (!known)
        vv_say(out,
               cause->other_is_kernel ? "while an idle CPU woke up" : "behind an unknown thread");
      break;
    case VV_PART_LOCK:
      if (known) say_other_thread(out, ", held by ", &cause->other, subject);
      if (cause->detail) vv_say(out, known ? " in {name}" : ": {name}", cause->detail);
      break;
    case VV_PART_BINDER:
      if (known) vv_say(out, ", to {process}", &cause->other);
      if (cause->detail) vv_say(out, " for {name}", cause->detail);
      break;
    default:
      if (cause->detail) vv_say(out, ", at {name}", cause->detail);
      if (cause->other_is_kernel) vv_say(out, ", woken by a timer or an interrupt");
      if (is_vsync(&cause->other)) {
        vv_say(out, ", until the display's next vsync");
      } else if (known) {
        say_other_thread(out, ", woken by ", &cause->other, subject);
      }
  }
  if (!cause->other_slice) return;
  vv_say(out, cause->count > 1 ? " (at worst, busy with {slice})" : " (busy with {slice})",
         cause->other_slice);
}

void vv_say_cause(vv_buffer *out, const vv_cause *cause, const vv_actor *subject) {
  if (cause->part == VV_PART_BEFORE_MAIN) {
    vv_say(out, cause->other_slice ? "while {process} was in {slice}" : "in the system",
           &cause->other, cause->other_slice);
    return;
  }
  if (cause->part != VV_PART_RUNNABLE)
    vv_say(out, cause->slice ? "in {slice}" : "outside any slice", cause->slice);
  if (cause->slice_unfinished) vv_say(out, " (unfinished)");
  say_other(out, cause, subject);
}
