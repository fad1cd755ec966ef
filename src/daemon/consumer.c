#include "daemon/consumer.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/deadline.h"
#include "wire/fields/packet.h"
#include "wire/ipc.h"
#include "wire/quoted.h"

enum { CONNECT_TIMEOUT_MS = 10000, REPLY_TIMEOUT_MS = 60000 };

struct vv_consumer {
  vv_client client;
  vv_consumer_status status;
  char path[sizeof(struct sockaddr_un)];
  uint64_t session_id;  // known from the first snapshot trigger
  uint64_t patience_ms;
  vv_error failure;  // of the session; empty if there is none
};

// Takes each reply to a call.
typedef bool (*reply_handler)(void *context, vv_text payload, vv_error *error);

static void free_matches(vv_consumer *consumer) {
  for (vv_match *match; (match = consumer->status.matches); free(match)) {
    consumer->status.matches = match->next;
  }
}

static vv_match *new_match(vv_text source, vv_text producer) {
  vv_match *match = calloc(1, sizeof *match + source.size + producer.size + 2);
  if (!match) return NULL;
  match->source = (char *)(match + 1);
  match->producer = match->source + source.size + 1;
  if (source.size) memcpy(match->source, source.data, source.size);
  if (producer.size) memcpy(match->producer, producer.data, producer.size);
  match->bytes = -1;
  return match;
}

static void note_instance(vv_consumer *consumer, vv_text change) {
  vv_proto_field fields[VV_OBSERVED_INSTANCE_STATE + 1];
  vv_proto_unpack(change, fields, VV_LENGTH(fields));
  vv_text source = fields[VV_OBSERVED_INSTANCE_SOURCE].bytes;
  vv_text producer = fields[VV_OBSERVED_INSTANCE_PRODUCER].bytes;
  vv_match **link = &consumer->status.matches;
  for (; *link; link = &(*link)->next) {
    if (vv_text_is(source, (*link)->source) && vv_text_is(producer, (*link)->producer)) return;
  }
  *link = new_match(source, producer);
}

static void note_snapshot(vv_consumer *consumer, vv_text hit) {
  vv_proto_field fields[VV_OBSERVED_SNAPSHOT_TRIGGER + 1];
  vv_proto_unpack(hit, fields, VV_LENGTH(fields));
  vv_text name = fields[VV_OBSERVED_SNAPSHOT_TRIGGER].bytes;
  consumer->session_id = fields[VV_OBSERVED_SNAPSHOT_SESSION_ID].value;
  consumer->status.snapshots++;
  snprintf(consumer->status.trigger, sizeof consumer->status.trigger, "%.*s", (int)name.size,
           name.size ? name.data : "");
}

// The replies that come by themselves.
static void note_news(vv_consumer *consumer, const vv_reply *reply) {
  vv_proto_field fields[VV_ENABLE_REPLY_ERROR + 1];
  vv_proto_unpack(reply->payload, fields, VV_LENGTH(fields));
  if (reply->call == VV_CALL_ENABLE) {
    vv_text cause = fields[VV_ENABLE_REPLY_ERROR].bytes;
    consumer->status.has_ended = true;
    if (!reply->succeeded) vv_fail(&consumer->failure, "the service refused the session");
    if (cause.size) vv_fail(&consumer->failure, "%s", vv_quoted(cause).text);
  }
  if (reply->call != VV_CALL_OBSERVE) return;
  vv_proto_reader reader = vv_proto_read(fields[VV_OBSERVE_REPLY_EVENTS].bytes);
  for (vv_proto_field event; vv_proto_next(&reader, &event);) {
    if (event.number == VV_OBSERVED_INSTANCE) note_instance(consumer, event.bytes);
    if (event.number == VV_OBSERVED_ALL_STARTED) consumer->status.has_started |= event.value;
    if (event.number == VV_OBSERVED_SNAPSHOT) note_snapshot(consumer, event.bytes);
  }
}

static bool fail_as_gone(const vv_consumer *consumer, vv_error *error) {
  return vv_fail(error, "the tracing service at %s has gone", consumer->path);
}

static bool fail_as_silent(const vv_consumer *consumer, vv_error *error) {
  return vv_fail(error, "the tracing service at %s does not answer", consumer->path);
}

static bool receive(vv_consumer *consumer, uint64_t deadline, vv_error *error) {
  vv_client_wait(&consumer->client, deadline);
  return vv_inbox_receive(&consumer->client.inbox, consumer->client.socket) ||
         fail_as_gone(consumer, error);
}

static void note_all_news(vv_consumer *consumer) {
  for (vv_reply reply; vv_client_next(&consumer->client, &reply);) note_news(consumer, &reply);
}

static bool is_healthy(const vv_consumer *consumer, vv_error *error) {
  return !*consumer->failure.message || vv_fail(error, "%s", consumer->failure.message);
}

static uint64_t patience_of(const vv_consumer *consumer) {
  return vv_after_ms(consumer->patience_ms);
}

// Frees the arguments.
static bool send_call(vv_consumer *consumer, vv_call call, vv_proto_writer *arguments, int file,
                      vv_error *error) {
  bool is_known = consumer->client.methods[call];
  bool sent =
      !arguments->failed &&
      vv_client_call(&consumer->client, call, vv_proto_written(arguments), file, VV_WANTS_REPLY);
  vv_proto_free(arguments);
  if (!is_known) return vv_fail(error, "the service is too old for %s", vv_call_name(call));
  return sent || fail_as_gone(consumer, error);
}

// `succeeded` tells how the service answered; the result, whether it did.
static bool await_reply(vv_consumer *consumer, vv_call call, reply_handler handle, void *context,
                        bool *succeeded, vv_error *error) {
  for (uint64_t deadline = patience_of(consumer);;) {
    for (vv_reply reply; vv_client_next(&consumer->client, &reply);) {
      note_news(consumer, &reply);
      if (reply.call != call) continue;
      if (handle && reply.succeeded && !handle(context, reply.payload, error)) return false;
      deadline = patience_of(consumer);
      if (reply.has_more) continue;
      *succeeded = reply.succeeded;
      // Polling the socket would not show what has been read already.
      note_all_news(consumer);
      return true;
    }
    if (vv_awake_time() >= deadline) return fail_as_silent(consumer, error);
    if (!receive(consumer, deadline, error)) return false;
  }
}

static bool ask(vv_consumer *consumer, vv_call call, vv_proto_writer *arguments,
                reply_handler handle, void *context, vv_error *error) {
  bool succeeded = false;
  return send_call(consumer, call, arguments, -1, error) &&
         await_reply(consumer, call, handle, context, &succeeded, error) &&
         (succeeded || vv_fail(error, "the service refused %s", vv_call_name(call)));
}

vv_consumer *vv_consumer_connect(const char *path, vv_error *error) {
  if (!path) path = vv_socket_path(VV_CONSUMER_PORT);
  vv_consumer *consumer = calloc(1, sizeof *consumer);
  if (!consumer) vv_fail(error, "out of memory");
  if (!consumer || !vv_client_open(&consumer->client, VV_CONSUMER_PORT, path,
                                   vv_after_ms(CONNECT_TIMEOUT_MS), error)) {
    free(consumer);
    return NULL;
  }
  snprintf(consumer->path, sizeof consumer->path, "%s", path);
  consumer->patience_ms = REPLY_TIMEOUT_MS;
  consumer->status.is_vivace = consumer->client.methods[VV_CALL_QUERY_MATCHES];
  return consumer;
}

void vv_consumer_close(vv_consumer *consumer) {
  if (!consumer) return;
  // A child that the program has forked may still hold the socket.
  shutdown(consumer->client.socket, SHUT_RDWR);
  vv_client_close(&consumer->client);
  free_matches(consumer);
  free(consumer);
}

const vv_consumer_status *vv_consumer_status_of(const vv_consumer *consumer) {
  return &consumer->status;
}

int vv_consumer_socket(const vv_consumer *consumer) { return consumer->client.socket; }

// A session that is accepted gets no reply until it ends, so a second call shows that it was.
bool vv_consumer_enable(vv_consumer *consumer, vv_text config, int file, vv_error *error) {
  if (config.size > VV_MAX_PAYLOAD_SIZE - 8) {
    return vv_fail(error, "the config is over the %d KB that a service takes",
                   VV_MAX_PAYLOAD_SIZE >> 10);
  }
  vv_proto_field fields[VV_CONFIG_STOP_TIMEOUT_MS + 1];
  vv_proto_unpack(config, fields, VV_LENGTH(fields));
  consumer->patience_ms += (uint64_t)(uint32_t)fields[VV_CONFIG_FLUSH_TIMEOUT_MS].value +
                           (uint32_t)fields[VV_CONFIG_STOP_TIMEOUT_MS].value;
  vv_proto_writer arguments = {0};
  if (!consumer->status.is_vivace)
    vv_put_varint(&arguments, VV_OBSERVE_TYPES, VV_OBSERVE_INSTANCES);
  vv_put_varint(&arguments, VV_OBSERVE_TYPES, VV_OBSERVE_ALL_STARTED);
  vv_put_varint(&arguments, VV_OBSERVE_TYPES, VV_OBSERVE_SNAPSHOTS);
  if (!send_call(consumer, VV_CALL_OBSERVE, &arguments, -1, error)) return false;
  vv_put_text(&arguments, VV_ENABLE_CONFIG, config);
  return send_call(consumer, VV_CALL_ENABLE, &arguments, file, error) &&
         send_call(consumer, VV_CALL_GET_STATS, &arguments, -1, error) &&
         await_reply(consumer, VV_CALL_GET_STATS, NULL, NULL, &(bool){false}, error) &&
         is_healthy(consumer, error);
}

bool vv_consumer_wait(vv_consumer *consumer, int timeout_ms, vv_error *error) {
  uint64_t deadline = timeout_ms < 0 ? VV_NEVER : vv_after_ms(timeout_ms);
  if (!receive(consumer, timeout_ms ? deadline : 0, error)) return false;
  note_all_news(consumer);
  return is_healthy(consumer, error);
}

static bool request_flush(vv_consumer *consumer, bool *is_whole, vv_error *error) {
  return send_call(consumer, VV_CALL_FLUSH, &(vv_proto_writer){0}, -1, error) &&
         await_reply(consumer, VV_CALL_FLUSH, NULL, NULL, is_whole, error);
}

bool vv_consumer_flush(vv_consumer *consumer, vv_error *error) {
  bool is_whole = false;
  return request_flush(consumer, &is_whole, error) &&
         (is_whole || vv_fail(error, "some producer did not answer the flush in time"));
}

// Perfetto's service waits out the flush of a producer that has just gone, and calls it failed.
// Another call first lets it notice.
static bool flush_before_stop(vv_consumer *consumer, vv_error *error) {
  return ask(consumer, VV_CALL_QUERY_CAPABILITIES, &(vv_proto_writer){0}, NULL, NULL, error) &&
         request_flush(consumer, &(bool){false}, error);
}

// Our service flushes by itself.
bool vv_consumer_stop(vv_consumer *consumer, vv_error *error) {
  const vv_consumer_status *status = &consumer->status;
  if (!status->has_ended && !status->is_vivace && !flush_before_stop(consumer, error)) return false;
  if (!status->has_ended &&
      !ask(consumer, VV_CALL_DISABLE, &(vv_proto_writer){0}, NULL, NULL, error)) {
    return false;
  }
  for (uint64_t deadline = patience_of(consumer); !status->has_ended; note_all_news(consumer)) {
    if (vv_awake_time() >= deadline) return fail_as_silent(consumer, error);
    if (!receive(consumer, deadline, error)) return false;
  }
  return is_healthy(consumer, error);
}

typedef struct {
  vv_trace_sink *sink;
  vv_proto_writer packet, batch;
} trace_reading;

static void take_slice(trace_reading *reading, vv_text slice) {
  vv_proto_field fields[VV_SLICE_ENDS_PACKET + 1];
  vv_proto_unpack(slice, fields, VV_LENGTH(fields));
  vv_put_raw(&reading->packet, fields[VV_SLICE_DATA].bytes.data, fields[VV_SLICE_DATA].bytes.size);
  if (!fields[VV_SLICE_ENDS_PACKET].value) return;
  vv_put_text(&reading->batch, VV_TRACE_PACKET, vv_proto_written(&reading->packet));
  reading->packet.size = 0;
}

static bool take_packets(void *context, vv_text payload, vv_error *error) {
  trace_reading *reading = context;
  vv_trace_sink *sink = reading->sink;
  bool is_whole = true;
  vv_proto_reader reader = vv_proto_read(payload);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_READ_REPLY_SLICES) take_slice(reading, field.bytes);
    if (field.number == VV_READ_REPLY_ENDS_PACKET) is_whole = field.value;
    if (field.number == VV_READ_REPLY_FRAMED) {
      vv_put_raw(&reading->batch, field.bytes.data, field.bytes.size);
    }
  }
  if (reading->packet.failed || reading->batch.failed) return vv_fail(error, "out of memory");
  vv_text packets = vv_proto_written(&reading->batch);
  if (!is_whole || !packets.size || !payload.size) return true;
  reading->batch.size = 0;
  sink->is_full |= sink->limit && sink->size + packets.size > sink->limit;
  return sink->is_full || sink->write(sink, packets, error);
}

bool vv_consumer_read(vv_consumer *consumer, vv_trace_sink *sink, vv_error *error) {
  trace_reading reading = {.sink = sink};
  vv_proto_writer arguments = {0};
  vv_put_varint(&arguments, VV_READ_WANTS_FRAMED, true);
  bool whole = ask(consumer, VV_CALL_READ, &arguments, take_packets, &reading, error);
  vv_proto_free(&reading.packet);
  vv_proto_free(&reading.batch);
  return whole;
}

static bool check_clone(void *context, vv_text payload, vv_error *error) {
  (void)context;
  vv_proto_field fields[VV_CLONE_REPLY_ERROR + 1];
  vv_proto_unpack(payload, fields, VV_LENGTH(fields));
  vv_text cause = fields[VV_CLONE_REPLY_ERROR].bytes;
  if (!cause.size) cause = vv_text_of("the service gave no reason");
  return fields[VV_CLONE_REPLY_SUCCESS].value ||
         vv_fail(error, "cannot take the snapshot: %s", vv_quoted(cause).text);
}

bool vv_consumer_read_copy(vv_consumer *fresh, const char *session_name, vv_trace_sink *sink,
                           vv_error *error) {
  vv_proto_writer arguments = {0};
  vv_put_string(&arguments, VV_CLONE_SESSION_NAME, session_name);
  return ask(fresh, VV_CALL_CLONE, &arguments, check_clone, NULL, error) &&
         vv_consumer_read(fresh, sink, error);
}

bool vv_consumer_read_snapshot(vv_consumer *consumer, vv_trace_sink *sink, vv_error *error) {
  if (!consumer->status.snapshots) return vv_fail(error, "no trigger has asked for a snapshot");
  consumer->status.snapshots--;
  vv_consumer *reader = vv_consumer_connect(consumer->path, error);
  if (!reader) return false;
  vv_proto_writer arguments = {0};
  vv_put_varint(&arguments, VV_CLONE_SESSION_ID, consumer->session_id);
  reader->patience_ms = consumer->patience_ms;
  bool whole = ask(reader, VV_CALL_CLONE, &arguments, check_clone, NULL, error) &&
               vv_consumer_read(reader, sink, error);
  vv_consumer_close(reader);
  return whole;
}

// The context is where the next match goes.
static bool take_matches(void *context, vv_text payload, vv_error *error) {
  vv_match ***link = context;
  vv_proto_reader reader = vv_proto_read(payload);
  for (vv_proto_field entry, fields[VV_MATCH_BYTES + 1]; vv_proto_next(&reader, &entry);) {
    vv_proto_unpack(entry.bytes, fields, VV_LENGTH(fields));
    vv_match *match = new_match(fields[VV_MATCH_SOURCE].bytes, fields[VV_MATCH_PRODUCER].bytes);
    if (!match) return vv_fail(error, "out of memory");
    match->pid = (int32_t)fields[VV_MATCH_PID].value;
    match->is_filtered_out = fields[VV_MATCH_IS_FILTERED_OUT].value;
    if (fields[VV_MATCH_BYTES].number) match->bytes = (int64_t)fields[VV_MATCH_BYTES].value;
    **link = match;
    *link = &match->next;
  }
  return true;
}

bool vv_consumer_update_matches(vv_consumer *consumer, vv_error *error) {
  if (!consumer->status.is_vivace) return vv_consumer_wait(consumer, 0, error);
  free_matches(consumer);
  vv_match **link = &consumer->status.matches;
  return ask(consumer, VV_CALL_QUERY_MATCHES, &(vv_proto_writer){0}, take_matches, &link, error);
}

static bool add_bytes_written(void *context, vv_text payload, vv_error *error) {
  (void)error;
  vv_proto_field reply[VV_STATS_REPLY_STATS + 1], stats[VV_BUFFER_STATS_BYTES_WRITTEN + 1];
  vv_proto_unpack(payload, reply, VV_LENGTH(reply));
  vv_proto_reader reader = vv_proto_read(reply[VV_STATS_REPLY_STATS].bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number != VV_TRACE_STATS_BUFFER_STATS) continue;
    vv_proto_unpack(field.bytes, stats, VV_LENGTH(stats));
    *(uint64_t *)context += stats[VV_BUFFER_STATS_BYTES_WRITTEN].value;
  }
  return true;
}

bool vv_consumer_bytes_written(vv_consumer *consumer, uint64_t *bytes, vv_error *error) {
  *bytes = 0;
  return ask(consumer, VV_CALL_GET_STATS, &(vv_proto_writer){0}, add_bytes_written, bytes, error);
}

static bool append_state(void *context, vv_text payload, vv_error *error) {
  vv_proto_writer *state = context;
  vv_proto_field fields[VV_QUERY_REPLY_STATE + 1];
  vv_proto_unpack(payload, fields, VV_LENGTH(fields));
  vv_put_raw(state, fields[VV_QUERY_REPLY_STATE].bytes.data,
             fields[VV_QUERY_REPLY_STATE].bytes.size);
  return !state->failed || vv_fail(error, "out of memory");
}

bool vv_consumer_query(vv_consumer *consumer, vv_proto_writer *state, vv_error *error) {
  return ask(consumer, VV_CALL_QUERY_STATE, &(vv_proto_writer){0}, append_state, state, error);
}
