#include "import/proto/sequence.h"

#include "wire/fields/track_event.h"
#include "wire/proto_reader.h"

// The array may be this many times as long as there are entries.
enum { MAX_SPARSENESS = 16, FREE_IDS = 256 };

static bool fits_array(const vv_intern_table *table, uint64_t iid) {
  return iid < FREE_IDS + table->defined * MAX_SPARSENESS;
}

static void define(vv_intern_table *table, uint64_t iid, vv_string value) {
  table->defined++;
  if (fits_array(table, iid)) {
    *vv_vec_ensure(&table->dense, iid) = value;
  } else {
    vv_map_put(&table->sparse, iid, value);
  }
}

vv_string vv_intern_find_sparse(vv_intern_table *table, uint64_t iid) {
  uint32_t value = vv_map_get(&table->sparse, iid);
  if (value == VV_NONE) return 0;
  if (fits_array(table, iid)) *vv_vec_ensure(&table->dense, iid) = value;
  return value;
}

vv_text vv_annotation_name(vv_decoder *decoder, vv_text name) {
  decoder->text.count = 0;
  vv_buffer_append(&decoder->text, vv_text_of(VV_ANNOTATION_PREFIX));
  vv_buffer_append(&decoder->text, name);
  char *copy = decoder->text.items + strlen(VV_ANNOTATION_PREFIX);
  for (size_t i = 0; i < name.size; i++) {
    if (copy[i] == '.' || copy[i] == '[' || copy[i] == ']') copy[i] = '_';
  }
  return (vv_text){copy, name.size};
}

vv_string vv_annotation_key(vv_decoder *decoder, vv_text name) {
  vv_annotation_name(decoder, name);
  return vv_decoder_intern(decoder, vv_buffer_text(&decoder->text));
}

void vv_sequence_clear(vv_sequence *sequence) {
  sequence->is_valid = true;
  sequence->default_clock = sequence->default_track = VV_NONE;
  sequence->default_counters[0].count = sequence->default_counters[1].count = 0;
  for (vv_intern_table *table = sequence->tables; table < sequence->tables + VV_TABLE_COUNT;
       table++) {
    table->dense.count = table->defined = 0;
    vv_map_free(&table->sparse);
  }
  vv_map_free(&sequence->running_totals);
  sequence->totals.count = 0;
}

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

void vv_sequence_intern(vv_sequence *sequence, vv_decoder *decoder, vv_text interned_data) {
  vv_proto_reader reader = vv_proto_read(interned_data);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_intern_kind kind = kind_of_field(field.number);
    if (kind == VV_TABLE_COUNT) continue;
    vv_proto_field entry[VV_SOURCE_LOCATION_LINE_NUMBER + 1];
    if (!vv_proto_unpack(field.bytes, entry, VV_LENGTH(entry)) ||
        !entry[VV_INTERNED_STRING_IID].number) {
      vv_decoder_count(decoder, VV_STAT_interned_data_tokenizer_errors);
      continue;
    }
    uint64_t iid = entry[VV_INTERNED_STRING_IID].value;
    vv_text text = entry[VV_INTERNED_STRING_TEXT].bytes;
    if (!text.data) text = vv_text_of("");
    define(&sequence->tables[kind], iid,
           kind == VV_TABLE_ANNOTATION_KEYS ? vv_annotation_key(decoder, text)
                                            : vv_decoder_intern(decoder, text));
    if (kind != VV_TABLE_SOURCE_FILES) continue;
    define(&sequence->tables[VV_TABLE_SOURCE_FUNCTIONS], iid,
           vv_decoder_string(decoder, entry[VV_SOURCE_LOCATION_FUNCTION_NAME].bytes));
    define(&sequence->tables[VV_TABLE_SOURCE_LINES], iid,
           (uint32_t)entry[VV_SOURCE_LOCATION_LINE_NUMBER].value);
  }
  if (reader.malformed) vv_decoder_count(decoder, VV_STAT_interned_data_tokenizer_errors);
}

double vv_sequence_accumulate(vv_sequence *sequence, uint32_t descriptor, double delta) {
  uint32_t *index = vv_map_at(&sequence->running_totals, descriptor);
  if (*index == VV_NONE) {
    vv_vec_push(&sequence->totals, 0);
    *index = (uint32_t)sequence->totals.count - 1;
  }
  return sequence->totals.items[*index] += delta;
}

void vv_sequence_free(vv_sequence *sequence) {
  vv_sequence_clear(sequence);
  vv_vec_free(&sequence->default_counters[0]);
  vv_vec_free(&sequence->default_counters[1]);
  for (size_t kind = 0; kind < VV_TABLE_COUNT; kind++) vv_vec_free(&sequence->tables[kind].dense);
  vv_vec_free(&sequence->totals);
}
