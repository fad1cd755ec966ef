#include "import/decoder.h"

#include <stdarg.h>
#include <stdio.h>

void vv_decoder_reject(vv_decoder *decoder, vv_stat stat, const char *where) {
  // What was decompressed or unescaped from the piece has no offset of its own.
  size_t distance = (uintptr_t)where - (uintptr_t)decoder->piece.data;
  int64_t offset = decoder->offset + (int64_t)(distance <= decoder->piece.size ? distance : 0);
  vv_stats_count_at_offset(&decoder->stats, stat, offset);
}

// How many strings ahead the memory is asked for.
enum { LOOKAHEAD = 8 };

typedef struct {
  vv_decoder *decoder;
  const vv_queued_string *strings;
  size_t count;
  char *records;
} interning;

static bool intern_into_pool(void *context, vv_error *error) {
  (void)error;
  const interning *job = context;
  vv_strings *pool = &job->decoder->importer->trace->strings;
  for (size_t i = 0; i < job->count; i++) {
    const vv_queued_string *queued = &job->strings[i];
    if (i + LOOKAHEAD < job->count) vv_strings_prefetch(pool, queued[LOOKAHEAD].hash);
    vv_string string = vv_strings_intern_hashed(pool, queued->text, queued->hash);
    memcpy(job->records + queued->offset, &string, sizeof string);
    vv_cached_string *set = vv_cache_set(job->decoder, queued->hash);
    if (set->string != string) set[1] = set[0];
    *set = (vv_cached_string){pool->texts[string], (uint32_t)queued->hash, string};
  }
  return true;
}

vv_string vv_decoder_intern_uncached(vv_decoder *decoder, vv_text text, uint64_t hash) {
  vv_string string = 0;
  interning job = {decoder, &(vv_queued_string){text, hash, 0}, 1, (char *)&string};
  vv_importer_locked(decoder->importer, intern_into_pool, &job);
  return string;
}

void vv_intern_queue(vv_decoder *decoder, vv_string_queue *queue, void *records) {
  interning uncached = {decoder, queue->items, 0, records};
  for (size_t i = 0; i < queue->count; i++) {
    const vv_queued_string *queued = &queue->items[i];
    if (i + LOOKAHEAD < queue->count) {
      __builtin_prefetch(vv_cache_set(decoder, queued[LOOKAHEAD].hash)->pooled);
    }
    vv_string string = vv_cached_number(decoder, queued->text, queued->hash);
    memcpy(uncached.records + queued->offset, &string, sizeof string);
    if (!string) queue->items[uncached.count++] = *queued;
  }
  queue->count = 0;
  if (uncached.count) vv_importer_locked(decoder->importer, intern_into_pool, &uncached);
}

void vv_decoder_intern_queued(vv_decoder *decoder) {
  vv_intern_queue(decoder, &decoder->event_strings, decoder->events.items);
  vv_intern_queue(decoder, &decoder->args.values, decoder->args.list.items);
}

vv_string vv_decoder_string(vv_decoder *decoder, vv_text text) {
  return vv_decoder_intern(decoder, text);
}

vv_string vv_decoder_literal(vv_decoder *decoder, const char *string) {
  return vv_decoder_string(decoder, vv_text_of(string));
}

vv_string vv_decoder_format(vv_decoder *decoder, const char *format, ...) {
  char formatted[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(formatted, sizeof formatted, format, arguments);
  va_end(arguments);
  return vv_decoder_literal(decoder, formatted);
}

vv_text vv_decoder_text(vv_decoder *decoder, vv_string string) {
  vv_importer_lock(decoder->importer);
  vv_text text = vv_trace_text(decoder->importer->trace, string);
  pthread_mutex_unlock(&decoder->importer->lock);
  return text;
}

void vv_decoder_set_metadata(vv_decoder *decoder, const char *name, vv_string text,
                             int64_t integer) {
  vv_metadata row = {.name = vv_decoder_literal(decoder, name), .text = text, .integer = integer};
  vv_importer_set_metadata(decoder->importer, row);
}

void vv_decoder_free(vv_decoder *decoder) {
  vv_vec_free(&decoder->events);
  vv_stats_free(&decoder->stats);
  vv_vec_free(&decoder->args.list);
  vv_vec_free(&decoder->args.values);
  vv_vec_free(&decoder->args.key);
  vv_vec_free(&decoder->args.flat_key);
  vv_vec_free(&decoder->text);
  vv_vec_free(&decoder->embedded);
  vv_vec_free(&decoder->event_strings);
  free(decoder->scratch);
  free(decoder->strings);
}
