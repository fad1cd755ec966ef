// CLOCK_BOOTTIME at the price of reading the CPU's counter.
//
// The process shares one straight line from ticks to nanoseconds, good for half a millisecond; the
// first thread to find it expired measures the next. So the error cannot grow, a suspend is noticed
// (entering one takes longer than that), and all threads agree on the order of their events. Until
// the counter's rate is known and steady, and where the kernel does not use it, there is no line.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

typedef struct {
  uint64_t ticks, ns;  // where it starts
  uint64_t rate;       // nanoseconds per 2^32 ticks
  uint64_t length;     // in ticks; 0 if there is no line
} vv_clock_line;

VV_INLINE uint64_t vv_clock_ticks(void) {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return 0;
#endif
}

// False if the line has expired.
VV_INLINE bool vv_clock_follow(const vv_clock_line *line, uint64_t *now) {
  // A counter that the kernel does not trust may be slow to read, or forbidden.
  if (VV_UNLIKELY(!line->length)) return false;
  uint64_t elapsed = vv_clock_ticks() - line->ticks;
  *now = line->ns + (elapsed * line->rate >> 32);
  return elapsed < line->length;
}

// The time, after bringing a thread's copy of the line up to date.
uint64_t vv_clock_renew(vv_clock_line *line);

// Asks the kernel whether it trusts the counter. Until then the system's clock is used.
void vv_clock_choose(void);

void vv_clock_after_fork(void);
