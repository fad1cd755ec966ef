#include "sdk/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "service/store.h"

enum {
  LARGEST_BATCH = 64,
  WINDOW_STEP = 64,
  SHORT_SEARCH = 32,
  SHORT_SEARCHES = 8,  // for each whole one
  SEARCH_WHILE_DROPPING = 4,
  OLD_SERVICE_WRITERS = 1024,
  DEFAULT_STALL_MS = 1000,
  // A queue's entry is 0, a chunk's number plus 1, or this and the id of a writer that has left.
  WRITER_LEFT = 1 << 15,
};

vv_link *vv_link_create(void) {
  vv_link *link = calloc(1, sizeof *link);
  if (link) link->client.socket = link->client.inbox.passed_fd = -1;
  return link;
}

static ino_t inode_of_socket(int fd) {
  struct stat status;
  return fstat(fd, &status) || !S_ISSOCK(status.st_mode) ? 0 : status.st_ino;
}

void vv_link_connect(vv_link *link, const vv_client *client) {
  link->client = *client;
  link->inode = inode_of_socket(client->socket);
}

static bool has_its_socket(const vv_link *link) {
  return link->inode && inode_of_socket(link->client.socket) == link->inode;
}

bool vv_link_is_open(vv_link *link) {
  if (!atomic_load(&link->is_closed) && !has_its_socket(link)) atomic_store(&link->is_closed, true);
  return !atomic_load(&link->is_closed);
}

// The descriptor stays, since other threads may be about to use it.
bool vv_link_hang_up(vv_link *link) {
  atomic_store(&link->is_closed, true);
  return has_its_socket(link) && !shutdown(link->client.socket, SHUT_RDWR);
}

bool vv_link_call(vv_link *link, vv_call call, const vv_proto_writer *arguments, int fd,
                  unsigned flags) {
  if (!link->client.methods[call] || arguments->failed || !vv_link_is_open(link)) return false;
  if (vv_client_call(&link->client, call, vv_proto_written(arguments), fd, flags)) return true;
  if (!(flags & VV_WITHOUT_WAITING)) vv_link_hang_up(link);
  return false;
}

void vv_link_call_with(vv_link *link, vv_call call, uint32_t field, uint64_t value) {
  uint8_t memory[16];
  vv_proto_writer arguments = vv_proto_into(memory, sizeof memory);
  vv_put_varint(&arguments, field, value);
  vv_link_call(link, call, &arguments, -1, 0);
}

// Chunks are of about 4 KB whatever the page, since a service stores them whole.
bool vv_link_map(vv_link *link, int fd, size_t page_size) {
  if (!vv_shared_memory_map(&link->memory, fd, page_size)) return false;
  link->layout = (uint32_t)(1 + __builtin_ctzl(page_size / VV_SMALLEST_PAGE))
                 << VV_PAGE_LAYOUT_SHIFT;
  link->chunks_per_page = vv_page_chunk_count(link->layout);
  link->chunk_size = (uint32_t)vv_page_chunk_size(&link->memory, link->chunks_per_page);
  link->chunk_count = (uint32_t)(link->memory.size / page_size * link->chunks_per_page);
  link->batch_size = VV_MIN(link->chunk_count / 8 + 1, LARGEST_BATCH);
  return true;
}

static void free_link_if_unused(vv_link *link) {
  if (!link->is_given_up || link->channels) return;
  if (!has_its_socket(link)) link->client.socket = -1;
  vv_client_close(&link->client);
  vv_shared_memory_unmap(&link->memory);
  free(link);
}

void vv_link_give_up(vv_link *link) {
  vv_link_hang_up(link);
  link->is_given_up = true;
  free_link_if_unused(link);
}

void vv_link_disown(vv_link *link) {
  atomic_store(&link->is_closed, true);
  if (has_its_socket(link)) close(link->client.socket);
  link->inode = 0;
  if (!link->memory.start) return;
  (void)!mmap(link->memory.start, link->memory.size, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

static _Atomic uint16_t *queue_entry(vv_channel *channel, uint32_t position) {
  return &channel->queue[position % VV_QUEUE_SIZE];
}

// Returns how many entries of the queue the request covers.
static uint32_t encode_batch(vv_channel *channel, vv_proto_writer *request) {
  uint32_t count = 0, per_page = channel->link->chunks_per_page;
  for (uint16_t entry; count < LARGEST_BATCH; count++) {
    if (!(entry = atomic_load(queue_entry(channel, channel->head + count)))) break;
    if (entry & WRITER_LEFT) continue;
    uint8_t move[16];
    uint8_t *end = vv_encode_varint_field(move, VV_MOVE_PAGE, (entry - 1) / per_page);
    end = vv_encode_varint_field(end, VV_MOVE_CHUNK, (entry - 1) % per_page);
    end = vv_encode_varint_field(end, VV_MOVE_TARGET_BUFFER, channel->buffer_id);
    vv_put_bytes(request, VV_COMMIT_MOVES, move, (size_t)(end - move));
  }
  return count;
}

// Returns whether there may be more.
static bool commit_batch(vv_channel *channel, unsigned flags) {
  uint8_t memory[16 * LARGEST_BATCH + 32];
  vv_proto_writer request = vv_proto_into(memory, sizeof memory);
  uint32_t count = encode_batch(channel, &request);
  int loss = atomic_load(&channel->unreported_loss);
  if (loss) {
    size_t report = vv_put_begin(&request, VV_COMMIT_LOSS);
    vv_put_varint(&request, VV_LOSS_TARGET_BUFFER, channel->buffer_id);
    vv_put_varint(&request, VV_LOSS_PACKETS, (uint64_t)loss);
    vv_put_end(&request, report);
  }
  if (request.size && !vv_link_call(channel->link, VV_CALL_COMMIT, &request, -1, flags)) {
    return false;
  }
  atomic_fetch_sub(&channel->unreported_loss, loss);
  for (uint32_t i = 0; i < count; i++) {
    _Atomic uint16_t *place = queue_entry(channel, channel->head++);
    uint16_t entry = atomic_load(place);
    atomic_store_explicit(place, 0, memory_order_release);
    if (entry & WRITER_LEFT)
      atomic_store(&channel->link->writers[entry - WRITER_LEFT].channel, NULL);
  }
  return count == LARGEST_BATCH;
}

void vv_channel_commit(vv_channel *channel, unsigned flags) {
  if (!atomic_load(&channel->is_bound) || atomic_exchange(&channel->is_committing, true)) return;
  int saved_errno = errno;
  for (int batches = VV_QUEUE_SIZE / LARGEST_BATCH; batches && commit_batch(channel, flags);) {
    batches--;
  }
  errno = saved_errno;
  atomic_store(&channel->is_committing, false);
}

static void enqueue(vv_channel *channel, uint16_t entry) {
  uint32_t position = atomic_fetch_add(&channel->tail, 1);
  atomic_store_explicit(queue_entry(channel, position++), entry, memory_order_release);
  if (!atomic_load(&channel->is_bound)) return;
  // A service's request to start afresh would come too late for a ring that a burst is lapping.
  if (channel->chunks_per_epoch && position % channel->chunks_per_epoch == 0) {
    atomic_fetch_add(&channel->chunks.epoch, 1);
  }
  if (position % channel->link->batch_size == 0) vv_channel_commit(channel, VV_WITHOUT_WAITING);
}

// The service scrapes only the writers that it knows, so this cannot be left for later.
static void announce_writer(vv_channel *channel, uint32_t id) {
  uint8_t memory[16];
  vv_proto_writer request = vv_proto_into(memory, sizeof memory);
  vv_put_varint(&request, VV_WRITER_ID, id);
  vv_put_varint(&request, VV_WRITER_TARGET_BUFFER, channel->buffer_id);
  vv_link_call(channel->link, VV_CALL_REGISTER_WRITER, &request, -1, 0);
}

// Each writer keeps a chunk open, so some of the chunks are left for those that are on their way.
static bool attach_writer(vv_chunk_writer *writer) {
  vv_channel *channel = (vv_channel *)writer->source;
  vv_link *link = channel->link;
  bool is_modern = atomic_load(&channel->is_bound) && link->client.methods[VV_CALL_UPDATE_SOURCE];
  uint32_t most = is_modern ? VV_MOST_WRITERS : OLD_SERVICE_WRITERS;
  for (uint32_t id = 1; id < VV_MIN(most, link->chunk_count * 3 / 4 + 2); id++) {
    vv_channel *owner = atomic_load(&link->writers[id].channel);
    if (owner || !atomic_compare_exchange_strong(&link->writers[id].channel, &owner, channel)) {
      continue;
    }
    writer->id = (uint16_t)id;
    writer->next_chunk_id = link->writers[id].next_chunk_id;
    if (atomic_load(&channel->is_bound)) announce_writer(channel, id);
    return true;
  }
  return false;
}

static void detach_writer(vv_chunk_writer *writer) {
  vv_channel *channel = (vv_channel *)writer->source;
  channel->link->writers[writer->id].next_chunk_id = writer->next_chunk_id;
  enqueue(channel, WRITER_LEFT | writer->id);
}

static vv_chunk_header *claim_chunk(const vv_link *link, uint32_t number) {
  uint32_t page = number / link->chunks_per_page, index = number % link->chunks_per_page;
  _Atomic uint32_t *word = vv_page_word(&link->memory, page);
  uint32_t present = atomic_load(word);
  do {
    if (vv_page_chunk_state(present, index) != VV_CHUNK_FREE) return NULL;
  } while (!atomic_compare_exchange_weak(
      word, &present, present | link->layout | VV_CHUNK_BEING_WRITTEN << 2 * index));
  return vv_page_chunk(&link->memory, page, index, link->chunk_size);
}

static void widen(vv_link *link, uint32_t window) {
  uint32_t wider = VV_MIN(window + WINDOW_STEP, link->chunk_count),
           per_page = link->chunks_per_page;
  if (!atomic_compare_exchange_strong(&link->window, &window, wider)) return;
  atomic_store(&link->cursor, window);
  int saved_errno = errno;
  vv_store_fault_in((void *)vv_page_word(&link->memory, window / per_page),
                    (wider / per_page - window / per_page) * link->memory.page_size);
  errno = saved_errno;
}

static vv_chunk_header *search_chunks(vv_link *link, uint32_t window, uint32_t tries) {
  uint32_t first = atomic_load(&link->cursor);
  for (uint32_t number = first; number != first + VV_MIN(tries, window); number++) {
    vv_chunk_header *chunk = claim_chunk(link, number % window);
    if (!chunk) continue;
    atomic_store_explicit(&link->cursor, number % window + 1, memory_order_relaxed);
    atomic_store_explicit(&link->failed_searches, 0, memory_order_relaxed);
    return chunk;
  }
  return NULL;
}

// Chunks come free in about the order of their use, so most searches of a full memory are short.
static vv_chunk_header *find_chunk(vv_link *link, bool is_dropping) {
  uint32_t window;
  while ((window = atomic_load(&link->window)) < link->chunk_count) {
    vv_chunk_header *chunk = search_chunks(link, window, SHORT_SEARCH);
    if (chunk) return chunk;
    widen(link, window);
  }
  bool is_whole = !is_dropping && atomic_fetch_add(&link->failed_searches, 1) % SHORT_SEARCHES == 0;
  uint32_t tries = is_whole ? window : is_dropping ? SEARCH_WHILE_DROPPING : SHORT_SEARCH;
  vv_chunk_header *chunk = search_chunks(link, window, tries);
  if (!chunk && is_dropping) atomic_fetch_add(&link->cursor, tries);
  return chunk;
}

static vv_chunk_header *acquire_shared(vv_chunk_writer *writer, uint16_t packets, size_t *size) {
  vv_channel *channel = (vv_channel *)writer->source;
  vv_link *link = channel->link;
  vv_chunk_header *chunk = find_chunk(link, writer->lost);
  *size = link->chunk_size;
  if (chunk) {
    vv_chunk_start(chunk, writer, packets);
    return chunk;
  }
  bool is_served = atomic_load(&channel->is_bound) && !atomic_load(&link->is_closed);
  writer->stall_ms = is_served ? channel->stall_ms : 0;
  if (!writer->lost) vv_channel_commit(channel, VV_WITHOUT_WAITING);
  return NULL;
}

static void release_shared(vv_chunk_writer *writer, vv_chunk_header *chunk) {
  vv_channel *channel = (vv_channel *)writer->source;
  const vv_link *link = channel->link;
  uint32_t offset = (uint32_t)((uint8_t *)chunk - link->memory.start);
  uint32_t page_size = (uint32_t)link->memory.page_size;
  uint32_t page = offset / page_size, index = offset % page_size / link->chunk_size;
  atomic_fetch_or(vv_page_word(&link->memory, page), VV_CHUNK_COMPLETE << 2 * index);
  enqueue(channel, (uint16_t)(page * link->chunks_per_page + index + 1));
}

static void count_shared_loss(vv_chunk_source *chunks, int packets) {
  atomic_fetch_add(&((vv_channel *)chunks)->unreported_loss, packets);
}

static void hold_channel(vv_chunk_source *chunks, int change) {
  vv_channel *channel = (vv_channel *)chunks;
  vv_link *link = channel->link;
  if ((channel->holders += change)) return;
  vv_channel_commit(channel, VV_WITHOUT_WAITING);
  vv_channel **place = &link->channels;
  while (*place != channel) place = &(*place)->next;
  *place = channel->next;
  free(channel);
  free_link_if_unused(link);
}

vv_channel *vv_channel_create(vv_link *link, vv_source *source) {
  vv_channel *channel = link->memory.start ? calloc(1, sizeof *channel) : NULL;
  if (!channel) return NULL;
  channel->chunks = (vv_chunk_source){.keeps_idle_chunks = true,
                                      .attach = attach_writer,
                                      .detach = detach_writer,
                                      .acquire = acquire_shared,
                                      .release = release_shared,
                                      .count_loss = count_shared_loss,
                                      .hold = hold_channel};
  channel->link = link;
  channel->source = source;
  channel->holders = 1;
  channel->next = link->channels;
  link->channels = channel;
  return channel;
}

void vv_channel_bind(vv_channel *channel, vv_text config, uint32_t chunks_per_epoch) {
  vv_proto_field fields[VV_SOURCE_CONFIG_BUFFER_EXHAUSTED_POLICY + 1];
  vv_proto_unpack(config, fields, VV_LENGTH(fields));
  bool drops = fields[VV_SOURCE_CONFIG_BUFFER_EXHAUSTED_POLICY].value == VV_EXHAUSTED_DROP;
  channel->buffer_id = (uint16_t)fields[VV_SOURCE_CONFIG_TARGET_BUFFER].value;
  channel->stall_ms = drops ? 0 : DEFAULT_STALL_MS;
  channel->chunks_per_epoch = chunks_per_epoch;
  atomic_store(&channel->is_bound, true);
  for (uint32_t id = 1; id < OLD_SERVICE_WRITERS; id++) {
    if (atomic_load(&channel->link->writers[id].channel) == channel) announce_writer(channel, id);
  }
  vv_channel_commit(channel, 0);
}

void vv_channel_stop(vv_channel *channel) {
  vv_outlet *outlet = channel->outlet;
  channel->outlet = NULL;
  channel->instance_id = 0;
  vv_outlet_close(outlet);
  vv_channel_commit(channel, 0);
  hold_channel(&channel->chunks, -1);
}
