// A TraceConfig that the policy allows, made ready to stay armed.
#pragma once

#include "field/policy.h"
#include "service/config.h"
#include "wire/config_text.h"

typedef struct {
  const vv_preset_rule *rule;
  char *text;  // as the file has it
  vv_proto_writer binary;
  vv_config config;
  // Without its triggers and their timeout. The broker applies those itself, so the session never
  // ends, quotas outlast the service, and no producer can get round the policy.
  vv_proto_writer armed;
} vv_preset;

// `preset` starts as zeros. Release it after a failure too.
bool vv_preset_load(vv_preset *preset, const vv_policy *policy, const vv_preset_rule *rule,
                    const vv_warnings *warnings, vv_error *error);
void vv_preset_free(vv_preset *preset);

// NULL if the preset does not declare it.
const vv_trigger_rule *vv_preset_trigger(const vv_preset *preset, const char *name);
