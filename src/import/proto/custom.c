// An app's own fields of events and packets. Their descriptors may come later in the file, so the
// bytes of those not yet described wait for its end.
#include "import/arg_builder.h"
#include "import/proto/reader.h"
#include "import/source/source.h"

static const char EVENT_TYPE[] = ".perfetto.protos.TrackEvent",
                  PACKET_TYPE[] = ".perfetto.protos.TracePacket";

enum { MAX_DESCRIPTORS_SIZE = 64 << 20 };

void vv_read_extension_descriptor(vv_packet *packet, vv_text message) {
  vv_custom_fields *custom = &packet->reader->custom;
  vv_proto_scratch *scratch = packet->decoder->scratch;
  vv_text set = vv_proto_find(message, VV_EXTENSION_DESCRIPTOR_SET).bytes;
  vv_text gzipped = vv_proto_find(message, VV_EXTENSION_DESCRIPTOR_SET_GZIP).bytes;
  if (gzipped.data) {
    scratch->unpacking[0] = vv_source_of_memory(gzipped);
    scratch->unpacking[1] = vv_source_gunzip(scratch->unpacking[0]);
    set = vv_source_peek(scratch->unpacking[1], MAX_DESCRIPTORS_SIZE);
  }
  if (!vv_schema_add(&custom->schema, packet->decoder, set))
    vv_decoder_reject(packet->decoder, VV_STAT_packets_malformed, message.data);
  vv_stop_unpacking(scratch->unpacking);
}

void vv_collect_custom_field(vv_packet *packet, const vv_proto_field *field) {
  vv_custom_fields *custom = &packet->reader->custom;
  if (!custom->event_type) custom->event_type = vv_decoder_literal(packet->decoder, EVENT_TYPE);
  custom->has_undescribed |= !vv_schema_find(&custom->schema, custom->event_type, field->number);
  vv_put_field(&custom->bytes, field);
  if (custom->bytes.failed) vv_out_of_memory();
}

static vv_text collected(const vv_custom_fields *custom) {
  size_t start = custom->waiting.count ? vv_vec_last(&custom->waiting)->end : 0;
  return vv_text_skip(vv_proto_written(&custom->bytes), start);
}

// Returns the index that the arguments will have in the importer's late_args.
static uint32_t keep_collected(vv_packet *packet, bool is_packet) {
  vv_custom_fields *custom = &packet->reader->custom;
  vv_vec_push(&custom->waiting, (vv_waiting_fields){custom->bytes.size, is_packet});
  return (uint32_t)(packet->decoder->importer->late_args.count + custom->waiting.count - 1);
}

uint32_t vv_take_custom_fields(vv_packet *packet) {
  vv_custom_fields *custom = &packet->reader->custom;
  vv_text fields = collected(custom);
  if (!fields.size) return VV_NONE;
  if (custom->has_undescribed) {
    custom->has_undescribed = false;
    return keep_collected(packet, false);
  }
  vv_schema_decode(&custom->schema, packet->decoder, custom->event_type, fields);
  custom->bytes.size -= fields.size;
  return VV_NONE;
}

void vv_read_custom_packet(vv_packet *packet, const vv_proto_field *field) {
  vv_custom_fields *custom = &packet->reader->custom;
  vv_put_field(&custom->bytes, field);
  if (custom->bytes.failed) vv_out_of_memory();
  uint32_t pid = (uint32_t)vv_proto_find(packet->scanned->bytes, VV_PACKET_TRUSTED_PID).value;
  VV_EMIT(packet->decoder, vv_custom_packet_event,
          vv_packet_event(packet, VV_KIND_CUSTOM_PACKET, keep_collected(packet, true), 0),
          field->number, pid);
}

void vv_decode_waiting_fields(vv_proto_reader_state *reader, vv_decoder *decoder) {
  vv_custom_fields *custom = &reader->custom;
  vv_string event_type = vv_decoder_literal(decoder, EVENT_TYPE),
            packet_type = vv_decoder_literal(decoder, PACKET_TYPE);
  size_t start = 0;
  VV_EACH (waiting, &custom->waiting) {
    vv_text fields = {(const char *)custom->bytes.data + start, waiting->end - start};
    start = waiting->end;
    vv_string type = waiting->is_packet ? packet_type : event_type;
    vv_proto_reader first = vv_proto_read(fields);
    vv_proto_field field = {0};
    vv_proto_next(&first, &field);
    const vv_schema_field *described = vv_schema_find(&custom->schema, type, field.number);
    if (!described) vv_decoder_count(decoder, VV_STAT_custom_fields_undescribed);
    vv_schema_decode(&custom->schema, decoder, type, fields);
    vv_vec_push(&decoder->importer->late_args,
                (vv_late_args){described ? vv_decoder_string(decoder, described->name) : 0,
                               vv_arg_finish(decoder)});
  }
}

void vv_custom_fields_free(vv_custom_fields *custom) {
  vv_schema_free(&custom->schema);
  vv_proto_free(&custom->bytes);
  vv_vec_free(&custom->waiting);
}
