// TARGET COUNT FILE...: gives the target each file, and COUNT copies with seeded damage.
#include <stdlib.h>

#include "base/file.h"
#include "fuzz/fuzzer.h"
#include "support/unit_test.h"

// Returns the new size, which is no larger.
static size_t damage(uint8_t *bytes, size_t size, uint64_t *seed) {
  size_t at = random_below(seed, (uint32_t)size), from = random_below(seed, (uint32_t)size);
  size_t longest = size - VV_MAX(at, from),
         span = random_below(seed, (uint32_t)VV_MIN(longest, 40) + 1);
  switch (random_below(seed, 6)) {
    case 0:
      return at + 1;
    case 1:
      memmove(bytes + at, bytes + at + span, size - at - span);
      return VV_MAX(size - span, 1);
    case 2:
      memmove(bytes + at, bytes + from, span);
      return size;
    case 3:
      bytes[at] ^= (uint8_t)(1u << random_below(seed, 8));
      return size;
    default:
      bytes[at] = (uint8_t)random_below(seed, 256);
      return size;
  }
}

int main(int argc, char **argv) {
  uint64_t seed = 1;
  for (int file = 2; file < argc; file++) {
    size_t size;
    vv_error error;
    char *original = vv_file_read(argv[file], 1 << 24, &size, &error);
    if (!original || !size) return 2;
    LLVMFuzzerTestOneInput((uint8_t *)original, size);
    uint8_t *copy = malloc(size);
    for (long count = strtol(argv[1], NULL, 10); count > 0; count--) {
      size_t damaged_size = size;
      memcpy(copy, original, size);
      for (uint32_t blows = 1 + random_below(&seed, 3); blows > 0; blows--)
        damaged_size = damage(copy, damaged_size, &seed);
      LLVMFuzzerTestOneInput(copy, damaged_size);
    }
    free(copy);
    free(original);
  }
  return 0;
}
