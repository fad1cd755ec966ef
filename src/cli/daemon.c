// The program behind `vivace daemon`.
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/service_listing.h"
#include "daemon/consumer.h"
#include "daemon/host.h"
#include "probes/kernel/probes.h"
#include "wire/sockets.h"

static const char USAGE[] =
    "usage: vivace daemon [--group NAME] [--no-probes]\n"
    "       vivace daemon --list [--format json]\n"
    "\n"
    "Runs the tracing service until SIGTERM or Ctrl-C, for Vivace's and Perfetto's producers and\n"
    "consumers. Anyone may produce; only this user and root may record.\n"
    "\n"
    "  --group NAME  let this group's members record too, and so see what all programs do\n"
    "  --no-probes   leave linux.ftrace and linux.process_stats to Perfetto's traced_probes\n"
    "  --list        show the running service's producers, data sources and sessions\n"
    "\n"
    "The sockets are " VV_PRODUCER_SOCKET_VARIABLE " and " VV_CONSUMER_SOCKET_VARIABLE
    ", or else\n"
    "Perfetto's usual ones.\n";

typedef struct {
  const char *group, *format;
  bool without_probes, lists;
} daemon_options;

static bool list_service(void *context, vv_error *error) {
  const daemon_options *options = context;
  vv_consumer *consumer = vv_consumer_connect(NULL, error);
  vv_proto_writer state = {0};
  bool answered = consumer && vv_consumer_query(consumer, &state, error);
  vv_consumer_close(consumer);
  vv_buffer out = {0};
  bool as_json = options->format && !strcmp(options->format, "json");
  (as_json ? vv_list_service_as_json : vv_list_service_as_text)(&out, vv_proto_written(&state));
  if (answered) fputs(vv_buffer_string(&out), stdout);
  vv_vec_free(&out);
  vv_proto_free(&state);
  return answered;
}

static void print_log(const char *message) { fprintf(stderr, "vivace: %s\n", message); }

// systemd then starts what depends on the service.
static void tell_supervisor(void) {
  static const char READY[] = "READY=1";
  const char *path = getenv("NOTIFY_SOCKET");
  struct sockaddr_un address;
  socklen_t size = path ? vv_socket_address(path, &address) : 0;
  int fd = size ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
  if (fd < 0) return;
  sendto(fd, READY, strlen(READY), 0, (struct sockaddr *)&address, size);
  close(fd);
}

// Anyone could take the sockets' names in /tmp, so root makes the folder.
static void prepare_process(void) {
  bool is_named = *vv_socket_setting(VV_PRODUCER_PORT) && *vv_socket_setting(VV_CONSUMER_PORT);
  if (!geteuid() && !is_named && !mkdir(VV_SOCKET_FOLDER, 0755)) chmod(VV_SOCKET_FOLDER, 0755);
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files)) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

static bool run_service(void *context, vv_error *error) {
  const daemon_options *options = context;
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGTERM);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGHUP);
  sigprocmask(SIG_BLOCK, &endings, NULL);
  signal(SIGPIPE, SIG_IGN);
  prepare_process();
  const vv_host_options sockets = {vv_socket_path(VV_PRODUCER_PORT),
                                   vv_socket_path(VV_CONSUMER_PORT), options->group, print_log};
  vv_host *host = vv_host_create(&sockets, error);
  if (!host) return false;
  vv_probes *probes =
      options->without_probes ? NULL : vv_probes_connect(vv_host_service(host), false);
  bool started = vv_host_start(host, error);
  if (started) {
    fprintf(stderr, "vivace: serving producers on %s and consumers on %s\n",
            sockets.producer_socket, sockets.consumer_socket);
    tell_supervisor();
    sigwait(&endings, &(int){0});
  }
  vv_host_destroy(host);
  vv_probes_free(probes);
  return started;
}

int main(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"group", required_argument, NULL, 'g'},  {"no-probes", no_argument, NULL, 'n'},
      {"format", required_argument, NULL, 'f'}, {"list", no_argument, NULL, 'l'},
      {"help", no_argument, NULL, 'h'},         {0}};
  daemon_options options = {0};
  argv[0] = "daemon";
  for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
    if (option == 'h') return fputs(USAGE, stdout) < 0;
    if (option == ':' || option == '?') return vv_cli_bad_option(option, argv);
    if (option == 'g') options.group = optarg;
    if (option == 'f') options.format = optarg;
    options.without_probes |= option == 'n';
    options.lists |= option == 'l';
  }
  if (optind < argc)
    return vv_cli_fail("unexpected '%s'; see 'vivace daemon --help'", argv[optind]);
  if (options.format && !options.lists) return vv_cli_fail("--format goes with --list");
  if (options.format && strcmp(options.format, "json") != 0 &&
      strcmp(options.format, "text") != 0) {
    return vv_cli_fail("--format must be text or json");
  }
  vv_error error;
  if (!vv_guard(options.lists ? list_service : run_service, &options, &error)) {
    return vv_cli_fail("%s", error.message);
  }
  return fflush(stdout) ? vv_cli_fail("cannot write the output: %s", strerror(errno)) : VV_EXIT_OK;
}
