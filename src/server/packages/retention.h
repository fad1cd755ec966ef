// Deletes what has outlived its TTL, and what a device's user wants gone.
#pragma once

#include <stdatomic.h>

#include "server/server.h"

// Does nothing if any process has swept within the interval. It warns of what fails, and goes on.
void vv_sweep_if_due(vv_server *server, const atomic_bool *is_stopping);

typedef struct {
  const char *id;
  const char *app;    // NULL for all
  const char *token;  // the id of the one that asks
  int64_t deleted;    // packages, so far
} vv_device_deletion;

// Returns once the rows and the blobs are gone. If it fails midway, call it again.
bool vv_delete_device(vv_server *server, vv_db *db, vv_device_deletion *device, vv_error *error);
