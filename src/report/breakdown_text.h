#pragma once

#include "report/page.h"

// The tables of a thread's parts with their main causes, its phases, and its slices by self time.
void vv_write_breakdown(vv_page *page, const vv_breakdown *breakdown);
