#include "cli/export.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/print_results.h"
#include "cli/sql_options.h"

static const char USAGE[] =
    "usage: vivace export [OPTIONS] TRACE -o FILE\n"
    "\n"
    "Copies the trace's tables into an SQLite database. An earlier database is replaced; any\n"
    "other file is left alone.\n"
    "\n"
    "  -o, --output FILE       the database to write\n"
    "  -t, --table NAME        export only this table or view; may be repeated\n"
    "      --no-ftrace-raw     export all but ftrace_event and its arguments\n"
    "  -f, --query-file FILE   run FILE first, and export what it includes and creates "
    "too\n" VV_SQL_OPTIONS_HELP VV_DESCRIPTORS_HELP;

typedef struct {
  const char *trace, *output, *query_file, *descriptors;
  VV_VEC(const char *) tables;
  bool omits_ftrace;
  vv_sql_options sql;
} request;

static vv_sql *exporting;
static volatile sig_atomic_t caught;

static void interrupt(int number) {
  caught = number;
  vv_sql_interrupt(exporting);
}

bool vv_cli_export(vv_sql *sql, const char *path, const char *const *tables) {
  static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
  struct sigaction before[VV_LENGTH(SIGNALS)];
  exporting = sql;
  for (size_t i = 0; i < VV_LENGTH(SIGNALS); i++) {
    sigaction(SIGNALS[i], NULL, &before[i]);
    if (before[i].sa_handler == SIG_IGN) continue;
    sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART},
              NULL);
  }
  vv_error error;
  bool is_written = vv_sql_export(sql, path, tables, &error);
  for (size_t i = 0; i < VV_LENGTH(SIGNALS); i++) sigaction(SIGNALS[i], &before[i], NULL);
  if (caught) raise(caught);
  return is_written || !vv_cli_fail("%s", error.message);
}

bool vv_cli_export_without_ftrace(vv_sql *sql, const char *path) {
  vv_error error;
  char **tables = vv_sql_tables(sql, &error), **kept = tables;
  if (!tables) return !vv_cli_fail("%s", error.message);
  for (char **table = tables; *table; table++) {
    if (strcmp(*table, "ftrace_event") != 0 && strcmp(*table, "raw") != 0) *kept++ = *table;
  }
  *kept = NULL;
  bool is_written = vv_cli_export(sql, path, (const char *const *)tables);
  free(tables);
  return is_written;
}

static bool export_as_asked(const request *asked, vv_sql *sql) {
  return asked->omits_ftrace && !asked->tables.count
             ? vv_cli_export_without_ftrace(sql, asked->output)
             : vv_cli_export(sql, asked->output, asked->tables.items);
}

static vv_exit_code run(const request *asked) {
  vv_text statements = asked->query_file ? vv_read_sql_file(asked->query_file) : (vv_text){0};
  if (asked->query_file && !statements.data) return VV_EXIT_USAGE;
  vv_cli_keep_as_private_as(asked->trace);
  vv_sql_tune_process();
  vv_error error;
  vv_trace *trace = vv_cli_open_described_trace(asked->trace, asked->descriptors);
  vv_sql *sql = trace ? vv_cli_connect(trace, &asked->sql, &error) : NULL;
  if (trace && !sql) vv_cli_fail("%s", error.message);
  bool succeeded = sql &&
                   (!statements.data || vv_print_results(sql, statements, asked->query_file,
                                                         vv_default_row_format())) &&
                   export_as_asked(asked, sql);
  vv_sql_close(sql);
  vv_trace_close(trace);
  free((void *)statements.data);
  return succeeded ? VV_EXIT_OK : VV_EXIT_USAGE;
}

static void add_table(request *asked, const char *name) {
  VV_EACH (table, &asked->tables) {
    if (!strcasecmp(*table, name)) return;
  }
  vv_vec_push(&asked->tables, name);
}

static vv_exit_code read_and_run(request *asked, int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"output", required_argument, NULL, 'o'},
      {"table", required_argument, NULL, 't'},
      {"query-file", required_argument, NULL, 'f'},
      {"descriptors", required_argument, NULL, 'D'},
      {"no-ftrace-raw", no_argument, NULL, 'N'},
      {"help", no_argument, NULL, 'h'},
      VV_SQL_OPTIONS,
      {0},
  };
  for (int option; (option = getopt_long(argc, argv, ":o:t:f:h", OPTIONS, NULL)) != -1;) {
    if (option == 'o') {
      asked->output = optarg;
    } else if (option == 't') {
      add_table(asked, optarg);
    } else if (option == 'f') {
      asked->query_file = optarg;
    } else if (option == 'D') {
      asked->descriptors = optarg;
    } else if (option == 'N') {
      asked->omits_ftrace = true;
    } else if (option == 'h') {
      fputs(USAGE, stdout);
      return VV_EXIT_OK;
    } else if (!vv_take_sql_option(&asked->sql, option)) {
      return vv_cli_bad_option(option, argv);
    }
  }
  // Perfetto's command names the format first.
  if (argc - optind == 2 && !strcmp(argv[optind], "sqlite")) optind++;
  if (argc - optind != 1 || !asked->output) {
    return vv_cli_fail("export needs a trace and -o FILE; see 'vivace export --help'");
  }
  vv_text output = vv_text_of(asked->output);
  if (vv_text_is(output, "-")) return vv_cli_fail("a database cannot go to standard output");
  if (vv_text_ends(output, ".parquet") || vv_text_ends(output, ".csv")) {
    return vv_cli_fail("export writes SQLite; CSV comes from 'vivace query', Parquet from Python");
  }
  asked->trace = argv[optind];
  if (asked->tables.count) vv_vec_push(&asked->tables, NULL);
  return run(asked);
}

vv_exit_code vv_command_export(int argc, char **argv) {
  request asked = {0};
  vv_exit_code code = read_and_run(&asked, argc, argv);
  vv_vec_free(&asked.tables);
  vv_vec_free(&asked.sql.packages);
  return code;
}
