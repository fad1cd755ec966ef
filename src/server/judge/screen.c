#include <stdio.h>

#include "server/judge/claims.h"
#include "server/packages/hooks.h"

typedef struct {
  vv_text archive;
  int64_t max_bytes;
  vv_package_facts *facts;
  vv_unpacked package;
  vv_claims claims;
} screening;

static bool has_log_lines(vv_text rest) {
  while (rest.size) {
    vv_text line = vv_text_trim(vv_text_split(&rest, '\n'));
    if (line.size && !vv_text_starts(line, "# schema_version")) return true;
  }
  return false;
}

static bool screen(void *context, vv_error *error) {
  screening *self = context;
  vv_package_facts *facts = self->facts;
  if (!vv_unpack_upload(self->archive, self->max_bytes, &self->package, error) ||
      !vv_claims_read(&self->package, &self->claims, error)) {
    return false;
  }
  snprintf(facts->id, sizeof facts->id, "%s", self->claims.package_id);
  snprintf(facts->device_id, sizeof facts->device_id, "%s", self->claims.device_id);
  snprintf(facts->app, sizeof facts->app, "%s", self->claims.package_name);
  facts->has_log_lines = has_log_lines(vv_buffer_text(&self->package.files[VV_FILE_LOG]));
  return true;
}

bool vv_package_screen(vv_text archive, int64_t max_unpacked_bytes, vv_package_facts *facts,
                       vv_error *error) {
  screening self = {archive, max_unpacked_bytes, .facts = facts};
  bool is_sound = vv_guard(screen, &self, error);
  facts->is_too_large = self.package.is_too_large;
  vv_claims_free(&self.claims);
  vv_unpacked_free(&self.package);
  // The device would drop a package that was refused, and this is no fault of the package's.
  if (!is_sound && !strcmp(error->message, VV_OUT_OF_MEMORY)) vv_out_of_memory();
  return is_sound;
}
