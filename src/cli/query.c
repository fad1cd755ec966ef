#include <getopt.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/print_results.h"
#include "cli/sql_options.h"
#include "sql/lexer.h"

static const char USAGE[] =
    "usage: vivace query [OPTIONS] TRACE SQL\n"
    "       vivace query [OPTIONS] -f FILE TRACE\n"
    "\n"
    "Runs SQL statements on a trace and prints each result. TRACE or FILE may be '-' for\n"
    "standard input.\n"
    "\n"
    "  -f, --query-file FILE   read the statements from FILE\n"
    "      --format FORMAT     table (the default on a terminal), csv (elsewhere) or "
    "json\n" VV_DESCRIPTORS_HELP VV_SQL_OPTIONS_HELP;

typedef struct {
  const char *trace, *descriptors;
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
  return asked->sql.packages.count;
}

static vv_exit_code run(const request *asked, vv_text text, const char *origin) {
  if (!vv_sql_peek_token(text).size)
    return vv_cli_fail("%s holds no statement", origin ?: "the SQL");
  vv_sql_tune_process();
  vv_trace *trace = asked->descriptors || may_use_ftrace_event(asked, text)
                        ? vv_cli_open_described_trace(asked->trace, asked->descriptors)
                        : vv_cli_open_trace_without_ftrace_event(asked->trace);
  if (!trace) return VV_EXIT_USAGE;
  vv_error error;
  vv_sql *sql = vv_cli_connect(trace, &asked->sql, &error);
  if (!sql) vv_cli_fail("%s", error.message);
  bool succeeded = sql && vv_print_results(sql, text, origin, asked->format);
  vv_sql_close(sql);
  vv_trace_close(trace);
  return succeeded ? VV_EXIT_OK : VV_EXIT_USAGE;
}

static vv_exit_code run_file(const request *asked, const char *file) {
  bool piped = !strcmp(file, "-");
  if (piped && !strcmp(asked->trace, "-")) {
    return vv_cli_fail("the trace and the SQL cannot both come from standard input");
  }
  vv_text text = vv_read_sql_file(piped ? "/dev/stdin" : file);
  vv_exit_code code = text.data ? run(asked, text, piped ? NULL : file) : VV_EXIT_USAGE;
  free((void *)text.data);
  return code;
}

// SQL that begins with a comment looks like an option, but no option has white space in its name.
static bool is_commented_sql(const char *argument) {
  return !strncmp(argument, "--", 2) && vv_is_space(argument[strcspn(argument, "= \t\r\n")]);
}

static vv_exit_code read_and_run(int argc, char **argv, request *asked) {
  static const struct option OPTIONS[] = {
      {"query-file", required_argument, NULL, 'f'},
      {"format", required_argument, NULL, 'F'},
      {"descriptors", required_argument, NULL, 'D'},
      {"help", no_argument, NULL, 'h'},
      VV_SQL_OPTIONS,
      {0},
  };
  const char *file = NULL, *text = is_commented_sql(argv[argc - 1]) ? argv[--argc] : NULL;
  for (int option; (option = getopt_long(argc, argv, ":f:h", OPTIONS, NULL)) != -1;) {
    if (option == 'f') {
      file = optarg;
    } else if (option == 'F') {
      if (!vv_parse_row_format(optarg, &asked->format)) return VV_EXIT_USAGE;
    } else if (option == 'D') {
      asked->descriptors = optarg;
    } else if (option == 'h') {
      fputs(USAGE, stdout);
      return VV_EXIT_OK;
    } else if (!vv_take_sql_option(&asked->sql, option)) {
      return vv_cli_bad_option(option, argv);
    }
  }
  if (!text && argc - optind == 2) text = argv[--argc];
  if (argc - optind != 1 || !text == !file) {
    return vv_cli_fail("query needs a trace, and either SQL or -f FILE; see 'vivace query --help'");
  }
  asked->trace = argv[optind];
  return file ? run_file(asked, file) : run(asked, vv_text_of(text), NULL);
}

vv_exit_code vv_command_query(int argc, char **argv) {
  request asked = {.format = vv_default_row_format()};
  vv_exit_code code = read_and_run(argc, argv, &asked);
  vv_vec_free(&asked.sql.packages);
  return code;
}
