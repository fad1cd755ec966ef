// What receiving, working and deleting need from judge/ and index/.
#pragma once

#include "server/packages/stored.h"

typedef struct {
  char id[33], device_id[33], app[129];
  bool has_log_lines;
  bool is_too_large;  // why it was refused, if it was
} vv_package_facts;

// Before a package is accepted: checks the archive's names and sizes, and reads the metadata. It
// runs in the server, so it does not parse the trace.
bool vv_package_screen(vv_text archive, int64_t max_unpacked_bytes, vv_package_facts *facts,
                       vv_error *error);

// The app's summary SQL and its dictionary, for vv_package_judge. They are the connection's.
bool vv_index_judge_inputs(vv_db *db, const char *app, vv_text inputs[2], vv_error *error);

// Each of these runs in a transaction, beside those of other workers.

// Happens once for a package, together with the end of its job.
bool vv_index_store(vv_db *db, const vv_stored_package *package, vv_text verdict, vv_error *error);
// Takes a package out of the index and the aggregates, if it is there, before its row goes.
bool vv_index_remove(vv_db *db, const vv_stored_package *package, vv_error *error);
// Drops aggregates from before this time. Rows that refer to `packages` go with theirs, by cascade.
bool vv_index_expire(vv_db *db, int64_t before_ms, vv_error *error);
