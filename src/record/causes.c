// Why a source, a producer filter or an app yielded nothing.
#include "record/plan.h"
#include "record/recorder.h"
#include "wire/fields/ftrace.h"
#include "wire/fields/ipc.h"

enum { MOST_PRODUCERS_NAMED = 8 };

static bool is_repeat(const vv_match *first, const vv_match *match) {
  for (; first != match; first = first->next) {
    if (!strcmp(first->source, match->source) && !strcmp(first->producer, match->producer) &&
        first->is_filtered_out == match->is_filtered_out) {
      return true;
    }
  }
  return false;
}

// Appends `opening` and the producers of a source that were, or were not, filtered out; or nothing
// if there are none.
static bool append_producers(const vv_recorder *recorder, vv_text source, bool filtered_out,
                             const char *opening, vv_buffer *out) {
  const vv_match *first = recorder->session ? recorder->session->matches : NULL;
  size_t count = 0, start = out->count + strlen(opening);
  for (const vv_match *match = first; match && count < MOST_PRODUCERS_NAMED; match = match->next) {
    if (!vv_text_is(source, match->source) || match->is_filtered_out != filtered_out) continue;
    if (is_repeat(first, match)) continue;
    if (!count++) vv_buffer_printf(out, "%s", opening);
    vv_list_append(out, start, vv_text_of(match->producer));
  }
  return count;
}

static bool has_filter(vv_text config, vv_text name) {
  vv_proto_reader reader = vv_proto_read(config);
  for (vv_planned_source source; vv_plan_next_source(&reader, &source);) {
    if (vv_text_equal(source.name, name) &&
        (vv_proto_find(source.entry, VV_DATA_SOURCE_PRODUCER_NAME_FILTER).number ||
         vv_proto_find(source.entry, VV_DATA_SOURCE_PRODUCER_NAME_REGEX_FILTER).number)) {
      return true;
    }
  }
  return false;
}

static const char *cause_on_phone(const vv_recorder *recorder, vv_text name) {
  if (vv_text_is(name, VV_TRACK_EVENT_SOURCE)) {
    return recorder->android_level < VV_ANDROID_10 ? "Android 9 cannot record track events"
           : has_filter(recorder->options->config, name)
               ? "no app that its producer filter admits wrote an event"
               : "no app wrote one; that takes the Vivace or Perfetto SDK";
  }
  if (vv_text_ends(name, ".frametimeline")) {
    return recorder->android_level < VV_ANDROID_12 ? "it needs Android 12" : "no frame was drawn";
  }
  return "the phone has no such source, or it had nothing to write";
}

static const char *cause_of_absence(const vv_recorder *recorder, vv_text name) {
  bool is_kernel = vv_text_is(name, VV_FTRACE_SOURCE) || vv_text_is(name, VV_PROCESS_STATS_SOURCE);
  if (has_filter(recorder->options->config, name)) {
    return "no producer that its filter admits offered it";
  }
  if (vv_text_starts(name, "android.")) return "only Android has it; use --adb";
  if (is_kernel) return "no producer offered it; is traced_probes running?";
  if (!vv_text_is(name, VV_TRACK_EVENT_SOURCE)) return "no producer offered it";
  if (recorder->options->command && (getenv("VIVACE_OUTPUT") || getenv("VIVACE_CONFIG"))) {
    return "with VIVACE_OUTPUT or VIVACE_CONFIG set, a program records only for itself";
  }
  return "no program with the Vivace or Perfetto SDK connected";
}

void vv_explain_empty_source(const vv_recorder *recorder, vv_text name, vv_buffer *cause) {
  const vv_tally *tally = &recorder->tally;
  size_t start = cause->count;
  if (vv_text_is(name, VV_FTRACE_SOURCE) && tally->ftrace_failures.count) {
    VV_EACH (failure, &tally->ftrace_failures) vv_list_append(cause, start, vv_text_of(*failure));
  } else if (vv_proto_find(recorder->options->config, VV_CONFIG_DEFERRED_START).value) {
    vv_buffer_printf(cause, "the config has deferred_start, so the session never started");
  } else if (!recorder->session) {
    vv_buffer_printf(cause, "%s", cause_on_phone(recorder, name));
  } else if (vv_text_is(name, VV_PROCESS_STATS_SOURCE) && !tally->ftrace_failures.count &&
             recorder->probes) {
    vv_buffer_printf(cause, "the threads ended before they could be looked up");
  } else if (append_producers(recorder, name, false, "", cause)) {
    bool has_categories = vv_text_is(name, VV_TRACK_EVENT_SOURCE);
    vv_buffer_printf(cause, " started it, but wrote nothing%s",
                     has_categories ? " in the enabled categories" : "");
  } else if (!append_producers(recorder, name, true, "its producer filter left out ", cause)) {
    vv_buffer_printf(cause, "%s", cause_of_absence(recorder, name));
  }
}

static bool admits(const vv_proto_field *filter, const char *producer) {
  vv_proto_writer entry = {0};
  vv_put_field(&entry, filter);
  const vv_source_config source = {.entry = vv_proto_written(&entry)};
  const char *folder_end = strrchr(producer, '/');
  bool admitted = vv_source_admits(&source, producer) ||
                  (folder_end && vv_source_admits(&source, folder_end + 1));
  vv_proto_free(&entry);
  return admitted;
}

// A phone does not say who its producers were, but those of track events name themselves.
static bool is_filter_used(const vv_recorder *recorder, vv_text source,
                           const vv_proto_field *filter) {
  if (!recorder->session) {
    VV_EACH (process, &recorder->tally.processes) {
      if (process->has_track_events && process->name && admits(filter, process->name)) return true;
    }
    return !vv_text_is(source, VV_TRACK_EVENT_SOURCE);
  }
  for (const vv_match *match = recorder->session->matches; match; match = match->next) {
    if (!vv_text_is(source, match->source) || match->is_filtered_out) continue;
    if (admits(filter, match->producer)) return true;
    if (!strcmp(match->producer, VV_PROBES_NAME) && admits(filter, VV_PROBES_ALIAS)) return true;
  }
  return false;
}

void vv_warn_of_idle_filters(vv_recorder *recorder) {
  vv_buffer others = {0};
  vv_proto_reader sources = vv_proto_read(recorder->options->config);
  for (vv_planned_source source; vv_plan_next_source(&sources, &source);) {
    vv_proto_reader filters = vv_proto_read(source.entry);
    for (vv_proto_field filter; vv_proto_next(&filters, &filter);) {
      bool is_name = filter.number == VV_DATA_SOURCE_PRODUCER_NAME_FILTER;
      if (!is_name && filter.number != VV_DATA_SOURCE_PRODUCER_NAME_REGEX_FILTER) continue;
      if (is_filter_used(recorder, source.name, &filter)) continue;
      others.count = 0;
      append_producers(recorder, source.name, true, "; it was offered by ", &others);
      vv_recorder_warn(recorder, "%.*s: %s \"%.*s\" matched no producer%s",
                       VV_TEXT_ARGS(source.name),
                       is_name ? "producer_name_filter" : "producer_name_regex_filter",
                       VV_TEXT_ARGS(filter.bytes), vv_buffer_string(&others));
    }
  }
  vv_vec_free(&others);
}

// An app's further processes are named PACKAGE:SUFFIX.
static bool belongs_to(const char *process, vv_text package) {
  vv_text name = vv_text_of(process ?: "");
  return vv_text_equal(vv_text_split(&name, ':'), package) || vv_text_is(package, process ?: "");
}

// NULL if it has markers.
static const char *cause_of_silence(const vv_tally *tally, vv_text app) {
  bool has_run = false;
  VV_EACH (process, &tally->processes) {
    if (!belongs_to(process->name, app)) continue;
    if (process->markers) return NULL;
    has_run = true;
  }
  const vv_tallied_package *found = NULL;
  VV_EACH (package, &tally->packages) {
    if (belongs_to(package->name, app)) found = package;
  }
  if (!has_run) {
    return !found && tally->packages.count ? "it is not installed"
                                           : "it did not run during the recording";
  }
  if (found && found->allows_tracing) return "it allows tracing, but wrote none";
  return found
             ? "it is not profileable; put <profileable android:shell=\"true\"/> in its manifest"
             : "it may not be profileable or debuggable; see <profileable android:shell=\"true\"/>";
}

void vv_warn_of_silent_apps(vv_recorder *recorder) {
  vv_proto_reader reader = vv_proto_read(vv_plan_ftrace(recorder->options->config));
  for (vv_text app;
       !recorder->session && vv_plan_next(&reader, VV_FTRACE_CONFIG_ATRACE_APPS, &app);) {
    const char *cause = vv_text_find(app, "*") ? NULL : cause_of_silence(&recorder->tally, app);
    if (cause) vv_recorder_warn(recorder, "%.*s has no markers: %s", VV_TEXT_ARGS(app), cause);
  }
}
