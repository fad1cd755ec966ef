// SurfaceFlinger's verdict on each frame, with its codes spelt as existing SQL expects.
#include "wire/fields/frame_timeline.h"

#include <inttypes.h>

#include "import/arg_builder.h"
#include "import/proto/reader.h"

enum {
  JANK_NONE = 1 << 0,
  JANK_OF_DISPLAY = 0x3e,  // SurfaceFlinger's scheduling and deadlines, prediction, the display HAL
  JANK_APP_DEADLINE = 1 << 6,
  JANK_BUFFER_STUFFING = 1 << 7,
  JANK_UNKNOWN = 1 << 8,
  JANK_SF_STUFFING = 1 << 9,
  JANK_DROPPED = 1 << 10,
  JANK_NON_ANIMATING = 1 << 11,
  JANK_APP_JITTER = 1 << 12,
  JANK_DISPLAY_OFF = 1 << 13,
  JANK_POWER_MODE_CHANGE = 1 << 15,
};

enum { PRESENT_DROPPED = 4 };

typedef vv_proto_field frame_fields[VV_SURFACE_FRAME_NEXT_PRESENT_TYPE + 1];

// Where the two kinds of frame keep the same facts.
typedef struct {
  uint8_t pid, present_type, on_time_finish, gpu_composition, jank_type, prediction_type, severity,
      present_delay, score, next_jank_type, next_present_type;
} layout;

#define LAYOUT(kind)                   \
  {VV_##kind##_FRAME_PID,              \
   VV_##kind##_FRAME_PRESENT_TYPE,     \
   VV_##kind##_FRAME_ON_TIME_FINISH,   \
   VV_##kind##_FRAME_GPU_COMPOSITION,  \
   VV_##kind##_FRAME_JANK_TYPE,        \
   VV_##kind##_FRAME_PREDICTION_TYPE,  \
   VV_##kind##_FRAME_JANK_SEVERITY,    \
   VV_##kind##_FRAME_PRESENT_DELAY_MS, \
   VV_##kind##_FRAME_JANK_SCORE,       \
   VV_##kind##_FRAME_NEXT_JANK_TYPE,   \
   VV_##kind##_FRAME_NEXT_PRESENT_TYPE}

static const layout DISPLAY = LAYOUT(DISPLAY), SURFACE = LAYOUT(SURFACE);

static vv_string describe_jank(vv_decoder *decoder, uint64_t jank) {
  static const struct {
    uint8_t bit;
    const char *name;
  } REASONS[] = {
      {1, "SurfaceFlinger Scheduling"},
      {2, "Prediction Error"},
      {3, "Display HAL"},
      {4, "SurfaceFlinger CPU Deadline Missed"},
      {5, "SurfaceFlinger GPU Deadline Missed"},
      {6, "App Deadline Missed"},
      {12, "App Resynced Jitter"},
      {7, "Buffer Stuffing"},
      {8, "Unknown Jank"},
      {9, "SurfaceFlinger Stuffing"},
      {10, "Dropped Frame"},
      {11, "Non Animating"},
      {13, "Display not ON"},
      {14, "ModeChange in progress"},
      {15, "PowerModeChange in progress"},
  };
  if (jank <= JANK_NONE) return vv_decoder_literal(decoder, jank ? "None" : "Unspecified");
  decoder->text.count = 0;
  for (size_t i = 0; i < VV_LENGTH(REASONS); i++) {
    if (!(jank >> REASONS[i].bit & 1)) continue;
    vv_buffer_printf(&decoder->text, "%s%s", decoder->text.count ? ", " : "", REASONS[i].name);
  }
  return vv_decoder_string(decoder, vv_buffer_text(&decoder->text));
}

// Whose fault it was, as seen from this frame.
static const char *jank_tag(uint64_t jank, uint64_t present_type, bool is_surface) {
  if (!jank) return "Unspecified";
  if (is_surface && jank & (JANK_APP_DEADLINE | JANK_APP_JITTER | JANK_UNKNOWN)) return "Self Jank";
  if (jank & JANK_OF_DISPLAY) return is_surface ? "Other Jank" : "Self Jank";
  if (is_surface && jank == JANK_BUFFER_STUFFING) return "Buffer Stuffing";
  if (jank == JANK_SF_STUFFING) return "SurfaceFlinger Stuffing";
  if (is_surface ? present_type == PRESENT_DROPPED : jank == JANK_DROPPED) return "Dropped Frame";
  bool is_unseen =
      jank == JANK_NON_ANIMATING || jank == JANK_DISPLAY_OFF || jank == JANK_POWER_MODE_CHANGE;
  return is_unseen ? "Non-perceivable Jank" : "No Jank";
}

#define NAME_OF(names, code) ((names)[(code) < VV_LENGTH(names) ? (code) : 0])

static void add_text(vv_decoder *decoder, const char *key, const char *text) {
  vv_arg_add_named_string(decoder, key, vv_decoder_literal(decoder, text));
}

static void add_verdict(vv_decoder *decoder, const frame_fields in, bool is_surface) {
  static const char *const PRESENTS[] = {"Unspecified Present", "On-time Present",
                                         "Late Present",        "Early Present",
                                         "Dropped Frame",       "Unknown Present"};
  static const char *const PREDICTIONS[] = {"Unspecified Prediction", "Valid Prediction",
                                            "Expired Prediction", "Unknown Prediction"};
  static const char *const SEVERITIES[] = {"Unknown", "None", "Partial", "Full"};
  const layout *at = is_surface ? &SURFACE : &DISPLAY;
  uint64_t jank = in[at->jank_type].value, present_type = in[at->present_type].value;
  uint64_t severity = in[at->severity].number ? in[at->severity].value : jank == JANK_NONE;
  vv_arg_add_named(decoder, "Present Delay (ms)", VV_ARG_REAL,
                   vv_real_bits(vv_proto_float(in[at->present_delay].value)));
  add_text(decoder, "Present type", NAME_OF(PRESENTS, present_type));
  vv_arg_add_named(decoder, "On time finish", VV_ARG_INT, in[at->on_time_finish].value != 0);
  vv_arg_add_named(decoder, "GPU composition", VV_ARG_INT, in[at->gpu_composition].value != 0);
  vv_arg_add_named_string(decoder, "Jank type", describe_jank(decoder, jank));
  add_text(decoder, "Jank severity type", NAME_OF(SEVERITIES, severity));
  vv_arg_add_named(decoder, "Jank Severity Score", VV_ARG_REAL,
                   vv_real_bits(vv_proto_float(in[at->score].value)));
  add_text(decoder, "Prediction type", NAME_OF(PREDICTIONS, in[at->prediction_type].value));
  add_text(decoder, "Jank tag", jank_tag(jank, present_type, is_surface));
  add_text(decoder, "Jank tag (experimental)",
           jank_tag(in[at->next_jank_type].value, in[at->next_present_type].value, is_surface));
  if (!is_surface) return;
  const vv_proto_field *is_buffer = &in[VV_SURFACE_FRAME_IS_BUFFER];
  add_text(decoder, "Is Buffer?",
           !is_buffer->number ? "Unspecified"
           : is_buffer->value ? "Yes"
                              : "No");
}

static bool read_start(vv_decoder *decoder, const frame_fields in, vv_frame_event *frame) {
  unsigned kind = frame->event.detail;
  bool is_surface = kind == VV_FRAME_EXPECTED_SURFACE || kind == VV_FRAME_ACTUAL_SURFACE;
  const vv_proto_field *pid = &in[(is_surface ? &SURFACE : &DISPLAY)->pid];
  const vv_proto_field *display_token =
      &in[is_surface ? VV_SURFACE_FRAME_DISPLAY_TOKEN : VV_FRAME_TOKEN];
  if (!pid->number || !in[VV_FRAME_TOKEN].number || !display_token->number) return false;
  frame->event.subject = (uint32_t)pid->value;
  frame->token = in[VV_FRAME_TOKEN].value;
  frame->display_token = display_token->value;
  frame->name = vv_decoder_format(decoder, "%" PRId64, (int64_t)frame->token);

  if (is_surface)
    vv_arg_add_named(decoder, "Surface frame token", VV_ARG_INT, (int64_t)frame->token);
  vv_arg_add_named(decoder, "Display frame token", VV_ARG_INT, (int64_t)frame->display_token);
  if (is_surface)
    vv_arg_add_named_string(decoder, "Layer name",
                            vv_decoder_string(decoder, in[VV_SURFACE_FRAME_LAYER_NAME].bytes));
  if (kind == VV_FRAME_ACTUAL_DISPLAY || kind == VV_FRAME_ACTUAL_SURFACE)
    add_verdict(decoder, in, is_surface);
  frame->args = vv_arg_finish(decoder);
  return true;
}

void vv_read_frame_timeline(vv_packet *packet, vv_text message) {
  vv_decoder *decoder = packet->decoder;
  vv_proto_reader reader = vv_proto_read(message);
  vv_proto_field field;
  frame_fields in;
  // SurfaceFlinger gives a fence that never signalled the largest time there is.
  if (packet->ts >= 0 && packet->ts <= VV_MAX_TIME && vv_proto_next(&reader, &field) &&
      field.number <= VV_FRAME_END && vv_proto_unpack(field.bytes, in, VV_LENGTH(in)) &&
      in[VV_FRAME_COOKIE].number) {
    vv_frame_event frame = {.event = vv_packet_event(packet, VV_KIND_FRAME, 0, field.number),
                            .cookie = in[VV_FRAME_COOKIE].value};
    if (field.number == VV_FRAME_END || read_start(decoder, in, &frame)) {
      *(vv_frame_event *)vv_decoder_append(decoder, sizeof frame) = frame;
      return;
    }
  }
  vv_decoder_count(decoder, VV_STAT_frame_timeline_event_parser_errors);
}
