#pragma once

#include "import/trackers/state.h"

// Adds arguments to a slice, which may be VV_NONE. A repeated key takes the new value, and a
// repeated array takes the new items after its own.
void vv_slice_add_args(vv_trackers *trackers, uint32_t slice, vv_arg_set added);
