// The new trace of a command that rewrites one. It appears whole, or not at all.
#pragma once

#include "rewrite/original.h"
#include "service/trace_file.h"

// `path` may be - for standard output. It refuses to replace any of `inputs`, which ends in NULL,
// and is as private as the first.
bool vv_cli_open_output(vv_trace_file *file, const char *path, const char *const *inputs,
                        vv_error *error);
// A vv_packet_visitor whose context is the file.
bool vv_cli_write_packets(void *file, vv_text packets, vv_error *error);
// Commits the file if all went well, and otherwise discards it and prints the error.
bool vv_cli_close_output(vv_trace_file *file, bool succeeded, vv_error *error);

// Opens both files, runs `rewrite`, and prints its warnings and any error.
bool vv_cli_rewrite(const char *input, const char *output,
                    bool (*rewrite)(const vv_rewrite_io *io, void *context, vv_error *error),
                    void *context);
