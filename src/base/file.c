#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

char *vv_file_read(const char *path, size_t limit, size_t *size, vv_error *error) {
  FILE *file = fopen(path, "rbe");
  char *bytes = NULL;
  *size = 0;
  for (size_t capacity = 4096; file && *size <= limit; capacity *= 2) {
    char *grown = realloc(bytes, capacity + 1);
    if (!grown) break;
    bytes = grown;
    *size += fread(bytes + *size, 1, capacity - *size, file);
    if (ferror(file)) break;
    if (feof(file) && *size <= limit) {
      fclose(file);
      bytes[*size] = '\0';
      return bytes;
    }
  }
  if (*size > limit) {
    vv_fail(error, "%s: larger than the limit of %zu bytes", path, limit);
  } else {
    vv_fail(error, "%s: %s", path, strerror(errno));
  }
  if (file) fclose(file);
  free(bytes);
  return NULL;
}
