// The HTML report: the files of report/web, and the data that they draw.
#pragma once

#include "analysis/call_tree.h"
#include "base/buffer.h"

enum { VV_MOST_DRAWN_PATHS = 30000 };

typedef struct {
  const char *kind;  // "analysis" or "comparison"
  const char *title;
  const char *report;        // the JSON report
  const vv_call_tree *tree;  // with at most one run on each side
  size_t startups_left_out;
  const char *causes;  // see vv_versions_html; or NULL
} vv_html_content;

// Appends the whole file. The tree is pruned to fit.
void vv_write_html(vv_buffer *out, const vv_html_content *content);
