// What the service tells a producer to do.
#include <unistd.h>

#include "daemon/producer_port.h"
#include "daemon/session.h"

// Perfetto's SDK drops events when its memory is full, and touches all of it in turn.
enum { DEFAULT_MEMORY_SIZE = 2 << 20 };

vv_producer_port *vv_producer_port_of(const vv_producer *producer) {
  return producer->calls == &vv_remote_producer_calls ? producer->context : NULL;
}

static vv_producer_port *port_of(const vv_instance *instance) {
  return instance->source->producer->context;
}

static void send_command(vv_producer_port *port, uint32_t kind, vv_proto_writer *fields) {
  vv_proto_writer command = {.failed = fields->failed};
  vv_put_text(&command, kind, vv_proto_written(fields));
  vv_connection_reply_with(&port->connection, port->commands, VV_MORE_TO_COME, &command);
  vv_proto_free(fields);
}

// One command for all instances, since the answer for a quick one would also cover a slow one.
void vv_producer_port_send_flush(vv_producer_port *port) {
  if (!port->flush.size) return;
  vv_put_varint(&port->flush, VV_COMMAND_FLUSH_ID, port->flush_id);
  send_command(port, VV_COMMAND_FLUSH, &port->flush);
}

static void tell(const vv_instance *instance, uint32_t kind) {
  vv_proto_writer fields = {0};
  vv_put_varint(&fields, VV_COMMAND_INSTANCE_ID, instance->id);
  if (kind == VV_COMMAND_SET_UP || kind == VV_COMMAND_START) {
    const vv_trace_buffer *buffer = instance->buffer;
    uint64_t size = (uint64_t)buffer->nominal_slots * buffer->slot_size;
    vv_put_text(&fields, VV_COMMAND_CONFIG, vv_proto_written(&instance->config));
    vv_put_varint(&fields, VV_COMMAND_RING_KB, buffer->overwrites ? size >> 10 : 0);
  }
  vv_producer_port_send_flush(port_of(instance));
  send_command(port_of(instance), kind, &fields);
}

// The config's entry for the producer comes before its own hints.
static void choose_sizes(const vv_producer_port *port, vv_text config, size_t *size,
                         size_t *page_size) {
  *size = port->size_hint;
  *page_size = port->page_size_hint;
  vv_proto_reader reader = vv_proto_read(config);
  vv_proto_field entry[VV_PRODUCER_CONFIG_PAGE_KB + 1];
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number != VV_CONFIG_PRODUCERS) continue;
    vv_proto_unpack(field.bytes, entry, VV_LENGTH(entry));
    vv_text name = entry[VV_PRODUCER_CONFIG_NAME].bytes;
    if (!vv_text_is(name, port->name) && !vv_text_is(name, port->alias)) continue;
    size_t size_kb = (uint32_t)entry[VV_PRODUCER_CONFIG_MEMORY_KB].value;
    size_t page_kb = (uint32_t)entry[VV_PRODUCER_CONFIG_PAGE_KB].value;
    if (size_kb) *size = size_kb << 10;
    if (page_kb) *page_size = page_kb << 10;
  }
  if (!vv_shared_sizes_fit(*page_size, *page_size)) *page_size = VV_SMALLEST_PAGE;
  *size = *size ? VV_MIN(*size, VV_LARGEST_SHARED_MEMORY) : DEFAULT_MEMORY_SIZE;
  *size = (*size + *page_size - 1) / *page_size * *page_size;
}

static bool create_memory(vv_producer_port *port, vv_text config) {
  size_t size, page_size;
  choose_sizes(port, config, &size, &page_size);
  int fd = vv_shared_memory_create(size);
  if (fd >= 0 && vv_producer_memory_adopt(&port->memory, fd, page_size)) {
    port->connection.fd_to_pass = fd;
    return true;
  }
  if (fd >= 0) close(fd);
  vv_connection_drop(&port->connection, "there is no memory to share with it");
  return false;
}

static void set_up(vv_instance *instance) {
  vv_producer_port *port = port_of(instance);
  if (!port->memory.shared.start && !create_memory(port, instance->recording->config.bytes)) return;
  if (!port->knows_its_memory) {
    vv_proto_writer fields = {0};
    vv_put_varint(&fields, VV_COMMAND_PAGE_SIZE_KB, port->memory.shared.page_size >> 10);
    send_command(port, VV_COMMAND_SET_UP_MEMORY, &fields);
    port->knows_its_memory = true;
  }
  tell(instance, VV_COMMAND_SET_UP);
}

static void start(vv_instance *instance) {
  tell(instance, VV_COMMAND_START);
  if (((vv_remote_source *)instance->source)->acknowledges_start) {
    instance->owes_start = true;
  } else {
    vv_session_report_instance(instance, VV_OBSERVED_STARTED);
  }
}

static void flush(vv_instance *instance, uint64_t flush_id) {
  vv_put_varint(&port_of(instance)->flush, VV_COMMAND_INSTANCE_ID, instance->id);
  port_of(instance)->flush_id = flush_id;
}

static void clear(vv_instance *instance) {
  // One that has not read the last has no use for more.
  if (!vv_connection_backlog(&port_of(instance)->connection)) tell(instance, VV_COMMAND_CLEAR);
}

static void stop(vv_instance *instance) {
  tell(instance, VV_COMMAND_STOP);
  instance->owes_start = false;
  // One that let the flush time out is not waited for a second time.
  if (instance->awaited_flush) vv_instance_stopped(instance);
  vv_session_report_instance(instance, VV_OBSERVED_STOPPED);
}

// A producer that is being held back has more in its memory than the buffer could take.
static void scrape(vv_instance *instance) {
  vv_producer_port *port = port_of(instance);
  bool can_wait = instance->recording->state == VV_RECORDING_RUNNING && port->connection.is_held;
  if (port->is_scraped && !can_wait) {
    vv_producer_memory_scrape(&port->memory, instance->buffer_id, false);
  }
}

static void forget(vv_instance *instance) {
  vv_producer_port *port = port_of(instance);
  for (const vv_instance *other = instance->recording->instances; other; other = other->next) {
    bool is_sibling = other != instance && other->source->producer == &port->producer;
    if (is_sibling && other->buffer == instance->buffer) return;
  }
  if (port->is_scraped) vv_producer_memory_scrape(&port->memory, instance->buffer_id, true);
  vv_producer_memory_leave_buffer(&port->memory, instance->buffer_id);
}

const vv_producer_calls vv_remote_producer_calls = {set_up, start,  flush, clear,
                                                    stop,   scrape, forget};
