#include "sdk/background.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/system.h"
#include "sdk/process.h"

enum { STAT_THREAD_COUNT = 20, WATCH_PERIOD_MS = 50 };

typedef struct {
  void (*run)(void *argument);
  void *argument;
} background_job;

// Never more than there are.
static _Atomic uint32_t background_threads;

static void *run_job(void *allocated) {
  background_job job = *(background_job *)allocated;
  free(allocated);
  prctl(PR_SET_NAME, "vivace");
  atomic_fetch_add(&background_threads, 1);
  job.run(job.argument);
  atomic_fetch_sub(&background_threads, 1);
  return NULL;
}

bool vv_background_start(pthread_t *thread, void (*run)(void *argument), void *argument,
                         vv_error *error) {
  background_job *job = malloc(sizeof *job);
  if (!job) return vv_fail(error, "out of memory");
  *job = (background_job){run, argument};
  sigset_t all, before;
  pthread_attr_t attributes;
  sigfillset(&all);
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int cause = pthread_create(thread, &attributes, run_job, job);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  if (cause) free(job);
  return !cause || vv_fail(error, "cannot start a thread: %s", strerror(cause));
}

// The kernel still counts the main thread.
static bool is_app_gone(void) {
  uint32_t before = atomic_load(&background_threads);
  uint64_t threads = vv_process_stat(STAT_THREAD_COUNT);
  return threads == before + 1 && before == atomic_load(&background_threads);
}

static void exit_after_app(void *unused) {
  (void)unused;
  do {
    nanosleep(&(struct timespec){.tv_nsec = WATCH_PERIOD_MS * (long)VV_NS_PER_MS}, NULL);
  } while (!is_app_gone() && vv_process_stat(STAT_THREAD_COUNT));
  if (is_app_gone()) exit(0);
}

void vv_background_outlive_no_one(void) {
  pthread_t watcher;
  vv_error ignored;
  vv_background_start(&watcher, exit_after_app, NULL, &ignored);
}

void vv_background_after_fork(void) { background_threads = 0; }
