// Blobs that the database does not know, as after a restore. Nothing would ever expire them.
#pragma once

#include "server/server.h"

// Looks through the next shelf. What it finds becomes loose, and goes a day later: time enough to
// heed the warning, should the server have been started on the wrong backup.
bool vv_find_strays(const vv_server *server, vv_db *db, vv_error *error);
