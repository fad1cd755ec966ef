// logcat's messages, which are timed by the wall clock.
#include <inttypes.h>

#include "import/proto/reader.h"

enum { INFO_PRIORITY = 4 };

// An entry of the binary event log has arguments in place of a message.
static vv_string join_arguments(vv_decoder *decoder, vv_text entry) {
  vv_buffer *text = &decoder->text;
  text->count = 0;
  vv_proto_reader reader = vv_proto_read(entry);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_proto_field in[VV_LOG_ARG_STRING + 1];
    if (field.number != VV_LOG_ENTRY_ARGS || !vv_proto_unpack(field.bytes, in, VV_LENGTH(in)))
      continue;
    vv_vec_push(text, ' ');  // before the first too, as in Perfetto
    vv_buffer_append(text, in[VV_LOG_ARG_NAME].bytes);
    vv_vec_push(text, '=');
    if (in[VV_LOG_ARG_STRING].bytes.data)
      vv_buffer_printf(text, "\"%.*s\"", VV_TEXT_ARGS(in[VV_LOG_ARG_STRING].bytes));
    if (in[VV_LOG_ARG_INT].number)
      vv_buffer_printf(text, "%" PRId64, (int64_t)in[VV_LOG_ARG_INT].value);
    if (in[VV_LOG_ARG_FLOAT].number)
      vv_buffer_printf(text, "%f", vv_proto_float(in[VV_LOG_ARG_FLOAT].value));
  }
  return vv_decoder_string(decoder, vv_buffer_text(text));
}

void vv_read_android_log(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  size_t mark = decoder->events.count;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_proto_field in[VV_LOG_ENTRY_ARGS + 1];
    if (field.number != VV_LOG_PACKET_ENTRIES || !vv_proto_unpack(field.bytes, in, VV_LENGTH(in)))
      continue;
    uint64_t priority = in[VV_LOG_ENTRY_PRIORITY].value;
    vv_event event = {(int64_t)in[VV_LOG_ENTRY_TIMESTAMP].value,
                      (uint32_t)in[VV_LOG_ENTRY_TID].value, 0, VV_KIND_LOG,
                      priority ? (uint8_t)priority : INFO_PRIORITY};
    vv_emit_origin(decoder, vv_event_as(event, VV_KIND_PACKET_ORIGIN, 0), field.bytes.data,
                   VV_PACKET_ANDROID_LOG);
    vv_text written = in[VV_LOG_ENTRY_MESSAGE].bytes;
    if (written.data) {
      vv_queue_string(decoder, &decoder->event_strings, written,
                      decoder->events.count + offsetof(vv_log_event, message));
    }
    VV_EMIT(decoder, vv_log_event, event, (uint32_t)in[VV_LOG_ENTRY_PID].value,
            vv_decoder_string(decoder, in[VV_LOG_ENTRY_TAG].bytes),
            written.data ? 0 : join_arguments(decoder, field.bytes));
  }
  vv_decoder_intern_queued(decoder);
  packet->unconverted_clock = VV_NONE;
  vv_convert_events(packet, mark, vv_clock_index(&packet->reader->clocks, VV_CLOCK_REALTIME, 0));
}
