#pragma once

#include "model/trace_time.h"

// The value of --from or --to. It prints what is wrong.
bool vv_cli_parse_time(const char *option, const char *value, vv_trace_time *time);
