#include "rewrite/redact.h"

#include <getopt.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/trace_output.h"

static const char USAGE[] =
    "usage: vivace redact TRACE --keep PROCESS -o OUTPUT\n"
    "\n"
    "Writes a copy of a protobuf trace with one app's events and anonymous scheduling, and no "
    "name\n"
    "or marker of any other process. TRACE may be compressed, and may be - for standard input.\n"
    "\n"
    "  -k, --keep PROCESS   a pid, or a name, which covers NAME:remote too; may be repeated\n"
    "  -o, --output FILE    the new trace, or - for standard output\n";

typedef VV_VEC(const char *) name_list;

static bool redact(const vv_rewrite_io *io, void *context, vv_error *error) {
  const name_list *keep = context;
  return vv_redact(io, keep->items, keep->count, error);
}

static vv_exit_code run(int argc, char **argv, name_list *keep) {
  static const struct option OPTIONS[] = {
      {"keep", required_argument, NULL, 'k'},
      {"output", required_argument, NULL, 'o'},
      {"help", no_argument, NULL, 'h'},
      {0},
  };
  const char *output = NULL;
  for (int option; (option = getopt_long(argc, argv, ":k:o:h", OPTIONS, NULL)) != -1;) {
    if (option == 'k') {
      vv_vec_push(keep, optarg);
    } else if (option == 'o') {
      output = optarg;
    } else if (option == 'h') {
      fputs(USAGE, stdout);
      return VV_EXIT_OK;
    } else {
      return vv_cli_bad_option(option, argv);
    }
  }
  if (!output || !keep->count || optind != argc - 1) {
    return vv_cli_fail(
        "redact needs one TRACE, --keep PROCESS and -o OUTPUT; see 'vivace redact --help'");
  }
  return vv_cli_rewrite(argv[optind], output, redact, keep) ? VV_EXIT_OK : VV_EXIT_USAGE;
}

vv_exit_code vv_command_redact(int argc, char **argv) {
  name_list keep = {0};
  vv_exit_code code = run(argc, argv, &keep);
  vv_vec_free(&keep);
  return code;
}
