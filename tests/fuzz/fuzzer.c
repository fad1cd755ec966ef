#include "fuzz/fuzzer.h"

#include <sys/mman.h>
#include <unistd.h>

const char *path_holding(vv_text bytes) {
  static int fd = -1;
  static char path[32];
  if (fd < 0) snprintf(path, sizeof path, "/proc/self/fd/%d", fd = memfd_create("input", 0));
  REQUIRE(!ftruncate(fd, 0) && pwrite(fd, bytes.data, bytes.size, 0) == (ssize_t)bytes.size);
  return path;
}

void require_cause(const vv_error *error) {
  if (error->message[0] && !strchr(error->message, '\n')) return;
  fprintf(stderr, "not one line that names a cause: '%s'\n", error->message);
  abort();
}
