// What a consumer asks of the service. It reaches only the sessions of its own user, unless it is
// root.
#include <unistd.h>

#include "daemon/host_state.h"
#include "daemon/session.h"
#include "service/journal.h"

static void reply(vv_consumer_port *consumer, vv_request request, bool succeeded) {
  vv_connection_reply(&consumer->connection, request, succeeded ? VV_DONE : VV_REFUSED,
                      (vv_text){0});
}

static void enable(vv_consumer_port *consumer, vv_request request, const vv_proto_field *fields) {
  vv_error error;
  int file = vv_inbox_take_fd(&consumer->connection.inbox);
  if (consumer->session) {
    if (file >= 0) close(file);
    vv_fail(&error, "this connection already has a session");
    if (fields[VV_ENABLE_NOTIFICATION_ONLY].value) {
      consumer->enable = request;
      return;
    }
  } else if ((consumer->session =
                  vv_session_enable(consumer, fields[VV_ENABLE_CONFIG].bytes, file, &error))) {
    consumer->enable = request;
    return;
  }
  vv_proto_writer refusal = {0};
  vv_put_varint(&refusal, VV_ENABLE_REPLY_DISABLED, true);
  vv_put_string(&refusal, VV_ENABLE_REPLY_ERROR, error.message);
  vv_connection_reply_with(&consumer->connection, request, VV_DONE, &refusal);
}

static void read_buffers(vv_consumer_port *consumer, vv_request request, vv_text arguments) {
  vv_hosted_session *session = consumer->session;
  bool has_trace = session && session->store && session->file < 0 &&
                   (session->is_copy || vv_recording_has_trace(session->recording));
  if (!has_trace || consumer->read.wants_reply || !request.wants_reply) {
    reply(consumer, request, !has_trace);
    return;
  }
  vv_proto_reader reader = vv_proto_read(arguments);
  vv_proto_field field;
  consumer->reads_framed = vv_proto_next(&reader, &field) && field.number == VV_READ_WANTS_FRAMED;
  consumer->read = request;
  vv_session_add_job(session, VV_JOB_SEND);
}

static void flush(vv_consumer_port *consumer, vv_request request) {
  vv_recording *recording = consumer->session ? consumer->session->recording : NULL;
  bool is_live = recording && recording->state <= VV_RECORDING_FINISHING;
  if (!is_live || consumer->flush_count == VV_LENGTH(consumer->flushes)) {
    reply(consumer, request, recording && !is_live);
    return;
  }
  consumer->flushes[consumer->flush_count++] = request;
  if (recording->state != VV_RECORDING_FINISHING) vv_recording_flush(recording);
}

// Refuses the calls that the session would have answered.
static void leave_session(vv_consumer_port *consumer) {
  for (size_t i = 0; i < consumer->flush_count; i++) reply(consumer, consumer->flushes[i], false);
  reply(consumer, consumer->read, false);
  consumer->flush_count = 0;
  consumer->read = consumer->enable = (vv_request){0};
  consumer->session->consumer = NULL;
  consumer->session = NULL;
}

static void free_session(vv_consumer_port *consumer) {
  vv_hosted_session *session = consumer->session;
  if (!session) return;
  vv_proto_writer ended = {0};
  vv_put_varint(&ended, VV_ENABLE_REPLY_DISABLED, true);
  vv_connection_reply_with(&consumer->connection, consumer->enable, VV_DONE, &ended);
  leave_session(consumer);
  vv_session_abandon(session);
}

static vv_hosted_session *find_detached(const vv_consumer_port *consumer, vv_text key) {
  vv_hosted_session *each = consumer->connection.host->sessions;
  for (; each && key.size; each = each->next) {
    bool is_own = each->uid == consumer->connection.uid;
    if (is_own && vv_text_equal(vv_proto_written(&each->detach_key), key)) return each;
  }
  return NULL;
}

static bool detach(vv_consumer_port *consumer, vv_text key) {
  vv_hosted_session *session = consumer->session;
  if (!session || session->is_copy || consumer->read.wants_reply || !key.size ||
      find_detached(consumer, key)) {
    return false;
  }
  vv_put_raw(&session->detach_key, key.data, key.size);
  if (!session->detach_key.failed) leave_session(consumer);
  return !session->detach_key.failed;
}

static void attach(vv_consumer_port *consumer, vv_request request, vv_text key) {
  vv_hosted_session *session = consumer->session ? NULL : find_detached(consumer, key);
  vv_proto_writer config = {0};
  if (session) {
    vv_proto_free(&session->detach_key);
    session->consumer = consumer;
    consumer->session = session;
    vv_put_text(&config, VV_ATTACH_REPLY_CONFIG, session->config.bytes);
  }
  vv_connection_reply_with(&consumer->connection, request, session ? VV_DONE : VV_REFUSED, &config);
}

static vv_hosted_session *find_original(const vv_consumer_port *consumer, uint64_t id,
                                        vv_text name) {
  uint32_t uid = consumer->connection.uid;
  for (vv_hosted_session *each = consumer->connection.host->sessions; each; each = each->next) {
    if (!each->recording || (uid && uid != each->uid)) continue;
    if (name.size ? vv_text_equal(name, each->config.unique_name) : id == each->id) return each;
  }
  return NULL;
}

static void clone_session(vv_consumer_port *consumer, vv_request request,
                          const vv_proto_field *fields) {
  vv_hosted_session *original = find_original(consumer, fields[VV_CLONE_SESSION_ID].value,
                                              fields[VV_CLONE_SESSION_NAME].bytes);
  vv_error error;
  if (consumer->session) {
    vv_fail(&error, "this connection already has a session");
  } else if (!original) {
    vv_fail(&error, "this user has no such session");
  } else if (original->file >= 0) {
    vv_fail(&error, "the session writes into a file; copy that");
  } else if ((consumer->session = vv_session_clone(consumer, original, &error))) {
    consumer->clone = request;
    return;
  }
  vv_proto_writer refusal = {0};
  vv_put_varint(&refusal, VV_CLONE_REPLY_SUCCESS, false);
  vv_put_string(&refusal, VV_CLONE_REPLY_ERROR, error.message);
  vv_connection_reply_with(&consumer->connection, request, VV_DONE, &refusal);
}

static void send_statistics(vv_consumer_port *consumer, vv_request request) {
  const vv_store *store = consumer->session ? consumer->session->store : NULL;
  vv_proto_writer out = {0};
  size_t stats = vv_put_begin(&out, VV_STATS_REPLY_STATS);
  for (uint32_t i = 1; store && i < store->buffer_count; i++) {
    vv_put_buffer_stats(&out, &store->buffers[i], false);
  }
  vv_put_end(&out, stats);
  vv_connection_reply_with(&consumer->connection, request, store ? VV_DONE : VV_REFUSED, &out);
}

static void observe(vv_consumer_port *consumer, vv_request request, vv_text arguments) {
  reply(consumer, consumer->observe, true);
  consumer->observe = request;
  consumer->observed = 0;
  vv_proto_reader reader = vv_proto_read(arguments);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    for (uint64_t type; vv_proto_next_value(&field, VV_WIRE_VARINT, &type);) {
      if (field.number == VV_OBSERVE_TYPES) consumer->observed |= (unsigned)type;
    }
  }
}

static void send_state(vv_consumer_port *consumer, vv_request request, bool sessions_only) {
  vv_connection *connection = &consumer->connection;
  vv_proto_writer pieces = {0};
  vv_host_describe(connection->host, connection->uid, sessions_only, &pieces);
  if (pieces.failed) vv_connection_drop(connection, "out of memory");
  vv_proto_reader reader = vv_proto_read(vv_proto_written(&pieces));
  const uint8_t *start = reader.at;
  for (vv_proto_field piece; vv_proto_next(&reader, &piece); start = reader.at) {
    vv_connection_reply(connection, request, reader.at == reader.end ? VV_DONE : VV_MORE_TO_COME,
                        vv_text_between((const char *)start, (const char *)reader.at));
  }
  vv_proto_free(&pieces);
}

static void send_capabilities(vv_consumer_port *consumer, vv_request request) {
  vv_proto_writer out = {0};
  size_t capabilities = vv_put_begin(&out, VV_CAPABILITIES_REPLY);
  vv_put_varint(&out, VV_CAPABLE_OF_QUERY, true);
  vv_put_varint(&out, VV_CAPABLE_OF_EVENTS, VV_OBSERVE_INSTANCES);
  vv_put_varint(&out, VV_CAPABLE_OF_EVENTS, VV_OBSERVE_ALL_STARTED);
  vv_put_varint(&out, VV_CAPABLE_OF_EVENTS, VV_OBSERVE_SNAPSHOTS);
  vv_put_varint(&out, VV_CAPABLE_OF_OUTPUT_PATH, true);
  vv_put_varint(&out, VV_CAPABLE_OF_CLONE, true);
  vv_put_end(&out, capabilities);
  vv_connection_reply_with(&consumer->connection, request, VV_DONE, &out);
}

// Those that are answered at once, with nothing but their success.
static bool obey(vv_consumer_port *consumer, vv_call call, const vv_proto_field *fields) {
  vv_hosted_session *session = consumer->session;
  if (call == VV_CALL_DETACH) return detach(consumer, fields[VV_DETACH_KEY].bytes);
  if (call == VV_CALL_FREE) free_session(consumer);
  if (call == VV_CALL_START && session) vv_session_begin(session);
  if (call == VV_CALL_DISABLE && session) vv_session_disable(session);
  return call != VV_CALL_QUERY_MATCHES;
}

static void invoke(vv_connection *connection, vv_call call, vv_request request, vv_text arguments) {
  vv_consumer_port *consumer = (vv_consumer_port *)connection;
  vv_proto_field fields[VV_CLONE_SESSION_NAME + 1];
  if (!vv_proto_unpack(arguments, fields, VV_LENGTH(fields))) {
    reply(consumer, request, false);
  } else if (call == VV_CALL_ENABLE) {
    enable(consumer, request, fields);
  } else if (call == VV_CALL_READ) {
    read_buffers(consumer, request, arguments);
  } else if (call == VV_CALL_FLUSH) {
    flush(consumer, request);
  } else if (call == VV_CALL_ATTACH) {
    attach(consumer, request, fields[VV_DETACH_KEY].bytes);
  } else if (call == VV_CALL_CLONE) {
    clone_session(consumer, request, fields);
  } else if (call == VV_CALL_GET_STATS) {
    send_statistics(consumer, request);
  } else if (call == VV_CALL_OBSERVE) {
    observe(consumer, request, arguments);
  } else if (call == VV_CALL_QUERY_STATE) {
    send_state(consumer, request, fields[VV_QUERY_SESSIONS_ONLY].value);
  } else if (call == VV_CALL_QUERY_CAPABILITIES) {
    send_capabilities(consumer, request);
  } else if (call == VV_CALL_QUERY_MATCHES && consumer->session) {
    vv_session_send_matches(consumer, request);
  } else {
    reply(consumer, request, obey(consumer, call, fields));
  }
}

static void close_port(vv_connection *connection) { free_session((vv_consumer_port *)connection); }

const vv_port_calls vv_consumer_port_calls = {.port = VV_CONSUMER_PORT,
                                              .size = sizeof(vv_consumer_port),
                                              .invoke = invoke,
                                              .close = close_port};
