#include <fcntl.h>
#include <getopt.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/duration.h"
#include "cli/cli.h"
#include "cli/trace_handover.h"

// The only local port that the UI's security policy lets it fetch from.
enum { UI_PORT = 9001 };

static const char USAGE[] =
    "usage: vivace open TRACE [OPTION...]\n"
    "\n"
    "Shows a trace in the Perfetto UI. The browser fetches it once from 127.0.0.1, and it is not\n"
    "uploaded. BROWSER names the program to run; the default is xdg-open.\n"
    "\n"
    "  --no-browser     only print the link\n"
    "  --ui URL         another copy of the UI (https://ui.perfetto.dev)\n"
    "  --port N         serve on this port, or 0 for any; the usual UI can only reach 9001\n"
    "  --timeout TIME   how long to wait for the UI, or 0 for no limit (5m)\n";

typedef struct {
  const char *ui;
  int64_t port, timeout_ns;
  bool no_browser, help;
} request;

// The scheme, host and port; absent if it is no web address.
static vv_text origin_of(const char *url) {
  vv_text rest = vv_text_of(url);
  if (!vv_text_consume(&rest, "https://") && !vv_text_consume(&rest, "http://"))
    return (vv_text){0};
  vv_text host = vv_text_split(&rest, '/');
  return host.size && !strpbrk(url, "?#@ ") ? vv_text_between(url, vv_text_end(host))
                                            : (vv_text){0};
}

static vv_exit_code take_option(request *asked, int option, char **argv) {
  vv_error error;
  switch (option) {
    case 'n':
      asked->no_browser = true;
      break;
    case 'h':
      asked->help = true;
      break;
    case 'u':
      asked->ui = optarg;
      if (origin_of(optarg).data) break;
      return vv_cli_fail("--ui: '%s' is not an address such as http://localhost:10000", optarg);
    case 'p':
      if (vv_text_to_int(vv_text_of(optarg), &asked->port) && asked->port == (uint16_t)asked->port)
        break;
      return vv_cli_fail("--port: '%s' is not from 0 to 65535", optarg);
    case 't':
      if (vv_parse_duration(vv_text_of(optarg), &asked->timeout_ns, &error)) break;
      return vv_cli_fail("--timeout: %s", error.message);
    default:
      return vv_cli_bad_option(option, argv);
  }
  return VV_EXIT_OK;
}

// It outlives this command, so it gets neither our terminal nor our pipes.
static void start_browser(char *link) {
  char *browser = getenv("BROWSER");
  if (!browser || !*browser) browser = "xdg-open";
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  int failure =
      posix_spawnp(NULL, browser, &files, &attributes, (char *[]){browser, link, NULL}, environ);
  if (failure) vv_cli_warn("cannot run %s: %s; open the link yourself", browser, strerror(failure));
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
}

static vv_exit_code offer(vv_handover *handover, const request *asked) {
  vv_buffer link = {0};
  const char *slash = vv_text_ends(vv_text_of(asked->ui), "/") ? "" : "/";
  vv_buffer_printf(&link, "%s%s#!/?url=%s", asked->ui, slash, handover->url);
  puts(vv_buffer_string(&link));
  fflush(stdout);
  if (!asked->no_browser) start_browser(link.items);
  vv_vec_free(&link);
  if (isatty(STDERR_FILENO))
    fputs("Waiting for the UI to fetch the trace; Ctrl-C stops.\n", stderr);
  if (vv_handover_wait(handover, asked->timeout_ns)) return VV_EXIT_OK;
  return vv_cli_fail("the UI did not fetch the trace in %s; over ssh, forward port %u first",
                     vv_format_duration(asked->timeout_ns).text, handover->port);
}

vv_exit_code vv_command_open(int argc, char **argv) {
  static const struct option OPTIONS[] = {
      {"no-browser", no_argument, NULL, 'n'}, {"ui", required_argument, NULL, 'u'},
      {"port", required_argument, NULL, 'p'}, {"timeout", required_argument, NULL, 't'},
      {"help", no_argument, NULL, 'h'},       {0},
  };
  request asked = {
      .ui = "https://ui.perfetto.dev", .port = UI_PORT, .timeout_ns = INT64_C(300000000000)};
  for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
    vv_exit_code code = take_option(&asked, option, argv);
    if (code) return code;
  }
  if (asked.help) {
    fputs(USAGE, stdout);
    return VV_EXIT_OK;
  }
  if (optind != argc - 1) return vv_cli_fail("open takes one trace; see 'vivace open --help'");

  vv_error error;
  vv_handover handover = {
      .path = argv[optind], .origin = origin_of(asked.ui), .port = (uint16_t)asked.port};
  bool started = vv_handover_start(&handover, &error);
  vv_exit_code code = started ? offer(&handover, &asked) : vv_cli_fail("%s", error.message);
  vv_handover_stop(&handover);
  return code;
}
