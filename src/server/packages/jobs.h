// The queue of packages to judge. A claim is a lease, so the job of a worker that dies comes due
// again; a package still counts once, since its result is stored with the end of its job.
#pragma once

#include "server/packages/stored.h"

// Claims the job that is longest due, and finishes or postpones it. `has_found` says if there was
// one.
bool vv_job_do_next(vv_server *server, vv_db *db, bool *has_found, vv_error *error);

// Queues a package again, if it was set aside and still has its trace.
bool vv_job_retry(vv_db *db, const vv_stored_package *package, bool *is_queued, vv_error *error);
