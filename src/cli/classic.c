#include "cli/classic.h"

#include <stdio.h>

#include "base/system.h"
#include "cli/export.h"
#include "cli/print_results.h"
#include "cli/report_file.h"
#include "cli/shell.h"
#include "sql/lexer.h"

vv_sql *vv_classic_connect(vv_trace *trace, void *flags, vv_error *error) {
  return vv_cli_connect(trace, &((vv_classic_flags *)flags)->sql, error);
}

static bool export_tables(const vv_classic_flags *flags, vv_sql *sql) {
  return flags->omits_ftrace ? vv_cli_export_without_ftrace(sql, flags->database)
                             : vv_cli_export(sql, flags->database, NULL);
}

// The text is absent if there is no SQL to run.
static vv_exit_code run_steps(vv_classic_flags *flags, vv_trace *trace, vv_text text,
                              uint64_t load_ns) {
  vv_error error;
  vv_sql *sql = vv_classic_connect(trace, flags, &error);
  if (!sql) return vv_cli_fail("%s", error.message);
  vv_timed_sql statements = {text, flags->query_file, flags->perf_file, load_ns};
  bool succeeded = (!text.data || vv_print_timed_results(sql, &statements, VV_ROWS_CSV)) &&
                   (!flags->database || export_tables(flags, sql));
  vv_exit_code code = succeeded ? VV_EXIT_OK : VV_EXIT_USAGE;
  if (succeeded && (flags->is_interactive || !(text.data || flags->database))) {
    code = vv_cli_converse(sql, vv_default_row_format());
  }
  vv_sql_close(sql);
  return code;
}

static vv_exit_code load_and_run(vv_classic_flags *flags, vv_text text) {
  if (text.data && !vv_sql_peek_token(text).size) {
    return vv_cli_fail("%s holds no statement", flags->query_file ?: "the SQL");
  }
  if (flags->database) vv_cli_keep_as_private_as(flags->trace);
  uint64_t start = vv_awake_time();
  vv_trace *trace = vv_cli_open_trace(flags->trace);
  vv_exit_code code =
      trace ? run_steps(flags, trace, text, vv_awake_time() - start) : VV_EXIT_USAGE;
  vv_trace_close(trace);
  return code;
}

static vv_exit_code run(vv_classic_flags *flags) {
  if (flags->wants_help) {
    fputs(VV_CLASSIC_USAGE, stdout);
    return VV_EXIT_OK;
  }
  vv_sql_tune_process();
  if (flags->serves) return vv_classic_serve(flags);
  if (!flags->query_file) {
    return load_and_run(flags, flags->query ? vv_text_of(flags->query) : (vv_text){0});
  }
  vv_text text =
      vv_read_sql_file(strcmp(flags->query_file, "-") ? flags->query_file : "/dev/stdin");
  vv_exit_code code = text.data ? load_and_run(flags, text) : VV_EXIT_USAGE;
  free((void *)text.data);
  return code;
}

vv_exit_code vv_command_classic(int argc, char **argv) {
  vv_classic_flags flags;
  bool is_usable =
      vv_classic_read_flags(argc, argv, &flags) &&
      (!flags.perf_file || vv_cli_check_report_path("perf-file", flags.perf_file, argv));
  vv_exit_code code = is_usable ? run(&flags) : VV_EXIT_USAGE;
  vv_vec_free(&flags.sql.packages);
  return code;
}
