// Compresses a trace on its way to a sink, as its config asks.
#pragma once

#include "service/store_reader.h"

// Release it with vv_compressor_free.
typedef struct {
  uint32_t field;  // of the packet that holds the result; 0 for no compression
  int level;
  void *workspace;
  vv_proto_writer out;
} vv_compressor;

vv_compressor vv_compressor_for(vv_text config);
void vv_compressor_free(vv_compressor *compressor);

// Replaces framed packets with one that holds them all, which lasts until the next call.
bool vv_compress(vv_compressor *compressor, vv_text *packets, vv_error *error);
