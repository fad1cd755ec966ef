// What counts as a regression, as users write it in options and files.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"
#include "vivace/compare.h"

// Start from {VV_COMPARE_DEFAULTS}. The options point into the rest.
typedef struct {
  vv_compare_options options;
  VV_VEC(vv_budget) budgets;
  vv_arena names;
} vv_criteria;

// "2ms" or "10%".
bool vv_criteria_set_min_effect(vv_criteria *criteria, vv_text effect, vv_error *error);

// "NAME=20ms", "NAME=+2ms" or "NAME=+10%", where the name may be "startup".
bool vv_criteria_add_budget(vv_criteria *criteria, vv_text budget, vv_error *error);

// Takes what a Budgets or a Pipeline message says; messages begin with `origin`.
bool vv_criteria_add_settings(vv_criteria *criteria, vv_text message, const char *origin,
                              vv_error *error);

bool vv_criteria_add_file(vv_criteria *criteria, const char *path, vv_error *error);

void vv_criteria_free(vv_criteria *criteria);

// With a NUL after it; NULL if the text is absent.
const char *vv_arena_string(vv_arena *arena, vv_text text);
