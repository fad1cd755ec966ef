// What the earlier packets of one writer have set up for its later ones.
#pragma once

#include "import/decoder.h"

typedef enum {
  VV_TABLE_CATEGORIES,
  VV_TABLE_EVENT_NAMES,
  VV_TABLE_ANNOTATION_KEYS,  // as the key of a top-level argument, with its prefix
  VV_TABLE_ANNOTATION_STRINGS,
  VV_TABLE_TYPE_NAMES,
  VV_TABLE_SOURCE_FILES,
  VV_TABLE_SOURCE_FUNCTIONS,
  VV_TABLE_SOURCE_LINES,  // numbers and not strings
  VV_TABLE_LOG_BODIES,
  VV_TABLE_KERNEL_SYMBOLS,
  VV_TABLE_CORRELATION_IDS,
  VV_TABLE_COUNT
} vv_intern_kind;

// Ids are usually small and dense, and then stand in the array.
typedef struct {
  VV_VEC(vv_string) dense;
  vv_map sparse;
  size_t defined;
} vv_intern_table;

// Descriptors of the counters that events carry values for: integers, then reals.
typedef VV_VEC(uint32_t) vv_counter_list;

typedef struct {
  uint32_t id;
  bool is_valid;                          // cleared, and nothing lost since
  uint32_t default_clock, default_track;  // indexes, or VV_NONE
  vv_counter_list default_counters[2];
  vv_intern_table tables[VV_TABLE_COUNT];
  vv_map running_totals;  // of incremental counters: from a descriptor to an index of `totals`
  VV_VEC(double) totals;

  // From the last thread descriptor, for events that name no track or give only a delta.
  bool has_thread, has_references;
  int64_t pid, tid;
  uint64_t reference_ns, reference_thread_ns, reference_instructions;

  int64_t last_ts;  // or VV_NO_TIME
  uint32_t buffer;
  uint32_t gaps;
  bool is_in_gap;  // packets were lost, and none with a time has come since
  bool has_packets, has_skipped, has_read_dependent;
} vv_sequence;

vv_string vv_intern_find_sparse(vv_intern_table *table, uint64_t iid);

// 0 if the id is not defined.
VV_INLINE vv_string vv_interned(vv_sequence *sequence, vv_intern_kind kind, uint64_t iid) {
  vv_intern_table *table = &sequence->tables[kind];
  vv_string string = iid < table->dense.count ? table->dense.items[iid] : 0;
  return VV_LIKELY(string) ? string : vv_intern_find_sparse(table, iid);
}

#define VV_ANNOTATION_PREFIX "debug."

// The key of a top-level annotation. Characters that would read as nesting become underscores.
vv_string vv_annotation_key(vv_decoder *decoder, vv_text name);
// The name alone, treated likewise. It lasts until decoder->text is next used.
vv_text vv_annotation_name(vv_decoder *decoder, vv_text name);

void vv_sequence_clear(vv_sequence *sequence);
void vv_sequence_define(vv_sequence *sequence, vv_intern_kind kind, uint64_t iid, vv_string value);
// Adds to an incremental counter, and returns its total.
double vv_sequence_accumulate(vv_sequence *sequence, uint32_t descriptor, double delta);
// The table was often written on another core.
VV_INLINE void vv_prefetch_interned(const vv_sequence *sequence, vv_intern_kind kind,
                                    uint64_t iid) {
  const vv_intern_table *table = &sequence->tables[kind];
  if (iid < table->dense.count) __builtin_prefetch(&table->dense.items[iid]);
  if (iid) vv_map_prefetch(&table->sparse, iid);
}

void vv_sequence_free(vv_sequence *sequence);
