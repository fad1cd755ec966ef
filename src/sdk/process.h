// The SDK's one lock, and who this process is.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// glibc's loader has room for this in a library that is loaded late; musl's and bionic's do not.
#ifdef __GLIBC__
#define VV_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define VV_THREAD_LOCAL __thread
#endif

// Guards categories, sources, outlets, backends and sessions. It is recursive, since the app's
// callbacks run under it. Events never take it, and no file is written under it.
void vv_sdk_lock(void);
void vv_sdk_unlock(void);

// How many times the calling thread holds it. Waiting is possible only at 1.
int vv_sdk_lock_depth(void);

// Lets go of the lock until vv_sdk_notify, or until the deadline (of vv_awake_time), for false.
bool vv_sdk_wait(uint64_t deadline);
void vv_sdk_notify(void);

enum { VV_MAX_LABEL = 128 };

// These are set before any outlet opens, and again in a forked child.
typedef struct {
  int32_t pid;
  uint64_t uuid;               // as Perfetto's SDK derives it, so the two can share a process
  uint64_t counter_uuids;      // a counter's track is this plus its name's id
  uint64_t counter_uuid_tail;  // the last 6 bytes of its varint
  char producer_name[1024];    // argv[0], which producer name filters match
} vv_process_identity;

extern vv_process_identity vv_process;

// Under the lock. Identifying again does nothing until the process has forked.
void vv_process_identify(void);
void vv_process_set_name(const char *name);
void vv_process_after_fork(void);

// A number in /proc/self/stat, counting the fields from 1; or 0.
uint64_t vv_process_stat(int number);

// Safe on any thread.
const char *vv_process_name(void);
