// Binder transactions, with both ends.
#pragma once

#include "model/trace.h"

enum { VV_NO_OOM_SCORE = INT32_MIN };

// A row of `android_binder_txns`. Times and threads are those of the three slices; the processes of
// both ends are known. For the package columns, see vv_process_packages.
typedef struct {
  uint32_t client_slice, server_slice;
  uint32_t aidl_slice;               // or VV_NONE
  vv_string interface, method_name;  // parts of its name, or 0
  int32_t client_oom_score, server_oom_score;
  bool is_sync;
} vv_binder_txn;

// Both lists are in order of client slice.
typedef struct {
  VV_VEC(vv_binder_txn) rows;
  // Synchronous ones that Perfetto's table leaves out: an end is unfinished or has no process, or
  // the server took longer than the client.
  VV_VEC(vv_binder_txn) others;
} vv_binder_txns;

const vv_binder_txns *vv_trace_binder_txns(vv_trace *trace);

// The row in either list with this client slice, or NULL.
const vv_binder_txn *vv_binder_txn_of(const vv_binder_txns *txns, uint32_t client_slice);
