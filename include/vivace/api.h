// Marks what the SDK exports.
#ifndef VIVACE_API_H
#define VIVACE_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define VV_API extern "C" __attribute__((visibility("default")))
#else
#define VV_API __attribute__((visibility("default")))
#endif

#endif
