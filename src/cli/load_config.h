// A TraceConfig that the user names, for every command that takes one.
#pragma once

#include "wire/proto_writer.h"

typedef enum {
  VV_CONFIG_FOR_VIVACE,    // checked against what our service does
  VV_CONFIG_FOR_PERFETTO,  // for a phone or a stock service: only its spelling is checked
} vv_config_audience;

// Reads a file in text or binary, or standard input for "-", and appends it to `binary`. It prints
// the warnings, and the error if it returns false.
bool vv_cli_load_config(const char *path, vv_config_audience audience, vv_proto_writer *binary);

// The same for a config in memory, which messages call `origin`.
bool vv_cli_parse_config(vv_text config, const char *origin, vv_config_audience audience,
                         vv_proto_writer *binary);
