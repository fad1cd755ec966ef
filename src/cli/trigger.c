#include <getopt.h>
#include <stdio.h>

#include "base/deadline.h"
#include "cli/cli.h"
#include "vivace/session.h"
#include "wire/ipc.h"

enum { TIMEOUT_MS = 10000 };

static const char USAGE[] =
    "usage: vivace trigger NAME...\n"
    "\n"
    "Fires triggers in the running tracing service, and prints what became of each: accepted,\n"
    "sampled out, over quota or undeclared. Perfetto's service does not tell, so there it is\n"
    "'sent'. The exit status is 1 if one was turned down.\n"
    "\n"
    "  --producer NAME  the name that producer_name_regex sees (default: vivace)\n"
    "\n"
    "The socket is " VV_PRODUCER_SOCKET_VARIABLE ", or else Perfetto's usual one.\n";

static const char *const OUTCOMES[] = {
    [VV_TRIGGER_UNDECLARED] = "undeclared (no running session lists it for this producer)",
    [VV_TRIGGER_SAMPLED_OUT] = "sampled out (by skip_probability)",
    [VV_TRIGGER_OVER_QUOTA] = "over quota (by max_per_24_h)",
    [VV_TRIGGER_SENT] = "sent (this service does not say what became of it)",
    [VV_TRIGGER_ACCEPTED] = "accepted",
};

static bool call_with_name(const vv_client *client, vv_call call, uint32_t field, const char *name,
                           unsigned flags) {
  vv_proto_writer request = {0};
  vv_put_string(&request, field, name);
  bool sent =
      !request.failed && vv_client_call(client, call, vv_proto_written(&request), -1, flags);
  vv_proto_free(&request);
  return sent;
}

static bool fire(vv_client *client, const char *name, vv_trigger_outcome *outcome) {
  if (!call_with_name(client, VV_CALL_TRIGGER, VV_ACTIVATE_TRIGGER_NAMES, name, VV_WANTS_REPLY)) {
    return false;
  }
  vv_reply reply;
  for (uint64_t deadline = vv_after_ms(TIMEOUT_MS); !vv_client_next(client, &reply);) {
    vv_client_wait(client, deadline);
    if (vv_awake_time() > deadline || !vv_inbox_receive(&client->inbox, client->socket))
      return false;
  }
  vv_proto_reader reader = vv_proto_read(reply.payload);
  vv_proto_field field;
  bool is_told = vv_proto_next(&reader, &field) && field.number == VV_ACTIVATE_REPLY_OUTCOMES &&
                 field.value < VV_LENGTH(OUTCOMES);
  *outcome = is_told ? (vv_trigger_outcome)field.value : VV_TRIGGER_SENT;
  return reply.succeeded;
}

static vv_exit_code fire_all(vv_client *client, const char *producer, char **names) {
  vv_exit_code code = VV_EXIT_OK;
  bool greeted = call_with_name(client, VV_CALL_INITIALIZE, VV_HELLO_PRODUCER_NAME, producer, 0);
  for (vv_trigger_outcome outcome; *names; names++) {
    if (!greeted || !fire(client, *names, &outcome)) {
      return vv_cli_fail("the tracing service did not take the trigger");
    }
    printf("%s: %s\n", *names, OUTCOMES[outcome]);
    if (outcome < VV_TRIGGER_SENT) code = VV_EXIT_FINDING;
  }
  return code;
}

vv_exit_code vv_command_trigger(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"producer", required_argument, NULL, 'p'}, {"help", no_argument, NULL, 'h'}, {0}};
  const char *producer = "vivace";
  for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
    if (option == 'h') {
      fputs(USAGE, stdout);
      return VV_EXIT_OK;
    }
    if (option != 'p') return vv_cli_bad_option(option, argv);
    producer = optarg;
  }
  if (optind == argc) return vv_cli_fail("trigger needs a NAME; see 'vivace trigger --help'");
  char path[sizeof(struct sockaddr_un)];
  const char *paths = vv_socket_path(VV_PRODUCER_PORT);
  snprintf(path, sizeof path, "%.*s", (int)strcspn(paths, ","), paths);
  vv_client client;
  vv_error error;
  if (!vv_client_open(&client, VV_PRODUCER_PORT, path, vv_after_ms(TIMEOUT_MS), &error)) {
    return vv_cli_fail("%s", error.message);
  }
  vv_exit_code code = fire_all(&client, producer, argv + optind);
  vv_client_close(&client);
  return code;
}
