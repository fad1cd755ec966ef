#include "server/http/address.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

// A connection is accepted once it has sent something, so that its first byte can be looked at.
enum { WAIT_FOR_FIRST_BYTE_S = 10 };

static bool is_loopback(const struct sockaddr *address) {
  if (address->sa_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
  return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
         IN_LOOPBACKNET;
}

// A port alone means loopback.
static struct addrinfo *resolve(vv_address *self, const char *listen, vv_error *error) {
  const char *colon = strrchr(listen, ':'), *port = colon ? colon + 1 : listen;
  vv_text name = colon && colon > listen ? vv_text_between(listen, colon) : vv_text_of("127.0.0.1");
  int64_t number;
  if (!vv_text_to_int(vv_text_of(port), &number) || number < 0 || number > UINT16_MAX) {
    return vv_fail(error, "--listen must be HOST:PORT, such as 127.0.0.1:8750 or [::1]:8750"), NULL;
  }
  if (vv_text_ends(name, "]") && vv_text_consume(&name, "[")) name.size--;
  snprintf(self->host, sizeof self->host, "%.*s", VV_TEXT_ARGS(name));
  struct addrinfo *found;
  int code = getaddrinfo(self->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
  return code ? vv_fail(error, "cannot listen on %s: %s", listen, gai_strerror(code)), NULL : found;
}

static bool open_socket(vv_address *self, const struct addrinfo *place) {
  struct sockaddr_storage bound;
  socklen_t size = sizeof bound;
  char port[sizeof "65535"];
  if ((self->fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0 ||
      setsockopt(self->fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int)) ||
      setsockopt(self->fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){WAIT_FOR_FIRST_BYTE_S},
                 sizeof(int)) ||
      bind(self->fd, place->ai_addr, place->ai_addrlen) || listen(self->fd, SOMAXCONN) ||
      getsockname(self->fd, (struct sockaddr *)&bound, &size) ||
      getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV)) {
    return false;
  }
  snprintf(self->authority, sizeof self->authority, strchr(self->host, ':') ? "[%s]:%s" : "%s:%s",
           self->host, port);
  return true;
}

bool vv_address_listen(vv_address *address, const vv_server_settings *settings, vv_error *error) {
  *address = (vv_address){.fd = -1};
  struct addrinfo *place = resolve(address, settings->listen, error);
  if (!place) return false;
  address->is_loopback = is_loopback(place->ai_addr);
  bool is_open = (address->is_loopback || settings->tls_certificate || settings->proxy_url ||
                  vv_fail(error,
                          "%s is not loopback, so tokens would travel in the clear; give "
                          "--tls-cert and --tls-key, or --behind-proxy",
                          address->host)) &&
                 (open_socket(address, place) ||
                  vv_fail(error, "cannot listen on %s: %s", settings->listen, strerror(errno)));
  freeaddrinfo(place);
  if (!is_open && address->fd >= 0) close(address->fd);
  if (!is_open) address->fd = -1;
  return is_open;
}
