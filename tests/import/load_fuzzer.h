#pragma once

#include <stddef.h>
#include <stdint.h>

// Loads and analyzes any bytes, and aborts if the tables break a promise. libFuzzer can drive it.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
