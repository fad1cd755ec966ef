#include "service/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  ALIGNMENT = 64 << 10,  // the largest page
  HUGE_PAGE = 2 << 20,
  SLOT_SIZE = 4096,
  SMALL_SLOT_SIZE = 1024,
  SMALL_BUFFER = 256 << 10,
  LEAST_SLOTS = 4,
  SPARE_SLOTS = 2048,
  JOURNAL_SIZE = 31 << 19,  // which starts the next buffer a little before a huge page
  TMPFS = 0x01021994,
  POPULATE_WRITE = 23,  // madvise, since Linux 5.14
  ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
  READ_WRITE = PROT_READ | PROT_WRITE,
};

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static size_t aligned(size_t size) { return round_up(size, ALIGNMENT); }

static size_t header_size(uint32_t buffer_count) {
  return sizeof(vv_store_header) + buffer_count * sizeof(vv_buffer_header);
}

static size_t end_of(const vv_buffer_header *buffer) {
  size_t slots = (size_t)buffer->nominal_slots + buffer->spare_slots;
  return aligned(buffer->offset + slots * buffer->slot_size);
}

// Returns the size of the store, and fills in `header` unless it is NULL.
static size_t lay_out(const vv_config *config, bool is_drained, vv_store_header *header) {
  const vv_buffer_config journal = {.size = JOURNAL_SIZE, .discards = true};
  size_t size = aligned(header_size(config->buffer_count + 1));
  for (size_t i = 0; i <= config->buffer_count; i++) {
    const vv_buffer_config *wanted = i ? &config->buffers[i - 1] : &journal;
    uint32_t slot_size = wanted->size < SMALL_BUFFER ? SMALL_SLOT_SIZE : SLOT_SIZE;
    vv_buffer_header buffer = {
        .offset = size,
        .slot_size = slot_size,
        .nominal_slots = VV_MAX(wanted->size / slot_size, LEAST_SLOTS),
        .spare_slots = i ? SPARE_SLOTS : 0,
        .overwrites = !wanted->discards && !is_drained,
    };
    size = end_of(&buffer);
    if (header) memcpy(&header->buffers[i], &buffer, sizeof buffer);
  }
  return size;
}

// They take a seventh of the time to fault in. A buffer starts with small ones, which are quicker
// to get one at a time, and are all that a quiet app uses.
static void ask_for_huge_pages(vv_store_header *header) {
  for (uint32_t i = 1; i < header->buffer_count && getpagesize() <= SLOT_SIZE; i++) {
    const vv_buffer_header *buffer = &header->buffers[i];
    size_t start = round_up(buffer->offset + 1, HUGE_PAGE), end = end_of(buffer);
    if ((size_t)buffer->nominal_slots * buffer->slot_size < 2 * HUGE_PAGE) continue;
    madvise((char *)header + start, end - start, MADV_HUGEPAGE);
  }
}

// A write needs disk space for the whole of its page in the page cache, which may be a huge one.
// tmpfs clears what it reserves, which is slow, and falls back to small pages by itself.
static size_t reservation_unit(int fd) {
  struct statfs system;
  return !fstatfs(fd, &system) && system.f_type == TMPFS ? ALIGNMENT : HUGE_PAGE;
}

static vv_store_header *map_memory(size_t size, vv_error *error) {
  void *memory = mmap(NULL, size, READ_WRITE, ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) return memory;
  vv_fail(error, "cannot map %zu MB for the buffers: %s", size >> 20, strerror(errno));
  return NULL;
}

// Growing a file past the process's limit would raise SIGXFSZ.
static vv_store_header *map_file(int fd, size_t size) {
  struct rlimit limit;
  if (fd < 0 || getrlimit(RLIMIT_FSIZE, &limit) || size > limit.rlim_cur) return NULL;
  if (ftruncate(fd, (off_t)size) || fallocate(fd, 0, 0, (off_t)reservation_unit(fd))) return NULL;
  void *memory = mmap(NULL, size, READ_WRITE, MAP_SHARED, fd, 0);
  if (memory == MAP_FAILED) return NULL;
  // The first touch would otherwise read megabytes of zeros ahead, on the app's thread.
  madvise(memory, size, MADV_RANDOM);
  return memory;
}

// Takes over the mapping and the file, also on failure.
static vv_store *wrap(vv_store_header *header, size_t size, int fd, vv_error *error) {
  vv_store *store = calloc(1, sizeof *store + header->buffer_count * sizeof(vv_trace_buffer));
  struct stat status = {0};
  if (!store || (fd >= 0 && fstat(fd, &status))) {
    vv_fail(error, "cannot set up the buffers: %s", strerror(errno));
    free(store);
    munmap(header, size);
    if (fd >= 0) close(fd);
    return NULL;
  }
  *store = (vv_store){.header = header,
                      .size = size,
                      .fd = fd,
                      .device = status.st_dev,
                      .inode = status.st_ino,
                      .holders = 1,
                      .buffer_count = header->buffer_count};
  for (uint32_t i = 0; i < store->buffer_count; i++) {
    vv_trace_buffer_init(&store->buffers[i], store, &header->buffers[i]);
  }
  return store;
}

vv_store *vv_store_create(const vv_config *config, const vv_store_options *options,
                          vv_error *error) {
  size_t size = lay_out(config, options->is_drained, NULL);
  int fd = options->fd;
  vv_store_header *header = map_file(fd, size);
  if (!header && fd >= 0) close(fd);
  if (!header) fd = -1;
  if (!header && !(header = map_memory(size, error))) return NULL;

  lay_out(config, options->is_drained, header);
  header->version = VV_STORE_VERSION;
  header->buffer_count = config->buffer_count + 1;
  ask_for_huge_pages(header);
  header->last_sequence = VV_SERVICE_SEQUENCE - 1;
  memcpy(header->magic, VV_STORE_MAGIC, sizeof header->magic);
  vv_store *store = wrap(header, size, fd, error);
  if (!store) return NULL;
  store->is_drained = options->is_drained;
  store->wake = options->wake;
  store->context = options->context;
  return store;
}

static bool check_header(const vv_store_header *header, size_t size, vv_error *error) {
  if (memcmp(header->magic, VV_STORE_MAGIC, sizeof header->magic) != 0) {
    return vv_fail(error, "not a session's buffer file");
  }
  if (header->version != VV_STORE_VERSION) {
    return vv_fail(error, "written in format %u, and this version reads %d", header->version,
                   VV_STORE_VERSION);
  }
  bool sound = header->buffer_count && header->buffer_count <= VV_MAX_BUFFERS + 1 &&
               header_size(header->buffer_count) <= size;
  size_t end = header_size(header->buffer_count);
  for (uint32_t i = 0; sound && i < header->buffer_count; i++) {
    const vv_buffer_header *buffer = &header->buffers[i];
    sound = (buffer->slot_size == SLOT_SIZE || buffer->slot_size == SMALL_SLOT_SIZE) &&
            buffer->offset == aligned(end) && buffer->spare_slots <= SPARE_SLOTS &&
            buffer->nominal_slots < 1 << (VV_CURSOR_INDEX_BITS - 1) &&
            buffer->extent <= buffer->nominal_slots + buffer->spare_slots;
    end = end_of(buffer);
  }
  return sound || vv_fail(error, "its header is damaged");
}

// A file that was cut short gives the slots that it still has.
static void limit_to_file(vv_store_header *header, size_t size) {
  for (uint32_t i = 0; i < header->buffer_count; i++) {
    vv_buffer_header *buffer = &header->buffers[i];
    size_t present = size > buffer->offset ? (size - buffer->offset) / buffer->slot_size : 0;
    if (buffer->extent <= present) continue;
    buffer->counters[VV_ABI_VIOLATIONS] += buffer->extent - present;
    buffer->extent = (uint32_t)present;
  }
}

vv_store *vv_store_open(int fd, vv_error *error) {
  struct stat status;
  size_t size = fstat(fd, &status) || !S_ISREG(status.st_mode) ? 0 : (size_t)status.st_size;
  bool has_header = size >= sizeof(vv_store_header);
  void *memory = has_header ? mmap(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0) : 0;
  if (memory == MAP_FAILED) vv_fail(error, "%s", strerror(errno));
  if (!has_header) vv_fail(error, "not a session's buffer file");
  close(fd);
  if (!has_header || memory == MAP_FAILED) return NULL;
  if (!check_header(memory, size, error)) {
    munmap(memory, size);
    return NULL;
  }
  limit_to_file(memory, size);
  vv_store *store = wrap(memory, size, -1, error);
  if (store) store->is_foreign = true;
  return store;
}

static void copy_slot(const vv_trace_buffer *from, vv_slot *slot, uint64_t state, vv_slot *copy) {
  uint16_t packets = atomic_load(&slot->chunk.packets);
  vv_text payload = vv_slot_payload(from, slot), fragment;
  if ((state & VV_SLOT_STATUS_MASK) == VV_SLOT_OPEN) {
    vv_proto_reader reader = vv_proto_read(payload);
    for (int count = packets & VV_CHUNK_COUNT_MASK; count > 1; count--) {
      vv_chunk_next_fragment(&reader, &fragment);
    }
    payload = vv_text_between(payload.data, (const char *)reader.at);
  }
  memcpy(&copy->sequence, &slot->sequence,
         offsetof(vv_slot, chunk.packets) - offsetof(vv_slot, sequence));
  memcpy(copy + 1, payload.data, payload.size);
  copy->chunk.packets = packets;
  copy->state = state;
}

// Oldest first, to stay ahead of the writers of a ring.
static void copy_buffer(vv_trace_buffer *from, vv_trace_buffer *to) {
  uint64_t cursor = to->header->cursor;
  uint32_t extent = atomic_load(&from->header->extent);
  to->header->extent = extent;
  for (uint32_t i = 0; i < extent; i++) {
    uint32_t index = ((cursor & ((1 << VV_CURSOR_INDEX_BITS) - 1)) + i) % extent;
    vv_slot *slot = vv_slot_at(from, index);
    uint64_t state = vv_slot_pin(slot, cursor >> VV_CURSOR_INDEX_BITS);
    if (!state) continue;
    copy_slot(from, slot, state, vv_slot_at(to, index));
    vv_slot_unpin(slot);
  }
}

static void copy_header(const vv_store_header *from, vv_store_header *to) {
  memcpy(to, from, offsetof(vv_store_header, last_sequence));
  to->committed = from->committed;
  to->invalid_packets = from->invalid_packets;
  to->flushes_requested = from->flushes_requested;
  to->flushes_failed = from->flushes_failed;
  for (uint32_t i = 0; i < from->buffer_count; i++) {
    const vv_buffer_header *buffer = &from->buffers[i];
    vv_buffer_header *copy = &to->buffers[i];
    memcpy(copy, buffer, offsetof(vv_buffer_header, cursor));
    copy->cursor = buffer->cursor;
    copy->full_since = buffer->full_since;
    for (int counter = 0; counter < VV_BUFFER_COUNTERS; counter++) {
      copy->counters[counter] = buffer->counters[counter];
    }
  }
}

vv_store *vv_store_clone(vv_store *store, vv_error *error) {
  vv_store_header *header = map_memory(store->size, error);
  if (!header) return NULL;
  copy_header(store->header, header);
  ask_for_huge_pages(header);
  vv_store *clone = wrap(header, store->size, -1, error);
  for (uint32_t i = 0; clone && i < store->buffer_count; i++) {
    copy_buffer(&store->buffers[i], &clone->buffers[i]);
  }
  return clone;
}

static bool has_its_file(const vv_store *store) {
  struct stat status;
  return store->fd >= 0 && !fstat(store->fd, &status) && status.st_dev == store->device &&
         status.st_ino == store->inode;
}

// Called directly, since ThreadSanitizer would take mmap for a write to all of the memory.
static bool replace_with_zeros(vv_store *store) {
  atomic_store(&store->closed, true);
  return syscall(SYS_mmap, store->header, store->size, READ_WRITE, ANONYMOUS | MAP_FIXED, -1L,
                 0L) != -1;
}

void vv_store_release(vv_store *store) {
  if (!store) return;
  if (atomic_load(&store->holders) > 1 && replace_with_zeros(store) && has_its_file(store)) {
    (void)!ftruncate(store->fd, 0);
  }
  vv_store_hold(store, -1);
}

void vv_store_disown(vv_store *store) {
  replace_with_zeros(store);
  if (has_its_file(store)) close(store->fd);
  store->fd = -1;
}

void vv_store_hold(vv_store *store, int change) {
  if (atomic_fetch_add(&store->holders, change) + change) return;
  munmap(store->header, store->size);
  if (has_its_file(store)) close(store->fd);
  for (uint32_t i = 0; i < store->buffer_count; i++) free(store->buffers[i].sequences);
  free(store);
}

void vv_store_wake(vv_store *store) {
  atomic_fetch_add(&store->wakeups, 1);
  if (store->wake) store->wake(store);
}

bool vv_store_prepare(vv_store *store) {
  bool busy = false;
  for (uint32_t i = 1; i < store->buffer_count && !atomic_load(&store->closed); i++) {
    vv_trace_buffer *buffer = &store->buffers[i];
    if (atomic_load(&buffer->has_producer)) busy |= vv_trace_buffer_prepare(buffer);
  }
  return busy;
}

static char *page_of(const void *address) {
  return (char *)address - (uintptr_t)address % (size_t)getpagesize();
}

// Where a write would raise SIGBUS, this fails.
static bool populate(const void *start, size_t size) {
  size_t span = (size_t)((const char *)start - page_of(start)) + size;
  return !madvise(page_of(start), span, POPULATE_WRITE);
}

bool vv_store_reserve(vv_store *store, const void *start, size_t size) {
  if (store->fd < 0) return true;
  size_t offset = (size_t)((const char *)start - (const char *)store->header);
  size_t unit = reservation_unit(store->fd), first = offset / unit * unit;
  size_t end = VV_MIN(round_up(offset + size, unit), store->size);
  while (has_its_file(store)) {
    if (!fallocate(store->fd, 0, (off_t)first, (off_t)(end - first))) return true;
    if (errno != EINTR) return false;
  }
  return populate(start, size);
}

void vv_store_fault_in(void *start, size_t size) {
  if (populate(start, size) || errno != EINVAL) return;
  for (char *page = page_of(start); page < (char *)start + size; page += getpagesize()) {
    atomic_fetch_or(&((vv_slot *)page)->state, 0);
  }
}
