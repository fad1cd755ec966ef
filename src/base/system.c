#include "base/system.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hash.h"

uint64_t vv_random(void) {
  enum { NONBLOCKING = 1 };
  uint64_t entropy = 0;
  syscall(SYS_getrandom, &entropy, sizeof entropy, NONBLOCKING);
  return entropy ^ vv_hash_pair(vv_boot_time(), (uint64_t)getpid());
}

bool vv_read_short_file(const char *path, char *text, size_t capacity) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t size = fd < 0 ? 0 : read(fd, text, capacity - 1);
  if (fd >= 0) close(fd);
  text[size > 0 ? size : 0] = '\0';
  return size > 0;
}
