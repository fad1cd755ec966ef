#include "server/packages/workers.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/system.h"
#include "server/packages/jobs.h"
#include "server/packages/retention.h"

enum { LOOK_AGAIN_MS = 250, PAUSE_AFTER_FAULT_MS = 1000 };

struct vv_workers {
  vv_server *server;
  VV_VEC(pthread_t) threads;
  pthread_mutex_t lock;
  pthread_cond_t has_job, has_stopped;
  atomic_bool is_stopping;
};

static void rest(vv_workers *self, pthread_cond_t *until, int64_t ms) {
  const struct timespec deadline = vv_timespec_of(vv_awake_time() + (uint64_t)ms * VV_NS_PER_MS);
  pthread_mutex_lock(&self->lock);
  if (!self->is_stopping) pthread_cond_clockwait(until, &self->lock, CLOCK_MONOTONIC, &deadline);
  pthread_mutex_unlock(&self->lock);
}

static void *work(void *context) {
  vv_workers *self = context;
  vv_server *server = self->server;
  while (!self->is_stopping) {
    vv_error error;
    bool has_found;
    vv_db *db = vv_db_take(server->pool);
    bool is_done = vv_job_do_next(server, db, &has_found, &error);
    vv_db_give_back(db);
    if (!is_done) server->warn("%s", error.message);
    if (!is_done && !has_found) rest(self, &self->has_stopped, PAUSE_AFTER_FAULT_MS);
    if (is_done && !has_found) rest(self, &self->has_job, LOOK_AGAIN_MS);
  }
  return NULL;
}

static void *sweep(void *context) {
  vv_workers *self = context;
  while (!self->is_stopping) {
    vv_sweep_if_due(self->server, &self->is_stopping);
    rest(self, &self->has_stopped, self->server->settings.sweep_ms);
  }
  return NULL;
}

vv_workers *vv_workers_start(vv_server *server, vv_error *error) {
  vv_workers *self = vv_alloc(1, sizeof *self);
  *self =
      (vv_workers){server, .lock = PTHREAD_MUTEX_INITIALIZER, .has_job = PTHREAD_COND_INITIALIZER,
                   .has_stopped = PTHREAD_COND_INITIALIZER};
  for (int64_t i = 0; i <= server->settings.workers; i++) {
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, i ? work : sweep, self);
    if (cause) {
      vv_workers_stop(self);
      return vv_fail(error, "cannot start a worker: %s", strerror(cause)), NULL;
    }
    vv_vec_push(&self->threads, thread);
  }
  return self;
}

void vv_workers_wake(vv_workers *workers) { pthread_cond_signal(&workers->has_job); }

void vv_workers_stop(vv_workers *workers) {
  if (!workers) return;
  pthread_mutex_lock(&workers->lock);
  workers->is_stopping = true;
  pthread_cond_broadcast(&workers->has_job);
  pthread_cond_broadcast(&workers->has_stopped);
  pthread_mutex_unlock(&workers->lock);
  VV_EACH (thread, &workers->threads) pthread_join(*thread, NULL);
  vv_vec_free(&workers->threads);
  free(workers);
}
