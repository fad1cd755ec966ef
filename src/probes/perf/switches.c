// The kernel says only when a followed thread comes onto a CPU and when it leaves. Each of those is
// written as a switch from or to the idle task, so that every CPU's switches form an unbroken
// chain.
#include "probes/perf/switches.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system.h"
#include "probes/kernel/bundle_rows.h"

enum { LARGEST_RING = 2 << 20, SMALLEST_RING = 64 << 10, ORDINARY_PRIORITY = 120 };
enum { STATE_RUNNABLE = 0, STATE_SLEEPING = 1, STATE_DEAD = 0x10, STATE_PREEMPTED = 0x100 };

typedef struct {
  char text[VV_COMM_SIZE];
} comm;

// A record of any kind that was asked for.
typedef struct {
  struct perf_event_header header;
  union {
    struct {
      uint32_t pid, parent_pid, tid, parent_tid;
    } task;
    struct {
      uint32_t pid, tid;
      char name[VV_COMM_SIZE];
    } renamed;
  };
  // Who was running, and when. In the ring these end each record.
  uint32_t pid, tid;
  uint64_t time;
} record;

typedef struct {
  struct perf_event_mmap_page *ring;
  uint64_t head;
  uint32_t running;  // 0 if it is none of ours
  uint64_t last_time;
  vv_bundled_cpu bundled;
} perf_cpu;

typedef struct {
  vv_kernel_feed feed;
  VV_VEC(perf_cpu) cpus;
  size_t ring_size;
  bool started;
  VV_VEC(record) changes;  // of names, within one drain
  vv_map name_index;       // by tid
  VV_VEC(comm) names;
  uint64_t first_exec;  // the time at which the command appears, with no fork before it
} perf_feed;

static void copy_from_ring(const perf_feed *self, const perf_cpu *cpu, uint64_t position, void *to,
                           size_t size) {
  const char *data = (const char *)cpu->ring + getpagesize();
  size_t at = position & (self->ring_size - 1), first = VV_MIN(size, self->ring_size - at);
  memcpy(to, data + at, first);
  memcpy((char *)to + first, data, size - first);
}

// Reads the record at `position` if it is older than `until`, and steps over it.
static bool next_record(const perf_feed *self, const perf_cpu *cpu, uint64_t *position,
                        uint64_t until, record *next) {
  const size_t trailer = sizeof *next - offsetof(record, pid);
  if (*position >= cpu->head) return false;
  *next = (record){0};
  copy_from_ring(self, cpu, *position, &next->header, sizeof next->header);
  if (next->header.size < sizeof next->header + trailer) return false;
  size_t body = next->header.size - trailer;
  if (body > sizeof next->header) {
    copy_from_ring(self, cpu, *position, next, VV_MIN(body, offsetof(record, pid)));
  }
  copy_from_ring(self, cpu, *position + body, (char *)next + offsetof(record, pid), trailer);
  if (next->time >= until) return false;
  *position += next->header.size;
  return true;
}

static comm name_of(const perf_feed *self, uint32_t tid) {
  uint32_t index = vv_map_get(&self->name_index, tid);
  return index == VV_NONE ? (comm){"swapper"} : self->names.items[index];
}

static void set_name(perf_feed *self, uint32_t tid, comm name) {
  uint32_t *index = vv_map_at(&self->name_index, tid);
  if (*index == VV_NONE) *index = (uint32_t)self->names.count;
  *vv_vec_ensure(&self->names, *index) = name;
}

static int by_time(const void *a, const void *b) {
  return VV_COMPARE(((const record *)a)->time, ((const record *)b)->time);
}

// A thread may be born on one CPU and run on another, so names are settled first, for all of them.
static void learn_names(perf_feed *self, uint64_t until) {
  self->changes.count = 0;
  VV_EACH (cpu, &self->cpus) {
    cpu->head = __atomic_load_n(&cpu->ring->data_head, __ATOMIC_ACQUIRE);
    uint64_t position = cpu->ring->data_tail;
    for (record next; next_record(self, cpu, &position, until, &next);) {
      uint32_t type = next.header.type;
      if (type == PERF_RECORD_FORK || type == PERF_RECORD_COMM) vv_vec_push(&self->changes, next);
    }
  }
  vv_vec_sort(&self->changes, by_time);
  VV_EACH (change, &self->changes) {
    if (change->header.type == PERF_RECORD_FORK) {
      set_name(self, change->task.tid, name_of(self, change->task.parent_tid));
      continue;
    }
    if (!self->first_exec) self->first_exec = change->time;
    comm name;
    memcpy(name.text, change->renamed.name, sizeof name.text);
    set_name(self, change->renamed.tid, name);
  }
}

// Switches get distinct times, as readers order equal ones by their form.
static void switch_to(perf_feed *self, vv_bundler *bundler, perf_cpu *cpu, uint64_t time,
                      uint64_t prev_state, uint32_t tid) {
  bool is_named = vv_map_get(&self->name_index, tid) != VV_NONE;
  comm prev = name_of(self, cpu->running),
       next = tid && !is_named ? (comm){""} : name_of(self, tid);
  cpu->last_time = VV_MAX(time, cpu->last_time + 1);
  if (self->started) {
    vv_bundle_switch(bundler, cpu->last_time,
                     &(vv_kernel_task){cpu->running, ORDINARY_PRIORITY, prev.text}, prev_state,
                     &(vv_kernel_task){tid, ORDINARY_PRIORITY, next.text});
  }
  cpu->running = tid;
}

static void put_birth(perf_feed *self, vv_bundler *bundler, uint64_t time, uint32_t parent,
                      uint32_t pid, uint32_t tid) {
  comm name = name_of(self, tid);
  vv_proto_writer *out = vv_bundle_begin_event(bundler, time, parent, VV_FTRACE_TASK_NEWTASK);
  vv_put_varint(out, VV_NEWTASK_PID, tid);
  vv_put_text(out, VV_NEWTASK_COMM, vv_comm_text(name.text));
  vv_put_varint(out, VV_NEWTASK_CLONE_FLAGS, pid == tid ? 0 : CLONE_THREAD);
  vv_bundle_end_event(bundler);
  vv_process_tree_renew(&bundler->processes, tid);
}

static void put_rename(vv_bundler *bundler, const record *next) {
  vv_process_tree_renew(&bundler->processes, next->renamed.tid);
  vv_proto_writer *out =
      vv_bundle_begin_event(bundler, next->time, next->tid, VV_FTRACE_TASK_RENAME);
  vv_put_varint(out, VV_RENAME_PID, next->renamed.tid);
  vv_put_text(out, VV_RENAME_NEWCOMM, vv_comm_text(next->renamed.name));
  vv_bundle_end_event(bundler);
}

static void translate(perf_feed *self, vv_bundler *bundler, perf_cpu *cpu, const record *next) {
  uint32_t type = next->header.type, misc = next->header.misc;
  if (type == PERF_RECORD_LOST) {
    if (cpu->running) switch_to(self, bundler, cpu, 0, STATE_RUNNABLE, 0);
    if (self->started) vv_bundle_loss(bundler);
    return;
  }
  if (self->started && type == PERF_RECORD_COMM && next->time == self->first_exec) {
    put_birth(self, bundler, next->time - 1, (uint32_t)getpid(), next->pid, next->tid);
  }
  // Any record shows that its thread is running. After an exec it is the only sign.
  if (cpu->running != next->tid) {
    switch_to(self, bundler, cpu, next->time, STATE_RUNNABLE, next->tid);
  }
  if (type == PERF_RECORD_SWITCH && (misc & PERF_RECORD_MISC_SWITCH_OUT)) {
    bool preempted = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    switch_to(self, bundler, cpu, next->time, preempted ? STATE_PREEMPTED : STATE_SLEEPING, 0);
  } else if (type == PERF_RECORD_EXIT) {
    switch_to(self, bundler, cpu, next->time, STATE_DEAD, 0);
  } else if (type == PERF_RECORD_FORK && self->started) {
    put_birth(self, bundler, next->time, next->task.parent_tid, next->task.pid, next->task.tid);
  } else if (type == PERF_RECORD_COMM && self->started) {
    put_rename(bundler, next);
  }
}

static void drain(vv_kernel_feed *feed, vv_bundler *bundler) {
  perf_feed *self = (perf_feed *)feed;
  uint64_t until = vv_boot_time();
  learn_names(self, until);
  VV_EACH (cpu, &self->cpus) {
    uint64_t position = cpu->ring->data_tail;
    // The kernel owns up to a loss only with its next record, which may never come.
    bool is_full = cpu->head - position > self->ring_size - sizeof(record);
    vv_bundler_begin(bundler, &cpu->bundled);
    for (record next; next_record(self, cpu, &position, until, &next);) {
      translate(self, bundler, cpu, &next);
    }
    if (is_full && position == cpu->head && self->started) {
      vv_bundle_loss(bundler);
      switch_to(self, bundler, cpu, 0, STATE_RUNNABLE, 0);
    }
    vv_bundler_end(bundler);
    __atomic_store_n(&cpu->ring->data_tail, position, __ATOMIC_RELEASE);
  }
}

// A trigger can start the session long after the command.
static void start(vv_kernel_feed *feed, vv_bundler *bundler) {
  perf_feed *self = (perf_feed *)feed;
  uint64_t now = vv_boot_time();
  drain(feed, bundler);
  self->started = true;
  VV_EACH (cpu, &self->cpus) {
    uint32_t running = cpu->running;
    cpu->running = 0;
    vv_bundler_begin(bundler, &cpu->bundled);
    if (running) switch_to(self, bundler, cpu, now, STATE_RUNNABLE, running);
    vv_bundler_end(bundler);
  }
}

static void close_cpus(perf_feed *self) {
  VV_EACH (cpu, &self->cpus) munmap(cpu->ring, self->ring_size + (size_t)getpagesize());
  VV_EACH (fd, &self->feed.fds) close(*fd);
  self->cpus.count = self->feed.fds.count = 0;
}

static void free_feed(vv_kernel_feed *feed) {
  perf_feed *self = (perf_feed *)feed;
  close_cpus(self);
  vv_vec_free(&self->feed.fds);
  vv_vec_free(&self->cpus);
  vv_vec_free(&self->changes);
  vv_vec_free(&self->names);
  vv_map_free(&self->name_index);
  free(self);
}

// The event is on this process, where it stays off. Children inherit it, and exec turns it on.
static int open_event(int cpu, size_t ring_size) {
  struct perf_event_attr wanted = {
      .size = sizeof wanted,
      .type = PERF_TYPE_SOFTWARE,
      .config = PERF_COUNT_SW_DUMMY,
      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
      .sample_id_all = 1,
      .disabled = 1,
      .inherit = 1,
      .enable_on_exec = 1,
      .exclude_kernel = 1,
      .exclude_hv = 1,
      .context_switch = 1,
      .task = 1,
      .comm = 1,
      .use_clockid = 1,
      .clockid = CLOCK_BOOTTIME,
      .watermark = 1,
      .wakeup_watermark = (uint32_t)(ring_size / 4),
  };
  return (int)syscall(SYS_perf_event_open, &wanted, getpid(), cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool fail_to_open(vv_error *error) {
  int cause = errno;
  char level[16];
  vv_read_short_file("/proc/sys/kernel/perf_event_paranoid", level, sizeof level);
  if (cause == EACCES && strtol(level, NULL, 10) > 2) {
    return vv_fail(error, "perf events need 'sysctl kernel.perf_event_paranoid=2'");
  }
  return vv_fail(error, "perf_event_open: %s", strerror(cause));
}

static bool open_cpus(perf_feed *self, vv_error *error) {
  for (int number = 0; number < sysconf(_SC_NPROCESSORS_CONF); number++) {
    int fd = open_event(number, self->ring_size);
    if (fd < 0 && errno == ENODEV) continue;  // offline
    if (fd < 0) return fail_to_open(error);
    vv_vec_push(&self->feed.fds, fd);
    void *ring = mmap(NULL, self->ring_size + (size_t)getpagesize(), PROT_READ | PROT_WRITE,
                      MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED) return vv_fail(error, "perf events need more of 'ulimit -l'");
    vv_vec_push(&self->cpus, (perf_cpu){.ring = ring, .bundled.number = (uint32_t)number});
  }
  return true;
}

// The rings are locked memory, of which a user has little.
vv_kernel_feed *vv_perf_switches_open(vv_error *error) {
  perf_feed *self = vv_alloc(1, sizeof *self);
  self->feed = (vv_kernel_feed){.start = start, .drain = drain, .stop = drain, .free = free_feed};
  for (self->ring_size = LARGEST_RING; self->ring_size >= SMALLEST_RING; self->ring_size /= 2) {
    if (open_cpus(self, error)) return &self->feed;
    close_cpus(self);
  }
  free_feed(&self->feed);
  return NULL;
}
