#pragma once

#include "cli/cli.h"
#include "cli/print_results.h"

// Runs what is typed or piped in, until its end.
vv_exit_code vv_cli_converse(vv_sql *sql, vv_row_format format);
