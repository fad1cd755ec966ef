// Keeps what a command writes from replacing or exposing what it reads.
#include <string.h>

#include "base/same_file.h"
#include "cli/cli.h"

static bool names_same_file(const char *output, const char *argument) {
  struct stat status;
  if (!stat(output, &status)) return S_ISREG(status.st_mode) && vv_is_same_file(output, argument);
  // Two outputs that are yet to be written. A bare word may as well be a format or a process.
  return !strcmp(output, argument) && strpbrk(output, "./");
}

bool vv_cli_check_output_apart(const char *output, char **argv) {
  for (char **argument = argv + 1; *argument; argument++) {
    const char *start = *argument, *equals = *start == '-' ? strchr(start, '=') : NULL;
    bool is_output_itself = output >= start && output <= start + strlen(start);
    if (!is_output_itself && names_same_file(output, equals ? equals + 1 : start)) {
      return !vv_cli_fail("%s is named twice, and would be replaced; write to another file",
                          output);
    }
  }
  return true;
}

void vv_cli_keep_as_private_as(const char *input) {
  struct stat status;
  if (stat(strcmp(input, "-") ? input : "/dev/stdin", &status) || !S_ISREG(status.st_mode)) return;
  mode_t denied =
      (status.st_mode & S_IRGRP ? 0 : S_IRWXG) | (status.st_mode & S_IROTH ? 0 : S_IRWXO);
  umask(umask(0) | denied);
}
