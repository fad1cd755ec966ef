#include "rewrite/cut.h"

#include <getopt.h>
#include <stdio.h>

#include "base/duration.h"
#include "cli/cli.h"
#include "cli/time_option.h"
#include "cli/trace_output.h"

static const char USAGE[] =
    "usage: vivace cut TRACE [--from TIME] [--to TIME] -o OUTPUT\n"
    "       vivace cut TRACE --slice NAME [--nth N] -o OUTPUT\n"
    "\n"
    "Writes part of a protobuf trace. Slices that cross its edges are kept whole. TRACE may be\n"
    "compressed, and may be - for standard input.\n"
    "\n"
    "      --from TIME      such as 1.5s, counted from the start of the trace as in 'analyze';\n"
    "      --to TIME        or a bare number, which is a timestamp as in SQL\n"
    "      --slice NAME     the longest slice with this name, or that matches it as a glob\n"
    "      --nth N          the Nth such slice instead, counted from 1\n"
    "      --margin TIME    this much more at both ends\n"
    "  -o, --output FILE    the new trace, or - for standard output\n";

typedef struct {
  vv_cut_request request;
  vv_cut_result result;
} cut_job;

static bool cut(const vv_rewrite_io *io, void *context, vv_error *error) {
  cut_job *job = context;
  return vv_cut(io, &job->request, &job->result, error);
}

static bool parse_option(int option, const char *value, vv_cut_request *request) {
  vv_error error;
  int64_t nth;
  if (option == 'f') return vv_cli_parse_time("from", value, &request->from);
  if (option == 't') return vv_cli_parse_time("to", value, &request->to);
  if (option == 'm')
    return vv_parse_duration(vv_text_of(value), &request->margin_ns, &error) ||
           !vv_cli_fail("--margin: %s", error.message);
  if (!vv_text_to_int(vv_text_of(value), &nth) || nth < 1 || nth > UINT32_MAX)
    return !vv_cli_fail("--nth: '%s' is not a whole number from 1 up", value);
  request->nth = (uint32_t)nth;
  return true;
}

static void print_range(const cut_job *job) {
  const vv_cut_result *result = &job->result;
  fprintf(stderr, "Kept %s, from %s into the trace",
          vv_format_duration(result->to - result->from).text,
          vv_format_duration(VV_MAX(result->from - result->trace_start, 0)).text);
  if (result->matches > 1 && !job->request.nth)
    fprintf(stderr, ": the longest of %u slices; --nth chooses another", result->matches);
  fputs(".\n", stderr);
}

vv_exit_code vv_command_cut(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"from", required_argument, NULL, 'f'},   {"to", required_argument, NULL, 't'},
      {"slice", required_argument, NULL, 's'},  {"nth", required_argument, NULL, 'n'},
      {"margin", required_argument, NULL, 'm'}, {"output", required_argument, NULL, 'o'},
      {"help", no_argument, NULL, 'h'},         {0},
  };
  cut_job job = {.request = {.from.ns = VV_NO_TIME, .to.ns = VV_NO_TIME}};
  vv_cut_request *request = &job.request;
  const char *output = NULL;
  for (int option; (option = getopt_long(argc, argv, ":o:h", OPTIONS, NULL)) != -1;) {
    if (option == 'o' || option == 's') {
      *(option == 'o' ? &output : &request->slice) = optarg;
    } else if (option == 'h') {
      fputs(USAGE, stdout);
      return VV_EXIT_OK;
    } else if (option == '?' || option == ':') {
      return vv_cli_bad_option(option, argv);
    } else if (!parse_option(option, optarg, request)) {
      return VV_EXIT_USAGE;
    }
  }
  bool has_times = request->from.ns != VV_NO_TIME || request->to.ns != VV_NO_TIME;
  if (!output || optind != argc - 1 || has_times == !!request->slice ||
      (request->nth && has_times)) {
    return vv_cli_fail(
        "cut needs one TRACE, either --from and --to or --slice, and -o OUTPUT; see 'vivace cut "
        "--help'");
  }
  if (!vv_cli_rewrite(argv[optind], output, cut, &job)) return VV_EXIT_USAGE;
  print_range(&job);
  return VV_EXIT_OK;
}
