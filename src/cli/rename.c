#include "rewrite/rename.h"

#include <getopt.h>
#include <stdio.h>

#include "base/unicode.h"
#include "cli/cli.h"
#include "cli/trace_output.h"

enum { AMBIGUOUS_SHOWN = 50 };

static const char USAGE[] =
    "usage: vivace rename TRACE --mapping FILE -o OUTPUT\n"
    "\n"
    "Writes a copy of a protobuf trace in which classes and methods have their names from before\n"
    "R8 or ProGuard. TRACE may be compressed, and may be - for standard input.\n"
    "\n"
    "  -m, --mapping FILE   the mapping.txt of the build that was traced\n"
    "  -o, --output FILE    the new trace, or - for standard output\n";

typedef struct {
  vv_trace_file output;
  size_t ambiguous;
} progress;

static bool write_packets(void *context, vv_text packets, vv_error *error) {
  return vv_cli_write_packets(&((progress *)context)->output, packets, error);
}

static void print_warning(const char *message, void *context) {
  (void)context;
  vv_cli_warn("%s", message);
}

static void print_ambiguous(vv_text name, vv_text renamed, void *context) {
  if (((progress *)context)->ambiguous++ >= AMBIGUOUS_SHOWN) return;
  vv_buffer line = {0};
  vv_append_printable(&line, name);
  vv_buffer_printf(&line, "' is now '");
  vv_append_printable(&line, renamed);
  vv_cli_warn("ambiguous: '%s'", vv_buffer_string(&line));
  vv_vec_free(&line);
}

static void print_counts(const vv_rename_counts *counts) {
  if (counts->ambiguous > AMBIGUOUS_SHOWN) {
    vv_cli_warn("%zu more are ambiguous; SQL finds them all with: name GLOB '*{*|*}*'",
                counts->ambiguous - AMBIGUOUS_SHOWN);
  }
  if (!counts->renamed) vv_cli_warn("no name changed; is this the mapping of the traced build?");
  fprintf(stderr, "Renamed %zu of %zu slice names, %zu ambiguous.\n", counts->renamed,
          counts->names, counts->ambiguous);
}

static vv_exit_code rename_into(vv_rename_options *options, const char *output) {
  progress state = {0};
  vv_rename_counts counts;
  vv_error error;
  const char *inputs[] = {options->input, options->mapping, NULL};
  if (!vv_cli_open_output(&state.output, output, inputs, &error))
    return vv_cli_fail("%s", error.message);
  options->context = &state;
  if (!vv_cli_close_output(&state.output, vv_rename(options, &counts, &error), &error))
    return VV_EXIT_USAGE;
  print_counts(&counts);
  return VV_EXIT_OK;
}

vv_exit_code vv_command_rename(int argc, char **argv) {
  static const struct option OPTIONS[] = {{"mapping", required_argument, NULL, 'm'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  vv_rename_options options = {
      .write = write_packets, .on_warning = print_warning, .on_ambiguous = print_ambiguous};
  const char *output = NULL;
  for (int option; (option = getopt_long(argc, argv, ":m:o:h", OPTIONS, NULL)) != -1;) {
    if (option == 'h') {
      fputs(USAGE, stdout);
      return VV_EXIT_OK;
    }
    if (option != 'm' && option != 'o') return vv_cli_bad_option(option, argv);
    if (option == 'm' && options.mapping) {
      return vv_cli_fail("rename takes one mapping; run it on its own output for another");
    }
    *(option == 'm' ? &options.mapping : &output) = optarg;
  }
  if (!output || !options.mapping || optind != argc - 1) {
    return vv_cli_fail(
        "rename needs one TRACE, --mapping FILE and -o OUTPUT; see 'vivace rename --help'");
  }
  options.input = argv[optind];
  return rename_into(&options, output);
}
