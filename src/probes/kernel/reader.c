#include "probes/kernel/reader.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/deadline.h"

// Older kernels call a ring readable as soon as it has one event, and our own waking makes one.
enum { USUAL_PERIOD_MS = 100, SHORTEST_PERIOD_MS = 2 };

struct vv_kernel_reader {
  pthread_t thread;
  pthread_mutex_t lock;  // of the feed and the bundler
  vv_kernel_feed *feed;
  vv_bundler *bundler;  // NULL once stopped
  int period_ms;
  VV_VEC(struct pollfd) awaited;  // the signal to stop, then the feed's
  void (*step)(vv_kernel_feed *feed, vv_bundler *bundler);
};

static bool take_step(void *context, vv_error *error) {
  (void)error;
  vv_kernel_reader *reader = context;
  reader->step(reader->feed, reader->bundler);
  vv_process_tree_write(&reader->bundler->processes);
  return true;
}

// Call it with the lock held.
static void run(vv_kernel_reader *reader, void (*step)(vv_kernel_feed *, vv_bundler *)) {
  vv_error error;
  reader->step = step;
  if (reader->bundler && !vv_guard(take_step, reader, &error) && reader->bundler->writer.source) {
    vv_chunk_count_loss(reader->bundler->writer.source, 1);
  }
}

void vv_kernel_reader_flush(vv_kernel_reader *reader) {
  pthread_mutex_lock(&reader->lock);
  if (reader->bundler) run(reader, reader->feed->drain);
  pthread_mutex_unlock(&reader->lock);
}

static void *read_until_stopped(void *context) {
  vv_kernel_reader *reader = context;
  struct pollfd *awaited = reader->awaited.items;
  pthread_setname_np(pthread_self(), "vivace-kernel");
  while (!awaited->revents) {
    uint64_t earliest = vv_after_ms(SHORTEST_PERIOD_MS);
    poll(awaited, reader->awaited.count, reader->period_ms);
    if (vv_awake_time() < earliest) poll(awaited, 1, SHORTEST_PERIOD_MS);
    vv_kernel_reader_flush(reader);
  }
  reader->feed->free(reader->feed);
  return NULL;
}

static void release(vv_kernel_reader *reader) {
  close(reader->awaited.items->fd);
  vv_vec_free(&reader->awaited);
  vv_bundler_free(reader->bundler);
  free(reader);
}

vv_kernel_reader *vv_kernel_reader_create(vv_kernel_feed *feed, vv_text config, vv_error *error) {
  uint64_t period_ms =
      vv_proto_find(config, VV_FTRACE_CONFIG_DRAIN_PERIOD_MS).value ?: USUAL_PERIOD_MS;
  vv_text compact = vv_proto_find(config, VV_FTRACE_CONFIG_COMPACT_SCHED).bytes;
  vv_proto_field is_compact = vv_proto_find(compact, VV_COMPACT_CONFIG_ENABLED);

  vv_kernel_reader *reader = vv_alloc(1, sizeof *reader);
  *reader =
      (vv_kernel_reader){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .feed = feed,
                         .bundler = vv_alloc(1, sizeof *reader->bundler),
                         .period_ms = (int)VV_MIN(VV_MAX(period_ms, SHORTEST_PERIOD_MS), 60000)};
  reader->bundler->without_arrays = is_compact.number && !is_compact.value;
  vv_vec_push(&reader->awaited, (struct pollfd){eventfd(0, EFD_CLOEXEC), POLLIN, 0});
  int cause = reader->awaited.items->fd < 0 ? errno : 0;
  VV_EACH (fd, &feed->fds) vv_vec_push(&reader->awaited, (struct pollfd){*fd, POLLIN, 0});
  if (!cause) cause = pthread_create(&reader->thread, NULL, read_until_stopped, reader);
  if (!cause) return reader;
  vv_fail(error, "cannot start a thread: %s", strerror(cause));
  feed->free(feed);
  release(reader);
  return NULL;
}

void vv_kernel_reader_start(vv_kernel_reader *reader, vv_chunk_source *events,
                            vv_chunk_source *processes) {
  pthread_mutex_lock(&reader->lock);
  vv_chunk_writer_open(&reader->bundler->writer, events);
  vv_chunk_writer_open(&reader->bundler->processes.writer, processes);
  run(reader, reader->feed->start);
  pthread_mutex_unlock(&reader->lock);
}

void vv_kernel_reader_stop(vv_kernel_reader *reader) {
  pthread_mutex_lock(&reader->lock);
  run(reader, reader->feed->stop);
  vv_bundler_free(reader->bundler);
  reader->bundler = NULL;
  pthread_mutex_unlock(&reader->lock);
  eventfd_write(reader->awaited.items->fd, 1);
}

bool vv_kernel_reader_free(vv_kernel_reader *reader, bool waits) {
  if ((waits ? pthread_join : pthread_tryjoin_np)(reader->thread, NULL)) return false;
  release(reader);
  return true;
}
