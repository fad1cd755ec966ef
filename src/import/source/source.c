#include "import/source/source.h"

#include <errno.h>
#include <unistd.h>

// Traces compress 5 to 30 times.
enum { MAX_EXPANSION = 1000, FREE_EXPANSION = 16 << 20 };

bool vv_source_may_expand_to(const vv_source *source, uint64_t size, vv_error *error) {
  while (source->input) source = source->input;
  return size <= FREE_EXPANSION + source->pulled * MAX_EXPANSION ||
         vv_fail(error, "it unpacks to more than %d times its size, which no real trace does",
                 MAX_EXPANSION);
}

static vv_text unread(const vv_source *source) {
  return vv_text_skip(vv_buffer_text(&source->peeked), source->peeked_at);
}

static size_t pull_all(vv_source *source, char *bytes, size_t size) {
  size_t got = 0;
  while (got < size && !source->ended) {
    size_t more = source->pull(source, bytes + got, size - got);
    source->ended = !more;
    source->pulled += more;
    got += more;
    if (!vv_source_may_expand_to(source, source->pulled, &source->failure)) {
      source->state = VV_SOURCE_FAILED;
      source->ended = true;
    }
  }
  return got;
}

size_t vv_source_read(vv_source *source, char *bytes, size_t size) {
  vv_text waiting = unread(source);
  size_t got = VV_MIN(size, waiting.size);
  memcpy(bytes, waiting.data, got);
  source->peeked_at += got;
  return got + pull_all(source, bytes + got, size - got);
}

vv_text vv_source_peek(vv_source *source, size_t size) {
  vv_text waiting = unread(source);
  if (waiting.size >= size || source->ended) return waiting;
  vv_buffer *peeked = &source->peeked;
  if (waiting.size) memmove(peeked->items, waiting.data, waiting.size);
  peeked->count = waiting.size;
  source->peeked_at = 0;
  vv_vec_reserve(peeked, size - waiting.size);
  peeked->count += pull_all(source, peeked->items + peeked->count, size - waiting.size);
  return unread(source);
}

vv_text vv_source_block(vv_source *source) {
  return unread(source).size ? unread(source) : vv_source_peek(source, VV_SOURCE_BLOCK);
}

void vv_source_skip(vv_source *source, size_t size) { source->peeked_at += size; }

void vv_source_free(vv_source *source) {
  if (!source) return;
  if (source->release) source->release(source);
  vv_vec_free(&source->peeked);
  free(source);
}

typedef struct {
  vv_source source;
  int fd;
} fd_source;

size_t vv_source_note_read(vv_source *source, ssize_t got) {
  if (got >= 0) return (size_t)got;
  source->state = VV_SOURCE_FAILED;
  vv_fail(&source->failure, "%s", strerror(errno));
  return 0;
}

static size_t pull_from_fd(vv_source *source, char *bytes, size_t size) {
  int fd = ((fd_source *)source)->fd;
  return vv_source_note_read(source, TEMP_FAILURE_RETRY(read(fd, bytes, size)));
}

vv_source *vv_source_of_fd(int fd) {
  fd_source *self = vv_alloc(1, sizeof *self);
  self->source.pull = pull_from_fd;
  self->fd = fd;
  return &self->source;
}

typedef struct {
  vv_source source;
  vv_text rest;
} memory_source;

static size_t pull_from_memory(vv_source *source, char *bytes, size_t size) {
  memory_source *self = (memory_source *)source;
  size = VV_MIN(size, self->rest.size);
  if (!size) return 0;
  memcpy(bytes, self->rest.data, size);
  self->rest = vv_text_skip(self->rest, size);
  return size;
}

vv_source *vv_source_of_memory(vv_text bytes) {
  memory_source *self = vv_alloc(1, sizeof *self);
  self->source.pull = pull_from_memory;
  self->rest = bytes;
  return &self->source;
}
