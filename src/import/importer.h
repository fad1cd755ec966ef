// One load. Decoders fill it from the files of the input, and then the trackers replay it.
#pragma once

#include <pthread.h>

#include "import/batches.h"
#include "import/descriptors.h"
#include "import/origins.h"
#include "import/raw_events.h"
#include "import/source/source.h"

// An app's own fields, which could be decoded only at the end of their file.
typedef struct {
  vv_string name;  // of the first
  vv_arg_set args;
} vv_late_args;

typedef struct {
  vv_trace *trace;
  vv_text given_schema;    // a FileDescriptorSet from the user
  vv_origins *origins;     // NULL unless they are wanted
  vv_raw_collection *raw;  // likewise
  const vv_source *input;
  _Atomic uint64_t unpacked_size;  // of all compressed packets

  vv_batches batches;
  int64_t decoded_size;  // of all files so far
  pthread_mutex_t lock;  // while decoders run, for the string pool and the batches

  // Decoders may touch the rest, and the trace's other tables, only while resolving.
  vv_descriptors descriptors;
  VV_VEC(vv_late_args) late_args;
  vv_map slice_renames, track_renames;  // from one vv_string to another
  vv_map outer_tids;                    // from (pid, what a thread calls itself in a container)
  vv_map metadata_rows, package_rows;   // by name
  VV_VEC(uint32_t) stream_ranks;        // by vv_kernel_stream, from 1; see trackers/ties.h
  uint32_t stream_count;
  vv_kernel_version kernel;
  bool has_idle_task;         // pid 0 is the kernel's, which it need not be in JSON
  bool has_complete_events;   // JSON's X, whose order at equal times is unreliable
  int64_t kernel_start_ts;    // earlier kernel events are left over from another recording
  int64_t all_cpus_start_ts;  // earlier ones give a partial picture, as some CPU lost its own
} vv_importer;

// Adds a row; or, unless it is `multi`, replaces the one with its name.
void vv_importer_set_metadata(vv_importer *importer, vv_metadata row);

void vv_importer_lock(vv_importer *importer);
// Runs `work`, which fails only by running out of memory, under the lock.
void vv_importer_locked(vv_importer *importer, bool (*work)(void *context, vv_error *error),
                        void *context);

void vv_importer_free(vv_importer *importer);
