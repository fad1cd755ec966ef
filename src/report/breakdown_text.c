#include "report/breakdown_text.h"

#include <stdio.h>

#include "base/duration.h"

// A cause is shown if it is one of the first few of its part, and at least a fiftieth of the whole.
enum { CAUSES_SHOWN = 3, LEAST_CAUSE_SHARE = 50 };

static const char *const LABELS[VV_PART_COUNT] = {
    [VV_PART_BEFORE_MAIN] = "before the app had work",
    [VV_PART_RUNNING] = "running",
    [VV_PART_RUNNABLE] = "runnable, waiting for a CPU",
    [VV_PART_IO] = "I/O",
    [VV_PART_UNINTERRUPTIBLE] = "blocked in the kernel",
    [VV_PART_LOCK] = "locks",
    [VV_PART_BINDER] = "binder calls",
    [VV_PART_OBJECT_WAIT] = "Object.wait",
    [VV_PART_THREAD_SLEEP] = "Thread.sleep",
    [VV_PART_THREAD_JOIN] = "Thread.join",
    [VV_PART_PARK] = "parked",
    [VV_PART_SLEEPING] = "sleeping",
    [VV_PART_IDLE] = "idle between slices",
    [VV_PART_UNKNOWN] = "running or waiting (no scheduling data)",
};

static void write_cause(vv_page *page, const vv_cause *cause) {
  char lead[64];
  snprintf(lead, sizeof lead, "%28s ", vv_format_duration(cause->dur_ns).text);
  vv_say(&page->draft, cause->count > 1 ? "{text}, {count} times" : "{text}", cause->text,
         cause->count);
  vv_page_paragraph(page, lead);
}

static bool tells_something(const vv_cause *cause) {
  return cause->slice || cause->detail || cause->other_is_kernel || cause->other.thread ||
         cause->other.tid != VV_NOT_KNOWN;
}

static void write_part(vv_page *page, const vv_breakdown *breakdown, vv_part part) {
  int64_t dur = breakdown->parts_ns[part];
  bool hides_runnable =
      !breakdown->has_wakeups && (part == VV_PART_SLEEPING || part == VV_PART_IDLE);
  vv_say(&page->draft, "{share}", dur, breakdown->dur_ns);
  vv_buffer_printf(&page->out, "%11s %4s  %s%s\n", vv_format_duration(dur).text,
                   vv_buffer_string(&page->draft), LABELS[part],
                   hides_runnable ? ", or waiting for a CPU" : "");
  page->draft.count = 0;
  // The table of self time tells where it ran.
  if (part == VV_PART_RUNNING || part == VV_PART_UNKNOWN) return;
  size_t shown = 0;
  VV_EACH (cause, &breakdown->causes) {
    if (cause->part != part || cause->dur_ns < breakdown->dur_ns / LEAST_CAUSE_SHARE) continue;
    if (tells_something(cause) && shown++ < CAUSES_SHOWN) write_cause(page, cause);
  }
}

static void write_parts(vv_page *page, const vv_breakdown *breakdown) {
  if (breakdown->parts_ns[VV_PART_UNKNOWN] == breakdown->dur_ns) return;
  bool written[VV_PART_COUNT] = {0};
  for (;;) {
    vv_part next = VV_PART_COUNT;
    for (vv_part part = 0; part < VV_PART_COUNT; part++) {
      int64_t most = next == VV_PART_COUNT ? 0 : breakdown->parts_ns[next];
      if (!written[part] && breakdown->parts_ns[part] > most) next = part;
    }
    if (next == VV_PART_COUNT) break;
    write_part(page, breakdown, next);
    written[next] = true;
  }
  vv_say(&page->out, "\n");
}

static void write_phases(vv_page *page, const vv_breakdown *breakdown) {
  if (breakdown->phases.count < 2) return;
  vv_say(&page->draft, "from\ttook\tCPU\tmostly\tphase\n");
  VV_EACH (phase, &breakdown->phases) {
    bool is_before = phase->largest_part == VV_PART_BEFORE_MAIN;
    // A sliver between two phases says nothing.
    if (!phase->name && phase->dur_ns < breakdown->dur_ns / 100) continue;
    bool has_state = !is_before && phase->largest_part != VV_PART_UNKNOWN;
    vv_say(&page->draft, "{time}\t{time}\t{time}\t{text}\t", phase->ts - breakdown->ts,
           phase->dur_ns, is_before ? VV_NOT_KNOWN : phase->cpu_ns,
           has_state ? vv_part_name(phase->largest_part) : "-");
    if (phase->name) {
      vv_say(&page->draft, phase->unfinished ? "{name} (unfinished)\n" : "{name}\n", phase->name);
    } else {
      vv_say(&page->draft, "({text})\n",
             is_before ? LABELS[VV_PART_BEFORE_MAIN] : "gaps and short slices");
    }
  }
  vv_page_table(page, "rrrll");
  vv_say(&page->out, "\n");
}

static void write_self_times(vv_page *page, const vv_breakdown *breakdown) {
  if (!breakdown->slices.count) return;
  vv_say(&page->draft, "self\t\tCPU\tcalls\tslice\n");
  VV_EACH (slice, &breakdown->slices) {
    if (slice > breakdown->slices.items && slice->self_ns < breakdown->slices.items->self_ns / 100)
      break;
    vv_say(&page->draft, "{time}\t{share}\t{time}\t{count}\t{name}{text}\n", slice->self_ns,
           slice->self_ns, breakdown->dur_ns, slice->cpu_ns, slice->calls, slice->name,
           slice->unfinished ? " (unfinished)" : "");
  }
  vv_page_table(page, "rrrrl");
  vv_say(&page->out, "\n");
}

void vv_write_breakdown(vv_page *page, const vv_breakdown *breakdown) {
  write_parts(page, breakdown);
  write_phases(page, breakdown);
  write_self_times(page, breakdown);
}
