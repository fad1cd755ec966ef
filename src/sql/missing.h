// What Perfetto's trace processor has and Vivace does not.
#pragma once

#include "sql/suggestion.h"

// If the table, function or module is one of those, sets the hint to say so.
bool vv_explain_missing(vv_text name, vv_suggestion *suggestion);
