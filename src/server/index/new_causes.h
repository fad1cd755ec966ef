// The comparison engine weighs the methods that most runs have, so it cannot see a problem that
// strikes a minority of incidents. Their causes show it.
#pragma once

#include "server/index/groups.h"
#include "vivace/compare.h"

// Writes the array "new_causes": those of the test side that are too common there for their absence
// from the base side to be chance. `sides` is keyed by vv_side. Returns whether there are any.
bool vv_json_new_causes(vv_question *question, const vv_tallies *sides);
