// A binary TraceConfig, checked and decoded. Its texts point into the bytes that it came from.
#pragma once

#include "base/error.h"
#include "wire/fields/config.h"
#include "wire/proto_reader.h"

enum { VV_MAX_BUFFERS = 128, VV_MAX_TRIGGERS = 128, VV_MAX_CONFIG_SOURCES = 256 };

typedef struct {
  uint64_t size;
  bool discards;
  vv_text name;
} vv_buffer_config;

typedef struct {
  vv_text name;
  vv_text entry;   // the TraceConfig.DataSource
  vv_text config;  // its DataSourceConfig
  uint32_t buffer;
} vv_source_config;

typedef struct {
  vv_text name, producer_pattern;
  uint32_t stop_delay_ms, max_per_day;
  double skip_probability;
} vv_trigger_rule;

typedef struct {
  vv_text bytes;
  vv_text unique_name, output_path;
  uint32_t duration_ms, flush_period_ms, clear_period_ms;
  uint32_t flush_timeout_ms, stop_timeout_ms, write_period_ms;  // with defaults filled in
  bool write_into_file;
  uint64_t max_file_size;  // 0 is no limit
  bool without_clocks, without_config, without_system_info, without_service_events;
  uint32_t trigger_mode;  // 0 or a VV_TRIGGER_MODE
  uint32_t trigger_timeout_ms;

  size_t buffer_count, source_count, trigger_count;
  vv_buffer_config buffers[VV_MAX_BUFFERS];
  vv_source_config sources[VV_MAX_CONFIG_SOURCES];
  vv_trigger_rule triggers[VV_MAX_TRIGGERS];
} vv_config;

// Refuses a config that contradicts itself, or that has a filter which the service cannot apply.
bool vv_config_decode(vv_config *config, vv_text bytes, vv_error *error);

// Whether the source's producer name filters let this producer in.
bool vv_source_admits(const vv_source_config *source, const char *producer);
bool vv_trigger_admits(const vv_trigger_rule *rule, const char *producer);
