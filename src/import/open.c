// Loads a trace: unwraps the input, decodes each file in it, and replays their events.
#include "import/open.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "import/kept_input.h"
#include "import/trackers/replay.h"
#include "import/unwrap.h"

typedef enum { DROP_INPUT, KEEP_INPUT, BORROW_INPUT } keeping;

// Set the input, and anything that the importer is given.
typedef struct {
  int fd;  // or -1 to read `memory`
  vv_text memory;
  keeping keeping;
  vv_importer importer;
  vv_unwrapping files;
  vv_file_outcome outcome;
} loading;

static vv_file_outcome load_file(void *context, const vv_format *format, vv_source *file,
                                 vv_error *error) {
  vv_importer *importer = context;
  vv_file_outcome outcome = vv_decode_file(importer, format, file, error);
  if (outcome != VV_FILE_READ) return outcome;
  vv_importer_set_metadata(importer,
                           (vv_metadata){.name = vv_trace_intern(importer->trace, "trace_type"),
                                         .text = vv_trace_intern(importer->trace, format->name)});
  vv_importer_set_metadata(
      importer, (vv_metadata){.name = vv_trace_intern(importer->trace, "trace_size_bytes"),
                              .integer = importer->decoded_size});
  return outcome;
}

static vv_source *outermost_source(loading *self) {
  if (self->files.input) return self->files.input;
  if (self->fd < 0) return vv_source_of_memory(self->memory);
  return self->keeping == KEEP_INPUT ? vv_keep_fd(&self->importer.trace->input, self->fd)
                                     : vv_source_of_fd(self->fd);
}

// Only kernel events are worth coming back for.
static void settle_kept_input(loading *self) {
  vv_trace *trace = self->importer.trace;
  bool has_kernel_events = trace->stats.totals[VV_STAT_ftrace_events_unsupported] ||
                           trace->stats.totals[VV_STAT_systrace_parse_failure];
  for (size_t kind = 0; kind < VV_FIRST_USER_KIND; kind++) {
    has_kernel_events |= self->importer.batches.kind_counts[kind] > 0;
  }
  if (!has_kernel_events) {
    trace->raw_detail = VV_RAW_WHOLE;
    vv_kept_input_close(&trace->input);
  } else if (self->keeping == BORROW_INPUT) {
    trace->input.borrowed = self->memory;
  } else if (self->keeping == KEEP_INPUT && self->fd < 0) {
    vv_keep_memory(&trace->input, self->memory);
  }
}

static bool load(void *context, vv_error *error) {
  loading *self = context;
  vv_trace *trace = self->importer.trace = vv_trace_new();
  self->files = (vv_unwrapping){
      .input = outermost_source(self), .visit = load_file, .context = &self->importer};
  self->importer.input = self->files.input;
  self->outcome = vv_unwrap(&self->files, error);
  if (self->outcome != VV_FILE_READ) return false;

  int64_t *totals = trace->stats.totals;
  totals[VV_STAT_archive_members_skipped] = (int64_t)self->files.members_skipped;
  if (self->files.worst_state == VV_SOURCE_TRUNCATED) totals[VV_STAT_trace_truncated] = 1;
  if (self->files.worst_state == VV_SOURCE_DAMAGED) totals[VV_STAT_trace_compression_damaged] = 1;
  trace->kernel = self->importer.kernel;
  settle_kept_input(self);
  return vv_replay(&self->importer, error);
}

static vv_trace *open_input(loading *self, vv_error *error) {
  vv_importer *importer = &self->importer;
  importer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  importer->kernel_start_ts = importer->all_cpus_start_ts = INT64_MIN;
  bool succeeded = vv_guard(load, self, error);
  vv_unwrapping_free(&self->files);
  vv_source_free(self->files.input);
  vv_importer_free(importer);
  if (succeeded) return importer->trace;
  if (self->outcome == VV_FILE_READ) self->outcome = VV_FILE_REFUSED;
  vv_trace_close(importer->trace);
  return NULL;
}

static vv_trace *open_as_asked(loading *self, const vv_load_options *options, vv_error *error) {
  vv_load_options given = {0};
  if (options) memcpy(&given, options, VV_MIN(options->size, sizeof given));
  self->importer.given_schema = (vv_text){given.descriptors, given.descriptors_size};
  if (given.without_ftrace_event) self->keeping = DROP_INPUT;
  return open_input(self, error);
}

vv_trace *vv_trace_load(int fd, const vv_load_options *options, vv_error *error) {
  if (fd >= 0) return open_as_asked(&(loading){.fd = fd, .keeping = KEEP_INPUT}, options, error);
  vv_fail(error, "%s", strerror(EBADF));
  return NULL;
}

vv_trace *vv_trace_load_borrowed(const void *bytes, size_t size, const vv_load_options *options,
                                 vv_error *error) {
  loading self = {.fd = -1, .memory = {bytes, size}, .keeping = BORROW_INPUT};
  return open_as_asked(&self, options, error);
}

vv_trace *vv_trace_open_memory(const void *bytes, size_t size, vv_error *error) {
  return open_input(&(loading){.fd = -1, .memory = {bytes, size}, .keeping = KEEP_INPUT}, error);
}

vv_trace *vv_trace_open_with_origins(vv_text packets, vv_origins *origins, vv_error *error) {
  return open_input(&(loading){.fd = -1, .memory = packets, .importer.origins = origins}, error);
}

vv_trace *vv_trace_open_for_raw_events(vv_source *source, vv_raw_collection *raw, vv_error *error) {
  return open_input(&(loading){.files.input = source, .importer.raw = raw}, error);
}

vv_trace *vv_trace_open_with_outcome(const char *path, vv_file_outcome *outcome, vv_error *error) {
  loading self = {.fd = open(path, O_RDONLY | O_CLOEXEC), .keeping = KEEP_INPUT};
  if (self.fd < 0) {
    *outcome = VV_FILE_REFUSED;
    vv_fail(error, "%s", strerror(errno));
    return NULL;
  }
  vv_trace *trace = open_input(&self, error);
  close(self.fd);
  *outcome = self.outcome;
  return trace;
}

vv_trace *vv_trace_open(const char *path, vv_error *error) {
  return vv_trace_open_with_outcome(path, &(vv_file_outcome){0}, error);
}
