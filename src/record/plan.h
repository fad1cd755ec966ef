// The presets, the changes that flags make to a binary TraceConfig, and questions about one.
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "wire/fields/config.h"
#include "wire/proto_writer.h"

#define VV_TRACK_EVENT_SOURCE "track_event"
#define VV_PACKAGES_SOURCE "android.packages_list"

// A preset as text; absent if there is none of that name.
vv_text vv_preset(const char *name, bool for_phone);

// What is zero or empty stays as the config has it.
typedef struct {
  uint32_t duration_ms;  // with triggers, how long to wait for one
  uint32_t buffer_kb;    // of each buffer
  uint64_t max_file_size;
  VV_VEC(vv_text) events;  // GROUP/EVENT, or an atrace category
  VV_VEC(vv_text) apps;
  bool for_phone;
} vv_plan_changes;

// Appends the changed config to `changed`. It also gets the sources that name processes and
// packages, if it has a use for them, and loses its output_path.
void vv_plan_change(vv_text config, const vv_plan_changes *changes, vv_proto_writer *changed);

typedef struct {
  vv_text name;
  vv_text entry;   // the TraceConfig.DataSource
  vv_text config;  // its DataSourceConfig
} vv_planned_source;

// Steps through the sources with a reader of the TraceConfig.
bool vv_plan_next_source(vv_proto_reader *config, vv_planned_source *source);
bool vv_plan_has_source(vv_text config, const char *name);

// Steps through the fields with one number.
bool vv_plan_next(vv_proto_reader *message, uint32_t number, vv_text *bytes);

// The FtraceConfig of its first linux.ftrace, or empty.
vv_text vv_plan_ftrace(vv_text config);

// 0 or a VV_TRIGGER_MODE.
uint32_t vv_plan_trigger_mode(vv_text config);
uint32_t vv_plan_longest_trigger_delay_ms(vv_text config);
