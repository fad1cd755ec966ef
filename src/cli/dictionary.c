#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "vivace/check.h"

static const char USAGE[] =
    "usage: vivace dictionary FILE [--previous FILE] [--header]\n"
    "\n"
    "Checks a phase dictionary.\n"
    "\n"
    "  --previous FILE  exit with 1 if a change since that version needs a higher "
    "arg_schema_version\n"
    "  --header         print a C header with a typed macro for each event\n";

static vv_exit_code compare_with(const vv_dictionary *dictionary, const char *path) {
  vv_error error;
  vv_dictionary *previous = vv_dictionary_open(path, &error);
  char *breaks = previous ? vv_dictionary_breaks(previous, dictionary, &error) : NULL;
  vv_dictionary_free(previous);
  if (!breaks) return vv_cli_fail("%s", error.message);
  vv_exit_code code = *breaks ? VV_EXIT_FINDING : VV_EXIT_OK;
  if (code) printf("These changes need a higher arg_schema_version:\n%s", breaks);
  free(breaks);
  return code;
}

static vv_exit_code print_header(const vv_dictionary *dictionary) {
  vv_error error;
  char *header = vv_dictionary_header(dictionary, &error);
  if (!header) return vv_cli_fail("%s", error.message);
  fputs(header, stdout);
  free(header);
  return VV_EXIT_OK;
}

vv_exit_code vv_command_dictionary(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"previous", required_argument, NULL, 'p'},
      {"header", no_argument, NULL, 'H'},
      {"help", no_argument, NULL, 'h'},
      {0},
  };
  const char *previous = NULL;
  bool wants_header = false;
  for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
    if (option == 'p') {
      previous = optarg;
    } else if (option == 'H') {
      wants_header = true;
    } else if (option == 'h') {
      fputs(USAGE, stdout);
      return VV_EXIT_OK;
    } else {
      return vv_cli_bad_option(option, argv);
    }
  }
  if (optind != argc - 1)
    return vv_cli_fail("dictionary takes one file; see 'vivace dictionary --help'");
  vv_error error;
  vv_dictionary *dictionary = vv_dictionary_open(argv[optind], &error);
  if (!dictionary) return vv_cli_fail("%s", error.message);
  vv_exit_code code = previous ? compare_with(dictionary, previous) : VV_EXIT_OK;
  if (!code && wants_header) code = print_header(dictionary);
  vv_dictionary_free(dictionary);
  return code;
}
