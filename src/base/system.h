// Clocks, randomness and short files, from the kernel. It needs only libc, so the SDK can use it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define VV_NEVER UINT64_MAX

static const uint64_t VV_NS_PER_MS = 1000000, VV_NS_PER_SECOND = 1000000000;

static inline uint64_t vv_read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * VV_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec vv_timespec_of(uint64_t ns) {
  return (struct timespec){(time_t)(ns / VV_NS_PER_SECOND), (long)(ns % VV_NS_PER_SECOND)};
}

// The clock of traces.
static inline uint64_t vv_boot_time(void) { return vv_read_clock(CLOCK_BOOTTIME); }

// The clock of deadlines, which stands still in suspend.
static inline uint64_t vv_awake_time(void) { return vv_read_clock(CLOCK_MONOTONIC); }

// Never waits for entropy; not for secrets.
uint64_t vv_random(void);

// Reads the start of a file of /proc or /sys, and ends it with NUL. False if that leaves it empty.
bool vv_read_short_file(const char *path, char *text, size_t capacity);
