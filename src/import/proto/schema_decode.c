// Turns a message of an app's own type into arguments.
#include <inttypes.h>

#include "import/arg_builder.h"
#include "import/proto/schema.h"
#include "wire/fields/descriptor.h"
#include "wire/proto_reader.h"

// How many items a repeated field has had so far.
struct vv_item_count {
  uint32_t number, count;
};

// `first` is where the counts of the current message begin.
static uint32_t next_index(vv_schema *schema, size_t first, uint32_t number) {
  for (size_t i = schema->item_counts.count; i-- > first;) {
    if (schema->item_counts.items[i].number == number) return schema->item_counts.items[i].count++;
  }
  vv_vec_push(&schema->item_counts, (struct vv_item_count){number, 1});
  return 0;
}

static vv_wire_type wire_type_of(unsigned type) {
  switch (type) {
    case VV_PROTO_DOUBLE:
    case VV_PROTO_FIXED64:
    case VV_PROTO_SFIXED64:
      return VV_WIRE_FIXED64;
    case VV_PROTO_FLOAT:
    case VV_PROTO_FIXED32:
    case VV_PROTO_SFIXED32:
      return VV_WIRE_FIXED32;
    case VV_PROTO_STRING:
    case VV_PROTO_BYTES:
    case VV_PROTO_MESSAGE:
      return VV_WIRE_BYTES;
    default:
      return VV_WIRE_VARINT;
  }
}

static vv_string enum_name(const vv_schema *schema, vv_decoder *decoder, vv_string type,
                           uint64_t value) {
  uint32_t name = vv_map_get(&schema->enum_names, vv_pack(type, (uint32_t)value));
  return name && name != VV_NONE ? name : vv_decoder_format(decoder, "%" PRId32, (int32_t)value);
}

static vv_string hex_of(vv_decoder *decoder, vv_text bytes) {
  decoder->text.count = 0;
  for (size_t i = 0; i < bytes.size; i++)
    vv_buffer_printf(&decoder->text, "%02x", (uint8_t)bytes.data[i]);
  return vv_decoder_string(decoder, vv_buffer_text(&decoder->text));
}

static void add_value(vv_schema *schema, vv_decoder *decoder, const vv_schema_field *described,
                      uint64_t bits, vv_text bytes) {
  vv_arg_type type = VV_ARG_INT;
  int64_t value = (int64_t)bits;
  switch (described->type) {
    case VV_PROTO_MESSAGE:
      vv_schema_decode(schema, decoder, described->type_name, bytes);
      return;
    case VV_PROTO_STRING:
      type = VV_ARG_STRING, value = vv_decoder_string(decoder, bytes);
      break;
    case VV_PROTO_BYTES:
      type = VV_ARG_STRING, value = hex_of(decoder, bytes);
      break;
    case VV_PROTO_ENUM:
      type = VV_ARG_STRING, value = enum_name(schema, decoder, described->type_name, bits);
      break;
    case VV_PROTO_BOOL:
      type = VV_ARG_BOOL, value = bits != 0;
      break;
    case VV_PROTO_DOUBLE:
      type = VV_ARG_REAL;
      break;
    case VV_PROTO_FLOAT:
      type = VV_ARG_REAL, value = vv_real_bits(vv_proto_float(bits));
      break;
    case VV_PROTO_UINT32:
    case VV_PROTO_UINT64:
    case VV_PROTO_FIXED32:
    case VV_PROTO_FIXED64:
      type = VV_ARG_UINT;
      break;
    case VV_PROTO_INT32:
    case VV_PROTO_SFIXED32:
      value = (int32_t)bits;
      break;
    case VV_PROTO_SINT32:
    case VV_PROTO_SINT64:
      value = (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
      break;
  }
  vv_arg_add(decoder, type, value);
}

static void add_item(vv_schema *schema, vv_decoder *decoder, const vv_schema_field *described,
                     const vv_proto_field *item, size_t first_count) {
  if (!described->is_repeated) {
    add_value(schema, decoder, described, item->value, item->bytes);
    return;
  }
  vv_arg_level level = vv_arg_enter_item(decoder, next_index(schema, first_count, item->number));
  add_value(schema, decoder, described, item->value, item->bytes);
  vv_arg_leave(decoder, level);
}

void vv_schema_decode(vv_schema *schema, vv_decoder *decoder, vv_string type, vv_text message) {
  if (vv_arg_too_deep(decoder)) return;
  // An empty message still says that it was there.
  if (!message.size && decoder->args.depth) vv_arg_add(decoder, VV_ARG_NULL, 0);
  size_t first_count = schema->item_counts.count;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    const vv_schema_field *described = vv_schema_find(schema, type, field.number);
    if (!described) continue;
    vv_wire_type wire_type = wire_type_of(described->type);
    vv_arg_level level =
        (decoder->args.depth ? vv_arg_enter_member : vv_arg_enter_root)(decoder, described->name);
    vv_proto_field item = {.number = field.number};
    if (field.type == wire_type) {
      add_item(schema, decoder, described, &field, first_count);
    } else if (field.type == VV_WIRE_BYTES && described->is_repeated) {
      while (vv_proto_next_value(&field, wire_type, &item.value))
        add_item(schema, decoder, described, &item, first_count);
    } else {
      vv_decoder_count(decoder, VV_STAT_custom_field_errors);
    }
    vv_arg_leave(decoder, level);
  }
  if (reader.malformed) vv_decoder_count(decoder, VV_STAT_custom_field_errors);
  schema->item_counts.count = first_count;
}
