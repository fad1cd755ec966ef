// Deletes what a device's user wants gone.
#pragma once

#include "server/server.h"

typedef struct {
  const char *id;
  const char *app;    // NULL for all
  const char *token;  // the id of the one that asks
  int64_t deleted;    // packages, so far
} vv_device_deletion;

// Returns once the rows and the blobs are gone. If it fails midway, call it again.
bool vv_delete_device(const vv_server *server, vv_db *db, vv_device_deletion *device,
                      vv_error *error);
