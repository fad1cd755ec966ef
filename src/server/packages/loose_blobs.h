// Keeps the blobs in step with the database, whenever a process dies. The database knows of a blob
// before it is written and until it has been removed, so none is ever forgotten or missing.
#pragma once

#include "server/server.h"

// Writes a blob under a new name. Unless it is adopted soon, a sweep removes it.
bool vv_blob_stage(const vv_server *server, vv_db *db, vv_text content, vv_id *name,
                   vv_error *error);

// Notes a blob that no package names. A sweep removes it after this long.
bool vv_blob_let_loose(vv_db *db, const char *name, int64_t ms, vv_error *error);

// These belong in the transaction that makes a package name the blob, or stop naming it.
bool vv_blob_adopt(vv_db *db, const char *name, vv_error *error);
bool vv_blob_doom(vv_db *db, const char *name, vv_error *error);

// Removes a blob whose doom has been committed.
bool vv_blob_remove(const vv_server *server, vv_db *db, const char *name, vv_error *error);

// The same for a batch of whichever there are. `has_more` says whether to call again.
bool vv_blob_remove_doomed(const vv_server *server, vv_db *db, bool *has_more, vv_error *error);
