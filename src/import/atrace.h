// atrace's markers, such as B|1234|name, as they come in both protobuf and text.
#pragma once

#include "import/decoder.h"

typedef struct {
  char letter;
  uint32_t pid;
  vv_text name, track;
  int64_t value;
} vv_marker;

// `origin` gives the time, the thread and the CPU. Names wait for vv_decoder_intern_queued.
void vv_emit_marker(vv_decoder *decoder, vv_event origin, const vv_marker *marker);
void vv_decode_marker(vv_decoder *decoder, vv_event origin, vv_text text);
