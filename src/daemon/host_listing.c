// The host's producers, data sources and sessions, as a TracingServiceState.
#include <unistd.h>

#include "daemon/host_state.h"
#include "daemon/producer_port.h"
#include "daemon/session.h"

// Each entry is a piece of its own, and readers merge them.
typedef struct {
  size_t piece, message;
} listing_entry;

static listing_entry begin_entry(vv_proto_writer *out, uint32_t field) {
  size_t piece = vv_put_begin(out, VV_QUERY_REPLY_STATE);
  return (listing_entry){piece, vv_put_begin(out, field)};
}

static void end_entry(vv_proto_writer *out, listing_entry entry) {
  vv_put_end(out, entry.message);
  vv_put_end(out, entry.piece);
}

static void describe_producer(const vv_producer *producer, uint32_t spare_id,
                              vv_proto_writer *out) {
  const vv_producer_port *port = vv_producer_port_of(producer);
  uint32_t id = port ? port->id : spare_id;
  listing_entry entry = begin_entry(out, VV_STATE_PRODUCERS);
  vv_put_varint(out, VV_STATE_PRODUCER_ID, id);
  vv_put_string(out, VV_STATE_PRODUCER_NAME, producer->name);
  vv_put_varint(out, VV_STATE_PRODUCER_UID, producer->uid);
  vv_put_varint(out, VV_STATE_PRODUCER_PID, (uint32_t)(port ? port->connection.pid : getpid()));
  vv_put_string(out, VV_STATE_PRODUCER_SDK, port ? port->sdk_version : "built in");
  end_entry(out, entry);
  for (const vv_data_source *source = producer->sources; source; source = source->next) {
    entry = begin_entry(out, VV_STATE_SOURCES);
    size_t descriptor = vv_put_begin(out, VV_STATE_SOURCE_DESCRIPTOR);
    const vv_proto_writer *given = port ? &((const vv_remote_source *)source)->descriptor : NULL;
    if (given) vv_put_raw(out, given->data, given->size);
    if (!given) vv_put_string(out, VV_DESCRIPTOR_NAME, source->name);
    vv_put_end(out, descriptor);
    vv_put_varint(out, VV_STATE_SOURCE_PRODUCER_ID, id);
    end_entry(out, entry);
  }
}

static bool is_started(const vv_hosted_session *session) {
  return session->recording && session->recording->state == VV_RECORDING_RUNNING;
}

// In Perfetto's words.
static const char *state_of(const vv_hosted_session *session) {
  if (session->is_copy) return "CLONED_READ_ONLY";
  if (session->has_ended) return "DISABLED";
  if (!session->recording || session->recording->state == VV_RECORDING_WAITING) return "CONFIGURED";
  return is_started(session) ? "STARTED" : "STOP_WAIT";
}

static void describe_session(const vv_hosted_session *session, vv_proto_writer *out) {
  const vv_config *config = &session->config;
  size_t instances = 0;
  const vv_instance *each = session->recording ? session->recording->instances : NULL;
  for (; each; each = each->next) instances++;
  listing_entry entry = begin_entry(out, VV_STATE_SESSIONS);
  vv_put_varint(out, VV_STATE_SESSION_ID, session->id);
  vv_put_varint(out, VV_STATE_SESSION_UID, session->uid);
  vv_put_string(out, VV_STATE_SESSION_STATE, state_of(session));
  vv_put_bytes(out, VV_STATE_SESSION_NAME, config->unique_name.data,
               VV_MIN(config->unique_name.size, 1024));
  for (size_t i = 0; i < config->buffer_count; i++) {
    vv_put_varint(out, VV_STATE_SESSION_BUFFER_KB, config->buffers[i].size >> 10);
  }
  vv_put_varint(out, VV_STATE_SESSION_DURATION_MS, config->duration_ms);
  vv_put_varint(out, VV_STATE_SESSION_SOURCE_COUNT, instances);
  vv_put_varint(out, VV_STATE_SESSION_START_REALTIME, session->start_realtime);
  vv_put_varint(out, VV_STATE_SESSION_IS_STARTED, is_started(session));
  end_entry(out, entry);
}

void vv_host_describe(const vv_host *host, uint32_t uid, bool sessions_only, vv_proto_writer *out) {
  uint32_t spare_id = host->last_producer_id;
  for (const vv_producer *each = host->service.producers; each && !sessions_only;
       each = each->next) {
    describe_producer(each, spare_id += !vv_producer_port_of(each), out);
  }
  size_t count = 0, started = 0;
  for (const vv_hosted_session *each = host->sessions; each; each = each->next) {
    if (each->is_abandoned) continue;
    count++;
    started += is_started(each);
    if (!uid || uid == each->uid) describe_session(each, out);
  }
  size_t piece = vv_put_begin(out, VV_QUERY_REPLY_STATE);
  vv_put_varint(out, VV_STATE_SESSION_COUNT, count);
  vv_put_varint(out, VV_STATE_STARTED_COUNT, started);
  vv_put_varint(out, VV_STATE_LISTS_SESSIONS, true);
  vv_put_string(out, VV_STATE_VERSION, "Vivace " VIVACE_VERSION);
  vv_put_end(out, piece);
}
