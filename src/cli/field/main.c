#include <getopt.h>
#include <signal.h>
#include <stdio.h>

#include "cli/field/commands.h"

static const char USAGE[] =
    "usage: vivace field broker -p POLICY [--socket PATH] [--consumer-socket PATH]\n"
    "       vivace field request FILE [--socket PATH] [--format json]\n"
    "       vivace field upload -p POLICY [--now] [--watch] [--format json]\n"
    "       vivace field status -p POLICY [--format json]\n"
    "\n"
    "  broker   keep the policy's presets armed, and package the requests that it allows\n"
    "  request  submit the JSON request in FILE, or '-'; exits with 1 if it is refused\n"
    "  upload   send the packages that may go; exits with 1 if one failed or was dropped\n"
    "  status   show the device's state, the quotas and the waiting packages\n"
    "\n"
    "  -p, --policy POLICY         the policy, a JSON file\n"
    "      --socket PATH           the broker's ($VIVACE_FIELD_SOCKET, or " VV_FIELD_SOCKET
    ")\n"
    "      --consumer-socket PATH  the tracing service's, if it is not the usual one\n"
    "      --now                   skip the back-off, though not a server's Retry-After\n"
    "      --watch                 keep running, and look again every minute\n";

static const struct option OPTIONS[] = {{"policy", required_argument, NULL, 'p'},
                                        {"socket", required_argument, NULL, 's'},
                                        {"consumer-socket", required_argument, NULL, 'c'},
                                        {"format", required_argument, NULL, 'f'},
                                        {"now", no_argument, NULL, 'n'},
                                        {"watch", no_argument, NULL, 'w'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};

typedef struct {
  const char *name;
  const char *options;  // their letters in OPTIONS
  vv_exit_code (*run)(const vv_field_arguments *arguments);
} command;

static const command COMMANDS[] = {{"broker", "psc", vv_field_broker},
                                   {"request", "sf", vv_field_request_file},
                                   {"upload", "pnwf", vv_field_upload},
                                   {"status", "pf", vv_field_status}};

typedef struct {
  int argc;
  char **argv;
  vv_field_arguments arguments;
  char given[VV_LENGTH(OPTIONS)];  // the letters of the options
  vv_exit_code code;
} invocation;

static bool take_option(invocation *call, int letter, vv_error *error) {
  vv_field_arguments *arguments = &call->arguments;
  if (!strchr(call->given, letter)) call->given[strlen(call->given)] = (char)letter;
  if (letter == 'p') arguments->policy_path = optarg;
  if (letter == 's') arguments->socket = optarg;
  if (letter == 'c') arguments->consumer_socket = optarg;
  arguments->now |= letter == 'n';
  arguments->watch |= letter == 'w';
  if (letter != 'f') return true;
  arguments->wants_json = !strcmp(optarg, "json");
  return arguments->wants_json || !strcmp(optarg, "text") ||
         vv_fail(error, "--format must be text or json");
}

static bool run_command(invocation *call, const command *chosen, vv_error *error) {
  vv_field_arguments *arguments = &call->arguments;
  for (const struct option *option = OPTIONS; option->name; option++) {
    if (strchr(call->given, option->val) && !strchr(chosen->options, option->val)) {
      return vv_fail(error, "field %s takes no --%s", chosen->name, option->name);
    }
  }
  bool takes_policy = strchr(chosen->options, 'p');
  if (call->argc - optind != (takes_policy ? 1 : 2) || (takes_policy && !arguments->policy_path)) {
    return vv_fail(error, "field %s needs just %s; see 'vivace field --help'", chosen->name,
                   takes_policy ? "-p POLICY" : "one FILE");
  }
  arguments->file = call->argv[optind + 1];
  if (takes_policy && !(arguments->policy = vv_policy_load(arguments->policy_path, error))) {
    return false;
  }
  call->code = chosen->run(arguments);
  return true;
}

static bool dispatch(void *context, vv_error *error) {
  invocation *call = context;
  for (int letter; (letter = getopt_long(call->argc, call->argv, ":p:h", OPTIONS, NULL)) != -1;) {
    if (letter == 'h') return fputs(USAGE, stdout), true;
    if (letter == ':' || letter == '?') {
      call->code = vv_cli_bad_option(letter, call->argv);
      return true;
    }
    if (!take_option(call, letter, error)) return false;
  }
  for (size_t i = 0; optind < call->argc && i < VV_LENGTH(COMMANDS); i++) {
    if (!strcmp(call->argv[optind], COMMANDS[i].name))
      return run_command(call, &COMMANDS[i], error);
  }
  return vv_fail(error, "field needs broker, request, upload or status; see 'vivace field --help'");
}

int main(int argc, char **argv) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  setlinebuf(stdout);
  argv[0] = "field";
  invocation call = {.argc = argc, .argv = argv};
  vv_error error;
  if (!vv_guard(dispatch, &call, &error)) call.code = vv_cli_fail("%s", error.message);
  vv_policy_free(call.arguments.policy);
  return call.code;
}
