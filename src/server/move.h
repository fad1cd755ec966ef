// Moves a server from SQLite and a folder to PostgreSQL and S3.
#pragma once

#include "server/server.h"

// `source` is open on the data folder, and `target` names the new database and bucket. It refuses
// while another process serves that folder. After a failure the source is as it was.
bool vv_server_move(vv_server *source, const vv_server_settings *target, vv_error *error);
