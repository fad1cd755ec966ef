#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/cli.h"

typedef struct {
  const char *name, *summary;
  vv_exit_code (*run)(int argc, char **argv);  // NULL for an external one
} command;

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
  char **argv;  // from the program's name on
  vv_exit_code code;
} invocation;

static const command *find_command(const char *name) {
  for (const command *entry = COMMANDS; entry->name; entry++) {
    if (!strcmp(name, entry->name)) return entry;
  }
  return NULL;
}

static vv_exit_code run(const command *entry, int argc, char **argv) {
  if (entry->run) return entry->run(argc, argv);
  char program[NAME_MAX];
  snprintf(program, sizeof program, "vivace-%s", entry->name);
  return vv_cli_run_sibling(program, argv);
}

static vv_exit_code refuse_command(const char *name) {
  return vv_cli_fail("unknown command '%s'; see 'vivace --help'", name);
}

static vv_exit_code help(const char *name) {
  if (!name) {
    print_usage(stdout);
    return VV_EXIT_OK;
  }
  const command *entry = find_command(name);
  return entry ? run(entry, 2, (char *[]){(char *)name, "--help", NULL}) : refuse_command(name);
}

// A flag or a trace, as trace_processor_shell takes them.
static bool is_classic(const char *argument) {
  return *argument == '-' || strpbrk(argument, "./") || !access(argument, F_OK);
}

static bool dispatch(void *context, __attribute__((unused)) vv_error *error) {
  invocation *call = context;
  const char *first = call->argv[1];
  const command *entry = find_command(first);
  if (entry) {
    call->code = run(entry, call->argc - 1, call->argv + 1);
  } else if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help")) {
    call->code = help(call->argv[2]);
  } else if (!strcmp(first, "--version") || !strcmp(first, "-v")) {
    puts("vivace " VIVACE_VERSION);
  } else if (is_classic(first)) {
    call->argv[0] = "classic";
    call->code = vv_command_classic(call->argc, call->argv);
  } else {
    call->code = refuse_command(first);
  }
  return true;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_usage(stderr);
    return VV_EXIT_USAGE;
  }
  invocation call = {argc, argv, VV_EXIT_OK};
  vv_error error;
  if (!vv_guard(dispatch, &call, &error)) return vv_cli_fail("%s", error.message);
  if (fflush(stdout) || ferror(stdout)) {
    return vv_cli_fail("cannot write the output: %s", strerror(errno));
  }
  return call.code;
}
