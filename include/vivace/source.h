// Custom data sources: packets of the app's own schema, recorded when a config names the source.
#ifndef VIVACE_SOURCE_H
#define VIVACE_SOURCE_H

#include "vivace/api.h"
#include "vivace/proto.h"

// Set the name and any callbacks, and leave the rest zero. The callbacks run once for each session,
// on any thread and one at a time. They may write packets, but not start or stop a session.
typedef struct vv_source {
  const char *name;
  // `config` is the encoded DataSourceConfig.
  void (*on_start)(struct vv_source *source, const void *config, size_t config_size);
  void (*on_flush)(struct vv_source *source);
  void (*on_stop)(struct vv_source *source);
  void *context;
  uint32_t sessions;  // not zero while something records the source
  struct vv_source *next;
} vv_source;

// The source must stay where it is until it is unregistered, which stops it.
VV_API void vv_source_register(vv_source *source);
VV_API void vv_source_unregister(vv_source *source);

VV_INLINE_ bool vv_source_enabled(const vv_source *source) {
  return __atomic_load_n(&source->sessions, __ATOMIC_RELAXED) != 0;
}

// Records one TracePacket, of which `packet` holds the fields; the SDK adds the timestamp. From a
// callback it goes to that callback's session alone. A failed writer counts as a lost packet.
VV_API void vv_source_write(vv_source *source, const vv_proto_writer *packet);

// Puts a FileDescriptorSet (protoc --descriptor_set_out) into every trace, so that SQL can decode
// custom packets and typed fields. The bytes are copied. False if there is no memory for them.
VV_API bool vv_add_descriptors(const void *descriptor_set, size_t size);

#endif
