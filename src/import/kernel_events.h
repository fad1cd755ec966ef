// Emits the records that protobuf and text share. `origin` gives the time, the thread and the CPU.
#pragma once

#include "import/decoder.h"

VV_INLINE void vv_emit_task_change(vv_decoder *decoder, vv_event origin, vv_task_action action,
                                   uint64_t target, vv_text comm) {
  VV_EMIT(decoder, vv_task_change, vv_event_as(origin, VV_KIND_TASK_CHANGE, action),
          (uint32_t)target, vv_decoder_intern(decoder, comm));
}

VV_INLINE void vv_emit_kernel_event(vv_decoder *decoder, vv_event origin, vv_kernel_action action,
                                    uint64_t value, uint64_t extra, vv_string name) {
  VV_EMIT(decoder, vv_kernel_event, vv_event_as(origin, VV_KIND_KERNEL, action), value,
          (uint32_t)extra, name);
}

// For ftrace_event, with the decoder's arguments; see raw_events.h.
void vv_emit_unabridged(vv_decoder *decoder, vv_event origin, vv_string name);

void vv_emit_kernel_sample(vv_decoder *decoder, vv_event origin, vv_counter_family family,
                           vv_string name, double value);
// Of a clock, a thermal zone or a cooling device, after which the counter is named.
void vv_emit_device_sample(vv_decoder *decoder, vv_event origin, vv_counter_family family,
                           vv_text device, double value);
// False if there can be no such CPU.
bool vv_emit_frequency_limits(vv_decoder *decoder, vv_event origin, uint64_t cpu, uint64_t lowest,
                              uint64_t highest);

// rss_stat. A thread can also change the memory of another process, as kswapd does.
typedef struct {
  uint64_t member;  // file, anonymous, swapped or shared
  int64_t bytes;
  uint32_t address_space;
  vv_tristate is_writers;  // old kernels do not say, and name no address space
} vv_resident_size;

void vv_emit_resident_size(vv_decoder *decoder, vv_event origin, const vv_resident_size *change);
