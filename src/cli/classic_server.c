#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/classic.h"
#include "rpc/loopback.h"
#include "rpc/server.h"

static const struct timespec WATCH_PERIOD = {.tv_nsec = 100000000};

static void warn(const char *message) { vv_cli_warn("%s", message); }

static int get_listener(vv_classic_flags *flags, vv_error *error) {
  const char *inherited = getenv(VV_LISTENER_VARIABLE);
  int64_t listener;
  if (inherited && vv_text_to_int(vv_text_of(inherited), &listener)) return (int)listener;
  return vv_listen_on_loopback(&flags->port, error);
}

vv_exit_code vv_classic_serve(vv_classic_flags *flags) {
  // This comes first: a client that finds no socket sleeps for a second.
  vv_error error;
  int listener = get_listener(flags, &error);
  if (listener < 0) return vv_cli_fail("%s", error.message);

  vv_rpc_server server = {.session.host = {vv_classic_connect, warn, flags},
                          .trace_name = flags->trace,
                          .origins = flags->origins};
  if (flags->trace && !(server.session.trace = vv_cli_open_trace(flags->trace))) {
    close(listener);
    return VV_EXIT_USAGE;
  }
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &endings, NULL);
  signal(SIGPIPE, SIG_IGN);
  bool has_started = vv_rpc_start(&server, listener, &error);
  if (has_started) {
    fprintf(stderr, "Serving SQL at 127.0.0.1:%u; Ctrl-C stops.\n", flags->port);
    while (sigtimedwait(&endings, NULL, &WATCH_PERIOD) < 0) vv_rpc_watch(&server);
  }
  // Stopping waits for a trace that is being loaded; a second signal does not.
  pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
  vv_rpc_stop(&server);
  return has_started ? VV_EXIT_OK : vv_cli_fail("%s", error.message);
}
