#include <getopt.h>

#include "base/text.h"
#include "cli/classic.h"

enum { DEFAULT_PORT = 9001 };

const char VV_CLASSIC_USAGE[] =
    "usage: vivace [classic] [FLAGS] TRACE\n"
    "       vivace [classic] -D [FLAGS] [TRACE]\n"
    "\n"
    "Stands in for Perfetto's trace_processor_shell, so the word 'classic' can be left out. A\n"
    "trace alone opens the SQL shell.\n"
    "\n"
    "  -q, --query-file FILE      run the SQL in FILE, or '-' for standard input, and print CSV\n"
    "  -Q, --query-string SQL     run SQL, and print CSV\n"
    "  -e, --export FILE          then copy the tables into an SQLite database\n"
    "      --no-ftrace-raw        leave ftrace_event out of that\n"
    "  -i, --interactive          then open the shell\n"
    "  -p, --perf-file FILE       write the nanoseconds that loading and querying took\n"
    "  -D, --httpd                serve Perfetto's Python client on 127.0.0.1\n"
    "      --http-port PORT       the port (9001), or 0 for any\n"
    "      --http-additional-cors-origins LIST\n"
    "                             let in pages from these origins, with commas between "
    "them\n" VV_SQL_OPTIONS_HELP
    "\n"
    "These change nothing: --full-sort, --dev, --extra-checks, --wide, and --http-ip-address\n"
    "with localhost or 127.0.0.1.\n";

enum {
  PORT = 256,
  ADDRESS,
  ORIGINS,
  NO_FTRACE,
  IGNORED,
  // Those that are refused.
  METRICS,
  SUMMARY,
  METATRACE,
  OTHER,
};

static const struct option OPTIONS[] = {
    {"query-file", required_argument, NULL, 'q'},
    {"query-string", required_argument, NULL, 'Q'},
    {"export", required_argument, NULL, 'e'},
    {"interactive", no_argument, NULL, 'i'},
    {"perf-file", required_argument, NULL, 'p'},
    {"httpd", no_argument, NULL, 'D'},
    {"help", no_argument, NULL, 'h'},
    {"help-classic", no_argument, NULL, 'h'},
    {"http-port", required_argument, NULL, PORT},
    {"http-ip-address", required_argument, NULL, ADDRESS},
    {"http-additional-cors-origins", required_argument, NULL, ORIGINS},
    VV_SQL_OPTIONS,
    {"no-ftrace-raw", no_argument, NULL, NO_FTRACE},
    {"full-sort", no_argument, NULL, IGNORED},
    {"dev", no_argument, NULL, IGNORED},
    {"extra-checks", no_argument, NULL, IGNORED},
    {"wide", no_argument, NULL, IGNORED},
    {"run-metrics", optional_argument, NULL, METRICS},
    {"pre-metrics", optional_argument, NULL, METRICS},
    {"metrics-output", optional_argument, NULL, METRICS},
    {"metric-extension", optional_argument, NULL, METRICS},
    {"summary", optional_argument, NULL, SUMMARY},
    {"summary-metrics-v2", optional_argument, NULL, SUMMARY},
    {"summary-metadata-query", optional_argument, NULL, SUMMARY},
    {"summary-spec", optional_argument, NULL, SUMMARY},
    {"summary-format", optional_argument, NULL, SUMMARY},
    {"structured-query-spec", optional_argument, NULL, SUMMARY},
    {"structured-query-id", optional_argument, NULL, SUMMARY},
    {"metatrace", optional_argument, NULL, METATRACE},
    {"metatrace-buffer-capacity", optional_argument, NULL, METATRACE},
    {"metatrace-categories", optional_argument, NULL, METATRACE},
    {"stdiod", optional_argument, NULL, OTHER},
    {"dev-flag", optional_argument, NULL, OTHER},
    {"analyze-trace-proto-content", optional_argument, NULL, OTHER},
    {"crop-track-events", optional_argument, NULL, OTHER},
    {"register-files-dir", optional_argument, NULL, OTHER},
    {"override-stdlib", optional_argument, NULL, OTHER},
    {"override-sql-package", optional_argument, NULL, OTHER},
    {0},
};

static bool refuse(const char *flag, const char *reason) {
  return !vv_cli_fail("%s is not supported: %s", flag, reason);
}

static bool take_port(vv_classic_flags *flags) {
  int64_t port;
  if (!vv_text_to_int(vv_text_of(optarg), &port) || port != (uint16_t)port) {
    return !vv_cli_fail("--http-port: '%s' is not from 0 to 65535", optarg);
  }
  flags->port = (uint16_t)port;
  return true;
}

static bool check_address(void) {
  if (!strcmp(optarg, "localhost") || !strcmp(optarg, "127.0.0.1")) return true;
  return !vv_cli_fail(
      "--http-ip-address: the server asks for no password, so it listens only on 127.0.0.1; "
      "reach it from elsewhere with 'ssh -L'");
}

static bool take_flag(vv_classic_flags *flags, int option, char **argv) {
  if (vv_take_sql_option(&flags->sql, option)) return true;
  // clang-format off
  switch (option) {
    case 'q': flags->query_file = optarg; return true;
    case 'Q': flags->query = optarg; return true;
    case 'e': flags->database = optarg; return true;
    case 'i': flags->is_interactive = true; return true;
    case 'p': flags->perf_file = optarg; return true;
    case 'D': flags->serves = true; return true;
    case 'h': flags->wants_help = true; return true;
    case PORT: return take_port(flags);
    case ADDRESS: return check_address();
    case ORIGINS: flags->origins = optarg; return true;
    case NO_FTRACE: flags->omits_ftrace = true; return true;
    case 'W': case IGNORED: return true;
    case METRICS: return refuse(argv[optind - 1], "there are no v1 metrics; see 'vivace analyze'");
    case SUMMARY: return refuse(argv[optind - 1], "there are no trace summaries; use -q");
    case 'm': case METATRACE: return refuse(argv[optind - 1], "Vivace does not trace itself");
    case OTHER: return refuse(argv[optind - 1], "see 'vivace classic --help'");
    default: return !vv_cli_bad_option(option, argv);
  }
  // clang-format on
}

static const char *find_conflict(const vv_classic_flags *flags) {
  bool has_query = flags->query_file || flags->query;
  bool opens_shell = flags->is_interactive || !(has_query || flags->database || flags->serves);
  bool reads_query = flags->query_file && !strcmp(flags->query_file, "-");
  bool reads_trace = flags->trace && !strcmp(flags->trace, "-");
  if (!flags->trace && !flags->serves) return "a trace is needed";
  if (flags->query_file && flags->query) return "give -q or -Q, not both";
  if (flags->perf_file && !has_query) return "-p needs -q or -Q";
  if (flags->serves && (has_query || flags->database || opens_shell)) {
    return "-D cannot go with -q, -Q, -e or -i";
  }
  return opens_shell + reads_query + reads_trace > 1
             ? "only one of the trace, the SQL and the shell can use standard input"
             : NULL;
}

bool vv_classic_read_flags(int argc, char **argv, vv_classic_flags *flags) {
  *flags = (vv_classic_flags){.port = DEFAULT_PORT};
  for (int option; (option = getopt_long(argc, argv, ":q:Q:e:ip:DWhm::", OPTIONS, NULL)) != -1;) {
    if (!take_flag(flags, option, argv)) return false;
  }
  if (flags->wants_help) return true;
  flags->trace = argv[optind];
  const char *conflict = argc - optind > 1
                             ? "flags go with one trace, or after the name of a command"
                             : find_conflict(flags);
  return !conflict || !vv_cli_fail("%s; see 'vivace classic --help'", conflict);
}
