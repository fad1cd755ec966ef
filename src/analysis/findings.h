// The findings that compete for the top of a report.
#pragma once

#include "analysis/analyzer.h"
#include "analysis/wording.h"

// What users feel comes before what merely took long.
typedef enum { VV_TIER_STARTUP, VV_TIER_JANK, VV_TIER_OTHER } vv_tier;

typedef struct {
  vv_finding finding;
  vv_tier tier;
  int64_t weight;
  size_t order;
} vv_candidate;

typedef struct {
  vv_analyzer *analyzer;
  const vv_analysis *result;
  vv_buffer *out;
  VV_VEC(vv_candidate) candidates;
} vv_finder;

// Ends the sentence in `out`, and makes it the finding's text.
void vv_propose(vv_finder *self, vv_tier level, int64_t weight, vv_finding finding);

// "the main thread of com.example", with a capital if it begins the sentence.
void vv_say_whose_thread(vv_finder *self, const vv_actor *actor);

// `launch` is NULL outside a startup.
void vv_explain_breakdown(vv_finder *self, const vv_breakdown *breakdown, const vv_launch *launch);
void vv_explain_startups(vv_finder *self);
