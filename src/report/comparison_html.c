// What the HTML report shows of a comparison.
#include "report/comparison_html.h"

#include "analysis/analyzer.h"
#include "compare/typical_calls.h"
#include "report/html.h"
#include "report/page.h"

enum { MOST_REPORT_BYTES = 1500000 };

typedef struct {
  const vv_comparison *comparison;
  const char *causes;  // or NULL
  vv_buffer *out;
  char *report;
  vv_call_tree tree;
} writer;

// Each finding holds all of its runs, so with many runs there is room for fewer findings.
static void write_report(writer *self) {
  vv_comparison shown = *self->comparison;
  if (!shown.top) shown.top = shown.methods.count;
  do {
    vv_error error;
    free(self->report);
    self->report = vv_comparison_json(&shown, &error);
    if (!self->report) vv_out_of_memory();
    shown.top /= 2;
  } while (shown.top && strlen(self->report) > MOST_REPORT_BYTES);
}

static void write_page(void *scratch) {
  writer *self = scratch;
  write_report(self);
  vv_find_typical_calls((const vv_comparer *)self->comparison, &self->tree);
  vv_html_content content = {
      .kind = "comparison", .report = self->report, .tree = &self->tree, .causes = self->causes};
  vv_write_html(self->out, &content);
}

static void release(void *scratch) {
  writer *self = scratch;
  free(self->report);
  vv_call_tree_free(&self->tree);
}

static void render(vv_page *page, const void *subject) {
  writer self = *(const writer *)subject;
  self.out = &page->out;
  vv_with_scratch(&self, write_page, release);
}

char *vv_versions_html(const vv_comparison *comparison, const char *causes, vv_error *error) {
  return vv_page_render(render, &(writer){.comparison = comparison, .causes = causes}, error);
}

char *vv_comparison_html(const vv_comparison *comparison, vv_error *error) {
  return vv_versions_html(comparison, NULL, error);
}
