#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "base/system.h"
#include "cli/cli.h"
#include "cli/print_results.h"
#include "cli/report_file.h"
#include "cli/shell.h"
#include "cli/sql_options.h"
#include "sql/lexer.h"

static const char USAGE[] =
    "usage: vivace query [OPTIONS] TRACE SQL\n"
    "       vivace query [OPTIONS] -f FILE TRACE\n"
    "       vivace query [OPTIONS] TRACE < FILE\n"
    "\n"
    "Runs SQL statements on a trace and prints each result. TRACE or FILE may be '-' for\n"
    "standard input.\n"
    "\n"
    "  -f, --query-file FILE   read the statements from FILE\n"
    "  -i, --interactive       then open the shell\n"
    "      --perf-file FILE    write the nanoseconds that loading and querying took\n"
    "      --format FORMAT     table (the default on a terminal), csv (elsewhere) or "
    "json\n" VV_DESCRIPTORS_HELP VV_SQL_OPTIONS_HELP
    "  -W, --wide, --full-sort, --no-ftrace-raw\n"
    "                          change nothing; Perfetto's scripts have them\n";

typedef struct {
  const char *trace, *descriptors, *perf_file;
  const char *text, *file;  // of the statements; one is NULL
  bool is_interactive, wants_help;
  vv_row_format format;
  vv_sql_options sql;
} request;

// Only then is a piped trace worth a copy.
static bool may_use_ftrace_event(const request *asked, vv_text text) {
  static const char *const NAMES[] = {"ftrace_event", "raw", "to_ftrace", "args"};
  for (vv_text token; (token = vv_sql_take_token(&text)).size;) {
    for (size_t i = 0; i < VV_LENGTH(NAMES); i++) {
      if (vv_sql_names(token, vv_text_of(NAMES[i]))) return true;
    }
  }
  return asked->sql.packages.count || asked->is_interactive;
}

static vv_exit_code query_trace(const request *asked, vv_trace *trace,
                                const vv_timed_sql *statements) {
  vv_error error;
  vv_sql *sql = vv_cli_connect(trace, &asked->sql, &error);
  if (!sql) return vv_cli_fail("%s", error.message);
  vv_exit_code code =
      vv_print_timed_results(sql, statements, asked->format) ? VV_EXIT_OK : VV_EXIT_USAGE;
  if (code == VV_EXIT_OK && asked->is_interactive) code = vv_cli_converse(sql, asked->format);
  vv_sql_close(sql);
  return code;
}

static vv_exit_code run(const request *asked, vv_text text, const char *origin) {
  if (!vv_sql_peek_token(text).size)
    return vv_cli_fail("%s holds no statement", origin ?: "the SQL");
  vv_sql_tune_process();
  uint64_t start = vv_awake_time();
  vv_trace *trace = asked->descriptors || may_use_ftrace_event(asked, text)
                        ? vv_cli_open_described_trace(asked->trace, asked->descriptors)
                        : vv_cli_open_trace_without_ftrace_event(asked->trace);
  if (!trace) return VV_EXIT_USAGE;
  vv_timed_sql statements = {text, origin, asked->perf_file, vv_awake_time() - start};
  vv_exit_code code = query_trace(asked, trace, &statements);
  vv_trace_close(trace);
  return code;
}

static vv_exit_code run_file(const request *asked) {
  bool piped = !strcmp(asked->file, "-");
  vv_text text = vv_read_sql_file(piped ? "/dev/stdin" : asked->file);
  vv_exit_code code = text.data ? run(asked, text, piped ? NULL : asked->file) : VV_EXIT_USAGE;
  free((void *)text.data);
  return code;
}

// SQL that begins with a comment looks like an option, but no option has white space in its name.
static bool is_commented_sql(const char *argument) {
  return !strncmp(argument, "--", 2) && vv_is_space(argument[strcspn(argument, "= \t\r\n")]);
}

enum { FORMAT = 256, DESCRIPTORS, PERF_FILE, IGNORED };

static const struct option OPTIONS[] = {
    {"query-file", required_argument, NULL, 'f'},
    {"interactive", no_argument, NULL, 'i'},
    {"help", no_argument, NULL, 'h'},
    {"format", required_argument, NULL, FORMAT},
    {"descriptors", required_argument, NULL, DESCRIPTORS},
    {"perf-file", required_argument, NULL, PERF_FILE},
    {"wide", no_argument, NULL, IGNORED},
    {"full-sort", no_argument, NULL, IGNORED},
    {"no-ftrace-raw", no_argument, NULL, IGNORED},
    VV_SQL_OPTIONS,
    {0},
};

static bool take_option(request *asked, int option, char **argv) {
  // clang-format off
  switch (option) {
    case 'f': asked->file = optarg; return true;
    case 'i': asked->is_interactive = true; return true;
    case 'h': asked->wants_help = true; return true;
    case FORMAT: return vv_parse_row_format(optarg, &asked->format);
    case DESCRIPTORS: asked->descriptors = optarg; return true;
    case PERF_FILE: asked->perf_file = optarg; return true;
    case 'W': case IGNORED: return true;
    default: return vv_take_sql_option(&asked->sql, option) || !vv_cli_bad_option(option, argv);
  }
  // clang-format on
}

// NULL if there is none.
static const char *find_fault(const request *asked) {
  if (!asked->trace || !asked->text == !asked->file) {
    return "query needs a trace, and either SQL or -f FILE; see 'vivace query --help'";
  }
  bool reads_trace = !strcmp(asked->trace, "-"),
       reads_sql = asked->file && !strcmp(asked->file, "-");
  if (reads_trace && reads_sql) return "the trace and the SQL cannot both come from standard input";
  bool is_taken = asked->is_interactive && (reads_trace || reads_sql);
  return is_taken ? "the shell of -i needs standard input to itself" : NULL;
}

static vv_exit_code read_and_run(int argc, char **argv, request *asked) {
  if (is_commented_sql(argv[argc - 1])) asked->text = argv[--argc];
  for (int option; (option = getopt_long(argc, argv, ":f:iWh", OPTIONS, NULL)) != -1;) {
    if (!take_option(asked, option, argv)) return VV_EXIT_USAGE;
  }
  if (asked->wants_help) {
    fputs(USAGE, stdout);
    return VV_EXIT_OK;
  }
  if (!asked->text && argc - optind == 2) asked->text = argv[--argc];
  if (argc - optind == 1) asked->trace = argv[optind];
  bool has_piped_sql = asked->trace && strcmp(asked->trace, "-") != 0 && !isatty(STDIN_FILENO);
  if (!asked->text && !asked->file && has_piped_sql) asked->file = "-";
  const char *fault = find_fault(asked);
  if (fault) return vv_cli_fail("%s", fault);
  if (asked->perf_file && !vv_cli_check_report_path("perf-file", asked->perf_file, argv)) {
    return VV_EXIT_USAGE;
  }
  return asked->file ? run_file(asked) : run(asked, vv_text_of(asked->text), NULL);
}

vv_exit_code vv_command_query(int argc, char **argv) {
  request asked = {.format = vv_default_row_format()};
  vv_exit_code code = read_and_run(argc, argv, &asked);
  vv_vec_free(&asked.sql.packages);
  return code;
}
