// What the commands share.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/compiler.h"

typedef enum {
  VV_EXIT_OK,
  VV_EXIT_FINDING,      // a regression or a failed check
  VV_EXIT_USAGE,        // bad usage or unreadable input
  VV_EXIT_NO_EVIDENCE,  // nothing to go on either way
} vv_exit_code;

// Print "vivace: MESSAGE" and "vivace: warning: MESSAGE" on standard error.
vv_exit_code vv_cli_fail(const char *format, ...) VV_PRINTF(1);  // returns VV_EXIT_USAGE
void vv_cli_warn(const char *format, ...) VV_PRINTF(1);

// Reports the option that getopt_long, given an option string that starts with ':', just refused
// with `result`. argv[0] is the command's name.
vv_exit_code vv_cli_bad_option(int result, char **argv);

// Refuses an output that another argument names too, as an input or as another output. `output`
// points into `argv`.
bool vv_cli_check_output_apart(const char *output, char **argv);

// From now on, new files are closed to those who cannot read this one, which may be "-".
void vv_cli_keep_as_private_as(const char *input);

// Loads a file, or standard input for "-", and prints its warnings; or prints why not and returns
// NULL.
struct vv_trace *vv_cli_open_trace(const char *path);
// The same, but it keeps no copy of piped input for ftrace_event.
struct vv_trace *vv_cli_open_trace_without_ftrace_event(const char *path);

// The same, with the file of --descriptors, or NULL.
struct vv_trace *vv_cli_open_described_trace(const char *path, const char *descriptors_path);

#define VV_DESCRIPTORS_HELP \
  "      --descriptors FILE  decode custom fields with this FileDescriptorSet\n"

// Replaces this program with one in the same folder, or prints why not.
vv_exit_code vv_cli_run_sibling(const char *name, char **argv);

// The instrumenter's jar, in jvm/ beside a built vivace or in ../lib/vivace/ from an installed one.
bool vv_cli_find_jar(char *path, size_t size);

// Each command is `vv_exit_code vv_command_NAME(int argc, char **argv)`, with its name in argv[0].
#define BUILT_IN(name, summary) vv_exit_code vv_command_##name(int argc, char **argv);
#define EXTERNAL(name, summary)
#include "cli/commands.def"
#undef BUILT_IN
#undef EXTERNAL
