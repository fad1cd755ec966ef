#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/field/commands.h"
#include "field/broker.h"
#include "field/device.h"
#include "wire/field_protocol.h"

static void print_armed(const char *preset, void *context) {
  (void)context;
  printf("armed %s\n", preset);
}

static void print_package(const char *path, void *context) {
  (void)context;
  printf("package %s\n", path);
}

static void print_warning(const char *message, void *context) {
  (void)context;
  vv_cli_warn("%s", message);
}

static int watch_for_stop(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

vv_exit_code vv_field_broker(const vv_field_arguments *arguments) {
  const vv_policy *policy = arguments->policy;
  const vv_field_setting setting = {.policy = policy,
                                    .recorder = vv_service_recorder(arguments->consumer_socket),
                                    .device = vv_linux_device(policy->device_root.text),
                                    .on_armed = print_armed,
                                    .on_package = print_package,
                                    .warnings.report = print_warning};
  const char *socket = arguments->socket ?: vv_field_usual_socket();
  if (!strcmp(socket, VV_FIELD_SOCKET)) mkdir(dirname((char[]){VV_FIELD_SOCKET}), 0755);
  vv_error error;
  int stop = watch_for_stop();
  vv_broker *broker = vv_broker_open(&setting, socket, 0, &error);
  if (!broker) return vv_cli_fail("%s", error.message);
  printf("listening %s\n", socket);
  vv_broker_serve(broker, stop);
  vv_broker_close(broker);
  close(stop);
  return VV_EXIT_OK;
}
