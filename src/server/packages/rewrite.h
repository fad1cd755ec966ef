// Changes a package at rest. Each does nothing if another has changed it since its row was read.
#pragma once

#include "server/packages/stored.h"

typedef struct {
  bool trace, log;  // not both
} vv_kept_files;

// Deletes the files that have expired. The blob goes once neither is kept; until then it is written
// again without the other.
bool vv_trim_package(const vv_server *server, vv_db *db, const vv_stored_package *package,
                     vv_kept_files kept, vv_error *error);

// Seals it to the current key.
bool vv_reseal_package(const vv_server *server, vv_db *db, const vv_stored_package *package,
                       vv_error *error);
