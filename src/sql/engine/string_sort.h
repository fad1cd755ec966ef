#pragma once

#include "model/string_pool.h"

// Puts distinct strings in the order of their bytes.
void vv_sort_strings(const vv_strings *pool, vv_string *strings, size_t count);
