// Reads a TraceConfig, in protobuf's text format or in binary, into binary.
#pragma once

#include "base/error.h"
#include "wire/config_schema.h"
#include "wire/proto_writer.h"

enum { VV_MAX_CONFIG_SIZE = 1 << 20 };

typedef struct {
  void (*report)(const char *message, void *context);  // may be NULL
  void *context;
} vv_warnings;

void vv_warn(const vv_warnings *warnings, const char *format, ...) VV_PRINTF(2);

// Appends to `binary`. Messages begin with `origin`, and for text with the line and column.
bool vv_config_parse(vv_text config, const char *origin, const vv_config_schema *schema,
                     const vv_warnings *warnings, vv_proto_writer *binary, vv_error *error);
