#pragma once

#include <errno.h>
#include <unistd.h>

#include "base/text.h"

// False with errno set.
static inline bool vv_write_all(int fd, vv_text content) {
  for (ssize_t size; content.size; content = vv_text_skip(content, (size_t)size)) {
    if ((size = TEMP_FAILURE_RETRY(write(fd, content.data, content.size))) < 0) return false;
  }
  return true;
}
