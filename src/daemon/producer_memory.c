#include "daemon/producer_memory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "daemon/session.h"
#include "service/remote_writer.h"
#include "wire/fields/ipc.h"

enum {
  LARGEST_WRITER_ID = 32767,
  LARGEST_IDLE_PACKET = 4096,
  MOST_WAITING_BYTES = 3 * VV_MAX_PACKET_SIZE
};

typedef struct vv_known_writer {
  vv_remote_writer remote;  // opened at its first chunk
  uint16_t buffer_id;
  bool has_been_seen;  // by an earlier look at the whole memory
  uint32_t uncounted_chunk;
  uint64_t *bytes;
} known_writer;

// Where a chunk is, as its page's word said.
typedef struct {
  size_t page, size;
  uint32_t index;
} chunk_place;

typedef struct {
  vv_chunk_header header;
  uint8_t payload[VV_LARGEST_PAGE];
} chunk_copy;

bool vv_producer_memory_adopt(vv_producer_memory *memory, int fd, size_t page_size) {
  int seals = fcntl(fd, F_GET_SEALS);
  // Memory on huge pages could still fail to be there when it is touched.
  struct statfs system;
  if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(fd, &system) ||
      system.f_type != TMPFS_MAGIC || !vv_shared_memory_map(&memory->shared, fd, page_size)) {
    return false;
  }
  memory->fd = fd;
  return true;
}

static known_writer *find_writer(const vv_producer_memory *memory, uint64_t id) {
  return id < memory->writer_room ? memory->writers[id] : NULL;
}

static size_t waiting_bytes_of(const known_writer *writer) {
  return writer->remote.held_size + writer->remote.packet.capacity;
}

void vv_producer_memory_remove_writer(vv_producer_memory *memory, uint64_t id) {
  known_writer *writer = find_writer(memory, id);
  if (!writer) return;
  memory->waiting_bytes -= waiting_bytes_of(writer);
  vv_remote_writer_close(&writer->remote);
  free(writer);
  memory->writers[id] = NULL;
}

static bool make_room_for(vv_producer_memory *memory, size_t id) {
  if (id < memory->writer_room) return true;
  size_t room = 2 * id + 16;
  known_writer **grown = realloc(memory->writers, room * sizeof *grown);
  if (!grown) return false;
  memset(grown + memory->writer_room, 0, (room - memory->writer_room) * sizeof *grown);
  memory->writers = grown;
  memory->writer_room = room;
  return true;
}

void vv_producer_memory_add_writer(vv_producer_memory *memory, uint64_t id, uint64_t buffer_id) {
  const known_writer *present = find_writer(memory, id);
  if (!id || id > LARGEST_WRITER_ID || (present && present->buffer_id == buffer_id)) return;
  vv_producer_memory_remove_writer(memory, id);
  if (buffer_id > UINT16_MAX || !vv_producer_instance_for_buffer(memory->producer, buffer_id)) {
    return;
  }
  if (make_room_for(memory, id) && (memory->writers[id] = calloc(1, sizeof(known_writer)))) {
    memory->writers[id]->buffer_id = (uint16_t)buffer_id;
  }
}

void vv_producer_memory_leave_buffer(vv_producer_memory *memory, uint16_t buffer_id) {
  for (size_t id = 0; id < memory->writer_room; id++) {
    const known_writer *writer = memory->writers[id];
    if (writer && writer->buffer_id == buffer_id) vv_producer_memory_remove_writer(memory, id);
  }
}

void vv_producer_memory_finish_chunks(vv_producer_memory *memory, uint16_t buffer_id) {
  for (size_t id = 0; id < memory->writer_room; id++) {
    known_writer *writer = memory->writers[id];
    if (writer && writer->buffer_id == buffer_id) vv_chunk_finish(&writer->remote.out);
  }
}

void vv_producer_memory_free(vv_producer_memory *memory) {
  for (size_t id = 0; id < memory->writer_room; id++) vv_producer_memory_remove_writer(memory, id);
  free(memory->writers);
  vv_shared_memory_unmap(&memory->shared);
  if (memory->fd >= 0) close(memory->fd);
}

static bool open_writer(const vv_producer_memory *memory, known_writer *writer, uint32_t chunk_id) {
  vv_instance *instance = vv_producer_instance_for_buffer(memory->producer, writer->buffer_id);
  if (!instance) return false;
  writer->bytes = vv_session_tally(instance);
  writer->uncounted_chunk = chunk_id;
  if (vv_remote_writer_open(&writer->remote, instance->buffer, memory->pid, memory->producer->uid))
    return true;
  vv_chunk_count_loss(&instance->buffer->source, 1);
  return false;
}

static void take_chunk(vv_producer_memory *memory, known_writer *writer, const chunk_copy *chunk,
                       size_t size, bool is_complete) {
  if (!writer->remote.out.source && !open_writer(memory, writer, chunk->header.id)) return;
  if (atomic_load(&((vv_trace_buffer *)writer->remote.out.source)->store->closed)) return;
  if (writer->bytes && (int32_t)(chunk->header.id - writer->uncounted_chunk) >= 0) {
    *writer->bytes += size;
    writer->uncounted_chunk = chunk->header.id + 1;
  }
  memory->waiting_bytes -= waiting_bytes_of(writer);
  vv_remote_writer_take(&writer->remote, (vv_text){(const char *)chunk, size}, is_complete);
  // Idle writers that once had a large packet must not add up to the producer's limit.
  if (!writer->remote.in_packet && writer->remote.packet.capacity > LARGEST_IDLE_PACKET) {
    vv_proto_free(&writer->remote.packet);
  }
  memory->waiting_bytes += waiting_bytes_of(writer);
}

static vv_chunk_header *chunk_at(const vv_producer_memory *memory, chunk_place place) {
  return vv_page_chunk(&memory->shared, place.page, place.index, place.size);
}

// The count is read first, so that the fragments which it counts are there.
static void copy_chunk(const vv_producer_memory *memory, chunk_place place, chunk_copy *copy) {
  vv_chunk_header *chunk = chunk_at(memory, place);
  uint16_t packets = atomic_load(&chunk->packets);
  memcpy(copy, chunk, place.size);
  atomic_init(&copy->header.packets, packets);
}

static void move_chunk(vv_producer_memory *memory, vv_text move) {
  vv_proto_field fields[VV_MOVE_TARGET_BUFFER + 1];
  vv_proto_unpack(move, fields, VV_LENGTH(fields));
  const vv_shared_memory *shared = &memory->shared;
  uint64_t page = fields[VV_MOVE_PAGE].value, index = fields[VV_MOVE_CHUNK].value;
  if (!shared->start || page >= shared->size / shared->page_size) return;
  uint32_t word = atomic_load(vv_page_word(shared, page)), count = vv_page_chunk_count(word);
  if (index >= count || vv_page_chunk_state(word, index) != VV_CHUNK_COMPLETE) return;
  chunk_place place = {page, vv_page_chunk_size(shared, count), (uint32_t)index};
  chunk_copy copy;
  copy_chunk(memory, place, &copy);
  vv_page_free_chunk(shared, page, place.index, place.size);

  uint64_t buffer_id = fields[VV_MOVE_TARGET_BUFFER].value, id = copy.header.writer;
  if (!find_writer(memory, id)) vv_producer_memory_add_writer(memory, id, buffer_id);
  known_writer *writer = find_writer(memory, id);
  if (writer && writer->buffer_id == buffer_id) take_chunk(memory, writer, &copy, place.size, true);
}

static void patch_chunk(vv_producer_memory *memory, vv_text patches) {
  vv_proto_field fields[VV_PATCHES_HAS_MORE + 1], patch[VV_PATCH_DATA + 1];
  vv_proto_unpack(patches, fields, VV_LENGTH(fields));
  known_writer *writer = find_writer(memory, fields[VV_PATCHES_WRITER_ID].value);
  if (!writer || !writer->remote.out.source) return;
  uint32_t chunk_id = (uint32_t)fields[VV_PATCHES_CHUNK_ID].value;
  memory->waiting_bytes -= waiting_bytes_of(writer);
  vv_proto_reader reader = vv_proto_read(patches);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number != VV_PATCHES_PATCH) continue;
    vv_proto_unpack(field.bytes, patch, VV_LENGTH(patch));
    vv_remote_writer_patch(&writer->remote, chunk_id, patch[VV_PATCH_OFFSET].value,
                           patch[VV_PATCH_DATA].bytes);
  }
  if (!fields[VV_PATCHES_HAS_MORE].value) vv_remote_writer_patched(&writer->remote, chunk_id);
  memory->waiting_bytes += waiting_bytes_of(writer);
}

// A producer may take back what it has reported, having written it after all, but no more.
static void count_loss(const vv_producer_memory *memory, vv_text loss) {
  vv_proto_field fields[VV_LOSS_PACKETS + 1];
  vv_proto_unpack(loss, fields, VV_LENGTH(fields));
  vv_instance *instance =
      vv_producer_instance_for_buffer(memory->producer, fields[VV_LOSS_TARGET_BUFFER].value);
  if (!instance) return;
  int32_t packets = (int32_t)fields[VV_LOSS_PACKETS].value;
  if (packets < -instance->reported_loss) packets = (int32_t)-instance->reported_loss;
  instance->reported_loss += packets;
  vv_chunk_count_loss(&instance->buffer->source, packets);
}

// Patches come after all of the moves, wherever they stand.
bool vv_producer_memory_commit(vv_producer_memory *memory, vv_text request) {
  vv_proto_field field;
  for (int pass = 0; pass < 2; pass++) {
    vv_proto_reader reader = vv_proto_read(request);
    while (memory->waiting_bytes <= MOST_WAITING_BYTES && vv_proto_next(&reader, &field)) {
      if (!pass && field.number == VV_COMMIT_MOVES) move_chunk(memory, field.bytes);
      if (pass && field.number == VV_COMMIT_PATCHES) patch_chunk(memory, field.bytes);
      if (pass && field.number == VV_COMMIT_LOSS) count_loss(memory, field.bytes);
    }
  }
  return memory->waiting_bytes <= MOST_WAITING_BYTES;
}

typedef struct {
  chunk_place place;
  uint32_t id;
  uint16_t writer;
} found_chunk;

typedef struct {
  uint16_t buffer_id;
  vv_proto_writer chunks;  // found_chunk, one after another
} chunk_search;

static void search_page(const vv_producer_memory *memory, size_t page, chunk_search *search) {
  uint32_t word = atomic_load(vv_page_word(&memory->shared, page));
  for (uint32_t index = 0, count = vv_page_chunk_count(word); index < count; index++) {
    if (vv_page_chunk_state(word, index) == VV_CHUNK_FREE) continue;
    chunk_place place = {page, vv_page_chunk_size(&memory->shared, count), index};
    vv_chunk_header *chunk = chunk_at(memory, place);
    if (!(atomic_load(&chunk->packets) & VV_CHUNK_COUNT_MASK)) continue;
    found_chunk found = {place, chunk->id, chunk->writer};
    const known_writer *writer = find_writer(memory, found.writer);
    if (writer && writer->buffer_id == search->buffer_id) {
      vv_put_raw(&search->chunks, &found, sizeof found);
    }
  }
}

// Reading a page that the producer has never touched would take memory for it.
static size_t find_chunks(const vv_producer_memory *memory, chunk_search *search) {
  const vv_shared_memory *shared = &memory->shared;
  search->chunks.size = 0;
  size_t page = 0, pages = shared->size / shared->page_size;
  for (off_t data; page < pages;) {
    if ((data = lseek(memory->fd, (off_t)(page * shared->page_size), SEEK_DATA)) < 0) break;
    size_t hole = (size_t)lseek(memory->fd, data, SEEK_HOLE);
    page = (size_t)data / shared->page_size;
    if (page >= pages) break;
    do {
      search_page(memory, page++, search);
    } while (page < pages && page * shared->page_size < hole);
  }
  return search->chunks.failed ? 0 : search->chunks.size / sizeof(found_chunk);
}

static int by_writer_and_id(const void *left, const void *right) {
  const found_chunk *a = left, *b = right;
  return a->writer != b->writer ? VV_COMPARE(a->writer, b->writer) : VV_COMPARE(a->id, b->id);
}

static void scrape_chunk(vv_producer_memory *memory, const found_chunk *found, bool is_last) {
  known_writer *writer = find_writer(memory, found->writer);
  const vv_remote_writer *remote = &writer->remote;
  bool is_next = remote->has_begun ? found->id == remote->chunk_id : writer->has_been_seen;
  if (!is_next && !is_last) return;
  uint32_t word = atomic_load(vv_page_word(&memory->shared, found->place.page));
  chunk_copy copy;
  copy_chunk(memory, found->place, &copy);
  bool is_complete = vv_page_chunk_state(word, found->place.index) == VV_CHUNK_COMPLETE &&
                     !(copy.header.packets & VV_CHUNK_NEEDS_PATCHING);
  take_chunk(memory, writer, &copy, found->place.size, is_complete);
}

// A writer can start a chunk behind the search, and the next one ahead of it. So its first chunk is
// known only to a second search, and from there on only the next in order is taken.
void vv_producer_memory_scrape(vv_producer_memory *memory, uint16_t buffer_id, bool is_last) {
  if (!memory->shared.start) return;
  chunk_search search = {.buffer_id = buffer_id};
  size_t count = find_chunks(memory, &search);
  bool has_new_writer = false;
  for (size_t i = 0; i < count; i++) {
    known_writer *writer = find_writer(memory, ((found_chunk *)search.chunks.data)[i].writer);
    has_new_writer |= !writer->remote.has_begun;
    writer->has_been_seen = true;
  }
  if (has_new_writer) count = find_chunks(memory, &search);
  found_chunk *chunks = (found_chunk *)search.chunks.data;
  if (count) qsort(chunks, count, sizeof *chunks, by_writer_and_id);
  for (size_t i = 0; i < count; i++) scrape_chunk(memory, &chunks[i], is_last);
  vv_proto_free(&search.chunks);
}
