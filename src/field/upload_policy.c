#include "field/upload_policy.h"

#include "field/device.h"

static const vv_member MEMBERS[] = {
    VV_OPTIONAL(vv_upload_policy, policy_version, INT, VV_UPLOAD_POLICY_VERSION),
    VV_OPTIONAL(vv_upload_policy, network, TEXT, 32),
    VV_OPTIONAL(vv_upload_policy, approved_networks, TEXTS, 64),
    VV_OPTIONAL(vv_upload_policy, daily_device_quota, INT, 10000),
    VV_OPTIONAL(vv_upload_policy, retention_days, INT, 3650),
    VV_OPTIONAL(vv_upload_policy, min_battery_percent, INT, 100),
    VV_OPTIONAL(vv_upload_policy, max_temperature_c, INT, 200),
    VV_OPTIONAL(vv_upload_policy, encryption, TEXT, 32),
    {0},
};

static bool network_is(const vv_upload_policy *policy, const char *rule) {
  return !strcmp(policy->network, rule);
}

bool vv_upload_policy_read(vv_upload_policy *policy, json_t *object, vv_error *error) {
  *policy = (vv_upload_policy){.policy_version = VV_UPLOAD_POLICY_VERSION,
                               .network = "wifi_only",
                               .daily_device_quota = 3,
                               .retention_days = 14,
                               .min_battery_percent = 20,
                               .max_temperature_c = 45,
                               .encryption = "required"};
  if (!vv_schema_read(object, "upload_policy", MEMBERS, policy, error)) return false;
  if (!network_is(policy, "wifi_only") && !network_is(policy, "approved_only") &&
      !network_is(policy, "any") && !network_is(policy, "never")) {
    return vv_fail(error, "upload_policy.network must be wifi_only, approved_only, any or never");
  }
  if (!policy->retention_days) return vv_fail(error, "upload_policy.retention_days cannot be 0");
  return !strcmp(policy->encryption, "required") ||
         vv_fail(error, "upload_policy.encryption can only be required");
}

json_t *vv_upload_policy_json(const vv_upload_policy *policy) {
  json_t *approved = policy->approved_networks;
  return json_pack("{si ss so sI sI sI sI ss}", "policy_version", VV_UPLOAD_POLICY_VERSION,
                   "network", policy->network, "approved_networks",
                   approved ? json_deep_copy(approved) : json_array(), "daily_device_quota",
                   (json_int_t)policy->daily_device_quota, "retention_days",
                   (json_int_t)policy->retention_days, "min_battery_percent",
                   (json_int_t)policy->min_battery_percent, "max_temperature_c",
                   (json_int_t)policy->max_temperature_c, "encryption", policy->encryption);
}

static bool allows_network(const vv_upload_policy *policy, const vv_device_state *device) {
  if (network_is(policy, "never")) return false;
  return network_is(policy, "any") ||
         (network_is(policy, "wifi_only") && !strcmp(device->network, "wifi")) ||
         vv_json_lists(policy->approved_networks, device->network) ||
         vv_json_lists(policy->approved_networks, device->interface);
}

bool vv_upload_policy_allows(const vv_upload_policy *policy, const vv_device_state *device,
                             vv_error *why_not) {
  if (!allows_network(policy, device)) {
    return vv_fail(why_not, "the network is %s, and the policy is %s", device->network,
                   policy->network);
  }
  if (device->is_background_restricted) return vv_fail(why_not, "background work is restricted");
  return vv_device_is_fit(device, policy->min_battery_percent, policy->max_temperature_c, why_not);
}
