#include <stdatomic.h>

#include "scenario.h"

VV_CATEGORY(other, "other");

#define EVENTS "data_sources { config { name: 'track_event' } }"

static const char *const OUTCOMES[] = {"undeclared", "sampled out", "over quota", "sent",
                                       "accepted"};

// Each argument is a step: a count of slices, "sleep:MS", "trigger:NAME", "wait:MS" for the session
// to end, "await:PATH" for a file to have content, "snapshot:PATH" or "chdir:PATH".
SCENARIO(steps) {
  vv_session *session = start_session(arguments[0], arguments[1]);
  long emitted = 0;
  vv_error error;
  for (char **step = arguments + 2; *step; step++) {
    const char *value = strchr(*step, ':') ? strchr(*step, ':') + 1 : NULL;
    if (!value) emit_slices(emitted, number(*step));
    if (!value) emitted += number(*step);
    if (!value) continue;
    if (!strncmp(*step, "sleep", 5)) usleep(1000 * number(value));
    if (!strncmp(*step, "trigger", 7)) puts(OUTCOMES[vv_trigger(value)]);
    if (!strncmp(*step, "wait", 4))
      puts(vv_session_wait(session, number(value)) ? "ended" : "running");
    if (!strncmp(*step, "snapshot", 8)) CHECK(vv_session_snapshot(session, value, &error));
    if (!strncmp(*step, "chdir", 5)) CHECK(!chdir(value));
    for (FILE *file; !strncmp(*step, "await", 5); usleep(1000)) {
      int first = (file = fopen(value, "r")) ? fgetc(file) : EOF;
      if (file) fclose(file);
      if (first != EOF) break;
    }
  }
  if (!vv_session_stop(session, &error)) puts(error.message);
}

SCENARIO(slices) {
  vv_init(NULL);
  emit_slices(0, number(arguments[0]));
}

SCENARIO(overlapping_sessions) {
  vv_session *all = start_session("all.pftrace", NULL);
  emit_slices(0, 10);
  VV_BEGIN(app, "begun before");
  vv_session *some = start_session("some.pftrace", arguments[0]);
  VV_END(app);
  emit_slices(10, 1000);
  VV_INSTANT(other, "literal", VV_DYNAMIC_NAME("secret name"), VV_STR("user", "secret value"));
  VV_INSTANT(other, "literal", VV_DYNAMIC_NAME("secret name"), VV_STR("user", "secret value"));
  stop_session(all);
  emit_slices(1010, 10);
  stop_session(some);
  CHECK(!VV_ENABLED(app));
}

static atomic_bool finished;

static void *emit_until_finished(void *unused) {
  for (long i = 0; !finished; i += 100) {
    emit_slices(i, 100);
    VV_COUNTER(app, "count", NULL, i);
    if (i % 1000 == 0) usleep(50);
  }
  return unused;
}

// Sessions come and go under threads that are in the middle of events.
SCENARIO(churn) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) threads[i] = start_thread(emit_until_finished, NULL);
  for (int round = 0; round < 40; round++) {
    vv_session *ring = start_session("ring.pftrace", "buffers { size_kb: 256 }" EVENTS);
    vv_session *stream = round % 4 == 3 ? start_session("stream.pftrace", NULL) : NULL;
    emit_slices(0, 100);
    usleep(2000);
    if (round % 4 == 3) CHECK(vv_session_snapshot(ring, "snapshot.pftrace", NULL));
    stop_session(ring);
    if (stream) stop_session(stream);
  }
  finished = true;
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void *emit_plain(void *count) {
  for (long i = 0; i < *(long *)count; i++) {
    VV_SCOPE(app, "plain");
  }
  return NULL;
}

SCENARIO(burst) {
  vv_init(NULL);
  pthread_t threads[8];
  long each = number(arguments[0]) / 8;
  for (int i = 0; i < 8; i++) threads[i] = start_thread(emit_plain, &each);
  for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
}

static pthread_barrier_t turn;

static void *emit_rarely(void *name) {
  vv_set_thread_name(name);
  for (int round = 0; round < 40; round++) {
    pthread_barrier_wait(&turn);
    VV_SCOPE(app, "quiet", VV_INT("round", round));
    pthread_barrier_wait(&turn);
  }
  return NULL;
}

static void *emit_once_and_idle(void *unused) {
  VV_INSTANT(app, "idle");
  pthread_barrier_wait(&turn);
  pause();
  return unused;
}

// A busy thread wraps the ring, beside idle threads and one that has an event now and then.
SCENARIO(wrap) {
  vv_init(NULL);
  vv_set_thread_name("busy");
  pthread_barrier_init(&turn, NULL, 2);
  for (long idle = number(arguments[1]); idle; idle--) {
    pthread_detach(start_thread(emit_once_and_idle, NULL));
    pthread_barrier_wait(&turn);
  }
  pthread_t quiet = start_thread(emit_rarely, "quiet");
  long each = number(arguments[0]) / 40;
  for (int round = 0; round < 40; round++) {
    emit_plain(&each);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
  }
  pthread_join(quiet, NULL);
}

static atomic_int flushes;

static void count_flush(vv_source *source) {
  (void)source;
  flushes++;
}

// The session's thread reads a full buffer out between one flush and the next.
static void await_drain(const vv_source *counter) {
  for (flushes = 0; vv_source_enabled(counter) && flushes < 2;) usleep(1000);
}

// Slices end and begin while the buffer is full, and writing resumes once it has been drained. The
// output is a pipe, so the test decides when that is.
SCENARIO(overrun) {
  static vv_source counter = {.name = "test.flushes", .on_flush = count_flush};
  vv_source_register(&counter);
  vv_init(NULL);
  VV_BEGIN(app, "outermost");
  VV_BEGIN(app, "ends in the gap");
  emit_slices(0, 100000);
  uint64_t before = vv_now();
  VV_END(app);
  VV_BEGIN(app, "begins in the gap");
  printf("%llu\n%llu\n", (unsigned long long)before, (unsigned long long)vv_now());
  CHECK(getchar() == EOF);
  await_drain(&counter);
  emit_slices(100000, 10);
  VV_END(app);
  VV_INSTANT(app, "last");
  VV_END(app);
}

SCENARIO(refusal) {
  vv_error error;
  vv_session_options options = {.output = arguments[0], .config = arguments[1]};
  CHECK(!vv_session_start(&options, &error) && !VV_ENABLED(app));
  puts(error.message);
}
