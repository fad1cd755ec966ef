// The program vivace-record.
#include "record/record.h"

#include <getopt.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/duration.h"
#include "base/unicode.h"
#include "cli/cli.h"
#include "cli/load_config.h"
#include "probes/ftrace/selection.h"
#include "record/plan.h"

static const char USAGE[] =
    "usage: vivace record -o TRACE [OPTION...] [EVENT...] [-- COMMAND...]\n"
    "\n"
    "Records apps' events and the kernel's scheduling on one timeline, until COMMAND and its\n"
    "children end, the time is up, or Ctrl-C. An EVENT is GROUP/NAME or an atrace category.\n"
    "\n"
    "  -o, --out TRACE       where to write; - is standard output\n"
    "  -p, --preset NAME     default, startup or jank\n"
    "  -c, --config FILE     a TraceConfig in its place, as text or binary; - is standard input\n"
    "      --txt             accepted, but not needed\n"
    "  -t, --time TIME       stop after 10s, say; with triggers, how long to wait for one\n"
    "  -b, --buffer SIZE     the size of each buffer, such as 64mb\n"
    "  -s, --size SIZE       stop when the file is this large\n"
    "      --own-service     host the service, as is usual with a COMMAND\n"
    "      --running-service use vivace daemon or Perfetto's traced, as is usual without one\n"
    "      --print-preset    print the preset, to start a config from\n"
    "  -q, --quiet           print only warnings and errors\n"
    "\n"
    "      --adb             record on a phone; COMMAND still runs here\n"
    "      --serial SERIAL   which phone\n"
    "  -a, --app PACKAGE     record this app's markers\n"
    "      --launch PACKAGE[/ACTIVITY]   and start it cold\n"
    "\n"
    "Exit status: 0 the trace is written; 1 it is, but COMMAND failed; 2 an error; 3 a trigger\n"
    "never fired or nothing was recorded, and there is no file.\n";

enum { TXT = 256, OWN_SERVICE, RUNNING_SERVICE, PRINT_PRESET, ADB, SERIAL, LAUNCH };

static const struct option OPTIONS[] = {
    {"out", required_argument, NULL, 'o'},
    {"output", required_argument, NULL, 'o'},
    {"preset", required_argument, NULL, 'p'},
    {"config", required_argument, NULL, 'c'},
    {"txt", no_argument, NULL, TXT},
    {"time", required_argument, NULL, 't'},
    {"buffer", required_argument, NULL, 'b'},
    {"size", required_argument, NULL, 's'},
    {"own-service", no_argument, NULL, OWN_SERVICE},
    {"running-service", no_argument, NULL, RUNNING_SERVICE},
    {"print-preset", no_argument, NULL, PRINT_PRESET},
    {"quiet", no_argument, NULL, 'q'},
    {"adb", no_argument, NULL, ADB},
    {"serial", required_argument, NULL, SERIAL},
    {"app", required_argument, NULL, 'a'},
    {"launch", required_argument, NULL, LAUNCH},
    {"help", no_argument, NULL, 'h'},
    {0},
};

typedef struct {
  int argc;
  char **argv;
  vv_record_options options;
  vv_plan_changes changes;
  const char *config_path, *preset;
  bool is_quiet, prints_preset, prints_help;
  vv_proto_writer given, changed;
  vv_buffer output_path, message;
  vv_exit_code code;
} invocation;

static bool parse_time(const char *text, uint32_t *ms, vv_error *error) {
  int64_t ns;
  if (!vv_parse_duration(vv_text_of(text), &ns, error)) return false;
  *ms = (uint32_t)(ns / 1000000);
  return (*ms && *ms == ns / 1000000) ||
         vv_fail(error, "'%s' is not between 1 ms and 49 days", text);
}

static bool parse_size(const char *text, uint64_t *bytes, vv_error *error) {
  static const char *const UNITS[] = {"k", "kb", "kib", "m", "mb", "mib", "g", "gb", "gib"};
  vv_text whole = vv_text_trim(vv_text_of(text)),
          number = {whole.data, strspn(whole.data, "0123456789.")};
  vv_text unit = vv_text_trim(vv_text_skip(whole, number.size));
  double value = 0;
  vv_text_to_real(number, &value);
  for (size_t i = 0; i < VV_LENGTH(UNITS); i++) {
    double size = value * (double)(1024ull << i / 3 * 10);
    if (unit.size != strlen(UNITS[i]) || strncasecmp(unit.data, UNITS[i], unit.size) != 0) continue;
    if (size < 1024 || size > 0x1p40) break;
    *bytes = (uint64_t)size;
    return true;
  }
  return vv_fail(error, "'%s' is not a size such as 64mb, from 1kb to 1024gb", text);
}

static bool choose_service(invocation *call, vv_service_choice choice, vv_error *error) {
  bool is_clear = call->options.service == VV_SERVICE_ANY || call->options.service == choice;
  call->options.service = choice;
  return is_clear || vv_fail(error, "choose one of --own-service, --running-service and --adb");
}

static bool take_option(invocation *call, int option, vv_error *error) {
  vv_record_options *options = &call->options;
  uint64_t size = 0;
  switch (option) {
    case 1:
      vv_vec_push(&call->changes.events, vv_text_of(optarg));
      return true;
    case 'o':
      options->output = optarg;
      return true;
    case 'p':
      call->preset = optarg;
      return true;
    case 'c':
      call->config_path = optarg;
      return true;
    case 't':
      return parse_time(optarg, &call->changes.duration_ms, error);
    case 'b':
      return parse_size(optarg, &size, error) && (call->changes.buffer_kb = (uint32_t)(size >> 10));
    case 's':
      return parse_size(optarg, &call->changes.max_file_size, error);
    case 'a':
      vv_vec_push(&call->changes.apps, vv_text_of(optarg));
      return true;
    case LAUNCH:
      options->launch = optarg;
      vv_vec_push(&call->changes.apps, (vv_text){optarg, strcspn(optarg, "/")});
      return choose_service(call, VV_SERVICE_PHONE, error);
    case SERIAL:
      options->serial = optarg;
      return choose_service(call, VV_SERVICE_PHONE, error);
    case ADB:
      return choose_service(call, VV_SERVICE_PHONE, error);
    case OWN_SERVICE:
      return choose_service(call, VV_SERVICE_OWN, error);
    case RUNNING_SERVICE:
      return choose_service(call, VV_SERVICE_RUNNING, error);
    default:
      call->is_quiet |= option == 'q';
      call->prints_help |= option == 'h';
      call->prints_preset |= option == PRINT_PRESET;
      return true;
  }
}

// A command without its -- would otherwise be taken for an event, and never run.
static bool check_event(const invocation *call, const char *word, vv_error *error) {
  const char *slash = strchr(word, '/');
  bool is_event =
      slash ? slash > word && !strchr(slash + 1, '/') && access(word, F_OK)
            : call->options.service == VV_SERVICE_PHONE || vv_is_atrace_category(vv_text_of(word));
  return (is_event && !strchr(word, '.')) ||
         vv_fail(error,
                 "'%s' is neither an atrace category nor GROUP/EVENT; put -- before a command",
                 word);
}

// A refused option is reported here, and leaves the error empty.
static bool parse_arguments(invocation *call, vv_error *error) {
  int option;
  while ((option = getopt_long(call->argc, call->argv, "-:o:p:c:t:b:s:a:qh", OPTIONS, NULL)) !=
         -1) {
    if (option == '?' || option == ':') break;
    if (!take_option(call, option, error)) return false;
  }
  VV_EACH (event, &call->changes.events) {
    if (!check_event(call, event->data, error)) return false;
  }
  if (option != -1) return !vv_cli_bad_option(option, call->argv);
  if (call->options.output && !vv_cli_check_output_apart(call->options.output, call->argv))
    return false;
  if (optind < call->argc) call->options.command = call->argv + optind;
  call->changes.for_phone = call->options.service == VV_SERVICE_PHONE;
  return !(call->preset && call->config_path) ||
         vv_fail(error, "choose one of --preset and --config");
}

static bool find_preset(const invocation *call, vv_text *text, vv_error *error) {
  *text = vv_preset(call->preset ?: "default", call->changes.for_phone);
  return text->data ||
         vv_fail(error, "there is no preset '%s'; there are default, startup and jank",
                 call->preset);
}

// What our service makes of it is checked once it is known whose service it is.
static bool prepare_config(invocation *call, vv_error *error) {
  vv_text preset;
  call->options.is_preset = !call->config_path;
  if (call->config_path
          ? !vv_cli_load_config(call->config_path, VV_CONFIG_FOR_PERFETTO, &call->given)
          : !find_preset(call, &preset, error) ||
                !vv_cli_parse_config(preset, "the preset", VV_CONFIG_FOR_PERFETTO, &call->given)) {
    return false;
  }
  vv_text given = vv_proto_written(&call->given);
  vv_buffer_append(&call->output_path, vv_proto_find(given, VV_CONFIG_OUTPUT_PATH).bytes);
  if (!call->options.output && call->output_path.count && !call->changes.for_phone) {
    call->options.output = vv_buffer_string(&call->output_path);
  }
  vv_plan_change(given, &call->changes, &call->changed);
  call->options.config = vv_proto_written(&call->changed);
  if (!vv_proto_find(call->options.config, VV_CONFIG_DATA_SOURCES).number) {
    return vv_fail(error, "%s has no data source, so it would record nothing", call->config_path);
  }
  return call->options.output ||
         vv_fail(error, "record needs -o TRACE; see 'vivace record --help'");
}

static void print_line(const char *line) { fprintf(stderr, "%s\n", line); }
static void print_warning(const char *line) { vv_cli_warn("%s", line); }

static void print_progress(const char *line) {
  static bool is_shown;
  if (line || is_shown) fprintf(stderr, "\r%s\033[K\r", line ?: "");
  is_shown = line;
}

static bool run(void *context, vv_error *error) {
  static const vv_exit_code CODES[] = {[VV_RECORD_WRITTEN] = VV_EXIT_OK,
                                       [VV_RECORD_COMMAND_FAILED] = VV_EXIT_FINDING,
                                       [VV_RECORD_FAILED] = VV_EXIT_USAGE,
                                       [VV_RECORD_EMPTY] = VV_EXIT_NO_EVIDENCE};
  invocation *call = context;
  if (!parse_arguments(call, error)) return false;
  if (call->prints_help || call->prints_preset) {
    vv_text text = vv_text_of(USAGE);
    if (!call->prints_help && !find_preset(call, &text, error)) return false;
    fwrite(text.data, 1, text.size, stdout);
    call->code = VV_EXIT_OK;
    return true;
  }
  if (!prepare_config(call, error)) return false;
  // A line that keeps changing would garble what a command prints there.
  bool shares_terminal = call->options.command && isatty(STDOUT_FILENO);
  bool shows_progress = !call->is_quiet && isatty(STDERR_FILENO);
  if (shows_progress && shares_terminal) {
    fprintf(stderr, "Recording %s (Ctrl-C stops)\n", call->options.command[0]);
    shows_progress = false;
  }
  call->options.voice = (vv_record_voice){shows_progress ? print_progress : NULL,
                                          call->is_quiet ? NULL : print_line, print_warning};
  call->code = CODES[vv_record(&call->options, error)];
  return call->code == VV_EXIT_OK;
}

int main(int argc, char **argv) {
  invocation call = {.argc = argc, .argv = argv, .code = VV_EXIT_USAGE};
  vv_error error = {0};
  argv[0] = "record";
  if (!vv_guard(run, &call, &error) && *error.message) {
    vv_append_printable(&call.message, vv_text_of(error.message));
    vv_cli_fail("%s", vv_buffer_string(&call.message));
  }
  vv_vec_free(&call.changes.events);
  vv_vec_free(&call.changes.apps);
  vv_vec_free(&call.output_path);
  vv_vec_free(&call.message);
  vv_proto_free(&call.given);
  vv_proto_free(&call.changed);
  return call.code;
}
