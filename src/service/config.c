#include "service/config.h"

#include <stddef.h>
#include <stdlib.h>

#include "service/name_pattern.h"
#include "wire/quoted.h"

enum {
  DEFAULT_PERIOD_MS = 5000,  // also of the timeouts
  SHORTEST_PERIOD_MS = 100,
  LARGEST_BUFFER_KB = 16 << 20,
};

bool vv_source_admits(const vv_source_config *source, const char *producer) {
  bool filtered = false;
  vv_proto_reader reader = vv_proto_read(source->entry);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    bool is_name = field.number == VV_DATA_SOURCE_PRODUCER_NAME_FILTER;
    if (!is_name && field.number != VV_DATA_SOURCE_PRODUCER_NAME_REGEX_FILTER) continue;
    filtered = true;
    if (vv_text_is(field.bytes, producer) && is_name) return true;
    if (!is_name && field.bytes.size && vv_name_pattern_matches(field.bytes, producer)) return true;
  }
  return !filtered;
}

bool vv_trigger_admits(const vv_trigger_rule *rule, const char *producer) {
  return !rule->producer_pattern.size || vv_name_pattern_matches(rule->producer_pattern, producer);
}

static bool fail_damaged(vv_error *error) { return vv_fail(error, "the binary config is damaged"); }

#define UNPACK(message, fields) vv_proto_unpack(message, fields, VV_LENGTH(fields))

static bool add_buffer(vv_config *config, vv_text message, vv_error *error) {
  vv_proto_field fields[VV_BUFFER_CONFIG_NAME + 1];
  if (!UNPACK(message, fields)) return fail_damaged(error);
  if (config->buffer_count == VV_MAX_BUFFERS) {
    return vv_fail(error, "more than %d buffers", VV_MAX_BUFFERS);
  }
  uint64_t size_kb = fields[VV_BUFFER_CONFIG_SIZE_KB].value;
  if (!size_kb || size_kb > LARGEST_BUFFER_KB) {
    return vv_fail(error, "buffer %zu: size_kb must be from 1 to %d", config->buffer_count,
                   LARGEST_BUFFER_KB);
  }
  config->buffers[config->buffer_count++] = (vv_buffer_config){
      .size = size_kb << 10,
      .discards = fields[VV_BUFFER_CONFIG_FILL_POLICY].value == VV_FILL_DISCARD,
      .name = fields[VV_BUFFER_CONFIG_NAME].bytes,
  };
  return true;
}

static bool find_buffer(const vv_config *config, vv_source_config *source, uint64_t index,
                        vv_text name, vv_error *error) {
  for (source->buffer = 0; source->buffer < config->buffer_count; source->buffer++) {
    if (name.size ? vv_text_equal(name, config->buffers[source->buffer].name)
                  : source->buffer == index) {
      return true;
    }
  }
  if (name.size) {
    return vv_fail(error, "%s: no buffer is named '%s'", vv_quoted(source->name).text,
                   vv_quoted(name).text);
  }
  return vv_fail(error, "%s: target_buffer is %llu, but the last buffer is %zu",
                 vv_quoted(source->name).text, (unsigned long long)index, config->buffer_count - 1);
}

static bool add_source(vv_config *config, vv_text entry, vv_error *error) {
  if (config->source_count == VV_MAX_CONFIG_SOURCES) {
    return vv_fail(error, "more than %d data sources", VV_MAX_CONFIG_SOURCES);
  }
  vv_source_config *source = &config->sources[config->source_count++];
  *source = (vv_source_config){.entry = entry};
  vv_proto_reader reader = vv_proto_read(entry);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_DATA_SOURCE_CONFIG) source->config = field.bytes;
    bool is_pattern = field.number == VV_DATA_SOURCE_PRODUCER_NAME_REGEX_FILTER;
    if (is_pattern && !vv_name_pattern_check(field.bytes, error)) return false;
  }
  vv_proto_field fields[VV_SOURCE_CONFIG_TRACK_EVENT + 1], none;
  if (reader.malformed || !UNPACK(source->config, fields) ||
      !vv_proto_unpack(fields[VV_SOURCE_CONFIG_TRACK_EVENT].bytes, &none, 1)) {
    return fail_damaged(error);
  }
  source->name = fields[VV_SOURCE_CONFIG_NAME].bytes;
  if (!source->name.size) return vv_fail(error, "a data source has no name");
  return find_buffer(config, source, fields[VV_SOURCE_CONFIG_TARGET_BUFFER].value,
                     fields[VV_SOURCE_CONFIG_TARGET_BUFFER_NAME].bytes, error);
}

static bool add_trigger(vv_config *config, vv_text message, vv_error *error) {
  vv_proto_field fields[VV_TRIGGER_RULE_SKIP_PROBABILITY + 1];
  if (!UNPACK(message, fields)) return fail_damaged(error);
  if (config->trigger_count == VV_MAX_TRIGGERS) {
    return vv_fail(error, "more than %d triggers", VV_MAX_TRIGGERS);
  }
  vv_trigger_rule rule = {
      .name = fields[VV_TRIGGER_RULE_NAME].bytes,
      .producer_pattern = fields[VV_TRIGGER_RULE_PRODUCER_NAME_REGEX].bytes,
      .stop_delay_ms = (uint32_t)fields[VV_TRIGGER_RULE_STOP_DELAY_MS].value,
      .max_per_day = (uint32_t)fields[VV_TRIGGER_RULE_MAX_PER_24_H].value,
      .skip_probability = vv_proto_double(fields[VV_TRIGGER_RULE_SKIP_PROBABILITY].value),
  };
  if (!rule.name.size) return vv_fail(error, "a trigger has no name");
  if (!(rule.skip_probability >= 0 && rule.skip_probability <= 1)) {
    return vv_fail(error, "%s: skip_probability must be from 0 to 1", vv_quoted(rule.name).text);
  }
  for (size_t i = 0; i < config->trigger_count; i++) {
    if (vv_text_equal(config->triggers[i].name, rule.name)) {
      return vv_fail(error, "two triggers are named '%s'", vv_quoted(rule.name).text);
    }
  }
  config->triggers[config->trigger_count++] = rule;
  return vv_name_pattern_check(rule.producer_pattern, error);
}

static bool add_each(vv_config *config, vv_text message, uint32_t number,
                     bool (*add)(vv_config *, vv_text, vv_error *), vv_error *error) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == number && !add(config, field.bytes, error)) return false;
  }
  return true;
}

static bool decode_triggers(vv_config *config, vv_text message, vv_error *error) {
  vv_proto_field fields[VV_TRIGGER_CONFIG_USE_CLONE_IF_AVAILABLE + 1];
  if (!UNPACK(message, fields)) return fail_damaged(error);
  if (!add_each(config, message, VV_TRIGGER_CONFIG_TRIGGERS, add_trigger, error)) return false;
  uint64_t mode = fields[VV_TRIGGER_CONFIG_MODE].value;
  if (!mode && !config->trigger_count) return true;
  if (mode == VV_TRIGGER_MODE_STOP && fields[VV_TRIGGER_CONFIG_USE_CLONE_IF_AVAILABLE].value) {
    mode = VV_TRIGGER_MODE_CLONE;
  }
  if (mode != VV_TRIGGER_MODE_START && mode != VV_TRIGGER_MODE_STOP &&
      mode != VV_TRIGGER_MODE_CLONE) {
    return vv_fail(error, "trigger_mode must be START_TRACING, STOP_TRACING or CLONE_SNAPSHOT");
  }
  if (!config->trigger_count) return vv_fail(error, "trigger_config has no triggers");
  if (config->duration_ms) {
    return vv_fail(error, "duration_ms cannot go with triggers; use trigger_timeout_ms");
  }
  if (config->write_into_file && mode != VV_TRIGGER_MODE_START) {
    return vv_fail(error, "write_into_file would write a trace whether or not a trigger fires");
  }
  config->trigger_mode = (uint32_t)mode;
  config->trigger_timeout_ms = (uint32_t)fields[VV_TRIGGER_CONFIG_TIMEOUT_MS].value;
  return true;
}

static uint32_t or_default(uint64_t ms) { return (uint32_t)ms ? (uint32_t)ms : DEFAULT_PERIOD_MS; }

static bool decode_settings(vv_config *config, const vv_proto_field *fields) {
  vv_proto_field builtin[VV_BUILTIN_DISABLE_SERVICE_EVENTS + 1];
  vv_proto_field incremental[VV_INCREMENTAL_CLEAR_PERIOD_MS + 1];
  if (!UNPACK(fields[VV_CONFIG_BUILTIN_DATA_SOURCES].bytes, builtin) ||
      !UNPACK(fields[VV_CONFIG_INCREMENTAL_STATE_CONFIG].bytes, incremental)) {
    return false;
  }
  config->unique_name = fields[VV_CONFIG_UNIQUE_SESSION_NAME].bytes;
  config->output_path = fields[VV_CONFIG_OUTPUT_PATH].bytes;
  config->duration_ms = (uint32_t)fields[VV_CONFIG_DURATION_MS].value;
  config->flush_period_ms = (uint32_t)fields[VV_CONFIG_FLUSH_PERIOD_MS].value;
  config->clear_period_ms = (uint32_t)incremental[VV_INCREMENTAL_CLEAR_PERIOD_MS].value;
  config->flush_timeout_ms = or_default(fields[VV_CONFIG_FLUSH_TIMEOUT_MS].value);
  config->stop_timeout_ms = or_default(fields[VV_CONFIG_STOP_TIMEOUT_MS].value);
  config->write_period_ms =
      VV_MAX(or_default(fields[VV_CONFIG_FILE_WRITE_PERIOD_MS].value), SHORTEST_PERIOD_MS);
  config->write_into_file = fields[VV_CONFIG_WRITE_INTO_FILE].value;
  config->max_file_size = fields[VV_CONFIG_MAX_FILE_SIZE_BYTES].value;
  config->without_clocks = builtin[VV_BUILTIN_DISABLE_CLOCK_SNAPSHOTTING].value;
  config->without_config = builtin[VV_BUILTIN_DISABLE_TRACE_CONFIG].value;
  config->without_system_info = builtin[VV_BUILTIN_DISABLE_SYSTEM_INFO].value;
  config->without_service_events = builtin[VV_BUILTIN_DISABLE_SERVICE_EVENTS].value;
  return true;
}

bool vv_config_decode(vv_config *config, vv_text bytes, vv_error *error) {
  memset(config, 0, offsetof(vv_config, buffers));
  config->bytes = bytes;
  vv_proto_field fields[VV_CONFIG_TRACE_FILTER + 1];
  if (!UNPACK(bytes, fields) || !decode_settings(config, fields)) return fail_damaged(error);
  if (fields[VV_CONFIG_TRACE_FILTER].number) {
    return vv_fail(error, "trace_filter is not served, and ignoring it would leak what it hides");
  }
  if (!add_each(config, bytes, VV_CONFIG_BUFFERS, add_buffer, error)) return false;
  if (!config->buffer_count) {
    return vv_fail(error, "the config has no buffer; add one such as: buffers { size_kb: 65536 }");
  }
  return add_each(config, bytes, VV_CONFIG_DATA_SOURCES, add_source, error) &&
         decode_triggers(config, fields[VV_CONFIG_TRIGGER_CONFIG].bytes, error);
}
