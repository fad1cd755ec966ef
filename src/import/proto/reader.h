// The state of one protobuf trace, and what reads each kind of packet against it, in file order.
#pragma once

#include "import/proto/clocks.h"
#include "import/proto/scan.h"
#include "import/proto/schema.h"
#include "import/proto/sequence.h"
#include "wire/proto_writer.h"

// Events whose clock could not be converted when they were met.
typedef struct {
  uint32_t clock;
  bool is_raw;  // its unit was not known either
  size_t end;   // in deferred_events
} vv_deferral;

typedef struct {
  uint64_t overrun, commit_overrun, dropped, read;
} vv_cpu_stats;

typedef struct {
  vv_cpu_stats at_start;
  int64_t latest_ts;  // by its own clock
  bool has_bundle;
} vv_ftrace_cpu;

typedef struct {
  size_t end;  // in `bytes`
  bool is_packet;
} vv_waiting_fields;

typedef struct {
  vv_schema schema;
  vv_proto_writer bytes;  // those that wait, and then those of the current event
  VV_VEC(vv_waiting_fields) waiting;
  vv_string event_type;
  bool has_undescribed;
} vv_custom_fields;

typedef struct {
  vv_string name;
  vv_arg_set args;
} vv_power_rail;

typedef struct {
  vv_clocks clocks;
  vv_custom_fields custom;
  vv_map sequence_indexes;
  VV_VEC(vv_sequence *) sequences;
  vv_buffer deferred_events;
  VV_VEC(vv_deferral) deferrals;
  int64_t latest_ts;  // what a packet without a time gets
  size_t packet_count;
  VV_VEC(vv_ftrace_cpu) cpus;
  vv_keyset rail_keys;  // (session, index)
  VV_VEC(vv_power_rail) rails;
  int64_t tracing_started_ts;  // or 0
  bool keeps_old_kernel_events, has_trigger;

  // Working space for one track event
  VV_VEC(uint64_t) flows[2];  // those that go on, and those that end
  vv_counter_list counters[2];
  VV_VEC(double) counter_values[2];
} vv_proto_reader_state;

// One packet, in its turn.
typedef struct {
  vv_proto_reader_state *reader;
  vv_decoder *decoder;
  vv_sequence *sequence;
  const vv_scanned_packet *scanned;
  int64_t ts;
  uint32_t unconverted_clock;  // the clock that `ts` is still in, or VV_NONE
} vv_packet;

VV_INLINE vv_event vv_packet_event(const vv_packet *packet, vv_event_kind kind, uint32_t subject,
                                   unsigned detail) {
  return (vv_event){packet->ts, subject, 0, (uint8_t)kind, (uint8_t)detail};
}

VV_INLINE uint32_t vv_packet_descriptor(const vv_packet *packet, uint64_t uuid) {
  return vv_descriptor_index(&packet->decoder->importer->descriptors, uuid);
}

void vv_end_gap(vv_decoder *decoder, vv_sequence *sequence, int64_t ts);

VV_INLINE void vv_note_time(vv_packet *packet, int64_t ts) {
  if (ts > VV_MAX_TIME) return;
  if (VV_UNLIKELY(packet->sequence->is_in_gap)) vv_end_gap(packet->decoder, packet->sequence, ts);
  packet->sequence->last_ts = ts;
  packet->reader->latest_ts = VV_MAX(packet->reader->latest_ts, ts);
}

// reader.c
// Converts the times of the events emitted since `mark`, now or at the end of the file.
void vv_convert_events(vv_packet *packet, size_t mark, uint32_t clock);

// track_event.c
void vv_read_track_event(vv_packet *packet);
void vv_read_defaults(vv_packet *packet, vv_text message);

// track_descriptor.c
void vv_read_track_descriptor(vv_packet *packet, vv_text message);
// The old form, which stands in a packet by itself.
void vv_read_lone_descriptor(vv_packet *packet, vv_text message, bool is_thread);

// annotations.c: each adds to the decoder's arguments.
void vv_read_annotation(vv_packet *packet, vv_text message);
void vv_read_typed_field(vv_packet *packet, const vv_proto_field *field);

// custom.c
void vv_read_extension_descriptor(vv_packet *packet, vv_text message);
void vv_collect_custom_field(vv_packet *packet, const vv_proto_field *field);
// Adds the event's collected fields to the decoder's arguments and returns VV_NONE; or, if they
// have to wait, returns their index in the importer's late_args.
uint32_t vv_take_custom_fields(vv_packet *packet);
void vv_read_custom_packet(vv_packet *packet, const vv_proto_field *field);
void vv_decode_waiting_fields(vv_proto_reader_state *reader, vv_decoder *decoder);
void vv_custom_fields_free(vv_custom_fields *custom);

// kernel_packets.c
void vv_read_bundle(vv_packet *packet);
void vv_read_ftrace_stats(vv_packet *packet, vv_text message);

// raw_bundle.c
void vv_read_raw_bundle(vv_packet *packet, uint16_t cpu);

// system_stats.c
void vv_emit_sample(vv_packet *packet, vv_counter_family family, uint64_t subject, vv_string name,
                    double value);
void vv_read_system_stats(vv_packet *packet, vv_text message);
void vv_read_cpu_info(vv_packet *packet, vv_text message);

// power.c
void vv_read_battery(vv_packet *packet, vv_text message);
void vv_read_power_rails(vv_packet *packet, vv_text message);

// android_settings.c
void vv_read_feature_flags(vv_packet *packet, vv_text message);
void vv_read_game_interventions(vv_packet *packet, vv_text message);

// processes.c
void vv_read_process_tree(vv_packet *packet, vv_text message);
void vv_read_process_stats(vv_packet *packet, vv_text message);

// android_log.c
void vv_read_android_log(vv_packet *packet, vv_text message);

// frame_timeline.c
void vv_read_frame_timeline(vv_packet *packet, vv_text message);

// service_packets.c: false if the field is of no kind that is read.
bool vv_read_service_packet(vv_packet *packet, const vv_proto_field *field);
void vv_count_sequence_losses(vv_proto_reader_state *reader, vv_stats *stats);
