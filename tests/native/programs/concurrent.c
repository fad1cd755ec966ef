// Threads, a fork, a storm of signals, coroutines or sessions; the argument chooses.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#include <vivace/session.h>

#include "marks.h"

static volatile sig_atomic_t ticks;

APART void leaf(void) { sink++; }
APART void quits(void) { pthread_exit(NULL); }

APART void *worker(void *unused) {
  for (int i = 0; i < 20000; i++) leaf();
  quits();
  return unused;
}

APART void threads(void) {
  pthread_t started[8];
  for (int i = 0; i < 8; i++) pthread_create(&started[i], NULL, worker, NULL);
  for (int i = 0; i < 8; i++) pthread_join(started[i], NULL);
}

APART void in_child(void) { leaf(); }

APART void forks(void) {
  if (!fork()) return in_child();
  wait(NULL);
  leaf();
}

APART void count_tick(void) { ticks++; }

APART void on_tick(int number) {
  (void)number;
  count_tick();
}

APART void storm(void) {
  int calls = 0;
  signal(SIGALRM, on_tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  for (; calls < 200000; calls++) leaf();
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  printf("%d\n", ticks);
}

APART vv_session *starts(const char *path) {
  vv_session *session = vv_session_start(&(vv_session_options){.output = path}, NULL);
  leaf();
  return session;
}

APART void stops(vv_session *session) { vv_session_stop(session, NULL); }

APART void sessions(void) {
  stops(starts("first.pftrace"));
  stops(starts("second.pftrace"));
}

APART void deep(int depth) {
  if (depth) deep(depth - 1);
}

APART void *too_deep(void *unused) {
  deep(300000);
  leaf();
  return unused;
}

static ucontext_t scheduler, task;

APART void yields(void) { swapcontext(&task, &scheduler); }

APART void coroutine(void) {
  for (;;) {
    leaf();
    yields();
  }
}

// Each coroutine is abandoned in mid-call, and its stack unmapped.
APART void coroutines(void) {
  enum { SIZE = 32 << 10 };
  for (int i = 0; i < 3; i++) {
    void *stack = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    getcontext(&task);
    task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    makecontext(&task, coroutine, 0);
    swapcontext(&scheduler, &task);
    swapcontext(&scheduler, &task);
    munmap(stack, SIZE);
    leaf();
  }
}

int main(int argc, char **argv) {
  const char *chosen = argv[argc - 1];
  if (!strcmp(chosen, "threads")) threads();
  if (!strcmp(chosen, "forks")) forks();
  if (!strcmp(chosen, "coroutines")) coroutines();
  if (!strcmp(chosen, "storm")) storm();
  if (!strcmp(chosen, "sessions")) sessions();
  if (!strcmp(chosen, "too_deep")) {
    pthread_t thread;
    pthread_attr_t roomy;
    pthread_attr_init(&roomy);
    pthread_attr_setstacksize(&roomy, 64 << 20);
    pthread_create(&thread, &roomy, too_deep, NULL);
    pthread_join(thread, NULL);
  }
}
