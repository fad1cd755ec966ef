// What the HTML report shows of one analysis.
#include "analysis/analyzer.h"
#include "report/html.h"
#include "report/page.h"

// The JSON report never cuts its list of startups, but a page has to stay small.
enum { MOST_STARTUPS = 200, MOST_BREAKDOWNS = 10, MOST_CAUSES_OF_A_PART = 5, MOST_SLICES = 50 };

typedef struct {
  const vv_analysis *analysis;
  const char *title;
  vv_buffer *out;
  vv_analysis shown;
  VV_VEC(vv_launch) startups;
  vv_arena arena;
  char *report;
  vv_call_tree tree;
} writer;

static int longest_first(const void *left, const void *right) {
  const vv_launch *a = left, *b = right;
  return a->dur_ns != b->dur_ns ? VV_COMPARE(b->dur_ns, a->dur_ns) : VV_COMPARE(a->ts, b->ts);
}

static const vv_breakdown *shortened(writer *self, const vv_breakdown *whole) {
  vv_breakdown *copy = vv_arena_alloc(&self->arena, sizeof *copy);
  *copy = *whole;
  copy->slices.count = VV_MIN(whole->slices.count, MOST_SLICES);
  copy->causes.count = 0;
  copy->causes.items =
      vv_arena_alloc(&self->arena, sizeof(vv_cause) * VV_PART_COUNT * MOST_CAUSES_OF_A_PART);
  size_t seen[VV_PART_COUNT] = {0};
  VV_EACH (cause, &whole->causes) {
    if (seen[cause->part]++ >= MOST_CAUSES_OF_A_PART) continue;
    copy->causes.items[copy->causes.count++] = *cause;
  }
  return copy;
}

static void choose_startups(writer *self) {
  VV_EACH (launch, &self->analysis->startups) vv_vec_push(&self->startups, *launch);
  vv_vec_sort(&self->startups, longest_first);
  self->startups.count = VV_MIN(self->startups.count, MOST_STARTUPS);
  size_t breakdowns = 0;
  VV_EACH (launch, &self->startups) {
    if (!launch->main_thread) continue;
    launch->main_thread =
        breakdowns++ < MOST_BREAKDOWNS ? shortened(self, launch->main_thread) : NULL;
  }
  self->shown.startups.items = self->startups.items;
  self->shown.startups.count = self->startups.count;
}

// Side 1 is the longest startup. It goes first, so that each of its paths also gets its time in
// side 0, the whole trace.
static void merge_calls(writer *self) {
  vv_trace *trace = vv_analyzed_trace(self->analysis);
  vv_call_scope whole = vv_scope_of_analysis(self->analysis);
  whole.most_paths = VV_MOST_DRAWN_PATHS;
  const vv_launch *longest = self->startups.items;
  if (longest && longest->dur_ns > 0) {
    vv_call_scope startup = whole;
    startup.window = (vv_window){longest->ts, longest->ts + longest->dur_ns};
    startup.side = 1;
    vv_call_tree_add_trace(&self->tree, trace, &startup);
  }
  vv_call_tree_add_trace(&self->tree, trace, &whole);
}

static void write_page(void *scratch) {
  writer *self = scratch;
  vv_error error;
  self->shown = *self->analysis;
  choose_startups(self);
  merge_calls(self);
  self->report = vv_analysis_json(&self->shown, &error);
  if (!self->report) vv_out_of_memory();
  size_t left_out = self->analysis->startups.count - self->startups.count;
  vv_write_html(self->out, &(vv_html_content){"analysis", self->title, self->report, &self->tree,
                                              .startups_left_out = left_out});
}

static void release(void *scratch) {
  writer *self = scratch;
  vv_vec_free(&self->startups);
  vv_arena_free(&self->arena);
  free(self->report);
  vv_call_tree_free(&self->tree);
}

static void render(vv_page *page, const void *subject) {
  writer self = *(const writer *)subject;
  self.out = &page->out;
  vv_with_scratch(&self, write_page, release);
}

char *vv_analysis_html(const vv_analysis *analysis, const char *title, vv_error *error) {
  return vv_page_render(render, &(writer){.analysis = analysis, .title = title}, error);
}
