#include "field/policy.h"

#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "wire/field_protocol.h"

enum { LABEL = VV_FIELD_MAX_LABEL, MAX_QUOTA = 10000, MAX_WINDOW_MS = 3600000 };

static const char *const METADATA_FIELDS[] = {
    "app_version", "page",           "action",          "scenario_id",   "session_id",
    "action_id",   "trigger_reason", "refresh_rate_hz", "thermal_state", "device_model"};

typedef struct {
  int64_t schema_version, min_battery_percent, max_temperature_c, spool_max_bytes;
  const char *folder, *device_root, *device_model;
  json_t *callers, *presets, *daily_quotas, *metadata_fields, *log_tags, *upload_policy, *server;
  bool redact;
} policy_file;

static const vv_member FILE_MEMBERS[] = {
    VV_OPTIONAL(policy_file, schema_version, INT, 1),
    VV_REQUIRED(policy_file, folder, TEXT, PATH_MAX / 2),
    VV_REQUIRED(policy_file, callers, ARRAY, 1024),
    VV_REQUIRED(policy_file, presets, OBJECT, 0),
    VV_OPTIONAL(policy_file, daily_quotas, OBJECT, 0),
    VV_OPTIONAL(policy_file, min_battery_percent, INT, 100),
    VV_OPTIONAL(policy_file, max_temperature_c, INT, 200),
    VV_OPTIONAL(policy_file, metadata_fields, TEXTS, 64),
    VV_OPTIONAL(policy_file, log_tags, TEXTS, 256),
    VV_OPTIONAL(policy_file, redact, BOOL, 0),
    VV_OPTIONAL(policy_file, spool_max_bytes, INT, INT64_MAX),
    VV_OPTIONAL(policy_file, upload_policy, OBJECT, 0),
    VV_OPTIONAL(policy_file, server, OBJECT, 0),
    VV_OPTIONAL(policy_file, device_root, TEXT, PATH_MAX / 2),
    VV_OPTIONAL(policy_file, device_model, TEXT, LABEL),
    {0},
};

static const vv_member CALLER[] = {
    VV_REQUIRED(vv_caller_rule, package_name, TEXT, LABEL),
    VV_OPTIONAL(vv_caller_rule, app_version, TEXT, LABEL),
    VV_OPTIONAL(vv_caller_rule, executable, TEXT, PATH_MAX / 2),
    VV_OPTIONAL(vv_caller_rule, uid, INT, UINT32_MAX),
    VV_OPTIONAL(vv_caller_rule, presets, TEXTS, VV_MAX_PRESETS),
    {0},
};

static const vv_member PRESET[] = {
    VV_REQUIRED(vv_preset_rule, config, TEXT, PATH_MAX / 2),
    VV_OPTIONAL(vv_preset_rule, before_ms, INT, MAX_WINDOW_MS),
    VV_OPTIONAL(vv_preset_rule, after_ms, INT, MAX_WINDOW_MS),
    VV_OPTIONAL(vv_preset_rule, sampling_rate, REAL, 1),
    {0},
};

static const vv_member QUOTAS[] = {
    VV_OPTIONAL(vv_quotas, per_device, INT, MAX_QUOTA),
    VV_OPTIONAL(vv_quotas, per_user, INT, MAX_QUOTA),
    VV_OPTIONAL(vv_quotas, per_version, INT, MAX_QUOTA),
    VV_OPTIONAL(vv_quotas, per_trigger, INT, MAX_QUOTA),
    {0},
};

static const vv_member SERVER[] = {
    VV_REQUIRED(vv_server_rule, url, TEXT, 1024),
    VV_REQUIRED(vv_server_rule, public_key, TEXT, LABEL),
    VV_REQUIRED(vv_server_rule, token_file, TEXT, PATH_MAX / 2),
    VV_OPTIONAL(vv_server_rule, ca_file, TEXT, PATH_MAX / 2),
    {0},
};

vv_path vv_policy_path(const vv_policy *policy, const char *path) {
  return *path == '/' ? vv_path_in("", path + 1) : vv_path_in(policy->home.text, path);
}

bool vv_policy_keeps(const vv_policy *policy, const char *field) {
  if (policy->metadata_fields) return vv_json_lists(policy->metadata_fields, field);
  for (size_t i = 0; i < VV_LENGTH(METADATA_FIELDS); i++) {
    if (!strcmp(field, METADATA_FIELDS[i])) return true;
  }
  return false;
}

static bool read_presets(vv_policy *policy, json_t *presets, vv_error *error) {
  if (!json_object_size(presets) || json_object_size(presets) > VV_MAX_PRESETS) {
    return vv_fail(error, "presets must name 1 to %d of them", VV_MAX_PRESETS);
  }
  const char *name;
  json_t *entry;
  json_object_foreach(presets, name, entry) {
    char where[LABEL];
    snprintf(where, sizeof where, "presets.%s", name);
    vv_preset_rule rule = {name, .before_ms = 10000, .after_ms = VV_UNSET, .sampling_rate = 1};
    if (!vv_schema_read(entry, where, PRESET, &rule, error)) return false;
    vv_vec_push(&policy->presets, rule);
  }
  return true;
}

static bool read_callers(vv_policy *policy, const policy_file *file, vv_error *error) {
  if (!json_array_size(file->callers)) return vv_fail(error, "callers is empty");
  size_t i, j;
  json_t *entry, *name;
  json_array_foreach(file->callers, i, entry) {
    vv_caller_rule rule = {.uid = geteuid()};
    if (!vv_schema_read(entry, "callers[]", CALLER, &rule, error)) return false;
    json_array_foreach(rule.presets, j, name) {
      if (json_object_get(file->presets, json_string_value(name))) continue;
      return vv_fail(error, "callers[].presets: there is no preset %s", json_string_value(name));
    }
    vv_vec_push(&policy->callers, rule);
  }
  return true;
}

static bool read_policy(void *context, vv_error *error) {
  vv_policy *policy = context;
  policy_file file = {.min_battery_percent = 10,
                      .max_temperature_c = 45,
                      .spool_max_bytes = 256 << 20,
                      .redact = true};
  if (!vv_schema_read(policy->root, NULL, FILE_MEMBERS, &file, error)) return false;
  policy->state = vv_policy_path(policy, file.folder);
  if (file.device_root) policy->device_root = vv_policy_path(policy, file.device_root);
  policy->min_battery_percent = file.min_battery_percent;
  policy->max_temperature_c = file.max_temperature_c;
  policy->spool_max_bytes = file.spool_max_bytes;
  policy->device_model = file.device_model;
  policy->metadata_fields = file.metadata_fields;
  policy->log_tags = file.log_tags;
  policy->redact = file.redact;
  policy->quotas = (vv_quotas){8, MAX_QUOTA, MAX_QUOTA, MAX_QUOTA};
  return read_presets(policy, file.presets, error) && read_callers(policy, &file, error) &&
         vv_schema_read(file.daily_quotas, "daily_quotas", QUOTAS, &policy->quotas, error) &&
         vv_upload_policy_read(&policy->upload, file.upload_policy, error) &&
         (!file.server || vv_schema_read(file.server, "server", SERVER, &policy->server, error));
}

// The paths are made absolute, since an app may change its folder.
static bool load_policy(vv_policy *policy, const char *path, vv_error *error) {
  if (!(policy->root = vv_json_load(path, error))) return false;
  vv_path given;
  snprintf(given.text, sizeof given.text, "%s", path);
  if (!realpath(dirname(given.text), policy->home.text)) return vv_fail_on_path(path, error);
  return vv_guard(read_policy, policy, error) || vv_fail(error, "%s: %s", path, error->message);
}

vv_policy *vv_policy_load(const char *path, vv_error *error) {
  vv_policy *policy = calloc(1, sizeof *policy);
  if (policy ? load_policy(policy, path, error) : vv_fail(error, VV_OUT_OF_MEMORY)) return policy;
  vv_policy_free(policy);
  return NULL;
}

void vv_policy_free(vv_policy *policy) {
  if (!policy) return;
  json_decref(policy->root);
  vv_vec_free(&policy->callers);
  vv_vec_free(&policy->presets);
  free(policy);
}
