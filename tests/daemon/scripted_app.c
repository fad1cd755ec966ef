// An app for the tests of the service. It does what each line of its input says, and then prints
// "ok" and any result. Its arguments set its options, as in startup_ms=500.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vivace.h>

enum { MOST_THREADS = 16000, STACK_SIZE = 256 << 10, CUSTOM_FIELD = 1000 };

VV_CATEGORY(app, "app", "The test's events");
VV_CATEGORY(secret, "secret", "What some sessions leave out");

static long slices_per_thread;
static pthread_barrier_t all_have_written;

static void write_slices(long count) {
  for (long i = 0; i < count; i++) {
    VV_SCOPE(app, "work");
  }
}

static void *burst(void *unused) {
  write_slices(slices_per_thread);
  pthread_barrier_wait(&all_have_written);
  return unused;
}

static void run_threads(long count, long slices) {
  static pthread_t threads[MOST_THREADS];
  slices_per_thread = slices;
  pthread_barrier_init(&all_have_written, NULL, (unsigned)count);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, STACK_SIZE);
  for (long i = 0; i < count; i++) {
    if (pthread_create(&threads[i], &small, burst, NULL)) abort();
  }
  for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
  pthread_barrier_destroy(&all_have_written);
}

static long fork_and_write(long slices) {
  pid_t child = fork();
  if (!child) {
    write_slices(slices);
    _exit(0);
  }
  int status;
  waitpid(child, &status, 0);
  return status ? -1 : child;
}

// The child takes over the script.
static long become_child(void) {
  if (!fork()) return getpid();
  wait(NULL);
  _exit(0);
}

static void write_text(long size) {
  char *text = calloc(1, (size_t)size + 1);
  memset(text, 'x', (size_t)size);
  VV_INSTANT(app, "text", VV_STR("text", text));
  free(text);
}

static void write_custom(vv_source *source, const char *word) {
  vv_proto_writer packet = {0};
  vv_put_string(&packet, CUSTOM_FIELD, word);
  vv_source_write(source, &packet);
  vv_proto_free(&packet);
}

static void on_flush(vv_source *source) { write_custom(source, "from on_flush"); }
static void on_stop(vv_source *source) { write_custom(source, "from on_stop"); }

static vv_source custom = {.name = "test.custom", .on_flush = on_flush, .on_stop = on_stop};

static long obey(const char *verb, const char *word, long second) {
  long first = strtol(word, NULL, 10);
  if (!strcmp(verb, "slices")) write_slices(first);
  if (!strcmp(verb, "threads")) run_threads(first, second);
  if (!strcmp(verb, "text")) write_text(first);
  if (!strcmp(verb, "secret")) VV_INSTANT(secret, "secret");
  if (!strcmp(verb, "begin")) VV_BEGIN(app, "outer");
  if (!strcmp(verb, "end")) VV_END(app);
  if (!strcmp(verb, "register")) vv_source_register(&custom);
  if (!strcmp(verb, "unregister")) vv_source_unregister(&custom);
  if (!strcmp(verb, "custom")) write_custom(&custom, word);
  if (!strcmp(verb, "shutdown")) vv_shutdown();
  if (!strcmp(verb, "init")) vv_init(NULL);
  if (!strcmp(verb, "close-files")) closefrom(3);
  if (!strcmp(verb, "fork")) return fork_and_write(first);
  if (!strcmp(verb, "become-child")) return become_child();
  if (!strcmp(verb, "trigger")) return vv_trigger(word);
  return VV_ENABLED(app);
}

static const char *option(char **argv, const char *prefix) {
  while (*++argv) {
    if (!strncmp(*argv, prefix, strlen(prefix))) return *argv + strlen(prefix);
  }
  return NULL;
}

static uint32_t number(char **argv, const char *prefix) {
  const char *text = option(argv, prefix);
  return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

int main(int argc, char **argv) {
  (void)argc;
  vv_init(&(vv_options){.process_name = option(argv, "name="),
                        .startup_categories = option(argv, "startup_categories="),
                        .startup_ms = number(argv, "startup_ms="),
                        .shared_memory_kb = number(argv, "shared_memory_kb="),
                        .trigger_ttl_ms = number(argv, "trigger_ttl_ms=")});
  for (char line[256]; fgets(line, sizeof line, stdin);) {
    const char *verb = strtok(line, " \n"), *word = strtok(NULL, " \n"), *last = strtok(NULL, "\n");
    printf("ok %ld\n", obey(verb, word ? word : "", last ? strtol(last, NULL, 10) : 0));
    fflush(stdout);
  }
}
