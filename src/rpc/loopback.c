#include "rpc/loopback.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

int vv_listen_on_loopback(uint16_t *port, vv_error *error) {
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
