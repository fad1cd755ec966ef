#pragma once

#include "vivace/compare.h"

// As vv_comparison_html, for two versions in the field. `causes` is a JSON object with the server's
// lists "new_causes" and "slower_causes"; an entry in either makes the verdict a regression.
char *vv_versions_html(const vv_comparison *comparison, const char *causes, vv_error *error);
