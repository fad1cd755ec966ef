// An app's slices, counters and flows: as an SDK's track events, and as Chrome's JSON.
#include <inttypes.h>

#include "base/keyset.h"
#include "simulation.h"
#include "wire/fields/track_event.h"

// ---- Track Event

enum {
  CHUNK_SIZE = 4 << 10,
  COUNTER_UUIDS = 1 << 28,
  PROCESS_UUIDS = 1 << 29,
  CATEGORY_IID = 1,
  MAX_ARGS = 64
};

// Each thread's packets reach the file a chunk at a time.
static vv_proto_writer *chunks;
static vv_map interned_names;

static void arg_name(int index, char name[24]) {
  snprintf(name, 24, index == 0 ? "frame_id" : index == 1 ? "codec" : "detail%d", index);
}

static size_t begin_packet(vv_proto_writer *out, const task *writer, unsigned flags) {
  size_t packet = vv_put_begin(out, VV_TRACE_PACKET);
  vv_put_varint(out, VV_PACKET_SEQUENCE_ID, (uint64_t)writer->index + 2);
  vv_put_varint(out, VV_PACKET_SEQUENCE_FLAGS, flags);
  return packet;
}

static void put_interned(vv_proto_writer *out, uint32_t table, int iid, const char *text) {
  size_t entry = vv_put_begin(out, table);
  vv_put_varint(out, VV_INTERNED_STRING_IID, (uint64_t)iid);
  vv_put_string(out, VV_INTERNED_STRING_TEXT, text);
  vv_put_end(out, entry);
}

static void put_opening_state(vv_proto_writer *out, const task *thread) {
  size_t defaults = vv_put_begin(out, VV_PACKET_DEFAULTS),
         of_events = vv_put_begin(out, VV_PACKET_DEFAULTS_TRACK_EVENT);
  vv_put_varint(out, VV_EVENT_DEFAULTS_TRACK_UUID, (uint64_t)thread->tid);
  vv_put_end(out, of_events);
  vv_put_end(out, defaults);
  size_t interned = vv_put_begin(out, VV_PACKET_INTERNED_DATA);
  put_interned(out, VV_INTERNED_CATEGORIES, CATEGORY_IID, "player");
  for (int index = 0; index < MAX_ARGS; index++) {
    char name[24];
    arg_name(index, name);
    put_interned(out, VV_INTERNED_ANNOTATION_NAMES, index + 1, name);
  }
  vv_put_end(out, interned);
}

// `kind` is the field of the thread, process or counter.
static void put_descriptor(vv_proto_writer *out, const task *thread, uint32_t kind) {
  size_t packet = begin_packet(
      out, thread, kind == VV_TRACK_THREAD ? VV_SEQUENCE_STATE_CLEARED : VV_SEQUENCE_NEEDS_STATE);
  if (kind == VV_TRACK_THREAD) put_opening_state(out, thread);
  size_t track = vv_put_begin(out, VV_PACKET_TRACK_DESCRIPTOR);
  int base = kind == VV_TRACK_THREAD ? 0 : kind == VV_TRACK_PROCESS ? PROCESS_UUIDS : COUNTER_UUIDS;
  vv_put_varint(out, VV_TRACK_UUID, (uint64_t)base + (uint64_t)thread->tid);
  if (kind == VV_TRACK_COUNTER) {
    vv_put_varint(out, VV_TRACK_PARENT_UUID, PROCESS_UUIDS + (uint64_t)thread->pid);
    vv_put_string(out, VV_TRACK_NAME, "QueueDepth");
  }
  size_t details = vv_put_begin(out, kind);
  if (kind != VV_TRACK_COUNTER) vv_put_varint(out, VV_THREAD_DESCRIPTOR_PID, (uint64_t)thread->pid);
  if (kind == VV_TRACK_PROCESS)
    vv_put_string(out, VV_PROCESS_DESCRIPTOR_NAME, thread->process_name);
  if (kind == VV_TRACK_THREAD) {
    vv_put_varint(out, VV_THREAD_DESCRIPTOR_TID, (uint64_t)thread->tid);
    vv_put_string(out, VV_THREAD_DESCRIPTOR_NAME, thread->name);
  }
  vv_put_end(out, details);
  vv_put_end(out, track);
  vv_put_end(out, packet);
}

static void write_chunks(const world *system) {
  for (int i = 0; i < system->task_count; i++) write_out(&chunks[i]);
}

static void write_descriptors(const world *system) {
  chunks = vv_alloc((size_t)system->task_count, sizeof *chunks);
  for (const task *each = system->tasks; each < system->tasks + system->task_count; each++) {
    put_descriptor(&chunks[each->index], each, VV_TRACK_THREAD);
    if (each->tid != each->pid) continue;
    put_descriptor(&chunks[each->index], each, VV_TRACK_PROCESS);
    put_descriptor(&chunks[each->index], each, VV_TRACK_COUNTER);
  }
  write_chunks(system);
}

static void put_begin_fields(vv_proto_writer *out, const activity *begin) {
  vv_put_varint(out, VV_EVENT_CATEGORY_IIDS, CATEGORY_IID);
  vv_put_varint(out, VV_EVENT_NAME_IID, (uint64_t)begin->name_index + 1);
  for (int index = 0; index < VV_MIN(begin->arg_count, MAX_ARGS); index++) {
    size_t annotation = vv_put_begin(out, VV_EVENT_ANNOTATIONS);
    vv_put_varint(out, VV_ANNOTATION_NAME_IID, (uint64_t)index + 1);
    if (index == 1) {
      vv_put_string(out, VV_ANNOTATION_STRING, "h264");
    } else {
      vv_put_varint(out, VV_ANNOTATION_INT,
                    begin->value + (uint64_t)index * (uint64_t)begin->name_index);
    }
    vv_put_end(out, annotation);
  }
  if (begin->flow)
    vv_put_fixed64(out, begin->ends_flow ? VV_EVENT_TERMINATING_FLOW_IDS : VV_EVENT_FLOW_IDS,
                   begin->flow);
}

static void add_track_event(const world *system, const activity *what) {
  vv_proto_writer *out = &chunks[what->task->index];
  size_t packet = begin_packet(out, what->task, VV_SEQUENCE_NEEDS_STATE);
  vv_put_varint(out, VV_PACKET_TIMESTAMP, system->now);
  uint64_t name_key = vv_pack((uint32_t)what->task->index, (uint32_t)what->name_index);
  if (what->name && vv_map_get(&interned_names, name_key) == VV_NONE) {
    vv_map_put(&interned_names, name_key, 1);
    size_t interned = vv_put_begin(out, VV_PACKET_INTERNED_DATA);
    put_interned(out, VV_INTERNED_EVENT_NAMES, what->name_index + 1, what->name);
    vv_put_end(out, interned);
  }
  size_t event = vv_put_begin(out, VV_PACKET_TRACK_EVENT);
  vv_put_varint(out, VV_EVENT_TYPE,
                what->letter == 'B'   ? VV_EVENT_TYPE_SLICE_BEGIN
                : what->letter == 'E' ? VV_EVENT_TYPE_SLICE_END
                                      : VV_EVENT_TYPE_COUNTER);
  if (what->letter == 'B') put_begin_fields(out, what);
  if (what->letter == 'C') {
    vv_put_varint(out, VV_EVENT_TRACK_UUID, COUNTER_UUIDS + (uint64_t)what->task->pid);
    vv_put_varint(out, VV_EVENT_COUNTER_VALUE, what->value);
  }
  vv_put_end(out, event);
  vv_put_end(out, packet);
  if (out->size > CHUNK_SIZE) write_out(out);
}

const format SDK_FORMAT = {
    .name = "sdk", .start = write_descriptors, .act = add_track_event, .finish = write_chunks};

// ---- JSON

static void print_naming(const task *thread, const char *what, const char *name) {
  printf("{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"%s\",\"args\":{\"name\":\"%s\"}},\n",
         thread->pid, thread->tid, what, name);
}

static void print_opening(const world *system) {
  puts("{\"traceEvents\":[");
  for (const task *each = system->tasks; each < system->tasks + system->task_count; each++) {
    print_naming(each, "thread_name", each->name);
    if (each->tid == each->pid) print_naming(each, "process_name", each->process_name);
  }
}

static void print_event(const world *system, const activity *what) {
  printf("{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRIu64, what->letter, what->task->pid,
         what->task->tid, system->now / 1000);
  if (what->letter == 'C') printf(",\"name\":\"QueueDepth\",\"args\":{\"value\":%u}", what->value);
  if (what->letter == 'B') printf(",\"cat\":\"player\",\"name\":\"%s\"", what->name);
  for (int index = 0; index < what->arg_count; index++) {
    char name[24];
    arg_name(index, name);
    printf("%s\"%s\":", index ? "," : ",\"args\":{", name);
    if (index == 1) {
      fputs("\"h264\"", stdout);
    } else {
      printf("%u", what->value + (unsigned)(index * what->name_index));
    }
  }
  puts(what->arg_count ? "}}," : "},");
}

static void print_closing(const world *system) {
  (void)system;
  puts("{}]}");
}

const format JSON_FORMAT = {
    .name = "json", .start = print_opening, .act = print_event, .finish = print_closing};
