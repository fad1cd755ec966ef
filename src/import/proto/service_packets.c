// What the recorder says about itself and the device.
#include <inttypes.h>

#include "import/arg_builder.h"
#include "import/proto/reader.h"
#include "wire/fields/config.h"

typedef struct {
  uint8_t field;
  vv_stat stat;
} stat_field;

static void read_buffer_stats(vv_stats *stats, vv_text message, uint32_t buffer) {
  static const stat_field FIELDS[] = {
      {VV_BUFFER_STATS_BUFFER_SIZE, VV_STAT_traced_buf_buffer_size},
      {VV_BUFFER_STATS_BYTES_WRITTEN, VV_STAT_traced_buf_bytes_written},
      {VV_BUFFER_STATS_BYTES_OVERWRITTEN, VV_STAT_traced_buf_bytes_overwritten},
      {VV_BUFFER_STATS_BYTES_READ, VV_STAT_traced_buf_bytes_read},
      {VV_BUFFER_STATS_CHUNKS_WRITTEN, VV_STAT_traced_buf_chunks_written},
      {VV_BUFFER_STATS_CHUNKS_OVERWRITTEN, VV_STAT_traced_buf_chunks_overwritten},
      {VV_BUFFER_STATS_CHUNKS_DISCARDED, VV_STAT_traced_buf_chunks_discarded},
      {VV_BUFFER_STATS_CHUNKS_READ, VV_STAT_traced_buf_chunks_read},
      {VV_BUFFER_STATS_CHUNKS_REWRITTEN, VV_STAT_traced_buf_chunks_rewritten},
      {VV_BUFFER_STATS_CHUNKS_COMMITTED_OUT_OF_ORDER,
       VV_STAT_traced_buf_chunks_committed_out_of_order},
      {VV_BUFFER_STATS_WRITE_WRAP_COUNT, VV_STAT_traced_buf_write_wrap_count},
      {VV_BUFFER_STATS_PATCHES_SUCCEEDED, VV_STAT_traced_buf_patches_succeeded},
      {VV_BUFFER_STATS_PATCHES_FAILED, VV_STAT_traced_buf_patches_failed},
      {VV_BUFFER_STATS_ABI_VIOLATIONS, VV_STAT_traced_buf_abi_violations},
      {VV_BUFFER_STATS_TRACE_WRITER_PACKET_LOSS, VV_STAT_traced_buf_trace_writer_packet_loss},
  };
  vv_proto_field in[VV_BUFFER_STATS_TRACE_WRITER_PACKET_LOSS + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  for (size_t i = 0; i < VV_LENGTH(FIELDS); i++) {
    vv_stats_set_indexed(stats, FIELDS[i].stat, buffer, (int64_t)in[FIELDS[i].field].value);
  }
}

static void read_trace_stats(vv_packet *packet, vv_text message) {
  static const stat_field FIELDS[] = {
      {VV_TRACE_STATS_PRODUCERS_CONNECTED, VV_STAT_traced_producers_connected},
      {VV_TRACE_STATS_PRODUCERS_SEEN, VV_STAT_traced_producers_seen},
      {VV_TRACE_STATS_DATA_SOURCES_REGISTERED, VV_STAT_traced_data_sources_registered},
      {VV_TRACE_STATS_DATA_SOURCES_SEEN, VV_STAT_traced_data_sources_seen},
      {VV_TRACE_STATS_TRACING_SESSIONS, VV_STAT_traced_tracing_sessions},
      {VV_TRACE_STATS_TOTAL_BUFFERS, VV_STAT_traced_total_buffers},
      {VV_TRACE_STATS_CHUNKS_DISCARDED, VV_STAT_traced_chunks_discarded},
      {VV_TRACE_STATS_PATCHES_DISCARDED, VV_STAT_traced_patches_discarded},
      {VV_TRACE_STATS_FLUSHES_REQUESTED, VV_STAT_traced_flushes_requested},
      {VV_TRACE_STATS_FLUSHES_SUCCEEDED, VV_STAT_traced_flushes_succeeded},
      {VV_TRACE_STATS_FLUSHES_FAILED, VV_STAT_traced_flushes_failed},
  };
  enum { MAX_BUFFERS = 1024 };
  vv_stats *stats = &packet->decoder->importer->trace->stats;
  uint32_t buffer = 0;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_proto_field writer[VV_WRITER_STATS_BUFFER + 1];
    if (field.number == VV_TRACE_STATS_BUFFER_STATS && buffer < MAX_BUFFERS) {
      read_buffer_stats(stats, field.bytes, buffer++);
    } else if (field.number == VV_TRACE_STATS_WRITER_STATS &&
               vv_proto_unpack(field.bytes, writer, VV_LENGTH(writer))) {
      uint32_t index =
          vv_map_get(&packet->reader->sequence_indexes, writer[VV_WRITER_STATS_SEQUENCE_ID].value);
      if (index != VV_NONE)
        packet->reader->sequences.items[index]->buffer =
            (uint32_t)writer[VV_WRITER_STATS_BUFFER].value;
    } else if (field.number == VV_TRACE_STATS_FINAL_FLUSH_OUTCOME) {
      stats->totals[VV_STAT_traced_final_flush_succeeded] = field.value == VV_FINAL_FLUSH_SUCCEEDED;
      stats->totals[VV_STAT_traced_final_flush_failed] = field.value == VV_FINAL_FLUSH_FAILED;
    }
    for (size_t i = 0; i < VV_LENGTH(FIELDS); i++) {
      if (FIELDS[i].field == field.number) stats->totals[FIELDS[i].stat] = (int64_t)field.value;
    }
  }
}

// A writer whose buffer the trace does not name counts under the first, so that no loss goes
// untold.
void vv_count_sequence_losses(vv_proto_reader_state *reader, vv_stats *stats) {
  VV_EACH (each, &reader->sequences) {
    const vv_sequence *sequence = *each;
    if (sequence->gaps)
      vv_stats_add_indexed(stats, VV_STAT_traced_buf_sequence_packet_loss, sequence->buffer,
                           sequence->gaps);
    if (sequence->has_skipped && !sequence->has_read_dependent) {
      vv_stats_add_indexed(stats, VV_STAT_traced_buf_incremental_sequences_dropped,
                           sequence->buffer, 1);
    }
  }
}

static void read_service_event(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  vv_clocks *clocks = &packet->reader->clocks;
  int64_t ts = packet->ts;
  if (!packet->scanned->clock_id && clocks->snapshot_count)
    vv_clock_convert(clocks, vv_clock_index(clocks, VV_CLOCK_BOOTTIME, 0), &ts);
  vv_proto_field in[VV_SERVICE_EVENT_TRACING_DISABLED + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  // Of several recordings joined in one file, none may lose its kernel events to a later start.
  if (in[VV_SERVICE_EVENT_TRACING_STARTED].value &&
      (!packet->reader->tracing_started_ts || ts < packet->reader->tracing_started_ts)) {
    packet->reader->tracing_started_ts = ts;
    vv_decoder_set_metadata(decoder, "tracing_started_ns", 0, ts);
  }
  if (in[VV_SERVICE_EVENT_ALL_DATA_SOURCES_STARTED].value)
    vv_decoder_set_metadata(decoder, "all_data_source_started_ns", 0, ts);
  if (in[VV_SERVICE_EVENT_TRACING_DISABLED].value)
    vv_decoder_set_metadata(decoder, "tracing_disabled_ns", 0, ts);
}

static void set_text(vv_decoder *decoder, const char *name, vv_text text) {
  if (text.data) vv_decoder_set_metadata(decoder, name, vv_decoder_string(decoder, text), 0);
}

static void read_utsname(vv_decoder *decoder, vv_text message) {
  vv_proto_field in[VV_UTSNAME_MACHINE + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  vv_text release = in[VV_UTSNAME_RELEASE].bytes;
  set_text(decoder, "system_name", in[VV_UTSNAME_SYSNAME].bytes);
  set_text(decoder, "system_version", in[VV_UTSNAME_VERSION].bytes);
  set_text(decoder, "system_release", release);
  set_text(decoder, "system_machine", in[VV_UTSNAME_MACHINE].bytes);
  int64_t major, minor;
  if (vv_text_consume_int(&release, &major) && vv_text_consume(&release, ".") &&
      vv_text_consume_int(&release, &minor)) {
    decoder->importer->kernel = (vv_kernel_version){(int)major, (int)minor};
  }
}

// Before Android 13 only the fingerprint, brand/product/device:VERSION/..., tells the API level.
static int sdk_of_fingerprint(vv_text fingerprint) {
  static const struct {
    const char *version;
    int sdk;
  } RELEASES[] = {{"8.0", 26}, {"8.1", 27}, {"9", 28}, {"10", 29},
                  {"11", 30},  {"12", 31},  {"S", 31}, {"T", 31}};
  vv_text_split(&fingerprint, ':');
  vv_text version = vv_text_split(&fingerprint, '/');
  for (size_t i = 0; i < VV_LENGTH(RELEASES); i++) {
    if (vv_text_starts(version, RELEASES[i].version)) return RELEASES[i].sdk;
  }
  return 0;
}

static void read_attributes(vv_decoder *decoder, vv_text message) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_proto_field in[VV_ATTRIBUTE_TEXT + 1];
    if (field.number != VV_TRACE_ATTRIBUTES_ENTRIES ||
        !vv_proto_unpack(field.bytes, in, VV_LENGTH(in)) || !in[VV_ATTRIBUTE_KEY].bytes.size)
      continue;
    decoder->text.count = 0;
    vv_buffer_printf(&decoder->text, "trace_attribute.%.*s",
                     VV_TEXT_ARGS(in[VV_ATTRIBUTE_KEY].bytes));
    vv_decoder_set_metadata(decoder, vv_buffer_string(&decoder->text),
                            vv_decoder_string(decoder, in[VV_ATTRIBUTE_TEXT].bytes),
                            (int64_t)in[VV_ATTRIBUTE_INTEGER].value);
  }
}

static void read_system_info(vv_decoder *decoder, vv_text message) {
  vv_proto_field in[VV_SYSTEM_INFO_ANDROID_DEVICE_MANUFACTURER + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  read_utsname(decoder, in[VV_SYSTEM_INFO_UTSNAME].bytes);
  vv_text fingerprint = in[VV_SYSTEM_INFO_ANDROID_BUILD_FINGERPRINT].bytes;
  set_text(decoder, "android_build_fingerprint", fingerprint);
  set_text(decoder, "android_device_manufacturer",
           in[VV_SYSTEM_INFO_ANDROID_DEVICE_MANUFACTURER].bytes);
  set_text(decoder, "android_soc_model", in[VV_SYSTEM_INFO_ANDROID_SOC_MODEL].bytes);
  set_text(decoder, "tracing_service_version", in[VV_SYSTEM_INFO_TRACING_SERVICE_VERSION].bytes);
  int64_t sdk = (int64_t)in[VV_SYSTEM_INFO_ANDROID_SDK_VERSION].value;
  if (!sdk) sdk = sdk_of_fingerprint(fingerprint);
  if (sdk) vv_decoder_set_metadata(decoder, "android_sdk_version", 0, sdk);
  const vv_proto_field *utc_offset = &in[VV_SYSTEM_INFO_TIMEZONE_OFF_MINS];
  if (utc_offset->number)
    vv_decoder_set_metadata(decoder, "timezone_off_mins", 0, (int32_t)utc_offset->value);
}

static void set_uuid(vv_decoder *decoder, uint64_t high, uint64_t low) {
  vv_string text = vv_decoder_format(
      decoder, "%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%012" PRIx64, high >> 32,
      high >> 16 & 0xffff, high & 0xffff, low >> 48, low & 0xffffffffffff);
  vv_decoder_set_metadata(decoder, "trace_uuid", text, 0);
}

static void read_uuid(vv_decoder *decoder, vv_text message) {
  set_uuid(decoder, vv_proto_find(message, VV_TRACE_UUID_MSB).value,
           vv_proto_find(message, VV_TRACE_UUID_LSB).value);
}

// Older recorders give the uuid only here. Where there is a packet for it too, that wins.
static void read_config(vv_decoder *decoder, vv_text message) {
  vv_proto_field in[VV_CONFIG_TRACE_UUID_LSB + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  uint64_t high = in[VV_CONFIG_TRACE_UUID_MSB].value, low = in[VV_CONFIG_TRACE_UUID_LSB].value;
  vv_string name = vv_decoder_literal(decoder, "trace_uuid");
  if ((high || low) && vv_map_get(&decoder->importer->metadata_rows, name) == VV_NONE) {
    set_uuid(decoder, high, low);
  }
  set_text(decoder, "unique_session_name", in[VV_CONFIG_UNIQUE_SESSION_NAME].bytes);
  read_attributes(decoder, vv_proto_find(message, VV_CONFIG_TRACE_ATTRIBUTES).bytes);
}

static void read_packages(vv_decoder *decoder, vv_text message) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_proto_field in[VV_PACKAGE_INFO_VERSION_CODE + 1];
    if (field.number != VV_PACKAGES_LIST_PACKAGES ||
        !vv_proto_unpack(field.bytes, in, VV_LENGTH(in)))
      continue;
    vv_string name = vv_decoder_string(decoder, in[VV_PACKAGE_INFO_NAME].bytes);
    uint32_t *row = vv_map_at(&decoder->importer->package_rows, name);
    if (*row != VV_NONE) continue;
    *row = (uint32_t)decoder->importer->trace->packages.count;
    vv_vec_push(&decoder->importer->trace->packages,
                (vv_package){name, (int64_t)in[VV_PACKAGE_INFO_UID].value,
                             (int64_t)in[VV_PACKAGE_INFO_VERSION_CODE].value,
                             in[VV_PACKAGE_INFO_DEBUGGABLE].value,
                             in[VV_PACKAGE_INFO_PROFILEABLE_FROM_SHELL].value});
  }
}

static void read_renames(vv_decoder *decoder, vv_text table, vv_map *renames) {
  vv_proto_reader reader = vv_proto_read(table);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_proto_field entry[VV_MAP_ENTRY_VALUE + 1];
    if (field.number != VV_NAME_TABLE_ENTRIES ||
        !vv_proto_unpack(field.bytes, entry, VV_LENGTH(entry)))
      continue;
    vv_string from = vv_decoder_string(decoder, entry[VV_MAP_ENTRY_KEY].bytes);
    vv_string to = vv_decoder_string(decoder, entry[VV_MAP_ENTRY_VALUE].bytes);
    if (from && to) vv_map_put(renames, from, to);
  }
}

static void read_translations(vv_decoder *decoder, vv_text message) {
  vv_proto_field in[VV_TRANSLATION_PROCESS_TRACK_NAME + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  read_renames(decoder, in[VV_TRANSLATION_SLICE_NAME].bytes, &decoder->importer->slice_renames);
  read_renames(decoder, in[VV_TRANSLATION_PROCESS_TRACK_NAME].bytes,
               &decoder->importer->track_renames);
}

// The trace's own trigger is the first, unless another asked for this snapshot of a running
// session.
static void read_trigger(vv_packet *packet, vv_text message, bool took_snapshot) {
  vv_decoder *decoder = packet->decoder;
  vv_proto_field in[VV_TRIGGER_PACKET_STOP_DELAY_MS + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  vv_string name = vv_decoder_string(decoder, in[VV_TRIGGER_PACKET_NAME].bytes);
  vv_arg_add_named_string(decoder, "producer_name",
                          vv_decoder_string(decoder, in[VV_TRIGGER_PACKET_PRODUCER_NAME].bytes));
  const vv_proto_field *uid = &in[VV_TRIGGER_PACKET_TRUSTED_PRODUCER_UID];
  if (uid->number)
    vv_arg_add_named(decoder, "trusted_producer_uid", VV_ARG_INT, (int32_t)uid->value);
  VV_EMIT(decoder, vv_track_slice, vv_packet_event(packet, VV_KIND_TRIGGER, 0, 0), name, 0,
          vv_arg_finish(decoder));
  if (name && (took_snapshot || !packet->reader->has_trigger))
    vv_decoder_set_metadata(decoder, "trace_trigger", name, 0);
  packet->reader->has_trigger = true;
}

static void read_chrome_trigger(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  vv_proto_field in[VV_CHROME_TRIGGER_FLOW_ID + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  vv_text name = in[VV_CHROME_TRIGGER_NAME].bytes;
  VV_EMIT(decoder, vv_track_slice, vv_packet_event(packet, VV_KIND_TRIGGER, 0, 0),
          vv_decoder_string(decoder, name.data ? name : vv_text_of("chrome_trigger")), 0, 0);
  if (!in[VV_CHROME_TRIGGER_FLOW_ID].number) return;
  VV_EMIT(decoder, vv_slice_flow, vv_packet_event(packet, VV_KIND_SLICE_FLOW, 0, true),
          in[VV_CHROME_TRIGGER_FLOW_ID].value);
}

bool vv_read_service_packet(vv_packet *packet, const vv_proto_field *field) {
  vv_decoder *decoder = packet->decoder;
  switch (field->number) {
      // clang-format off
    case VV_PACKET_TRACE_STATS:            read_trace_stats(packet, field->bytes); return true;
    case VV_PACKET_SERVICE_EVENT:          read_service_event(packet, field->bytes); return true;
    case VV_PACKET_SYSTEM_INFO:            read_system_info(decoder, field->bytes); return true;
    case VV_PACKET_TRACE_ATTRIBUTES:       read_attributes(decoder, field->bytes); return true;
    case VV_PACKET_TRACE_UUID:             read_uuid(decoder, field->bytes); return true;
    case VV_PACKET_PACKAGES_LIST:          read_packages(decoder, field->bytes); return true;
    case VV_PACKET_TRANSLATION_TABLE:      read_translations(decoder, field->bytes); return true;
    case VV_PACKET_TRIGGER:                read_trigger(packet, field->bytes, false); return true;
    case VV_PACKET_CLONE_SNAPSHOT_TRIGGER: read_trigger(packet, field->bytes, true); return true;
    case VV_PACKET_CHROME_TRIGGER:         read_chrome_trigger(packet, field->bytes); return true;
    case VV_PACKET_TRACE_CONFIG:           read_config(decoder, field->bytes); return true;
    // clang-format on
    default:
      return field->number == VV_PACKET_SYNCHRONIZATION_MARKER;
  }
}
