// Shows a service's producers, data sources and sessions.
#pragma once

#include "base/buffer.h"

// `state` is a TracingServiceState.
void vv_list_service_as_text(vv_buffer *out, vv_text state);
void vv_list_service_as_json(vv_buffer *out, vv_text state);
