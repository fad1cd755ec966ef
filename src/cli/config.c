#include <getopt.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/load_config.h"
#include "cli/report_file.h"
#include "service/trace_file.h"

static const char USAGE[] =
    "usage: vivace config FILE [-o OUTPUT] [--for-perfetto]\n"
    "\n"
    "Checks a TraceConfig, in text or binary; - reads standard input. A misspelt name is an "
    "error,\n"
    "and what Vivace does not serve is a warning.\n"
    "\n"
    "  -o, --output OUTPUT  write it in binary; - is standard output\n"
    "      --for-perfetto   it is for Perfetto's own service, so check only its spelling\n";

static vv_exit_code write_binary(const char *path, vv_text binary) {
  if (!strcmp(path, "-")) {
    fwrite(binary.data, 1, binary.size, stdout);
    return VV_EXIT_OK;
  }
  vv_error error;
  vv_trace_file file;
  if (vv_trace_file_init(&file, path, false, &error) &&
      file.sink.write(&file.sink, binary, &error) && vv_trace_file_commit(&file, &error)) {
    return VV_EXIT_OK;
  }
  vv_trace_file_discard(&file);
  return vv_cli_fail("%s", error.message);
}

vv_exit_code vv_command_config(int argc, char **argv) {
  enum { FOR_PERFETTO = 256 };
  static const struct option OPTIONS[] = {{"output", required_argument, NULL, 'o'},
                                          {"for-perfetto", no_argument, NULL, FOR_PERFETTO},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  const char *output = NULL;
  vv_config_audience audience = VV_CONFIG_FOR_VIVACE;
  for (int option; (option = getopt_long(argc, argv, ":o:h", OPTIONS, NULL)) != -1;) {
    switch (option) {
      case 'o':
        output = optarg;
        break;
      case FOR_PERFETTO:
        audience = VV_CONFIG_FOR_PERFETTO;
        break;
      case 'h':
        fputs(USAGE, stdout);
        return VV_EXIT_OK;
      default:
        return vv_cli_bad_option(option, argv);
    }
  }
  if (optind != argc - 1) return vv_cli_fail("config needs one FILE; see 'vivace config --help'");
  if (output && strcmp(output, "-") != 0 && !vv_cli_check_report_path("output", output, argv)) {
    return VV_EXIT_USAGE;
  }
  vv_proto_writer binary = {0};
  vv_exit_code code =
      vv_cli_load_config(argv[optind], audience, &binary) ? VV_EXIT_OK : VV_EXIT_USAGE;
  if (code == VV_EXIT_OK && output) code = write_binary(output, vv_proto_written(&binary));
  vv_proto_free(&binary);
  return code;
}
