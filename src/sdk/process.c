#include "sdk/process.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/system.h"
#include "sdk/names.h"
#include "wire/proto_writer.h"

enum { STAT_START_TIME = 22 };

vv_process_identity vv_process;

static _Atomic vv_key process_name;
static pthread_mutex_t sdk_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t sdk_changed;
static bool sdk_changed_is_ready;
static VV_THREAD_LOCAL int lock_depth;

// A thread that was cancelled under the lock would keep it for ever. bionic cancels none.
static void suspend_cancellation(bool suspends) {
#ifdef PTHREAD_CANCEL_DISABLE
  static VV_THREAD_LOCAL int state;
  pthread_setcancelstate(suspends ? PTHREAD_CANCEL_DISABLE : state, &state);
#else
  (void)suspends;
#endif
}

void vv_sdk_lock(void) {
  if (lock_depth++) return;
  suspend_cancellation(true);
  pthread_mutex_lock(&sdk_mutex);
}

void vv_sdk_unlock(void) {
  if (lock_depth == 1) {
    pthread_mutex_unlock(&sdk_mutex);
    suspend_cancellation(false);
  }
  lock_depth--;
}

int vv_sdk_lock_depth(void) { return lock_depth; }

bool vv_sdk_wait(uint64_t deadline) {
  if (!sdk_changed_is_ready) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&sdk_changed, &attributes);
    sdk_changed_is_ready = true;
  }
  const struct timespec until = vv_timespec_of(deadline);
  return deadline == VV_NEVER ? !pthread_cond_wait(&sdk_changed, &sdk_mutex)
                              : !pthread_cond_timedwait(&sdk_changed, &sdk_mutex, &until);
}

void vv_sdk_notify(void) {
  if (sdk_changed_is_ready) pthread_cond_broadcast(&sdk_changed);
}

uint64_t vv_process_stat(int number) {
  char stat[1024];
  const char *at =
      vv_read_short_file("/proc/self/stat", stat, sizeof stat) ? strrchr(stat, ')') : 0;
  for (int field = 2; at && field < number; field++) at = strchr(at + 1, ' ');
  return at ? strtoull(at, NULL, 10) : 0;
}

static uint64_t add_to_fnv(uint64_t hash, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3u;
  return hash;
}

// A program that rewrites its title may have put its options there too.
static void name_after(const char *title) {
  const char *options = strstr(title, " -"), *end = options ? options : title + strlen(title);
  const char *slash = memrchr(title, '/', (size_t)(end - title));
  char name[VV_MAX_LABEL];
  snprintf(name, sizeof name, "%.*s",
           VV_TEXT_ARGS(vv_text_between(slash ? slash + 1 : title, end)));
  vv_process_set_name(name);
}

void vv_process_identify(void) {
  if (vv_process.pid) return;
  vv_process.pid = getpid();
  uint64_t started = vv_process_stat(STAT_START_TIME);
  if (!started) started = vv_random();
  vv_process.uuid = add_to_fnv(add_to_fnv(0xcbf29ce484222325u, &started, sizeof started),
                               &vv_process.pid, sizeof vv_process.pid);
  // Bit 62 is the highest, which makes every counter's uuid a varint of 9 bytes.
  vv_process.counter_uuids = (vv_hash_pair(vv_process.uuid, 1) >> 23 | 1ull << 41) << 21;
  uint8_t varint[16] = {0};
  vv_encode_varint(varint, vv_process.counter_uuids);
  vv_process.counter_uuid_tail = vv_load64(varint + 3);

  char *name = vv_process.producer_name;
  vv_read_short_file("/proc/self/cmdline", name, sizeof vv_process.producer_name);
  if (atomic_load(&process_name)) return;
  name_after(name);
}

void vv_process_set_name(const char *name) { atomic_store(&process_name, vv_names_key(name)); }

const char *vv_process_name(void) { return vv_names_text(atomic_load(&process_name)); }

void vv_process_after_fork(void) {
  vv_process.pid = 0;
  sdk_changed_is_ready = false;
}
