#include <getopt.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/parallel.h"
#include "cli/server/commands.h"

static const char USAGE[] =
    "usage: vivace server run --data DIR [--listen HOST:PORT] [OPTION...]\n"
    "       vivace server work --data DIR [OPTION...]\n"
    "       vivace server token create --data DIR --scope SCOPE [--app NAME] [--note TEXT]\n"
    "       vivace server token list --data DIR [--app NAME] [--format json]\n"
    "       vivace server token revoke --data DIR ID\n"
    "       vivace server key list|add|rotate --data DIR\n"
    "       vivace server key drop --data DIR PUBLIC_KEY\n"
    "       vivace server move --data DIR --database URL --s3 URL\n"
    "\n"
    "  run    receive packages, judge them, and serve the dashboard and the API\n"
    "  work   only judge, beside servers on the same database\n"
    "  token  make a token and print it, list them, or revoke one\n"
    "  key    list the keys, add one, seal all packages to the last, or drop an old one\n"
    "  move   copy a stopped server's SQLite and folder to PostgreSQL and S3\n"
    "\n"
    "      --data DIR             the key, the database and the packages; made if missing\n"
    "      --database URL         a postgresql:// database, in place of SQLite\n"
    "      --s3 URL               a bucket for the packages, with AWS_ACCESS_KEY_ID and so on\n"
    "      --key-file FILE        the keys that packages are sealed to (DIR/secret.key)\n"
    "      --listen HOST:PORT     (127.0.0.1:8750); beyond loopback it needs TLS or a proxy\n"
    "      --tls-cert FILE        the certificate and its chain, in PEM\n"
    "      --tls-key FILE         its key\n"
    "      --behind-proxy URL     a proxy that users reach at URL does the TLS\n"
    "      --perfetto-ui URL      where the dashboard opens traces (https://ui.perfetto.dev)\n"
    "      --workers N            packages judged at once (two for each core)\n"
    "      --trace-days N         keep traces this long (30); the database remembers all four\n"
    "      --log-days N           log excerpts (7)\n"
    "      --aggregate-days N     the index and its aggregates (400)\n"
    "      --audit-days N         the audit (400)\n"
    "      --sweep-seconds N      how often to delete what has expired (300)\n"
    "      --max-package-mb N     the largest upload (32)\n"
    "      --max-unpacked-mb N    the most that one may unpack to (128)\n"
    "      --min-free-mb N        refuse uploads that would leave less of the disk (256)\n"
    "      --upload-rate N        uploads a second for each token (500)\n"
    "      --address-rate N       uploads a second from each address (100)\n"
    "      --device-quota N       packages a day from each device (1000)\n"
    "      --read-rate N          other calls a second for each token (100)\n"
    "      --judge-seconds N      CPU time for one analysis (20)\n"
    "      --judge-mb N           memory for one analysis (1024)\n"
    "      --lease-seconds N      when another worker may take over a job (90)\n"
    "      --scope SCOPE          upload, read or admin\n"
    "      --app NAME             the package_name that a token is for (all apps)\n"
    "      --note TEXT            whose it is\n"
    "      --format FORMAT        text or json\n";

enum { MB = 1 << 20, SECOND = 1000, DAY = 24 * 3600 * SECOND };

// A worker spends part of each job waiting for the store and the database.
enum { WORKERS_PER_CORE = 2 };

static const vv_server_settings DEFAULTS = {
    .listen = "127.0.0.1:8750",
    .sweep_ms = 300 * SECOND,
    .max_package_bytes = 32 * MB,
    .max_unpacked_bytes = 128 * MB,
    .min_free_bytes = 256 * MB,
    .uploads_per_second = 500,
    .address_uploads_per_second = 100,
    .device_packages_per_day = 1000,
    .reads_per_second = 100,
    .judge_ms = 20 * SECOND,
    .judge_bytes = 1024 * MB,
    .lease_ms = 90 * SECOND,
};

// Which commands take an option.
enum { RUN = 1, WORK = 2, CREATE = 4, LIST = 8, REVOKE = 16, STORE = 32 };
enum { SERVICE = RUN | WORK, ALL = SERVICE | CREATE | LIST | REVOKE | STORE };

typedef struct {
  const char *name;
  size_t offset;
  unsigned commands;
  int64_t unit, least, most;  // of a number, which is kept times its unit; a text has none
} option;

#define AT(member) .offset = offsetof(vv_server_arguments, member)

static const option OPTIONS[] = {
    {"data", AT(settings.data), ALL},
    {"database", AT(settings.database), ALL},
    {"s3", AT(settings.s3), SERVICE | STORE},
    {"key-file", AT(settings.key_file), SERVICE | STORE},
    {"listen", AT(settings.listen), RUN},
    {"tls-cert", AT(settings.tls_certificate), RUN},
    {"tls-key", AT(settings.tls_key), RUN},
    {"behind-proxy", AT(settings.proxy_url), RUN},
    {"perfetto-ui", AT(settings.perfetto_ui), RUN},
    {"workers", AT(settings.workers), SERVICE, 1, 0, 1024},
    {"trace-days", AT(settings.ttl_ms[VV_TTL_TRACE]), SERVICE, DAY, 1, 36500},
    {"log-days", AT(settings.ttl_ms[VV_TTL_LOG]), SERVICE, DAY, 1, 36500},
    {"aggregate-days", AT(settings.ttl_ms[VV_TTL_AGGREGATE]), SERVICE, DAY, 1, 36500},
    {"audit-days", AT(settings.ttl_ms[VV_TTL_AUDIT]), SERVICE, DAY, 1, 36500},
    {"sweep-seconds", AT(settings.sweep_ms), SERVICE, SECOND, 1, 86400},
    {"max-package-mb", AT(settings.max_package_bytes), RUN, MB, 1, 1024},
    {"max-unpacked-mb", AT(settings.max_unpacked_bytes), RUN, MB, 1, 4096},
    {"min-free-mb", AT(settings.min_free_bytes), RUN, MB, 0, 1 << 30},
    {"upload-rate", AT(settings.uploads_per_second), RUN, 1, 1, 1000000},
    {"address-rate", AT(settings.address_uploads_per_second), RUN, 1, 1, 1000000},
    {"device-quota", AT(settings.device_packages_per_day), RUN, 1, 1, 1000000},
    {"read-rate", AT(settings.reads_per_second), RUN, 1, 1, 1000000},
    {"judge-seconds", AT(settings.judge_ms), SERVICE, SECOND, 1, 3600},
    {"judge-mb", AT(settings.judge_bytes), SERVICE, MB, 1, 1 << 20},
    {"lease-seconds", AT(settings.lease_ms), SERVICE, SECOND, 1, 86400},
    {"scope", AT(scope), CREATE},
    {"app", AT(app), CREATE | LIST},
    {"note", AT(note), CREATE},
    {"format", AT(format), LIST},
};

// getopt_long returns this plus an option's index.
enum { FIRST_OPTION = 256 };

typedef struct {
  const char *word, *second_word;
  unsigned bit;
  bool (*run)(const vv_server_arguments *arguments, vv_error *error);
  const char *operand;  // what it is, if it takes one
} command;

static const command COMMANDS[] = {
    {"run", NULL, RUN, .run = vv_server_run},
    {"work", NULL, WORK, .run = vv_server_work},
    {"token", "create", CREATE, .run = vv_server_create_token},
    {"token", "list", LIST, .run = vv_server_list_tokens},
    {"token", "revoke", REVOKE, .run = vv_server_revoke_token, .operand = "one ID"},
    {"key", "list", STORE, .run = vv_server_list_keys},
    {"key", "add", STORE, .run = vv_server_add_key},
    {"key", "rotate", STORE, .run = vv_server_rotate_key},
    {"key", "drop", STORE, .run = vv_server_drop_key, .operand = "one public key"},
    {"move", NULL, STORE, .run = vv_server_move_data},
};

typedef struct {
  int argc;
  char **argv;
  vv_server_arguments arguments;
  bool is_given[VV_LENGTH(OPTIONS)];
  vv_exit_code code;
} invocation;

static bool take_option(invocation *call, const option *known, vv_error *error) {
  void *place = (char *)&call->arguments + known->offset;
  call->is_given[known - OPTIONS] = true;
  if (!known->unit) {
    *(const char **)place = optarg;
    return *optarg || vv_fail(error, "--%s is empty", known->name);
  }
  double value;
  if (!vv_text_to_real(vv_text_of(optarg), &value) || !(value <= (double)known->most) ||
      value * (double)known->unit < (double)known->least) {
    return vv_fail(error, "--%s must be a number %s 0, up to %d", known->name,
                   known->least ? "above" : "from", (int)known->most);
  }
  *(int64_t *)place = (int64_t)(value * (double)known->unit);
  return true;
}

static bool check_url(const char *url, const char *name, vv_error *error) {
  vv_text rest = vv_text_of(url ?: "https://unset");
  return ((vv_text_consume(&rest, "https://") || vv_text_consume(&rest, "http://")) && rest.size &&
          !strpbrk(rest.data, " ;'\"@?#")) ||
         vv_fail(error, "--%s must be an http:// or https:// URL", name);
}

// Browsers name a page's origin with no final slash and no default port.
static bool make_origin(char *url, vv_error *error) {
  vv_text text = vv_text_of(url);
  if (vv_text_ends(text, "/")) url[--text.size] = '\0';
  const char *port = vv_text_starts(text, "https:") ? ":443" : ":80";
  if (vv_text_ends(text, port)) url[text.size - strlen(port)] = '\0';
  return !strchr(url + strlen("https://"), '/') || vv_fail(error, "--behind-proxy takes no path");
}

static bool check_settings(const vv_server_settings *settings, vv_error *error) {
  if (!settings->data) return vv_fail(error, "server needs --data DIR; see 'vivace server --help'");
  if (!settings->tls_certificate != !settings->tls_key)
    return vv_fail(error, "--tls-cert and --tls-key go together");
  if (settings->database && !vv_db_is_url(settings->database)) {
    return vv_fail(error, "--database must be a postgresql:// URL");
  }
  return check_url(settings->s3, "s3", error) &&
         check_url(settings->perfetto_ui, "perfetto-ui", error) &&
         check_url(settings->proxy_url, "behind-proxy", error) &&
         (!settings->proxy_url || make_origin((char *)settings->proxy_url, error));
}

static bool run_command(invocation *call, const command *chosen, vv_error *error) {
  const char *name = chosen->second_word ?: chosen->word;
  for (size_t i = 0; i < VV_LENGTH(OPTIONS); i++) {
    if (call->is_given[i] && !(OPTIONS[i].commands & chosen->bit)) {
      return vv_fail(error, "%s takes no --%s", name, OPTIONS[i].name);
    }
  }
  int first_operand = optind + (chosen->second_word ? 2 : 1);
  if (call->argc - first_operand != (chosen->operand ? 1 : 0)) {
    return vv_fail(error, "%s takes %s; see 'vivace server --help'", name,
                   chosen->operand ?: "only options");
  }
  call->arguments.operand = call->argv[first_operand];
  if (sodium_init() < 0) return vv_fail(error, "libsodium cannot start");
  return check_settings(&call->arguments.settings, error) && chosen->run(&call->arguments, error);
}

static bool is_named(const command *candidate, char *const *words) {
  return words[0] && !strcmp(words[0], candidate->word) &&
         (!candidate->second_word || (words[1] && !strcmp(words[1], candidate->second_word)));
}

static bool dispatch(void *context, vv_error *error) {
  invocation *call = context;
  struct option options[VV_LENGTH(OPTIONS) + 2] = {{"help", no_argument, NULL, 'h'}};
  for (size_t i = 0; i < VV_LENGTH(OPTIONS); i++) {
    options[i + 1] =
        (struct option){OPTIONS[i].name, required_argument, NULL, FIRST_OPTION + (int)i};
  }
  for (int found; (found = getopt_long(call->argc, call->argv, ":h", options, NULL)) != -1;) {
    if (found == 'h') return fputs(USAGE, stdout), true;
    if (found < FIRST_OPTION) return call->code = vv_cli_bad_option(found, call->argv), true;
    if (!take_option(call, &OPTIONS[found - FIRST_OPTION], error)) return false;
  }
  for (size_t i = 0; i < VV_LENGTH(COMMANDS); i++) {
    if (is_named(&COMMANDS[i], call->argv + optind)) return run_command(call, &COMMANDS[i], error);
  }
  return vv_fail(error, "server has no such command; see 'vivace server --help'");
}

int main(int argc, char **argv) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  umask(S_IRWXG | S_IRWXO);
  argv[0] = "server";
  invocation call = {argc, argv, .arguments = {.settings = DEFAULTS}};
  call.arguments.settings.workers = WORKERS_PER_CORE * vv_worker_count();
  vv_error error;
  if (!vv_guard(dispatch, &call, &error)) call.code = vv_cli_fail("%s", error.message);
  return call.code;
}
