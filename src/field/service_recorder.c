// Keeps a preset on our service or on Perfetto's.
#include <inttypes.h>
#include <stdio.h>

#include "base/system.h"
#include "daemon/consumer.h"
#include "field/recorder.h"

enum { START_TIMEOUT_MS = 3000 };

typedef struct {
  const vv_recorder *recorder;
  vv_consumer *consumer;
  char name[48];
} service_session;

static void disarm(void *armed) {
  service_session *session = armed;
  vv_consumer_close(session->consumer);
  free(session);
}

// A producer that is stuck must not keep the others from being armed.
static bool await_start(vv_consumer *consumer, vv_error *error) {
  uint64_t deadline = vv_awake_time() + START_TIMEOUT_MS * VV_NS_PER_MS;
  const vv_consumer_status *status = vv_consumer_status_of(consumer);
  if (!vv_consumer_update_matches(consumer, error)) return false;
  while (status->matches && !status->has_started && vv_awake_time() < deadline) {
    if (!vv_consumer_wait(consumer, 50, error)) return false;
  }
  return true;
}

static void *arm(const vv_recorder *recorder, const vv_preset *preset, vv_error *error) {
  service_session *session = calloc(1, sizeof *session);
  if (!session) return vv_fail(error, VV_OUT_OF_MEMORY), NULL;
  session->recorder = recorder;
  snprintf(session->name, sizeof session->name, "vivace-field-%016" PRIx64, vv_random());
  vv_proto_writer config = {0};
  vv_put_raw(&config, preset->armed.data, preset->armed.size);
  vv_put_string(&config, VV_CONFIG_UNIQUE_SESSION_NAME, session->name);
  bool is_armed = (!config.failed || vv_fail(error, VV_OUT_OF_MEMORY)) &&
                  (session->consumer = vv_consumer_connect(recorder->socket, error)) &&
                  vv_consumer_enable(session->consumer, vv_proto_written(&config), -1, error) &&
                  await_start(session->consumer, error);
  vv_proto_free(&config);
  if (!is_armed) disarm(session);
  return is_armed ? session : NULL;
}

static int descriptor(void *armed) {
  return vv_consumer_socket(((service_session *)armed)->consumer);
}

static bool is_recording(void *armed, vv_error *why_not) {
  vv_consumer *consumer = ((service_session *)armed)->consumer;
  return vv_consumer_wait(consumer, 0, why_not) &&
         (!vv_consumer_status_of(consumer)->has_ended || vv_fail(why_not, "its session ended"));
}

// A service that cannot clone a session by name gives the session itself, which is armed anew.
static bool read_rings(service_session *session, vv_trace_sink *sink, vv_error *error) {
  vv_consumer *reader = vv_consumer_connect(session->recorder->socket, error);
  bool is_cloned = reader && vv_consumer_read_copy(reader, session->name, sink, error);
  vv_consumer_close(reader);
  if (is_cloned || sink->size) return is_cloned;
  return vv_consumer_stop(session->consumer, error) &&
         vv_consumer_read(session->consumer, sink, error);
}

static int copy(void *armed, const char *folder, vv_error *error) {
  vv_trace_file file;
  if (vv_scratch_trace_open(&file, folder, error) && read_rings(armed, &file.sink, error)) {
    return file.fd;
  }
  vv_trace_file_close(&file);
  return -1;
}

vv_recorder vv_service_recorder(const char *consumer_socket) {
  return (vv_recorder){arm,
                       descriptor,
                       is_recording,
                       copy,
                       vv_write_system_window,
                       disarm,
                       .socket = consumer_socket};
}
