#include "vivace/analyze.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/duration.h"
#include "cli/cli.h"
#include "cli/exclusions.h"
#include "cli/report_file.h"

enum { JSON_TOP = 50, HTML_TOP = 100 };

typedef enum { TEXT, JSON, FOLDED, FOLDED_CPU, FORMAT_COUNT } format;
static const char *const FORMATS[FORMAT_COUNT] = {"text", "json", "folded", "folded-cpu"};

static const char USAGE[] =
    "usage: vivace analyze TRACE [OPTION...]\n"
    "\n"
    "Says what is slow in a trace, and why. TRACE may be - for standard input.\n"
    "\n"
    "  --process NAME     only this process, package or pid; without it, the text keeps to the\n"
    "                     app that started, if only one did, and JSON covers every process\n"
    "  --all              every process, in the text too\n"
    "  --threshold TIME   the least wall time of a listed method (10ms)\n"
    "  --top N            rows in each list, or 0 for all (10 in text, 50 in JSON, 100 in HTML)\n"
    "  --exact-names      keep apart names that differ in a number, such as 'doFrame 12'\n"
    "  --dictionary FILE  also grade the app's frames by its phases, as 'vivace check' does\n"
    "  --format FORMAT    text, json, or folded or folded-cpu for stacks by wall or CPU time\n"
    "  --exclusions FILE  add rules to FILE that leave hot, tiny methods uninstrumented\n"
    "  --html FILE        also write a report with flame graphs, as one file that works offline\n";

typedef struct {
  vv_analyze_options options;
  const char *trace_path, *html_path, *rules_path, *dictionary_path;
  format format;
  bool has_top, help;
} request;

static vv_exit_code take_option(request *asked, int option, char **argv) {
  vv_error error;
  int64_t top;
  switch (option) {
    case 'p':
      asked->options.process = optarg;
      break;
    case 'd':
      asked->dictionary_path = optarg;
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
      for (asked->format = 0; asked->format < FORMAT_COUNT; asked->format++) {
        if (!strcmp(optarg, FORMATS[asked->format])) return VV_EXIT_OK;
      }
      return vv_cli_fail("--format: '%s' is not text, json, folded or folded-cpu", optarg);
    case 'x':
      asked->rules_path = optarg;
      return vv_cli_check_report_path("exclusions", optarg, argv) ? VV_EXIT_OK : VV_EXIT_USAGE;
    case 'H':
      asked->html_path = optarg;
      return vv_cli_check_report_path("html", optarg, argv) ? VV_EXIT_OK : VV_EXIT_USAGE;
    default:
      return vv_cli_bad_option(option, argv);
  }
  return VV_EXIT_OK;
}

static vv_exit_code print_folded(const vv_analysis *analysis, vv_time_kind kind) {
  vv_error error;
  vv_folding result = vv_analysis_write_folded(analysis, kind, stdout, &error);
  if (result == VV_FOLDING_FAILED) return vv_cli_fail("%s", error.message);
  if (result == VV_FOLDED_PART) vv_cli_warn("the trace does not tell the CPU time of some slices");
  if (result != VV_FOLDED_NOTHING) return VV_EXIT_OK;
  vv_cli_fail(kind == VV_CPU_TIME
                  ? "no slice has CPU time, which takes scheduling data; try --format folded"
                  : "no finished slice takes any time, so there are no stacks");
  return VV_EXIT_NO_EVIDENCE;
}

static vv_exit_code print_report(const vv_analysis *analysis, format wanted) {
  if (wanted == FOLDED) return print_folded(analysis, VV_WALL_TIME);
  if (wanted == FOLDED_CPU) return print_folded(analysis, VV_CPU_TIME);
  vv_error error;
  char *report = (wanted == JSON ? vv_analysis_json : vv_analysis_text)(analysis, &error);
  if (!report) return vv_cli_fail("%s", error.message);
  fputs(report, stdout);
  free(report);
  return VV_EXIT_OK;
}

static vv_exit_code print_analysis(vv_trace *trace, const request *asked) {
  vv_analyze_options options = asked->options;
  if (asked->format != TEXT) options.focus = false;
  if (asked->format == JSON && !asked->has_top) options.top = JSON_TOP;
  vv_error error;
  vv_analysis *analysis = vv_analyze(trace, &options, &error);
  if (!analysis) return vv_cli_fail("%s", error.message);
  vv_exit_code code = print_report(analysis, asked->format);
  vv_analysis_free(analysis);
  return code;
}

static vv_exit_code save_html(vv_trace *trace, const request *asked) {
  vv_analyze_options options = asked->options;
  if (!asked->has_top) options.top = HTML_TOP;
  // Reports get passed around, so this one does not tell where the trace was kept.
  bool piped = !strcmp(asked->trace_path, "-");
  const char *title = piped ? "standard input" : basename(asked->trace_path);
  vv_error error;
  vv_analysis *analysis = vv_analyze(trace, &options, &error);
  char *page = analysis ? vv_analysis_html(analysis, title, &error) : NULL;
  vv_analysis_free(analysis);
  if (!page) return vv_cli_fail("%s", error.message);
  bool saved = vv_cli_save_report(asked->html_path, page);
  free(page);
  return saved ? VV_EXIT_OK : VV_EXIT_USAGE;
}

static vv_exit_code run(const request *asked) {
  vv_trace *trace = vv_cli_open_trace_without_ftrace_event(asked->trace_path);
  if (!trace) return VV_EXIT_USAGE;
  vv_exit_code code = asked->html_path ? save_html(trace, asked) : VV_EXIT_OK;
  if (!code) code = print_analysis(trace, asked);
  if (!code && asked->rules_path) {
    code = vv_cli_add_exclusions(trace, asked->options, asked->rules_path);
  }
  vv_trace_close(trace);
  return code;
}

vv_exit_code vv_command_analyze(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"process", required_argument, NULL, 'p'},
      {"all", no_argument, NULL, 'a'},
      {"threshold", required_argument, NULL, 't'},
      {"top", required_argument, NULL, 'n'},
      {"exact-names", no_argument, NULL, 'e'},
      {"dictionary", required_argument, NULL, 'd'},
      {"format", required_argument, NULL, 'f'},
      {"html", required_argument, NULL, 'H'},
      {"exclusions", required_argument, NULL, 'x'},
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
  asked.trace_path = argv[optind];

  vv_error error;
  vv_dictionary *dictionary =
      asked.dictionary_path ? vv_dictionary_open(asked.dictionary_path, &error) : NULL;
  if (asked.dictionary_path && !dictionary) return vv_cli_fail("%s", error.message);
  asked.options.dictionary = dictionary;
  vv_exit_code code = run(&asked);
  vv_dictionary_free(dictionary);
  return code;
}
