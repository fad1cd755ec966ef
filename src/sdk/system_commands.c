#include "sdk/system_commands.h"

#include <unistd.h>

#include "sdk/entry.h"
#include "wire/fields/config.h"

enum {
  EPOCHS_IN_A_RING = 16,
  CHUNKS_PER_EPOCH_IF_UNTOLD = 128,
  TRACK_EVENT_SOURCE_ID = 1,
};

static void close_startup_file(vv_system_producer *producer) {
  if (producer->startup_fd >= 0) close(producer->startup_fd);
  producer->startup_fd = -1;
}

static void put_startup_config(vv_proto_writer *config, const char *categories) {
  size_t events = vv_put_begin(config, VV_SOURCE_CONFIG_TRACK_EVENT);
  if (categories) vv_put_string(config, VV_EVENT_CONFIG_DISABLED_CATEGORIES, "*");
  for (vv_text rest = categories ? vv_text_of(categories) : (vv_text){0}; rest.data;) {
    vv_put_text(config, VV_EVENT_CONFIG_ENABLED_CATEGORIES,
                vv_text_trim(vv_text_split(&rest, ',')));
  }
  vv_put_end(config, events);
}

void vv_startup_begin(vv_system_producer *producer, const char *categories) {
  vv_proto_writer config = {0};
  put_startup_config(&config, categories);
  vv_link *link = producer->link = vv_link_create();
  producer->startup_fd = vv_shared_memory_create(producer->memory_size);
  if (link && !config.failed &&
      vv_chunk_pool_map(&link->pool, producer->startup_fd, VV_SMALLEST_PAGE)) {
    producer->startup = vv_channel_create(link, NULL);
  }
  if (producer->startup) {
    producer->startup->outlet =
        vv_outlet_open(NULL, vv_proto_written(&config), &producer->startup->chunks, NULL);
  }
  vv_proto_free(&config);
  if (!producer->startup || !producer->startup->outlet) vv_producer_hang_up(producer);
}

void vv_startup_discard(vv_system_producer *producer) {
  vv_channel *channel = producer->startup;
  if (channel && !producer->is_connected) vv_producer_hang_up(producer);
  if (!producer->startup) return;
  producer->startup = NULL;
  vv_channel_bind(channel, (vv_text){0}, (vv_service_terms){0});
  vv_channel_stop(channel);
}

// A stop runs the app's callbacks, which can change the list, so the search starts over.
static void stop_channels(vv_link *link, bool all, const vv_source *source) {
  for (vv_channel *channel = link->channels; channel;) {
    if (!channel->instance_id || (!all && channel->source != source)) {
      channel = channel->next;
      continue;
    }
    vv_channel_stop(channel);
    channel = link->channels;
  }
}

void vv_producer_stop_sources(vv_system_producer *producer) {
  stop_channels(producer->link, true, NULL);
}

void vv_producer_hang_up(vv_system_producer *producer) {
  vv_link *link = producer->link;
  vv_channel *startup = producer->startup;
  producer->link = NULL;
  producer->startup = NULL;
  producer->is_connected = false;
  producer->syncs_answered = producer->syncs_sent;
  close_startup_file(producer);
  if (!link) return;
  if (startup) vv_channel_stop(startup);
  stop_channels(link, true, NULL);
  vv_link_give_up(link);
}

static void put_descriptor(vv_proto_writer *request, const vv_source *source,
                           bool with_categories) {
  request->size = 0;
  size_t descriptor = vv_put_begin(request, VV_REGISTER_DESCRIPTOR);
  vv_put_string(request, VV_DESCRIPTOR_NAME, source ? source->name : VV_TRACK_EVENT_SOURCE);
  vv_put_varint(request, VV_DESCRIPTOR_NOTIFIES_ON_STOP, true);
  vv_put_varint(request, VV_DESCRIPTOR_NOTIFIES_ON_START, true);
  vv_put_varint(request, VV_DESCRIPTOR_HANDLES_CLEAR, true);
  if (!source) vv_put_varint(request, VV_DESCRIPTOR_ID, TRACK_EVENT_SOURCE_ID);
  if (with_categories) {
    size_t events = vv_put_begin(request, VV_DESCRIPTOR_TRACK_EVENT);
    vv_describe_categories(request);
    vv_put_end(request, events);
  }
  vv_put_end(request, descriptor);
}

// The categories are only for listings, so an update is not worth waiting for.
void vv_producer_announce(vv_system_producer *producer, const vv_source *source, vv_call call) {
  if (!producer->is_connected) return;
  vv_proto_writer request = {0};
  put_descriptor(&request, source, !source);
  if (request.size > VV_ATOMIC_PAYLOAD_SIZE) put_descriptor(&request, source, false);
  vv_link_call(producer->link, call, &request, -1,
               call == VV_CALL_UPDATE_SOURCE ? VV_WITHOUT_WAITING : 0);
  vv_proto_free(&request);
}

void vv_producer_withdraw(vv_system_producer *producer, const vv_source *source) {
  if (!producer->is_connected) return;
  stop_channels(producer->link, false, source);
  vv_proto_writer request = {0};
  vv_put_string(&request, VV_UNREGISTER_NAME, source->name);
  vv_link_call(producer->link, VV_CALL_UNREGISTER_SOURCE, &request, -1, 0);
  vv_proto_free(&request);
}

void vv_producer_sync(vv_system_producer *producer) {
  producer->syncs_sent +=
      producer->is_connected &&
      vv_link_call(producer->link, VV_CALL_SYNC, &(vv_proto_writer){0}, -1, VV_WANTS_REPLY);
}

void vv_producer_greet(vv_system_producer *producer, vv_client *client) {
  if (!producer->link && !(producer->link = vv_link_create())) {
    vv_client_close(client);
    return;
  }
  vv_link_connect(producer->link, client);
  producer->is_connected = true;
  vv_proto_writer hello = {0};
  vv_put_varint(&hello, VV_HELLO_PAGE_SIZE_HINT, VV_SMALLEST_PAGE);
  vv_put_varint(&hello, VV_HELLO_SIZE_HINT, producer->memory_size);
  if (producer->takes_more_memory) {
    vv_put_varint(&hello, VV_HELLO_SPARSE_SIZE_HINT, VV_LARGEST_SHARED_MEMORY);
  }
  vv_put_string(&hello, VV_HELLO_PRODUCER_NAME, vv_process.producer_name);
  vv_put_varint(&hello, VV_HELLO_SCRAPING_MODE, VV_SCRAPING_ENABLED);
  vv_put_varint(&hello, VV_HELLO_PROVIDES_MEMORY, producer->startup_fd >= 0);
  vv_put_string(&hello, VV_HELLO_SDK_VERSION, "Vivace " VIVACE_VERSION);
  vv_put_string(&hello, VV_HELLO_PROCESS_NAME, vv_process_name());
  vv_link_call(producer->link, VV_CALL_INITIALIZE, &hello, producer->startup_fd, 0);
  vv_proto_free(&hello);
  close_startup_file(producer);
  vv_link_call(producer->link, VV_CALL_GET_COMMANDS, &hello, -1, VV_WANTS_REPLY);
  vv_producer_announce(producer, NULL, VV_CALL_REGISTER_SOURCE);
  for (const vv_source *source = vv_sources; source; source = source->next) {
    vv_producer_announce(producer, source, VV_CALL_REGISTER_SOURCE);
  }
}

// Only our service tells the size of a ring, which is 0 for another kind of buffer.
static vv_service_terms terms_of(vv_text command) {
  vv_proto_field ring_kb = vv_proto_find(command, VV_COMMAND_RING_KB);
  if (!ring_kb.number) return (vv_service_terms){.chunks_per_epoch = CHUNKS_PER_EPOCH_IF_UNTOLD};
  uint32_t chunks = (uint32_t)(ring_kb.value / (VV_SMALLEST_PAGE >> 10));
  return (vv_service_terms){.is_vivace = true,
                            .chunks_per_epoch = ring_kb.value ? chunks / EPOCHS_IN_A_RING + 1 : 0};
}

// The first session gets the startup trace, unless that holds what its config would keep out.
static vv_channel *adopt_startup(vv_system_producer *producer, vv_text config) {
  vv_channel *channel = producer->startup;
  if (channel && !vv_outlet_take_over(channel->outlet, config)) vv_startup_discard(producer);
  channel = producer->startup;
  producer->startup = NULL;
  return channel;
}

static void start_source(vv_system_producer *producer, uint64_t id, vv_text config,
                         vv_service_terms terms) {
  vv_proto_field fields[VV_SOURCE_CONFIG_NAME + 1];
  vv_proto_unpack(config, fields, VV_LENGTH(fields));
  vv_text name = fields[VV_SOURCE_CONFIG_NAME].bytes;
  bool is_events = vv_text_is(name, VV_TRACK_EVENT_SOURCE);
  vv_source *source = is_events ? NULL : vv_sources;
  while (source && !vv_text_is(name, source->name)) source = source->next;
  if (!id || (!is_events && !source)) return;
  vv_channel *channel = is_events ? adopt_startup(producer, config) : NULL;
  if (!channel && !(channel = vv_channel_create(producer->link, source))) return;
  vv_channel_bind(channel, config, terms);
  if (!channel->outlet) channel->outlet = vv_outlet_open(source, config, &channel->chunks, NULL);
  channel->instance_id = id;
  if (channel->outlet) return;
  vv_chunk_count_loss(&channel->chunks, 1);
  vv_channel_stop(channel);
}

static void clear_channel(vv_channel *channel) { atomic_fetch_add(&channel->chunks.epoch, 1); }

static void flush_channel(vv_channel *channel) { vv_outlet_flush(channel->outlet); }

static void for_each_instance(vv_link *link, vv_text command, void (*act)(vv_channel *channel)) {
  vv_proto_reader reader = vv_proto_read(command);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    uint64_t id;
    while (field.number == VV_COMMAND_INSTANCE_ID &&
           vv_proto_next_value(&field, VV_WIRE_VARINT, &id)) {
      vv_channel *channel = link->channels;
      while (channel && channel->instance_id != id) channel = channel->next;
      if (channel && id) act(channel);
    }
  }
}

static void commit_all(vv_link *link, unsigned flags) {
  for (vv_channel *each = link->channels; each; each = each->next) vv_channel_commit(each, flags);
}

// Returns false if the link is of no more use.
static bool set_up_memory(vv_link *link, uint64_t page_size_kb) {
  int fd = vv_inbox_take_fd(&link->client.inbox);
  if (fd < 0) return link->pool.memory.start;
  // Memory from the service, after we have offered ours, means that it was turned down.
  bool mapped = !link->pool.memory.start && vv_chunk_pool_map(&link->pool, fd, page_size_kb << 10);
  close(fd);
  return mapped;
}

static bool obey_command(vv_system_producer *producer, const vv_proto_field *command) {
  vv_link *link = producer->link;
  vv_proto_field fields[VV_COMMAND_CONFIG + 1];
  vv_proto_unpack(command->bytes, fields, VV_LENGTH(fields));
  uint64_t id = fields[VV_COMMAND_INSTANCE_ID].value;
  switch (command->number) {
    case VV_COMMAND_SET_UP_MEMORY:
      return set_up_memory(link, fields[VV_COMMAND_PAGE_SIZE_KB].value);
    case VV_COMMAND_START:
      start_source(producer, id, fields[VV_COMMAND_CONFIG].bytes, terms_of(command->bytes));
      vv_link_call_with(link, VV_CALL_SOURCE_STARTED, VV_NOTIFY_INSTANCE_ID, id);
      break;
    case VV_COMMAND_STOP:
      for_each_instance(link, command->bytes, vv_channel_stop);
      vv_link_call_with(link, VV_CALL_SOURCE_STOPPED, VV_NOTIFY_INSTANCE_ID, id);
      break;
    case VV_COMMAND_FLUSH:
      for_each_instance(link, command->bytes, flush_channel);
      commit_all(link, 0);
      vv_link_call_with(link, VV_CALL_COMMIT, VV_COMMIT_FLUSH_ID,
                        fields[VV_COMMAND_FLUSH_ID].value);
      break;
    case VV_COMMAND_CLEAR:
      for_each_instance(link, command->bytes, clear_channel);
      break;
  }
  return true;
}

void vv_producer_serve(vv_system_producer *producer) {
  vv_link *link = producer->link;
  bool is_alive =
      vv_link_is_open(link) && vv_inbox_receive(&link->client.inbox, link->client.socket);
  for (vv_reply reply; is_alive && vv_client_next(&link->client, &reply);) {
    producer->syncs_answered += reply.call == VV_CALL_SYNC;
    if (reply.call != VV_CALL_GET_COMMANDS) continue;
    vv_proto_reader reader = vv_proto_read(reply.payload);
    vv_proto_field command;
    is_alive = reply.has_more;
    if (vv_proto_next(&reader, &command)) is_alive &= obey_command(producer, &command);
  }
  if (is_alive) commit_all(link, VV_WITHOUT_WAITING);
  if (!is_alive) vv_producer_hang_up(producer);
}
