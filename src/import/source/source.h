// A stream of bytes: a file, memory, or a decoding of another stream.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

// Why a stream ended.
typedef enum {
  VV_SOURCE_INTACT,
  VV_SOURCE_TRUNCATED,
  VV_SOURCE_DAMAGED,
  VV_SOURCE_FAILED,  // the system would not give the bytes, or a limit; `failure` says why
} vv_source_state;

// It is the first member of the struct of each kind of stream.
typedef struct vv_source {
  // Gives at least one byte, or 0 at the end.
  size_t (*pull)(struct vv_source *self, char *bytes, size_t size);
  void (*release)(struct vv_source *self);  // may be NULL
  struct vv_source *input;                  // not owned
  vv_buffer peeked;
  size_t peeked_at;
  _Atomic uint64_t pulled;
  bool ended;
  vv_source_state state;
  vv_error failure;
} vv_source;

// Gives fewer bytes than asked for only at the end.
size_t vv_source_read(vv_source *source, char *bytes, size_t size);
// The next bytes, which stay unread: at least `size` of them unless the stream ends first.
vv_text vv_source_peek(vv_source *source, size_t size);
// Passes over bytes that were peeked at.
void vv_source_skip(vv_source *source, size_t size);
// Fails if `size` bytes are more than any real input unpacks to, given how much of the file behind
// the stream has been read. Every stream checks itself with this.
bool vv_source_may_expand_to(const vv_source *source, uint64_t size, vv_error *error);
// Turns what read() returned into what `pull` returns, and keeps the cause of a failure.
size_t vv_source_note_read(vv_source *source, ssize_t got);
// Accepts NULL.
void vv_source_free(vv_source *source);

vv_source *vv_source_of_fd(int fd);
vv_source *vv_source_of_memory(vv_text bytes);

// How much of its input a decoding stream looks at in one go.
enum { VV_SOURCE_BLOCK = 64 << 10 };

// The input's next bytes, without waiting for more than it has at hand; empty at the end.
vv_text vv_source_block(vv_source *source);

vv_source *vv_source_gunzip(vv_source *input);
vv_source *vv_source_inflate_zlib(vv_source *input);
vv_source *vv_source_unzstd(vv_source *input);
vv_source *vv_source_from_utf16(vv_source *input);
// Undoes what a terminal does to binary output: a CR before each LF.
vv_source *vv_source_without_cr(vv_source *input);

vv_source *vv_source_with_cr_as_lf(vv_source *input);

// The files of a zip or tar archive. It reads as the current one.
vv_source *vv_source_of_archive(vv_source *input);
// Moves to the next file and gives its name; NULL at the end.
const char *vv_archive_next(vv_source *archive);
