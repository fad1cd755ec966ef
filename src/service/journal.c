#include "service/journal.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/system.h"
#include "wire/fields/packet.h"
#include "wire/fields/track_event.h"

// A packet that holds one message.
typedef struct {
  vv_proto_writer out;
  size_t message;
} journal_entry;

static journal_entry begin_entry(uint32_t field, bool timed) {
  journal_entry entry = {0};
  if (timed) vv_put_varint(&entry.out, VV_PACKET_TIMESTAMP, vv_boot_time());
  entry.message = vv_put_begin(&entry.out, field);
  return entry;
}

static void end_entry(vv_chunk_writer *journal, journal_entry *entry) {
  vv_put_end(&entry->out, entry->message);
  if (!entry->out.failed) vv_chunk_write(journal, vv_proto_written(&entry->out), (vv_text){0});
  vv_proto_free(&entry->out);
}

void vv_journal_clocks(vv_chunk_writer *journal, const vv_config *config) {
  static const struct {
    uint32_t id;
    clockid_t clock;
  } CLOCKS[] = {
      {VV_CLOCK_BOOTTIME, CLOCK_BOOTTIME},
      {VV_CLOCK_MONOTONIC, CLOCK_MONOTONIC},
      {VV_CLOCK_REALTIME, CLOCK_REALTIME},
      {VV_CLOCK_MONOTONIC_RAW, CLOCK_MONOTONIC_RAW},
      {VV_CLOCK_REALTIME_COARSE, CLOCK_REALTIME_COARSE},
      {VV_CLOCK_MONOTONIC_COARSE, CLOCK_MONOTONIC_COARSE},
  };
  if (config->without_clocks) return;
  uint64_t readings[VV_LENGTH(CLOCKS)];
  for (size_t i = 0; i < VV_LENGTH(CLOCKS); i++) readings[i] = vv_read_clock(CLOCKS[i].clock);
  journal_entry entry = begin_entry(VV_PACKET_CLOCK_SNAPSHOT, false);
  for (size_t i = 0; i < VV_LENGTH(CLOCKS); i++) {
    size_t reading = vv_put_begin(&entry.out, VV_CLOCK_SNAPSHOT_CLOCKS);
    vv_put_varint(&entry.out, VV_CLOCK_READING_ID, CLOCKS[i].id);
    vv_put_varint(&entry.out, VV_CLOCK_READING_TIMESTAMP, readings[i]);
    vv_put_end(&entry.out, reading);
  }
  vv_put_varint(&entry.out, VV_CLOCK_SNAPSHOT_PRIMARY_TRACE_CLOCK, VV_CLOCK_BOOTTIME);
  end_entry(journal, &entry);
}

static void write_config(vv_chunk_writer *journal, const vv_config *config) {
  journal_entry entry = begin_entry(VV_PACKET_TRACE_CONFIG, false);
  vv_proto_reader reader = vv_proto_read(config->bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number != VV_CONFIG_OUTPUT_PATH) vv_put_field(&entry.out, &field);
  }
  // Each write takes the open chunks too. Perfetto's reader reports an error unless it is told so.
  if (config->write_into_file && !config->flush_period_ms) {
    vv_put_varint(&entry.out, VV_CONFIG_FLUSH_PERIOD_MS, config->write_period_ms);
  }
  end_entry(journal, &entry);
}

static void write_system_info(vv_chunk_writer *journal) {
  struct utsname system;
  if (uname(&system)) return;
  journal_entry entry = begin_entry(VV_PACKET_SYSTEM_INFO, false);
  size_t names = vv_put_begin(&entry.out, VV_SYSTEM_INFO_UTSNAME);
  vv_put_string(&entry.out, VV_UTSNAME_SYSNAME, system.sysname);
  vv_put_string(&entry.out, VV_UTSNAME_VERSION, system.version);
  vv_put_string(&entry.out, VV_UTSNAME_RELEASE, system.release);
  vv_put_string(&entry.out, VV_UTSNAME_MACHINE, system.machine);
  vv_put_end(&entry.out, names);
  vv_put_string(&entry.out, VV_SYSTEM_INFO_TRACING_SERVICE_VERSION, "Vivace " VIVACE_VERSION);
  vv_put_varint(&entry.out, VV_SYSTEM_INFO_PAGE_SIZE, (uint64_t)getpagesize());
  vv_put_varint(&entry.out, VV_SYSTEM_INFO_NUM_CPUS, (uint64_t)sysconf(_SC_NPROCESSORS_CONF));
  end_entry(journal, &entry);
}

void vv_journal_opening(vv_chunk_writer *journal, const vv_config *config) {
  vv_journal_clocks(journal, config);
  if (!config->without_config) write_config(journal, config);
  journal_entry uuid = begin_entry(VV_PACKET_TRACE_UUID, false);
  vv_put_varint(&uuid.out, VV_TRACE_UUID_MSB, vv_random());
  vv_put_varint(&uuid.out, VV_TRACE_UUID_LSB, vv_random());
  end_entry(journal, &uuid);
  if (!config->without_system_info) write_system_info(journal);
}

void vv_journal_event(vv_chunk_writer *journal, const vv_config *config, uint32_t service_event) {
  if (config->without_service_events) return;
  journal_entry entry = begin_entry(VV_PACKET_SERVICE_EVENT, true);
  vv_put_varint(&entry.out, service_event, 1);
  end_entry(journal, &entry);
}

void vv_journal_trigger(vv_chunk_writer *journal, const vv_trigger_rule *rule, const char *producer,
                        uint32_t uid) {
  const char *folder_end = strrchr(producer, '/');
  journal_entry entry = begin_entry(VV_PACKET_TRIGGER, true);
  vv_put_text(&entry.out, VV_TRIGGER_PACKET_NAME, rule->name);
  vv_put_string(&entry.out, VV_TRIGGER_PACKET_PRODUCER_NAME,
                folder_end ? folder_end + 1 : producer);
  vv_put_varint(&entry.out, VV_TRIGGER_PACKET_TRUSTED_PRODUCER_UID, uid);
  vv_put_varint(&entry.out, VV_TRIGGER_PACKET_STOP_DELAY_MS, rule->stop_delay_ms);
  end_entry(journal, &entry);
}

static size_t begin_packet(vv_proto_writer *trace) {
  size_t packet = vv_put_begin(trace, VV_TRACE_PACKET);
  vv_put_varint(trace, VV_PACKET_SEQUENCE_ID, VV_SERVICE_SEQUENCE);
  return packet;
}

static void put_mark(vv_proto_writer *trace, uint64_t time, const char *name) {
  size_t packet = begin_packet(trace);
  vv_put_varint(trace, VV_PACKET_TIMESTAMP, time);
  size_t event = vv_put_begin(trace, VV_PACKET_TRACK_EVENT);
  vv_put_varint(trace, VV_EVENT_TYPE, VV_EVENT_TYPE_INSTANT);
  vv_put_varint(trace, VV_EVENT_TRACK_UUID, 0);
  vv_put_string(trace, VV_EVENT_CATEGORIES, "vivace");
  vv_put_string(trace, VV_EVENT_NAME, name);
  vv_put_end(trace, event);
  vv_put_end(trace, packet);
}

void vv_put_buffer_stats(vv_proto_writer *trace, const vv_trace_buffer *buffer,
                         bool reached_limit) {
  static const uint32_t FIELDS[VV_BUFFER_COUNTERS] = {
      [VV_CHUNKS_WRITTEN] = VV_BUFFER_STATS_CHUNKS_WRITTEN,
      [VV_CHUNKS_OVERWRITTEN] = VV_BUFFER_STATS_CHUNKS_OVERWRITTEN,
      [VV_CHUNKS_DISCARDED] = VV_BUFFER_STATS_CHUNKS_DISCARDED,
      [VV_CHUNKS_READ] = VV_BUFFER_STATS_CHUNKS_READ,
      [VV_PACKETS_LOST] = VV_BUFFER_STATS_TRACE_WRITER_PACKET_LOSS,
      [VV_PATCHES_APPLIED] = VV_BUFFER_STATS_PATCHES_SUCCEEDED,
      [VV_PATCHES_FAILED] = VV_BUFFER_STATS_PATCHES_FAILED,
      [VV_ABI_VIOLATIONS] = VV_BUFFER_STATS_ABI_VIOLATIONS,
  };
  uint64_t counts[VV_BUFFER_COUNTERS];
  for (int i = 0; i < VV_BUFFER_COUNTERS; i++) counts[i] = buffer->header->counters[i];
  uint64_t written = counts[VV_CHUNKS_WRITTEN], overwritten = counts[VV_CHUNKS_OVERWRITTEN];
  if (reached_limit) counts[VV_CHUNKS_DISCARDED] += written - overwritten - counts[VV_CHUNKS_READ];

  size_t stats = vv_put_begin(trace, VV_TRACE_STATS_BUFFER_STATS);
  uint64_t slot_size = buffer->slot_size, slots = VV_MAX(buffer->nominal_slots, 1);
  vv_put_varint(trace, VV_BUFFER_STATS_BUFFER_SIZE, slots * slot_size);
  vv_put_varint(trace, VV_BUFFER_STATS_BYTES_WRITTEN, written * slot_size);
  vv_put_varint(trace, VV_BUFFER_STATS_BYTES_OVERWRITTEN, overwritten * slot_size);
  vv_put_varint(trace, VV_BUFFER_STATS_BYTES_READ, counts[VV_CHUNKS_READ] * slot_size);
  vv_put_varint(trace, VV_BUFFER_STATS_WRITE_WRAP_COUNT, (overwritten + slots - 1) / slots);
  for (int i = 0; i < VV_BUFFER_COUNTERS; i++) vv_put_varint(trace, FIELDS[i], counts[i]);
  vv_put_end(trace, stats);
}

static void put_writer_stats(vv_proto_writer *trace, const vv_trace_buffer *buffer,
                             uint32_t index) {
  for (uint32_t id = 0; id < buffer->sequence_count; id++) {
    if (!buffer->sequences[id].seen) continue;
    size_t stats = vv_put_begin(trace, VV_TRACE_STATS_WRITER_STATS);
    vv_put_varint(trace, VV_WRITER_STATS_SEQUENCE_ID, id);
    vv_put_varint(trace, VV_WRITER_STATS_BUFFER, index);
    vv_put_end(trace, stats);
  }
}

void vv_put_closing_packets(vv_proto_writer *trace, const vv_store *store, bool reached_limit) {
  // Writers mark a loss when they resume. Those of a buffer that stayed full never did.
  for (uint32_t i = 1; i < store->buffer_count && !reached_limit; i++) {
    const vv_buffer_header *buffer = store->buffers[i].header;
    uint64_t since = buffer->full_since;
    if (since && buffer->counters[VV_PACKETS_LOST]) put_mark(trace, since, "Vivace: buffer full");
  }
  size_t packet = begin_packet(trace), stats = vv_put_begin(trace, VV_PACKET_TRACE_STATS);
  for (uint32_t i = 1; i < store->buffer_count; i++) {
    vv_put_buffer_stats(trace, &store->buffers[i], reached_limit);
    if (!reached_limit) put_writer_stats(trace, &store->buffers[i], i - 1);
  }
  uint64_t requested = store->header->flushes_requested, failed = store->header->flushes_failed;
  vv_put_varint(trace, VV_TRACE_STATS_TOTAL_BUFFERS, store->buffer_count - 1);
  vv_put_varint(trace, VV_TRACE_STATS_INVALID_PACKETS, store->header->invalid_packets);
  vv_put_varint(trace, VV_TRACE_STATS_FLUSHES_REQUESTED, requested);
  vv_put_varint(trace, VV_TRACE_STATS_FLUSHES_SUCCEEDED, requested - failed);
  vv_put_varint(trace, VV_TRACE_STATS_FLUSHES_FAILED, failed);
  vv_put_end(trace, stats);
  vv_put_end(trace, packet);
}
