// The statements that PerfettoSQL adds to SQLite's. Each function runs the rest of its statement,
// after the words that name it.
#pragma once

#include "sql/script.h"

bool vv_script_include(vv_script *script, vv_error *error);
bool vv_script_create_table(vv_script *script, bool may_replace, vv_error *error);
bool vv_script_create_view(vv_script *script, bool may_replace, vv_error *error);
bool vv_script_create_function(vv_script *script, bool may_replace, vv_error *error);
bool vv_script_create_macro(vv_script *script, bool may_replace, vv_error *error);
bool vv_script_create_index(vv_script *script, bool may_replace, vv_error *error);
bool vv_script_drop_index(vv_script *script, vv_error *error);

// Whether it is CREATE VIRTUAL TABLE with a form of SPAN_JOIN. That one is run from its start.
bool vv_creates_span_join(vv_text statement);
bool vv_script_create_span_join(vv_script *script, vv_error *error);

// The same for SELECT CREATE_FUNCTION(...) and SELECT CREATE_VIEW_FUNCTION(...).
bool vv_calls_create_function(vv_text statement);
bool vv_script_call_create_function(vv_script *script, vv_error *error);
