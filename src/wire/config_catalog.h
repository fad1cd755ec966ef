// All of the names in a TraceConfig, for the commands.
#pragma once

#include "wire/config_text.h"

extern const vv_config_schema vv_config_catalog;

// Warns of each field and data source in a binary config that Vivace's service would ignore, and
// refuses a config in which that is a filter.
bool vv_config_check_served(vv_text binary, const vv_warnings *warnings, vv_error *error);
