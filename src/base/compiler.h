// Compiler hints and the small macros that every module uses.
#pragma once

#define VV_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define VV_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#ifdef __OPTIMIZE_SIZE__
#define VV_INLINE static inline
#else
#define VV_INLINE static inline __attribute__((always_inline))
#endif
#define VV_NOINLINE __attribute__((noinline))
#define VV_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define VV_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
// These evaluate an argument twice.
#define VV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VV_MAX(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, for qsort.
#define VV_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
