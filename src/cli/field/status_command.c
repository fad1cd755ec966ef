#include <inttypes.h>
#include <stdio.h>

#include "base/json_writer.h"
#include "cli/field/commands.h"
#include "field/device.h"
#include "field/spool.h"

typedef struct {
  vv_device_state device;
  vv_ledger ledger;
  vv_spool spool;
  int64_t retry_in_s;
} status;

static int64_t age_in_s(const status *self, const vv_spooled *package) {
  return (self->ledger.age_clock_ms - package->made_ms) / 1000;
}

static void write_text(const status *self, vv_buffer *out) {
  const vv_device_state *device = &self->device;
  const vv_ledger *ledger = &self->ledger;
  const vv_policy *policy = ledger->policy;
  vv_buffer_printf(out, "device    %s\nnetwork   %s%s%s\n", ledger->device_id.text, device->network,
                   *device->interface ? " on " : "", device->interface);
  vv_buffer_printf(out, "battery   %d%%%s%s\n", device->battery_percent,
                   device->is_throttled ? ", throttled for heat" : "",
                   device->is_background_restricted ? ", background work restricted" : "");
  vv_buffer_printf(out, "captures  %zu of %" PRId64 " in 24 hours\n",
                   json_array_size(ledger->captures), policy->quotas.per_device);
  vv_buffer_printf(out, "uploads   %zu of %" PRId64 " in 24 hours",
                   json_array_size(ledger->uploads), policy->upload.daily_device_quota);
  if (self->retry_in_s) vv_buffer_printf(out, ", next try in %" PRId64 " s", self->retry_in_s);
  VV_EACH (package, &self->spool) {
    vv_buffer_printf(out, "\npackage   %s, %" PRId64 " bytes, %" PRId64 " s old",
                     vv_spool_path(policy, package).text, package->bytes, age_in_s(self, package));
  }
}

static void write_json(const status *self, vv_buffer *out) {
  vv_json json = {.out = out, .indent_depth = 2};
  vv_json_begin_object(&json, NULL);
  vv_json_string(&json, "device_id", self->ledger.device_id.text);
  vv_json_string(&json, "network", self->device.network);
  vv_json_string(&json, "interface", self->device.interface);
  vv_json_int(&json, "battery_percent", self->device.battery_percent);
  vv_json_int(&json, "battery_celsius", self->device.battery_celsius);
  vv_json_bool(&json, "throttled", self->device.is_throttled);
  vv_json_bool(&json, "background_restricted", self->device.is_background_restricted);
  vv_json_int(&json, "captures_in_24_h", (int64_t)json_array_size(self->ledger.captures));
  vv_json_int(&json, "uploads_in_24_h", (int64_t)json_array_size(self->ledger.uploads));
  vv_json_int(&json, "retry_in_s", self->retry_in_s);
  vv_json_begin_array(&json, "packages");
  VV_EACH (package, &self->spool) {
    vv_json_begin_object(&json, NULL);
    vv_json_string(&json, "package_id", package->id.text);
    vv_json_string(&json, "path", vv_spool_path(self->ledger.policy, package).text);
    vv_json_int(&json, "bytes", package->bytes);
    vv_json_int(&json, "age_s", age_in_s(self, package));
    vv_json_end_object(&json);
  }
  vv_json_end_array(&json);
  vv_json_end_object(&json);
}

vv_exit_code vv_field_status(const vv_field_arguments *arguments) {
  const vv_device device = vv_linux_device(arguments->policy->device_root.text);
  status self = {.device = vv_device_read(&device)};
  vv_ledger *ledger = &self.ledger;
  vv_buffer out = {0};
  vv_error error;
  bool is_open = vv_ledger_open(ledger, arguments->policy, &error);
  if (is_open) {
    self.retry_in_s = (vv_ledger_retry_in_ms(ledger) + 999) / 1000;
    vv_spool_list(ledger, &self.spool);
    (arguments->wants_json ? write_json : write_text)(&self, &out);
  }
  vv_ledger_close(ledger);
  if (is_open) puts(vv_buffer_string(&out));
  vv_vec_free(&out);
  vv_vec_free(&self.spool);
  return is_open ? VV_EXIT_OK : vv_cli_fail("%s", error.message);
}
