// Blobs that the database does not know, as after a restore. Nothing would ever expire them.
#pragma once

#include "server/server.h"

// Looks through the next shelf. What it finds becomes loose, for as long as traces are kept.
bool vv_find_strays(const vv_server *server, vv_db *db, vv_error *error);
