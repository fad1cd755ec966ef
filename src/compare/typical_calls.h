#pragma once

#include "compare/comparer.h"

// Fills an empty tree with one typical run for each side, or leaves it if a side has no paths.
// Medians do not add up, so its times are sums of median self times.
void vv_find_typical_calls(const vv_comparer *comparer, vv_call_tree *tree);
