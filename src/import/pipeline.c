#include "import/pipeline.h"

#include "base/parallel.h"
#include "import/turns.h"

// With its events and their sort keys, a piece should stay in a core's own cache.
enum { PIECE_SIZE = 256 << 10 };

typedef struct {
  _Alignas(64) struct pipeline *pipeline;
  vv_decoder decoder;
  vv_buffer bytes;
  vv_sorter sorter;
  uint32_t ticket;
  char *batch;
  size_t out_of_range;
} worker;

typedef struct pipeline {
  vv_importer *importer;
  const vv_format *format;
  vv_source *source;
  void *reader;
  vv_buffer carried;  // read, but past the end of the last piece
  int64_t offset;

  bool finished;
  vv_file_outcome outcome;
  uint32_t first_place;
  _Atomic uint32_t tickets;
  vv_turns cutting, resolving;
  worker workers[VV_MAX_WORKERS];
} pipeline;

static void cut_piece(pipeline *self, worker *cutter) {
  vv_buffer *bytes = &cutter->bytes;
  bytes->count = 0;
  vv_buffer_append(bytes, vv_buffer_text(&self->carried));
  size_t size = 0;
  bool ended = false;
  for (size_t wanted = PIECE_SIZE; !size && !ended; wanted *= 2) {
    size_t missing = wanted > bytes->count ? wanted - bytes->count : 0;
    vv_vec_reserve(bytes, missing + VV_PIECE_PADDING);
    size_t got = vv_source_read(self->source, bytes->items + bytes->count, missing);
    bytes->count += got;
    ended = got < missing;
    bool no_more = ended || bytes->count > VV_MAX_PIECE;
    size = self->format->cut(self->reader, &cutter->decoder, vv_buffer_text(bytes), no_more);
  }
  self->carried.count = 0;
  vv_buffer_append(&self->carried, vv_text_skip(vv_buffer_text(bytes), size));
  memset(bytes->items + size, 0, VV_PIECE_PADDING);

  self->finished = ended && size == bytes->count;
  cutter->decoder.piece = (vv_text){bytes->items, size};
  cutter->decoder.offset = self->offset;
  cutter->decoder.is_last = self->finished;
  self->offset += (int64_t)size;
}

static bool add_batch(void *context, vv_error *error) {
  (void)error;
  worker *self = context;
  uint32_t place = self->pipeline->first_place + self->ticket;
  self->batch = vv_batches_add(&self->pipeline->importer->batches, &self->sorter, place);
  return true;
}

static void store_events(worker *self) {
  vv_decoder *decoder = &self->decoder;
  vv_sorter_sort(&self->sorter, &decoder->events);
  self->out_of_range += self->sorter.out_of_range;
  if (self->sorter.size) {
    vv_importer_locked(decoder->importer, add_batch, self);
    vv_sorter_copy(&self->sorter, &decoder->events, self->batch);
  }
  decoder->events.count = 0;
}

static bool resolve_piece(pipeline *self, vv_decoder *decoder, vv_error *error) {
  if (*decoder->refusal.message) return vv_fail(error, "%s", decoder->refusal.message);
  self->outcome = self->format->resolve(self->reader, decoder, error);
  if (self->outcome != VV_FILE_READ) return false;
  vv_stats_absorb(&self->importer->trace->stats, &decoder->stats);
  return true;
}

static bool decode_pieces(void *context, vv_error *error) {
  worker *self = context;
  pipeline *shared = self->pipeline;
  vv_decoder *decoder = &self->decoder;
  decoder->importer = shared->importer;
  decoder->scratch = vv_alloc(1, shared->format->scratch_size);
  decoder->strings = vv_alloc(VV_CACHED_STRINGS, sizeof *decoder->strings);

  while (vv_turn_wait(&shared->cutting, self->ticket = shared->tickets++)) {
    cut_piece(shared, self);
    if (shared->finished) vv_turns_close(&shared->cutting);
    vv_turn_pass(&shared->cutting);

    shared->format->decode(decoder);

    if (!vv_turn_wait(&shared->resolving, self->ticket)) break;
    if (!resolve_piece(shared, decoder, error)) return false;

    vv_turn_pass(&shared->resolving);

    store_events(self);
  }
  return true;
}

static bool run_worker(void *context, unsigned index, vv_error *error) {
  pipeline *self = context;
  self->workers[index].pipeline = self;
  if (vv_guard(decode_pieces, &self->workers[index], error)) return true;
  vv_turns_close(&self->cutting);
  vv_turns_close(&self->resolving);
  return false;
}

vv_file_outcome vv_decode_file(vv_importer *importer, const vv_format *format, vv_source *source,
                               vv_error *error) {
  pipeline self = {.importer = importer,
                   .format = format,
                   .source = source,
                   .reader = vv_alloc(1, format->reader_size),
                   .first_place = importer->batches.next_place};
  bool succeeded = vv_parallel(vv_worker_count(), run_worker, &self, error);
  importer->batches.next_place += self.tickets;
  importer->decoded_size += self.offset;

  for (worker *each = self.workers; each < self.workers + VV_MAX_WORKERS; each++) {
    importer->trace->stats.totals[VV_STAT_timestamp_out_of_range] += (int64_t)each->out_of_range;
    if (each->decoder.scratch && format->free_scratch) format->free_scratch(each->decoder.scratch);
    vv_decoder_free(&each->decoder);
    vv_vec_free(&each->bytes);
    vv_sorter_free(&each->sorter);
  }
  if (format->free_reader) format->free_reader(self.reader);
  free(self.reader);
  vv_vec_free(&self.carried);
  return succeeded || self.outcome != VV_FILE_READ ? self.outcome : VV_FILE_REFUSED;
}
