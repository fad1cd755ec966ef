// The policy file: who may ask for what and how often, what a package holds, and where it goes.
#pragma once

#include "base/vec.h"
#include "field/files.h"
#include "field/upload_policy.h"

enum { VV_UNSET = -1, VV_MAX_PRESETS = 15 };

typedef struct {
  const char *package_name, *app_version;
  const char *executable;  // NULL admits any program of the user
  int64_t uid;
  json_t *presets;  // NULL allows them all
} vv_caller_rule;

typedef struct {
  const char *name, *config;
  int64_t before_ms;
  int64_t after_ms;  // VV_UNSET leaves it to each trigger's stop_delay_ms
  double sampling_rate;
} vv_preset_rule;

// Packages in any 24 hours.
typedef struct {
  int64_t per_device, per_user, per_version, per_trigger;
} vv_quotas;

typedef struct {
  const char *url, *public_key, *token_file, *ca_file;
} vv_server_rule;

// Its texts and lists lead into `root`.
typedef struct {
  json_t *root;
  vv_path home;              // of the file, where relative paths start
  vv_path state;             // the folder of the ledger and the spool
  vv_path device_root;       // empty for this machine
  const char *device_model;  // NULL asks the firmware
  VV_VEC(vv_caller_rule) callers;
  VV_VEC(vv_preset_rule) presets;
  vv_quotas quotas;
  int64_t min_battery_percent, max_temperature_c, spool_max_bytes;
  json_t *metadata_fields, *log_tags;
  bool redact;
  vv_upload_policy upload;
  vv_server_rule server;  // all NULL if there is none
} vv_policy;

// NULL on failure.
vv_policy *vv_policy_load(const char *path, vv_error *error);
void vv_policy_free(vv_policy *policy);

// Where a path in the policy leads.
vv_path vv_policy_path(const vv_policy *policy, const char *path);

// Whether a package may hold the app's value for this field.
bool vv_policy_keeps(const vv_policy *policy, const char *field);
