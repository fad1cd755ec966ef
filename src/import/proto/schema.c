#include "import/proto/schema.h"

#include "wire/fields/descriptor.h"
#include "wire/proto_reader.h"

// Also bounds the nesting of definitions.
enum { MAX_TYPE_NAME = 1024 };

static vv_string current_type(vv_schema *schema, vv_decoder *decoder) {
  return vv_decoder_string(decoder, vv_buffer_text(&schema->scope));
}

// An extension belongs to the message that it extends, wherever it is declared.
static bool add_field(vv_schema *schema, vv_decoder *decoder, vv_text definition) {
  vv_proto_field in[VV_PROTO_FIELD_TYPE_NAME + 1];
  if (!vv_proto_unpack(definition, in, VV_LENGTH(in)) || !in[VV_PROTO_FIELD_NAME].bytes.size)
    return false;
  vv_text extendee = in[VV_PROTO_FIELD_EXTENDEE].bytes;
  vv_string owner =
      extendee.data ? vv_decoder_string(decoder, extendee) : current_type(schema, decoder);
  uint32_t index =
      vv_keyset_add(&schema->field_keys, (vv_key){owner, in[VV_PROTO_FIELD_NUMBER].value, 0});
  *vv_vec_ensure(&schema->fields, index) = (vv_schema_field){
      .name = vv_decoder_text(decoder, vv_decoder_string(decoder, in[VV_PROTO_FIELD_NAME].bytes)),
      .type_name = vv_decoder_string(decoder, in[VV_PROTO_FIELD_TYPE_NAME].bytes),
      .type = (uint8_t)in[VV_PROTO_FIELD_TYPE].value,
      .is_repeated = in[VV_PROTO_FIELD_LABEL].value == VV_PROTO_LABEL_REPEATED};
  return true;
}

static bool add_enum_value(vv_schema *schema, vv_decoder *decoder, vv_text definition) {
  vv_proto_field in[VV_PROTO_ENUM_VALUE_NUMBER + 1];
  if (!vv_proto_unpack(definition, in, VV_LENGTH(in))) return false;
  uint64_t key =
      vv_pack(current_type(schema, decoder), (uint32_t)in[VV_PROTO_ENUM_VALUE_NUMBER].value);
  vv_map_put(&schema->enum_names, key,
             vv_decoder_string(decoder, in[VV_PROTO_ENUM_VALUE_NAME].bytes));
  return true;
}

// Where a file, a message or an enum keeps what it defines. 0 is nowhere.
typedef struct {
  uint8_t name, fields, extensions, messages, enums, values;
} layout;

static const layout FILE_LAYOUT = {VV_PROTO_FILE_PACKAGE,    0,
                                   VV_PROTO_FILE_EXTENSIONS, VV_PROTO_FILE_MESSAGES,
                                   VV_PROTO_FILE_ENUMS,      0};
static const layout MESSAGE_LAYOUT = {VV_PROTO_MESSAGE_NAME,       VV_PROTO_MESSAGE_FIELDS,
                                      VV_PROTO_MESSAGE_EXTENSIONS, VV_PROTO_MESSAGE_MESSAGES,
                                      VV_PROTO_MESSAGE_ENUMS,      0};
static const layout ENUM_LAYOUT = {.name = VV_PROTO_ENUM_NAME, .values = VV_PROTO_ENUM_VALUES};

static bool add_scope(vv_schema *schema, vv_decoder *decoder, vv_text definition,
                      const layout *at) {
  size_t outer_size = schema->scope.count;
  vv_text name = vv_proto_find(definition, at->name).bytes;
  if (name.size || at != &FILE_LAYOUT) vv_vec_push(&schema->scope, '.');
  vv_buffer_append(&schema->scope, name);
  bool is_sound = schema->scope.count <= MAX_TYPE_NAME;
  vv_proto_reader reader = vv_proto_read(definition);
  for (vv_proto_field field; is_sound && vv_proto_next(&reader, &field);) {
    if (field.number == at->fields || field.number == at->extensions)
      is_sound = add_field(schema, decoder, field.bytes);
    if (field.number == at->messages)
      is_sound = add_scope(schema, decoder, field.bytes, &MESSAGE_LAYOUT);
    if (field.number == at->enums) is_sound = add_scope(schema, decoder, field.bytes, &ENUM_LAYOUT);
    if (field.number == at->values) is_sound = add_enum_value(schema, decoder, field.bytes);
  }
  schema->scope.count = outer_size;
  return is_sound && !reader.malformed;
}

bool vv_schema_add(vv_schema *schema, vv_decoder *decoder, vv_text descriptor_set) {
  vv_proto_reader reader = vv_proto_read(descriptor_set);
  for (vv_proto_field file; vv_proto_next(&reader, &file);) {
    if (file.number != VV_DESCRIPTOR_SET_FILES || !file.bytes.data ||
        !add_scope(schema, decoder, file.bytes, &FILE_LAYOUT))
      return false;
  }
  return !reader.malformed;
}

const vv_schema_field *vv_schema_find(const vv_schema *schema, vv_string message, uint32_t number) {
  uint32_t index = vv_keyset_find(&schema->field_keys, (vv_key){message, number, 0});
  return index == VV_NONE ? NULL : &schema->fields.items[index];
}

void vv_schema_free(vv_schema *schema) {
  vv_keyset_free(&schema->field_keys);
  vv_vec_free(&schema->fields);
  vv_map_free(&schema->enum_names);
  vv_vec_free(&schema->scope);
  vv_vec_free(&schema->item_counts);
}
