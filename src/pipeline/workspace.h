// A pipeline's output folder, which is also all that it needs to resume.
#pragma once

#include "pipeline/plan.h"

// Creates and locks the folder; close the descriptor that this returns, or -1, to unlock it. Unless
// it resumes, what an earlier pipeline left there is removed. Other people's folders are refused.
int vv_workspace_open(vv_plan *plan, bool resume, vv_error *error);

// Leaves an empty file.
bool vv_workspace_touch(const char *path, vv_error *error);

// Appends the last few lines of a log to the error, indented and fit to print.
bool vv_fail_with_log(vv_plan *plan, const char *log, vv_error *error);
