#include <zstd.h>

#include "import/source/source.h"

typedef struct {
  vv_source source;
  ZSTD_DCtx *context;
  bool inside_frame;
} zstd_source;

static size_t pull(vv_source *source, char *bytes, size_t size) {
  zstd_source *self = (zstd_source *)source;
  if (!self->context) {
    self->context = ZSTD_createDCtx();
    if (!self->context) vv_out_of_memory();
    // What `zstd --long` writes needs more than the default.
    ZSTD_DCtx_setParameter(self->context, ZSTD_d_windowLogMax, 31);
  }
  ZSTD_outBuffer output = {bytes, size, 0};
  while (!output.pos && source->state == VV_SOURCE_INTACT) {
    vv_text block = vv_source_block(source->input);
    if (!block.size && !self->inside_frame) break;
    ZSTD_inBuffer input = {block.data, block.size, 0};
    size_t status = ZSTD_decompressStream(self->context, &output, &input);
    vv_source_skip(source->input, input.pos);
    self->inside_frame = status != 0;
    if (ZSTD_isError(status)) {
      source->state = VV_SOURCE_DAMAGED;
    } else if (!output.pos && !block.size && self->inside_frame) {
      source->state = VV_SOURCE_TRUNCATED;
    }
  }
  return output.pos;
}

static void release(vv_source *source) { ZSTD_freeDCtx(((zstd_source *)source)->context); }

vv_source *vv_source_unzstd(vv_source *input) {
  zstd_source *self = vv_alloc(1, sizeof *self);
  self->source.pull = pull;
  self->source.release = release;
  self->source.input = input;
  return &self->source;
}
