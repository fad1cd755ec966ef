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
