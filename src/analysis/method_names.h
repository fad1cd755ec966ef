// Calls are grouped by name, but a number that stands alone after a space or '#' is an argument:
// "Choreographer#doFrame 123" and "Choreographer#doFrame 124" are one method.
#pragma once

#include "base/buffer.h"
#include "model/trace.h"

// For each vv_string that names a slice, the name of its method. A final number is dropped and
// others become N. A name that no other would join stays as it is.
const vv_string *vv_method_names(vv_trace *trace);

// One name without its numbers, whatever other names there are.
vv_string vv_without_numbers(vv_strings *strings, vv_string name, vv_buffer *scratch);
