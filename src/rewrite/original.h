// A trace on its way to becoming a smaller one: its packets, its tables, and the link between them.
#pragma once

#include "import/origins.h"
#include "rewrite/packets.h"

typedef struct {
  int fd;
  vv_packet_visitor *write;
  void (*on_warning)(const char *message, void *context);  // of damage to the input; may be NULL
  void *context;
} vv_rewrite_io;

// A set of packets, kernel events and log entries, as a bit for each byte of the packets.
typedef uint64_t *vv_marks;

// All zeros is an empty one.
typedef struct {
  vv_text packets;  // whole, and none of them compressed
  vv_text mapping;
  vv_buffer copy;  // when the file is anything but that
  vv_trace *trace;
  vv_origins origins;
  vv_source *input, *unpacking[2];
  vv_buffer unpacked;
  uint64_t unpacked_size;  // of all compressed packets so far
  bool is_damaged;
} vv_original;

bool vv_original_load(vv_original *original, const vv_rewrite_io *io, vv_error *error);
void vv_original_free(vv_original *original);

// Sets `is_chosen`, which is by upid and starts as all false, for some processes of the trace.
typedef struct {
  bool (*choose)(void *context, const vv_original *original, bool *is_chosen, vv_error *error);
  void *context;
} vv_process_choice;

// Release it with free().
vv_marks vv_marks_new(const vv_original *original);

// `origin` is an index, or VV_NONE for nothing.
VV_INLINE void vv_mark_origin(const vv_original *original, vv_marks marks, uint32_t origin,
                              bool is_marked) {
  if (origin == VV_NONE) return;
  uint64_t offset = original->origins.list.items[origin].offset;
  marks[offset / 64] = (marks[offset / 64] & ~(1ull << offset % 64)) | (uint64_t)is_marked
                                                                           << offset % 64;
}

// `message` lies inside the packets, or is absent.
VV_INLINE bool vv_is_marked(const vv_original *original, const uint64_t *marks, vv_text message) {
  if (!message.data) return false;
  size_t offset = (size_t)(message.data - original->packets.data);
  return marks[offset / 64] >> offset % 64 & 1;
}

// Whether anything in a stretch of the packets is marked. It must not be empty.
bool vv_has_marks(const vv_original *original, const uint64_t *marks, vv_text stretch);

// A binder call's slice ends only if the other side's events are there. Calls `keep` with each
// slice at the far end of a call for whose near end `is_kept` holds.
void vv_find_binder_peers(const vv_trace *trace, bool (*is_kept)(void *context, uint32_t slice),
                          void (*keep)(void *context, uint32_t slice), void *context);
