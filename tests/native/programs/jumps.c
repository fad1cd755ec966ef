#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "marks.h"

static jmp_buf target;
static sigjmp_buf signal_target;

APART void small(void) { sink++; }

APART void big(void) { USE_STACK(500); }

APART void jumper(void) { longjmp(target, 1); }
APART void middle(void) { jumper(); }
static inline void near_jumper(void) { _longjmp(target, 1); }

APART void plain(void) {
  if (!setjmp(target)) middle();
  usleep(200000);
  big();
  if (!_setjmp(target)) near_jumper();
  small();
}

APART void descend(int depth) {
  if (depth == 2 && setjmp(target)) return;
  if (!depth) longjmp(target, 1);
  descend(depth - 1);
  small();
}

APART void dispatch(void) {
  static void (*volatile handlers[])(void) = {jumper, big, jumper, jumper, small};
  for (volatile int i = 0; i < 5; i++) {
    if (!setjmp(target)) handlers[i]();
  }
}

APART void handler(int number) {
  small();
  if (number == SIGUSR2) siglongjmp(signal_target, 1);
}

APART void interrupted(int number) {
  raise(number);
  small();
}

APART void signals(void *memory, size_t size) {
  sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = size}, NULL);
  interrupted(SIGUSR1);
  if (!sigsetjmp(signal_target, 1)) interrupted(SIGUSR2);
  big();
}

int main(void) {
  static char below[32 << 10];
  char above[sizeof below];
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  sigaction(SIGUSR2, &action, NULL);
  plain();
  descend(3);
  dispatch();
  signals(below, sizeof below);
  signals(above, sizeof above);
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
