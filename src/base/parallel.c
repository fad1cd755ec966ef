#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "base/memory.h"

typedef struct {
  bool (*work)(void *context, unsigned worker, vv_error *error);
  void *context;
  unsigned index;
  pthread_t thread;
  bool has_thread, succeeded;
  vv_error error;
} worker;

unsigned vv_worker_count(void) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores)) return 1;
  int count = CPU_COUNT(&cores);
  return (unsigned)VV_MIN(count, VV_MAX_WORKERS);
}

static bool do_work(void *context, vv_error *error) {
  const worker *self = context;
  return self->work(self->context, self->index, error);
}

static void *run_worker(void *context) {
  worker *self = context;
  self->succeeded = vv_guard(do_work, self, &self->error);
  return NULL;
}

bool vv_parallel(unsigned count, bool (*work)(void *context, unsigned worker, vv_error *error),
                 void *context, vv_error *error) {
  worker workers[VV_MAX_WORKERS];
  for (unsigned i = 0; i < count; i++) {
    workers[i] = (worker){.work = work, .context = context, .index = i};
    workers[i].has_thread = i && !pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]);
  }
  bool succeeded = true;
  for (unsigned i = 0; i < count; i++) {
    if (workers[i].has_thread) {
      pthread_join(workers[i].thread, NULL);
    } else {
      run_worker(&workers[i]);
    }
    if (succeeded && !workers[i].succeeded) *error = workers[i].error;
    succeeded &= workers[i].succeeded;
  }
  return succeeded;
}
