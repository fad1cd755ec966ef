#include "sdk/outlet.h"

#include <stdlib.h>

#include "sdk/clock.h"
#include "sdk/thread.h"
#include "wire/fields/config.h"
#include "wire/fields/packet.h"

enum { LONGEST_STALL_MS = 1000 };

vv_outlet *_Atomic vv_outlets[VV_MAX_OUTLETS];
VV_THREAD_LOCAL uint32_t vv_calling_outlet;

static vv_outlet *all_outlets;

// A packet for each descriptor set, each as field 1.
static vv_proto_writer descriptor_packets;

vv_outlet *vv_outlet_join(uint32_t slot) {
  vv_outlet *outlet = atomic_load(&vv_outlets[slot]);
  if (!outlet) return NULL;
  atomic_fetch_add(&outlet->users, 1);
  if (atomic_load(&vv_outlets[slot]) == outlet) return outlet;
  vv_outlet_leave(outlet);
  return NULL;
}

void vv_outlet_leave(vv_outlet *outlet) { atomic_fetch_sub(&outlet->users, 1); }

static void hold_chunks(const vv_outlet *outlet, int change) {
  if (outlet->chunks) outlet->chunks->hold(outlet->chunks, change);
  if (outlet->lasting) outlet->lasting->hold(outlet->lasting, change);
}

// Lets go of what closed outlets hold once their users have left, and returns one of them.
static vv_outlet *collect_outlets(void) {
  vv_outlet *unused = NULL;
  for (vv_outlet *outlet = all_outlets; outlet; outlet = outlet->next) {
    if (outlet->is_open || atomic_load(&outlet->users)) continue;
    hold_chunks(outlet, -1);
    outlet->chunks = outlet->lasting = NULL;
    vv_proto_free(&outlet->event_config);
    unused = outlet;
  }
  return unused;
}

static vv_outlet *new_outlet(void) {
  uint32_t slot = 0;
  while (slot < VV_MAX_OUTLETS && atomic_load(&vv_outlets[slot])) slot++;
  if (slot == VV_MAX_OUTLETS) return NULL;
  vv_outlet *outlet = collect_outlets();
  if (!outlet) {
    if (!(outlet = calloc(1, sizeof *outlet))) return NULL;
    outlet->next = all_outlets;
    all_outlets = outlet;
  }
  outlet->slot = slot;
  return outlet;
}

static bool configure_outlet(vv_outlet *outlet, vv_text config) {
  vv_proto_field fields[VV_SOURCE_CONFIG_TRACK_EVENT + 1];
  vv_proto_field events[VV_EVENT_CONFIG_FILTER_DYNAMIC_EVENT_NAMES + 1];
  if (!vv_proto_unpack(config, fields, VV_LENGTH(fields))) return false;
  vv_text event_config = fields[VV_SOURCE_CONFIG_TRACK_EVENT].bytes;
  if (!vv_proto_unpack(event_config, events, VV_LENGTH(events))) return false;
  bool stalls = fields[VV_SOURCE_CONFIG_BUFFER_EXHAUSTED_POLICY].value > VV_EXHAUSTED_DROP;
  outlet->stall_ms = stalls ? LONGEST_STALL_MS : 0;
  outlet->drops_arguments = events[VV_EVENT_CONFIG_FILTER_DEBUG_ANNOTATIONS].value;
  outlet->drops_dynamic_names = events[VV_EVENT_CONFIG_FILTER_DYNAMIC_EVENT_NAMES].value;
  vv_put_raw(&outlet->event_config, event_config.data, event_config.size);
  return !outlet->event_config.failed;
}

static void write_descriptors(const vv_outlet *outlet, vv_text packets) {
  vv_chunk_writer writer;
  vv_chunk_source *place = outlet->lasting ? outlet->lasting : outlet->chunks;
  if (!packets.size || !place || !vv_chunk_writer_open(&writer, place)) return;
  vv_proto_reader reader = vv_proto_read(packets);
  for (vv_proto_field packet; vv_proto_next(&reader, &packet);) {
    if (!vv_chunk_write(&writer, packet.bytes, (vv_text){0}))
      vv_chunk_count_loss(outlet->chunks, 1);
  }
  vv_chunk_writer_close(&writer);
}

// Outlets of one session have the same `lasting`, and need its descriptors once.
static bool shares_descriptors(const vv_outlet *outlet, uint32_t slots) {
  for (uint32_t slot = 0; outlet->lasting && slot < slots; slot++) {
    const vv_outlet *other = atomic_load(&vv_outlets[slot]);
    if (other && other->lasting == outlet->lasting) return true;
  }
  return false;
}

bool vv_outlets_add_descriptors(vv_text descriptor_set) {
  vv_proto_writer *packets = &descriptor_packets;
  size_t start = packets->size, packet = vv_put_begin(packets, VV_TRACE_PACKET);
  size_t descriptor = vv_put_begin(packets, VV_PACKET_EXTENSION_DESCRIPTOR);
  vv_put_text(packets, VV_EXTENSION_DESCRIPTOR_SET, descriptor_set);
  vv_put_end(packets, descriptor);
  vv_put_end(packets, packet);
  if (packets->failed) {
    packets->size = start;
    return packets->failed = false;
  }
  for (uint32_t slot = 0; slot < VV_MAX_OUTLETS; slot++) {
    const vv_outlet *outlet = atomic_load(&vv_outlets[slot]);
    if (!outlet || shares_descriptors(outlet, slot)) continue;
    write_descriptors(outlet, vv_text_skip(vv_proto_written(packets), start));
  }
  return true;
}

static void call_back(const vv_outlet *outlet, void (*callback)(vv_source *source)) {
  vv_calling_outlet = 1u << outlet->slot;
  if (callback) callback(outlet->source);
  vv_calling_outlet = 0;
}

vv_outlet *vv_outlet_open(vv_source *source, vv_text config, vv_chunk_source *chunks,
                          vv_chunk_source *lasting) {
  vv_outlet *outlet = new_outlet();
  if (!outlet || !configure_outlet(outlet, config)) return NULL;
  vv_process_identify();
  vv_clock_choose();
  outlet->source = source;
  outlet->chunks = chunks;
  outlet->lasting = lasting;
  outlet->takes_events = !source;
  outlet->is_open = true;
  hold_chunks(outlet, 1);
  if (!shares_descriptors(outlet, VV_MAX_OUTLETS)) {
    write_descriptors(outlet, vv_proto_written(&descriptor_packets));
  }
  atomic_store(&vv_outlets[outlet->slot], outlet);
  if (!source) {
    vv_categories_update();
    return outlet;
  }
  __atomic_fetch_or(&source->sessions, 1u << outlet->slot, __ATOMIC_SEQ_CST);
  vv_calling_outlet = 1u << outlet->slot;
  if (source->on_start) source->on_start(source, config.data, config.size);
  vv_calling_outlet = 0;
  return outlet;
}

bool vv_outlet_take_over(vv_outlet *outlet, vv_text config) {
  vv_outlet wanted = {0};
  bool fits = configure_outlet(&wanted, config) && !wanted.drops_arguments &&
              !wanted.drops_dynamic_names &&
              vv_categories_within(vv_proto_written(&outlet->event_config),
                                   vv_proto_written(&wanted.event_config));
  vv_proto_free(fits ? &outlet->event_config : &wanted.event_config);
  if (fits) outlet->event_config = wanted.event_config;
  vv_categories_update();
  return fits;
}

void vv_outlet_flush(vv_outlet *outlet) {
  if (outlet->source) call_back(outlet, outlet->source->on_flush);
  // A ring may have overwritten them.
  if (!outlet->lasting) write_descriptors(outlet, vv_proto_written(&descriptor_packets));
  vv_thread_finish_chunk(outlet->slot);
}

static void withdraw(vv_outlet *outlet) {
  if (outlet->source) {
    __atomic_fetch_and(&outlet->source->sessions, ~(1u << outlet->slot), __ATOMIC_SEQ_CST);
  }
  atomic_store(&vv_outlets[outlet->slot], NULL);
  outlet->is_open = outlet->takes_events = false;
  if (outlet->chunks) atomic_fetch_add(&outlet->chunks->epoch, 1);
}

void vv_outlet_close(vv_outlet *outlet) {
  if (!outlet) return;
  outlet->takes_events = false;
  if (outlet->source) call_back(outlet, outlet->source->on_stop);
  if (!outlet->source) vv_categories_update();
  withdraw(outlet);
  vv_threads_leave_outlet(outlet->slot);
  collect_outlets();
}

void vv_outlets_restart(void) {
  for (vv_outlet *outlet = all_outlets; outlet; outlet = outlet->next) {
    if (outlet->is_open && outlet->chunks) atomic_fetch_add(&outlet->chunks->epoch, 1);
  }
}

void vv_outlets_forget_parent(void) {
  for (vv_outlet *outlet = all_outlets; outlet; outlet = outlet->next) {
    if (outlet->is_open) withdraw(outlet);
    atomic_store(&outlet->users, 0);
  }
  collect_outlets();
}
