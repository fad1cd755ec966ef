#include "wire/config_catalog.h"

#include "wire/config_rows.h"
#include "wire/quoted.h"

static const vv_config_name SYSTEM_NAMES[] = {
#include "wire/fields/config_system.def"
    {0},
};

static const vv_config_name UNSERVED_NAMES[] = {
#include "wire/fields/config_unserved.def"
    {0},
};

const vv_config_schema vv_config_catalog = {
    {vv_sdk_config_names, SYSTEM_NAMES, UNSERVED_NAMES}, true, NULL};

static const char *const SERVED_SOURCES[] = {"track_event", "linux.ftrace", "linux.process_stats"};

// A name outside these may be an app's own source.
static const char *const PERFETTO_SOURCE_PREFIXES[] = {
    "android.", "linux.", "gpu.", "vulkan.", "org.chromium.", "perfetto.", "qnx.", "windows."};

// Each keeps something out of the trace.
static const char *const PRIVACY_FILTERS[] = {"trace_filter", "print_filter", "tids_to_trace",
                                              "machine_name_filter"};

enum { MAX_WARNINGS = 50, TYPO_DISTANCE = 2 };

typedef struct {
  const vv_warnings *warnings;
  int count;
  vv_error *error;
} review;

static bool can_warn(review *state) { return state->count++ < MAX_WARNINGS; }

static const vv_config_name *find_field(const char *message, uint32_t number, bool *is_served) {
  vv_config_cursor cursor = {0};
  const vv_config_name *row;
  while ((row = vv_config_next_name(&vv_config_catalog, message, &cursor)) &&
         (uint32_t)row->number != number) {
  }
  *is_served = row && vv_config_catalog.tables[cursor.table] != UNSERVED_NAMES;
  return row;
}

static void check_source_name(review *state, vv_text name) {
  for (size_t i = 0; i < VV_LENGTH(SERVED_SOURCES); i++) {
    size_t distance = vv_config_name_distance(name, SERVED_SOURCES[i]);
    if (vv_text_is(name, SERVED_SOURCES[i])) return;
    if (distance > TYPO_DISTANCE || !can_warn(state)) continue;
    vv_warn(state->warnings, "no data source of ours is named '%s'; did you mean %s?",
            vv_quoted(name).text, SERVED_SOURCES[i]);
    return;
  }
  for (size_t i = 0; i < VV_LENGTH(PERFETTO_SOURCE_PREFIXES); i++) {
    if (!vv_text_starts(name, PERFETTO_SOURCE_PREFIXES[i]) || !can_warn(state)) continue;
    vv_warn(state->warnings, "the data source %s is not served, unless another producer has it",
            vv_quoted(name).text);
  }
}

static bool is_privacy_filter(const vv_config_name *field) {
  for (size_t i = 0; i < VV_LENGTH(PRIVACY_FILTERS); i++) {
    if (!strcmp(field->name, PRIVACY_FILTERS[i])) return true;
  }
  return false;
}

// No served message contains itself, so the depth is bounded.
static bool check_message(review *state, const char *message, vv_text bytes) {
  vv_proto_reader reader = vv_proto_read(bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    bool is_served;
    const vv_config_name *known = find_field(message, field.number, &is_served);
    if (!known) {
      if (can_warn(state)) vv_warn(state->warnings, "%s has no field %u", message, field.number);
    } else if (is_privacy_filter(known)) {
      return vv_fail(state->error, "%s is not served, and ignoring it would leak what it hides",
                     known->name);
    } else if (!is_served) {
      if (can_warn(state)) vv_warn(state->warnings, "%s.%s is not served", message, known->name);
    } else if (known->type == VV_CONFIG_TYPE_MESSAGE) {
      if (!check_message(state, known->type_name, field.bytes)) return false;
    } else if (field.number == VV_SOURCE_CONFIG_NAME && !strcmp(message, "DataSourceConfig")) {
      check_source_name(state, field.bytes);
    }
  }
  return !reader.malformed || vv_fail(state->error, "the binary config is damaged, in %s", message);
}

bool vv_config_check_served(vv_text binary, const vv_warnings *warnings, vv_error *error) {
  return check_message(&(review){warnings, 0, error}, "TraceConfig", binary);
}
