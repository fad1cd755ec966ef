#pragma once

#include "cli/cli.h"
#include "vivace/analyze.h"

// For `vivace analyze --exclusions`: adds the hot, tiny methods to a rules file, or makes one.
vv_exit_code vv_cli_add_exclusions(vv_trace *trace, vv_analyze_options options, const char *path);
