#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

bool vv_library_load(const char *soname, const char *const *names, size_t count, void *functions,
                     vv_error *error) {
  void *library = dlopen(soname, RTLD_LAZY);
  if (!library) return vv_fail(error, "%s", dlerror());
  for (size_t i = 0; i < count; i++) {
    void *function = dlsym(library, names[i]);
    if (!function) return vv_fail(error, "%s", dlerror());
    memcpy((char *)functions + i * sizeof function, &function, sizeof function);
  }
  return true;
}
