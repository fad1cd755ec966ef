// Track events that carry one of Chrome's phase letters, or name their thread only by sequence.
#include "import/arg_builder.h"
#include "import/chrome_phase.h"
#include "import/proto/track_event.h"
#include "wire/fields/track_event.h"

typedef vv_proto_field legacy_fields[VV_LEGACY_TID_OVERRIDE + 1];

static char phase_of_type(unsigned type) {
  return type == VV_EVENT_TYPE_SLICE_BEGIN ? 'B'
         : type == VV_EVENT_TYPE_SLICE_END ? 'E'
         : type == VV_EVENT_TYPE_INSTANT   ? 'i'
                                           : '\0';
}

static bool find_thread(vv_packet *packet, const legacy_fields in, vv_chrome_event *event) {
  const vv_sequence *sequence = packet->sequence;
  if (event->event.subject != VV_NONE) return true;
  if (!sequence->has_thread && !in[VV_LEGACY_PID_OVERRIDE].number) {
    event->event.subject = vv_packet_descriptor(packet, 0);
    return true;
  }
  event->pid = sequence->pid;
  event->tid = sequence->tid;
  if (in[VV_LEGACY_PID_OVERRIDE].number) {
    event->pid = (int32_t)in[VV_LEGACY_PID_OVERRIDE].value;
    event->tid = -1;
  }
  if (in[VV_LEGACY_TID_OVERRIDE].number) event->tid = (int32_t)in[VV_LEGACY_TID_OVERRIDE].value;
  return event->pid && event->tid;
}

static bool find_id(vv_packet *packet, const legacy_fields in, char written_phase,
                    vv_full_chrome_event *event) {
  static const uint8_t ID_FIELDS[] = {VV_LEGACY_UNSCOPED_ID, VV_LEGACY_GLOBAL_ID,
                                      VV_LEGACY_LOCAL_ID};
  size_t which = 0;
  while (!in[ID_FIELDS[which]].number) {
    if (++which == VV_LENGTH(ID_FIELDS)) return false;
  }
  event->id = in[ID_FIELDS[which]].value;
  if (ID_FIELDS[which] == VV_LEGACY_LOCAL_ID) event->chrome.flags |= VV_CHROME_PROCESS_SCOPE;
  event->id_scope = vv_chrome_id_scope(written_phase, &event->chrome);
  if (in[VV_LEGACY_ID_SCOPE].bytes.data) {
    vv_decoder *decoder = packet->decoder;
    decoder->text.count = 0;
    vv_buffer_printf(&decoder->text, "%u:", event->chrome.category);
    vv_buffer_append(&decoder->text, in[VV_LEGACY_ID_SCOPE].bytes);
    event->id_scope = vv_decoder_string(decoder, vv_buffer_text(&decoder->text));
  }
  return true;
}

// A metadata event names a thread or process by its first argument.
static bool read_naming(vv_decoder *decoder, vv_chrome_event *event) {
  vv_text what = vv_decoder_text(decoder, event->name);
  bool names_thread = vv_text_is(what, "thread_name");
  const vv_arg *name = decoder->args.list.items;
  if ((!names_thread && !vv_text_is(what, "process_name")) || !decoder->args.list.count ||
      name->type != VV_ARG_STRING)
    return false;
  event->event.detail = names_thread ? VV_NAME_THREAD : VV_NAME_PROCESS;
  event->name = (vv_string)name->integer;
  event->name_rank = names_thread ? VV_THREAD_TYPE : VV_PROCESS_OWN;
  decoder->args.list.count = 0;
  return true;
}

static uint32_t flags_of(const legacy_fields in, char phase) {
  uint32_t flags = in[VV_LEGACY_BIND_TO_ENCLOSING].value ? VV_CHROME_BIND_ENCLOSING : 0;
  uint64_t direction = in[VV_LEGACY_BIND_ID].number ? in[VV_LEGACY_FLOW_DIRECTION].value : 0;
  if (direction & VV_LEGACY_FLOW_IN) flags |= VV_CHROME_FLOW_IN;
  if (direction & VV_LEGACY_FLOW_OUT) flags |= VV_CHROME_FLOW_OUT;
  uint64_t scope = phase == 'i' ? in[VV_LEGACY_INSTANT_SCOPE].value : 0;
  if (scope == VV_LEGACY_SCOPE_GLOBAL) flags |= VV_CHROME_GLOBAL_SCOPE;
  if (scope == VV_LEGACY_SCOPE_PROCESS) flags |= VV_CHROME_PROCESS_SCOPE;
  return flags;
}

// Returns what is wrong with the event, or VV_STAT_COUNT.
static vv_stat complete_event(vv_packet *packet, const legacy_fields in, char written_phase,
                              vv_full_chrome_event *event) {
  vv_chrome_event *chrome = &event->chrome;
  char phase = (char)chrome->event.detail;
  if (!find_thread(packet, in, chrome) || !written_phase) return VV_STAT_track_event_parser_errors;
  if (vv_chrome_phase_has_id(phase) && !find_id(packet, in, written_phase, event))
    return VV_STAT_track_event_parser_errors;
  if (phase == 'X') {
    int64_t dur_us = (int64_t)in[VV_LEGACY_DURATION_US].value;
    if (dur_us < 0) return VV_STAT_slice_negative_duration;
    if (dur_us > VV_MAX_TIME / 1000) return VV_STAT_timestamp_out_of_range;
    chrome->dur = dur_us * 1000;
  }
  bool is_read = phase == 'M' ? read_naming(packet->decoder, chrome) : phase && phase != 'C';
  return is_read ? VV_STAT_COUNT : VV_STAT_json_events_unsupported;
}

bool vv_emit_legacy_event(vv_packet *packet, vv_track_event event, vv_text legacy,
                          vv_thread_clocks *clocks) {
  vv_decoder *decoder = packet->decoder;
  legacy_fields in;
  bool is_well_formed = vv_proto_unpack(legacy, in, VV_LENGTH(in));
  char written_phase = in[VV_LEGACY_PHASE].number ? (char)in[VV_LEGACY_PHASE].value
                                                  : phase_of_type(packet->scanned->event_type);
  char phase = vv_chrome_phase(written_phase);
  if (!event.name && in[VV_LEGACY_NAME_IID].value) {
    event.name = vv_interned(packet->sequence, VV_TABLE_EVENT_NAMES, in[VV_LEGACY_NAME_IID].value);
  }
  vv_full_chrome_event full = {
      .chrome = {.event = vv_packet_event(packet, VV_KIND_FULL_CHROME, event.track, (uint8_t)phase),
                 .name = event.name,
                 .category = event.category,
                 .flags = flags_of(in, phase)},
      .bind_id = in[VV_LEGACY_BIND_ID].value,
      .thread_ts = VV_NO_TIME,
      .thread_dur = VV_NO_TIME};
  vv_stat fault =
      is_well_formed ? complete_event(packet, in, written_phase, &full) : VV_STAT_packets_malformed;
  if (fault != VV_STAT_COUNT) {
    vv_decoder_reject(decoder, fault, packet->scanned->bytes.data);
    decoder->args.list.count = 0;
    return false;
  }
  if (phase == 'X' && clocks->ts != VV_NO_TIME)
    clocks->dur = (int64_t)(in[VV_LEGACY_THREAD_DURATION_US].value * 1000);
  if (phase == 'X' && clocks->instruction_count != VV_NO_TIME)
    clocks->instruction_delta = (int64_t)in[VV_LEGACY_INSTRUCTION_DELTA].value;
  full.chrome.args = vv_arg_finish(decoder);
  *(vv_full_chrome_event *)vv_decoder_append(decoder, sizeof full) = full;
  return true;
}
