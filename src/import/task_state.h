// The state in which a thread leaves the CPU: from the kernel's bits to its letters.
#pragma once

#include "import/importer.h"

enum { VV_TASK_STATE_SIZE = 16 };

// The bits have moved between versions; 0.0 is taken for 4.4. False if they make no sense.
bool vv_task_state_name(uint16_t raw, vv_kernel_version kernel, char letters[VV_TASK_STATE_SIZE]);

// The other way, for text, by the bits of kernel 4.4.
uint16_t vv_task_state_bits(vv_text letters);

// The likeliest version to have written the bits, for a trace that does not say.
vv_kernel_version vv_task_state_guess_kernel(uint16_t raw);
