// The kernel's events that are samples of a counter.
#include "import/kernel_events.h"
#include "import/proto/scan.h"
#include "wire/fields/ftrace.h"

static void decode_resident_size(vv_decoder *decoder, vv_event origin, uint32_t kind,
                                 const vv_proto_field *in) {
  bool is_throttled = kind == VV_FTRACE_RSS_STAT_THROTTLED;
  const vv_proto_field *current = &in[is_throttled ? VV_THROTTLED_RSS_CURR : VV_RSS_CURR];
  const vv_proto_field *space = &in[is_throttled ? VV_THROTTLED_RSS_MM_ID : VV_RSS_MM_ID];
  vv_resident_size change = {
      .member = in[is_throttled ? VV_THROTTLED_RSS_MEMBER : VV_RSS_MEMBER].value,
      .bytes = (int64_t)in[is_throttled ? VV_THROTTLED_RSS_SIZE : VV_RSS_SIZE].value,
      .address_space = (uint32_t)space->value};
  if (is_throttled || (current->number && space->number)) {
    change.is_writers = current->value ? VV_YES : VV_NO;
  }
  vv_emit_resident_size(decoder, origin, &change);
}

// Android kernels sum up each process's page faults and the like.
static bool decode_memory_latency(vv_decoder *decoder, vv_event origin, const vv_proto_field *in) {
  static const char *const TYPES[] = {"min_flt", "maj_flt", "read_io",   "compaction",
                                      "reclaim", "swp_flt", "kern_alloc"};
  static const char *const FIGURES[] = {[VV_MM_EVENT_AVG_LAT] = "avg_lat",
                                        [VV_MM_EVENT_COUNT] = "count",
                                        [VV_MM_EVENT_MAX_LAT] = "max_lat"};
  uint64_t type = in[VV_MM_EVENT_TYPE].value;
  if (type >= VV_LENGTH(TYPES)) return false;
  for (size_t field = 1; field < VV_LENGTH(FIGURES); field++) {
    vv_emit_kernel_sample(decoder, origin, VV_FAMILY_mm_event,
                          vv_decoder_format(decoder, "mem.mm.%s.%s", TYPES[type], FIGURES[field]),
                          (double)in[field].value);
  }
  return true;
}

bool vv_decode_kernel_counter(vv_decoder *decoder, vv_event origin, uint32_t kind,
                              const vv_proto_field *in) {
  switch (kind) {
    case VV_FTRACE_RSS_STAT:
    case VV_FTRACE_RSS_STAT_THROTTLED:
      decode_resident_size(decoder, origin, kind, in);
      return true;
    case VV_FTRACE_MM_EVENT_RECORD:
      return decode_memory_latency(decoder, origin, in);
    case VV_FTRACE_OOM_SCORE_ADJ_UPDATE:
      origin.subject = (uint32_t)in[VV_OOM_UPDATE_PID].value;
      vv_emit_kernel_sample(decoder, origin, VV_FAMILY_thread_oom_score,
                            vv_decoder_literal(decoder, "oom_score_adj"),
                            (int16_t)in[VV_OOM_UPDATE_SCORE].value);
      return true;
    case VV_FTRACE_CPU_FREQUENCY_LIMITS:
      return vv_emit_frequency_limits(decoder, origin, in[VV_LIMITS_CPU_ID].value,
                                      in[VV_LIMITS_MIN_FREQ].value, in[VV_LIMITS_MAX_FREQ].value);
    case VV_FTRACE_GPU_FREQUENCY:
      origin.subject = (uint32_t)in[VV_GPU_FREQUENCY_ID].value;
      vv_emit_kernel_sample(decoder, origin, VV_FAMILY_gpu_frequency,
                            vv_decoder_literal(decoder, "gpufreq"),
                            (double)in[VV_GPU_FREQUENCY_STATE].value);
      return true;
    case VV_FTRACE_CLOCK_ENABLE:
    case VV_FTRACE_CLOCK_DISABLE:
    case VV_FTRACE_CLOCK_SET_RATE:
      vv_emit_device_sample(
          decoder, origin,
          kind == VV_FTRACE_CLOCK_SET_RATE ? VV_FAMILY_clock_frequency : VV_FAMILY_clock_state,
          in[VV_CLOCK_EVENT_NAME].bytes, (double)in[VV_CLOCK_EVENT_STATE].value);
      return true;
    case VV_FTRACE_THERMAL_TEMPERATURE:
      vv_emit_device_sample(decoder, origin, VV_FAMILY_thermal_temperature,
                            in[VV_THERMAL_ZONE].bytes, (int32_t)in[VV_THERMAL_TEMP].value);
      return true;
    case VV_FTRACE_CDEV_UPDATE:
      vv_emit_device_sample(decoder, origin, VV_FAMILY_cooling_device_counter,
                            in[VV_CDEV_TYPE].bytes, (double)in[VV_CDEV_TARGET].value);
      return true;
    default:
      return false;
  }
}
