// The comparison for programs. Keys are the fields of include/vivace/compare.h.
#include "compare/wording.h"
#include "report/json_fields.h"
#include "report/page.h"

static const char *const SIDES[] = {"base", "test"};

static void write_change(vv_json *json, const vv_change *row, const size_t *sample_counts) {
  NUMBER(base);
  NUMBER(test);
  NUMBER(delta);
  NUMBER(low);
  NUMBER(high);
  vv_json_real(json, "p_value", row->p_value);
  if (!sample_counts) return;
  vv_json_begin_object(json, "samples");
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    vv_json_begin_array(json, SIDES[side]);
    for (size_t run = 0; run < sample_counts[side]; run++) {
      vv_json_int(json, NULL, row->samples[side][run]);
    }
    vv_json_end_array(json);
  }
  vv_json_end_object(json);
}

// Without `sample_counts`, the samples and the path are left out.
static void write_difference(vv_json *json, const char *key, const vv_difference *row,
                             const size_t *sample_counts) {
  if (!row) {
    vv_json_null(json, key);
    return;
  }
  const vv_change *deciding = vv_deciding_change(row);
  vv_json_begin_object(json, key);
  NAME(name);
  vv_json_number(json, "delta_ns", deciding->delta);
  vv_json_number(json, "base_ns", deciding->base);
  vv_json_number(json, "test_ns", deciding->test);
  vv_json_number(json, "low_ns", deciding->low);
  vv_json_number(json, "high_ns", deciding->high);
  vv_json_string(json, "measure", vv_measure_name(row->measure));
  vv_json_string(json, "trend", vv_trend_name(row->trend));
  STRING(kind);
  NAME(process);
  STRING(cause);
  STRING(text);
  FLAG(is_new);
  FLAG(is_vanished);
  FLAG(on_main_thread);
  FLAG(over_budget);
  if (sample_counts) {
    vv_json_begin_array(json, "path");
    VV_EACH (caller, &row->path) vv_json_name(json, NULL, *caller);
    vv_json_end_array(json);
  }
  vv_json_begin_object(json, "changes");
  for (vv_measure measure = 0; measure < VV_MEASURE_COUNT; measure++) {
    if (!row->changes[measure].samples[VV_BASE]) {
      vv_json_null(json, vv_measure_name(measure));
      continue;
    }
    vv_json_begin_object(json, vv_measure_name(measure));
    write_change(json, &row->changes[measure], sample_counts);
    vv_json_end_object(json);
  }
  vv_json_end_object(json);
  vv_json_end_object(json);
}

static void write_runs(vv_json *json, const vv_comparison *comparison) {
  vv_json_begin_object(json, "runs");
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    vv_json_begin_array(json, SIDES[side]);
    VV_EACH (row, &comparison->runs[side]) {
      vv_json_begin_object(json, NULL);
      STRING(path);
      NAME(process);
      STRING(start_type);
      STRING(left_out);
      STRING(text);
      vv_json_real(json, "slowness", row->slowness);
      vv_json_end_object(json);
    }
    vv_json_end_array(json);
  }
  vv_json_end_object(json);
  vv_json_begin_object(json, "used");
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    vv_json_int(json, SIDES[side], (int64_t)comparison->used[side]);
  }
  vv_json_end_object(json);
}

static void write_budget(vv_json *json, const vv_budget_result *row) {
  vv_json_name(json, "method", row->budget.method);
  vv_json_string(json, "measure", vv_measure_name(row->budget.measure));
  vv_json_name(json, "subject", row->subject ? row->subject->name : NULL);
  FLAG(exceeded);
  STRING(text);
}

static void write_findings(vv_json *json, const vv_comparison *row) {
  const struct {
    const char *key;
    const vv_difference_list *rows;
  } lists[] = {{"regressions", &row->regressions},
               {"suspects", &row->suspects},
               {"improvements", &row->improvements},
               {"new_methods", &row->new_methods},
               {"vanished_methods", &row->vanished_methods}};
  for (size_t i = 0; i < VV_LENGTH(lists); i++) {
    vv_json_begin_array(json, lists[i].key);
    for (size_t at = 0; at < vv_shown(row, lists[i].rows->count); at++) {
      write_difference(json, NULL, lists[i].rows->items[at], row->used);
    }
    vv_json_end_array(json);
  }
  vv_json_begin_object(json, "totals");
  for (size_t i = 0; i < VV_LENGTH(lists); i++) {
    vv_json_int(json, lists[i].key, (int64_t)lists[i].rows->count);
  }
  vv_json_int(json, "methods", (int64_t)row->methods.count);
  vv_json_end_object(json);
}

// When they are cut, those that changed most in either direction stay.
static void write_methods(vv_json *json, const vv_comparison *row) {
  const vv_difference *methods = row->methods.items;
  size_t rising = 0, falling = row->methods.count;
  for (size_t left = vv_shown(row, falling); left; left--) {
    bool rises = methods[rising].changes[VV_MEASURE_SELF].delta >=
                 -methods[falling - 1].changes[VV_MEASURE_SELF].delta;
    rising += rises;
    falling -= !rises;
  }
  vv_json_begin_array(json, "methods");
  for (size_t i = 0; i < row->methods.count; i++) {
    if (i < rising || i >= falling) write_difference(json, NULL, &methods[i], NULL);
  }
  vv_json_end_array(json);
}

static void render(vv_page *page, const void *subject) {
  const vv_comparison *row = subject;
  vv_json *json = &(vv_json){.out = &page->out, .indent_depth = 2};
  vv_json_begin_object(json, NULL);
  vv_json_string(json, "verdict", vv_verdict_name(row->verdict));
  STRING(headline);
  vv_json_begin_array(json, "notes");
  VV_EACH (note, &row->notes) vv_json_string(json, NULL, *note);
  vv_json_end_array(json);
  NAME(process);
  STRING(start_type);
  FLAG(by_thresholds);
  NUMBER(min_effect_ns);
  vv_json_real(json, "min_effect_share", row->min_effect_share);
  write_difference(json, "startup", row->startup, row->used);
  write_difference(json, "shift", row->shift, row->used);
  write_findings(json, row);
  LIST(budgets, write_budget);
  write_methods(json, row);
  write_runs(json, row);
  vv_json_end_object(json);
  vv_vec_push(&page->out, '\n');
}

char *vv_comparison_json(const vv_comparison *comparison, vv_error *error) {
  return vv_page_render(render, comparison, error);
}
