// A malloc that is itself instrumented, and that ends the program if it is entered twice.
#include <string.h>
#include <unistd.h>

#include "marks.h"

namespace heap {

static char memory[16 << 20];
static size_t used;
static thread_local bool is_inside;

APART void *take(size_t size) {
  return memory + __atomic_fetch_add(&used, (size + 15) / 16 * 16, __ATOMIC_RELAXED);
}

}  // namespace heap

extern "C" {

void *malloc(size_t size) {
  if (heap::is_inside) _exit(9);
  heap::is_inside = true;
  void *taken = heap::take(size);
  heap::is_inside = false;
  return taken;
}

void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) {
  return old ? memmove(malloc(size), old, size) : malloc(size);
}
void free(void *) {}
}

int main() { return !malloc(1); }
