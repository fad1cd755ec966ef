#include "import/turns.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

static const uint32_t CLOSED = 1u << 31;

bool vv_turn_wait(vv_turns *turns, uint32_t ticket) {
  for (unsigned attempt = 0;; attempt++) {
    uint32_t serving = turns->serving;
    if (serving & CLOSED) return false;
    if (serving == ticket) return true;
    if (attempt < VV_YIELDS_BEFORE_SLEEP) {
      sched_yield();
    } else {
      turns->sleepers++;
      syscall(SYS_futex, &turns->serving, FUTEX_WAIT_PRIVATE, serving, NULL);
      turns->sleepers--;
    }
  }
}

static void wake(vv_turns *turns) {
  if (turns->sleepers) syscall(SYS_futex, &turns->serving, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void vv_turn_pass(vv_turns *turns) {
  turns->serving++;
  wake(turns);
}

void vv_turns_close(vv_turns *turns) {
  turns->serving |= CLOSED;
  wake(turns);
}
