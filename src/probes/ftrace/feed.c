#include "probes/ftrace/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/system.h"
#include "probes/ftrace/events.h"
#include "probes/ftrace/selection.h"
#include "wire/fields/packet.h"

enum {
  // The kernel's ring for each CPU, and for all of them.
  USUAL_RING_KB = 4 << 10,
  SMALL_RING_KB = 2 << 10,
  ALL_RINGS_KB = 128 << 10,
  LARGEST_RING_KB = 256 << 10,
  PAGES_PER_CALL = 6,  // they stay in the nearest cache
};

typedef struct {
  vv_kernel_feed feed;  // with a descriptor for each of `cpus`
  VV_VEC(vv_bundled_cpu) cpus;
  struct tracefs_instance *instance;
  vv_ftrace_events events;
  char *pages;
  size_t page_size;
  char *marker;
  vv_proto_writer problems;  // fields of FtraceStats
} ftrace_feed;

// A busy CPU never runs dry, so it stops at the page that reaches `until`. A read gives one page,
// and readv makes several of them in one call.
static void drain_cpu(ftrace_feed *self, vv_bundler *bundler, int fd, uint64_t until) {
  struct iovec pages[PAGES_PER_CALL];
  for (size_t i = 0; i < PAGES_PER_CALL; i++) {
    pages[i] = (struct iovec){self->pages + i * self->page_size, self->page_size};
  }
  ssize_t size;
  for (uint64_t ts = 0; ts < until && (size = readv(fd, pages, PAGES_PER_CALL)) > 0;) {
    for (size_t at = 0; at + self->page_size <= (size_t)size; at += self->page_size) {
      ts = vv_ftrace_write_page(&self->events, bundler,
                                (vv_text){self->pages + at, self->page_size});
    }
    if ((size_t)size < PAGES_PER_CALL * self->page_size) break;
  }
}

static void drain(vv_kernel_feed *feed, vv_bundler *bundler) {
  ftrace_feed *self = (ftrace_feed *)feed;
  uint64_t now = vv_boot_time();
  for (size_t i = 0; i < self->cpus.count; i++) {
    vv_bundler_begin(bundler, &self->cpus.items[i]);
    drain_cpu(self, bundler, feed->fds.items[i], now);
    vv_bundler_end(bundler);
  }
}

static void put_cpu_stats(const ftrace_feed *self, vv_proto_writer *out, uint32_t cpu) {
  static const char *const LABELS[] = {
      [VV_CPU_STATS_ENTRIES] = "entries: ",
      [VV_CPU_STATS_OVERRUN] = "overrun: ",
      [VV_CPU_STATS_COMMIT_OVERRUN] = "commit overrun: ",
      [VV_CPU_STATS_BYTES_READ] = "bytes: ",
      [VV_CPU_STATS_DROPPED_EVENTS] = "dropped events: ",
      [VV_CPU_STATS_READ_EVENTS] = "read events: ",
  };
  char path[64];
  snprintf(path, sizeof path, "per_cpu/cpu%u/stats", cpu);
  char *text = tracefs_instance_file_read(self->instance, path, NULL);
  size_t stats = vv_put_begin(out, VV_FTRACE_STATS_CPU_STATS);
  vv_put_varint(out, VV_CPU_STATS_CPU, cpu);
  for (vv_text rest = vv_text_of(text ? text : ""); rest.size;) {
    vv_text line = vv_text_split(&rest, '\n');
    for (uint32_t field = 0; field < VV_LENGTH(LABELS); field++) {
      int64_t count;
      if (LABELS[field] && vv_text_consume(&line, LABELS[field]) && vv_text_to_int(line, &count)) {
        vv_put_varint(out, field, (uint64_t)count);
      }
    }
  }
  vv_put_end(out, stats);
  free(text);
}

static void write_stats(const ftrace_feed *self, vv_bundler *bundler, uint32_t phase) {
  vv_proto_writer out = {0};
  size_t stats = vv_put_begin(&out, VV_PACKET_FTRACE_STATS);
  vv_put_varint(&out, VV_FTRACE_STATS_PHASE, phase);
  VV_EACH (cpu, &self->cpus) put_cpu_stats(self, &out, cpu->number);
  vv_put_raw(&out, self->problems.data, self->problems.size);
  vv_put_end(&out, stats);
  vv_bundler_write_packet(bundler, &out);
  vv_proto_free(&out);
}

static void start(vv_kernel_feed *feed, vv_bundler *bundler) {
  ftrace_feed *self = (ftrace_feed *)feed;
  write_stats(self, bundler, VV_FTRACE_PHASE_START);
  tracefs_trace_on(self->instance);
}

static void stop(vv_kernel_feed *feed, vv_bundler *bundler) {
  ftrace_feed *self = (ftrace_feed *)feed;
  tracefs_trace_off(self->instance);
  drain(feed, bundler);
  write_stats(self, bundler, VV_FTRACE_PHASE_END);
}

static void free_feed(vv_kernel_feed *feed) {
  ftrace_feed *self = (ftrace_feed *)feed;
  VV_EACH (fd, &feed->fds) close(*fd);
  vv_tracefs_remove_instance(self->instance);
  vv_ftrace_events_free(&self->events);
  vv_vec_free(&feed->fds);
  vv_vec_free(&self->cpus);
  vv_proto_free(&self->problems);
  tracefs_put_tracing_file(self->marker);
  free(self->pages);
  free(self);
}

static bool set(const ftrace_feed *self, const char *file, const char *value) {
  return tracefs_instance_file_write(self->instance, file, value) > 0;
}

static bool set_number(const ftrace_feed *self, const char *file, uint64_t value) {
  char digits[24];
  snprintf(digits, sizeof digits, "%llu", (unsigned long long)value);
  return set(self, file, digits);
}

// Markers are always on. Since Linux 6.17 an instance can have copies of the top level's.
static bool take_markers(ftrace_feed *self) {
  if (!self->marker) self->marker = tracefs_instance_get_file(self->instance, "trace_marker");
  set(self, "options/copy_trace_marker", "1");
  return set(self, "options/markers", "1");
}

// False if the kernel has no such event.
static bool enable(ftrace_feed *self, const char *group, const char *event) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "events/%s/%s/format", group, event);
  bool is_marker = !strcmp(path, "events/ftrace/print/format");
  char *format = tracefs_instance_file_read(is_marker ? NULL : self->instance, path, NULL);
  if (!format) return false;
  if (strstr(format, "char *") && !self->events.addresses.constants) {
    self->events.addresses.constants = tracefs_instance_file_read(NULL, "printk_formats", NULL);
  }
  snprintf(path, sizeof path, "events/%s/%s/enable", group, event);
  if (!vv_ftrace_events_learn(&self->events, group, format) ||
      !(is_marker ? take_markers(self) : set(self, path, "1"))) {
    snprintf(path, sizeof path, "%s/%s", group, event);
    vv_put_string(&self->problems, VV_FTRACE_STATS_FAILED_EVENTS, path);
  }
  free(format);
  return true;
}

// Exactly one of `group` and `event` is NULL, and stands for each of `names`.
static bool enable_each(ftrace_feed *self, char **names, const char *group, const char *event) {
  bool found = false;
  for (char **name = names; name && *name; name++) {
    found |= enable(self, group ? group : *name, event ? event : *name);
  }
  tracefs_list_free(names);
  return found;
}

static bool enable_matching(ftrace_feed *self, vv_text name) {
  char group[256];
  if (!name.size || name.size >= sizeof group || memchr(name.data, '.', name.size)) return false;
  snprintf(group, sizeof group, "%.*s", VV_TEXT_ARGS(name));
  char *event = strchr(group, '/');
  if (!event && !strcmp(group, "print")) return enable(self, "ftrace", group);
  if (!event) return enable_each(self, tracefs_event_systems(NULL), NULL, group);
  *event++ = '\0';
  if (strcmp(event, "*") != 0) return enable(self, group, event);
  return enable_each(self, tracefs_system_events(NULL, group), group, NULL);
}

static void enable_wanted(vv_text name, bool is_implied, void *context) {
  ftrace_feed *self = context;
  if (!enable_matching(self, name) && !is_implied) {
    vv_put_text(&self->problems, VV_FTRACE_STATS_UNKNOWN_EVENTS, name);
  }
}

static bool size_rings(const ftrace_feed *self, uint64_t wanted_kb, vv_error *error) {
  uint64_t share = ALL_RINGS_KB / (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
  uint64_t kb = wanted_kb ? VV_MIN(wanted_kb, LARGEST_RING_KB)
                          : VV_MAX(SMALL_RING_KB, VV_MIN(USUAL_RING_KB, share));
  set(self, "buffer_percent", "25");
  return set_number(self, "buffer_size_kb", kb) ||
         vv_fail(error, "the kernel has no memory for ftrace buffers of %u KB", (unsigned)kb);
}

static bool open_rings(ftrace_feed *self, vv_error *error) {
  self->page_size = (size_t)getpagesize();
  self->pages = vv_alloc(PAGES_PER_CALL, self->page_size);
  for (uint32_t cpu = 0;; cpu++) {
    char path[64];
    snprintf(path, sizeof path, "per_cpu/cpu%u/trace_pipe_raw", cpu);
    if (!tracefs_file_exists(self->instance, path)) return true;
    int fd = tracefs_instance_file_open(self->instance, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENODEV) continue;  // offline
    if (fd < 0) return vv_fail(error, "ftrace's %s: %s", path, strerror(errno));
    vv_vec_push(&self->feed.fds, fd);
    vv_vec_push(&self->cpus, (vv_bundled_cpu){.number = cpu});
  }
}

// A page's header holds one of the kernel's longs, which need not be the size of ours.
static bool is_64_bit_kernel(const ftrace_feed *self) {
  int size = 0;
  char *header = tracefs_instance_file_read(NULL, "events/header_page", &size);
  tep_parse_header_page(self->events.formats, header, (unsigned long)size, sizeof(long));
  free(header);
  return tep_get_header_page_size(self->events.formats) == sizeof(uint64_t);
}

static bool configure(ftrace_feed *self, vv_text config, vv_error *error) {
  uint64_t ring_kb = vv_proto_find(config, VV_FTRACE_CONFIG_BUFFER_SIZE_KB).value;
  if (!is_64_bit_kernel(self)) return vv_fail(error, "reading ftrace needs a 64-bit kernel");
  if (!set(self, "trace_clock", "boot")) {
    return vv_fail(error, "ftrace needs the boot clock of Linux 4.10 or later");
  }
  // An instance starts with the top level's options. The first would slow every switch.
  set(self, "options/record-cmd", "0");
  set(self, "options/record-tgid", "0");
  set(self, "options/stacktrace", "0");
  set(self, "options/userstacktrace", "0");
  set(self, "options/overwrite", "1");
  if (!size_rings(self, ring_kb, error)) return false;
  vv_ftrace_each_event(config, enable_wanted, self);
  return open_rings(self, error);
}

vv_kernel_feed *vv_ftrace_open(vv_tracefs *tracefs, vv_text config, vv_error *error) {
  struct tracefs_instance *instance = vv_tracefs_add_instance(tracefs, error);
  if (!instance) return NULL;
  ftrace_feed *self = vv_alloc(1, sizeof *self);
  self->feed = (vv_kernel_feed){.start = start, .drain = drain, .stop = stop, .free = free_feed};
  self->instance = instance;
  self->events.formats = tep_alloc();
  if (!self->events.formats) vv_out_of_memory();
  tep_set_long_size(self->events.formats, sizeof(uint64_t));
  if (configure(self, config, error)) return &self->feed;
  free_feed(&self->feed);
  return NULL;
}

const char *vv_ftrace_marker(const vv_kernel_feed *feed) {
  return ((const ftrace_feed *)feed)->marker;
}
