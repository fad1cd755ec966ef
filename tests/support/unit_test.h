// TEST(name) { ... } defines a cmocka case. Each case runs in a process of its own.
#pragma once

// clang-format off: cmocka.h needs the others first
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

void unit_test_register(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                 \
  static void name(void **state);                                  \
  __attribute__((constructor)) static void register_##name(void) { \
    unit_test_register(#name, name);                               \
  }                                                                \
  static void name(__attribute__((unused)) void **state)

// For seeded property tests: a number below `limit`.
static inline uint32_t random_below(uint64_t *seed, uint32_t limit) {
  *seed = *seed * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)((*seed >> 32) * limit >> 32);
}
