// Between the files of the service core.
#pragma once

#include "service/service.h"

#define VV_CALL_PRODUCER(instance, call, ...)                              \
  do {                                                                     \
    const vv_producer_calls *calls_ = (instance)->source->producer->calls; \
    if (calls_->call) calls_->call(instance, ##__VA_ARGS__);               \
  } while (0)

// Sets up the source for each entry of the recording's config that wants it.
void vv_instances_match(vv_recording *recording, vv_data_source *source);
void vv_instance_start(vv_instance *instance);
void vv_instance_stop(vv_instance *instance);

// Frees the recording's instances of the source, or all of them for NULL.
void vv_instances_remove(vv_recording *recording, const vv_data_source *source);

void vv_recording_accept_trigger(vv_recording *recording, const vv_trigger_rule *rule,
                                 const vv_producer *producer);
