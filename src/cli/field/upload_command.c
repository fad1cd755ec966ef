#include <poll.h>
#include <stdio.h>

#include "base/json_writer.h"
#include "cli/field/commands.h"
#include "field/device.h"
#include "field/upload.h"

enum { WATCH_PERIOD_MS = 60000 };

static const char *const OUTCOME_NAMES[] = {"sent", "deferred", "failed", "dropped"};

typedef struct {
  bool wants_json, hides_deferred, has_trouble;
} printing;

static void print_outcome(const vv_spooled *package, vv_upload_outcome outcome, const char *reason,
                          void *context) {
  printing *self = context;
  self->has_trouble |= outcome >= VV_UPLOAD_FAILED;
  if (outcome == VV_UPLOAD_DEFERRED && self->hides_deferred) return;
  if (!self->wants_json) {
    return (void)printf("%s %s: %s\n", OUTCOME_NAMES[outcome], package->id.text, reason);
  }
  vv_buffer out = {0};
  vv_json json = {.out = &out};
  vv_json_begin_object(&json, NULL);
  vv_json_string(&json, "package_id", package->id.text);
  vv_json_string(&json, "outcome", OUTCOME_NAMES[outcome]);
  vv_json_string(&json, "reason", reason);
  vv_json_end_object(&json);
  puts(vv_buffer_string(&out));
  vv_vec_free(&out);
}

// Once it watches, trouble such as a full disk is waited out.
vv_exit_code vv_field_upload(const vv_field_arguments *arguments) {
  printing printer = {.wants_json = arguments->wants_json};
  vv_uploader uploader = {arguments->policy, vv_linux_device(arguments->policy->device_root.text),
                          arguments->now, print_outcome, &printer};
  vv_error error;
  int64_t retry_in_ms;
  if (!vv_upload_pass(&uploader, &retry_in_ms, &error)) return vv_cli_fail("%s", error.message);
  if (!arguments->watch) return printer.has_trouble ? VV_EXIT_FINDING : VV_EXIT_OK;
  printer.hides_deferred = true;
  uploader.ignores_backoff = false;
  for (;;) {
    poll(NULL, 0, retry_in_ms ? (int)VV_MIN(retry_in_ms, WATCH_PERIOD_MS) : WATCH_PERIOD_MS);
    if (!vv_upload_pass(&uploader, &retry_in_ms, &error)) vv_cli_warn("%s", error.message);
  }
}
