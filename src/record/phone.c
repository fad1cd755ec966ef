// A recording by a phone's own perfetto, through adb.
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/deadline.h"
#include "record/adb.h"
#include "record/phone_config.h"
#include "record/plan.h"
#include "record/recorder.h"
#include "wire/fields/ftrace.h"

// The one folder in which perfetto may write, on a phone without root.
#define TRACES_FOLDER "/data/misc/perfetto-traces"
// perfetto prints this when its config is refused, and exits with 0.
#define SERVICE_ERROR "Service error"

enum {
  POLL_MS = 100,
  PROPERTY_TIMEOUT_MS = 5000,
  START_TIMEOUT_MS = 20000,
  STOP_TIMEOUT_MS = 60000
};
enum { AFTER_LAUNCH_MS = 2000 };

typedef struct {
  vv_recorder *recorder;
  vv_adb adb;
  char path[96];  // of the trace, on the phone
  char package[256], activity[512];
  vv_proto_writer config;  // as the phone gets it
  vv_adb_run perfetto;
  int64_t perfetto_pid;  // on the phone
  vv_buffer log;         // what it has printed
  vv_buffer files;
} phone_recording;

static bool is_answer(const phone_recording *self, const char *answer) {
  return vv_text_is(vv_buffer_text(&self->adb.output), answer);
}

// Android 9 and 10 have the service, but start it only on a Pixel.
static bool enable_traced(phone_recording *self, vv_error *error) {
  vv_adb *adb = &self->adb;
  for (uint64_t deadline = 0; !deadline || vv_awake_time() < deadline; usleep(POLL_MS * 1000)) {
    if (!vv_adb_shell(adb, NULL, error, "getprop init.svc.traced; getprop init.svc.traced_probes"))
      return false;
    if (is_answer(self, "running\nrunning")) return true;
    if (deadline) continue;
    vv_recorder_tell(self->recorder,
                     "Turning on the tracing service of %s (persist.traced.enable).", adb->serial);
    if (!vv_adb_shell(adb, NULL, error, "setprop persist.traced.enable 1")) return false;
    deadline = vv_after_ms(PROPERTY_TIMEOUT_MS);
  }
  return vv_fail(error, "the tracing service of %s does not start", adb->serial);
}

static bool prepare_phone(phone_recording *self, vv_error *error) {
  vv_adb *adb = &self->adb;
  const char *serial = self->recorder->options->serial ?: getenv("ANDROID_SERIAL");
  int64_t level;
  if (!vv_adb_choose_device(adb, serial && *serial ? serial : NULL, error) ||
      !vv_adb_shell(adb, NULL, error, "getprop ro.build.version.sdk")) {
    return false;
  }
  if (!vv_text_to_int(vv_buffer_text(&adb->output), &level) || level < VV_ANDROID_9) {
    return vv_fail(error, "%s has API level '%s', and perfetto needs Android 9 (%d)", adb->serial,
                   adb->output.items, VV_ANDROID_9);
  }
  self->recorder->android_level = (int)level;
  return level > VV_ANDROID_10 || enable_traced(self, error);
}

// Names go into the phone's shell between single quotes.
static bool is_plain_name(vv_text name) {
  for (size_t i = 0; i < name.size; i++) {
    uint8_t c = (uint8_t)name.data[i];
    bool is_letter = (uint8_t)((c | 0x20) - 'a') < 26 || c >= 0x80;
    if (!is_letter && !vv_is_digit((char)c) && !(c && strchr("._$/", c))) return false;
  }
  return name.size;
}

static bool find_activity(phone_recording *self, vv_error *error) {
  vv_adb *adb = &self->adb;
  const char *launch = self->recorder->options->launch;
  vv_text activity = vv_text_of(launch);
  if (!is_plain_name(activity) || activity.size >= sizeof self->package) {
    return vv_fail(error, "'%s' is not a PACKAGE or a PACKAGE/ACTIVITY", launch);
  }
  snprintf(self->package, sizeof self->package, "%.*s", (int)strcspn(launch, "/"), launch);
  if (!vv_adb_shell(adb, NULL, error, "pm path '%s' || true", self->package)) return false;
  if (!adb->output.count)
    return vv_fail(error, "%s is not installed on %s", self->package, adb->serial);
  if (!strchr(launch, '/')) {
    if (!vv_adb_shell(adb, NULL, error,
                      "cmd package resolve-activity --brief -a android.intent.action.MAIN "
                      "-c android.intent.category.LAUNCHER '%s'",
                      self->package)) {
      return false;
    }
    activity = vv_text_of(strrchr(adb->output.items, '\n') ?: adb->output.items);
    activity = vv_text_trim(activity);
    if (!is_plain_name(activity) || !vv_text_starts(activity, self->package)) {
      return vv_fail(error, "%s has no single launcher activity; name one as %s/ACTIVITY", launch,
                     launch);
    }
  }
  snprintf(self->activity, sizeof self->activity, "%.*s", VV_TEXT_ARGS(activity));
  return true;
}

// The cause is the service's error, or else in its last line.
static bool fail_with_log(phone_recording *self, const char *what, vv_error *error) {
  vv_text line = {"", 0};
  for (vv_text rest = vv_text_trim(vv_buffer_text(&self->log));
       rest.size && !vv_text_find(line, SERVICE_ERROR);) {
    line = vv_text_split(&rest, '\n');
  }
  return vv_fail(error, "%s on %s: %.*s", what, self->adb.serial, VV_TEXT_ARGS(line));
}

static bool fit_config(phone_recording *self, vv_error *error) {
  vv_adb *adb = &self->adb;
  if (!vv_adb_shell(adb, NULL, error, "atrace --list_categories 2>/dev/null || true")) return false;
  vv_fit_config_to_phone(self->recorder, vv_buffer_text(&adb->output), &self->config);
  return true;
}

// The config is binary and comes on standard input, which suits every version: Android 9 reads no
// text, and before 12 perfetto may open no file of ours.
static bool start_perfetto(phone_recording *self, vv_error *error) {
  char line[256];
  snprintf(self->path, sizeof self->path, TRACES_FOLDER "/vivace-%" PRIx64, vv_random());
  snprintf(line, sizeof line, "echo $$; exec perfetto -c - -o %s 2>&1", self->path);
  if (!vv_adb_start(&self->adb, line, vv_proto_written(&self->config), &self->perfetto, error))
    return false;
  bool is_running = true;
  for (uint64_t deadline = vv_after_ms(START_TIMEOUT_MS);
       is_running && vv_awake_time() < deadline;) {
    is_running = vv_adb_read(&self->perfetto, POLL_MS, &self->log);
    vv_text log = vv_buffer_text(&self->log);
    if (vv_text_find(log, "\n")) vv_text_consume_int(&log, &self->perfetto_pid);
    if (vv_text_find(log, "Connected to")) return true;
  }
  return fail_with_log(self, "perfetto did not start", error);
}

// The service turns markers on a little after it has the config.
static bool await_markers(phone_recording *self, vv_error *error) {
  vv_text config = self->recorder->options->config, ftrace = vv_plan_ftrace(config);
  bool has_apps = vv_proto_find(ftrace, VV_FTRACE_CONFIG_ATRACE_APPS).number;
  if (!has_apps || vv_plan_trigger_mode(config) == VV_TRIGGER_MODE_START) return true;
  for (uint64_t deadline = vv_after_ms(PROPERTY_TIMEOUT_MS);
       vv_awake_time() < deadline && vv_adb_read(&self->perfetto, POLL_MS, &self->log);) {
    if (!vv_adb_shell(&self->adb, NULL, error, "getprop debug.atrace.app_number")) return false;
    if (self->adb.output.count && !is_answer(self, "0")) break;
  }
  return true;
}

// `am` waits for the first frame, and may print an error and still succeed.
static bool launch_app(phone_recording *self, vv_error *error) {
  vv_recorder *recorder = self->recorder;
  vv_text config = recorder->options->config;
  if (!vv_adb_shell(&self->adb, NULL, error,
                    "am start -W -a android.intent.action.MAIN -c android.intent.category.LAUNCHER "
                    "-n '%s' 2>&1",
                    self->activity)) {
    return false;
  }
  const char *problem = strstr(self->adb.output.items, "Error: ");
  if (problem)
    return vv_fail(error, "cannot launch %s: %.*s", self->activity, (int)strcspn(problem, "\r\n"),
                   problem);
  bool has_end = recorder->options->command || vv_plan_trigger_mode(config) ||
                 vv_proto_find(config, VV_CONFIG_DURATION_MS).value;
  if (!has_end) recorder->watch.stop_at = vv_after_ms(AFTER_LAUNCH_MS);
  return true;
}

static bool follow_perfetto(phone_recording *self, vv_error *error) {
  vv_recorder *recorder = self->recorder;
  const vv_record_options *options = recorder->options;
  char serial[160];
  snprintf(serial, sizeof serial, "ANDROID_SERIAL=%s", self->adb.serial);
  if ((options->launch || options->command) && !await_markers(self, error)) return false;
  if (options->launch && !launch_app(self, error)) return false;
  if (!vv_recorder_run_command(recorder, (const char *[]){serial, NULL}, error)) return false;
  if (!options->launch && !options->command)
    vv_recorder_tell(recorder, "Recording on %s", self->adb.serial);
  while (vv_adb_read(&self->perfetto, 0, &self->log) &&
         vv_watch_wait(&recorder->watch, self->perfetto.output)) {
    if (vv_recorder_wants_progress(recorder)) vv_recorder_show_progress(recorder, 0);
  }
  return true;
}

// On SIGINT it finishes the trace.
static bool stop_perfetto(phone_recording *self, vv_error *error) {
  bool is_running = self->perfetto.pid && vv_adb_read(&self->perfetto, 0, &self->log);
  if (is_running && self->perfetto_pid > 1) {
    if (!vv_adb_shell(&self->adb, NULL, error, "kill -INT %" PRId64 " || true", self->perfetto_pid))
      return false;
    for (uint64_t deadline = vv_after_ms(STOP_TIMEOUT_MS);
         is_running && vv_awake_time() < deadline;) {
      is_running = vv_adb_read(&self->perfetto, POLL_MS, &self->log);
    }
  }
  return !is_running || fail_with_log(self, "perfetto does not stop", error);
}

// A line for each that is not empty: its size and its path. Snapshots are numbered from 0.
static bool list_traces(phone_recording *self, vv_error *error) {
  if (!vv_adb_shell(&self->adb, NULL, error,
                    "t=%s; [ -s $t ] && stat -c '%%s %%n' $t; n=0; "
                    "while [ -e $t.$n ]; do stat -c '%%s %%n' $t.$n; n=$((n + 1)); done",
                    self->path)) {
    return false;
  }
  vv_buffer_append(&self->files, vv_buffer_text(&self->adb.output));
  return true;
}

// `adb pull` is refused on Android 9.
static bool pull_traces(phone_recording *self, vv_error *error) {
  vv_recorder *recorder = self->recorder;
  for (vv_text rest = vv_buffer_text(&self->files); rest.size;) {
    vv_text file = vv_text_trim(vv_text_split(&rest, '\n'));
    int64_t size;
    if (!vv_text_consume_int(&file, &size)) return vv_fail(error, "adb: cannot list the trace");
    if (!vv_recorder_open_output(recorder, error) ||
        !vv_adb_shell(&self->adb, &recorder->output.gathered.sink, error, "cat%.*s",
                      VV_TEXT_ARGS(file))) {
      return false;
    }
    if (vv_output_size(&recorder->output) != (uint64_t)size)
      return vv_fail(error, "adb: the copy of the trace is incomplete");
    if (!vv_recorder_close_output(recorder, error)) return false;
  }
  return true;
}

static bool run_session(void *context, vv_error *error) {
  phone_recording *self = context;
  const char *launch = self->recorder->options->launch;
  if (!prepare_phone(self, error) || !fit_config(self, error)) return false;
  if (launch && (!find_activity(self, error) ||
                 !vv_adb_shell(&self->adb, NULL, error, "am force-stop '%s'", self->package))) {
    return false;
  }
  vv_error later;
  bool followed = start_perfetto(self, error) && follow_perfetto(self, error);
  bool stopped = stop_perfetto(self, followed ? error : &later);
  if (followed && !(stopped && list_traces(self, error) && pull_traces(self, error))) {
    return vv_fail(error, "%s; the trace stays on the phone as %s", error->message, self->path);
  }
  vv_adb_shell(&self->adb, NULL, &later, "rm -f %s %s.*", self->path, self->path);
  if (!followed || self->files.count) return followed;
  return (vv_plan_trigger_mode(self->recorder->options->config) &&
          !vv_text_find(vv_buffer_text(&self->log), SERVICE_ERROR)) ||
         fail_with_log(self, "perfetto wrote no trace", error);
}

bool vv_record_on_phone(vv_recorder *recorder, vv_error *error) {
  phone_recording self = {.recorder = recorder, .adb.watch = &recorder->watch};
  bool recorded = vv_guard(run_session, &self, error);
  vv_adb_finish(&self.perfetto);
  vv_adb_free(&self.adb);
  vv_proto_free(&self.config);
  vv_vec_free(&self.log);
  vv_vec_free(&self.files);
  return recorded;
}
