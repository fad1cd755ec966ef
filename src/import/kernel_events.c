#include "import/kernel_events.h"

static bool intern_raw_args(void *context, __attribute__((unused)) vv_error *error) {
  vv_decoder *decoder = context;
  vv_unabridged_event *event =
      (vv_unabridged_event *)(decoder->events.items + decoder->events.count) - 1;
  event->args = vv_args_intern(&decoder->importer->raw->args, decoder->args.list.items,
                               decoder->args.list.count);
  return true;
}

void vv_emit_unabridged(vv_decoder *decoder, vv_event origin, vv_string name) {
  origin.kind = VV_KIND_UNABRIDGED;
  VV_EMIT(decoder, vv_unabridged_event, origin, name, 0);
  if (decoder->args.list.count && decoder->importer->raw->wants_args) {
    vv_importer_locked(decoder->importer, intern_raw_args, decoder);
  }
  decoder->args.list.count = 0;
}

void vv_emit_kernel_sample(vv_decoder *decoder, vv_event origin, vv_counter_family family,
                           vv_string name, double value) {
  VV_EMIT(decoder, vv_sample, vv_event_as(origin, VV_KIND_KERNEL_SAMPLE, family), value, name, 0);
}

void vv_emit_device_sample(vv_decoder *decoder, vv_event origin, vv_counter_family family,
                           vv_text device, double value) {
  const char *quantity = family == VV_FAMILY_clock_state              ? "State"
                         : family == VV_FAMILY_thermal_temperature    ? "Temperature"
                         : family == VV_FAMILY_cooling_device_counter ? "Cooling Device"
                                                                      : "Frequency";
  vv_string name = vv_decoder_format(decoder, "%.*s %s", (int)device.size,
                                     device.size ? device.data : "", quantity);
  vv_emit_kernel_sample(decoder, origin, family, name, value);
}

bool vv_emit_frequency_limits(vv_decoder *decoder, vv_event origin, uint64_t cpu, uint64_t lowest,
                              uint64_t highest) {
  if (cpu >= VV_MAX_CPUS) return false;
  VV_EMIT(decoder, vv_event, origin.ts, origin.subject, origin.cpu, VV_KIND_UNREAD_KERNEL, 0);
  origin.subject = (uint32_t)cpu;
  vv_emit_kernel_sample(decoder, origin, VV_FAMILY_cpu_max_frequency_limit,
                        vv_decoder_format(decoder, "Cpu %u Max Freq Limit", origin.subject),
                        (double)highest);
  vv_emit_kernel_sample(decoder, origin, VV_FAMILY_cpu_min_frequency_limit,
                        vv_decoder_format(decoder, "Cpu %u Min Freq Limit", origin.subject),
                        (double)lowest);
  return true;
}

void vv_emit_resident_size(vv_decoder *decoder, vv_event origin, const vv_resident_size *change) {
  static const char *const NAMES[] = {"mem.rss.file",  "mem.rss.anon",      "mem.swap",
                                      "mem.rss.shmem", "mem.unreclaimable", "mem.unknown"};
  if (change->bytes < 0) return vv_decoder_count(decoder, VV_STAT_rss_stat_negative_size);
  vv_counter_family family = change->is_writers == VV_UNKNOWN ? VV_FAMILY_thread_memory
                             : change->is_writers == VV_YES   ? VV_FAMILY_own_memory
                                                              : VV_FAMILY_others_memory;
  vv_string name = vv_decoder_literal(decoder, NAMES[VV_MIN(change->member, VV_LENGTH(NAMES) - 1)]);
  VV_EMIT(decoder, vv_sample, vv_event_as(origin, VV_KIND_KERNEL_SAMPLE, family),
          (double)change->bytes, name, change->address_space);
}
