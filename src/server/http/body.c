#include "server/http/body.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/write_all.h"
#include "field/files.h"

bool vv_body_append(vv_body *body, const char *folder, vv_text bytes, vv_error *error) {
  if (!body->size && (body->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)) < 0) {
    return vv_fail_on_path(folder, error);
  }
  body->size += bytes.size;
  return vv_write_all(body->fd, bytes) || vv_fail_on_path(folder, error);
}

bool vv_body_map(vv_body *body, vv_text *content, vv_error *error) {
  *content = vv_text_of("");
  if (!body->size) return true;
  void *mapping = mmap(NULL, body->size, PROT_READ, MAP_SHARED | MAP_POPULATE, body->fd, 0);
  if (mapping == MAP_FAILED) return vv_fail(error, "cannot map a body: %s", strerror(errno));
  *content = (vv_text){body->mapping = mapping, body->size};
  return true;
}

void vv_body_free(vv_body *body) {
  if (body->mapping) munmap(body->mapping, body->size);
  if (body->size) close(body->fd);
  *body = (vv_body){0};
}

int64_t vv_free_bytes(const char *folder) {
  struct statvfs disk;
  return statvfs(folder, &disk) ? 0 : (int64_t)(disk.f_bavail * disk.f_frsize);
}
