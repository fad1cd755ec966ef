// The comparison for a spreadsheet: a row for the startup, the shift and every method.
#include <math.h>

#include "base/digits.h"
#include "compare/wording.h"
#include "model/string_pool.h"
#include "report/csv.h"

static void write_name(vv_page *page, const char *name) {
  vv_csv_text(page, name ? vv_pooled_text(name) : (vv_text){0});
}

static void write_row(vv_page *page, const vv_difference *row) {
  vv_buffer *out = &page->out;
  if (!row) return;
  vv_say(out, "{text},", row->kind);
  write_name(page, row->process);
  write_name(page, row->name);
  vv_say(out, "{text},{text},{text},{text},", vv_trend_name(row->trend),
         vv_measure_name(row->measure), row->cause ? row->cause : "",
         row->over_budget ? "true" : "false");
  double p_value = vv_deciding_change(row)->p_value;
  if (!isnan(p_value)) vv_buffer_printf(out, "%.3g", p_value);
  for (const vv_change *change = row->changes; change < row->changes + VV_MEASURE_COUNT; change++) {
    int64_t cells[] = {change->base, change->test, change->delta, change->low, change->high};
    for (size_t i = 0; i < VV_LENGTH(cells); i++) {
      vv_vec_push(out, ',');
      if (cells[i] != VV_NOT_KNOWN) vv_buffer_append_int(out, cells[i]);
    }
  }
  vv_vec_push(out, '\n');
}

static void render(vv_page *page, const void *subject) {
  static const char *const COLUMNS[] = {"base", "test", "delta", "low", "high"};
  const vv_comparison *comparison = subject;
  vv_say(&page->out, "kind,process,name,trend,measure,cause,over_budget,p_value");
  for (vv_measure measure = 0; measure < VV_MEASURE_COUNT; measure++) {
    for (size_t i = 0; i < VV_LENGTH(COLUMNS); i++) {
      vv_say(&page->out, ",{text}_{text}{text}", vv_measure_name(measure), COLUMNS[i],
             measure == VV_MEASURE_CALLS ? "" : "_ns");
    }
  }
  vv_say(&page->out, "\n");
  write_row(page, comparison->startup);
  write_row(page, comparison->shift);
  VV_EACH (method, &comparison->methods) write_row(page, method);
}

char *vv_comparison_csv(const vv_comparison *comparison, vv_error *error) {
  return vv_page_render(render, comparison, error);
}
