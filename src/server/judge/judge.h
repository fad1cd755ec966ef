// From a package's bytes to a verdict. It touches no file. Each function needs a vv_guard, and
// parses or runs what others wrote, so the server calls it in a child process.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { VV_MAX_METRICS = 16, VV_MAX_METRIC_NAME = 64 };

// The inputs of the functions below. An app's SQL and dictionary are empty if it has none.
enum { VV_JUDGE_ARCHIVE, VV_JUDGE_SQL, VV_JUDGE_DICTIONARY, VV_JUDGE_INPUT_COUNT };

// Appends the verdict, or fails with the reason why the package is of no use.
bool vv_package_judge(const vv_text *inputs, size_t count, vv_buffer *verdict, vv_error *error);

// Appends the HTML report on the app in the package.
bool vv_package_report(const vv_text *inputs, size_t count, vv_buffer *page, vv_error *error);

// Tries the SQL and the dictionary on an empty trace. It needs no archive, and appends nothing.
bool vv_try_analysis(const vv_text *inputs, size_t count, vv_buffer *unused, vv_error *error);

typedef struct {
  vv_text incident;  // JSON: the labels and figures that the index keeps
  vv_text detail;    // JSON: `Detail` in openapi.yaml
  vv_text run;       // for comparisons; see compare/saved.h
} vv_verdict_parts;

vv_verdict_parts vv_verdict_split(vv_text verdict);
