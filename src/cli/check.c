#include "vivace/check.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/time_option.h"

static const char USAGE[] =
    "usage: vivace check TRACE [--dictionary FILE] [OPTION...]\n"
    "\n"
    "Says how far a trace can be trusted, and with a dictionary, which frames or requests it "
    "proves.\n"
    "Exits with 1 if something was lost or is not complete, and 3 if there is nothing to judge.\n"
    "\n"
    "  --dictionary FILE  the app's phases, as JSON\n"
    "  --from TIME        judge only this window: such as 1.5s from the start of the trace,\n"
    "  --to TIME          or a bare number, which is a timestamp as in SQL\n"
    "  --format FORMAT    text, json, csv, or stats for trace_stats.json\n"
    "  --scenario NAME    for the CSV's column of that name\n";

typedef char *renderer(const vv_check_result *result, vv_error *error);

typedef struct {
  const char *trace, *dictionary, *scenario;
  vv_trace_time from, to;
  renderer *render;
} request;

static renderer *renderer_for(const char *format) {
  static const struct {
    const char *name;
    renderer *render;
  } FORMATS[] = {{"text", vv_check_text},
                 {"json", vv_check_json},
                 {"csv", vv_check_csv},
                 {"stats", vv_check_stats_json}};
  for (size_t i = 0; i < VV_LENGTH(FORMATS); i++) {
    if (!strcmp(format, FORMATS[i].name)) return FORMATS[i].render;
  }
  vv_cli_fail("--format: '%s' is not text, json, csv or stats", format);
  return NULL;
}

static vv_exit_code take_option(request *asked, int option, char **argv) {
  switch (option) {
    case 'd':
      asked->dictionary = optarg;
      return VV_EXIT_OK;
    case 's':
      asked->scenario = optarg;
      return VV_EXIT_OK;
    case 'f':
      return vv_cli_parse_time("from", optarg, &asked->from) ? VV_EXIT_OK : VV_EXIT_USAGE;
    case 't':
      return vv_cli_parse_time("to", optarg, &asked->to) ? VV_EXIT_OK : VV_EXIT_USAGE;
    case 'F':
      asked->render = renderer_for(optarg);
      return asked->render ? VV_EXIT_OK : VV_EXIT_USAGE;
    default:
      return vv_cli_bad_option(option, argv);
  }
}

static vv_exit_code print_check(const request *asked, vv_trace *trace,
                                const vv_dictionary *dictionary) {
  static const vv_exit_code CODES[] = {VV_EXIT_OK, VV_EXIT_FINDING, VV_EXIT_NO_EVIDENCE};
  vv_check_options options = {sizeof options,
                              dictionary,
                              vv_timestamp_of(trace, asked->from, INT64_MIN),
                              vv_timestamp_of(trace, asked->to, INT64_MAX),
                              strcmp(asked->trace, "-") ? basename(asked->trace) : NULL,
                              asked->scenario};
  vv_error error;
  vv_check_result *result = vv_check(trace, &options, &error);
  char *report = result ? asked->render(result, &error) : NULL;
  vv_exit_code code =
      report ? CODES[vv_check_outcome_of(result)] : vv_cli_fail("%s", error.message);
  if (report) fputs(report, stdout);
  free(report);
  vv_check_free(result);
  return code;
}

static vv_exit_code run(const request *asked) {
  vv_error error;
  vv_dictionary *dictionary =
      asked->dictionary ? vv_dictionary_open(asked->dictionary, &error) : NULL;
  if (asked->dictionary && !dictionary) return vv_cli_fail("%s", error.message);
  vv_trace *trace = vv_cli_open_trace_without_ftrace_event(asked->trace);
  vv_exit_code code = trace ? print_check(asked, trace, dictionary) : VV_EXIT_USAGE;
  vv_trace_close(trace);
  vv_dictionary_free(dictionary);
  return code;
}

vv_exit_code vv_command_check(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"dictionary", required_argument, NULL, 'd'},
      {"from", required_argument, NULL, 'f'},
      {"to", required_argument, NULL, 't'},
      {"format", required_argument, NULL, 'F'},
      {"scenario", required_argument, NULL, 's'},
      {"help", no_argument, NULL, 'h'},
      {0},
  };
  request asked = {.from.ns = VV_NO_TIME, .to.ns = VV_NO_TIME, .render = vv_check_text};
  for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
    if (option == 'h') return fputs(USAGE, stdout), VV_EXIT_OK;
    vv_exit_code code = take_option(&asked, option, argv);
    if (code) return code;
  }
  if (optind != argc - 1) return vv_cli_fail("check takes one trace; see 'vivace check --help'");
  if (asked.render == vv_check_csv && !asked.dictionary)
    return vv_cli_fail("the CSV lists phases, so it needs --dictionary");
  asked.trace = argv[optind];
  return run(&asked);
}
