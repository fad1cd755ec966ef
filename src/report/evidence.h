// A check's result, as part of the report of an analysis.
#pragma once

#include "base/json_writer.h"
#include "report/page.h"
#include "vivace/check.h"

// Complete frames are counted and not listed. The page's draft is its scratch.
void vv_write_evidence_member(vv_json *json, vv_page *page, const vv_check_result *self);

// Nothing without a dictionary.
void vv_write_evidence_section(vv_page *page, const vv_check_result *self);
