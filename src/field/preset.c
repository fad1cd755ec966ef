#include "field/preset.h"

#include "base/file.h"
#include "wire/config_catalog.h"

static bool check_flight_recorder(const vv_config *config, vv_error *error) {
  if (!config->trigger_count || config->trigger_mode == VV_TRIGGER_MODE_START) {
    return vv_fail(error, "a preset needs a trigger_config of STOP_TRACING or CLONE_SNAPSHOT");
  }
  for (size_t i = 0; i < config->buffer_count; i++) {
    if (config->buffers[i].discards) return vv_fail(error, "a preset's buffers must be rings");
  }
  return config->source_count || vv_fail(error, "it has no data source");
}

static bool stays_when_armed(uint32_t field) {
  return field != VV_CONFIG_TRIGGER_CONFIG && field != VV_CONFIG_UNIQUE_SESSION_NAME &&
         field != VV_CONFIG_OUTPUT_PATH && field != VV_CONFIG_MAX_FILE_SIZE_BYTES;
}

bool vv_preset_load(vv_preset *preset, const vv_policy *policy, const vv_preset_rule *rule,
                    const vv_warnings *warnings, vv_error *error) {
  const vv_path path = vv_policy_path(policy, rule->config);
  size_t size;
  preset->rule = rule;
  if (!(preset->text = vv_file_read(path.text, VV_MAX_CONFIG_SIZE, &size, error))) return false;
  vv_text text = {preset->text, size};
  if (!vv_config_parse(text, path.text, &vv_config_catalog, warnings, &preset->binary, error)) {
    return false;
  }
  vv_text binary = vv_proto_written(&preset->binary);
  if (strlen(preset->text) != size || vv_text_equal(text, binary)) {
    return vv_fail(error, "%s: a preset must be UTF-8 text, since packages quote it", path.text);
  }
  if (!vv_config_decode(&preset->config, binary, error) ||
      !check_flight_recorder(&preset->config, error)) {
    return vv_fail(error, "%s: %s", path.text, error->message);
  }
  vv_proto_reader reader = vv_proto_read(binary);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (stays_when_armed(field.number)) vv_put_field(&preset->armed, &field);
  }
  return !preset->armed.failed || vv_fail(error, VV_OUT_OF_MEMORY);
}

void vv_preset_free(vv_preset *preset) {
  free(preset->text);
  vv_proto_free(&preset->binary);
  vv_proto_free(&preset->armed);
}

const vv_trigger_rule *vv_preset_trigger(const vv_preset *preset, const char *name) {
  for (size_t i = 0; i < preset->config.trigger_count; i++) {
    if (vv_text_is(preset->config.triggers[i].name, name)) return &preset->config.triggers[i];
  }
  return NULL;
}
