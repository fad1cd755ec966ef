#include "rpc/http.h"

bool vv_http_load(vv_http *http, vv_error *error) {
  static const char *const NAMES[] = {VV_HTTP_FUNCTIONS(VV_FUNCTION_NAME)};
  return vv_library_load("libmicrohttpd.so.12", NAMES, VV_LENGTH(NAMES), http, error);
}

const char *vv_http_header(const vv_http *http, struct MHD_Connection *connection,
                           const char *name) {
  const char *value = http->MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value ? value : "";
}

void vv_http_share(const vv_http *http, struct MHD_Connection *connection,
                   struct MHD_Response *response) {
  const char *origin = vv_http_header(http, connection, "Origin");
  if (!*origin) return;
  http->MHD_add_response_header(response, "Access-Control-Allow-Origin", origin);
  http->MHD_add_response_header(response, "Access-Control-Allow-Headers", "*");
  http->MHD_add_response_header(response, "Access-Control-Allow-Private-Network", "true");
  http->MHD_add_response_header(response, "Cache-Control", "no-store");
}

enum MHD_Result vv_http_send(const vv_http *http, struct MHD_Connection *connection,
                             unsigned status, struct MHD_Response *response) {
  if (!response) return MHD_NO;
  enum MHD_Result result = http->MHD_queue_response(connection, status, response);
  http->MHD_destroy_response(response);
  return result;
}
