#include "cli/service_listing.h"

#include "base/json_writer.h"
#include "base/unicode.h"
#include "wire/fields/config.h"
#include "wire/fields/ipc.h"
#include "wire/proto_reader.h"

// Any entry of the listing, or a part of one, by field number.
typedef struct {
  vv_text bytes;
  vv_proto_field fields[VV_STATE_SESSION_IS_STARTED + 1];
} entry;

static entry entry_of(vv_text bytes) {
  entry result = {.bytes = bytes};
  vv_proto_unpack(bytes, result.fields, VV_LENGTH(result.fields));
  return result;
}

static bool next_entry(vv_proto_reader *reader, uint32_t number, entry *found) {
  for (vv_proto_field field; vv_proto_next(reader, &field);) {
    if (field.number != number) continue;
    *found = entry_of(field.bytes);
    return true;
  }
  return false;
}

// Gives the descriptor of the producer's next data source.
static bool next_source(vv_proto_reader *reader, const entry *producer, entry *descriptor) {
  for (entry source; next_entry(reader, VV_STATE_SOURCES, &source);) {
    uint64_t owner = source.fields[VV_STATE_SOURCE_PRODUCER_ID].value;
    if (owner != producer->fields[VV_STATE_PRODUCER_ID].value) continue;
    *descriptor = entry_of(source.fields[VV_STATE_SOURCE_DESCRIPTOR].bytes);
    return true;
  }
  return false;
}

static vv_proto_reader categories_of(const entry *descriptor) {
  return vv_proto_read(descriptor->fields[VV_DESCRIPTOR_TRACK_EVENT].bytes);
}

static int64_t number_of(const entry *message, uint32_t field) {
  return (int64_t)message->fields[field].value;
}

static int64_t buffer_kb_of(const entry *session) {
  uint64_t total = 0;
  vv_proto_reader reader = vv_proto_read(session->bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_STATE_SESSION_BUFFER_KB) total += field.value;
  }
  return (int64_t)total;
}

static void print_field(vv_buffer *out, const char *before, const entry *message, uint32_t field) {
  if (!message->fields[field].bytes.size) return;
  vv_buffer_append(out, vv_text_of(before));
  vv_append_printable(out, message->fields[field].bytes);
}

static void print_producer(vv_buffer *out, vv_text state, const entry *producer) {
  print_field(out, "  ", producer, VV_STATE_PRODUCER_NAME);
  vv_buffer_printf(out, "  (pid %d, uid %u", (int)number_of(producer, VV_STATE_PRODUCER_PID),
                   (unsigned)number_of(producer, VV_STATE_PRODUCER_UID));
  print_field(out, ", ", producer, VV_STATE_PRODUCER_SDK);
  vv_buffer_printf(out, ")\n");
  vv_proto_reader sources = vv_proto_read(state);
  for (entry source, category; next_source(&sources, producer, &source);) {
    print_field(out, "    ", &source, VV_DESCRIPTOR_NAME);
    vv_proto_reader categories = categories_of(&source);
    for (const char *before = ": ";
         next_entry(&categories, VV_EVENT_DESCRIPTOR_CATEGORIES, &category); before = ", ") {
      print_field(out, before, &category, VV_CATEGORY_INFO_NAME);
    }
    vv_buffer_printf(out, "\n");
  }
}

static void print_session(vv_buffer *out, const entry *session) {
  vv_buffer_printf(out, "  %lld", (long long)number_of(session, VV_STATE_SESSION_ID));
  print_field(out, "  ", session, VV_STATE_SESSION_NAME);
  print_field(out, "  ", session, VV_STATE_SESSION_STATE);
  vv_buffer_printf(out, "  (uid %u, buffers %lld KB, data sources %lld)\n",
                   (unsigned)number_of(session, VV_STATE_SESSION_UID),
                   (long long)buffer_kb_of(session),
                   (long long)number_of(session, VV_STATE_SESSION_SOURCE_COUNT));
}

void vv_list_service_as_text(vv_buffer *out, vv_text state) {
  entry whole = entry_of(state), each;
  print_field(out, "Service: ", &whole, VV_STATE_VERSION);
  vv_buffer_printf(out, "\n\nProducers and their data sources%s\n",
                   whole.fields[VV_STATE_PRODUCERS].number ? ":" : ": none");
  vv_proto_reader reader = vv_proto_read(state);
  while (next_entry(&reader, VV_STATE_PRODUCERS, &each)) print_producer(out, state, &each);
  vv_buffer_printf(out, "\nSessions%s\n", whole.fields[VV_STATE_SESSIONS].number ? ":" : ": none");
  reader = vv_proto_read(state);
  while (next_entry(&reader, VV_STATE_SESSIONS, &each)) print_session(out, &each);
}

static void write_producer(vv_json *json, vv_text state, const entry *producer) {
  vv_json_begin_object(json, NULL);
  vv_json_text(json, "name", producer->fields[VV_STATE_PRODUCER_NAME].bytes);
  vv_json_int(json, "pid", (int32_t)number_of(producer, VV_STATE_PRODUCER_PID));
  vv_json_int(json, "uid", (uint32_t)number_of(producer, VV_STATE_PRODUCER_UID));
  vv_json_text(json, "sdk", producer->fields[VV_STATE_PRODUCER_SDK].bytes);
  vv_json_begin_array(json, "data_sources");
  vv_proto_reader sources = vv_proto_read(state);
  for (entry source, category; next_source(&sources, producer, &source);) {
    vv_json_begin_object(json, NULL);
    vv_json_text(json, "name", source.fields[VV_DESCRIPTOR_NAME].bytes);
    vv_json_begin_array(json, "categories");
    vv_proto_reader categories = categories_of(&source);
    while (next_entry(&categories, VV_EVENT_DESCRIPTOR_CATEGORIES, &category)) {
      vv_json_text(json, NULL, category.fields[VV_CATEGORY_INFO_NAME].bytes);
    }
    vv_json_end_array(json);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
  vv_json_end_object(json);
}

static void write_session(vv_json *json, const entry *session) {
  vv_text name = session->fields[VV_STATE_SESSION_NAME].bytes;
  vv_json_begin_object(json, NULL);
  vv_json_int(json, "id", number_of(session, VV_STATE_SESSION_ID));
  vv_json_text(json, "name", name.size ? name : (vv_text){0});
  vv_json_text(json, "state", session->fields[VV_STATE_SESSION_STATE].bytes);
  vv_json_int(json, "uid", (uint32_t)number_of(session, VV_STATE_SESSION_UID));
  vv_json_int(json, "buffer_kb", buffer_kb_of(session));
  vv_json_int(json, "data_sources", number_of(session, VV_STATE_SESSION_SOURCE_COUNT));
  vv_json_end_object(json);
}

void vv_list_service_as_json(vv_buffer *out, vv_text state) {
  vv_json json = {.out = out, .indent_depth = 2};
  entry each = entry_of(state);
  vv_json_begin_object(&json, NULL);
  vv_json_text(&json, "service", each.fields[VV_STATE_VERSION].bytes);
  vv_json_begin_array(&json, "producers");
  vv_proto_reader reader = vv_proto_read(state);
  while (next_entry(&reader, VV_STATE_PRODUCERS, &each)) write_producer(&json, state, &each);
  vv_json_end_array(&json);
  vv_json_begin_array(&json, "sessions");
  reader = vv_proto_read(state);
  while (next_entry(&reader, VV_STATE_SESSIONS, &each)) write_session(&json, &each);
  vv_json_end_array(&json);
  vv_json_end_object(&json);
  vv_buffer_printf(out, "\n");
}
