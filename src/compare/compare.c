#include "analysis/wording.h"
#include "compare/comparer.h"

// The runs that started in one way, or with a NULL type show no startup.
typedef struct {
  const char *type;
  size_t runs[VV_SIDE_COUNT];
} start_group;

static size_t strength(const start_group *group) {
  return VV_MIN(group->runs[VV_BASE], group->runs[VV_TEST]);
}

static int compare_groups(const void *left, const void *right) {
  const start_group *a = left, *b = right;
  if (strength(a) != strength(b)) return VV_COMPARE(strength(b), strength(a));
  return a->type && b->type ? strcmp(a->type, b->type) : VV_COMPARE(!a->type, !b->type);
}

// Returns how many groups have runs on both sides; those come first, the largest before the rest.
static size_t find_groups(const vv_comparer *self, start_group *groups) {
  size_t count = 0;
  VV_EACH (summary, &self->summaries) {
    if (summary->run.left_out) continue;
    start_group *group = groups;
    while (group < groups + count && group->type != summary->run.start_type) group++;
    count += group == groups + count;
    group->type = summary->run.start_type;
    group->runs[summary->side]++;
  }
  qsort(groups, count, sizeof *groups, compare_groups);
  // A stray pair of runs must not overrule a proper sample.
  size_t fewest = count && strength(groups) >= VV_FEWEST_RUNS ? VV_FEWEST_RUNS : 1;
  while (count && strength(&groups[count - 1]) < fewest) count--;
  return count;
}

// The group may be NULL.
static void list_runs(vv_comparer *self, const start_group *group) {
  vv_comparison *result = &self->result;
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    VV_NEW(self, result->runs[side].items, self->summaries.count);
  }
  VV_EACH (summary, &self->summaries) {
    vv_run *run = &result->runs[summary->side].items[result->runs[summary->side].total++];
    result->runs[summary->side].count++;
    *run = summary->run;
    if (run->left_out || !group || run->start_type == group->type) continue;
    vv_say(&self->text, "it has {text}{text} start, and {text} starts are compared.",
           run->start_type ? "a " : "no", run->start_type ? run->start_type : "",
           group->type ? group->type : "runs without");
    run->text = vv_keep_text(self);
    run->left_out = vv_keep_string(self, "start_type");
  }
}

static void compare_group(vv_comparer *self, const start_group *group) {
  vv_comparison *result = &self->result;
  *result = (vv_comparison){.process = result->process,
                            .start_type = group->type,
                            .used = {group->runs[VV_BASE], group->runs[VV_TEST]},
                            .top = result->top};
  self->used.count = self->methods.count = 0;
  self->startup = self->shift = (vv_subject){0};
  memset(self->slowness, 0, sizeof self->slowness);
  memset(self->shift_shares, 0, sizeof self->shift_shares);
  VV_EACH (summary, &self->summaries) {
    if (!summary->run.left_out && summary->run.start_type == group->type) {
      vv_vec_push(&self->used, summary);
    }
  }
  vv_tabulate(self);
  vv_measure_slowness(self);
  vv_judge(self);
  vv_sort_methods(self);
  vv_trace_paths(self);
  vv_find_moved_time(self);
  vv_find_spread_regression(self);
  vv_check_budgets(self);
  vv_trace_paths(self);  // again, for those that have only now become findings
  vv_explain(self);
  vv_rank(self);
  list_runs(self, group);
  vv_conclude(self);
}

void vv_compare_summaries(vv_comparer *self) {
  self->result.top = self->options.top;
  vv_screen_runs(self);
  start_group *groups;
  VV_NEW(self, groups, self->summaries.count);
  size_t count = self->start_type_count = find_groups(self, groups);
  if (!count) {
    list_runs(self, NULL);
    vv_conclude_without_runs(self);
  }
  // The result is that of the first start type with a regression, or else of the commonest.
  for (size_t i = 0; i < count; i++) {
    compare_group(self, &groups[i]);
    if (self->result.verdict == VV_REGRESSION) return;
  }
  if (count > 1) compare_group(self, groups);
}

static bool compare(void *context, vv_error *error) {
  if (!vv_find_traces(context, error) || !vv_summarize_traces(context, error)) return false;
  vv_compare_summaries(context);
  return true;
}

vv_comparer *vv_comparer_new(const vv_compare_options *options, vv_error *error) {
  vv_comparer *self = malloc(sizeof *self);
  if (!self) {
    vv_fail(error, VV_OUT_OF_MEMORY);
    return NULL;
  }
  *self = (vv_comparer){.options = VV_COMPARE_DEFAULTS, .lock = PTHREAD_MUTEX_INITIALIZER};
  memcpy(&self->options, options, VV_MIN(options->size, sizeof *options));
  return self;
}

vv_comparison *vv_compare(const vv_compare_options *options, vv_error *error) {
  vv_comparer *self = vv_comparer_new(options, error);
  if (!self) return NULL;
  if (vv_guard(compare, self, error)) return &self->result;
  vv_comparison_free(&self->result);
  return NULL;
}

void vv_comparison_free(vv_comparison *comparison) {
  vv_comparer *self = (vv_comparer *)comparison;
  if (!self) return;
  VV_EACH (summary, &self->summaries) {
    vv_run_methods_free(&summary->methods);
    vv_run_methods_free(&summary->open_calls);
    vv_call_tree_free(&summary->tree);
  }
  vv_vec_free(&self->summaries);
  vv_vec_free(&self->notes);
  vv_vec_free(&self->used);
  vv_vec_free(&self->methods);
  vv_vec_free(&self->text);
  vv_strings_free(&self->strings);
  vv_arena_free(&self->arena);
  free(self);
}
