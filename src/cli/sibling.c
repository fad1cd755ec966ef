#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

vv_exit_code vv_cli_run_sibling(const char *name, char **argv) {
  char self[PATH_MAX], program[PATH_MAX + 32];
  if (!realpath("/proc/self/exe", self)) return vv_cli_fail("/proc/self/exe: %s", strerror(errno));
  *strrchr(self, '/') = '\0';
  snprintf(program, sizeof program, "%s/%s", self, name);
  execv(program, argv);
  return vv_cli_fail("cannot run %s: %s", program, strerror(errno));
}
