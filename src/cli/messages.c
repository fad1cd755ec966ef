#include <getopt.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "cli/cli.h"

static void print_line(const char *prefix, const char *format, va_list arguments) {
  flockfile(stderr);
  fputs(prefix, stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  funlockfile(stderr);
}

vv_exit_code vv_cli_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line("vivace: ", format, arguments);
  va_end(arguments);
  return VV_EXIT_USAGE;
}

void vv_cli_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line("vivace: warning: ", format, arguments);
  va_end(arguments);
}

vv_exit_code vv_cli_bad_option(int result, char **argv) {
  if (result == ':') return vv_cli_fail("%s needs a value", argv[optind - 1]);
  const char letter[] = {'-', (char)optopt, '\0'};
  bool is_letter = optopt > ' ' && optopt <= '~';
  return vv_cli_fail("unknown option %s; see 'vivace %s --help'",
                     is_letter ? letter : argv[optind - 1], argv[0]);
}
