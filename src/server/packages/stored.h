// The packages that the server has accepted.
#pragma once

#include "server/server.h"

// A row of `packages`. The strings are the connection's.
typedef struct {
  int64_t number;  // rises with arrival
  const char *id, *app, *device_id;
  int64_t received_ms;
  const char *blob;         // NULL once all its files have expired
  int64_t sealed_to;        // the number of the blob's key
  bool has_trace, has_log;  // an expired file is empty in the archive
  bool has_log_lines;       // whether its log ever had any
} vv_stored_package;

// Leaves `package->id` NULL if there is none. `app` may be NULL for any.
bool vv_stored_find(vv_db *db, const char *id, const char *app, vv_stored_package *package,
                    vv_error *error);

// From a row that starts with the columns of the statement find_package.
vv_stored_package vv_stored_from_row(const vv_db_value *row);

// Appends the package's tar in zstd, fetched and unsealed. It must have a blob.
bool vv_stored_read(const vv_server *server, vv_db *db, const vv_stored_package *package,
                    vv_buffer *archive, vv_error *error);
