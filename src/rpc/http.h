// What the servers inside `vivace` share of libmicrohttpd, which is opened on first use.
#pragma once

#include <microhttpd.h>

#include "base/library.h"

// clang-format off
#define VV_HTTP_FUNCTIONS(X) \
  X(MHD_start_daemon) X(MHD_stop_daemon) X(MHD_run_wait) X(MHD_lookup_connection_value) \
  X(MHD_get_connection_info) X(MHD_create_response_from_buffer) \
  X(MHD_create_response_from_callback) X(MHD_create_response_from_fd64) \
  X(MHD_add_response_header) X(MHD_queue_response) X(MHD_destroy_response)
// clang-format on

typedef struct {
  VV_HTTP_FUNCTIONS(VV_FUNCTION)
} vv_http;

bool vv_http_load(vv_http *http, vv_error *error);

// Empty if the request has no such header.
const char *vv_http_header(const vv_http *http, struct MHD_Connection *connection,
                           const char *name);

// Lets a page from the request's origin read the response.
void vv_http_share(const vv_http *http, struct MHD_Connection *connection,
                   struct MHD_Response *response);

// Takes over the response. Without one, the connection is closed.
enum MHD_Result vv_http_send(const vv_http *http, struct MHD_Connection *connection,
                             unsigned status, struct MHD_Response *response);
