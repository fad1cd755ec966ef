#include "sdk/clock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

enum {
  LINE_NS = 500000,
  SHORTEST_MEASUREMENT_NS = 250000,
  LONGEST_READING_NS = 1000,
  LARGEST_LEAD_NS = 1000,
  RATE_TOLERANCE = 1000,  // two rates agree if they differ by less than one part in this
};

static const double RATE_UNIT = 0x1p32;

typedef struct {
  uint64_t ticks, ns;
  uint64_t uncertainty;  // in ticks
} clock_reading;

static struct {
  _Atomic bool uses_counter;
  _Atomic uint32_t version;  // odd while a thread is measuring
  _Atomic uint64_t ticks, ns, rate, length;

  // These are the measuring thread's.
  clock_reading last;
  double ns_per_tick;
  bool is_steady;
} shared_clock;

void vv_clock_choose(void) {
  char source[64];
  const char *forced = getenv("VIVACE_CLOCK");
  bool known = vv_read_short_file(
      "/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
#if defined(__x86_64__)
  bool trusted = known && !strcmp(source, "tsc\n");
#elif defined(__aarch64__)
  // Android hides the file from apps. The kernel emulates this counter where it is faulty.
  bool trusted = !known || !strcmp(source, "arch_sys_counter\n");
#else
  bool trusted = false;
  (void)known;
#endif
  if (forced && *forced) trusted = !strcmp(forced, "counter") && vv_clock_ticks();
  atomic_store(&shared_clock.uses_counter, trusted);
}

void vv_clock_after_fork(void) {
  shared_clock.length = 0;
  shared_clock.version = 0;
}

static uint64_t ticks_in_order(void) {
#if defined(__x86_64__)
  __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
  __asm__ volatile("isb" ::: "memory");
#endif
  return vv_clock_ticks();
}

static clock_reading take_reading(void) {
  uint64_t before = ticks_in_order(), ns = vv_boot_time(), spread = ticks_in_order() - before;
  return (clock_reading){before + spread / 2, ns, spread};
}

// A suspend, a step of the counter or a preempted reading all show as a rate that differs.
static void measure_rate(clock_reading now) {
  const clock_reading *last = &shared_clock.last;
  if (last->ns && now.ns - last->ns < SHORTEST_MEASUREMENT_NS) return;
  double rate =
      now.ticks > last->ticks ? (double)(now.ns - last->ns) / (double)(now.ticks - last->ticks) : 0;
  double change = __builtin_fabs(rate - shared_clock.ns_per_tick);
  shared_clock.is_steady = last->ns && change * RATE_TOLERANCE < rate;
  shared_clock.ns_per_tick = rate;
  shared_clock.last = now;
}

// How far a line that has just expired ran ahead of the true time.
static uint64_t lead_of(const vv_clock_line *line, uint64_t now) {
  uint64_t lead = line->ns + (line->length * line->rate >> 32) - now;
  return lead <= LARGEST_LEAD_NS ? lead : 0;
}

// The new line starts no earlier than the old one ended, and ends on the true time.
static uint64_t draw_line(vv_clock_line *line) {
  clock_reading now = take_reading();
  uint64_t lead = lead_of(line, now.ns);
  bool is_sharp = (double)now.uncertainty * shared_clock.ns_per_tick <= LONGEST_READING_NS;
  if (is_sharp || !shared_clock.is_steady) measure_rate(now);
  *line = (vv_clock_line){.ticks = now.ticks, .ns = now.ns + lead};
  if (is_sharp && shared_clock.is_steady) {
    line->length = (uint64_t)(LINE_NS / shared_clock.ns_per_tick);
    line->rate =
        (uint64_t)(shared_clock.ns_per_tick * RATE_UNIT * (double)(LINE_NS - lead) / LINE_NS);
  }
  return line->ns;
}

uint64_t vv_clock_renew(vv_clock_line *line) {
  if (!atomic_load(&shared_clock.uses_counter)) return vv_boot_time();
  uint32_t version = atomic_load(&shared_clock.version);
  vv_clock_line latest = {shared_clock.ticks, shared_clock.ns, shared_clock.rate,
                          shared_clock.length};
  bool is_whole = !(version & 1) && atomic_load(&shared_clock.version) == version;
  uint64_t now;
  if (is_whole) *line = latest;
  if (is_whole && vv_clock_follow(line, &now)) return now;
  if (!is_whole || !atomic_compare_exchange_strong(&shared_clock.version, &version, version + 1)) {
    now = vv_boot_time();
    return now + lead_of(line, now);
  }
  now = draw_line(line);
  atomic_store_explicit(&shared_clock.ticks, line->ticks, memory_order_release);
  atomic_store_explicit(&shared_clock.ns, line->ns, memory_order_release);
  atomic_store_explicit(&shared_clock.rate, line->rate, memory_order_release);
  atomic_store_explicit(&shared_clock.length, line->length, memory_order_release);
  atomic_store_explicit(&shared_clock.version, version + 2, memory_order_release);
  return now;
}
