// Sets the library up before the program's own constructors run, and follows the sessions.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "probes/native/hooks.h"
#include "sdk/entry.h"

vv_native_state vv_native;

static uint32_t last_epoch;

static void follow_sessions(void *context) {
  (void)context;
  bool is_on = __atomic_load_n(&vv_native.category.sessions, __ATOMIC_RELAXED);
  if (is_on != (vv_native.epoch != 0)) vv_native.epoch = is_on ? ++last_epoch : 0;
}

static void after_fork_in_child(void) {
  vv_functions_after_fork();
  if (vv_native.epoch) vv_native.epoch = ++last_epoch;
}

static bool read_settings(vv_error *error) {
  static vv_rules rules;
  const char *path = secure_getenv("VIVACE_RULES");
  if (path && *path && !vv_rules_read(&rules, path, error)) return false;
  if (!vv_call_limits_read(&vv_native.limits, NULL, NULL, error)) return false;
  return vv_functions_init(&vv_native.category, &rules) || vv_fail(error, "out of memory");
}

__attribute__((constructor(101))) static void start(void) {
  int saved_errno = errno;
  vv_error error;
  vv_stay_loaded();
  vv_hooks_init();
  vv_jumps_init();
  if (read_settings(&error)) {
    vv_category_register(&vv_native.category, "native", "Instrumented C and C++ functions", NULL);
    vv_native.cost_counter = vv_counter_register(&vv_native.category, "vivace.probe_cost_ns", "ns");
    pthread_atfork(NULL, NULL, after_fork_in_child);
    vv_observe_categories(follow_sessions, NULL);
  } else {
    fprintf(stderr, "vivace: %s; no function is traced\n", error.message);
  }
  vv_init(NULL);
  // After the SDK's own handler is registered, so that it runs before that.
  atexit(vv_hooks_end_all);
  errno = saved_errno;
}
