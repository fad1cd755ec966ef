// The app that the recorder's tests record. Its argument says what it does.
#include <fcntl.h>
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

// A clock that stands still while the thread waits for a CPU. Unlike its CPU time, and like a
// trace, it runs on while a virtual machine is paused.
static long long unqueued_microseconds(void) {
  long long now, waited = -1, before;
  do {
    char text[100] = "", *rest;
    before = waited;
    now = microseconds(CLOCK_MONOTONIC);
    int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    if (read(fd, text, sizeof text - 1) < 0) return now;
    close(fd);
    (void)strtoll(text, &rest, 10);
    waited = strtoll(rest, NULL, 10);
  } while (waited != before);
  return now - waited / 1000;
}

// Uses that much CPU time, and adds a line to the file "spins": that, and how long it had a CPU.
static void spin(int ms, long long since) {
  long long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + ms * 1000LL;
  while (microseconds(CLOCK_THREAD_CPUTIME_ID) < end) continue;
  int spins = open("spins", O_WRONLY | O_CREAT | O_APPEND, 0644);
  dprintf(spins, "%d %lld\n", ms * 1000, unqueued_microseconds() - since);
  close(spins);
}

static void spin_and_sleep(void) {
  long long since = unqueued_microseconds();
  VV_SCOPE(player, "SpinAndSleep");
  spin(200, since);
  usleep(300000);
}

static void *work(void *name) {
  pthread_setname_np(pthread_self(), name);
  long long since = unqueued_microseconds();
  VV_SCOPE(player, "Work");
  spin(30, since);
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

// More switches on one CPU than its ring in the kernel can hold.
static void flood(void) {
  cpu_set_t here = {0};
  CPU_SET(sched_getcpu(), &here);
  int there[2], back[2];
  if (sched_setaffinity(0, sizeof here, &here) || pipe(there) || pipe(back)) exit(1);
  pid_t child = fork();
  int in = child ? back[0] : there[0], out = child ? there[1] : back[1];
  for (int i = 0; i < 60000; i++) {
    char byte = 0;
    if (write(out, &byte, !i && !child ? 0 : 1) < 0 || read(in, &byte, 1) < 0) exit(1);
  }
  if (!child) _exit(write(out, "", 1) != 1);
  waitpid(child, NULL, 0);
}

static void await_start(void) {
  while (!VV_ENABLED(player)) usleep(1000);
}

static void await_trace(void) {
  while (access("app.pftrace", F_OK)) usleep(1000);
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
    if (!strcmp(step, "fire-once")) vv_trigger("app_ui_jank");
    if (!strcmp(step, "flood")) flood();
    if (!strcmp(step, "await-start")) await_start();
    if (!strcmp(step, "await-trace")) await_trace();
    if (!strcmp(step, "ready")) dprintf(STDOUT_FILENO, "ready %d\n", getpid());
    if (!strcmp(step, "forever")) tick(6000);
    if (!strcmp(step, "crash")) raise(SIGKILL);
  }
}
