// The SDK's life in a process: starting, forking and exiting.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/file.h"
#include "sdk/atrace.h"
#include "sdk/background.h"
#include "sdk/entry.h"
#include "sdk/in_process.h"
#include "sdk/system_backend.h"

vv_backend *vv_backends;
_Atomic bool vv_has_forked, vv_is_fresh_child, vv_calls_back;

static void before_fork(void) {
  vv_sdk_lock();
  atomic_store(&vv_has_forked, true);
}

static void after_fork_in_child(void) {
  vv_process_after_fork();
  vv_clock_after_fork();
  vv_background_after_fork();
  vv_threads_after_fork();
  for (const vv_backend *backend = vv_backends; backend; backend = backend->next) {
    if (backend->leave_parent) backend->leave_parent();
  }
  atomic_store(&vv_is_fresh_child, vv_backends != NULL);
  vv_sdk_unlock();
}

static void before_thread_exit(vv_thread *thread) {
  if (vv_thread_was_renamed(thread)) vv_streams_describe_thread(thread);
  if (thread->tid == getpid()) vv_background_outlive_no_one();
}

// This comes before the app's constructors, so the sessions end after its destructors.
void vv_sdk_set_up(void) {
  atexit(vv_shutdown);
  vv_threads_init(before_thread_exit);
  pthread_atfork(before_fork, vv_sdk_unlock, after_fork_in_child);
}

// The child's other threads wait at the lock until its sessions have started.
void vv_sdk_resume_child(void) {
  static bool is_resuming;
  vv_sdk_lock();
  if (atomic_load(&vv_is_fresh_child) && !is_resuming) {
    is_resuming = true;
    vv_outlets_forget_parent();
    vv_process_identify();
    for (const vv_backend *backend = vv_backends; backend; backend = backend->next) {
      if (backend->resume_in_child) backend->resume_in_child();
    }
    vv_categories_update();
    atomic_store(&vv_is_fresh_child, false);
    is_resuming = false;
  }
  vv_sdk_unlock();
}

void vv_shutdown(void) {
  VV_FORWARD(shutdown);
  // From a callback or a signal handler there is no waiting; the buffer files remain to recover.
  if (vv_sdk_lock_depth() || atomic_load(&vv_is_fresh_child)) return;
  int saved_errno = errno;
  vv_sdk_lock();
  for (const vv_backend *backend = vv_backends; backend; backend = backend->next) {
    if (backend->shut_down) backend->shut_down();
  }
  vv_sdk_unlock();
  errno = saved_errno;
}

// Callbacks may use what the app's destructors are about to destroy.
static void shut_down_before_destructors(void) {
  if (atomic_load(&vv_calls_back)) vv_shutdown();
}

void vv_sdk_add_backend(vv_backend *backend) {
  if (!vv_backends) atexit(shut_down_before_destructors);
  vv_now();  // gives the calling thread its state, so that its exit is noticed
  vv_backend **link = &vv_backends;
  while (*link && *link != backend) link = &(*link)->next;
  if (*link) return;
  *link = backend;
  for (vv_source *source = vv_sources; source && backend->add_source; source = source->next) {
    backend->add_source(source);
  }
}

vv_trigger_outcome vv_trigger(const char *name) {
  VV_FORWARD(trigger, name);
  int saved_errno = errno;
  vv_trigger_outcome best = VV_TRIGGER_UNDECLARED;
  vv_sdk_catch_up();
  vv_sdk_lock();
  for (const vv_backend *backend = vv_backends; name && backend; backend = backend->next) {
    vv_trigger_outcome outcome = backend->trigger ? backend->trigger(name) : VV_TRIGGER_UNDECLARED;
    best = VV_MAX(best, outcome);
  }
  vv_sdk_unlock();
  errno = saved_errno;
  return best;
}

// A program that runs with more privilege than its user must not write where that user says.
static const char *setting(const char *name) {
  const char *value = getauxval(AT_SECURE) ? NULL : getenv(name);
  return value && *value ? value : NULL;
}

// Whoever sets the environment has no other way to hear.
static void print_problem(const char *message, void *context) {
  (void)context;
  fprintf(stderr, "vivace: %s\n", message);
}

static bool start_from_environment(vv_error *error) {
  const char *config_path = setting("VIVACE_CONFIG");
  vv_session_options options = {.output = setting("VIVACE_OUTPUT"), .on_warning = print_problem};
  if (!options.output && !config_path) return true;
  if (options.output && !strcmp(options.output, "-")) options.output = "/dev/stdout";
  char *config = NULL;
  if (config_path) {
    config = vv_file_read(config_path, VV_MAX_CONFIG_SIZE, &options.config_size, error);
    if (!(options.config = config)) return false;
  }
  bool started = vv_in_process_start(&options, config_path, true, error);
  free(config);
  return started;
}

static void join_system(vv_options options) {
  const char *wanted = setting("VIVACE_SYSTEM"), *startup_ms = setting("VIVACE_STARTUP_MS");
  bool records_itself = setting("VIVACE_OUTPUT") || setting("VIVACE_CONFIG");
  if (options.without_service || (wanted ? !strcmp(wanted, "0") : records_itself)) return;
  if (startup_ms) options.startup_ms = (uint32_t)strtoul(startup_ms, NULL, 10);
  vv_system_backend_start(&options);
}

static bool apply_options(const vv_options *options, vv_error *error) {
  static bool has_run;
  bool is_first = !has_run;
  has_run = true;
  vv_process_identify();
  vv_clock_choose();
  if (options->process_name) {
    vv_process_set_name(options->process_name);
    vv_outlets_restart();
  }
  bool recording = !is_first || start_from_environment(error);
  join_system(*options);
  const char *atrace = setting("VIVACE_ATRACE");
  if (atrace && !strcmp(atrace, "0")) atrace = NULL;
  if (!atrace && !options->atrace) return recording;
  // The recorder names the marker of its ftrace instance, which older kernels keep apart.
  const char *marker = atrace && strchr(atrace, '/') ? atrace : setting("VIVACE_TRACE_MARKER");
  return vv_atrace_start(marker, error) && recording;
}

bool vv_init(const vv_options *options) {
  VV_FORWARD(init, options);
  static const vv_options DEFAULTS;
  int saved_errno = errno;
  if (!options) options = &DEFAULTS;
  vv_error error;
  vv_sdk_catch_up();
  vv_sdk_lock();
  bool started = apply_options(options, options->error ? options->error : &error);
  vv_sdk_unlock();
  if (!started && !options->error) print_problem(error.message, NULL);
  errno = saved_errno;
  return started;
}
