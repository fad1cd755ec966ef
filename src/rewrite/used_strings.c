#include "rewrite/used_strings.h"

#include "wire/fields/packet.h"
#include "wire/fields/track_event.h"

enum { MAX_NESTING = 128 };

// A field that holds ids from a table of interned data, or a message that has such fields.
typedef struct reference {
  uint32_t field, table;
  const struct reference *inner;
} reference;

static const reference IN_ANNOTATION[] = {
    {VV_ANNOTATION_NAME_IID, .table = VV_INTERNED_ANNOTATION_NAMES},
    {VV_ANNOTATION_STRING_IID, .table = VV_INTERNED_ANNOTATION_STRINGS},
    {VV_ANNOTATION_PROTO_TYPE_NAME_IID, .table = VV_INTERNED_ANNOTATION_TYPE_NAMES},
    {VV_ANNOTATION_DICT_ENTRIES, .inner = IN_ANNOTATION},
    {VV_ANNOTATION_ARRAY_VALUES, .inner = IN_ANNOTATION},
    {0},
};

static const reference IN_LEGACY_EVENT[] = {{VV_LEGACY_NAME_IID, .table = VV_INTERNED_EVENT_NAMES},
                                            {0}};

static const reference IN_TASK[] = {
    {VV_TASK_EXECUTION_POSTED_FROM_IID, .table = VV_INTERNED_SOURCE_LOCATIONS}, {0}};

static const reference IN_LOG_MESSAGE[] = {
    {VV_LOG_MESSAGE_SOURCE_LOCATION_IID, .table = VV_INTERNED_SOURCE_LOCATIONS},
    {VV_LOG_MESSAGE_BODY_IID, .table = VV_INTERNED_LOG_BODIES},
    {0},
};

static const reference IN_EVENT[] = {
    {VV_EVENT_NAME_IID, .table = VV_INTERNED_EVENT_NAMES},
    {VV_EVENT_CATEGORY_IIDS, .table = VV_INTERNED_CATEGORIES},
    {VV_EVENT_SOURCE_LOCATION_IID, .table = VV_INTERNED_SOURCE_LOCATIONS},
    {VV_EVENT_CORRELATION_ID_STR_IID, .table = VV_INTERNED_CORRELATION_IDS},
    {VV_EVENT_ANNOTATIONS, .inner = IN_ANNOTATION},
    {VV_EVENT_LEGACY_EVENT, .inner = IN_LEGACY_EVENT},
    {VV_EVENT_TASK_EXECUTION, .inner = IN_TASK},
    {VV_EVENT_LOG_MESSAGE, .inner = IN_LOG_MESSAGE},
    {0},
};

void vv_hold_interned_data(vv_used_strings *strings, vv_text interned_data) {
  vv_proto_reader reader = vv_proto_read(interned_data);
  for (vv_proto_field entry; vv_proto_next(&reader, &entry);) {
    uint64_t iid = vv_proto_find(entry.bytes, VV_INTERNED_STRING_IID).value;
    uint32_t index = vv_keyset_add(&strings->keys, (vv_key){strings->scope, entry.number, iid});
    *vv_vec_ensure(&strings->waiting, index) = entry.bytes;
  }
}

void vv_use_interned(vv_used_strings *strings, uint32_t table, uint64_t iid) {
  uint32_t index = vv_keyset_find(&strings->keys, (vv_key){strings->scope, table, iid});
  if (index == VV_NONE || !strings->waiting.items[index].data) return;
  vv_put_text(&strings->due, table, strings->waiting.items[index]);
  strings->waiting.items[index] = (vv_text){0};
}

static void follow_references(vv_used_strings *strings, vv_text message,
                              const reference *references, unsigned depth) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; depth <= MAX_NESTING && vv_proto_next(&reader, &field);) {
    const reference *known = references;
    while (known->field && known->field != field.number) known++;
    if (known->inner) follow_references(strings, field.bytes, known->inner, depth + 1);
    for (uint64_t iid; known->table && vv_proto_next_value(&field, VV_WIRE_VARINT, &iid);)
      vv_use_interned(strings, known->table, iid);
  }
}

void vv_use_strings_of_event(vv_used_strings *strings, vv_text event) {
  follow_references(strings, event, IN_EVENT, 0);
}

void vv_put_used_strings(vv_used_strings *strings, vv_proto_writer *out) {
  if (strings->due.failed) vv_out_of_memory();
  if (strings->due.size) vv_put_text(out, VV_PACKET_INTERNED_DATA, vv_proto_written(&strings->due));
  strings->due.size = 0;
}

void vv_used_strings_free(vv_used_strings *strings) {
  vv_keyset_free(&strings->keys);
  vv_vec_free(&strings->waiting);
  vv_proto_free(&strings->due);
}
