// Which of the kernel's events an FtraceConfig asks for.
#pragma once

#include "base/text.h"

// `name` is "group/event", "group/*" or "event". One that is only implied may well be missing from
// a kernel.
typedef void vv_event_visitor(vv_text name, bool is_implied, void *context);

void vv_ftrace_each_event(vv_text config, vv_event_visitor *visit, void *context);

bool vv_ftrace_wants_switches(vv_text config);

// Whether Android's atrace has such a category.
bool vv_is_atrace_category(vv_text name);
// The kernel's events that a category stands for, with spaces between them; often none.
const char *vv_events_of_category(vv_text category);
