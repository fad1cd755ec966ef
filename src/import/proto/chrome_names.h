// Chrome can leave the names of its processes and threads out, for privacy, and give only a type.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// NULL for a type that has no well-known name.
const char *vv_chrome_process_name(uint64_t type);
const char *vv_chrome_thread_name(uint64_t type);
bool vv_chrome_is_renderer(uint64_t type);
