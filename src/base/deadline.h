// A deadline is a reading of vv_awake_time, or VV_NEVER.
#pragma once

#include "base/system.h"

static inline uint64_t vv_after_ms(uint64_t ms) { return vv_awake_time() + ms * VV_NS_PER_MS; }
