#include "sdk/channel.h"

#include <errno.h>
#include <stdlib.h>

#include "wire/fields/config.h"

enum {
  LARGEST_BATCH = 64,
  OLD_SERVICE_WRITERS = 1024,
  // Its statistics of a few thousand more make a packet that no consumer can receive.
  PERFETTO_WRITERS = 2048,
  DEFAULT_STALL_MS = 1000,
  // A queue's entry is 0, a chunk's number plus 1, or this and the id of a writer that has left.
  WRITER_LEFT = 1 << 30,
};

static _Atomic uint32_t *queue_entry(vv_channel *channel, uint32_t position) {
  return &channel->queue[position % VV_QUEUE_SIZE];
}

// Returns how many entries of the queue the request covers.
static uint32_t encode_batch(vv_channel *channel, vv_proto_writer *request) {
  uint32_t count = 0;
  for (uint32_t entry; count < LARGEST_BATCH; count++) {
    if (!(entry = atomic_load(queue_entry(channel, channel->head + count)))) break;
    if (entry & WRITER_LEFT) continue;
    uint8_t move[16];
    uint8_t *end = vv_encode_varint_field(move, VV_MOVE_PAGE, (entry - 1) / VV_MOST_CHUNKS_IN_PAGE);
    end = vv_encode_varint_field(end, VV_MOVE_CHUNK, (entry - 1) % VV_MOST_CHUNKS_IN_PAGE);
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
    _Atomic uint32_t *place = queue_entry(channel, channel->head++);
    uint32_t entry = atomic_load(place);
    atomic_store_explicit(place, 0, memory_order_release);
    if (entry & WRITER_LEFT) {
      atomic_store(&channel->link->writers[entry - WRITER_LEFT].channel, NULL);
    }
  }
  return count == LARGEST_BATCH;
}

static bool announce_writer(vv_channel *channel, uint32_t id, unsigned flags) {
  uint8_t memory[16];
  vv_proto_writer request = vv_proto_into(memory, sizeof memory);
  vv_put_varint(&request, VV_WRITER_ID, id);
  vv_put_varint(&request, VV_WRITER_TARGET_BUFFER, channel->buffer_id);
  vv_link *link = channel->link;
  bool sent = vv_link_try_call(link, VV_CALL_REGISTER_WRITER, &request, -1, flags);
  atomic_store(&link->writers[id].is_announced, sent);
  return sent;
}

static void announce_overdue_writers(vv_channel *channel, unsigned flags) {
  const vv_link *link = channel->link;
  if (!atomic_exchange(&channel->has_overdue_writers, false)) return;
  for (uint32_t id = 1; id < VV_MOST_WRITERS; id++) {
    bool is_overdue = atomic_load(&link->writers[id].channel) == channel &&
                      !atomic_load(&link->writers[id].is_announced);
    if (is_overdue && !announce_writer(channel, id, flags)) {
      atomic_store(&channel->has_overdue_writers, true);
      return;
    }
  }
}

void vv_channel_commit(vv_channel *channel, unsigned flags) {
  if (!atomic_load(&channel->is_bound) || atomic_exchange(&channel->is_committing, true)) return;
  int saved_errno = errno;
  for (int batches = VV_QUEUE_SIZE / LARGEST_BATCH; batches && commit_batch(channel, flags);) {
    batches--;
  }
  announce_overdue_writers(channel, flags);
  errno = saved_errno;
  atomic_store(&channel->is_committing, false);
}

static void enqueue(vv_channel *channel, uint32_t entry) {
  uint32_t position = atomic_fetch_add(&channel->tail, 1);
  atomic_store_explicit(queue_entry(channel, position++), entry, memory_order_release);
  if (!atomic_load(&channel->is_bound)) return;
  // A service's request to start afresh would come too late for a ring that a burst is lapping.
  if (channel->terms.chunks_per_epoch && position % channel->terms.chunks_per_epoch == 0) {
    atomic_fetch_add(&channel->chunks.epoch, 1);
  }
  if (position % channel->batch_size == 0) vv_channel_commit(channel, VV_WITHOUT_WAITING);
}

// The service scrapes only the writers that it knows, so telling it is worth a wait. Once a wait
// has been in vain, that is left to later commits.
static void introduce_writer(vv_channel *channel, uint32_t id) {
  atomic_store(&channel->link->writers[id].is_announced, false);
  bool is_listening =
      atomic_load(&channel->is_bound) && !atomic_load(&channel->has_overdue_writers);
  if (!is_listening || !announce_writer(channel, id, 0)) {
    atomic_store(&channel->has_overdue_writers, true);
  }
}

// Ids are below this.
static uint32_t writer_id_limit(const vv_channel *channel) {
  const vv_link *link = channel->link;
  bool is_modern = atomic_load(&channel->is_bound) && link->client.methods[VV_CALL_UPDATE_SOURCE];
  uint32_t limit = !is_modern                 ? OLD_SERVICE_WRITERS
                   : channel->terms.is_vivace ? VV_MOST_WRITERS
                                              : PERFETTO_WRITERS;
  return VV_MIN(limit, link->pool.most_writers + 1);
}

static bool attach_writer(vv_chunk_writer *writer) {
  vv_channel *channel = (vv_channel *)writer->source;
  vv_link *link = channel->link;
  for (uint32_t id = 1, limit = writer_id_limit(channel); id < limit; id++) {
    vv_channel *owner = atomic_load(&link->writers[id].channel);
    if (owner || !atomic_compare_exchange_strong(&link->writers[id].channel, &owner, channel)) {
      continue;
    }
    writer->id = (uint16_t)id;
    writer->next_chunk_id = link->writers[id].next_chunk_id;
    introduce_writer(channel, id);
    return true;
  }
  return false;
}

static void detach_writer(vv_chunk_writer *writer) {
  vv_channel *channel = (vv_channel *)writer->source;
  channel->link->writers[writer->id].next_chunk_id = writer->next_chunk_id;
  enqueue(channel, WRITER_LEFT | writer->id);
}

static vv_chunk_header *acquire_shared(vv_chunk_writer *writer, uint16_t packets, size_t *size) {
  vv_channel *channel = (vv_channel *)writer->source;
  vv_link *link = channel->link;
  vv_chunk_header *chunk = vv_chunk_pool_take(&link->pool, writer, size);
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
  enqueue(channel, vv_chunk_pool_complete(&channel->link->pool, chunk) + 1);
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
  vv_link_free_if_unused(link);
}

vv_channel *vv_channel_create(vv_link *link, vv_source *source) {
  vv_channel *channel = link->pool.memory.start ? calloc(1, sizeof *channel) : NULL;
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
  channel->batch_size = VV_MIN(link->pool.roomy_writers / 4 + 1, LARGEST_BATCH);
  channel->next = link->channels;
  link->channels = channel;
  return channel;
}

void vv_channel_bind(vv_channel *channel, vv_text config, vv_service_terms terms) {
  vv_proto_field fields[VV_SOURCE_CONFIG_BUFFER_EXHAUSTED_POLICY + 1];
  vv_proto_unpack(config, fields, VV_LENGTH(fields));
  bool drops = fields[VV_SOURCE_CONFIG_BUFFER_EXHAUSTED_POLICY].value == VV_EXHAUSTED_DROP;
  channel->buffer_id = (uint16_t)fields[VV_SOURCE_CONFIG_TARGET_BUFFER].value;
  channel->stall_ms = drops ? 0 : DEFAULT_STALL_MS;
  channel->terms = terms;
  atomic_store(&channel->is_bound, true);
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
