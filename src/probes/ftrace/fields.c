#include "probes/ftrace/fields.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/system.h"
#include "wire/fields/ftrace.h"

// A field's values, one after another.
typedef struct {
  vv_kernel_field *field;
  vv_kernel_addresses *addresses;
  vv_text rest;
  size_t step;    // 0 for a string
  bool is_array;  // of anything but characters
} field_reader;

typedef struct {
  vv_text text;  // with no data for a number
  uint64_t number;
} field_value;

// A dynamic field is a word with the size and the place of its data. One of size 0 is the record's
// tail.
static vv_text bytes_of(vv_kernel_field *field, vv_text record) {
  size_t at = (size_t)field->offset, size = field->size ? (size_t)field->size : record.size;
  if ((field->flags & TEP_FIELD_IS_DYNAMIC) && size == sizeof(uint32_t)) {
    uint32_t place = vv_load32(record.data + at);
    at = (place & 0xffff) + (field->flags & TEP_FIELD_IS_RELATIVE ? at + size : 0);
    size = place >> 16;
  }
  at = VV_MIN(at, record.size);
  return (vv_text){record.data + at, VV_MIN(size, record.size - at)};
}

// Of an array whose length is not fixed, libtraceevent knows this for few types. Any that is not
// known here either is given byte by byte.
static size_t element_size(vv_kernel_field *field) {
  static const struct {
    const char *word;
    size_t size;
  } TYPES[] = {{"*", 8},   {"long", 8}, {"cpumask_t", 8}, {"64[", 8},
               {"32[", 4}, {"16[", 2},  {"short", 2},     {" int[", 4}};
  if (field->elementsize) return field->elementsize <= sizeof(uint64_t) ? field->elementsize : 1;
  for (size_t i = 0; i < VV_LENGTH(TYPES); i++) {
    if (strstr(field->type, TYPES[i].word)) return TYPES[i].size;
  }
  return 1;
}

// libtraceevent's own flag for a string is also on arrays of bytes.
static field_reader read_field(vv_kernel_field *field, vv_kernel_record record) {
  field_reader reader = {field, record.addresses, .rest = bytes_of(field, record.bytes)};
  bool is_array = field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) || !field->size ||
                  field->size > (int)sizeof(uint64_t);
  bool is_string = is_array && !(field->flags & TEP_FIELD_IS_POINTER) &&
                   strstr(field->type, "char") && !strstr(field->type, "unsigned");
  if (is_string) return reader;
  reader.is_array = is_array;
  reader.step = is_array ? element_size(field) : (size_t)field->size;
  return reader;
}

// Each line is `0xADDRESS : "text"`.
static void index_constants(vv_kernel_addresses *addresses) {
  for (vv_text rest = vv_text_of(addresses->constants); rest.size;) {
    vv_text line = vv_text_split(&rest, '\n');
    uint64_t address;
    if (vv_text_to_hex(vv_text_split(&line, ' '), &address) && line.size &&
        vv_text_consume(&line, ": \"")) {
      vv_map_put(&addresses->constant_at, address, (uint32_t)(line.data - addresses->constants));
    }
  }
}

// Empty unless the kernel has listed the string.
static vv_text constant_at(vv_kernel_addresses *addresses, uint64_t address) {
  if (!addresses->constant_at.count && addresses->constants) index_constants(addresses);
  uint32_t at = vv_map_get(&addresses->constant_at, address);
  if (at == VV_NONE) return vv_text_of("");
  return (vv_text){addresses->constants + at, strcspn(addresses->constants + at, "\"\n")};
}

// Traces get passed around, so pointers are scrambled, as the kernel does when it prints them.
static uint64_t scrambled(vv_kernel_addresses *addresses, uint64_t address) {
  if (!addresses->key) addresses->key = vv_random();
  return address ? (uint32_t)vv_hash_pair(address, addresses->key) : 0;
}

static field_value value_of(const field_reader *reader, uint64_t bits) {
  vv_kernel_field *field = reader->field;
  if (field->flags & TEP_FIELD_IS_POINTER) {
    return strstr(field->type, "char")
               ? (field_value){.text = constant_at(reader->addresses, bits)}
               : (field_value){.number = scrambled(reader->addresses, bits)};
  }
  unsigned unused = field->flags & TEP_FIELD_IS_SIGNED ? 64 - 8 * (unsigned)reader->step : 0;
  return (field_value){.number = (uint64_t)((int64_t)(bits << unused) >> unused)};
}

static bool next_value(field_reader *reader, field_value *value) {
  vv_text *rest = &reader->rest;
  if (!rest->data || rest->size < reader->step) return false;
  if (!reader->step) {
    *value = (field_value){.text = {rest->data, strnlen(rest->data, rest->size)}};
    *rest = (vv_text){0};
    return true;
  }
  uint64_t bits = 0;
  memcpy(&bits, rest->data, reader->step);
  *value = value_of(reader, bits);
  *rest = vv_text_skip(*rest, reader->step);
  return true;
}

static void put_value(vv_proto_writer *out, uint32_t number, field_value value) {
  if (value.text.data) {
    vv_put_text(out, number, value.text);
  } else {
    vv_put_varint(out, number, value.number);
  }
}

void vv_put_kernel_field(vv_proto_writer *out, uint32_t number, vv_kernel_field *field,
                         vv_kernel_record record) {
  field_reader reader = read_field(field, record);
  for (field_value value; next_value(&reader, &value);) put_value(out, number, value);
}

void vv_put_generic_field(vv_proto_writer *out, vv_kernel_field *field, vv_kernel_record record) {
  field_reader reader = read_field(field, record);
  uint32_t for_numbers =
      field->flags & TEP_FIELD_IS_SIGNED ? VV_GENERIC_FIELD_INT : VV_GENERIC_FIELD_UINT;
  field_value value;
  for (int index = 0; next_value(&reader, &value); index++) {
    char element[128];
    if (reader.is_array) snprintf(element, sizeof element, "%s[%d]", field->name, index);
    size_t generic = vv_put_begin(out, VV_GENERIC_FIELD);
    vv_put_string(out, VV_GENERIC_FIELD_NAME, reader.is_array ? element : field->name);
    put_value(out, value.text.data ? VV_GENERIC_FIELD_TEXT : for_numbers, value);
    vv_put_end(out, generic);
  }
}

void vv_kernel_addresses_free(vv_kernel_addresses *addresses) {
  vv_map_free(&addresses->constant_at);
  free(addresses->constants);
}
