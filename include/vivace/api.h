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

// With -finstrument-functions, these would be calls of the app's, and one that begins a slice would
// end it again as it returns.
#define VV_INLINE_ __attribute__((no_instrument_function)) static inline

#endif
