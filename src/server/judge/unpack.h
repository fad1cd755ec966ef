// Reads a package's tar in zstd, and refuses whatever a device would not have made.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// In the order of vv_package_files.
typedef enum {
  VV_FILE_METADATA,
  VV_FILE_UPLOAD_POLICY,
  VV_FILE_STATS,
  VV_FILE_EVENTS,
  VV_FILE_PRESET,
  VV_FILE_LOG,
  VV_FILE_TRACE,
  VV_FILE_COUNT
} vv_package_file;

const char *vv_package_file_name(vv_package_file file);
// VV_FILE_COUNT if a package has no such file.
vv_package_file vv_package_file_named(const char *name);

// All zeros is an empty one.
typedef struct {
  vv_buffer files[VV_FILE_COUNT];
  int64_t sizes[VV_FILE_COUNT];  // 0 for one that is absent
  bool is_too_large;             // the reason why unpacking failed, if it was
} vv_unpacked;

// For a package that was accepted. Needs a vv_guard. Free `package` even if it fails.
bool vv_unpack(vv_text archive, vv_unpacked *package, vv_error *error);

// The same in a few megabytes of memory: the trace is measured, and not kept.
bool vv_unpack_without_trace(vv_text archive, vv_unpacked *package, vv_error *error);

// Without the trace, and under the limits on size and expansion. Those hold for uploads alone, as a
// stored package expands by more once its log has expired.
bool vv_unpack_upload(vv_text archive, int64_t max_bytes, vv_unpacked *package, vv_error *error);

void vv_unpacked_free(vv_unpacked *package);
