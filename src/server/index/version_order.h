// Which of an app's versions is the higher, and which is its latest.
#pragma once

#include "server/index/question.h"

// Numbers compare as numbers, and a word marks a pre-release: 2.0rc1 is before 2.0. A version that
// starts with no number, as "dev" does, is before all that do; "v2.0" counts as 2.0.
int vv_compare_versions(const char *a, const char *b);

// Of the whole fleet, whatever the filter. Place 0 is for the versions that cannot be ranked.
typedef struct {
  vv_string *versions;  // by place, from the lowest up
  uint32_t *places;     // by version
  // Places among the versions with enough strong incidents not to be strays; 0 if there is none.
  uint32_t earliest, previous, latest;
} vv_version_order;

vv_version_order vv_order_versions(vv_question *question);

static inline vv_text vv_version_at(const vv_question *question, const vv_version_order *order,
                                    uint32_t place) {
  return vv_fleet_value(question->fleet, VV_LABEL_VERSION, order->versions[place]);
}
