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
// or cut-off trace loads as far as it can; see vv_trace_warning. The input is not needed
// afterwards.
vv_trace *vv_trace_open(const char *path, vv_error *error);
vv_trace *vv_trace_open_fd(int fd, vv_error *error);
vv_trace *vv_trace_open_memory(const void *bytes, size_t size, vv_error *error);

// Describes the damage that loading met in the file. Call it with 0, 1, 2... until it returns
// false.
bool vv_trace_warning(const vv_trace *trace, size_t index, vv_error *warning);

// Accepts NULL.
void vv_trace_close(vv_trace *trace);

#ifdef __cplusplus
}
#endif

#endif
