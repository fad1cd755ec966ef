// Loads, calls and unloads each library in turn, and leaves its folder before the call.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int home = open(".", O_RDONLY);
  for (int i = 1; i < argc; i++) {
    void *library = dlopen(argv[i], RTLD_NOW);
    if (!library || chdir("/")) return 1;
    ((void (*)(void))dlsym(library, "entry"))();
    if (dlclose(library) || fchdir(home)) return 1;
  }
}
