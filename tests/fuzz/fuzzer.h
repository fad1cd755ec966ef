// What the fuzz targets share. Each defines LLVMFuzzerTestOneInput, which libFuzzer calls under
// `./dev fuzz`, and mutate.c in the tests.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), abort()))

// The path of a file that holds the bytes, until the next call.
const char *path_holding(vv_text bytes);

// A refusal has to name a cause, on one line.
void require_cause(const vv_error *error);
