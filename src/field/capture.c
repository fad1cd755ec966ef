#include "field/capture.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/system.h"
#include "field/device.h"
#include "wire/field_protocol.h"

static bool runs_program(const vv_policy *policy, pid_t pid, const char *executable) {
  char link[32];
  struct stat running, listed;
  snprintf(link, sizeof link, "/proc/%d/exe", (int)pid);
  return !stat(link, &running) && !stat(vv_policy_path(policy, executable).text, &listed) &&
         running.st_dev == listed.st_dev && running.st_ino == listed.st_ino;
}

const vv_caller_rule *vv_find_caller(const vv_policy *policy, const struct ucred *peer,
                                     const char *preset) {
  VV_EACH (rule, &policy->callers) {
    if (rule->uid == peer->uid &&
        (!preset || !rule->presets || vv_json_lists(rule->presets, preset)) &&
        (!rule->executable || runs_program(policy, peer->pid, rule->executable))) {
      return rule;
    }
  }
  return NULL;
}

vv_field_reply vv_capture_allow(vv_capture *capture, const vv_preset *preset) {
  const vv_request *request = &capture->request;
  capture->caller = vv_find_caller(capture->policy, &capture->peer, request->preset);
  if (!preset || !capture->caller) {
    return vv_field_reply_of(VV_FIELD_NOT_ALLOWED, "this caller has no preset %s", request->preset);
  }
  capture->preset = preset;
  capture->trigger = vv_preset_trigger(preset, request->trigger);
  if (!capture->trigger || !vv_trigger_admits(capture->trigger, capture->caller->package_name)) {
    return vv_field_reply_of(VV_FIELD_NOT_ALLOWED, "the preset has no trigger %s for this caller",
                             request->trigger);
  }
  const vv_preset_rule *rule = preset->rule;
  int64_t after_ms = rule->after_ms == VV_UNSET ? capture->trigger->stop_delay_ms : rule->after_ms;
  int64_t before_ns = rule->before_ms * (int64_t)VV_NS_PER_MS;
  capture->from_ns = VV_MAX(request->elapsed_realtime_ns - before_ns, 0);  // none before the boot
  capture->to_ns = request->elapsed_realtime_ns + after_ms * (int64_t)VV_NS_PER_MS;
  capture->app_version = capture->caller->app_version ?: request->app_version;
  return (vv_field_reply){.decision = VV_FIELD_ACCEPTED};
}

// Takes over the pattern, which picks the captures that count.
static bool has_room(const vv_ledger *ledger, const char *name, int64_t limit, json_t *pattern,
                     vv_error *why_not) {
  int64_t used;
  vv_ledger_find(ledger->captures, pattern, &used);
  return used < limit ||
         vv_fail(why_not, "%s allows %" PRId64 " in 24 hours, and that is used up", name, limit);
}

static bool is_within_quotas(const vv_capture *capture, const vv_ledger *ledger,
                             vv_error *why_not) {
  if (!vv_ledger_grants_quota(ledger, why_not)) return false;
  const vv_quotas *quotas = &capture->policy->quotas;
  const char *app = capture->caller->package_name, *trigger = capture->request.trigger;
  int64_t own_limit = capture->trigger->max_per_day ?: INT64_MAX;
  return has_room(ledger, "per_device", quotas->per_device, json_object(), why_not) &&
         has_room(ledger, "per_user", quotas->per_user,
                  json_pack("{sI}", "uid", (json_int_t)capture->peer.uid), why_not) &&
         has_room(ledger, "per_version", quotas->per_version,
                  json_pack("{ss ss?}", "app", app, "version", capture->app_version), why_not) &&
         has_room(ledger, "per_trigger", quotas->per_trigger, json_pack("{ss}", "trigger", trigger),
                  why_not) &&
         has_room(ledger, "max_per_24_h", own_limit, json_pack("{ss}", "trigger", trigger),
                  why_not);
}

// What makes two requests the same one.
static json_t *identity_of(const vv_capture *capture) {
  const vv_request *request = &capture->request;
  return json_pack("{sI ss ss ss sI}", "uid", (json_int_t)capture->peer.uid, "app",
                   capture->caller->package_name, "preset", request->preset, "trigger",
                   request->trigger, "trigger_ns", (json_int_t)request->elapsed_realtime_ns);
}

// The quota is on disk before any package can be, so a kill wastes it but never exceeds it.
static bool charge(vv_capture *capture, vv_ledger *ledger, vv_error *error) {
  vv_id id;
  if (!vv_id_create(&id, error) || !vv_draft_begin(&capture->draft, ledger, id, error))
    return false;
  capture->device_id = ledger->device_id;
  json_t *entry = json_pack("{ss sI ss?}", "id", id.text, "at_ms", (json_int_t)ledger->now_ms,
                            "version", capture->app_version);
  if (json_array_append_new(ledger->captures, entry) ||
      json_object_update_new(entry, identity_of(capture))) {
    return vv_fail(error, VV_OUT_OF_MEMORY);
  }
  return vv_ledger_save(ledger, error);
}

static bool is_sampled(const vv_capture *capture) {
  double rate = capture->preset->rule->sampling_rate * (1 - capture->trigger->skip_probability);
  return (double)(vv_random() >> 11) * 0x1p-53 < rate;
}

static vv_field_reply consult(vv_capture *capture, vv_ledger *ledger) {
  vv_error error;
  const json_t *same = vv_ledger_find(ledger->captures, identity_of(capture), NULL);
  if (same) {
    return vv_field_reply_of(VV_FIELD_MERGED, "%s", json_string_value(json_object_get(same, "id")));
  }
  if (!is_sampled(capture)) return vv_field_reply_of(VV_FIELD_SAMPLED_OUT, "by the sampling rate");
  if (!is_within_quotas(capture, ledger, &error)) {
    return vv_field_reply_of(VV_FIELD_OVER_QUOTA, "%s", error.message);
  }
  return charge(capture, ledger, &error)
             ? vv_field_reply_of(VV_FIELD_ACCEPTED, "%s", capture->draft.id.text)
             : vv_field_reply_of(VV_FIELD_UNAVAILABLE, "%s", error.message);
}

vv_field_reply vv_capture_admit(vv_capture *capture, const vv_device *device) {
  const vv_policy *policy = capture->policy;
  vv_error error;
  capture->device = vv_device_read(device);
  if (!vv_device_is_fit(&capture->device, policy->min_battery_percent, policy->max_temperature_c,
                        &error)) {
    return vv_field_reply_of(VV_FIELD_DEVICE_UNFIT, "%s", error.message);
  }
  vv_ledger ledger;
  vv_field_reply reply = vv_ledger_open(&ledger, policy, &error)
                             ? consult(capture, &ledger)
                             : vv_field_reply_of(VV_FIELD_UNAVAILABLE, "%s", error.message);
  vv_ledger_close(&ledger);
  return reply;
}

void vv_capture_free(vv_capture *capture) {
  if (!capture) return;
  vv_draft_end(&capture->draft);
  vv_request_free(&capture->request);
  for (size_t i = 0; i < capture->merged_count; i++) vv_request_free(&capture->merged[i]);
  free(capture);
}
