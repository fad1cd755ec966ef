// Loads a trace: unwraps the input, decodes each file in it, and replays their events.
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "import/detect.h"
#include "import/trackers/replay.h"

enum { MAX_WRAPPINGS = 8 };

typedef struct {
  int fd;  // or -1 to read `memory`
  vv_text memory;
  vv_importer importer;
  vv_source *sources[MAX_WRAPPINGS];  // each reads from the one before
  size_t source_count;
  size_t trace_count;
  bool is_foreign;  // the last failure was a file that holds no trace
  vv_source_state worst_state;
} loading;

static bool load_stream(loading *self, vv_error *error);

static vv_source *innermost(loading *self) { return self->sources[self->source_count - 1]; }

static bool wrap(loading *self, vv_source *(*unwrap)(vv_source *), vv_error *error) {
  if (self->source_count == MAX_WRAPPINGS) {
    return vv_fail(error, "more than %d layers of compression", MAX_WRAPPINGS - 1);
  }
  vv_source *wrapper = unwrap(innermost(self));
  self->sources[self->source_count++] = wrapper;
  return true;
}

// Closes all but the first `kept` streams. What went wrong with one explains any later failure.
static bool close_sources(loading *self, size_t kept, bool succeeded, vv_error *error) {
  for (; self->source_count > kept; self->source_count--) {
    vv_source *source = innermost(self);
    self->worst_state = VV_MAX(self->worst_state, source->state);
    if (source->state == VV_SOURCE_FAILED) {
      *error = source->failure;
      succeeded = self->is_foreign = false;
    } else if (source->state != VV_SOURCE_INTACT && !succeeded && self->is_foreign) {
      vv_fail(error, "the file is %s before its first event",
              source->state == VV_SOURCE_TRUNCATED ? "truncated" : "damaged");
    }
    vv_source_free(source);
  }
  return succeeded;
}

static bool load_archive(loading *self, vv_error *error) {
  size_t traces_before = self->trace_count;
  while (vv_archive_next(innermost(self))) {
    if (load_stream(self, error)) continue;
    if (!self->is_foreign) return false;
    int64_t *totals = self->importer.trace->stats.totals;
    totals[VV_STAT_archive_members_skipped]++;
    if (strstr(error->message, "truncated")) totals[VV_STAT_trace_truncated] = 1;
  }
  self->is_foreign = true;
  return self->trace_count > traces_before || vv_fail(error, "the archive holds no trace");
}

static bool load_file(loading *self, const vv_format *format, vv_error *error) {
  vv_importer *importer = &self->importer;
  if (!vv_decode_file(importer, format, innermost(self), error)) {
    self->is_foreign = strcmp(error->message, VV_OUT_OF_MEMORY) != 0;
    return false;
  }
  self->trace_count++;
  vv_importer_set_metadata(importer,
                           (vv_metadata){.name = vv_trace_intern(importer->trace, "trace_type"),
                                         .text = vv_trace_intern(importer->trace, format->name)});
  return true;
}

static bool load_stream(loading *self, vv_error *error) {
  vv_contents contents;
  self->is_foreign = !vv_detect(vv_source_peek(innermost(self), VV_DETECT_SIZE), &contents, error);
  if (self->is_foreign) return false;
  vv_source_skip(innermost(self), contents.skip);
  if (contents.format) return load_file(self, contents.format, error);

  size_t outer_count = self->source_count;
  bool succeeded = (!contents.has_terminal_crs || wrap(self, vv_source_without_cr, error)) &&
                   wrap(self, contents.unwrap, error) &&
                   (contents.is_archive ? load_archive : load_stream)(self, error);
  return close_sources(self, outer_count, succeeded, error);
}

static bool load(void *context, vv_error *error) {
  loading *self = context;
  vv_trace *trace = self->importer.trace = vv_trace_new();
  self->sources[0] = self->fd < 0 ? vv_source_of_memory(self->memory) : vv_source_of_fd(self->fd);
  self->source_count = 1;
  if (!close_sources(self, 0, load_stream(self, error), error)) return false;

  int64_t *totals = trace->stats.totals;
  if (self->worst_state == VV_SOURCE_TRUNCATED) totals[VV_STAT_trace_truncated] = 1;
  if (self->worst_state == VV_SOURCE_DAMAGED) totals[VV_STAT_trace_compression_damaged] = 1;
  return vv_replay(&self->importer, error);
}

static vv_trace *open_input(int fd, vv_text memory, vv_text schema, vv_origins *origins,
                            vv_error *error) {
  loading self = {.fd = fd,
                  .memory = memory,
                  .importer = {.given_schema = schema,
                               .origins = origins,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .kernel_start_ts = INT64_MIN,
                               .all_cpus_start_ts = INT64_MIN}};
  bool succeeded = vv_guard(load, &self, error);
  while (self.source_count) vv_source_free(self.sources[--self.source_count]);
  vv_importer_free(&self.importer);
  if (succeeded) return self.importer.trace;
  vv_trace_close(self.importer.trace);
  return NULL;
}

vv_trace *vv_trace_load(int fd, const vv_load_options *options, vv_error *error) {
  vv_load_options given = {0};
  if (options) memcpy(&given, options, VV_MIN(options->size, sizeof given));
  if (fd >= 0)
    return open_input(fd, (vv_text){0}, (vv_text){given.descriptors, given.descriptors_size}, NULL,
                      error);
  vv_fail(error, "%s", strerror(EBADF));
  return NULL;
}

vv_trace *vv_trace_open_memory(const void *bytes, size_t size, vv_error *error) {
  return open_input(-1, (vv_text){bytes, size}, (vv_text){0}, NULL, error);
}

vv_trace *vv_trace_open_with_origins(vv_text packets, vv_origins *origins, vv_error *error) {
  return open_input(-1, packets, (vv_text){0}, origins, error);
}

vv_trace *vv_trace_open(const char *path, vv_error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) {
    vv_fail(error, "%s", strerror(errno));
    return NULL;
  }
  vv_trace *trace = vv_trace_load(fd, NULL, error);
  close(fd);
  return trace;
}
