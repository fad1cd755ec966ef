// The output of `ps -A` and `ps -AT` that systrace puts in its pages.
#pragma once

#include "import/decoder.h"

void vv_decode_process_dump(vv_decoder *decoder, vv_text lines);
