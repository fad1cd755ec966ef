#include "vivace/analyze.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/duration.h"
#include "cli/cli.h"

enum { JSON_TOP = 50 };

static const char USAGE[] =
    "usage: vivace analyze TRACE [OPTION...]\n"
    "\n"
    "Says what is slow in a trace, and why. TRACE may be - for standard input.\n"
    "\n"
    "  --process NAME     only this process, package or pid; without it, the text keeps to the\n"
    "                     app that started, if only one did, and JSON covers every process\n"
    "  --all              every process, in the text too\n"
    "  --threshold TIME   the least wall time of a listed method (10ms)\n"
    "  --top N            rows in each list, or 0 for all (10 in text, 50 in JSON)\n"
    "  --exact-names      keep apart names that differ in a number, such as 'doFrame 12'\n"
    "  --format FORMAT    text or json\n";

typedef struct {
  vv_analyze_options options;
  bool json, has_top, help;
} request;

static vv_exit_code take_option(request *asked, int option, char **argv) {
  vv_error error;
  int64_t top;
  switch (option) {
    case 'p':
      asked->options.process = optarg;
      break;
    case 'a':
      asked->options.focus = false;
      break;
    case 'e':
      asked->options.exact_names = true;
      break;
    case 'h':
      asked->help = true;
      break;
    case 't':
      if (vv_parse_duration(vv_text_of(optarg), &asked->options.threshold_ns, &error)) break;
      return vv_cli_fail("--threshold: %s", error.message);
    case 'n':
      if (!vv_text_to_int(vv_text_of(optarg), &top) || top < 0) {
        return vv_cli_fail("--top: '%s' is not a count of rows; 0 means all", optarg);
      }
      asked->options.top = (size_t)top;
      asked->has_top = true;
      break;
    case 'f':
      asked->json = !strcmp(optarg, "json");
      if (asked->json || !strcmp(optarg, "text")) break;
      return vv_cli_fail("--format: '%s' is neither text nor json", optarg);
    default:
      return vv_cli_bad_option(option, argv);
  }
  return VV_EXIT_OK;
}

static vv_exit_code print_analysis(vv_trace *trace, const request *asked) {
  vv_error error;
  vv_analysis *analysis = vv_analyze(trace, &asked->options, &error);
  char *report =
      !analysis ? NULL : (asked->json ? vv_analysis_json : vv_analysis_text)(analysis, &error);
  vv_analysis_free(analysis);
  if (!report) return vv_cli_fail("%s", error.message);
  fputs(report, stdout);
  free(report);
  return VV_EXIT_OK;
}

vv_exit_code vv_command_analyze(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"process", required_argument, NULL, 'p'},
      {"all", no_argument, NULL, 'a'},
      {"threshold", required_argument, NULL, 't'},
      {"top", required_argument, NULL, 'n'},
      {"exact-names", no_argument, NULL, 'e'},
      {"format", required_argument, NULL, 'f'},
      {"help", no_argument, NULL, 'h'},
      {0},
  };
  request asked = {.options = VV_ANALYZE_DEFAULTS};
  asked.options.focus = true;
  for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
    vv_exit_code code = take_option(&asked, option, argv);
    if (code) return code;
  }
  if (asked.help) {
    fputs(USAGE, stdout);
    return VV_EXIT_OK;
  }
  if (optind != argc - 1)
    return vv_cli_fail("analyze takes one trace; see 'vivace analyze --help'");
  if (asked.json) asked.options.focus = false;
  if (asked.json && !asked.has_top) asked.options.top = JSON_TOP;

  vv_trace *trace = vv_cli_open_trace(argv[optind]);
  if (!trace) return VV_EXIT_USAGE;
  vv_exit_code code = print_analysis(trace, &asked);
  vv_trace_close(trace);
  return code;
}
