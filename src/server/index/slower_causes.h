// The comparison engine passes over incidents whose window has an unusual length, as those of a
// much slower version may. Their durations show it.
#pragma once

#include "server/index/groups.h"

// Writes the array "slower_causes": those whose incidents clearly last longer on the test side.
// `sides` is keyed by vv_side. Returns whether there are any.
bool vv_json_slower_causes(vv_question *question, const vv_tallies *sides);
