#include <getopt.h>
#include <stdio.h>

#include "cli/comparison_reports.h"
#include "cli/report_file.h"
#include "pipeline/criteria.h"

static const char USAGE[] =
    "usage: vivace compare --base TRACE... --test TRACE... [OPTION...]\n"
    "\n"
    "Finds what became slower. Each TRACE is one run, or a folder of runs; record ten a side.\n"
    "Exits 0 for no regression, 1 for a regression, and 3 if there is no evidence either way.\n"
    "\n"
    "  --process NAME       only this process or package (the app that started, or all)\n"
    "  --test-process NAME  its name in the test runs, if that differs\n"
    "  --min-effect AMOUNT  the least change that counts; give a time, a share, or both (1ms, 5%)\n"
    "  --interleaved        the sides took turns, so any shift of the whole run is a regression\n"
    "  --budget NAME=LIMIT  a limit on a method's wall time or on 'startup': 20ms, +2ms or +10%\n"
    "  --budgets FILE       budgets from a file\n"
    "  --top N              rows in each list, or 0 for all (10 in text and Markdown)\n"
    "  --format FORMAT      text, json, markdown, junit, csv or html\n"
    "  --html FILE, --json FILE, --markdown FILE, --junit FILE, --csv FILE\n"
    "                       write that report too\n";

typedef struct {
  const vv_comparison_format *format;
  const char *path;
} output;

typedef struct {
  vv_criteria criteria;
  VV_VEC(const char *) paths[VV_SIDE_COUNT];
  VV_VEC(output) outputs;
  vv_side side;  // that bare arguments belong to, or VV_SIDE_COUNT
  const vv_comparison_format *format;
  int64_t top;
  bool help;
} request;

enum { BARE_ARGUMENT = 1 };

static const struct option OPTIONS[] = {
    {"base", required_argument, NULL, 'b'},
    {"test", required_argument, NULL, 't'},
    {"process", required_argument, NULL, 'p'},
    {"test-process", required_argument, NULL, 'P'},
    {"min-effect", required_argument, NULL, 'e'},
    {"interleaved", no_argument, NULL, 'i'},
    {"budget", required_argument, NULL, 'l'},
    {"budgets", required_argument, NULL, 'L'},
    {"top", required_argument, NULL, 'n'},
    {"format", required_argument, NULL, 'f'},
    {"json", required_argument, NULL, 'o'},
    {"markdown", required_argument, NULL, 'o'},
    {"junit", required_argument, NULL, 'o'},
    {"csv", required_argument, NULL, 'o'},
    {"html", required_argument, NULL, 'o'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool take_criterion(vv_criteria *criteria, int option, vv_error *error) {
  if (option == 'L') return vv_criteria_add_file(criteria, optarg, error);
  return (option == 'l' ? vv_criteria_add_budget : vv_criteria_set_min_effect)(
      criteria, vv_text_of(optarg), error);
}

static vv_exit_code take_path(request *asked, int option, const char *name) {
  if (option != BARE_ARGUMENT) {
    asked->side = option == 'b' ? VV_BASE : VV_TEST;
    if (!strncmp(optarg, "--", 2)) return vv_cli_fail("--%s needs at least one trace", name);
  }
  if (asked->side == VV_SIDE_COUNT) return vv_cli_fail("%s must follow --base or --test", optarg);
  vv_vec_push(&asked->paths[asked->side], optarg);
  return VV_EXIT_OK;
}

static vv_exit_code take_option(request *asked, int option, const char *name, char **argv) {
  vv_compare_options *options = &asked->criteria.options;
  vv_error error;
  if (option == BARE_ARGUMENT || option == 'b' || option == 't')
    return take_path(asked, option, name);
  asked->side = VV_SIDE_COUNT;
  switch (option) {
    case 'p':
    case 'P':
      options->processes[option == 'p' ? VV_BASE : VV_TEST] = optarg;
      break;
    case 'i':
      options->interleaved = true;
      break;
    case 'h':
      asked->help = true;
      break;
    case 'e':
    case 'l':
    case 'L':
      if (take_criterion(&asked->criteria, option, &error)) break;
      return vv_cli_fail("--%s: %s", name, error.message);
    case 'n':
      if (vv_text_to_int(vv_text_of(optarg), &asked->top) && asked->top >= 0) break;
      return vv_cli_fail("--top: '%s' is not a count of rows; 0 means all", optarg);
    case 'f':
      asked->format = vv_cli_comparison_format(optarg);
      return asked->format ? VV_EXIT_OK : VV_EXIT_USAGE;
    case 'o':
      if (!vv_cli_check_report_path(name, optarg, argv)) return VV_EXIT_USAGE;
      vv_vec_push(&asked->outputs, (output){vv_cli_comparison_format(name), optarg});
      break;
    default:
      return vv_cli_bad_option(option, argv);
  }
  return VV_EXIT_OK;
}

static vv_exit_code compare(request *asked) {
  vv_compare_options options = asked->criteria.options;
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    options.paths[side] = asked->paths[side].items;
    options.path_counts[side] = asked->paths[side].count;
    if (!asked->paths[side].count) {
      return vv_cli_fail("compare needs --base and --test; see 'vivace compare --help'");
    }
  }
  if (!options.processes[VV_TEST]) options.processes[VV_TEST] = options.processes[VV_BASE];
  vv_comparison *comparison = vv_cli_compare(options);
  if (!comparison) return VV_EXIT_USAGE;
  bool written = vv_cli_write_comparison(comparison, asked->format, asked->top, NULL);
  VV_EACH (file, &asked->outputs) {
    written &= vv_cli_write_comparison(comparison, file->format, asked->top, file->path);
  }
  vv_exit_code code = written ? vv_cli_verdict_code(comparison->verdict) : VV_EXIT_USAGE;
  vv_comparison_free(comparison);
  return code;
}

vv_exit_code vv_command_compare(int argc, char **argv) {
  request asked = {.criteria = {.options = VV_COMPARE_DEFAULTS},
                   .side = VV_SIDE_COUNT,
                   .format = VV_COMPARISON_FORMATS,
                   .top = -1};
  vv_exit_code code = VV_EXIT_OK;
  for (int option, index = 0;
       !code && (option = getopt_long(argc, argv, "-:h", OPTIONS, &index)) != -1;) {
    code = take_option(&asked, option, OPTIONS[index].name, argv);
  }
  for (; !code && optind < argc; optind++) {
    optarg = argv[optind];
    code = take_path(&asked, BARE_ARGUMENT, NULL);
  }
  if (!code && asked.help) fputs(USAGE, stdout);
  if (!code && !asked.help) code = compare(&asked);
  vv_criteria_free(&asked.criteria);
  vv_vec_free(&asked.paths[VV_BASE]);
  vv_vec_free(&asked.paths[VV_TEST]);
  vv_vec_free(&asked.outputs);
  return code;
}
