// gzip and zlib streams, through ISA-L, which is about three times as fast as zlib.
#include <isa-l/igzip_lib.h>

#include "import/source/source.h"

typedef struct {
  vv_source source;
  uint32_t wrapper;
  struct inflate_state inflater;
} inflate_source;

static void start_member(inflate_source *self) {
  isal_inflate_init(&self->inflater);
  self->inflater.crc_flag = self->wrapper;
}

static size_t pull(vv_source *source, char *bytes, size_t size) {
  inflate_source *self = (inflate_source *)source;
  struct inflate_state *inflater = &self->inflater;
  size = VV_MIN(size, INT32_MAX);
  size_t got = 0;
  while (!got && source->state == VV_SOURCE_INTACT) {
    if (inflater->block_state == ISAL_BLOCK_FINISH) {
      // Joined gzip files are one gzip file.
      if (!vv_text_starts(vv_source_peek(source->input, 2), "\x1f\x8b")) break;
      start_member(self);
    }
    vv_text block = vv_source_block(source->input);
    inflater->next_in = (uint8_t *)block.data;
    inflater->avail_in = (uint32_t)block.size;
    inflater->next_out = (uint8_t *)bytes;
    inflater->avail_out = (uint32_t)size;
    int status = isal_inflate(inflater);
    vv_source_skip(source->input, block.size - inflater->avail_in);
    got = size - inflater->avail_out;
    if (status != ISAL_DECOMP_OK) {
      source->state = VV_SOURCE_DAMAGED;
    } else if (!got && !block.size && inflater->block_state != ISAL_BLOCK_FINISH) {
      source->state = VV_SOURCE_TRUNCATED;
    }
  }
  return got;
}

static vv_source *open_inflater(vv_source *input, uint32_t wrapper) {
  inflate_source *self = vv_alloc(1, sizeof *self);
  self->source.pull = pull;
  self->source.input = input;
  self->wrapper = wrapper;
  start_member(self);
  return &self->source;
}

vv_source *vv_source_gunzip(vv_source *input) { return open_inflater(input, ISAL_GZIP); }
vv_source *vv_source_inflate_zlib(vv_source *input) { return open_inflater(input, ISAL_ZLIB); }
