// What redirecting a command's output does to it on Windows or through an old adb, and line ends.
#include <errno.h>
#include <iconv.h>

#include "import/source/source.h"

typedef struct {
  vv_source source;
  iconv_t converter;
  char converted[VV_SOURCE_BLOCK];
  vv_text waiting;
} utf16_source;

static size_t pull_utf8(vv_source *source, char *bytes, size_t size) {
  utf16_source *self = (utf16_source *)source;
  if (!self->waiting.size && source->state == VV_SOURCE_INTACT) {
    vv_text block = vv_source_peek(source->input, VV_SOURCE_BLOCK);
    char *in = (char *)block.data, *out = self->converted;
    size_t in_left = block.size, out_left = sizeof self->converted;
    iconv(self->converter, &in, &in_left, &out, &out_left);
    vv_source_skip(source->input, block.size - in_left);
    self->waiting = vv_text_between(self->converted, out);
    if (!self->waiting.size && in_left) {
      source->state = errno == EINVAL ? VV_SOURCE_TRUNCATED : VV_SOURCE_DAMAGED;
    }
  }
  size = VV_MIN(size, self->waiting.size);
  if (!size) return 0;
  memcpy(bytes, self->waiting.data, size);
  self->waiting = vv_text_skip(self->waiting, size);
  return size;
}

static void close_converter(vv_source *source) { iconv_close(((utf16_source *)source)->converter); }

vv_source *vv_source_from_utf16(vv_source *input) {
  utf16_source *self = vv_alloc(1, sizeof *self);
  self->source.pull = pull_utf8;
  self->source.input = input;
  self->converter = iconv_open("UTF-8", "UTF-16");
  if (self->converter == (iconv_t)-1) {
    self->source.state = VV_SOURCE_FAILED;
    vv_fail(&self->source.failure, "cannot convert from UTF-16: %s", strerror(errno));
  } else {
    self->source.release = close_converter;
  }
  return &self->source;
}

static size_t pull_without_cr(vv_source *source, char *bytes, size_t size) {
  vv_text block = vv_source_peek(source->input, VV_SOURCE_BLOCK);
  // The last byte waits until the one after it is known.
  size_t usable = block.size - (block.size >= VV_SOURCE_BLOCK);
  size_t got = 0, at = 0;
  for (; at < usable && got < size; at++) {
    if (!vv_text_starts(vv_text_skip(block, at), "\r\n")) bytes[got++] = block.data[at];
  }
  vv_source_skip(source->input, at);
  return got;
}

vv_source *vv_source_without_cr(vv_source *input) {
  vv_source *self = vv_alloc(1, sizeof *self);
  self->pull = pull_without_cr;
  self->input = input;
  return self;
}

static size_t pull_with_cr_as_lf(vv_source *source, char *bytes, size_t size) {
  size = vv_source_read(source->input, bytes, size);
  for (size_t i = 0; i < size; i++) bytes[i] = bytes[i] == '\r' ? '\n' : bytes[i];
  return size;
}

vv_source *vv_source_with_cr_as_lf(vv_source *input) {
  vv_source *self = vv_alloc(1, sizeof *self);
  self->pull = pull_with_cr_as_lf;
  self->input = input;
  return self;
}
