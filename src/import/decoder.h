// One thread's side of reading a file: the piece that it has in hand, and what it makes of it.
#pragma once

#include "import/importer.h"

// NUL bytes that follow every piece, so that scanners can read a word at a time.
enum { VV_PIECE_PADDING = 32 };

// Two entries make a set, the newer first.
typedef struct {
  const char *pooled;
  uint32_t hash;
  vv_string string;
} vv_cached_string;

enum { VV_CACHED_STRINGS = 1 << 14 };

// A string whose number is wanted at an offset in an array of records.
typedef struct {
  vv_text text;
  uint64_t hash;
  size_t offset;
} vv_queued_string;

typedef VV_VEC(vv_queued_string) vv_string_queue;

// Collects arguments under a key that grows and shrinks with their nesting. See arg_builder.h.
typedef struct {
  VV_VEC(vv_arg) list;
  vv_string_queue values;  // offsets in `list`
  vv_buffer key, flat_key;
  unsigned depth;
} vv_arg_builder;

typedef struct {
  vv_importer *importer;
  vv_text piece;
  int64_t offset;  // of the piece, in the uncompressed file
  bool is_last;
  vv_error refusal;  // set while decoding, it ends the load
  vv_buffer events;
  vv_stats stats;  // added to the trace's after each piece
  vv_arg_builder args;
  vv_buffer text;      // for a string on its way to the pool
  vv_buffer embedded;  // for text in one format that stood inside another
  void *scratch;       // the format's own
  vv_cached_string *strings;
  vv_string_queue event_strings;  // offsets in `events`
} vv_decoder;

VV_INLINE void *vv_decoder_append(vv_decoder *decoder, size_t size) {
  vv_vec_reserve(&decoder->events, size + VV_COPY_SIZE);
  void *event = decoder->events.items + decoder->events.count;
  decoder->events.count += size;
  return event;
}

#define VV_EMIT(decoder, record, ...) \
  (*(record *)vv_decoder_append(decoder, sizeof(record)) = (record){__VA_ARGS__})

VV_INLINE void vv_decoder_count(vv_decoder *decoder, vv_stat stat) {
  decoder->stats.totals[stat]++;
}

// The record for the part of the piece that starts at `where`, if origins are wanted.
VV_INLINE void vv_emit_origin(vv_decoder *decoder, vv_event event, const char *where,
                              uint32_t payload) {
  if (VV_LIKELY(!decoder->importer->origins)) return;
  VV_EMIT(decoder, vv_origin_event, event,
          (uint64_t)(decoder->offset + (where - decoder->piece.data)), VV_MIN(payload, UINT16_MAX));
}

// Counts something wrong at a byte of the piece.
void vv_decoder_reject(vv_decoder *decoder, vv_stat stat, const char *where);

VV_INLINE vv_cached_string *vv_cache_set(const vv_decoder *decoder, uint64_t hash) {
  return &decoder->strings[hash >> 32 & (VV_CACHED_STRINGS - 2)];
}

// The decoders share one pool, and each has a cache in front of its lock. 0 if it is not there.
VV_INLINE vv_string vv_cached_number(const vv_decoder *decoder, vv_text text, uint64_t hash) {
  const vv_cached_string *entry = vv_cache_set(decoder, hash);
  entry += entry->hash != (uint32_t)hash;
  bool is_cached = entry->hash == (uint32_t)hash && entry->pooled &&
                   vv_text_equal(vv_pooled_text(entry->pooled), text);
  return is_cached ? entry->string : 0;
}

vv_string vv_decoder_intern_uncached(vv_decoder *decoder, vv_text text, uint64_t hash);

VV_INLINE vv_string vv_decoder_intern(vv_decoder *decoder, vv_text text) {
  if (!text.data) return 0;
  uint64_t hash = vv_hash_bytes(text.data, text.size);
  return vv_cached_number(decoder, text, hash) ?: vv_decoder_intern_uncached(decoder, text, hash);
}

// Strings that are interned together wait for memory together, and take the lock once. The text
// must last until vv_intern_queue.
VV_INLINE void vv_queue_string(const vv_decoder *decoder, vv_string_queue *queue, vv_text text,
                               size_t offset) {
  uint64_t hash = vv_hash_bytes(text.data, text.size);
  __builtin_prefetch(vv_cache_set(decoder, hash));
  vv_vec_reserve(queue, 1);
  vv_queued_string *queued = &queue->items[queue->count++];
  queued->text.data = text.data;
  queued->text.size = text.size;
  queued->hash = hash;
  queued->offset = offset;
}

// Writes the numbers into `records`, and empties the queue.
void vv_intern_queue(vv_decoder *decoder, vv_string_queue *queue, void *records);

// Does that for the decoder's own two queues. Call it while their texts still stand, and before
// events or arguments are read or moved.
void vv_decoder_intern_queued(vv_decoder *decoder);

// vv_decoder_intern, out of line, where speed matters less.
vv_string vv_decoder_string(vv_decoder *decoder, vv_text text);
vv_string vv_decoder_literal(vv_decoder *decoder, const char *string);
vv_string vv_decoder_format(vv_decoder *decoder, const char *format, ...) VV_PRINTF(2);
vv_text vv_decoder_text(vv_decoder *decoder, vv_string string);

// Only while resolving.
void vv_decoder_set_metadata(vv_decoder *decoder, const char *name, vv_string text,
                             int64_t integer);

void vv_decoder_free(vv_decoder *decoder);
