// Keeps each app's fleet in step with the database, whichever server or worker changed it.
#pragma once

#include "server/index/fleet.h"
#include "server/server.h"

typedef struct vv_index vv_index;

// Starts a thread that loads the fleets and follows them, so that questions seldom have to.
vv_index *vv_index_open(const vv_server *server, vv_error *error);
// Accepts NULL. Call it before the database's pool is closed.
void vv_index_close(vv_index *index);

typedef struct {
  bool (*read)(const vv_fleet *fleet, void *context, vv_error *error);
  void *context;
} vv_fleet_reader;

// The reader sees all that was committed before the call. An app with no incidents, or NULL, has
// an empty fleet.
bool vv_index_read(vv_index *index, vv_db *db, const char *app, vv_fleet_reader reader,
                   vv_error *error);
