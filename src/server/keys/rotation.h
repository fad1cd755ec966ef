// Moves the packages at rest to a new key, while the servers run.
#pragma once

#include "server/server.h"

// Makes the file's last key the current one, and seals every package to it. It warns of each that
// fails and goes on; call it again for those, or after it was broken off.
bool vv_rotate_key(const vv_server *server, vv_error *error);
