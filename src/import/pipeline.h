// Reads one file on all cores. Each piece of it is cut off in turn, decoded in parallel, resolved
// in turn against the state that earlier pieces left, and sorted in parallel.
#pragma once

#include "import/decoder.h"
#include "import/open.h"
#include "import/source/source.h"

// The largest packet or line.
enum { VV_MAX_PIECE = 256 << 20 };

// `reader` is the state of the file, and decoder->scratch that of a thread. Both start as zeros.
typedef struct {
  const char *name;
  size_t reader_size, scratch_size;
  // How many of the bytes make the next piece, or 0 to see more first. When `no_more` says that
  // there are none to see, it must take some.
  size_t (*cut)(void *reader, vv_decoder *decoder, vv_text bytes, bool no_more);
  void (*decode)(vv_decoder *decoder);
  // After the last piece, which may be empty, it says why if the file held nothing of the format.
  vv_file_outcome (*resolve)(void *reader, vv_decoder *decoder, vv_error *error);
  // Either may be NULL.
  void (*free_reader)(void *reader);
  void (*free_scratch)(void *scratch);
} vv_format;

extern const vv_format VV_PROTO_FORMAT, VV_JSON_FORMAT, VV_TEXT_FORMAT;

vv_file_outcome vv_decode_file(vv_importer *importer, const vv_format *format, vv_source *source,
                               vv_error *error);

static inline vv_file_outcome vv_file_failure(vv_file_outcome outcome, vv_error *error,
                                              const char *cause) {
  vv_fail(error, "%s", cause);
  return outcome;
}
