// What a producer asks of the service.
#include "daemon/producer_port.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/host_state.h"
#include "daemon/session.h"

enum {
  MOST_SOURCES = 256,
  LONGEST_SOURCE_NAME = 256,
  MOST_DESCRIPTOR_BYTES = 1 << 20,
  LARGEST_DESCRIPTOR = VV_MAX_PAYLOAD_SIZE - 64,  // it must fit in a listing
  MOST_TRIGGERS_A_CALL = 256,
};

#define COPY_TEXT(array, text) snprintf(array, sizeof(array), "%.*s", VV_TEXT_ARGS(text))

static void read_names(vv_producer_port *port, vv_text request) {
  vv_proto_reader reader = vv_proto_read(request);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (!field.bytes.size) continue;
    if (field.number == VV_HELLO_PRODUCER_NAME) COPY_TEXT(port->name, field.bytes);
    if (field.number == VV_HELLO_PROCESS_NAME) COPY_TEXT(port->alias, field.bytes);
    if (field.number == VV_HELLO_SDK_VERSION) COPY_TEXT(port->sdk_version, field.bytes);
  }
  const char *slash = strrchr(port->name, '/');
  if (!*port->alias) COPY_TEXT(port->alias, vv_text_of(slash ? slash + 1 : port->name));
}

static bool has_name_of_built_in(const vv_producer_port *port) {
  for (const vv_producer *each = port->connection.host->service.producers; each;
       each = each->next) {
    if (vv_producer_port_of(each)) continue;
    if (!strcmp(each->name, port->name) || !strcmp(each->name, port->alias)) return true;
  }
  return false;
}

static bool initialize(vv_producer_port *port, vv_text request, vv_proto_writer *reply) {
  vv_connection *connection = &port->connection;
  vv_proto_field fields[VV_HELLO_PROVIDES_MEMORY + 1];
  if (port->producer.service || !vv_proto_unpack(request, fields, VV_LENGTH(fields))) return false;
  read_names(port, request);
  if (connection->uid && connection->uid != geteuid() && has_name_of_built_in(port)) {
    vv_connection_drop(connection, "it took the name of the service's own producer");
    return false;
  }
  port->id = ++connection->host->last_producer_id;
  port->size_hint = (uint32_t)(vv_proto_find(request, VV_HELLO_SPARSE_SIZE_HINT).value
                                   ?: fields[VV_HELLO_SIZE_HINT].value);
  port->page_size_hint = (uint32_t)fields[VV_HELLO_PAGE_SIZE_HINT].value;
  port->is_scraped = fields[VV_HELLO_SCRAPING_MODE].value != VV_SCRAPING_DISABLED;
  port->producer = (vv_producer){.name = port->name,
                                 .alias = port->alias,
                                 .uid = connection->uid,
                                 .calls = &vv_remote_producer_calls,
                                 .context = port};
  port->memory =
      (vv_producer_memory){.producer = &port->producer, .pid = connection->pid, .fd = -1};
  vv_service_connect(&connection->host->service, &port->producer);

  int fd = vv_inbox_take_fd(&connection->inbox);
  size_t page_size = port->page_size_hint ? port->page_size_hint : VV_SMALLEST_PAGE;
  bool adopted = fields[VV_HELLO_PROVIDES_MEMORY].value && fd >= 0 &&
                 vv_producer_memory_adopt(&port->memory, fd, page_size);
  if (!adopted && fd >= 0) close(fd);
  vv_put_varint(reply, VV_HELLO_REPLY_USES_PROVIDED_MEMORY, adopted);
  return true;
}

static bool set_descriptor(vv_producer_port *port, vv_remote_source *source, vv_text descriptor) {
  size_t others = port->descriptor_bytes - source->descriptor.size;
  if (descriptor.size > LARGEST_DESCRIPTOR || others + descriptor.size > MOST_DESCRIPTOR_BYTES) {
    return false;
  }
  vv_proto_free(&source->descriptor);
  vv_put_raw(&source->descriptor, descriptor.data, descriptor.size);
  port->descriptor_bytes = others + source->descriptor.size;
  return true;
}

// Returns the problem, if there is one.
static const char *register_source(vv_producer_port *port, vv_text descriptor) {
  vv_proto_field fields[VV_DESCRIPTOR_NO_FLUSH + 1];
  if (!vv_proto_unpack(descriptor, fields, VV_LENGTH(fields))) return "it is malformed";
  vv_text name = fields[VV_DESCRIPTOR_NAME].bytes;
  if (!name.size || name.size > LONGEST_SOURCE_NAME) return "its name is missing or too long";
  if (!port->commands.wants_reply) return "GetAsyncCommand must come first";
  vv_remote_source *added =
      port->source_count < MOST_SOURCES ? calloc(1, sizeof *added + name.size + 1) : NULL;
  if (!added || !set_descriptor(port, added, descriptor)) {
    free(added);
    return "the producer has too many data sources, or too large ones";
  }
  added->source = (vv_data_source){
      .name = memcpy(added->name, name.data, name.size),
      .acknowledges_stop = fields[VV_DESCRIPTOR_NOTIFIES_ON_STOP].value,
      .handles_clear = fields[VV_DESCRIPTOR_HANDLES_CLEAR].value,
      .skips_flush = fields[VV_DESCRIPTOR_NO_FLUSH].value,
  };
  added->id = fields[VV_DESCRIPTOR_ID].value;
  added->acknowledges_start = fields[VV_DESCRIPTOR_NOTIFIES_ON_START].value;
  port->source_count++;
  vv_producer_add_source(&port->producer, &added->source);
  vv_sessions_note_source(port->connection.host, &added->source);
  return NULL;
}

static void update_source(vv_producer_port *port, vv_text descriptor) {
  vv_proto_field fields[VV_DESCRIPTOR_ID + 1];
  if (!vv_proto_unpack(descriptor, fields, VV_LENGTH(fields))) return;
  for (vv_data_source *each = port->producer.sources; each; each = each->next) {
    vv_remote_source *source = (vv_remote_source *)each;
    if (source->id == fields[VV_DESCRIPTOR_ID].value &&
        vv_text_is(fields[VV_DESCRIPTOR_NAME].bytes, source->name)) {
      set_descriptor(port, source, descriptor);
    }
  }
}

static void remove_source(vv_producer_port *port, vv_data_source *source) {
  vv_remote_source *removed = (vv_remote_source *)source;
  vv_producer_remove_source(source);
  port->source_count--;
  port->descriptor_bytes -= removed->descriptor.size;
  vv_proto_free(&removed->descriptor);
  free(removed);
}

static void unregister_source(vv_producer_port *port, vv_text name) {
  vv_data_source *source = port->producer.sources;
  while (source && !vv_text_is(name, source->name)) source = source->next;
  if (source) remove_source(port, source);
}

static void acknowledge(vv_producer_port *port, vv_call call, uint64_t instance_id) {
  vv_instance *instance = vv_producer_instance(&port->producer, instance_id);
  if (instance && call == VV_CALL_SOURCE_STOPPED) vv_instance_stopped(instance);
  if (!instance || !instance->owes_start) return;
  instance->owes_start = false;
  vv_session_report_instance(instance, VV_OBSERVED_STARTED);
}

static void fire_triggers(vv_producer_port *port, vv_text request, vv_proto_writer *reply) {
  vv_proto_reader reader = vv_proto_read(request);
  vv_proto_field name;
  for (int count = 0; count < MOST_TRIGGERS_A_CALL && vv_proto_next(&reader, &name); count++) {
    if (name.number != VV_ACTIVATE_TRIGGER_NAMES) continue;
    vv_put_varint(reply, VV_ACTIVATE_REPLY_OUTCOMES,
                  vv_service_trigger(port->producer.service, &port->producer, name.bytes));
  }
}

static bool answer(vv_producer_port *port, vv_call call, vv_text request, vv_proto_writer *reply) {
  if (call == VV_CALL_INITIALIZE) return initialize(port, request, reply);
  vv_proto_field fields[VV_COMMIT_FLUSH_ID + 1];
  if (!port->producer.service || !vv_proto_unpack(request, fields, VV_LENGTH(fields))) return false;
  switch (call) {
    case VV_CALL_REGISTER_SOURCE:
      vv_put_string(reply, VV_REGISTER_REPLY_ERROR,
                    register_source(port, fields[VV_REGISTER_DESCRIPTOR].bytes));
      break;
    case VV_CALL_UPDATE_SOURCE:
      update_source(port, fields[VV_REGISTER_DESCRIPTOR].bytes);
      break;
    case VV_CALL_UNREGISTER_SOURCE:
      unregister_source(port, fields[VV_UNREGISTER_NAME].bytes);
      break;
    case VV_CALL_COMMIT:
      if (!vv_producer_memory_commit(&port->memory, request)) {
        vv_connection_drop(&port->connection, "it has too many unfinished packets");
      }
      vv_producer_flushed(&port->producer, fields[VV_COMMIT_FLUSH_ID].value);
      break;
    case VV_CALL_REGISTER_WRITER:
      vv_producer_memory_add_writer(&port->memory, fields[VV_WRITER_ID].value,
                                    fields[VV_WRITER_TARGET_BUFFER].value);
      break;
    case VV_CALL_UNREGISTER_WRITER:
      vv_producer_memory_remove_writer(&port->memory, fields[VV_WRITER_ID].value);
      break;
    case VV_CALL_SOURCE_STARTED:
    case VV_CALL_SOURCE_STOPPED:
      acknowledge(port, call, fields[VV_NOTIFY_INSTANCE_ID].value);
      break;
    case VV_CALL_TRIGGER:
      fire_triggers(port, request, reply);
      break;
    default:  // a sync needs only its reply
      break;
  }
  return true;
}

static void invoke(vv_connection *connection, vv_call call, vv_request request, vv_text arguments) {
  vv_producer_port *port = (vv_producer_port *)connection;
  if (call == VV_CALL_GET_COMMANDS) {
    port->commands = request;
    return;
  }
  vv_proto_writer reply = {0};
  bool answered = answer(port, call, arguments, &reply);
  vv_connection_reply_with(connection, request, answered ? VV_DONE : VV_REFUSED, &reply);
}

static bool is_held(vv_connection *connection) {
  return vv_sessions_hold_back(connection->host, &((vv_producer_port *)connection)->producer);
}

static void settle(vv_connection *connection) {
  vv_producer_port_send_flush((vv_producer_port *)connection);
}

static void close_port(vv_connection *connection) {
  vv_producer_port *port = (vv_producer_port *)connection;
  if (!port->producer.service) return;
  while (port->producer.sources) remove_source(port, port->producer.sources);
  vv_service_disconnect(&port->producer);
  vv_producer_memory_free(&port->memory);
  vv_proto_free(&port->flush);
}

const vv_port_calls vv_producer_port_calls = {
    VV_PRODUCER_PORT, sizeof(vv_producer_port), invoke, is_held, settle, close_port};
