// Picks the name that a misspelt one most likely meant.
#pragma once

#include "base/text.h"

typedef struct {
  vv_text wanted;
  unsigned distance;  // an offer must be nearer than this
  char hint[160];     // "did you mean NAME?", or empty
} vv_suggestion;

vv_suggestion vv_suggestion_for(vv_text wanted);
void vv_suggestion_offer(vv_suggestion *suggestion, vv_text name);
