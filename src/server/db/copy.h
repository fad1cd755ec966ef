// Copies a SQLite database into PostgreSQL.
#pragma once

#include "server/db/db.h"

// Call it in a transaction of the target's, whose rows it replaces. It takes two connections of the
// source, which nothing may change meanwhile.
bool vv_db_copy(vv_db_pool *sqlite, vv_db *postgres, vv_error *error);
