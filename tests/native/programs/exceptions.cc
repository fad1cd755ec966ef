#include <unistd.h>

#include "marks.h"

// Not static, so that clang too leaves their names unmangled.
#define INLINED_C inline __attribute__((always_inline))

extern "C" {

APART void small() { sink++; }
APART void big() { USE_STACK(500); }
APART void thrower() { throw 1; }

struct Guard {
  APART UNTRACED ~Guard() { big(); }
};

APART void guarded() {
  Guard guard;
  thrower();
}

INLINED_C void inlined_caller() { thrower(); }
INLINED_C void inlined_thrower() { throw 1; }

INLINED_C void inlined_catcher() {
  try {
    inlined_caller();
  } catch (int) {
    small();
  }
  big();
}

APART void plain() {
  try {
    guarded();
  } catch (int) {
    usleep(200000);
  }
  big();
}

APART void rethrows() {
  try {
    thrower();
  } catch (int) {
    small();
    throw;
  }
}

APART void dispatch() {
  static void (*volatile handlers[])() = {thrower, big, rethrows, thrower, small};
  for (volatile int i = 0; i < 5; i = i + 1) {
    try {
      handlers[i]();
    } catch (int) {
    }
  }
}

APART void descend(int depth) {
  if (!depth) throw 1;
  if (depth != 2) {
    descend(depth - 1);
    return small();
  }
  try {
    descend(depth - 1);
  } catch (int) {
  }
}

APART void inlining() {
  for (volatile int i = 0; i < 2; i = i + 1) {
    try {
      inlined_thrower();
    } catch (int) {
      small();
    }
  }
  inlined_catcher();
  small();
}
}

int main() {
  plain();
  dispatch();
  descend(3);
  inlining();
}
