// The lines that say what each source yielded, and what was lost.
#include <inttypes.h>

#include "base/unicode.h"
#include "record/plan.h"
#include "record/recorder.h"
#include "wire/fields/packet.h"

enum { MOST_PROCESSES_NAMED = 4 };

static const struct {
  const char *source;
  uint32_t field;
  const char *unit;
  bool is_context;  // it only explains what other sources saw
} YIELDS[] = {
    {VV_FTRACE_SOURCE, VV_PACKET_FTRACE_EVENTS, "event", false},
    {VV_TRACK_EVENT_SOURCE, VV_PACKET_TRACK_EVENT, "event", false},
    {VV_PROCESS_STATS_SOURCE, VV_PACKET_PROCESS_TREE, "process", true},
    {VV_PACKAGES_SOURCE, VV_PACKET_PACKAGES_LIST, "package", true},
    {"android.surfaceflinger.frametimeline", VV_PACKET_FRAME_TIMELINE_EVENT, "event", false},
    {"android.log", VV_PACKET_ANDROID_LOG, "packet", false},
    {"android.heapprofd", VV_PACKET_HEAP_PROFILE, "packet", false},
    {"android.java_hprof", VV_PACKET_HEAP_GRAPH, "packet", false},
    {"linux.sys_stats", VV_PACKET_SYS_STATS, "sample", false},
    {"linux.perf", VV_PACKET_PERF_SAMPLE, "sample", false},
    {"linux.system_info", VV_PACKET_CPU_INFO, "packet", true},
};

typedef struct {
  uint64_t count;
  uint32_t field;
  const char *unit;  // NULL if all that is known is that there is something
  bool is_context;
} source_yield;

void vv_list_append(vv_buffer *list, size_t start, vv_text item) {
  if (list->count > start) vv_buffer_append(list, vv_text_of(", "));
  vv_append_printable(list, item);
}

static bool is_config_source(const vv_recorder *recorder, uint32_t field) {
  for (size_t i = 0; i < VV_LENGTH(YIELDS); i++) {
    if (YIELDS[i].field == field)
      return vv_plan_has_source(recorder->options->config, YIELDS[i].source);
  }
  return field == VV_PACKET_FTRACE_STATS || field == VV_PACKET_TRACK_DESCRIPTOR;
}

// A source that we do not know may write any packet. Our service counts what its producers sent;
// with others, all packets that no known source explains are taken to be its own.
static bool may_have_yielded(const vv_recorder *recorder, vv_text name) {
  bool is_offered = !recorder->session;
  for (const vv_match *match = is_offered ? NULL : recorder->session->matches; match;
       match = match->next) {
    if (!vv_text_is(name, match->source) || match->is_filtered_out) continue;
    if (match->bytes > 0) return true;
    is_offered |= match->bytes < 0;
  }
  for (uint32_t field = 0; is_offered && field < VV_TALLIED_FIELDS; field++) {
    if (recorder->tally.packets[field] && !is_config_source(recorder, field)) return true;
  }
  return false;
}

static source_yield yield_of(const vv_recorder *recorder, vv_text name) {
  const vv_tally *tally = &recorder->tally;
  for (size_t i = 0; i < VV_LENGTH(YIELDS); i++) {
    if (!vv_text_is(name, YIELDS[i].source)) continue;
    uint32_t field = YIELDS[i].field;
    uint64_t count = tally->packets[field];
    if (field == VV_PACKET_FTRACE_EVENTS) count = tally->kernel_events;
    if (field == VV_PACKET_PACKAGES_LIST) count = tally->packages.count;
    if (field == VV_PACKET_PROCESS_TREE) {
      count += tally->packets[VV_PACKET_PROCESS_STATS];
      count = count ? VV_MAX(tally->processes.count, 1) : 0;
    }
    return (source_yield){count, field, YIELDS[i].unit, YIELDS[i].is_context};
  }
  return (source_yield){.count = may_have_yielded(recorder, name)};
}

bool vv_summary_has_evidence(const vv_recorder *recorder) {
  bool has_context = false, wants_more = false;
  vv_proto_reader reader = vv_proto_read(recorder->options->config);
  for (vv_planned_source source; vv_plan_next_source(&reader, &source);) {
    source_yield yield = yield_of(recorder, source.name);
    if (yield.count && !yield.is_context) return true;
    has_context |= yield.count != 0;
    wants_more |= !yield.is_context;
  }
  return has_context && !wants_more;
}

static void append_count(vv_buffer *out, uint64_t count, const char *unit) {
  uint64_t scale = 1;
  while (count / scale >= 1000) scale *= 1000;
  vv_buffer_printf(out, "%" PRIu64, count / scale);
  while (scale /= 1000) vv_buffer_printf(out, ",%03" PRIu64, count / scale % 1000);
  bool hisses = vv_text_ends(vv_text_of(unit), "ch") || vv_text_ends(vv_text_of(unit), "s");
  vv_buffer_printf(out, " %s%s", unit, count == 1 ? "" : hisses ? "es" : "s");
}

static void append_writers(const vv_tally *tally, vv_buffer *out) {
  size_t count = 0, start = 0;
  VV_EACH (process, &tally->processes) {
    if (!process->has_track_events || count++ >= MOST_PROCESSES_NAMED) continue;
    if (count == 1) {
      vv_buffer_printf(out, " from ");
      start = out->count;
    }
    vv_list_append(out, start, vv_text_of(process->name ?: "a process"));
    vv_buffer_printf(out, " (%u)", process->pid);
  }
  if (count > MOST_PROCESSES_NAMED)
    vv_buffer_printf(out, " and %zu more", count - MOST_PROCESSES_NAMED);
}

static void describe(const vv_recorder *recorder, source_yield yield, vv_buffer *out) {
  const vv_tally *tally = &recorder->tally;
  if (!yield.unit) {
    vv_buffer_printf(out, "recorded");
    return;
  }
  append_count(out, yield.count, yield.unit);
  if (yield.field == VV_PACKET_TRACK_EVENT) append_writers(tally, out);
  if (yield.field != VV_PACKET_FTRACE_EVENTS) return;
  vv_buffer_printf(out, ": ");
  append_count(out, tally->switches, "context switch");
  if (tally->inferred_switches) {
    vv_buffer_printf(out, " (%" PRIu64 " inferred)", tally->inferred_switches);
  }
  if (tally->markers) {
    vv_buffer_printf(out, ", ");
    append_count(out, tally->markers, "marker");
  }
  if (recorder->probes && recorder->probes->follows_children) {
    vv_buffer_printf(out, ", of the command alone (%s)", recorder->probes->ftrace_problem.message);
  }
}

static bool is_first_of_its_name(vv_text config, const vv_planned_source *source) {
  vv_proto_reader reader = vv_proto_read(config);
  for (vv_planned_source other; vv_plan_next_source(&reader, &other);) {
    if (vv_text_equal(other.name, source->name)) return other.entry.data == source->entry.data;
  }
  return true;
}

// A preset asks for all that might be there, so only the lack of scheduling is worth a warning.
static void tell_sources(vv_recorder *recorder, bool has_evidence, bool empty_ones,
                         vv_buffer *text) {
  const vv_record_options *options = recorder->options;
  vv_proto_reader reader = vv_proto_read(options->config);
  for (vv_planned_source source; vv_plan_next_source(&reader, &source);) {
    source_yield yield = yield_of(recorder, source.name);
    bool is_expected =
        yield.is_context || (options->is_preset && yield.field != VV_PACKET_FTRACE_EVENTS);
    bool warns = !yield.count && !(has_evidence && is_expected);
    if (warns != empty_ones || !is_first_of_its_name(options->config, &source)) continue;
    text->count = 0;
    if (yield.count) {
      describe(recorder, yield, text);
    } else {
      vv_buffer_printf(text, "nothing: ");
      vv_explain_empty_source(recorder, source.name, text);
    }
    if (warns) {
      vv_recorder_warn(recorder, "%.*s yielded %s", VV_TEXT_ARGS(source.name),
                       vv_buffer_string(text));
    } else {
      vv_recorder_tell(recorder, "  %-21.*s %s", VV_TEXT_ARGS(source.name), vv_buffer_string(text));
    }
  }
}

static const char *joined(const vv_tallied_names *names, vv_buffer *text) {
  text->count = 0;
  VV_EACH (name, names) vv_list_append(text, 0, vv_text_of(*name));
  return vv_buffer_string(text);
}

static void warn_of_ftrace(vv_recorder *recorder, vv_buffer *text) {
  const vv_tally *tally = &recorder->tally;
  bool is_perf = recorder->probes && recorder->probes->follows_children;
  if (tally->unknown_events.count) {
    vv_recorder_warn(recorder, "the kernel has no event %s", joined(&tally->unknown_events, text));
  }
  if (tally->ftrace_failures.count && tally->kernel_events) {
    vv_recorder_warn(recorder, "the kernel refused to enable %s",
                     joined(&tally->ftrace_failures, text));
  }
  if (tally->atrace_failures.count && !recorder->session) {
    vv_recorder_warn(recorder, "atrace: %s", joined(&tally->atrace_failures, text));
  }
  if (tally->kernel_events_lost) {
    text->count = 0;
    append_count(text, tally->kernel_events_lost, "event");
    vv_recorder_warn(recorder, "the kernel lost %s; raise ftrace_config.buffer_size_kb",
                     vv_buffer_string(text));
  } else if (tally->has_kernel_gaps) {
    vv_recorder_warn(recorder, "some of the kernel's events were lost%s",
                     is_perf ? "; raise 'ulimit -l'" : "");
  }
}

static void warn_of_loss(vv_recorder *recorder) {
  const vv_tally *tally = &recorder->tally;
  vv_text config = recorder->options->config;
  uint64_t limit = vv_proto_find(config, VV_CONFIG_MAX_FILE_SIZE_BYTES).value;
  if (tally->chunks_discarded && limit) {
    vv_recorder_warn(recorder, "events were dropped as a buffer or the file reached its size");
  } else if (tally->chunks_discarded) {
    vv_recorder_warn(recorder, "a buffer was full, so events were dropped; raise its size with -b");
  } else if (tally->packets_lost) {
    vv_recorder_warn(recorder,
                     "events were dropped: they came faster than the service took them, or from "
                     "more threads than the shared memory has room for");
  }
  // With a trigger, that is what the ring is for.
  if (tally->chunks_overwritten && !tally->triggers.count) {
    vv_recorder_warn(recorder,
                     "a ring buffer wrapped, so the start is missing; raise its size with -b");
  }
  if (tally->failed_flushes) {
    vv_recorder_warn(recorder,
                     "a producer did not answer in time, so its last events may be missing");
  }
}

void vv_summary_tell(vv_recorder *recorder, bool has_evidence) {
  vv_buffer text = {0};
  if (has_evidence) tell_sources(recorder, has_evidence, false, &text);
  if (recorder->tally.triggers.count) {
    vv_recorder_tell(recorder, "  %-21s %s", "trigger", joined(&recorder->tally.triggers, &text));
  }
  tell_sources(recorder, has_evidence, true, &text);
  vv_warn_of_idle_filters(recorder);
  vv_warn_of_silent_apps(recorder);
  warn_of_ftrace(recorder, &text);
  warn_of_loss(recorder);
  vv_vec_free(&text);
}
