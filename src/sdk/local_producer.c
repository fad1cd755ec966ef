#include <stdlib.h>
#include <unistd.h>

#include "sdk/in_process.h"

vv_service vv_local_service;

static void start_instance(vv_instance *instance) {
  vv_chunk_source *journal = &instance->recording->store->buffers[0].source;
  instance->context = vv_outlet_open(instance->source->context, vv_proto_written(&instance->config),
                                     &instance->buffer->source, journal);
  if (!instance->context) vv_chunk_count_loss(&instance->buffer->source, 1);
}

static void flush_instance(vv_instance *instance, uint64_t flush_id) {
  if (instance->context) vv_outlet_flush(instance->context);
  vv_producer_flushed(instance->source->producer, flush_id);
}

static void stop_instance(vv_instance *instance) {
  vv_outlet_close(instance->context);
  instance->context = NULL;
}

vv_producer *vv_local_producer(void) {
  static const vv_producer_calls CALLS = {
      .start = start_instance, .flush = flush_instance, .stop = stop_instance};
  static vv_producer producer = {.name = vv_process.producer_name, .calls = &CALLS};
  static vv_data_source events = {.name = VV_TRACK_EVENT_SOURCE};
  vv_process_identify();
  producer.alias = vv_process_name();
  producer.uid = getuid();
  if (!producer.service) {
    vv_service_connect(&vv_local_service, &producer);
    vv_producer_add_source(&producer, &events);
  }
  return &producer;
}

void vv_local_add_source(vv_source *source) {
  vv_data_source *added = malloc(sizeof *added);
  if (!added) return;
  *added = (vv_data_source){.name = source->name, .context = source};
  vv_producer_add_source(vv_local_producer(), added);
}

void vv_local_remove_source(vv_source *source) {
  vv_data_source *added = vv_local_producer()->sources;
  while (added && added->context != source) added = added->next;
  if (added) vv_producer_remove_source(added);
  free(added);
}

void vv_local_forget_outlets(void) {
  for (vv_recording *recording = vv_local_service.recordings; recording;
       recording = recording->next) {
    for (vv_instance *each = recording->instances; each; each = each->next) each->context = NULL;
  }
}
