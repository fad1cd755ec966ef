// The system's clock is replaced here by one that can be suspended, or made to run fast.
#include "sdk/clock.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system.h"
#include "support/unit_test.h"

static uint64_t suspended_ns, fast_since;

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
  syscall(SYS_clock_gettime, clock_id, tp);
  uint64_t now = (uint64_t)tp->tv_sec * VV_NS_PER_SECOND + (uint64_t)tp->tv_nsec;
  now += suspended_ns + (fast_since ? (now - fast_since) / 2000 : 0);
  *tp = (struct timespec){(time_t)(now / VV_NS_PER_SECOND), (long)(now % VV_NS_PER_SECOND)};
  return 0;
}

// Returns how many readings came from the counter.
static int check_readings(vv_clock_line *line, uint64_t duration) {
  int from_counter = 0;
  for (uint64_t before = vv_boot_time(), end = before + duration; before < end;) {
    uint64_t now;
    bool followed = vv_clock_follow(line, &now);
    if (!followed) now = vv_clock_renew(line);
    from_counter += followed;
    uint64_t after = vv_boot_time();
    assert_in_range(now, before - 5000, after + 5000);
    before = after;
  }
  return from_counter;
}

static void check_until_on_counter(vv_clock_line *line) {
  for (int tries = 0; !check_readings(line, 5 * VV_NS_PER_MS); tries++) {
    if (tries == 200) skip();  // this machine's system calls are too slow to draw a line
  }
}

TEST(time_stays_true_across_suspends_and_slewing) {
  setenv("VIVACE_CLOCK", "counter", 1);
  vv_clock_choose();
  vv_clock_line line = {0};
  for (uint64_t asleep = 20000; asleep < 100000 * VV_NS_PER_SECOND; asleep *= 30) {
    check_until_on_counter(&line);
    usleep(1000);  // freezing the tasks and the devices
    suspended_ns += asleep;
  }
  fast_since = vv_boot_time() - suspended_ns;
  check_until_on_counter(&line);
}

TEST(an_untrusted_counter_is_never_used) {
  setenv("VIVACE_CLOCK", "system", 1);
  vv_clock_choose();
  assert_int_equal(check_readings(&(vv_clock_line){0}, 10 * VV_NS_PER_MS), 0);
}
