// A file that a report goes to. Both functions print what goes wrong.
#pragma once

#include <stdbool.h>

// Refuses to replace a trace, as `--html *.pftrace` would, or a file that another argument names.
// `option` is without its dashes.
bool vv_cli_check_report_path(const char *option, const char *path, char **argv);

bool vv_cli_save_report(const char *path, const char *report);
