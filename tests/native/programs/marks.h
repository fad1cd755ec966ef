// The programs' functions do next to nothing; the tests look at how their slices nest.
#pragma once

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define UNTRACED __attribute__((no_instrument_function))

static volatile int sink;

// Gives the function a frame of at least this size.
#define USE_STACK(size)     \
  volatile char area[size]; \
  area[sink & 1] = 1;       \
  sink += area[sink & 1]
