#include "import/proto/sequence.h"

// The array may be this many times as long as there are entries.
enum { MAX_SPARSENESS = 16, FREE_IDS = 256 };

static bool fits_array(const vv_intern_table *table, uint64_t iid) {
  return iid < FREE_IDS + table->defined * MAX_SPARSENESS;
}

void vv_sequence_define(vv_sequence *sequence, vv_intern_kind kind, uint64_t iid, vv_string value) {
  vv_intern_table *table = &sequence->tables[kind];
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
