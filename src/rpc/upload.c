#include "rpc/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "import/detect.h"

enum { PIPE_SIZE = 1 << 20, SHORTEST_JUDGED = 16 };

struct vv_upload {
  int ends[2];  // of the pipe
  pthread_t reader;
  vv_trace *trace;
  vv_error failure;
  atomic_bool has_failed;
  bool is_judged;
  size_t start_size;
  char start[VV_DETECT_SIZE];
};

static void *read_trace(void *context) {
  vv_upload *self = context;
  self->trace = vv_trace_load(self->ends[0], NULL, &self->failure);
  self->has_failed = !self->trace;
  close(self->ends[0]);
  return NULL;
}

vv_upload *vv_upload_start(vv_error *error) {
  vv_upload *self = calloc(1, sizeof *self);
  int cause = self && !pipe2(self->ends, O_CLOEXEC) ? 0 : errno;
  if (self && !cause) {
    fcntl(self->ends[1], F_SETPIPE_SZ, PIPE_SIZE);
    cause = pthread_create(&self->reader, NULL, read_trace, self);
    if (!cause) return self;
    close(self->ends[0]);
    close(self->ends[1]);
  }
  vv_fail(error, "cannot start loading: %s", strerror(cause));
  free(self);
  return NULL;
}

void vv_upload_append(vv_upload *upload, vv_text bytes) {
  size_t kept = VV_MIN(bytes.size, sizeof upload->start - upload->start_size);
  memcpy(upload->start + upload->start_size, bytes.data, kept);
  upload->start_size += kept;
  while (bytes.size) {
    ssize_t written = TEMP_FAILURE_RETRY(write(upload->ends[1], bytes.data, bytes.size));
    if (written < 0) return;  // the reader has ended, and knows why
    bytes = vv_text_skip(bytes, (size_t)written);
  }
}

// Clients ignore the answer to /notify_eof, so a small file that is no trace has to be refused on
// its first piece, while the reader still waits for more. But a few bytes tell nothing, and neither
// does part of a packet, a padded line, a comment or a web page.
static bool can_be_judged(vv_text start) {
  if (start.size == VV_DETECT_SIZE) return true;
  return start.size >= SHORTEST_JUDGED && !vv_is_space(*start.data) && *start.data != '#' &&
         *start.data != '<';
}

bool vv_upload_check(vv_upload *upload, vv_error *error) {
  if (upload->has_failed) return vv_fail(error, "%s", upload->failure.message);
  vv_text start = {upload->start, upload->start_size};
  bool is_first = !upload->is_judged;
  upload->is_judged = true;
  return !is_first || !can_be_judged(start) || vv_detect(start, &(vv_contents){0}, error);
}

vv_trace *vv_upload_finish(vv_upload *upload, vv_error *error) {
  close(upload->ends[1]);
  pthread_join(upload->reader, NULL);
  vv_trace *trace = upload->trace;
  if (!trace) *error = upload->failure;
  free(upload);
  return trace;
}
