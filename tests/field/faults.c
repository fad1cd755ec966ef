// Preloaded, it brings about what a device suffers. A step is a call that changes the disk.
//
//   KILL_AT=N      SIGKILL in step N; a write gets halfway
//   FULL_AT=N      from step N on, the disk is full
//   WALL_SHIFT=S   the wall clock is S seconds off
//   BOOT_SHIFT=S   S more seconds have passed since the boot
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static _Atomic long steps;

static long setting(const char *name) {
  const char *value = getenv(name);
  return value ? strtol(value, NULL, 10) : 0;
}

// False if the disk is full.
static bool step(void) {
  long number = ++steps;
  if (number == setting("KILL_AT")) kill(getpid(), SIGKILL);
  if (!setting("FULL_AT") || number < setting("FULL_AT")) return true;
  errno = ENOSPC;
  return false;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t write(int fd, const void *bytes, size_t size) {
  struct stat status;
  if (fstat(fd, &status) || !S_ISREG(status.st_mode)) return REAL(write)(fd, bytes, size);
  if (steps + 1 == setting("KILL_AT")) REAL(write)(fd, bytes, size / 2);
  return step() ? REAL(write)(fd, bytes, size) : -1;
}

int fsync(int fd) { return step() ? REAL(fsync)(fd) : -1; }
int mkdir(const char *path, mode_t mode) { return step() ? REAL(mkdir)(path, mode) : -1; }
int rename(const char *from, const char *to) { return step() ? REAL(rename)(from, to) : -1; }
int remove(const char *path) { return step(), REAL(remove)(path); }
int unlink(const char *path) { return step(), REAL(unlink)(path); }

// A sanitizer reads the clock while it starts, before `dlsym` would work.
int clock_gettime(clockid_t clock, struct timespec *now) {
  int result = (int)syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_REALTIME) now->tv_sec += setting("WALL_SHIFT");
  if (clock == CLOCK_BOOTTIME) now->tv_sec += setting("BOOT_SHIFT");
  return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
