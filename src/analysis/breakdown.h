#pragma once

#include "analysis/analyzer.h"

// Only a startup gets phases, and time before the thread had anything to do.
vv_breakdown vv_break_down(vv_analyzer *analyzer, uint32_t utid, vv_window window, bool is_startup);
