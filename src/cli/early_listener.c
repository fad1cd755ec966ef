// vivace-tp is vivace, but listens before the dynamic loader runs. Perfetto's Python client tries
// its port a fifth of a millisecond after starting the server, and sleeps for a second if it is
// not open. Only a small static program is that quick.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/cli.h"
#include "rpc/loopback.h"

// The client always begins with these. Anything else, a port in use too, is left to vivace.
static int listen_for_client(int argc, char **argv) {
  int64_t port;
  if (argc < 4 || strcmp(argv[1], "-D") != 0 || strcmp(argv[2], "--http-port") != 0 ||
      !vv_text_to_int(vv_text_of(argv[3]), &port) || !port || port != (uint16_t)port) {
    return -1;
  }
  vv_error ignored;
  return vv_listen_on_loopback(&(uint16_t){(uint16_t)port}, &ignored);
}

int main(int argc, char **argv) {
  int listener = listen_for_client(argc, argv);
  if (listener >= 0) {
    char number[16];
    snprintf(number, sizeof number, "%d", listener);
    setenv(VV_LISTENER_VARIABLE, number, 1);
    fcntl(listener, F_SETFD, 0);
  }
  return vv_cli_run_sibling("vivace", argv);
}
