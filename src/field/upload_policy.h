// upload_policy.json: when a package may leave the device, and how long it may stay.
#pragma once

#include "base/json_reader.h"
#include "vivace/field_recorder.h"

enum { VV_UPLOAD_POLICY_VERSION = 2 };

typedef struct {
  int64_t policy_version, daily_device_quota, retention_days;
  int64_t min_battery_percent, max_temperature_c;
  const char *network, *encryption;
  json_t *approved_networks;
} vv_upload_policy;

// Starts from the defaults; `object` may be NULL, and must outlive the result.
bool vv_upload_policy_read(vv_upload_policy *policy, json_t *object, vv_error *error);

// With every default spelled out.
json_t *vv_upload_policy_json(const vv_upload_policy *policy);

bool vv_upload_policy_allows(const vv_upload_policy *policy, const vv_device_state *device,
                             vv_error *why_not);
