// Descriptors: what a track is, and the names of threads and processes.
#include <inttypes.h>

#include "import/arg_builder.h"
#include "import/proto/chrome_names.h"
#include "import/proto/reader.h"
#include "wire/fields/track_event.h"

typedef vv_proto_field track_fields[VV_TRACK_SIBLING_MERGE_KEY_INT + 1];
typedef vv_proto_field owner_fields[VV_THREAD_DESCRIPTOR_REFERENCE_INSTRUCTION_COUNT + 1];

static void emit_naming(vv_packet *packet, const vv_descriptor *owner, uint32_t index,
                        vv_string name, int rank) {
  vv_naming what = owner->kind == VV_THREAD_TRACK ? VV_NAME_THREAD : VV_NAME_PROCESS;
  VV_EMIT(packet->decoder, vv_chrome_event,
          .event = vv_packet_event(packet, VV_KIND_CHROME, index, what), .pid = owner->pid,
          .tid = what == VV_NAME_THREAD ? owner->tid : owner->pid, .name = name, .name_rank = rank);
}

// The first record is there even without a name, to bring the thread or process into being.
static void emit_names(vv_packet *packet, const vv_descriptor *owner, uint32_t index,
                       const owner_fields in, uint64_t chrome_type) {
  vv_decoder *decoder = packet->decoder;
  bool is_thread = owner->kind == VV_THREAD_TRACK;
  vv_text name = in[is_thread ? VV_THREAD_DESCRIPTOR_NAME : VV_PROCESS_DESCRIPTOR_NAME].bytes;
  emit_naming(packet, owner, index, name.size ? vv_decoder_string(decoder, name) : 0,
              is_thread ? VV_THREAD_OWN : VV_PROCESS_OWN);

  if (!chrome_type)
    chrome_type =
        in[is_thread ? VV_THREAD_DESCRIPTOR_CHROME_TYPE : VV_PROCESS_DESCRIPTOR_CHROME_TYPE].value;
  const char *type_name = (is_thread ? vv_chrome_thread_name : vv_chrome_process_name)(chrome_type);
  if (!type_name) return;
  int rank = is_thread                            ? VV_THREAD_TYPE
             : vv_chrome_is_renderer(chrome_type) ? VV_PROCESS_RENDERER
                                                  : VV_PROCESS_TYPE;
  emit_naming(packet, owner, index, vv_decoder_literal(decoder, type_name), rank);
}

static void adopt_thread(vv_sequence *sequence, const vv_descriptor *thread,
                         const owner_fields in) {
  if (!sequence->is_valid) return;
  sequence->has_thread = sequence->has_references = true;
  sequence->pid = thread->pid;
  sequence->tid = thread->tid;
  sequence->reference_ns = in[VV_THREAD_DESCRIPTOR_REFERENCE_TIMESTAMP_US].value * 1000;
  sequence->reference_thread_ns = in[VV_THREAD_DESCRIPTOR_REFERENCE_THREAD_TIME_US].value * 1000;
  sequence->reference_instructions = in[VV_THREAD_DESCRIPTOR_REFERENCE_INSTRUCTION_COUNT].value;
}

static bool read_owner(vv_packet *packet, vv_text message, bool is_thread, owner_fields in,
                       vv_descriptor *owner) {
  bool is_whole = vv_proto_unpack(message, in, sizeof(owner_fields) / sizeof *in) &&
                  in[VV_THREAD_DESCRIPTOR_PID].number;
  if (!is_whole || (is_thread && !in[VV_THREAD_DESCRIPTOR_TID].number)) {
    vv_decoder_reject(packet->decoder,
                      is_thread ? VV_STAT_track_descriptor_thread_missing_pid_tid
                                : VV_STAT_track_descriptor_process_missing_pid,
                      message.data);
    return false;
  }
  owner->kind = is_thread ? VV_THREAD_TRACK : VV_PROCESS_TRACK;
  owner->pid = (uint32_t)in[VV_THREAD_DESCRIPTOR_PID].value;
  if (is_thread) {
    owner->tid = (int64_t)in[VV_THREAD_DESCRIPTOR_TID].value;
  } else {
    owner->start_ts = (int64_t)in[VV_PROCESS_DESCRIPTOR_START_TIMESTAMP_NS].value;
  }
  return true;
}

void vv_read_lone_descriptor(vv_packet *packet, vv_text message, bool is_thread) {
  owner_fields in;
  vv_descriptor owner = {0};
  if (!read_owner(packet, message, is_thread, in, &owner)) return;
  if (is_thread) adopt_thread(packet->sequence, &owner, in);
  emit_names(packet, &owner, VV_NONE, in, 0);
}

static void read_counter(vv_decoder *decoder, vv_text message, vv_descriptor *track) {
  static const char *const UNITS[] = {[VV_COUNTER_UNIT_TIME_NS] = "ns",
                                      [VV_COUNTER_UNIT_COUNT] = "count",
                                      [VV_COUNTER_UNIT_SIZE_BYTES] = "bytes"};
  vv_proto_field in[VV_COUNTER_DESCRIPTOR_UNIT_NAME + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  uint64_t type = in[VV_COUNTER_DESCRIPTOR_TYPE].value, unit = in[VV_COUNTER_DESCRIPTOR_UNIT].value;
  vv_string thread_time = vv_decoder_literal(decoder, "thread_time");
  vv_string instruction_count = vv_decoder_literal(decoder, "thread_instruction_count");
  if (type == VV_COUNTER_TYPE_THREAD_TIME || type == VV_COUNTER_TYPE_INSTRUCTION_COUNT) {
    if (!track->name)
      track->name = type == VV_COUNTER_TYPE_THREAD_TIME ? thread_time : instruction_count;
    unit = type == VV_COUNTER_TYPE_THREAD_TIME ? VV_COUNTER_UNIT_TIME_NS : VV_COUNTER_UNIT_COUNT;
  }
  if (track->name == thread_time) track->counter_type = VV_COUNTER_TYPE_THREAD_TIME;
  if (track->name == instruction_count) track->counter_type = VV_COUNTER_TYPE_INSTRUCTION_COUNT;
  track->is_counter = true;
  track->is_incremental = in[VV_COUNTER_DESCRIPTOR_IS_INCREMENTAL].value;
  track->unit_multiplier = VV_MAX((int64_t)in[VV_COUNTER_DESCRIPTOR_UNIT_MULTIPLIER].value, 1);
  track->unit = unit && unit < VV_LENGTH(UNITS)
                    ? vv_decoder_literal(decoder, UNITS[unit])
                    : vv_decoder_string(decoder, in[VV_COUNTER_DESCRIPTOR_UNIT_NAME].bytes);
}

static void read_merging(vv_decoder *decoder, const track_fields in, vv_descriptor *track) {
  uint64_t behavior = in[VV_TRACK_SIBLING_MERGE_BEHAVIOR].value;
  track->apart_from_atrace = in[VV_TRACK_DISALLOW_MERGING].value;
  track->apart_from_siblings = behavior == VV_SIBLING_MERGE_NEVER;
  if (behavior != VV_SIBLING_MERGE_BY_KEY) return;
  // The first byte keeps a key from matching the name of a sibling.
  decoder->text.count = 0;
  vv_buffer_printf(&decoder->text, "\1%" PRIu64 ":", in[VV_TRACK_SIBLING_MERGE_KEY_INT].value);
  vv_buffer_append(&decoder->text, in[VV_TRACK_SIBLING_MERGE_KEY].bytes);
  track->merge_key = vv_decoder_string(decoder, vv_buffer_text(&decoder->text));
}

static vv_arg_set source_args(vv_decoder *decoder, const track_fields in) {
  vv_arg_add_named_string(decoder, "source", vv_decoder_literal(decoder, "descriptor"));
  vv_arg_add_named(decoder, "trace_id", VV_ARG_INT, (int64_t)in[VV_TRACK_UUID].value);
  vv_arg_add_named_string(decoder, "description",
                          vv_decoder_string(decoder, in[VV_TRACK_DESCRIPTION].bytes));
  return vv_arg_finish(decoder);
}

static bool is_same_track(const vv_descriptor *a, const vv_descriptor *b) {
  return a->kind == b->kind && a->pid == b->pid && a->tid == b->tid && a->parent == b->parent &&
         a->is_counter == b->is_counter && a->is_incremental == b->is_incremental &&
         a->unit_multiplier == b->unit_multiplier &&
         a->apart_from_siblings == b->apart_from_siblings && a->merge_key == b->merge_key;
}

// Returns the index, or VV_NONE if the uuid already stands for something else.
static uint32_t store(vv_packet *packet, const vv_descriptor *track, const track_fields in) {
  uint32_t index = vv_packet_descriptor(packet, track->uuid);
  vv_descriptor *known = &packet->decoder->importer->descriptors.list.items[index];
  if (!known->described) {
    *known = *track;
    known->source_args = source_args(packet->decoder, in);
    known->trusted_pid =
        (uint32_t)vv_proto_find(packet->scanned->bytes, VV_PACKET_TRUSTED_PID).value;
    return index;
  }
  if (!is_same_track(known, track)) {
    vv_decoder_reject(packet->decoder, VV_STAT_track_descriptor_conflicting_reservation,
                      packet->scanned->bytes.data);
    return VV_NONE;
  }
  // Siblings merge by name, so only a track that stands apart can change its own.
  if (track->name && (!known->name || known->apart_from_siblings)) known->name = track->name;
  known->is_main_thread |= track->is_main_thread;
  return index;
}

static void read_owner_track(vv_packet *packet, vv_text message, const track_fields in,
                             vv_descriptor *track) {
  bool is_thread = in[VV_TRACK_THREAD].number;
  owner_fields owner;
  if (!read_owner(packet, in[is_thread ? VV_TRACK_THREAD : VV_TRACK_PROCESS].bytes, is_thread,
                  owner, track))
    return;
  vv_text chrome = in[is_thread ? VV_TRACK_CHROME_THREAD : VV_TRACK_CHROME_PROCESS].bytes;
  if (is_thread) {
    // Sandboxed processes all count their threads from 1.
    if (vv_proto_find(chrome, VV_CHROME_DESCRIPTOR_IS_SANDBOXED_TID).value)
      track->tid |= (int64_t)((uint64_t)track->pid << 32);
    track->is_main_thread =
        vv_proto_find(vv_proto_find(message, VV_TRACK_VIVACE).bytes, VV_TRACK_VIVACE_IS_MAIN_THREAD)
            .value;
    adopt_thread(packet->sequence, track, owner);
  }
  emit_names(packet, track, store(packet, track, in), owner,
             vv_proto_find(chrome, VV_CHROME_DESCRIPTOR_TYPE).value);
}

void vv_read_track_descriptor(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  track_fields in;
  bool is_well_formed = vv_proto_unpack(message, in, VV_LENGTH(in));
  if (!is_well_formed || !in[VV_TRACK_UUID].number) {
    vv_decoder_reject(
        decoder, is_well_formed ? VV_STAT_track_descriptor_missing_uuid : VV_STAT_packets_malformed,
        message.data);
    return;
  }
  uint64_t parent = in[VV_TRACK_UUID].value ? in[VV_TRACK_PARENT_UUID].value : 0;
  uint32_t name_field = in[VV_TRACK_NAME].number          ? VV_TRACK_NAME
                        : in[VV_TRACK_STATIC_NAME].number ? VV_TRACK_STATIC_NAME
                                                          : VV_TRACK_ATRACE_NAME;
  vv_descriptor track = {.uuid = in[VV_TRACK_UUID].value,
                         .parent = parent ? vv_packet_descriptor(packet, parent) : VV_NONE,
                         .name = vv_decoder_string(decoder, in[name_field].bytes),
                         .described = true};
  read_merging(decoder, in, &track);
  if (in[VV_TRACK_THREAD].number || in[VV_TRACK_PROCESS].number) {
    read_owner_track(packet, message, in, &track);
    return;
  }
  if (in[VV_TRACK_COUNTER].number) read_counter(decoder, in[VV_TRACK_COUNTER].bytes, &track);
  store(packet, &track, in);
}
