#include "service/instances.h"

#include <stdlib.h>

static bool is_set_by_service(uint32_t field) {
  return field == VV_SOURCE_CONFIG_TARGET_BUFFER || field == VV_SOURCE_CONFIG_TRACE_DURATION_MS ||
         field == VV_SOURCE_CONFIG_TRACING_SESSION_ID || field == VV_SOURCE_CONFIG_STOP_TIMEOUT_MS;
}

static void write_source_config(vv_instance *instance) {
  const vv_recording *recording = instance->recording;
  vv_proto_writer *out = &instance->config;
  vv_proto_reader reader = vv_proto_read(instance->wanted->config);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (!is_set_by_service(field.number)) vv_put_field(out, &field);
  }
  vv_put_varint(out, VV_SOURCE_CONFIG_TARGET_BUFFER, instance->buffer_id);
  vv_put_varint(out, VV_SOURCE_CONFIG_TRACE_DURATION_MS, recording->config.duration_ms);
  vv_put_varint(out, VV_SOURCE_CONFIG_TRACING_SESSION_ID, recording->id);
  vv_put_varint(out, VV_SOURCE_CONFIG_STOP_TIMEOUT_MS, recording->config.stop_timeout_ms);
}

static void free_instance(vv_instance *instance) {
  vv_proto_free(&instance->config);
  free(instance);
}

static void set_up(vv_recording *recording, vv_data_source *source,
                   const vv_source_config *wanted) {
  vv_instance *instance = malloc(sizeof *instance);
  if (!instance) return;
  *instance = (vv_instance){
      .id = ++recording->service->last_id,
      .source = source,
      .recording = recording,
      .wanted = wanted,
      .buffer = &recording->store->buffers[1 + wanted->buffer],
      .buffer_id = (uint16_t)(recording->first_buffer_id + wanted->buffer),
      .next = recording->instances,
  };
  write_source_config(instance);
  if (instance->config.failed) {
    free_instance(instance);
    return;
  }
  instance->epoch = atomic_load(&instance->buffer->source.epoch);
  atomic_store(&instance->buffer->has_producer, true);
  recording->instances = instance;
  VV_CALL_PRODUCER(instance, set_up);
  if (recording->state == VV_RECORDING_RUNNING) vv_instance_start(instance);
}

bool vv_producer_is_admitted(const vv_producer *producer, const vv_source_config *wanted) {
  return vv_source_admits(wanted, producer->name) ||
         (producer->alias && vv_source_admits(wanted, producer->alias));
}

void vv_instances_match(vv_recording *recording, vv_data_source *source) {
  if (recording->state > VV_RECORDING_RUNNING) return;
  for (size_t i = 0; i < recording->config.source_count; i++) {
    const vv_source_config *wanted = &recording->config.sources[i];
    if (!vv_text_is(wanted->name, source->name)) continue;
    if (vv_producer_is_admitted(source->producer, wanted)) set_up(recording, source, wanted);
  }
}

void vv_instance_start(vv_instance *instance) {
  instance->state = VV_INSTANCE_STARTED;
  VV_CALL_PRODUCER(instance, start);
}

void vv_instance_stop(vv_instance *instance) {
  if (instance->state >= VV_INSTANCE_STOPPING) return;
  bool answers = instance->source->acknowledges_stop && instance->state == VV_INSTANCE_STARTED;
  instance->state = answers ? VV_INSTANCE_STOPPING : VV_INSTANCE_STOPPED;
  VV_CALL_PRODUCER(instance, stop);
}

void vv_instance_stopped(vv_instance *instance) {
  if (instance->state == VV_INSTANCE_STOPPING) instance->state = VV_INSTANCE_STOPPED;
}

void vv_instances_remove(vv_recording *recording, const vv_data_source *source) {
  for (vv_instance **link = &recording->instances, *instance; (instance = *link);) {
    if (source && instance->source != source) {
      link = &instance->next;
      continue;
    }
    vv_instance_stop(instance);
    VV_CALL_PRODUCER(instance, forget);
    *link = instance->next;
    free_instance(instance);
  }
}

void vv_service_connect(vv_service *service, vv_producer *producer) {
  producer->service = service;
  producer->sources = NULL;
  producer->next = service->producers;
  service->producers = producer;
}

void vv_service_disconnect(vv_producer *producer) {
  while (producer->sources) vv_producer_remove_source(producer->sources);
  vv_producer **link = &producer->service->producers;
  while (*link != producer) link = &(*link)->next;
  *link = producer->next;
}

void vv_producer_add_source(vv_producer *producer, vv_data_source *source) {
  source->producer = producer;
  source->next = producer->sources;
  producer->sources = source;
  for (vv_recording *each = producer->service->recordings; each; each = each->next) {
    vv_instances_match(each, source);
  }
}

void vv_producer_remove_source(vv_data_source *source) {
  for (vv_recording *each = source->producer->service->recordings; each; each = each->next) {
    vv_instances_remove(each, source);
  }
  vv_data_source **link = &source->producer->sources;
  while (*link != source) link = &(*link)->next;
  *link = source->next;
}

// Steps through a producer's instances in all recordings, starting from NULL.
static vv_instance *next_instance(const vv_producer *producer, const vv_instance *after) {
  vv_recording *recording = after ? after->recording : producer->service->recordings;
  for (; recording; recording = recording->next, after = NULL) {
    for (vv_instance *each = after ? after->next : recording->instances; each; each = each->next) {
      if (each->source->producer == producer) return each;
    }
  }
  return NULL;
}

void vv_producer_flushed(vv_producer *producer, uint64_t flush_id) {
  for (vv_instance *each = NULL; (each = next_instance(producer, each));) {
    if (each->awaited_flush <= flush_id) each->awaited_flush = 0;
  }
}

vv_instance *vv_producer_instance(const vv_producer *producer, uint64_t instance_id) {
  vv_instance *each = next_instance(producer, NULL);
  while (each && each->id != instance_id) each = next_instance(producer, each);
  return each;
}

vv_instance *vv_producer_instance_for_buffer(const vv_producer *producer, uint32_t buffer_id) {
  vv_instance *each = next_instance(producer, NULL);
  while (each && each->buffer_id != buffer_id) each = next_instance(producer, each);
  return each;
}
