#include "cli/comparison_reports.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/report_file.h"

const vv_comparison_format VV_COMPARISON_FORMATS[] = {
    {"text", "report.txt", vv_comparison_text, 10},
    {"json", "report.json", vv_comparison_json, 0},
    {"markdown", "report.md", vv_comparison_markdown, 10},
    {"junit", "junit.xml", vv_comparison_junit, 0},
    {"csv", "report.csv", vv_comparison_csv, 0},
    {"html", "report.html", vv_comparison_html, 200},
    {0},
};

const vv_comparison_format *vv_cli_comparison_format(const char *name) {
  for (const vv_comparison_format *format = VV_COMPARISON_FORMATS; format->name; format++) {
    if (!strcmp(name, format->name)) return format;
  }
  vv_cli_fail("--format: '%s' is none of text, json, markdown, junit, csv and html", name);
  return NULL;
}

bool vv_cli_write_comparison(vv_comparison *comparison, const vv_comparison_format *format,
                             int64_t top, const char *path) {
  vv_error error;
  comparison->top = top < 0 ? format->top : (size_t)top;
  char *report = format->render(comparison, &error);
  if (!report) vv_cli_fail("%s", error.message);
  if (report && !path) fputs(report, stdout);
  bool written = report && (!path || vv_cli_save_report(path, report));
  free(report);
  return written;
}

static void show_progress(size_t done, size_t total, __attribute__((unused)) void *context) {
  fputs("\r\033[K", stderr);
  if (done < total) fprintf(stderr, "Reading traces: %zu of %zu", done, total);
}

vv_comparison *vv_cli_compare(vv_compare_options options) {
  vv_error error;
  if (isatty(STDERR_FILENO)) options.progress = show_progress;
  vv_comparison *comparison = vv_compare(&options, &error);
  if (!comparison) vv_cli_fail("%s", error.message);
  return comparison;
}

vv_exit_code vv_cli_verdict_code(vv_verdict verdict) {
  if (verdict == VV_NO_EVIDENCE) return VV_EXIT_NO_EVIDENCE;
  return verdict == VV_REGRESSION ? VV_EXIT_FINDING : VV_EXIT_OK;
}
