// Deletes those of a package's files that have expired.
#pragma once

#include "server/packages/stored.h"

typedef struct {
  vv_stored_package package;
  bool has_log_lines;
  bool keeps_trace, keeps_log;  // not both
} vv_trim;

// The blob goes once neither file is kept. Until then it is written again without the other.
bool vv_trim_package(const vv_server *server, vv_db *db, const vv_trim *trim, vv_error *error);
