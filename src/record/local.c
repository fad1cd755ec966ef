// A recording on this machine, with a service of our own or one that is running.
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/deadline.h"
#include "daemon/host.h"
#include "record/plan.h"
#include "record/recorder.h"
#include "wire/config_catalog.h"
#include "wire/fields/ipc.h"
#include "wire/sockets.h"

enum { START_TIMEOUT_MS = 10000, LONGEST_SOCKET_FOLDER = 64 };

typedef struct {
  vv_recorder *recorder;
  vv_consumer *consumer;

  // Of our own service.
  vv_host *host;
  vv_probes *probes;
  vv_probes_status probes_status;
  char folder[LONGEST_SOCKET_FOLDER + 16], producer_socket[100], consumer_socket[100];
} local_recording;

static bool make_sockets_folder(local_recording *self, vv_error *error) {
  const char *parent = vv_temporary_folder();
  snprintf(self->folder, sizeof self->folder, "%.64s/vivace-XXXXXX",
           strlen(parent) <= LONGEST_SOCKET_FOLDER ? parent : "/tmp");
  if (!mkdtemp(self->folder)) {
    vv_fail(error, "%s: %s", self->folder, strerror(errno));
    *self->folder = '\0';
    return false;
  }
  // A command that root starts may well become another user. It can still not consume.
  if (!geteuid()) chmod(self->folder, S_IRWXU | S_IXGRP | S_IXOTH);
  snprintf(self->producer_socket, sizeof self->producer_socket, "%s/producer", self->folder);
  snprintf(self->consumer_socket, sizeof self->consumer_socket, "%s/consumer", self->folder);
  return true;
}

static bool host_service(local_recording *self, vv_error *error) {
  if (!make_sockets_folder(self, error)) return false;
  const vv_host_options sockets = {.producer_socket = self->producer_socket,
                                   .consumer_socket = self->consumer_socket};
  if (!(self->host = vv_host_create(&sockets, error))) return false;
  self->probes = vv_probes_connect(vv_host_service(self->host), self->recorder->options->command);
  return vv_host_start(self->host, error) &&
         (self->consumer = vv_consumer_connect(self->consumer_socket, error));
}

static bool connect_to_service(local_recording *self, vv_error *error) {
  const vv_record_options *options = self->recorder->options;
  if (options->service == VV_SERVICE_OWN ||
      (options->service == VV_SERVICE_ANY && options->command)) {
    return host_service(self, error);
  }
  if ((self->consumer = vv_consumer_connect(NULL, error))) return true;
  if (options->service == VV_SERVICE_RUNNING) return false;
  if (getenv(VV_CONSUMER_SOCKET_VARIABLE)) {
    return vv_fail(error, "%s; --own-service records without it", error->message);
  }
  vv_recorder_tell(self->recorder, "No service is in reach (%s).", error->message);
  return host_service(self, error);
}

static void warn_of_config(const char *message, void *recorder) {
  // The summary has more to say about a source.
  if (!strstr(message, "unless another producer")) vv_recorder_warn(recorder, "%s", message);
}

static bool start_session(local_recording *self, vv_error *error) {
  vv_recorder *recorder = self->recorder;
  vv_text config = recorder->options->config;
  const vv_consumer_status *session = recorder->session = vv_consumer_status_of(self->consumer);
  const vv_warnings warnings = {warn_of_config, recorder};
  if (session->is_vivace && !vv_config_check_served(config, &warnings, error)) return false;
  bool writes_into_file = vv_proto_find(config, VV_CONFIG_WRITE_INTO_FILE).value;
  if (!vv_consumer_enable(self->consumer, config,
                          writes_into_file ? recorder->output.gathered.fd : -1, error)) {
    return false;
  }
  uint64_t deadline = vv_after_ms(START_TIMEOUT_MS);
  bool starts_now = vv_plan_trigger_mode(config) != VV_TRIGGER_MODE_START &&
                    !vv_proto_find(config, VV_CONFIG_DEFERRED_START).value;
  while (starts_now && recorder->options->command && !session->has_started && !session->has_ended &&
         vv_awake_time() < deadline) {
    if (!vv_consumer_wait(self->consumer, 100, error)) return false;
  }
  if (self->host) {
    vv_host_lock(self->host);
    self->probes_status = *vv_probes_status_of(self->probes);
    vv_host_unlock(self->host);
    recorder->probes = &self->probes_status;
  }
  return true;
}

static bool run_command(local_recording *self, vv_error *error) {
  char socket[160], marker[PATH_MAX + 32];
  snprintf(socket, sizeof socket, VV_PRODUCER_SOCKET_VARIABLE "=%s", self->producer_socket);
  snprintf(marker, sizeof marker, "VIVACE_TRACE_MARKER=%s", self->probes_status.marker);
  const char *variables[] = {socket, *self->probes_status.marker ? marker : NULL, NULL};
  if (!self->recorder->options->command && self->host) {
    vv_recorder_tell(self->recorder, "Recording. Programs join in with %s", socket);
  } else if (!self->recorder->options->command) {
    vv_recorder_tell(self->recorder, "Recording with the service at %s",
                     vv_socket_path(VV_CONSUMER_PORT));
  }
  return vv_recorder_run_command(self->recorder, self->host ? variables : NULL, error);
}

static bool take_snapshots(local_recording *self, vv_error *error) {
  vv_recorder *recorder = self->recorder;
  while (recorder->session->snapshots) {
    if (!vv_recorder_open_output(recorder, error) ||
        !vv_consumer_read_snapshot(self->consumer, &recorder->output.gathered.sink, error) ||
        !vv_consumer_update_matches(self->consumer, error) ||
        !vv_recorder_close_output(recorder, error)) {
      return false;
    }
  }
  return true;
}

static bool follow_session(local_recording *self, vv_error *error) {
  vv_recorder *recorder = self->recorder;
  while (!recorder->session->has_ended &&
         vv_watch_wait(&recorder->watch, vv_consumer_socket(self->consumer))) {
    uint64_t bytes;
    if (!vv_consumer_wait(self->consumer, 0, error) || !take_snapshots(self, error)) return false;
    if (!vv_recorder_wants_progress(recorder)) continue;
    vv_error ignored;
    vv_recorder_show_progress(
        recorder, vv_consumer_bytes_written(self->consumer, &bytes, &ignored) ? bytes : 0);
  }
  return true;
}

static bool finish_session(local_recording *self, vv_error *error) {
  vv_recorder *recorder = self->recorder;
  vv_text config = recorder->options->config;
  if (!vv_consumer_stop(self->consumer, error) || !take_snapshots(self, error) ||
      !vv_consumer_update_matches(self->consumer, error)) {
    return false;
  }
  if (!recorder->output.is_open) return true;
  bool is_written = vv_proto_find(config, VV_CONFIG_WRITE_INTO_FILE).value;
  return (is_written || vv_consumer_read(self->consumer, &recorder->output.gathered.sink, error)) &&
         vv_recorder_close_output(recorder, error);
}

static bool run_session(void *context, vv_error *error) {
  local_recording *self = context;
  if (!connect_to_service(self, error) || !start_session(self, error)) return false;
  if (!run_command(self, error)) {
    vv_output_discard(&self->recorder->output);
    return false;
  }
  return follow_session(self, error) && finish_session(self, error);
}

bool vv_record_locally(vv_recorder *recorder, vv_error *error) {
  local_recording self = {.recorder = recorder};
  bool recorded = vv_guard(run_session, &self, error);
  recorder->session = NULL;
  recorder->probes = NULL;
  vv_consumer_close(self.consumer);
  vv_host_destroy(self.host);
  vv_probes_free(self.probes);
  if (*self.folder) rmdir(self.folder);
  return recorded;
}
