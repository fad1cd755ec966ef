#include <getopt.h>
#include <stdio.h>

#include "base/same_file.h"
#include "cli/cli.h"
#include "service/buffer_file.h"

static const char USAGE[] =
    "usage: vivace recover FILE -o TRACE\n"
    "\n"
    "Writes every event that a process finished before it was killed or crashed. FILE is the\n"
    "buffer file beside the trace that it was recording, such as app.pftrace.buffer; the name of\n"
    "that trace does too. FILE is not changed.\n";

static vv_exit_code recover(const char *given, const char *output) {
  char beside[PATH_MAX];
  vv_text trace = vv_text_of(given);
  if (vv_text_ends(trace, VV_PARTIAL_SUFFIX)) trace.size -= strlen(VV_PARTIAL_SUFFIX);
  snprintf(beside, sizeof beside, "%.*s" VV_BUFFER_SUFFIX, VV_TEXT_ARGS(trace));
  const char *buffer = vv_is_same_file(beside, beside) ? beside : given;
  if (vv_is_same_file(buffer, output)) return vv_cli_fail("%s is the buffer file itself", output);
  vv_error error;
  return vv_recover(buffer, output, &error) ? VV_EXIT_OK : vv_cli_fail("%s", error.message);
}

vv_exit_code vv_command_recover(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"output", required_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'}, {0}};
  const char *output = NULL;
  for (int option; (option = getopt_long(argc, argv, ":o:h", OPTIONS, NULL)) != -1;) {
    if (option == 'h') {
      fputs(USAGE, stdout);
      return VV_EXIT_OK;
    }
    if (option != 'o') return vv_cli_bad_option(option, argv);
    output = optarg;
  }
  if (!output || optind != argc - 1) {
    return vv_cli_fail("recover needs one FILE and -o TRACE; see 'vivace recover --help'");
  }
  return recover(argv[optind], output);
}
