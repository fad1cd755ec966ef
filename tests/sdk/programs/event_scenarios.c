#include <sys/prctl.h>

#include "scenario.h"

VV_CATEGORY(verbose, "app.verbose", "Off by default", "debug");
VV_CATEGORY(costly, "costly", "Off by default", "io", "slow");
VV_CATEGORY(net, "net", NULL, "io");
VV_CATEGORY(group, "net,app.verbose");

static void emit_arguments(void) {
  VV_BEGIN(app, "typed", VV_INT("low", INT64_MIN), VV_UINT("high", 1ull << 62), VV_BOOL("yes", 4),
           VV_REAL("real", -0.25), VV_STR("text", "naïve \"x\""), VV_STR("absent", NULL),
           VV_POINTER("pointer", (char *)0x1234));
  VV_END(app, VV_INT("result", 7));
}

static void *finish_request(void *token) {
  prctl(PR_SET_NAME, "first name");
  VV_SCOPE(app, "consume", VV_FLOW_END(*(uint64_t *)token), VV_GLOBAL_FLOW_END(5));
  VV_END(app, VV_TRACK("request", getpid()));
  prctl(PR_SET_NAME, "later name");
  return NULL;
}

// Twice, since the first use of a name takes another path than the rest.
SCENARIO(every_kind) {
  vv_init(&(vv_options){.process_name = "com.example.kinds"});
  vv_set_thread_name("a name longer than the kernel's");
  for (int round = 0; round < 2; round++) {
    VV_SCOPE(app, "outer");
    emit_arguments();
    VV_INSTANT(app, "point");
    VV_INSTANT(app, "literal", VV_DYNAMIC_NAME(round ? "dynamic 1" : "dynamic 0"));
    VV_COUNTER(app, "depth", "items", round - 1);
    VV_COUNTER(app, "load", NULL, 0.5f + round);
    VV_COUNTER(app, "heap", "bytes", (uint64_t)1 << 40);
  }
  uint64_t token = vv_flow_token();
  VV_BEGIN(app, "request", VV_TRACK("request", getpid()));
  VV_INSTANT(app, "zero", VV_TRACK("request", 0));
  VV_INSTANT(app, "produce", VV_FLOW(token));
  VV_INSTANT(app, "relay", VV_FLOW(token), VV_GLOBAL_FLOW(5));
  pthread_join(start_thread(finish_request, &token), NULL);
  VV_INSTANT(app, "unrelated", VV_FLOW(token));
}

SCENARIO(scopes_on_tracks) {
  vv_init(NULL);
  VV_SCOPE(app, "outer");
  uint64_t start = vv_now();
  {
    VV_SCOPE(app, "scope", VV_INT("n", 1), VV_TRACK("requests", 1));
  }
  VV_SLICE_OVER(app, "over", start, 1, VV_TRACK("requests", 2));
  VV_INSTANT(app, "inside");
}

SCENARIO(given_times) {
  vv_init(NULL);
  uint64_t start = vv_now();
  usleep(1000);
  VV_INSTANT(app, "now");
  VV_BEGIN(app, "past", VV_AT(start));
  VV_END(app, VV_AT(start + 500));
  VV_COUNTER(app, "level", NULL, 3, VV_AT(start + 7));
  VV_INSTANT(app, "now");
  printf("%llu\n%llu\n", (unsigned long long)start, (unsigned long long)vv_now());
}

SCENARIO(thresholds_and_sampling) {
  const uint64_t ms = 1000000;
  int evaluated = 0;
  vv_init(NULL);
  {
    VV_SCOPE_OVER(app, "long", 2 * ms);
    VV_SCOPE_OVER(app, "short", 100000 * ms);
    VV_SCOPE(app, "inner");
    usleep(3000);
  }
  uint64_t start = VV_NOW(app);
  usleep(3000);
  VV_SLICE_OVER(app, "wait", start, 100000 * ms, VV_INT("n", ++evaluated));
  VV_SLICE_OVER(app, "wait", start, 2 * ms, VV_INT("n", ++evaluated));
  for (int i = 0; i < 1000; i++) {
    VV_SCOPE_IF(VV_ONE_IN(100), app, "sampled", VV_INT("n", ++evaluated));
  }
  CHECK(evaluated == 11);
}

// Prints the categories whose arguments were evaluated.
SCENARIO(categories) {
  VV_INSTANT(app, "before init", VV_INT("n", puts("too early")));
  vv_init(NULL);
  vv_init(NULL);
  VV_INSTANT(app, "event", VV_INT("n", puts("app")));
  VV_INSTANT(verbose, "event", VV_INT("n", puts("app.verbose")));
  VV_INSTANT(costly, "event", VV_INT("n", puts("costly")));
  VV_INSTANT(net, "event", VV_INT("n", puts("net")));
  if (VV_ENABLED(group)) puts("net,app.verbose");
  VV_INSTANT(group, "event");
}

static void print_states(const vv_category *copies, size_t count) {
  for (size_t i = 0; i < count; i++) putchar(copies[i].sessions ? '1' : '0');
  putchar('\n');
}

SCENARIO(late_categories) {
  static vv_category copies[4];
  vv_session *session = start_session("app.pftrace", NULL);
  vv_category_register(&copies[0], "late,late", NULL, NULL);
  vv_category_register(&copies[1], "late", NULL, NULL);
  vv_category_register(&copies[1], "late", NULL, NULL);
  vv_category_register(&copies[2], "other", NULL, NULL);
  print_states(copies, 4);
  vv_category_register(&copies[3], "late", NULL, (const char *[]){"debug", NULL});
  print_states(copies, 4);
  vv_category_unregister(&copies[2]);
  vv_category_unregister(&copies[2]);
  stop_session(session);
  print_states(copies, 4);
  vv_category_register(&copies[2], "other", NULL, NULL);
  print_states(copies, 4);
}

SCENARIO(long_texts) {
  vv_init(NULL);
  for (size_t size = 0; size < 3000000; size += size < 300 ? 1 : size) {
    char *text = calloc(size + 1, 1);
    memset(text, 'x', size);
    VV_SCOPE(app, "text", VV_UINT("size", size), VV_STR("text", text));
    free(text);
  }
}

static void recurse(int depth) {
  VV_SCOPE(app, "level");
  if (depth > 1) recurse(depth - 1);
}

SCENARIO(deep) {
  vv_init(NULL);
  recurse(600);
}

static vv_category runtime;
static vv_name farewell;

static void on_change(void *was_on) {
  bool is_on = __atomic_load_n(&runtime.sessions, __ATOMIC_RELAXED);
  if (*(bool *)was_on && !is_on) vv_emit(VV_POINT, farewell, NULL, 0);
  *(bool *)was_on = is_on;
}

static void *run_methods(void *count) {
  vv_mark_main_thread();
  for (long i = 0; i < *(long *)count; i++) {
    char text[64];
    snprintf(text, sizeof text, "method%ld", i);
    vv_name name = vv_name_register(&runtime, text);
    CHECK(name == vv_name_register(&runtime, text));
    vv_begin(name);
    vv_end(runtime.name);
  }
  vv_counter(vv_counter_register(&runtime, "methods", "count"), *(long *)count);
  return NULL;
}

SCENARIO(without_macros) {
  static bool is_on;
  vv_begin(0);
  vv_end(UINT32_MAX);
  vv_category_register(&runtime, "runtime", NULL, NULL);
  farewell = vv_name_register(&runtime, "farewell");
  CHECK(vv_observe_categories(on_change, &is_on) && !is_on);
  vv_init(NULL);
  CHECK(is_on);
  long count = number(arguments[0]);
  pthread_join(start_thread(run_methods, &count), NULL);
  vv_shutdown();
  CHECK(!is_on);
}

enum { STATE_FIELD = 9000, CODEC_FIELD = 9001 };

static void write_state(vv_source *source, const char *label) {
  uint8_t memory[128];
  vv_proto_writer packet = vv_proto_into(memory, sizeof memory);
  size_t state = vv_put_begin(&packet, STATE_FIELD);
  vv_put_string(&packet, 1, label);
  vv_put_end(&packet, state);
  vv_source_write(source, &packet);
}

static void on_start(vv_source *source, const void *config, size_t size) {
  write_state(source, memmem(config, size, "detailed", 8) ? "detailed start" : "start");
}
static void on_flush(vv_source *source) { write_state(source, "flush"); }
static void on_stop(vv_source *source) { write_state(source, "stop"); }

SCENARIO(custom_source) {
  static vv_source source = {
      .name = "example.state", .on_start = on_start, .on_flush = on_flush, .on_stop = on_stop};
  vv_source_register(&source);
  write_state(&source, "too early");
  char descriptors[4096];
  FILE *file = fopen("app.desc", "rb");
  CHECK(vv_add_descriptors(descriptors, fread(descriptors, 1, sizeof descriptors, file)));
  CHECK(!fclose(file) && !vv_source_enabled(&source));
  vv_session *plain = start_session("plain.pftrace", arguments[0]);
  vv_session *detailed = start_session("detailed.pftrace", arguments[1]);
  write_state(&source, "both");
  emit_slices(0, 100000);

  vv_proto_writer fields = {0};
  vv_put_string(&fields, CODEC_FIELD, "h264");
  VV_INSTANT(app, "typed", VV_FIELDS(&fields));
  vv_put_varint(&fields, 10, 1);  // the sequence id, which is the service's to write
  vv_source_write(&source, &fields);
  vv_proto_free(&fields);

  stop_session(detailed);
  write_state(&source, "one");
  vv_source_unregister(&source);
  write_state(&source, "too late");
  stop_session(plain);
}
