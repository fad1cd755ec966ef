// Keeps web pages away from the trace: any page can send a request to the loopback interface.
#pragma once

#include "rpc/http.h"

// Why the request is refused, or NULL. `origins` has those of the pages that are let in, with
// commas between them; it may be NULL.
const char *vv_rpc_refusal(const vv_http *http, struct MHD_Connection *connection,
                           const char *origins);
