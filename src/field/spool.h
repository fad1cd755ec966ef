// The packages that wait on the device. Each is built in work/, and enters and leaves spool/ by one
// rename, so whatever stands in spool/ is whole. All of this needs the ledger open.
#pragma once

#include "field/ledger.h"

#define VV_TRACE_FILE "trace.perfetto-trace"
#define VV_METADATA_FILE "app_metadata.json"
#define VV_EVENTS_FILE "app_events.jsonl"
#define VV_PRESET_FILE "trace_preset.txt"
#define VV_STATS_FILE "trace_stats.json"
#define VV_UPLOAD_POLICY_FILE "upload_policy.json"
#define VV_LOG_FILE "log_excerpt.txt"

// In the order of an upload; it ends with NULL.
extern const char *const vv_package_files[];

typedef struct {
  vv_id id;
  char name[64];
  int64_t made_ms;  // on the ledger's age clock
  int64_t bytes;
} vv_spooled;

typedef VV_VEC(vv_spooled) vv_spool;

vv_path vv_spool_folder(const vv_policy *policy);

// Appends the packages, oldest first.
void vv_spool_list(const vv_ledger *ledger, vv_spool *spool);
vv_path vv_spool_path(const vv_policy *policy, const vv_spooled *package);
void vv_spool_remove(const vv_ledger *ledger, const vv_spooled *package);

// Removes what killed processes left and what has expired, then the oldest packages until there is
// room for `incoming` more bytes.
void vv_spool_tidy(const vv_ledger *ledger, int64_t incoming);

// A package that is being built. Its lock tells vv_spool_tidy that its maker lives.
typedef struct {
  vv_id id;
  vv_path folder;
  int lock;
} vv_draft;

bool vv_draft_begin(vv_draft *draft, const vv_ledger *ledger, vv_id id, vv_error *error);
bool vv_draft_commit(const vv_draft *draft, vv_ledger *ledger, vv_path *result, vv_error *error);

// Removes what was not committed. The ledger need not be open.
void vv_draft_end(vv_draft *draft);
