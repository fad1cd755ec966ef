// The public functions of custom data sources.
#include <errno.h>

#include "sdk/entry.h"
#include "sdk/thread.h"
#include "wire/packet_check.h"

vv_source *vv_sources;

static vv_source **link_to(const vv_source *source) {
  vv_source **link = &vv_sources;
  while (*link && *link != source) link = &(*link)->next;
  return link;
}

void vv_source_register(vv_source *source) {
  VV_FORWARD(source_register, source);
  if (source->on_flush || source->on_stop) atomic_store(&vv_calls_back, true);
  vv_sdk_catch_up();
  vv_sdk_lock();
  if (source->name && !*link_to(source)) {
    source->next = NULL;
    *link_to(source) = source;
    for (const vv_backend *backend = vv_backends; backend; backend = backend->next) {
      if (backend->add_source) backend->add_source(source);
    }
  }
  vv_sdk_unlock();
}

void vv_source_unregister(vv_source *source) {
  VV_FORWARD(source_unregister, source);
  vv_sdk_catch_up();
  vv_sdk_lock();
  if (*link_to(source)) {
    *link_to(source) = source->next;
    for (const vv_backend *backend = vv_backends; backend; backend = backend->next) {
      if (backend->remove_source) backend->remove_source(source);
    }
  }
  vv_sdk_unlock();
}

static void write_custom_packet(vv_thread *thread, const vv_source *source, uint32_t outlets,
                                const vv_proto_writer *packet) {
  uint8_t head[16];
  uint8_t *end = vv_encode_varint_field(head, VV_PACKET_TIMESTAMP, vv_thread_now(thread));
  vv_text time = vv_text_between((char *)head, (char *)end), body = vv_proto_written(packet);
  bool valid = !packet->failed && vv_packet_summarize(body).valid;
  for (; outlets; outlets &= outlets - 1) {
    vv_stream *stream = vv_thread_stream(thread, (uint32_t)__builtin_ctz(outlets));
    if (!stream || stream->outlet->source != source) continue;
    if (valid && vv_chunk_write(&stream->chunks, time, body)) continue;
    stream->chunks.lost = true;
    vv_chunk_count_loss(stream->outlet->chunks, 1);
  }
}

void vv_source_write(vv_source *source, const vv_proto_writer *packet) {
  VV_FORWARD(source_write, source, packet);
  if (!vv_source_enabled(source)) return;
  int saved_errno = errno;
  vv_sdk_catch_up();
  uint32_t outlets = __atomic_load_n(&source->sessions, __ATOMIC_ACQUIRE);
  if (outlets & vv_calling_outlet) outlets = vv_calling_outlet;
  vv_thread *thread = vv_thread_enter();
  if (thread) {
    write_custom_packet(thread, source, outlets, packet);
    vv_thread_set_busy(thread, false);
  }
  errno = saved_errno;
}

bool vv_add_descriptors(const void *descriptor_set, size_t size) {
  VV_FORWARD(add_descriptors, descriptor_set, size);
  vv_sdk_catch_up();
  vv_sdk_lock();
  bool added = vv_outlets_add_descriptors((vv_text){descriptor_set, size});
  vv_sdk_unlock();
  return added;
}
