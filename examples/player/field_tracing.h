// What field-player adds to the player.
#pragma once

#include <vivace/field.h>

// With a policy the player records itself, and with NULL it asks a broker.
bool field_tracing_start(const char *policy);
void field_tracing_frame(vv_jank_frame frame);
