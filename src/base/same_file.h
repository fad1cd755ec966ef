#pragma once

#include <stdbool.h>
#include <sys/stat.h>

// Whether both paths exist and lead to one file, through links or not.
static inline bool vv_is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}
