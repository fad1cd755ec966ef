// Traces before and after loading, calling and unloading each library that it is given.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef WITHOUT_SDK
#include <vivace.h>
VV_CATEGORY(host, "host");
#endif

static pthread_barrier_t unloaded;
static void (*plugin_run)(void);

static void *call_and_linger(void *unused) {
  plugin_run();
  pthread_barrier_wait(&unloaded);
  pthread_barrier_wait(&unloaded);
  return unused;
}

static void use_library(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) exit(fprintf(stderr, "%s\n", dlerror()));
  *(void **)&plugin_run = dlsym(library, "plugin_run");
  pthread_t thread;
  pthread_create(&thread, NULL, call_and_linger, NULL);
  pthread_barrier_wait(&unloaded);
  dlclose(library);
  pthread_barrier_wait(&unloaded);
  pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
  pthread_barrier_init(&unloaded, NULL, 2);
#ifndef WITHOUT_SDK
  vv_init(NULL);
  VV_SCOPE(host, "host");
#endif
  for (int round = 0; round < 10; round++) {
    for (int i = 1; i < argc; i++) use_library(argv[i]);
  }
}
