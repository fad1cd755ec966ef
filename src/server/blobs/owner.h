// A store belongs to one database, which alone may delete from it. A blob there has its id.
#pragma once

#include "server/blobs/blobs.h"

// Marks a store that has no owner yet. It fails if it has another.
bool vv_blobs_claim(vv_blobs *blobs, const char *database_id, vv_error *error);

// Whether the store answers, and is that database's.
bool vv_blobs_check_owner(vv_blobs *blobs, const char *database_id, vv_error *error);
