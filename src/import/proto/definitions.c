#include "import/proto/definitions.h"

#include "wire/fields/track_event.h"
#include "wire/proto_reader.h"

// VV_TABLE_COUNT for a kind that nothing here refers to.
static vv_intern_kind kind_of_field(uint32_t number) {
  switch (number) {
    case VV_INTERNED_CATEGORIES:
      return VV_TABLE_CATEGORIES;
    case VV_INTERNED_EVENT_NAMES:
      return VV_TABLE_EVENT_NAMES;
    case VV_INTERNED_ANNOTATION_NAMES:
      return VV_TABLE_ANNOTATION_KEYS;
    case VV_INTERNED_ANNOTATION_STRINGS:
      return VV_TABLE_ANNOTATION_STRINGS;
    case VV_INTERNED_ANNOTATION_TYPE_NAMES:
      return VV_TABLE_TYPE_NAMES;
    case VV_INTERNED_SOURCE_LOCATIONS:
      return VV_TABLE_SOURCE_FILES;
    case VV_INTERNED_LOG_BODIES:
      return VV_TABLE_LOG_BODIES;
    case VV_INTERNED_KERNEL_SYMBOLS:
      return VV_TABLE_KERNEL_SYMBOLS;
    case VV_INTERNED_CORRELATION_IDS:
      return VV_TABLE_CORRELATION_IDS;
    default:
      return VV_TABLE_COUNT;
  }
}

static void add_entry(vv_definitions *definitions, vv_decoder *decoder, vv_intern_kind kind,
                      const vv_proto_field *entry) {
  uint64_t iid = entry[VV_INTERNED_STRING_IID].value;
  vv_text text = entry[VV_INTERNED_STRING_TEXT].bytes;
  if (!text.data) text = vv_text_of("");
  vv_string value = 0;
  if (kind == VV_TABLE_ANNOTATION_KEYS) {
    value = vv_annotation_key(decoder, text);
  } else {
    vv_queue_string(
        decoder, &definitions->texts, text,
        definitions->list.count * sizeof(vv_definition) + offsetof(vv_definition, value));
  }
  vv_vec_push(&definitions->list, (vv_definition){iid, kind, value});
  if (kind != VV_TABLE_SOURCE_FILES) return;
  vv_string function = vv_decoder_string(decoder, entry[VV_SOURCE_LOCATION_FUNCTION_NAME].bytes);
  uint32_t line = (uint32_t)entry[VV_SOURCE_LOCATION_LINE_NUMBER].value;
  vv_vec_push(&definitions->list, (vv_definition){iid, VV_TABLE_SOURCE_FUNCTIONS, function});
  vv_vec_push(&definitions->list, (vv_definition){iid, VV_TABLE_SOURCE_LINES, line});
}

void vv_definitions_add(vv_definitions *definitions, vv_decoder *decoder, vv_text interned_data) {
  vv_proto_reader reader = vv_proto_read(interned_data);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_intern_kind kind = kind_of_field(field.number);
    if (kind == VV_TABLE_COUNT) continue;
    vv_proto_field entry[VV_SOURCE_LOCATION_LINE_NUMBER + 1];
    if (vv_proto_unpack(field.bytes, entry, VV_LENGTH(entry)) &&
        entry[VV_INTERNED_STRING_IID].number) {
      add_entry(definitions, decoder, kind, entry);
    } else {
      vv_decoder_count(decoder, VV_STAT_interned_data_tokenizer_errors);
    }
  }
  if (reader.malformed) vv_decoder_count(decoder, VV_STAT_interned_data_tokenizer_errors);
}

void vv_definitions_finish(vv_definitions *definitions, vv_decoder *decoder) {
  vv_intern_queue(decoder, &definitions->texts, definitions->list.items);
}

void vv_definitions_free(vv_definitions *definitions) {
  vv_vec_free(&definitions->list);
  vv_vec_free(&definitions->texts);
}
