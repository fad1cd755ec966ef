#include "rpc/http.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

bool vv_http_load(vv_http *http, vv_error *error) {
  static const char *const NAMES[] = {VV_HTTP_FUNCTIONS(VV_FUNCTION_NAME)};
  return vv_library_load("libmicrohttpd.so.12", NAMES, VV_LENGTH(NAMES), http, error);
}

int vv_http_listen(uint16_t *port, vv_error *error) {
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
      !bind(fd, (struct sockaddr *)&address, sizeof address) && !listen(fd, SOMAXCONN) &&
      !getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address})) {
    *port = ntohs(address.sin_port);
    return fd;
  }
  vv_fail(error, "cannot listen on 127.0.0.1:%u: %s%s", *port, strerror(errno),
          errno == EADDRINUSE ? "; is a trace server or another 'vivace open' running?" : "");
  if (fd >= 0) close(fd);
  return -1;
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
