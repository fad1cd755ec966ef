#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/cli.h"

typedef struct {
  const char *name, *summary;
  vv_exit_code (*run)(int argc, char **argv);  // NULL for an external one
} command;

static vv_exit_code run_external(char **argv) {
  char self[PATH_MAX], program[PATH_MAX + 32];
  if (!realpath("/proc/self/exe", self)) return vv_cli_fail("/proc/self/exe: %s", strerror(errno));
  *strrchr(self, '/') = '\0';
  snprintf(program, sizeof program, "%s/vivace-%s", self, argv[0]);
  execv(program, argv);
  return vv_cli_fail("cannot run %s: %s", program, strerror(errno));
}

static const command COMMANDS[] = {
#define BUILT_IN(name, summary) {#name, summary, vv_command_##name},
#define EXTERNAL(name, summary) {#name, summary, NULL},
#include "cli/commands.def"
    {0},
};

static void print_usage(FILE *stream) {
  fputs("usage: vivace COMMAND [ARGUMENT...]\n\n", stream);
  for (const command *entry = COMMANDS; entry->name; entry++) {
    fprintf(stream, "  %-12s%s\n", entry->name, entry->summary);
  }
  fputs("\n'vivace COMMAND --help' describes a command.\n", stream);
}

typedef struct {
  int argc;
  char **argv;
  vv_exit_code code;
} invocation;

static bool dispatch(void *context, vv_error *error) {
  invocation *call = context;
  const char *name = call->argv[0];
  for (const command *entry = COMMANDS; entry->name; entry++) {
    if (!strcmp(name, entry->name)) {
      call->code = entry->run ? entry->run(call->argc, call->argv) : run_external(call->argv);
      return true;
    }
  }
  if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help")) {
    print_usage(stdout);
  } else if (!strcmp(name, "--version")) {
    puts("vivace " VIVACE_VERSION);
  } else {
    return vv_fail(error, "unknown command '%s'; see 'vivace --help'", name);
  }
  return true;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_usage(stderr);
    return VV_EXIT_USAGE;
  }
  invocation call = {argc - 1, argv + 1, VV_EXIT_OK};
  vv_error error;
  if (!vv_guard(dispatch, &call, &error)) return vv_cli_fail("%s", error.message);
  if (fflush(stdout) || ferror(stdout)) {
    return vv_cli_fail("cannot write the output: %s", strerror(errno));
  }
  return call.code;
}
