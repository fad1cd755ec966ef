#include "import/unwrap.h"

#include "import/detect.h"

static vv_file_outcome visit_stream(vv_unwrapping *self, vv_error *error);

static vv_source *innermost(const vv_unwrapping *self) {
  return self->wrapper_count ? self->wrappers[self->wrapper_count - 1] : self->input;
}

static bool wrap(vv_unwrapping *self, vv_source *(*unwrap)(vv_source *), vv_error *error) {
  if (self->wrapper_count == VV_MAX_WRAPPINGS) {
    return vv_fail(error, "more than %d layers of compression", VV_MAX_WRAPPINGS);
  }
  vv_source *wrapper = unwrap(innermost(self));
  self->wrappers[self->wrapper_count++] = wrapper;
  return true;
}

// What went wrong with a stream explains any failure of what read it.
static vv_file_outcome account_for(vv_unwrapping *self, const vv_source *source,
                                   vv_file_outcome outcome, vv_error *error) {
  self->worst_state = VV_MAX(self->worst_state, source->state);
  if (source->state == VV_SOURCE_FAILED) {
    *error = source->failure;
    return VV_FILE_REFUSED;
  }
  if (source->state == VV_SOURCE_INTACT || outcome == VV_FILE_READ || outcome == VV_FILE_REFUSED) {
    return outcome;
  }
  bool is_truncated = source->state == VV_SOURCE_TRUNCATED;
  vv_fail(error, "the file is %s before its first event", is_truncated ? "truncated" : "damaged");
  return is_truncated ? VV_FILE_TRUNCATED : VV_FILE_DAMAGED;
}

static vv_file_outcome visit_archive(vv_unwrapping *self, vv_error *error) {
  size_t read_before = self->files_read;
  while (vv_archive_next(innermost(self))) {
    vv_file_outcome outcome = visit_stream(self, error);
    if (outcome == VV_FILE_REFUSED) return outcome;
    self->members_skipped += outcome != VV_FILE_READ;
    if (outcome == VV_FILE_TRUNCATED)
      self->worst_state = VV_MAX(self->worst_state, VV_SOURCE_TRUNCATED);
  }
  if (self->files_read > read_before) return VV_FILE_READ;
  vv_fail(error, "the archive holds no trace");
  return VV_FILE_EMPTY;
}

static vv_file_outcome visit_wrapped(vv_unwrapping *self, const vv_contents *contents,
                                     vv_error *error) {
  size_t outer_count = self->wrapper_count;
  vv_file_outcome outcome = VV_FILE_REFUSED;
  if ((!contents->has_terminal_crs || wrap(self, vv_source_without_cr, error)) &&
      wrap(self, contents->unwrap, error)) {
    outcome = (contents->is_archive ? visit_archive : visit_stream)(self, error);
  }
  while (self->wrapper_count > outer_count) {
    outcome = account_for(self, innermost(self), outcome, error);
    vv_source_free(self->wrappers[--self->wrapper_count]);
  }
  return outcome;
}

static vv_file_outcome visit_stream(vv_unwrapping *self, vv_error *error) {
  vv_source *source = innermost(self);
  vv_contents contents;
  if (!vv_detect(vv_source_peek(source, VV_DETECT_SIZE), &contents, error)) {
    return contents.is_empty ? VV_FILE_EMPTY : VV_FILE_FOREIGN;
  }
  vv_source_skip(source, contents.skip);
  if (!contents.format) return visit_wrapped(self, &contents, error);
  vv_file_outcome outcome = self->visit(self->context, contents.format, source, error);
  self->files_read += outcome == VV_FILE_READ;
  return outcome;
}

vv_file_outcome vv_unwrap(vv_unwrapping *unwrapping, vv_error *error) {
  return account_for(unwrapping, unwrapping->input, visit_stream(unwrapping, error), error);
}

void vv_unwrapping_free(vv_unwrapping *unwrapping) {
  while (unwrapping->wrapper_count)
    vv_source_free(unwrapping->wrappers[--unwrapping->wrapper_count]);
}
