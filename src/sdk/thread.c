#include "sdk/thread.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_NESTING = 4 };

// No set of outlets equals its mask, so the hot path reads no more of it.
static const uint32_t NO_STREAM = UINT32_MAX;
static const vv_thread NO_THREAD = {.busy = true};

VV_THREAD_LOCAL vv_thread *vv_this_thread = (vv_thread *)&NO_THREAD;

static vv_thread *_Atomic all_threads;
static _Atomic uint32_t unused_threads;
static pthread_key_t exit_key;
static bool has_exit_key;
static void (*exit_hook)(vv_thread *thread);

static void *map_zeros(size_t size) {
  void *memory =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

static vv_thread *new_thread(vv_thread *outer) {
  const vv_name_entry *names = vv_names_table();
  vv_thread *thread = names ? map_zeros(sizeof *thread) : NULL;
  if (!thread) return NULL;
  thread->recent = (vv_stream *)&NO_STREAM;
  thread->names = names;
  thread->outer = outer ? outer : thread;
  atomic_store(&thread->in_use, true);
  return thread;
}

static bool borrow(vv_thread *thread) {
  if (atomic_load(&thread->in_use) || atomic_exchange(&thread->in_use, true)) return false;
  atomic_fetch_sub(&unused_threads, 1);
  return true;
}

static void give_back(vv_thread *thread) {
  atomic_fetch_add(&unused_threads, 1);
  atomic_store(&thread->in_use, false);
}

static vv_thread *take_thread(void) {
  vv_thread *thread = atomic_load(&unused_threads) ? atomic_load(&all_threads) : NULL;
  while (thread && !borrow(thread)) thread = thread->next;
  if (thread || !(thread = new_thread(NULL))) return thread;
  thread->next = atomic_load(&all_threads);
  while (!atomic_compare_exchange_weak(&all_threads, &thread->next, thread)) {
  }
  return thread;
}

static vv_thread *attach_thread(void) {
  vv_thread *thread = take_thread();
  if (!thread) return NULL;
  thread->tid = (int32_t)syscall(SYS_gettid);
  // A signal handler may have got there first.
  vv_thread *present = (vv_thread *)&NO_THREAD;
  if (!__atomic_compare_exchange_n(&vv_this_thread, &present, thread, false, __ATOMIC_RELAXED,
                                   __ATOMIC_RELAXED)) {
    give_back(thread);
    return present;
  }
  if (has_exit_key) pthread_setspecific(exit_key, thread);
  return thread;
}

vv_thread *vv_thread_enter(void) {
  vv_thread *thread = vv_this_thread == &NO_THREAD ? attach_thread() : vv_this_thread;
  for (int level = 1; thread && thread->busy; level++) {
    if (level == MAX_NESTING) return NULL;
    if (!thread->inner) thread->inner = new_thread(thread->outer);
    thread = thread->inner;
  }
  if (thread) vv_thread_set_busy(thread, true);
  return thread;
}

static void forget_losses(vv_stream *stream) {
  stream->lost = stream->owed_count = stream->begins_not_kept = 0;
}

static void forget_outlet(vv_thread *thread, vv_stream *stream) {
  thread->recent = (vv_stream *)&NO_STREAM;
  stream->chunks = (vv_chunk_writer){0};
  stream->outlet = NULL;
  stream->time = 0;
  forget_losses(stream);
}

static void leave_outlet(vv_thread *thread, uint32_t slot) {
  vv_stream *stream = thread->streams[slot];
  if (!stream || !stream->outlet) return;
  vv_chunk_writer_close(&stream->chunks);
  vv_outlet_leave(stream->outlet);
  forget_outlet(thread, stream);
}

vv_stream *vv_thread_stream(vv_thread *thread, uint32_t slot) {
  vv_stream *stream = thread->streams[slot];
  if (!stream && !(stream = thread->streams[slot] = map_zeros(sizeof *stream))) return NULL;
  if (stream->outlet != atomic_load(&vv_outlets[slot])) {
    leave_outlet(thread, slot);
    stream->mask = 1u << slot;
    stream->outlet = vv_outlet_join(slot);
  }
  if (!stream->outlet) return NULL;
  // A source that had no id to give is asked again.
  if (stream->outlet->chunks && !stream->chunks.source) {
    vv_chunk_writer_open(&stream->chunks, stream->outlet->chunks);
    stream->chunks.stall_ms = stream->outlet->stall_ms;
    stream->chunks.lost = stream->lost;
  }
  return stream;
}

bool vv_thread_was_renamed(vv_thread *thread) {
  char name[sizeof thread->kernel_name] = "";
  prctl(PR_GET_NAME, name);
  bool differs = strcmp(name, thread->kernel_name) != 0;
  memcpy(thread->kernel_name, name, sizeof name);
  return differs;
}

static void end_thread(vv_thread *thread) {
  thread->name[0] = '\0';
  thread->is_main = false;
  for (vv_thread *level = thread; level; level = level->inner) {
    level->busy = false;
    for (uint32_t slot = 0; slot < VV_MAX_OUTLETS; slot++) {
      vv_stream *stream = level->streams[slot];
      if (!stream || !stream->chunks.source) continue;
      stream->time = 0;
      forget_losses(stream);
      bool is_current = stream->outlet == atomic_load(&vv_outlets[slot]);
      if (!is_current || !stream->chunks.source->keeps_idle_chunks) leave_outlet(level, slot);
    }
  }
  give_back(thread);
}

static void on_thread_exit(void *thread) {
  vv_thread_set_busy(thread, true);
  exit_hook(thread);
  vv_this_thread = (vv_thread *)&NO_THREAD;
  atomic_signal_fence(memory_order_seq_cst);
  end_thread(thread);
}

void vv_threads_init(void (*hook)(vv_thread *thread)) {
  exit_hook = hook;
  has_exit_key = !pthread_key_create(&exit_key, on_thread_exit);
}

// The calling thread's state, marked busy, if it has one that is free.
static vv_thread *enter_own(void) { return vv_this_thread->busy ? NULL : vv_thread_enter(); }

void vv_thread_finish_chunk(uint32_t slot) {
  vv_thread *thread = enter_own();
  if (!thread) return;
  if (thread->streams[slot]) vv_chunk_finish(&thread->streams[slot]->chunks);
  vv_thread_set_busy(thread, false);
}

void vv_threads_leave_outlet(uint32_t slot) {
  vv_thread *own = enter_own();
  for (vv_thread *thread = atomic_load(&all_threads); thread; thread = thread->next) {
    if (thread != own && !borrow(thread)) continue;
    for (vv_thread *level = thread; level; level = level->inner) leave_outlet(level, slot);
    if (thread != own) give_back(thread);
  }
  if (own) vv_thread_set_busy(own, false);
}

void vv_threads_after_fork(void) {
  uint32_t unused = 0;
  for (vv_thread *thread = atomic_load(&all_threads); thread; thread = thread->next) {
    for (vv_thread *level = thread; level; level = level->inner) {
      // A fork in a signal handler returns into the event that it interrupted.
      if (level->busy && thread == vv_this_thread) continue;
      for (uint32_t slot = 0; slot < VV_MAX_OUTLETS; slot++) {
        if (level->streams[slot]) forget_outlet(level, level->streams[slot]);
      }
    }
    if (thread == vv_this_thread) {
      thread->tid = (int32_t)syscall(SYS_gettid);
    } else {
      end_thread(thread);
      unused++;
    }
  }
  atomic_store(&unused_threads, unused);
}
