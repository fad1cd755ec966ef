#include "cli/trace_handover.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "rpc/loopback.h"

enum { IDLE_SECONDS = 60, TICK_MS = 100 };

// The host counts too: a page can point a name of its own at the loopback address.
static bool is_from_the_ui(const vv_handover *self, struct MHD_Connection *connection,
                           const char *path) {
  char url[sizeof self->url + 1];
  snprintf(url, sizeof url, "http://%s%s", vv_http_header(&self->http, connection, "Host"), path);
  const char *origin = vv_http_header(&self->http, connection, "Origin");
  return !strcmp(url, self->url) && strlen(origin) == self->origin.size &&
         !strncasecmp(origin, self->origin.data, self->origin.size);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, __attribute__((unused)) const char *version,
                              __attribute__((unused)) const char *upload,
                              __attribute__((unused)) size_t *upload_size, void **transfer) {
  vv_handover *self = context;
  bool is_get = !strcmp(method, "GET"), is_preflight = !strcmp(method, "OPTIONS");
  bool is_allowed = (is_get || is_preflight) && is_from_the_ui(self, connection, path);
  bool sends_file = is_allowed && is_get;
  struct MHD_Response *response =
      sends_file ? self->http.MHD_create_response_from_fd64(self->size, dup(self->file))
                 : self->http.MHD_create_response_from_buffer(0, "", MHD_RESPMEM_PERSISTENT);
  if (!response) return MHD_NO;
  if (is_allowed) {
    vv_http_share(&self->http, connection, response);
    self->http.MHD_add_response_header(response, "Content-Type", "application/octet-stream");
  }
  if (sends_file) {
    *transfer = self;
    self->transfers++;
  }
  return vv_http_send(&self->http, connection, is_allowed ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
                      response);
}

static void end_request(void *context, __attribute__((unused)) struct MHD_Connection *connection,
                        void **transfer, enum MHD_RequestTerminationCode how) {
  vv_handover *self = context;
  if (!*transfer) return;
  self->transfers--;
  self->is_delivered |= how == MHD_REQUEST_TERMINATED_COMPLETED_OK;
}

static bool open_file(vv_handover *self, vv_error *error) {
  struct stat status;
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  self->file = open(self->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (self->file < 0 || fstat(self->file, &status) || fcntl(self->file, F_SETFL, 0)) {
    return vv_fail(error, "%s: %s", self->path, strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) return vv_fail(error, "%s: not a regular file", self->path);
  self->size = (uint64_t)status.st_size;
  return self->size || vv_fail(error, "%s: the file is empty", self->path);
}

// The UI takes the trace's title from the last part.
static void make_url(vv_handover *self, const uint64_t secret[2]) {
  snprintf(self->url, sizeof self->url, "http://127.0.0.1:%u/%016" PRIx64 "%016" PRIx64 "/%s",
           self->port, secret[0], secret[1], basename(self->path));
  for (char *at = strrchr(self->url, '/') + 1; *at; at++) {
    if (*at & 0x80 || !(isalnum(*at) || strchr(".-", *at))) *at = '_';
  }
}

bool vv_handover_start(vv_handover *self, vv_error *error) {
  uint64_t secret[2];
  if (!open_file(self, error) || !vv_http_load(&self->http, error)) return false;
  if (getentropy(secret, sizeof secret)) return vv_fail(error, "getentropy: %s", strerror(errno));
  int listener = vv_listen_on_loopback(&self->port, error);
  if (listener < 0) return false;
  make_url(self, secret);
  self->server = self->http.MHD_start_daemon(
      MHD_NO_FLAG, 0, NULL, NULL, answer, self, MHD_OPTION_LISTEN_SOCKET, listener,
      MHD_OPTION_NOTIFY_COMPLETED, end_request, self, MHD_OPTION_CONNECTION_TIMEOUT,
      (unsigned)IDLE_SECONDS, MHD_OPTION_END);
  return self->server || vv_fail(error, "cannot start the HTTP server");
}

bool vv_handover_wait(vv_handover *self, int64_t timeout_ns) {
  // A tab that is closed part way can be opened again.
  signal(SIGPIPE, SIG_IGN);
  for (uint64_t start = vv_awake_time(); !self->is_delivered;) {
    if (timeout_ns && !self->transfers && vv_awake_time() - start > (uint64_t)timeout_ns)
      return false;
    self->http.MHD_run_wait(self->server, TICK_MS);
  }
  return true;
}

void vv_handover_stop(vv_handover *self) {
  if (self->server) self->http.MHD_stop_daemon(self->server);
  if (self->file >= 0) close(self->file);
}
