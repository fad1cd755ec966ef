#include "record/plan.h"

#include <stdio.h>

#include "base/embedded.h"
#include "probes/kernel/probes.h"
#include "wire/fields/ftrace.h"

extern const vv_embedded_file vv_preset_files[];

vv_text vv_preset(const char *name, bool for_phone) {
  char path[128];
  snprintf(path, sizeof path, "%s/%s.pbtxt", for_phone ? "android" : "linux", name);
  const vv_embedded_file *file = vv_preset_files;
  while (file->name && strcmp(file->name, path) != 0) file++;
  return file->text;
}

bool vv_plan_next(vv_proto_reader *message, uint32_t number, vv_text *bytes) {
  for (vv_proto_field field; vv_proto_next(message, &field);) {
    *bytes = field.bytes;
    if (field.number == number && field.type == VV_WIRE_BYTES) return true;
  }
  return false;
}

static vv_planned_source source_of(vv_text entry) {
  vv_text config = vv_proto_find(entry, VV_DATA_SOURCE_CONFIG).bytes;
  return (vv_planned_source){vv_proto_find(config, VV_SOURCE_CONFIG_NAME).bytes, entry, config};
}

bool vv_plan_next_source(vv_proto_reader *config, vv_planned_source *source) {
  vv_text entry;
  if (!vv_plan_next(config, VV_CONFIG_DATA_SOURCES, &entry)) return false;
  *source = source_of(entry);
  return true;
}

static vv_planned_source find_source(vv_text config, const char *name) {
  vv_proto_reader reader = vv_proto_read(config);
  for (vv_planned_source source; vv_plan_next_source(&reader, &source);) {
    if (vv_text_is(source.name, name)) return source;
  }
  return (vv_planned_source){0};
}

bool vv_plan_has_source(vv_text config, const char *name) {
  return find_source(config, name).entry.data;
}

vv_text vv_plan_ftrace(vv_text config) {
  return vv_proto_find(find_source(config, VV_FTRACE_SOURCE).config, VV_SOURCE_CONFIG_FTRACE).bytes;
}

uint32_t vv_plan_trigger_mode(vv_text config) {
  vv_text triggers = vv_proto_find(config, VV_CONFIG_TRIGGER_CONFIG).bytes;
  uint32_t mode = (uint32_t)vv_proto_find(triggers, VV_TRIGGER_CONFIG_MODE).value;
  bool prefers_clone = vv_proto_find(triggers, VV_TRIGGER_CONFIG_USE_CLONE_IF_AVAILABLE).value;
  return mode == VV_TRIGGER_MODE_STOP && prefers_clone ? VV_TRIGGER_MODE_CLONE : mode;
}

uint32_t vv_plan_longest_trigger_delay_ms(vv_text config) {
  uint64_t longest = 0;
  vv_proto_reader reader = vv_proto_read(vv_proto_find(config, VV_CONFIG_TRIGGER_CONFIG).bytes);
  for (vv_text rule; vv_plan_next(&reader, VV_TRIGGER_CONFIG_TRIGGERS, &rule);) {
    longest = VV_MAX(longest, vv_proto_find(rule, VV_TRIGGER_RULE_STOP_DELAY_MS).value);
  }
  return (uint32_t)longest;
}

static void put_all_but(vv_proto_writer *out, vv_text message, uint32_t number) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number != number) vv_put_field(out, &field);
  }
}

// Copies a message, with one number in it replaced.
static void put_with_number(vv_proto_writer *out, const vv_proto_field *message, uint32_t number,
                            uint64_t value) {
  size_t copy = vv_put_begin(out, message->number);
  put_all_but(out, message->bytes, number);
  vv_put_varint(out, number, value);
  vv_put_end(out, copy);
}

static void put_ftrace(vv_proto_writer *out, vv_planned_source source,
                       const vv_plan_changes *changes) {
  size_t entry = vv_put_begin(out, VV_CONFIG_DATA_SOURCES);
  put_all_but(out, source.entry, VV_DATA_SOURCE_CONFIG);
  size_t config = vv_put_begin(out, VV_DATA_SOURCE_CONFIG);
  if (!source.name.data) vv_put_string(out, VV_SOURCE_CONFIG_NAME, VV_FTRACE_SOURCE);
  put_all_but(out, source.config, VV_SOURCE_CONFIG_FTRACE);
  size_t ftrace = vv_put_begin(out, VV_SOURCE_CONFIG_FTRACE);
  put_all_but(out, vv_proto_find(source.config, VV_SOURCE_CONFIG_FTRACE).bytes, 0);
  VV_EACH (event, &changes->events) {
    bool has_group = vv_text_find(*event, "/");
    vv_put_text(out, has_group ? VV_FTRACE_CONFIG_EVENTS : VV_FTRACE_CONFIG_ATRACE_CATEGORIES,
                *event);
  }
  VV_EACH (app, &changes->apps) vv_put_text(out, VV_FTRACE_CONFIG_ATRACE_APPS, *app);
  vv_put_end(out, ftrace);
  vv_put_end(out, config);
  vv_put_end(out, entry);
}

// It shares the buffer of `beside`, a DataSourceConfig.
static void add_source(vv_proto_writer *out, const char *name, vv_text beside) {
  size_t entry = vv_put_begin(out, VV_CONFIG_DATA_SOURCES);
  size_t config = vv_put_begin(out, VV_DATA_SOURCE_CONFIG);
  vv_put_string(out, VV_SOURCE_CONFIG_NAME, name);
  vv_proto_reader reader = vv_proto_read(beside);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_SOURCE_CONFIG_TARGET_BUFFER ||
        field.number == VV_SOURCE_CONFIG_TARGET_BUFFER_NAME) {
      vv_put_field(out, &field);
    }
  }
  vv_put_end(out, config);
  vv_put_end(out, entry);
}

static void add_missing_sources(vv_text config, const vv_plan_changes *changes,
                                vv_proto_writer *out) {
  vv_planned_source ftrace = find_source(config, VV_FTRACE_SOURCE);
  if (!ftrace.entry.data && !changes->events.count && !changes->apps.count) return;
  if (!ftrace.entry.data) put_ftrace(out, ftrace, changes);
  if (!vv_plan_has_source(config, VV_PROCESS_STATS_SOURCE)) {
    add_source(out, VV_PROCESS_STATS_SOURCE, ftrace.config);
  }
  if (changes->for_phone && !vv_plan_has_source(config, VV_PACKAGES_SOURCE)) {
    add_source(out, VV_PACKAGES_SOURCE, ftrace.config);
  }
}

static bool is_replaced(uint32_t number, const vv_plan_changes *changes) {
  return number == VV_CONFIG_OUTPUT_PATH ||
         (number == VV_CONFIG_DURATION_MS && changes->duration_ms) ||
         (number == VV_CONFIG_MAX_FILE_SIZE_BYTES && changes->max_file_size) ||
         (number == VV_CONFIG_WRITE_INTO_FILE && changes->max_file_size);
}

void vv_plan_change(vv_text config, const vv_plan_changes *changes, vv_proto_writer *changed) {
  bool has_triggers = vv_plan_trigger_mode(config);
  vv_planned_source ftrace = find_source(config, VV_FTRACE_SOURCE);
  vv_proto_reader reader = vv_proto_read(config);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_CONFIG_BUFFERS && changes->buffer_kb) {
      put_with_number(changed, &field, VV_BUFFER_CONFIG_SIZE_KB, changes->buffer_kb);
    } else if (field.number == VV_CONFIG_TRIGGER_CONFIG && has_triggers && changes->duration_ms) {
      put_with_number(changed, &field, VV_TRIGGER_CONFIG_TIMEOUT_MS, changes->duration_ms);
    } else if (ftrace.entry.data && field.bytes.data == ftrace.entry.data) {
      put_ftrace(changed, ftrace, changes);
    } else if (!is_replaced(field.number, changes)) {
      vv_put_field(changed, &field);
    }
  }
  if (changes->duration_ms && !has_triggers) {
    vv_put_varint(changed, VV_CONFIG_DURATION_MS, changes->duration_ms);
  }
  if (changes->max_file_size) {
    vv_put_varint(changed, VV_CONFIG_WRITE_INTO_FILE, 1);
    vv_put_varint(changed, VV_CONFIG_MAX_FILE_SIZE_BYTES, changes->max_file_size);
  }
  add_missing_sources(config, changes, changed);
  if (changed->failed) vv_out_of_memory();
}
