// The app that the recorder's tests record. Its argument says what it does.
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <vivace.h>

VV_CATEGORY(player, "player");

static long long microseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

// By CPU time, so that a busy machine does not change the answer.
static void spin(int ms) {
  long long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + ms * 1000LL;
  while (microseconds(CLOCK_THREAD_CPUTIME_ID) < end) continue;
}

static void spin_and_sleep(void) {
  VV_SCOPE(player, "SpinAndSleep");
  spin(200);
  usleep(300000);
}

static void *work(void *name) {
  pthread_setname_np(pthread_self(), name);
  VV_SCOPE(player, "Work");
  spin(30);
  return NULL;
}

// The child outlives its parent.
static void have_family(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, "worker");
  pthread_join(thread, NULL);
  if (fork()) return;
  usleep(200000);
  work("orphan");
}

static void tick(int count) {
  for (int i = 0; i < count; i++) {
    VV_SCOPE(player, "Tick");
    usleep(10000);
  }
}

// The field preset turns most triggers down.
static void fire(void) {
  VV_INSTANT(player, "Jank");
  for (int i = 0; i < 200; i++) vv_trigger("app_ui_jank");
}

static void switch_often(void) {
  for (long long end = microseconds(CLOCK_MONOTONIC) + 600000;
       microseconds(CLOCK_MONOTONIC) < end;) {
    nanosleep(&(struct timespec){.tv_nsec = 1}, NULL);
  }
}

int main(int argc, char **argv) {
  vv_init(NULL);
  for (int i = 1; i < argc; i++) {
    const char *step = argv[i];
    if (!strcmp(step, "spin")) spin_and_sleep();
    if (!strcmp(step, "family")) have_family();
    if (!strcmp(step, "tick")) tick(30);
    if (!strcmp(step, "once")) tick(1);
    if (!strcmp(step, "fire")) fire();
    if (!strcmp(step, "switch")) switch_often();
    if (!strcmp(step, "ready")) dprintf(STDOUT_FILENO, "ready %d\n", getpid());
    if (!strcmp(step, "forever")) tick(6000);
    if (!strcmp(step, "crash")) raise(SIGKILL);
  }
}
