#include <stdarg.h>
#include <stdio.h>

#include "base/unicode.h"
#include "record/plan.h"
#include "record/recorder.h"

enum { PROGRESS_PERIOD_MS = 200, TRIGGER_MARGIN_MS = 250 };

static void say(vv_recorder *recorder, void (*voice)(const char *), const char *format,
                va_list arguments) {
  const vv_record_voice *voices = &recorder->options->voice;
  if (!voice) return;
  char text[2048];
  vsnprintf(text, sizeof text, format, arguments);
  recorder->line.count = 0;
  vv_append_printable(&recorder->line, vv_text_of(text));
  if (voices->progress) voices->progress(NULL);
  voice(vv_buffer_string(&recorder->line));
}

void vv_recorder_tell(vv_recorder *recorder, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  say(recorder, recorder->options->voice.tell, format, arguments);
  va_end(arguments);
}

void vv_recorder_warn(vv_recorder *recorder, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  say(recorder, recorder->options->voice.warn, format, arguments);
  va_end(arguments);
}

bool vv_recorder_wants_progress(vv_recorder *recorder) {
  uint64_t now = vv_awake_time();
  if (!recorder->started_at) recorder->started_at = now;
  if (!recorder->options->voice.progress || now < recorder->next_progress_at) return false;
  recorder->next_progress_at = now + PROGRESS_PERIOD_MS * VV_NS_PER_MS / 2;
  return true;
}

void vv_recorder_show_progress(vv_recorder *recorder, uint64_t bytes) {
  const vv_watch *watch = &recorder->watch;
  const char *state = watch->interrupts                        ? "stopping"
                      : watch->has_children && !watch->command ? "recording the command's children"
                      : vv_plan_trigger_mode(recorder->options->config) ? "waiting for a trigger"
                                                                        : "recording";
  char line[128], size[32] = "";
  if (bytes) snprintf(size, sizeof size, ", %.1f MB", (double)bytes / 1e6);
  snprintf(line, sizeof line, "%s: %.1f s%s (Ctrl-C stops)", state,
           (double)(vv_awake_time() - recorder->started_at) / 1e9, size);
  recorder->options->voice.progress(line);
}

bool vv_recorder_run_command(vv_recorder *recorder, const char *const *variables, vv_error *error) {
  const vv_record_options *options = recorder->options;
  // A trigger that comes as the command ends still gets its time after.
  if (vv_plan_trigger_mode(options->config) >= VV_TRIGGER_MODE_STOP) {
    uint64_t delay_ms = vv_plan_longest_trigger_delay_ms(options->config);
    recorder->watch.linger_ns = (delay_ms + TRIGGER_MARGIN_MS) * VV_NS_PER_MS;
  }
  return !options->command || vv_watch_run(&recorder->watch, options->command, variables,
                                           recorder->output.is_for_stream, error);
}

bool vv_recorder_open_output(vv_recorder *recorder, vv_error *error) {
  const char *first = recorder->options->output;
  char path[PATH_MAX];
  if (recorder->output.is_open) return true;
  if (recorder->traces_kept) vv_path_with_word(path, first, '.', recorder->traces_kept + 1);
  return vv_output_open(&recorder->output, recorder->traces_kept ? path : first, error);
}

bool vv_recorder_close_output(vv_recorder *recorder, vv_error *error) {
  vv_output *output = &recorder->output;
  uint64_t size = vv_output_size(output);
  vv_tally *tally = &recorder->tally;
  vv_tally_free(tally);
  if (size && !vv_tally_file(tally, output->gathered.written_path, error)) return false;
  bool has_evidence = size && vv_summary_has_evidence(recorder);
  bool awaits_trigger = vv_plan_trigger_mode(recorder->options->config) && !tally->triggers.count;
  if (!has_evidence) {
    vv_output_discard(output);
    recorder->had_empty_trace |= !awaits_trigger;
    if (!awaits_trigger) vv_summary_tell(recorder, false);
    return true;
  }
  const char *path = output->is_for_stream ? output->stream.path : output->gathered.path;
  if (!recorder->traces_kept++ && !output->is_for_stream) path = recorder->options->output;
  if (!vv_output_keep(output, error)) return false;
  char length[48] = "";
  if (tally->started_at && tally->ended_at > tally->started_at) {
    snprintf(length, sizeof length, "%.2f s, ",
             (double)(tally->ended_at - tally->started_at) / 1e9);
  }
  vv_recorder_tell(recorder, "Wrote %s: %s%.1f %s", path, length,
                   (double)size / (size < 1000000 ? 1e3 : 1e6), size < 1000000 ? "kB" : "MB");
  vv_summary_tell(recorder, true);
  return true;
}

static void explain_missing_trigger(vv_recorder *recorder, vv_error *error) {
  vv_buffer *names = &recorder->line;
  bool is_rationed = false;
  names->count = 0;
  vv_text triggers = vv_proto_find(recorder->options->config, VV_CONFIG_TRIGGER_CONFIG).bytes;
  vv_proto_reader reader = vv_proto_read(triggers);
  for (vv_text rule; vv_plan_next(&reader, VV_TRIGGER_CONFIG_TRIGGERS, &rule);) {
    vv_list_append(names, 0, vv_proto_find(rule, VV_TRIGGER_RULE_NAME).bytes);
    is_rationed |= vv_proto_find(rule, VV_TRIGGER_RULE_SKIP_PROBABILITY).value ||
                   vv_proto_find(rule, VV_TRIGGER_RULE_MAX_PER_24_H).value;
  }
  vv_fail(error, "no trigger fired (%s), so no trace was written%s", vv_buffer_string(names),
          is_rationed ? "; skip_probability or max_per_24_h may have turned one down" : "");
}

static bool record(void *context, vv_error *error) {
  vv_recorder *recorder = context;
  bool on_phone = recorder->options->service == VV_SERVICE_PHONE;
  if (!vv_recorder_open_output(recorder, error)) return false;
  if (recorder->output.is_for_stream &&
      vv_plan_trigger_mode(recorder->options->config) == VV_TRIGGER_MODE_CLONE) {
    return vv_fail(error, "each snapshot is a file, so they cannot go to a pipe");
  }
  if (!(on_phone ? vv_record_on_phone : vv_record_locally)(recorder, error)) return false;
  if (recorder->had_empty_trace || !vv_plan_trigger_mode(recorder->options->config)) {
    vv_fail(error, "nothing was recorded, so no trace was written");
  } else {
    explain_missing_trigger(recorder, error);
  }
  return true;
}

vv_record_outcome vv_record(const vv_record_options *options, vv_error *error) {
  vv_recorder recorder = {.options = options};
  if (!vv_watch_open(&recorder.watch, error)) return VV_RECORD_FAILED;
  vv_record_outcome outcome = !vv_guard(record, &recorder, error) ? VV_RECORD_FAILED
                              : recorder.traces_kept              ? VV_RECORD_WRITTEN
                                                                  : VV_RECORD_EMPTY;
  if (options->voice.progress) options->voice.progress(NULL);
  vv_output_abandon(&recorder.output, error);
  if (!vv_watch_end_command(&recorder.watch)) {
    vv_recorder_warn(&recorder, "%s did not end when asked to, and runs on", recorder.watch.name);
  }
  vv_error how;
  if (vv_watch_command_failed(&recorder.watch, &how)) {
    if (outcome == VV_RECORD_WRITTEN) {
      outcome = VV_RECORD_COMMAND_FAILED;
      *error = how;
    } else {
      vv_recorder_warn(&recorder, "%s", how.message);
    }
  }
  vv_watch_close(&recorder.watch);
  vv_tally_free(&recorder.tally);
  vv_vec_free(&recorder.line);
  return outcome;
}
