// libvivace-trace: loads a trace for the queries and analyses of the other headers in this folder.
// Any number of traces can be open at once, each used by one thread at a time.
#ifndef VIVACE_TRACE_H
#define VIVACE_TRACE_H

#include <stdbool.h>
#include <stddef.h>

#include "vivace/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vv_trace vv_trace;

// Each loads a trace in any supported format, or returns NULL with the cause in `error`. A damaged
// or cut-off trace loads as far as it can; see vv_trace_warning. The caller need not keep
// the input. If it has kernel events, the trace holds the file open, or else a nameless copy in
// $TMPDIR, so that the first query of ftrace_event can read them.
vv_trace *vv_trace_open(const char *path, vv_error *error);

vv_trace *vv_trace_open_memory(const void *bytes, size_t size, vv_error *error);

typedef struct vv_load_options {
  size_t size;  // of this struct, so that it can grow
  // A FileDescriptorSet, for custom packets and typed fields that the trace does not describe.
  const void *descriptors;
  size_t descriptors_size;
  // Keeps nothing of the input, which makes a query of ftrace_event an error.
  bool without_ftrace_event;
} vv_load_options;

// NULL options are all zeros.
vv_trace *vv_trace_load(int fd, const vv_load_options *options, vv_error *error);

// Writes nothing to disk. In return, the bytes must last as long as the trace, unless it is loaded
// without ftrace_event.
vv_trace *vv_trace_load_borrowed(const void *bytes, size_t size, const vv_load_options *options,
                                 vv_error *error);

// Describes the damage that loading met in the file. Call it with 0, 1, 2... until it returns
// false.
bool vv_trace_warning(const vv_trace *trace, size_t index, vv_error *warning);

// Accepts NULL.
void vv_trace_close(vv_trace *trace);

#ifdef __cplusplus
}
#endif

#endif
