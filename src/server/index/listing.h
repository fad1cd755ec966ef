#pragma once

#include "server/http/call.h"

// Each of these packages that still exists, as `Package` in openapi.yaml and the latest first.
// `key` is NULL inside an array.
bool vv_json_packages(vv_call *call, const char *key, const int64_t *numbers, size_t count,
                      vv_error *error);
