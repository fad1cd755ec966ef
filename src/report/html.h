// The HTML report: the files of report/web, and the data that they draw.
#pragma once

#include "analysis/call_tree.h"
#include "base/buffer.h"

typedef struct {
  const char *kind;  // "analysis" or "comparison"
  const char *title;
  const char *report;  // the JSON report
  const vv_call_tree *tree;
  size_t startups_left_out;
} vv_html_content;

// Appends the whole file. The tree is pruned to fit.
void vv_write_html(vv_buffer *out, const vv_html_content *content);

// The file for a comparison's JSON report, to be released with free(); or NULL if memory runs out.
// The tree has the baseline on side 0, and may be NULL.
char *vv_comparison_page(const char *report, const vv_call_tree *tree, vv_error *error);
