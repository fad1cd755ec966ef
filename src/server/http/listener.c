#include "server/http/listener.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "server/http/certificate.h"
#include "server/http/exchange.h"

enum {
  MOST_CONNECTIONS = 2000,
  MOST_FROM_ONE_ADDRESS = 200,
  IDLE_TIMEOUT_S = 30,
  CONNECTION_MEMORY = 64 << 10,  // bounds the headers
  LARGEST_PEM = 1 << 20,
  TLS_HANDSHAKE = 0x16,
  PAUSE_US = 50000,
};

struct vv_listener {
  vv_front front;
  int fd;
  char *certificate, *key;
  struct MHD_Daemon *plain, *secure;
  pthread_t acceptor;
  bool is_accepting;
};

static struct MHD_Daemon *start_daemon(vv_listener *self, unsigned flags,
                                       const struct MHD_OptionItem *more) {
  bool has_proxy = self->front.server->settings.proxy_url;
  const struct MHD_OptionItem options[] = {
      {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)vv_exchange_end, NULL},
      {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)vv_exchange_unescape, NULL},
      {MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, NULL},
      {MHD_OPTION_PER_IP_CONNECTION_LIMIT, has_proxy ? 0 : MOST_FROM_ONE_ADDRESS, NULL},
      {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, NULL},
      {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL},
      {.option = MHD_OPTION_END}};
  flags |= MHD_USE_NO_LISTEN_SOCKET | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION |
           MHD_USE_ITC;
  return MHD_start_daemon(flags, 0, NULL, NULL, vv_exchange_advance, &self->front, MHD_OPTION_ARRAY,
                          options, MHD_OPTION_ARRAY, more, MHD_OPTION_END);
}

static bool start_plain(vv_listener *self, vv_error *error) {
  self->plain = start_daemon(self, 0, &(struct MHD_OptionItem){.option = MHD_OPTION_END});
  return self->plain || vv_fail(error, "libmicrohttpd cannot start");
}

static bool start_secure(vv_listener *self, const char *certificate, const char *key,
                         vv_error *error) {
  size_t size;
  if (!(self->certificate = vv_file_read(certificate, LARGEST_PEM, &size, error)) ||
      !(self->key = vv_file_read(key, LARGEST_PEM, &size, error))) {
    return false;
  }
  const struct MHD_OptionItem options[] = {
      {MHD_OPTION_HTTPS_MEM_CERT, 0, self->certificate},
      {MHD_OPTION_HTTPS_MEM_KEY, 0, self->key},
      {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
      {.option = MHD_OPTION_END}};
  self->secure = start_daemon(self, MHD_USE_TLS, options);
  return self->secure ||
         vv_fail(error, "%s and %s must be a certificate and its key, in PEM with no password",
                 certificate, key);
}

static bool start_daemons(vv_listener *self, const vv_address *address, vv_error *error) {
  const vv_server_settings *settings = &self->front.server->settings;
  if (settings->tls_certificate)
    return start_secure(self, settings->tls_certificate, settings->tls_key, error);
  if (settings->proxy_url) return start_plain(self, error);
  return start_plain(self, error) && vv_certificate_make(settings->data, address->host, error) &&
         start_secure(self, vv_path_in(settings->data, VV_CERTIFICATE_FILE).text,
                      vv_path_in(settings->data, VV_CERTIFICATE_KEY_FILE).text, error);
}

static struct MHD_Daemon *daemon_for(const vv_listener *self, int connection) {
  if (!self->plain || !self->secure) return self->plain ?: self->secure;
  uint8_t first = 0;
  recv(connection, &first, 1, MSG_PEEK);
  return first == TLS_HANDSHAKE ? self->secure : self->plain;
}

// It ends when the socket is shut down.
static void *accept_connections(void *context) {
  const vv_listener *self = context;
  for (;;) {
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    int connection =
        accept4(self->fd, (struct sockaddr *)&peer, &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection >= 0) {
      MHD_add_connection(daemon_for(self, connection), connection, (struct sockaddr *)&peer, size);
    } else if (errno == EINVAL) {
      return NULL;
    } else {
      usleep(PAUSE_US);  // out of descriptors, most likely
    }
  }
}

vv_listener *vv_listener_start(vv_server *server, const vv_address *address, vv_error *error) {
  vv_listener *self = vv_alloc(1, sizeof *self);
  self->fd = address->fd;
  self->front = (vv_front){server, .is_local = address->is_loopback && !server->settings.proxy_url,
                           .token_rates = {.lock = PTHREAD_MUTEX_INITIALIZER},
                           .address_rates = {.lock = PTHREAD_MUTEX_INITIALIZER}};
  sem_init(&self->front.upload_turns, false, VV_CALLS_AT_ONCE);
  sem_init(&self->front.other_turns, false, VV_CALLS_AT_ONCE);
  self->is_accepting = start_daemons(self, address, error) &&
                       (!pthread_create(&self->acceptor, NULL, accept_connections, self) ||
                        vv_fail(error, "cannot start a thread"));
  if (self->is_accepting) return self;
  vv_listener_stop(self);
  return NULL;
}

void vv_listener_stop(vv_listener *listener) {
  if (!listener) return;
  shutdown(listener->fd, SHUT_RDWR);
  if (listener->is_accepting) pthread_join(listener->acceptor, NULL);
  if (listener->plain) MHD_stop_daemon(listener->plain);
  if (listener->secure) MHD_stop_daemon(listener->secure);
  vv_rates_free(&listener->front.token_rates);
  vv_rates_free(&listener->front.address_rates);
  free(listener->certificate);
  free(listener->key);
  free(listener);
}
