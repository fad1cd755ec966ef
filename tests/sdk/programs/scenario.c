#include "scenario.h"

static struct {
  const char *name;
  void (*run)(char **arguments);
} scenarios[100];
static size_t scenario_count;

void scenario_register(const char *name, void (*run)(char **arguments)) {
  scenarios[scenario_count].name = name;
  scenarios[scenario_count++].run = run;
}

void emit_slices(long first, long count) {
  for (long i = first; i < first + count; i++) {
    VV_SCOPE(app, "work", VV_INT("i", i));
  }
}

vv_session *start_session(const char *output, const char *config) {
  vv_error error;
  vv_session *session =
      vv_session_start(&(vv_session_options){.output = output, .config = config}, &error);
  if (!session) fprintf(stderr, "%s\n", error.message);
  CHECK(session);
  return session;
}

void stop_session(vv_session *session) {
  vv_error error;
  bool written = vv_session_stop(session, &error);
  if (!written) fprintf(stderr, "%s\n", error.message);
  CHECK(written);
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (size_t i = 0; argc > 1 && i < scenario_count; i++) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    scenarios[i].run(argv + 2);
    return 0;
  }
  return 2;
}
