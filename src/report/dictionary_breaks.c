// Changes to a dictionary that would make old and new traces mean different things.
#include "analysis/check/dictionary.h"
#include "report/page.h"

typedef struct {
  const vv_dictionary *earlier, *later;
} versions;

static void note_change(vv_buffer *out, const char *what, const char *name, const char *was,
                        const char *is) {
  if (!strcmp(was ? was : "", is ? is : "")) return;
  vv_say(out, "the {text} of {text} changed from {text} to {text}\n", what, name,
         was ? was : "none", is ? is : "none");
}

static void compare_arguments(vv_buffer *out, const versions *both, const vv_phase_entry *was,
                              const vv_phase_entry *is) {
  VV_EACH (argument, &both->earlier->argument_list) {
    if (!vv_phase_takes(both->earlier, was, argument->name) ||
        vv_phase_takes(both->later, is, argument->name))
      continue;
    vv_say(out, "the argument {text} of {text} was renamed or removed\n", argument->name,
           was->event_name);
  }
}

static void compare_requirements(vv_buffer *out, const vv_phase_entry *was,
                                 const vv_phase_entry *is) {
  VV_EACH_NAME (name, is->required_arguments) {
    if (!vv_json_lists(was->optional_arguments, name)) continue;
    vv_say(out, "the argument {text} of {text} became required\n", name, was->event_name);
  }
}

static void compare_events(vv_buffer *out, const versions *both) {
  VV_EACH (was, &both->earlier->phases) {
    const vv_phase_entry *is = vv_find_phase(both->later, was->event_name);
    if (!is) {
      vv_say(out, "the event {text} was renamed or removed\n", was->event_name);
      continue;
    }
    note_change(out, "category", was->event_name, was->category, is->category);
    note_change(out, "phase", was->event_name, was->phase, is->phase);
    note_change(out, "scope", was->event_name, was->identity_scope, is->identity_scope);
    compare_arguments(out, both, was, is);
    compare_requirements(out, was, is);
  }
}

static bool is_same_set(json_t *a, json_t *b) {
  VV_EACH_NAME (name, a) {
    if (!vv_json_lists(b, name)) return false;
  }
  return json_array_size(a) == json_array_size(b);
}

static void compare_scopes(vv_buffer *out, const versions *both) {
  VV_EACH (was, &both->earlier->scopes) {
    const vv_identity_scope *is = vv_find_scope(both->later, was->name);
    if (is && was->vsync_argument)
      note_change(out, "vsync_argument", was->name, was->vsync_argument, is->vsync_argument);
    if (is && !is_same_set(was->identity, is->identity))
      vv_say(out, "the identity of {text} changed\n", was->name);
    if (is && !is_same_set(was->required_phases, is->required_phases))
      vv_say(out, "the required phases of {text} changed\n", was->name);
  }
}

static void compare_metrics(vv_buffer *out, const versions *both) {
  VV_EACH (was, &both->earlier->metrics) {
    const vv_phase_metric *is = vv_find_metric(both->later, was->name);
    if (!is) {
      vv_say(out, "the metric {text} was renamed or removed\n", was->name);
      continue;
    }
    note_change(out, "event", was->name, both->earlier->phases.items[was->phase].event_name,
                both->later->phases.items[is->phase].event_name);
    note_change(out, "statistic", was->name, was->statistic, is->statistic);
    note_change(out, "argument", was->name, was->of, is->of);
  }
}

static void render(vv_page *page, const void *subject) {
  const versions *both = subject;
  vv_buffer *out = &page->out;
  int64_t was_version = both->earlier->arg_schema_version,
          is_version = both->later->arg_schema_version;
  if (is_version > was_version) return;
  if (is_version < was_version)
    vv_say(out, "arg_schema_version went down from {count} to {count}\n", was_version, is_version);
  note_change(out, "name", "the dictionary", both->earlier->name, both->later->name);
  note_change(out, "frame_id_domain", both->later->name, both->earlier->frame_id_domain,
              both->later->frame_id_domain);
  note_change(out, "nullable_policy", both->later->name, both->earlier->nullable_policy,
              both->later->nullable_policy);
  VV_EACH (was, &both->earlier->argument_list) {
    const vv_phase_argument *is = vv_find_argument(both->later, was->name);
    if (is) note_change(out, "type", was->name, was->type, is->type);
    if (is) note_change(out, "unit", was->name, was->unit, is->unit);
  }
  compare_events(out, both);
  compare_scopes(out, both);
  compare_metrics(out, both);
}

char *vv_dictionary_breaks(const vv_dictionary *earlier, const vv_dictionary *later,
                           vv_error *error) {
  return vv_page_render(render, &(versions){earlier, later}, error);
}
