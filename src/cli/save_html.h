// The FILE of --html. Both functions print what goes wrong.
#pragma once

#include "cli/cli.h"
#include "vivace/error.h"

// Refuses to replace the input (which may be NULL), or a file that is neither named *.html nor an
// earlier report: after `--html *.pftrace`, it would be a trace.
vv_exit_code vv_cli_check_html_path(const char *path, const char *input);

// Frees the page. If that is NULL, `error` says why.
vv_exit_code vv_cli_save_html(const char *path, char *page, const vv_error *error);
