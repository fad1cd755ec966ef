// JSON values as arguments, under the decoder's current key. Nulls are left out.
#pragma once

#include "import/arg_builder.h"
#include "import/json/syntax.h"

// False if the syntax is bad.
bool vv_json_add_value(vv_decoder *decoder, vv_json_cursor *json);

// For JSON inside another format, which has no padding after it.
void vv_json_add_embedded(vv_decoder *decoder, vv_text text);
