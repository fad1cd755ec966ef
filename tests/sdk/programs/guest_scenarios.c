#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "scenario.h"

static atomic_bool finished;

// SLICES, then how to die: a signal's number, or 0 for _exit.
SCENARIO(die) {
  vv_init(NULL);
  VV_BEGIN(app, "open");
  emit_slices(0, number(arguments[0]));
  int fatal = (int)number(arguments[1]);
  if (!fatal) _exit(0);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(fatal, SIG_DFL);
  raise(fatal);
}

// Tells how far it has got, until it is killed.
SCENARIO(run_forever) {
  vv_init(NULL);
  for (long i = 0;; i += 2000) {
    emit_slices(i, 2000);
    printf("%ld\n", i + 2000);
    usleep(500);
  }
}

static void *emit_until_finished(void *count) {
  for (; !finished; usleep(100)) emit_slices((*(long *)count)++, 1);
  return NULL;
}

static void run_child(int index) {
  if (index % 3 == 2) _exit(0);
  for (int i = 0; i < 100; i++) {
    VV_SCOPE(app, "child");
  }
  VV_END(app);
  if (index % 3 == 1) _exit(0);
  exit(0);
}

// A third of the children exit, a third call _exit, and a third never trace.
SCENARIO(forks) {
  vv_init(NULL);
  long count = 0;
  pthread_t thread = start_thread(emit_until_finished, &count);
  VV_BEGIN(app, "parent");
  for (int i = 0; i < number(arguments[0]); i++) {
    pid_t child = fork();
    if (!child) run_child(i);
    int status;
    CHECK(waitpid(child, &status, 0) == child && !status);
    if (i % 3 != 2) printf("%d\n", (int)child);
  }
  VV_END(app);
  finished = true;
  pthread_join(thread, NULL);
  printf("%ld\n", count);
}

static void *emit_pair(void *index) {
  emit_slices((long)index, 1);
  return NULL;
}

SCENARIO(short_lived_threads) {
  vv_init(NULL);
  for (long i = 0; i < number(arguments[0]); i++) {
    pthread_join(start_thread(emit_pair, (void *)i), NULL);
  }
}

static void *outlive_main(void *unused) {
  usleep(20000);
  emit_slices(0, 1);
  return unused;
}

SCENARIO(main_thread_exits) {
  vv_init(NULL);
  pthread_detach(start_thread(outlive_main, NULL));
  pthread_exit(NULL);
}

static atomic_long handled;

static void on_alarm(int number) {
  (void)number;
  VV_SCOPE(app, "handler", VV_INT("n", handled++));
}

SCENARIO(signals) {
  vv_init(NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  long emitted = 0;
  for (; handled < 100; emitted++) {
    errno = EDOM;
    emit_slices(emitted, 1);
    CHECK(errno == EDOM);
  }
  signal(SIGALRM, SIG_IGN);
  printf("%ld\n%ld\n", emitted, (long)handled);
}

SCENARIO(keeps_errno) {
  errno = EDOM;
  vv_error error;
  CHECK(!vv_init(&(vv_options){.error = &error}) && errno == EDOM);
  CHECK(!vv_session_start(&(vv_session_options){.output = "/no/such/file"}, NULL) && errno == EDOM);
  vv_session *session = start_session("out.pftrace", NULL);
  emit_slices(0, 50000);
  CHECK(vv_trigger("none") == VV_TRIGGER_UNDECLARED && errno == EDOM);
  stop_session(session);
  CHECK(errno == EDOM);
}

// As a daemon does. Its own file then gets the number that the buffer file had.
SCENARIO(closes_descriptors) {
  vv_init(NULL);
  emit_slices(0, 10);
  usleep(100000);
  for (int fd = 3; fd < 64; fd++) close(fd);
  for (int i = 0; i < 8; i++) CHECK(open("own.txt", O_RDWR | O_CREAT, 0600) >= 0);
  emit_slices(10, 200000);
}

static void say_cleaned_up(void) { puts("cleaned up"); }

static void say_stopped(vv_source *source) { puts(source->name); }

SCENARIO(exits_with_callback) {
  static vv_source source = {.name = "stopped", .on_stop = say_stopped};
  atexit(say_cleaned_up);
  vv_source_register(&source);
  vv_init(NULL);
}

SCENARIO(with_file_size_limit) {
  rlim_t limit = (rlim_t)number(arguments[0]);
  CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit}));
  vv_init(NULL);
  emit_slices(0, 10000);
}

// Each event carries the system's time from just before it; the next one's bounds it from above.
static void emit_timed(long count) {
  for (long i = 0; i < count; i++) {
    VV_INSTANT(app, "timed", VV_UINT("before", boot_time()));
    if (i % 1000 == 999) usleep(i / 1000 % 8 * 200);
  }
}

static pthread_mutex_t baton = PTHREAD_MUTEX_INITIALIZER;

static void *emit_in_turns(void *unused) {
  static long order;
  for (int i = 0; i < 20000; i++) {
    pthread_mutex_lock(&baton);
    VV_INSTANT(app, "turn", VV_INT("order", order++));
    pthread_mutex_unlock(&baton);
  }
  return unused;
}

SCENARIO(clock) {
  vv_init(NULL);
  emit_timed(40000);
  pthread_t other = start_thread(emit_in_turns, NULL);
  emit_in_turns(NULL);
  pthread_join(other, NULL);
}
