// Which data sources a session's config has matched, and what they have written.
#include <stdlib.h>

#include "daemon/host_state.h"
#include "daemon/producer_port.h"
#include "daemon/session.h"

enum { MOST_NOTED_SOURCES = 4096 };

static vv_hosted_session *session_of(const vv_instance *instance) {
  return instance->recording->store->context;
}

static void note(vv_hosted_session *session, const vv_data_source *source,
                 const vv_source_config *wanted) {
  const vv_producer *producer = source->producer;
  const vv_producer_port *port = vv_producer_port_of(producer);
  size_t source_size = strlen(source->name) + 1, producer_size = strlen(producer->name) + 1;
  vv_noted_source *noted = session->source_count < MOST_NOTED_SOURCES
                               ? malloc(sizeof *noted + source_size + producer_size)
                               : NULL;
  if (!noted) return;
  *noted = (vv_noted_source){
      .producer_id = port ? port->id : 0,
      .pid = port ? port->connection.pid : 0,
      .buffer = wanted->buffer,
      .is_filtered_out = !vv_producer_is_admitted(producer, wanted),
  };
  memcpy(noted->source, source->name, source_size);
  noted->producer = memcpy(noted->source + source_size, producer->name, producer_size);
  vv_noted_source **link = &session->sources;
  while (*link) link = &(*link)->next;
  *link = noted;
  session->source_count++;
}

static void note_if_named(vv_hosted_session *session, const vv_data_source *source) {
  if (!session->recording || session->recording->state > VV_RECORDING_RUNNING) return;
  for (size_t i = 0; i < session->config.source_count; i++) {
    const vv_source_config *wanted = &session->config.sources[i];
    if (vv_text_is(wanted->name, source->name)) note(session, source, wanted);
  }
}

void vv_sessions_note_source(vv_host *host, const vv_data_source *source) {
  for (vv_hosted_session *each = host->sessions; each; each = each->next) {
    note_if_named(each, source);
  }
}

void vv_session_note_all_sources(vv_hosted_session *session) {
  for (const vv_producer *each = session->host->service.producers; each; each = each->next) {
    for (const vv_data_source *source = each->sources; source; source = source->next) {
      note_if_named(session, source);
    }
  }
}

static uint64_t *tally_of(const vv_hosted_session *session, uint32_t producer_id, uint32_t buffer) {
  vv_noted_source *each = session->sources;
  while (each && (each->producer_id != producer_id || each->buffer != buffer)) each = each->next;
  return each ? &each->bytes : NULL;
}

uint64_t *vv_session_tally(const vv_instance *instance) {
  return tally_of(session_of(instance), vv_producer_port_of(instance->source->producer)->id,
                  instance->wanted->buffer);
}

void vv_session_send_matches(vv_consumer_port *consumer, vv_request request) {
  const vv_hosted_session *session = consumer->session;
  vv_proto_writer reply = {0};
  for (const vv_noted_source *each = session->sources; each; each = each->next) {
    size_t match = vv_put_begin(&reply, VV_MATCHES_REPLY_MATCH);
    vv_put_string(&reply, VV_MATCH_SOURCE, each->source);
    vv_put_string(&reply, VV_MATCH_PRODUCER, each->producer);
    vv_put_varint(&reply, VV_MATCH_PID, (uint32_t)each->pid);
    vv_put_varint(&reply, VV_MATCH_IS_FILTERED_OUT, each->is_filtered_out);
    if (each->producer_id) {
      const uint64_t *bytes = tally_of(session, each->producer_id, each->buffer);
      vv_put_varint(&reply, VV_MATCH_BYTES, each->is_filtered_out ? 0 : *bytes);
    }
    vv_put_end(&reply, match);
    if (reply.size < VV_MAX_PAYLOAD_SIZE / 2) continue;
    vv_connection_reply_with(&consumer->connection, request, VV_MORE_TO_COME, &reply);
  }
  vv_connection_reply_with(&consumer->connection, request, VV_DONE, &reply);
}

void vv_session_report_instance(const vv_instance *instance, unsigned state) {
  vv_proto_writer event = {0};
  size_t change = vv_put_begin(&event, VV_OBSERVED_INSTANCE);
  vv_put_string(&event, VV_OBSERVED_INSTANCE_PRODUCER, instance->source->producer->name);
  vv_put_string(&event, VV_OBSERVED_INSTANCE_SOURCE, instance->source->name);
  vv_put_varint(&event, VV_OBSERVED_INSTANCE_STATE, state);
  vv_put_end(&event, change);
  vv_session_report(session_of(instance), VV_OBSERVE_INSTANCES, &event);
}
