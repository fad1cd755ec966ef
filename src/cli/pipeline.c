#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/comparison_reports.h"
#include "cli/load_config.h"
#include "pipeline/runner.h"
#include "pipeline/settings.h"
#include "pipeline/workspace.h"

static const char USAGE[] =
    "usage: vivace pipeline FILE [OPTION...]\n"
    "\n"
    "Builds two variants of an app, records them in turns, compares them and writes reports.\n"
    "Exits 0 for no regression, 1 for a regression, and 3 if there is no evidence either way.\n"
    "\n"
    "  -o, --output FOLDER  for traces, logs and reports (vivace-out, beside FILE)\n"
    "  --runs N             runs of each side, whatever FILE says\n"
    "  --resume             keep the builds and runs that are in the folder, and add the rest\n"
    "  --check              only read FILE\n"
    "  --format FORMAT      of standard output: text, json, markdown, junit, csv or html\n"
    "\n"
    "The smallest FILE:\n"
    "  base { directory: \"../main\" }\n"
    "  build: \"make\"\n"
    "  run: \"./app\"\n";

typedef struct {
  const char *output;
  const vv_comparison_format *format;
  int64_t runs;
  bool resume, check, help;
} request;

static vv_exit_code take_option(request *asked, int option, char **argv) {
  switch (option) {
    case 'o':
      asked->output = optarg;
      return *optarg ? VV_EXIT_OK : vv_cli_fail("--output needs a folder");
    case 'n':
      if (vv_text_to_int(vv_text_of(optarg), &asked->runs) && asked->runs >= 1 &&
          asked->runs <= VV_MOST_RUNS) {
        break;
      }
      return vv_cli_fail("--runs: '%s' is not a count from 1 to %d", optarg, VV_MOST_RUNS);
    case 'f':
      asked->format = vv_cli_comparison_format(optarg);
      return asked->format ? VV_EXIT_OK : VV_EXIT_USAGE;
    case 'r':
      asked->resume = true;
      break;
    case 'c':
      asked->check = true;
      break;
    case 'h':
      asked->help = true;
      break;
    default:
      return vv_cli_bad_option(option, argv);
  }
  return VV_EXIT_OK;
}

static void clear_progress(void) {
  if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

static void report(const char *message, bool is_warning) {
  clear_progress();
  if (is_warning) {
    vv_cli_warn("%s", message);
  } else if (isatty(STDERR_FILENO)) {
    fputs(message, stderr);
  }
}

static const char *report_path(vv_plan *plan, const vv_comparison_format *format) {
  return vv_plan_format(plan, "%s/%s", plan->output, format->file_name);
}

static vv_exit_code compare(vv_plan *plan, const request *asked) {
  vv_compare_options options = plan->criteria.options;
  options.why_empty = vv_why_run_failed;
  options.context = plan;
  const char *folders[VV_SIDE_COUNT];
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    folders[side] = vv_plan_format(plan, "%s/traces/%s", plan->output, plan->variants[side].name);
    options.paths[side] = &folders[side];
    options.path_counts[side] = 1;
  }
  vv_comparison *comparison = vv_cli_compare(options);
  if (!comparison) return VV_EXIT_USAGE;
  bool written = true;
  for (const vv_comparison_format *format = VV_COMPARISON_FORMATS; format->name; format++) {
    written &= vv_cli_write_comparison(comparison, format, -1, report_path(plan, format));
  }
  written &= vv_cli_write_comparison(comparison, asked->format, -1, NULL);
  if (asked->format == VV_COMPARISON_FORMATS) printf("\nReports and traces: %s\n", plan->output);
  vv_exit_code code = written ? vv_cli_verdict_code(comparison->verdict) : VV_EXIT_USAGE;
  vv_comparison_free(comparison);
  return code;
}

static vv_exit_code run(vv_plan *plan, const request *asked) {
  char program[PATH_MAX], jvm[PATH_MAX + 64];
  vv_error error;
  if (!realpath("/proc/self/exe", program)) return vv_cli_fail("cannot find vivace itself");
  // If this pipeline fails, an earlier verdict must not pass for its own.
  for (const vv_comparison_format *format = VV_COMPARISON_FORMATS; format->name; format++) {
    unlink(report_path(plan, format));
  }
  bool has_jars = vv_cli_find_jar(jvm, sizeof jvm);
  if (has_jars) *strrchr(jvm, '/') = '\0';
  int interruption;
  bool finished = vv_run_plan(plan, &(vv_runner_options){program, has_jars ? jvm : NULL, report},
                              &interruption, &error);
  clear_progress();
  if (finished) return compare(plan, asked);
  if (!interruption) return vv_cli_fail("%s", error.message);
  vv_cli_fail("interrupted; add --resume to go on from here");
  raise(interruption);
  return VV_EXIT_USAGE;
}

static vv_exit_code load_and_run(vv_plan *plan, const char *path, const request *asked) {
  vv_error error;
  if (!vv_plan_load(plan, path, asked->output, &error)) return vv_cli_fail("%s", error.message);
  if (asked->runs) plan->runs = asked->runs;
  // A bad config should not show only after both builds.
  vv_proto_writer config = {0};
  vv_config_audience audience = plan->package ? VV_CONFIG_FOR_PERFETTO : VV_CONFIG_FOR_VIVACE;
  bool is_valid = !plan->config || vv_cli_load_config(plan->config, audience, &config);
  vv_put_text(&plan->identity, VV_SETTING_config, vv_proto_written(&config));
  free(config.data);
  if (!is_valid) return VV_EXIT_USAGE;
  if (asked->check) return VV_EXIT_OK;
  int lock = vv_workspace_open(plan, asked->resume, &error);
  if (lock < 0) return vv_cli_fail("%s", error.message);
  vv_exit_code code = run(plan, asked);
  close(lock);
  return code;
}

vv_exit_code vv_command_pipeline(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"output", required_argument, NULL, 'o'},
      {"runs", required_argument, NULL, 'n'},
      {"resume", no_argument, NULL, 'r'},
      {"check", no_argument, NULL, 'c'},
      {"format", required_argument, NULL, 'f'},
      {"help", no_argument, NULL, 'h'},
      {0},
  };
  request asked = {.format = VV_COMPARISON_FORMATS};
  for (int option; (option = getopt_long(argc, argv, ":ho:", OPTIONS, NULL)) != -1;) {
    vv_exit_code code = take_option(&asked, option, argv);
    if (code) return code;
  }
  if (asked.help) {
    fputs(USAGE, stdout);
    return VV_EXIT_OK;
  }
  if (optind != argc - 1)
    return vv_cli_fail("pipeline takes one file; see 'vivace pipeline --help'");
  vv_plan plan = {0};
  vv_exit_code code = load_and_run(&plan, argv[optind], &asked);
  vv_plan_free(&plan);
  return code;
}
