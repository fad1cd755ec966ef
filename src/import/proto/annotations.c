// The arguments of a track event: its annotations, and those typed fields that are not Chrome's
// own.
#include <inttypes.h>

#include "import/arg_builder.h"
#include "import/json/args.h"
#include "import/proto/reader.h"
#include "wire/fields/track_event.h"

// One pass over an annotation. `value` is its one field that is not a name, or the first of
// several.
typedef struct {
  uint64_t name_iid;
  vv_text name;
  vv_proto_field value;
} annotation;

VV_INLINE bool scan_annotation(vv_text message, annotation *found) {
  *found = (annotation){0};
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_ANNOTATION_NAME_IID) {
      found->name_iid = field.value;
    } else if (field.number == VV_ANNOTATION_NAME) {
      found->name = field.bytes;
    } else if (!found->value.number) {
      found->value = field;
    }
  }
  return !reader.malformed;
}

// False if the value is not a plain one.
VV_INLINE bool read_scalar(vv_packet *packet, const vv_proto_field *field, vv_arg_type *type,
                           int64_t *value) {
  *value = (int64_t)field->value;
  switch (field->number) {
    case VV_ANNOTATION_INT:
      *type = VV_ARG_INT;
      return true;
    case VV_ANNOTATION_UINT:
      *type = VV_ARG_UINT;
      return true;
    case VV_ANNOTATION_DOUBLE:
      *type = VV_ARG_REAL;
      return true;
    case VV_ANNOTATION_POINTER:
      *type = VV_ARG_POINTER;
      return true;
    case VV_ANNOTATION_BOOL:
      *type = VV_ARG_BOOL;
      *value = field->value != 0;
      return true;
    case VV_ANNOTATION_STRING:
    case VV_ANNOTATION_STRING_IID:
      *type = VV_ARG_STRING;
      *value = field->number == VV_ANNOTATION_STRING
                   ? vv_decoder_intern(packet->decoder, field->bytes)
                   : vv_interned(packet->sequence, VV_TABLE_ANNOTATION_STRINGS, field->value);
      return *value != 0;
    default:
      return false;
  }
}

// The oldest form of nesting, with a dictionary's keys and values in two lists.
static void read_nested_value(vv_decoder *decoder, vv_text message) {
  if (vv_arg_too_deep(decoder)) return;
  vv_proto_reader reader = vv_proto_read(message), keys = reader;
  size_t index = 0;
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    size_t count_before = decoder->args.list.count;
    vv_proto_field key = {0};
    vv_arg_level level;
    switch (field.number) {
      case VV_NESTED_INT:
        vv_arg_add(decoder, VV_ARG_INT, (int64_t)field.value);
        continue;
      case VV_NESTED_DOUBLE:
        vv_arg_add(decoder, VV_ARG_REAL, (int64_t)field.value);
        continue;
      case VV_NESTED_BOOL:
        vv_arg_add(decoder, VV_ARG_BOOL, field.value != 0);
        continue;
      case VV_NESTED_STRING:
        vv_arg_add(decoder, VV_ARG_STRING, vv_decoder_string(decoder, field.bytes));
        continue;
      case VV_NESTED_DICT_VALUES:
        while (vv_proto_next(&keys, &key) && key.number != VV_NESTED_DICT_KEYS) continue;
        if (key.number != VV_NESTED_DICT_KEYS) return;
        level = vv_arg_enter_member(decoder, vv_annotation_name(decoder, key.bytes));
        break;
      case VV_NESTED_ARRAY_VALUES:
        level = vv_arg_enter_item(decoder, index);
        break;
      default:
        continue;
    }
    read_nested_value(decoder, field.bytes);
    vv_arg_leave(decoder, level);
    index += decoder->args.list.count > count_before;
  }
}

static vv_string key_of(vv_packet *packet, const annotation *found) {
  if (found->name_iid)
    return vv_interned(packet->sequence, VV_TABLE_ANNOTATION_KEYS, found->name_iid);
  return found->name.data ? vv_annotation_key(packet->decoder, found->name) : 0;
}

static void read_value(vv_packet *packet, vv_text message, const annotation *found);

// An item that holds nothing takes no index.
static void read_children(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  vv_proto_reader reader = vv_proto_read(message);
  size_t index = 0;
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    bool is_member = field.number == VV_ANNOTATION_DICT_ENTRIES;
    if (!is_member && field.number != VV_ANNOTATION_ARRAY_VALUES) continue;
    annotation child;
    bool is_sound = scan_annotation(field.bytes, &child);
    vv_string key = is_member ? key_of(packet, &child) : 0;
    if (!is_sound || (is_member && !key)) {
      vv_decoder_count(decoder, VV_STAT_track_event_parser_errors);
      continue;
    }
    size_t count_before = decoder->args.list.count;
    vv_arg_level level =
        is_member ? vv_arg_enter_member(decoder, vv_text_skip(vv_decoder_text(decoder, key),
                                                              strlen(VV_ANNOTATION_PREFIX)))
                  : vv_arg_enter_item(decoder, index);
    read_value(packet, field.bytes, &child);
    vv_arg_leave(decoder, level);
    index += decoder->args.list.count > count_before;
  }
}

static void read_typed_value(vv_packet *packet, vv_text message) {
  vv_proto_field in[VV_ANNOTATION_PROTO_TYPE_NAME + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  vv_string type = vv_decoder_string(packet->decoder, in[VV_ANNOTATION_PROTO_TYPE_NAME].bytes);
  if (!type)
    type = vv_interned(packet->sequence, VV_TABLE_TYPE_NAMES,
                       in[VV_ANNOTATION_PROTO_TYPE_NAME_IID].value);
  vv_schema_decode(&packet->reader->custom.schema, packet->decoder, type,
                   in[VV_ANNOTATION_PROTO_VALUE].bytes);
}

// Adds what the annotation holds, under the current key.
static void read_value(vv_packet *packet, vv_text message, const annotation *found) {
  vv_decoder *decoder = packet->decoder;
  if (vv_arg_too_deep(decoder)) return;
  vv_arg_type type;
  int64_t value;
  if (read_scalar(packet, &found->value, &type, &value)) {
    vv_arg_add(decoder, type, value);
  } else if (found->value.number == VV_ANNOTATION_NESTED_VALUE) {
    read_nested_value(decoder, found->value.bytes);
  } else if (found->value.number == VV_ANNOTATION_LEGACY_JSON) {
    vv_json_add_embedded(decoder, found->value.bytes);
  } else if (found->value.number >= VV_ANNOTATION_PROTO_TYPE_NAME_IID &&
             found->value.number <= VV_ANNOTATION_PROTO_TYPE_NAME) {
    read_typed_value(packet, message);
  } else {
    read_children(packet, message);
  }
}

void vv_read_annotation(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  annotation found;
  vv_string key = scan_annotation(message, &found) ? key_of(packet, &found) : 0;
  vv_arg_type type;
  int64_t value;
  if (VV_UNLIKELY(!key)) {
    vv_decoder_count(decoder, VV_STAT_track_event_parser_errors);
  } else if (VV_LIKELY(read_scalar(packet, &found.value, &type, &value))) {
    vv_vec_push(&decoder->args.list, vv_arg_of(key, type, value));
  } else {
    vv_arg_level level = vv_arg_enter_root(decoder, vv_decoder_text(decoder, key));
    read_value(packet, message, &found);
    vv_arg_leave(decoder, level);
  }
}

static void add_member(vv_decoder *decoder, const char *name, vv_arg_type type, int64_t value) {
  if (!value) return;
  vv_arg_level level = vv_arg_enter_member(decoder, vv_text_of(name));
  vv_arg_add(decoder, type, value);
  vv_arg_leave(decoder, level);
}

static void add_location(vv_decoder *decoder, const char *key, vv_string file, vv_string function,
                         uint64_t line) {
  vv_arg_level level = vv_arg_enter_root(decoder, vv_text_of(key));
  add_member(decoder, "file_name", VV_ARG_STRING, file);
  add_member(decoder, "function_name", VV_ARG_STRING, function);
  add_member(decoder, "line_number", VV_ARG_UINT, (int64_t)line);
  vv_arg_leave(decoder, level);
}

static void add_interned_location(vv_packet *packet, const char *key, uint64_t iid) {
  vv_sequence *sequence = packet->sequence;
  add_location(packet->decoder, key, vv_interned(sequence, VV_TABLE_SOURCE_FILES, iid),
               vv_interned(sequence, VV_TABLE_SOURCE_FUNCTIONS, iid),
               vv_interned(sequence, VV_TABLE_SOURCE_LINES, iid));
}

void vv_read_typed_field(vv_packet *packet, const vv_proto_field *field) {
  vv_decoder *decoder = packet->decoder;
  vv_proto_field in[VV_SOURCE_LOCATION_LINE_NUMBER + 1];
  vv_proto_unpack(field->bytes, in, VV_LENGTH(in));
  vv_string correlation = 0;
  switch (field->number) {
    case VV_EVENT_SOURCE_LOCATION_IID:
      add_interned_location(packet, "source", field->value);
      break;
    case VV_EVENT_SOURCE_LOCATION:
      add_location(decoder, "source_location",
                   vv_decoder_string(decoder, in[VV_SOURCE_LOCATION_FILE_NAME].bytes),
                   vv_decoder_string(decoder, in[VV_SOURCE_LOCATION_FUNCTION_NAME].bytes),
                   in[VV_SOURCE_LOCATION_LINE_NUMBER].value);
      break;
    case VV_EVENT_TASK_EXECUTION:
      add_interned_location(packet, "task.posted_from",
                            in[VV_TASK_EXECUTION_POSTED_FROM_IID].value);
      break;
    case VV_EVENT_LOG_MESSAGE:
      vv_arg_add_named_string(
          decoder, "track_event.log_message.message",
          vv_interned(packet->sequence, VV_TABLE_LOG_BODIES, in[VV_LOG_MESSAGE_BODY_IID].value));
      add_interned_location(packet, "track_event.log_message",
                            in[VV_LOG_MESSAGE_SOURCE_LOCATION_IID].value);
      break;
    case VV_EVENT_CORRELATION_ID:
      correlation = vv_decoder_format(decoder, "tp:#%" PRIu64, field->value);
      break;
    case VV_EVENT_CORRELATION_ID_STR:
      correlation = vv_decoder_string(decoder, field->bytes);
      break;
    case VV_EVENT_CORRELATION_ID_STR_IID:
      correlation = vv_interned(packet->sequence, VV_TABLE_CORRELATION_IDS, field->value);
      break;
  }
  vv_arg_add_named_string(decoder, "correlation_id", correlation);
}
