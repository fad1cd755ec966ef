// Collects what is wrong with a trace, and the config that would put it right.
#pragma once

#include "analysis/analyzer.h"

// Lines of a TraceConfig, without a final newline; either may be NULL.
typedef struct {
  const char *ftrace;  // those inside ftrace_config
  const char *top_level;
} vv_remedy;

typedef struct {
  vv_analyzer *analyzer;
  VV_VEC(vv_health_issue) issues;
  VV_VEC(vv_remedy) remedies;
} vv_health;

// Takes the issue's text from the analyzer's.
void vv_health_add(vv_health *self, vv_health_issue issue, vv_remedy remedy);

void vv_health_check_loss(vv_health *self);
void vv_health_check_sources(vv_health *self);
