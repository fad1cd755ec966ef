// The flags of Perfetto's trace_processor_shell, which take the place of a command.
#pragma once

#include "cli/cli.h"
#include "cli/sql_options.h"

typedef struct {
  const char *trace;
  const char *query_file, *query, *database, *perf_file;
  bool is_interactive, serves, omits_ftrace, wants_help;
  uint16_t port;
  const char *origins;
  vv_sql_options sql;
} vv_classic_flags;

// Prints why it fails. Free `sql.packages` either way.
bool vv_classic_read_flags(int argc, char **argv, vv_classic_flags *flags);
extern const char VV_CLASSIC_USAGE[];

// Opens a connection as the flags, a vv_classic_flags, say.
vv_sql *vv_classic_connect(vv_trace *trace, void *flags, vv_error *error);

// Serves until a signal ends it.
vv_exit_code vv_classic_serve(vv_classic_flags *flags);
