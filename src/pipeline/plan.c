#include "pipeline/plan.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/duration.h"
#include "pipeline/settings.h"

enum { DEFAULT_RUNS = 10, DEFAULT_WARMUPS = 1, DEFAULT_RETRIES = 2, MOST_EXTRA_RUNS = 100 };

typedef vv_proto_field settings[VV_SETTING_COUNT];

const char *vv_plan_format(vv_plan *plan, const char *format, ...) {
  va_list arguments;
  char *text;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) vv_out_of_memory();
  const char *kept = vv_arena_string(&plan->strings, (vv_text){text, (size_t)size});
  free(text);
  return kept;
}

// An empty string is as good as none, which lets a side switch off what both share.
static const char *string_of(vv_plan *plan, const vv_proto_field *field) {
  return field->bytes.size ? vv_arena_string(&plan->strings, field->bytes) : NULL;
}

static const char *below(vv_plan *plan, const char *folder, const char *path) {
  return !path || *path == '/' ? path : vv_plan_format(plan, "%s/%s", folder, path);
}

// Commands get these two variables from their shell, and paths get them here.
static const char *path_of(vv_plan *plan, const vv_variant *variant, const char *folder,
                           const vv_proto_field *field) {
  if (!field->bytes.size) return NULL;
  plan->text.count = 0;
  for (vv_text rest = field->bytes; rest.size;) {
    if (vv_text_consume(&rest, "$VIVACE_WORK") || vv_text_consume(&rest, "${VIVACE_WORK}")) {
      vv_buffer_append(&plan->text, vv_text_of(variant->work));
    } else if (vv_text_consume(&rest, "$VIVACE_SIDE") || vv_text_consume(&rest, "${VIVACE_SIDE}")) {
      vv_buffer_append(&plan->text, vv_text_of(variant->name));
    } else {
      vv_vec_push(&plan->text, *rest.data);
      rest = vv_text_skip(rest, 1);
    }
  }
  return below(plan, folder, vv_arena_string(&plan->strings, vv_buffer_text(&plan->text)));
}

static bool add_instrumentation(vv_plan *plan, vv_variant *variant, vv_text message,
                                vv_error *error) {
  settings fields;
  vv_proto_unpack(message, fields, VV_SETTING_COUNT);
  vv_instrumentation step = {path_of(plan, variant, variant->directory, &fields[VV_SETTING_input]),
                             path_of(plan, variant, variant->directory, &fields[VV_SETTING_output]),
                             path_of(plan, variant, variant->directory, &fields[VV_SETTING_rules])};
  vv_vec_push(&variant->instrumentations, step);
  return (step.input && step.output) || vv_fail(error, "instrument needs an input and an output");
}

// Adds every occurrence of a repeated step.
static bool add_steps(vv_plan *plan, vv_variant *variant, vv_text message, vv_setting setting,
                      vv_error *error) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number != setting) continue;
    if (setting == VV_SETTING_instrument) {
      if (!add_instrumentation(plan, variant, field.bytes, error)) return false;
    } else if (field.bytes.size) {
      vv_vec_push(&variant->builds, string_of(plan, &field));
    }
  }
  return true;
}

// What a side does not say, the top of the file says for it.
static bool load_variant(vv_plan *plan, vv_side side, const char *folder, const settings shared,
                         vv_error *error) {
  vv_variant *variant = &plan->variants[side];
  vv_text own = shared[side == VV_BASE ? VV_SETTING_base : VV_SETTING_test].bytes;
  vv_text all = vv_proto_written(&plan->file);
  settings fields;
  vv_proto_unpack(own, fields, VV_SETTING_COUNT);
  vv_text builds = fields[VV_SETTING_build].number ? own : all;
  vv_text instrumentations = fields[VV_SETTING_instrument].number ? own : all;
  for (size_t i = 0; i < VV_SETTING_COUNT; i++) {
    if (!fields[i].number) fields[i] = shared[i];
  }
  variant->name = side == VV_BASE ? "base" : "test";
  variant->work = vv_plan_format(plan, "%s/work/%s", plan->output, variant->name);
  variant->directory = path_of(plan, variant, folder, &fields[VV_SETTING_directory]);
  if (!variant->directory) variant->directory = folder;
  variant->before_run = string_of(plan, &fields[VV_SETTING_before_run]);
  variant->run = string_of(plan, &fields[VV_SETTING_run]);
  variant->apk = path_of(plan, variant, variant->directory, &fields[VV_SETTING_apk]);
  const char *process = string_of(plan, &fields[VV_SETTING_process]);
  plan->criteria.options.processes[side] = process ? process : plan->package;
  if (plan->package ? !variant->apk || variant->run : !variant->run || variant->apk) {
    return vv_fail(error,
                   plan->package ? "with adb, %s needs an apk, and no run command"
                                 : "%s needs a run command; an apk needs adb { package: \"...\" }",
                   variant->name);
  }
  return add_steps(plan, variant, builds, VV_SETTING_build, error) &&
         add_steps(plan, variant, instrumentations, VV_SETTING_instrument, error);
}

static bool load_count(const vv_proto_field *field, const char *name, int64_t least, int64_t most,
                       int64_t *count, vv_error *error) {
  if (field->number) *count = (int64_t)field->value;
  return (*count >= least && *count <= most) ||
         vv_fail(error, "%s must be from %d to %d", name, (int)least, (int)most);
}

static bool load_time(const vv_proto_field *field, const char *name, const char *otherwise,
                      int64_t *ns, vv_error *error) {
  if (!vv_parse_duration(field->number ? field->bytes : vv_text_of(otherwise), ns, error)) {
    return vv_fail(error, "%s: %s", name, error->message);
  }
  return *ns || vv_fail(error, "%s must be more than 0", name);
}

static bool load_numbers(vv_plan *plan, const settings fields, vv_error *error) {
  plan->runs = DEFAULT_RUNS;
  plan->warmups = DEFAULT_WARMUPS;
  plan->retries = DEFAULT_RETRIES;
  int64_t duration;
  return load_count(&fields[VV_SETTING_runs], "runs", 1, VV_MOST_RUNS, &plan->runs, error) &&
         load_count(&fields[VV_SETTING_warmups], "warmups", 0, MOST_EXTRA_RUNS, &plan->warmups,
                    error) &&
         load_count(&fields[VV_SETTING_retries], "retries", 0, MOST_EXTRA_RUNS, &plan->retries,
                    error) &&
         load_time(&fields[VV_SETTING_timeout], "timeout", "2m", &plan->timeout_ns, error) &&
         load_time(&fields[VV_SETTING_build_timeout], "build_timeout", "30m",
                   &plan->build_timeout_ns, error) &&
         load_time(&fields[VV_SETTING_duration], "duration", "1ns", &duration, error) &&
         (duration < plan->timeout_ns || vv_fail(error, "duration must be less than timeout"));
}

static bool load_adb(vv_plan *plan, const vv_proto_field *adb, vv_error *error) {
  settings fields;
  vv_proto_unpack(adb->bytes, fields, VV_SETTING_COUNT);
  plan->package = string_of(plan, &fields[VV_SETTING_package]);
  plan->serial = string_of(plan, &fields[VV_SETTING_serial]);
  const char *activity = string_of(plan, &fields[VV_SETTING_activity]);
  plan->launch = plan->package && activity ? vv_plan_format(plan, "%s/%s", plan->package, activity)
                                           : plan->package;
  return !adb->number || plan->package || vv_fail(error, "adb needs a package");
}

static bool names_its_side(const char *command) {
  return command && (strstr(command, "VIVACE_SIDE") || strstr(command, "VIVACE_WORK"));
}

static bool is_same(const char *a, const char *b) { return a && b ? !strcmp(a, b) : a == b; }

static bool builds_differ(const vv_variant *base, const vv_variant *test) {
  if (base->builds.count != test->builds.count) return true;
  for (size_t i = 0; i < base->builds.count; i++) {
    const char *build = base->builds.items[i];
    if (!is_same(build, test->builds.items[i]) || strstr(build, "VIVACE_SIDE")) return true;
  }
  return false;
}

static bool runs_differ(const vv_variant *base, const vv_variant *test) {
  return base->apk || names_its_side(base->run) || names_its_side(base->before_run) ||
         !is_same(base->directory, test->directory) || !is_same(base->run, test->run) ||
         !is_same(base->before_run, test->before_run);
}

// The second build would replace the first, and the comparison would find nothing.
static bool check_outputs(const vv_plan *plan, vv_error *error) {
  const vv_variant *sides = plan->variants;
  if (builds_differ(&sides[VV_BASE], &sides[VV_TEST]) &&
      !runs_differ(&sides[VV_BASE], &sides[VV_TEST])) {
    return vv_fail(error,
                   "both sides would run what was built last; give each its own directory, "
                   "or build into $VIVACE_WORK and run from there");
  }
  VV_EACH (base, &plan->variants[VV_BASE].instrumentations) {
    VV_EACH (test, &plan->variants[VV_TEST].instrumentations) {
      if (strcmp(base->output, test->output) != 0) continue;
      return vv_fail(error, "both sides instrument into %s; put the output in $VIVACE_WORK",
                     base->output);
    }
  }
  return true;
}

// A command would end there.
static bool has_nul(vv_text message) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    bool is_variant = field.number == VV_SETTING_base || field.number == VV_SETTING_test;
    bool is_command = field.number == VV_SETTING_build || field.number == VV_SETTING_run ||
                      field.number == VV_SETTING_before_run;
    if (is_variant && has_nul(field.bytes)) return true;
    if (is_command && memchr(field.bytes.data, 0, field.bytes.size)) return true;
  }
  return false;
}

static void take_identity(vv_plan *plan, const char *folder) {
  vv_put_text(&plan->identity, VV_SETTING_directory, vv_text_of(folder));
  vv_proto_reader reader = vv_proto_read(vv_proto_written(&plan->file));
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    switch (field.number) {
      case VV_SETTING_budget:
      case VV_SETTING_startup_budget:
      case VV_SETTING_min_effect:
      case VV_SETTING_process:
      case VV_SETTING_runs:
      case VV_SETTING_retries:
      case VV_SETTING_timeout:
      case VV_SETTING_build_timeout:
      case VV_SETTING_output:
        break;
      default:
        vv_put_field(&plan->identity, &field);
    }
  }
  if (plan->identity.failed) vv_out_of_memory();
}

static bool load(vv_plan *plan, const char *folder, const settings fields, vv_error *error) {
  if (!fields[VV_SETTING_base].number && !fields[VV_SETTING_test].number &&
      !fields[VV_SETTING_run].number && !fields[VV_SETTING_adb].number) {
    return vv_fail(error,
                   "nothing to run; it needs base { run: \"...\" } and test { run: \"...\" }");
  }
  if (has_nul(vv_proto_written(&plan->file))) {
    return vv_fail(error, "a command holds a NUL byte; a backslash is written \\\\");
  }
  plan->config = below(plan, folder, string_of(plan, &fields[VV_SETTING_config]));
  plan->duration = string_of(plan, &fields[VV_SETTING_duration]);
  take_identity(plan, folder);
  return load_numbers(plan, fields, error) && load_adb(plan, &fields[VV_SETTING_adb], error) &&
         load_variant(plan, VV_BASE, folder, fields, error) &&
         load_variant(plan, VV_TEST, folder, fields, error) && check_outputs(plan, error);
}

bool vv_plan_load(vv_plan *plan, const char *path, const char *output, vv_error *error) {
  plan->criteria.options = (vv_compare_options)VV_COMPARE_DEFAULTS;
  plan->criteria.options.interleaved = true;
  if (!vv_settings_load(path, "Pipeline", &plan->file, error)) return false;
  char here[PATH_MAX], folder[PATH_MAX];
  const char *slash = strrchr(path, '/');
  const char *parent = slash ? vv_plan_format(plan, "%.*s/", (int)(slash - path), path) : ".";
  if (!getcwd(here, sizeof here) || !realpath(parent, folder)) {
    return vv_fail(error, "%s: %s", path, strerror(errno));
  }
  settings fields;
  vv_text file = vv_proto_written(&plan->file);
  vv_proto_unpack(file, fields, VV_SETTING_COUNT);
  const char *own_output = string_of(plan, &fields[VV_SETTING_output]);
  plan->output = output ? below(plan, here, output)
                        : below(plan, folder, own_output ? own_output : "vivace-out");
  return (load(plan, vv_plan_format(plan, "%s", folder), fields, error) ||
          vv_settings_fail(path, error)) &&
         vv_criteria_add_settings(&plan->criteria, file, path, error);
}

void vv_plan_free(vv_plan *plan) {
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    vv_vec_free(&plan->variants[side].builds);
    vv_vec_free(&plan->variants[side].instrumentations);
  }
  vv_vec_free(&plan->failed_runs);
  vv_criteria_free(&plan->criteria);
  free(plan->identity.data);
  free(plan->file.data);
  vv_arena_free(&plan->strings);
  vv_vec_free(&plan->text);
}
