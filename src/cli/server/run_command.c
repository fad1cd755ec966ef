#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/json_writer.h"
#include "cli/server/commands.h"
#include "server/http/certificate.h"
#include "server/http/listener.h"
#include "server/index/index.h"
#include "server/keys/in_use.h"
#include "server/packages/children.h"
#include "server/packages/workers.h"

// With a thread for each connection, malloc would otherwise hold on to freed packages in each of
// many arenas.
enum { MALLOC_ARENAS = 2 };

typedef struct {
  vv_server server;
  bool listens;
  vv_address address;
  vv_listener *listener;
  vv_server_keys keys;
} service;

static bool print_tokens(const vv_first_tokens *tokens, vv_error *error) {
  if (!*tokens->admin.text) return true;
  printf(
      "This is the first start. These tokens are for all apps, and are shown only now:\n\n"
      "  upload  %s\n  read    %s\n  admin   %s\n\n",
      tokens->upload.text, tokens->read.text, tokens->admin.text);
  return !fflush(stdout) ||
         vv_fail(error,
                 "cannot show the first tokens (%s); make others with 'vivace server token create'",
                 strerror(errno));
}

static void print_policy(const service *self, const char *url) {
  const vv_server_settings *settings = &self->server.settings;
  vv_buffer text = {0};
  vv_json json = {.out = &text};
  vv_json_begin_object(&json, NULL);
  vv_json_string(&json, "url", url);
  vv_json_string(&json, "public_key", self->keys.current.public_hex);
  vv_json_string(&json, "token_file", "token");
  vv_path certificate;
  if (!settings->tls_certificate && !settings->proxy_url &&
      realpath(vv_path_in(settings->data, VV_CERTIFICATE_FILE).text, certificate.text)) {
    vv_json_string(&json, "ca_file", certificate.text);
  }
  vv_json_end_object(&json);
  const vv_text object = vv_text_trim(vv_buffer_text(&text));
  printf(
      "Put this into a device's policy, and an upload token into the file \"token\" beside it:\n\n"
      "  \"server\": %.*s\n\n",
      VV_TEXT_ARGS(object));
  vv_vec_free(&text);
}

static void print_directions(const service *self) {
  const vv_server_settings *settings = &self->server.settings;
  const char *authority = self->address.authority;
  char url[sizeof self->address.authority + 16];
  snprintf(url, sizeof url, "https://%s", authority);
  if (!self->address.is_loopback) {
    snprintf(url, sizeof url, "https://NAME-ON-THE-CERTIFICATE%s", strrchr(authority, ':'));
  }
  print_policy(self, settings->proxy_url ?: url);
  printf("listening on %s://%s (log in there with a read token)\n",
         settings->tls_certificate ? "https" : "http", authority);
}

static bool read_keys(vv_db *db, void *context, vv_error *error) {
  service *self = context;
  return vv_server_keys_read(&self->server, db, &self->keys, error);
}

static bool start(service *self, vv_error *error) {
  vv_server *server = &self->server;
  vv_first_tokens tokens = {0};
  if (!(server->children = vv_children_start(&server->settings, error)) ||
      (self->listens && !vv_address_listen(&self->address, &server->settings, error)) ||
      !vv_server_open(server, self->listens ? &tokens : NULL, error)) {
    return false;
  }
  if (!print_tokens(&tokens, error) || !(server->workers = vv_workers_start(server, error)))
    return false;
  if (!self->listens) return printf("working, %d at once\n", (int)server->settings.workers), true;
  if (!vv_db_pool_transact(server->pool, read_keys, self, error) ||
      !(server->index = vv_index_open(server, error)) ||
      !(self->listener = vv_listener_start(server, &self->address, error))) {
    return false;
  }
  print_directions(self);
  return true;
}

// A server that can no longer judge stops, so that whatever runs it starts a sound one.
static bool await_stop(const service *self, const sigset_t *signals, vv_error *error) {
  fflush(stdout);
  for (int caught; !sigwait(signals, &caught) && caught == SIGCHLD;) {
    if (vv_children_are_gone(self->server.children))
      return vv_fail(error, "the process that starts analyses was killed");
  }
  return true;
}

static void tune_process(void) {
  mallopt(M_ARENA_MAX, MALLOC_ARENAS);
  struct rlimit files;
  if (!getrlimit(RLIMIT_NOFILE, &files))
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static bool serve(service *self, vv_error *error) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  tune_process();
  self->address.fd = -1;
  self->server.warn = vv_cli_warn;
  bool has_served = start(self, error) && await_stop(self, &signals, error);
  vv_listener_stop(self->listener);
  vv_index_close(self->server.index);
  if (self->address.fd >= 0) close(self->address.fd);
  vv_workers_stop(self->server.workers);
  vv_children_stop(self->server.children);
  vv_server_close(&self->server);
  return has_served;
}

bool vv_server_run(const vv_server_arguments *arguments, vv_error *error) {
  return serve(&(service){.server = {.settings = arguments->settings}, .listens = true}, error);
}

bool vv_server_work(const vv_server_arguments *arguments, vv_error *error) {
  return serve(&(service){.server = {.settings = arguments->settings}}, error);
}
