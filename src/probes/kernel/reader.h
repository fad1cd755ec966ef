// A thread that drains a feed into a session's buffers.
#pragma once

#include "probes/kernel/feed.h"

typedef struct vv_kernel_reader vv_kernel_reader;

// Takes over the feed, also on failure. `config` is an FtraceConfig.
vv_kernel_reader *vv_kernel_reader_create(vv_kernel_feed *feed, vv_text config, vv_error *error);

// Events go to one source, and what procfs says of their threads to the other.
void vv_kernel_reader_start(vv_kernel_reader *reader, vv_chunk_source *events,
                            vv_chunk_source *processes);
void vv_kernel_reader_flush(vv_kernel_reader *reader);

// Writes the rest, and lets go of the buffers. Freeing a feed is slow, so the thread does that
// afterwards.
void vv_kernel_reader_stop(vv_kernel_reader *reader);

// For one that was stopped. Unless it `waits`, it returns false while the thread is still at work.
bool vv_kernel_reader_free(vv_kernel_reader *reader, bool waits);
