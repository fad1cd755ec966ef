// The broker inside an app: its recorder is the SDK's, and its socket is for this process alone.
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/system.h"
#include "field/broker.h"
#include "field/device.h"
#include "vivace/session.h"

typedef struct {
  vv_policy *policy;
  vv_field_setting setting;
  vv_broker *broker;
  pid_t pid;
  int stop;
  pthread_t thread;
  char socket[48];
} own_broker;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static own_broker *_Atomic running;

// With no file for its output, the rings stay in memory and cost the disk nothing.
static void *arm(const vv_recorder *recorder, const vv_preset *preset, vv_error *error) {
  return vv_session_start(&(vv_session_options){.output = "/dev/null",
                                                .config = preset->armed.data,
                                                .config_size = preset->armed.size,
                                                .on_warning = recorder->warnings.report,
                                                .context = recorder->warnings.context},
                          error);
}

static int descriptor(void *session) {
  (void)session;
  return -1;
}

static bool is_recording(void *session, vv_error *why_not) {
  return !vv_session_wait(session, 0) || vv_fail(why_not, "its session ended");
}

static int copy(void *session, const char *folder, vv_error *error) {
  const vv_path path = vv_path_in(folder, "snapshot");
  if (!vv_session_snapshot(session, path.text, error)) return -1;
  int fd = open(path.text, O_RDWR | O_CLOEXEC);
  if (fd < 0) vv_fail_on_path(path.text, error);
  unlink(path.text);
  return fd;
}

static void disarm(void *session) { vv_session_stop(session, NULL); }

static void *serve(void *argument) {
  own_broker *self = argument;
  vv_broker_serve(self->broker, self->stop);
  return NULL;
}

static void release(own_broker *self) {
  vv_broker_close(self->broker);
  vv_policy_free(self->policy);
  if (self->stop >= 0) close(self->stop);
  free(self);
}

// Its threads take none of the app's signals.
static bool open_broker(own_broker *self, vv_error *error) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool is_open = (self->broker = vv_broker_open(&self->setting, self->socket, self->pid, error)) &&
                 (((self->stop = eventfd(0, EFD_CLOEXEC)) >= 0 &&
                   !pthread_create(&self->thread, NULL, serve, self)) ||
                  vv_fail(error, "cannot start a thread"));
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return is_open;
}

static bool start(own_broker *self, const vv_field_options *options, vv_error *error) {
  *self = (own_broker){.pid = getpid(), .stop = -1};
  if (!options || !options->policy) return vv_fail(error, "no policy was given");
  if (!(self->policy = vv_policy_load(options->policy, error))) return false;
  const vv_warnings warnings = {options->on_warning, options->context};
  self->setting = (vv_field_setting){
      .policy = self->policy,
      .recorder = {arm, descriptor, is_recording, copy, vv_write_own_window, disarm,
                   .warnings = warnings},
      .device =
          options->device.read ? options->device : vv_linux_device(self->policy->device_root.text),
      .on_package = options->on_package,
      .warnings = warnings};
  snprintf(self->socket, sizeof self->socket, "@vivace-field-%016" PRIx64, vv_random());
  return open_broker(self, error);
}

// A forked child has none of the threads, so it may start a recorder of its own.
static own_broker *running_here(void) {
  own_broker *self = running;
  return self && self->pid == getpid() ? self : NULL;
}

bool vv_field_start(const vv_field_options *options, vv_error *error) {
  vv_error unread;
  if (!error) error = &unread;
  pthread_mutex_lock(&mutex);
  own_broker *self = running_here() ? NULL : malloc(sizeof *self);
  bool is_started =
      self ? start(self, options, error)
           : vv_fail(error, running_here() ? "it has started already" : VV_OUT_OF_MEMORY);
  if (is_started) {
    running = self;
    vv_field_set_socket(self->socket);
    // Handlers run last to first, so this comes before the SDK ends the sessions.
    atexit(vv_field_stop);
  } else if (self) {
    release(self);
  }
  pthread_mutex_unlock(&mutex);
  return is_started;
}

void vv_field_stop(void) {
  if (!running_here()) return;
  pthread_mutex_lock(&mutex);
  own_broker *self = running_here();
  if (self) {
    running = NULL;
    eventfd_write(self->stop, 1);
    pthread_join(self->thread, NULL);
    release(self);
  }
  pthread_mutex_unlock(&mutex);
}

const char *vv_field_own_socket(void) {
  const own_broker *self = running_here();
  return self ? self->socket : NULL;
}
