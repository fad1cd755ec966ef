// Divides the incidents that pass a filter into groups, and sums each up.
#pragma once

#include "server/index/question.h"

enum { VV_USUAL_GROUPS = 50, VV_MOST_GROUPS = 1000 };  // in an answer

typedef struct {
  vv_string key;
  uint32_t counts[2];  // by standing
  uint32_t measured;
  double *values;  // of the metric, in those that are strong
} vv_tally;

typedef struct {
  uint16_t *keys;   // by the question's row
  vv_tally *items;  // by key, until they are ranked
  size_t count;
  vv_tally all;
} vv_tallies;

// Room for `count` groups and for the keys, which the caller fills in.
vv_tallies vv_tallies_new(vv_question *question, size_t count);
vv_tallies vv_tallies_by_label(vv_question *question, vv_label label);

// Counts each group's incidents, and gathers its values. Those of `all` are the same memory, so
// its figures must be written last.
void vv_tallies_fill(vv_question *question, vv_tallies *tallies);
// The counts alone, which is quicker.
vv_tallies vv_count_by_label(vv_question *question, vv_label label);

// Drops the empty groups, and puts the highest version or else the commonest value first.
void vv_tallies_rank(const vv_question *question, vv_tallies *tallies, vv_label label);

// These add members to the object that is being written.
void vv_json_counts(vv_json *json, const vv_tally *tally);
void vv_json_figures(vv_json *json, const vv_tally *tally);
