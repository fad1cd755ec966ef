#include "rewrite/ownership.h"

#include "base/parallel.h"
#include "wire/fields/ftrace.h"
#include "wire/fields/packet.h"
#include "wire/fields/track_event.h"

// Kinds of owner, as bits. The recorder vouches for the writer of a sequence.
enum { APP = 1, OTHER = 2, OTHER_WRITER = 4 };

enum { MAX_TRACK_DEPTH = 100, LOOKAHEAD = 32 };

static unsigned owners_in(const vv_map *map, uint64_t key) {
  uint32_t kinds = vv_map_get(map, key);
  return kinds == VV_NONE ? 0 : kinds;
}

static void add_owners(vv_map *map, uint64_t key, unsigned kinds) {
  if (kinds && kinds & ~owners_in(map, key)) vv_map_put(map, key, owners_in(map, key) | kinds);
}

static unsigned thread_owner(const vv_ownership *owners, uint32_t utid) {
  uint32_t upid = owners->original->trace->threads.items[utid].upid;
  return upid != VV_NONE && owners->processes[upid] ? APP : OTHER;
}

static unsigned track_owner(const vv_ownership *owners, uint32_t id) {
  const vv_track *track = &owners->original->trace->tracks.items[id];
  if (track->utid != VV_NONE) return thread_owner(owners, track->utid);
  return track->upid == VV_NONE ? 0 : owners->processes[track->upid] ? APP : OTHER;
}

// A kernel event is its writer's, whichever process it speaks of.
static void mark_row(vv_ownership *owners, uint32_t origin, unsigned owner) {
  if (!owner || origin == VV_NONE || owners->original->origins.list.items[origin].writer != VV_NONE)
    return;
  vv_mark_origin(owners->original, owner == APP ? owners->own : owners->foreign, origin, true);
}

static bool is_own_slice(void *context, uint32_t slice) {
  const vv_ownership *owners = context;
  return track_owner(owners, owners->original->trace->slices.track[slice]) == APP;
}

// The binder driver's events hold only numbers. A stray marker can end its slice, though.
static void keep_binder_peer(void *context, uint32_t slice) {
  vv_ownership *owners = context;
  const vv_origins *origins = &owners->original->origins;
  const uint32_t ends[] = {origins->slices.items[slice].begin, origins->slices.items[slice].end};
  for (size_t i = 0; i < VV_LENGTH(ends); i++) {
    const vv_origin *origin = ends[i] == VV_NONE ? NULL : &origins->list.items[ends[i]];
    if (origin && origin->writer != VV_NONE && origin->payload != VV_FTRACE_PRINT)
      vv_mark_origin(owners->original, owners->own, ends[i], true);
  }
}

// Slices begin in the order of the origins, but end all over them.
static void prefetch_end(const vv_origins *origins, size_t slice) {
  uint32_t end = slice < origins->slices.count ? origins->slices.items[slice].end : VV_NONE;
  if (end != VV_NONE) __builtin_prefetch(&origins->list.items[end].writer);
}

static void mark_events(vv_ownership *owners) {
  const vv_original *original = owners->original;
  const vv_trace *trace = original->trace;
  const vv_origins *origins = &original->origins;
  for (uint32_t origin = 0; origin < origins->list.count; origin++) {
    uint32_t writer = origins->list.items[origin].writer;
    if (writer != VV_NONE && thread_owner(owners, writer) == APP)
      vv_mark_origin(original, owners->own, origin, true);
  }
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    prefetch_end(origins, slice + LOOKAHEAD);
    unsigned owner = track_owner(owners, trace->slices.track[slice]);
    mark_row(owners, origins->slices.items[slice].begin, owner);
    mark_row(owners, origins->slices.items[slice].end, owner);
    if (owner == APP) owners->names[trace->slices.name[slice]] = true;
    // A marker can be the first sign that another process has taken over the tid.
    if (owner == OTHER && trace->tracks.items[trace->slices.track[slice]].utid != VV_NONE)
      vv_mark_origin(original, owners->own, origins->slices.items[slice].begin, false);
  }
  for (uint32_t row = 0; row < trace->counters.count; row++) {
    mark_row(owners, origins->counters.items[row], track_owner(owners, trace->counters.track[row]));
  }
  for (uint32_t track = 0; track < trace->tracks.count; track++) {
    if (track_owner(owners, track) == APP) owners->names[trace->tracks.items[track].name] = true;
  }
  vv_find_binder_peers(trace, is_own_slice, keep_binder_peer, owners);
}

// The pid that a descriptor gives itself, or 0. Processes and threads number the field alike.
static int64_t described_pid(const vv_proto_field *payload) {
  vv_text task = payload->bytes;
  if (payload->number == VV_PACKET_TRACK_DESCRIPTOR) {
    task = vv_proto_find(payload->bytes, VV_TRACK_THREAD).bytes;
    if (!task.data) task = vv_proto_find(payload->bytes, VV_TRACK_PROCESS).bytes;
  }
  return (int64_t)vv_proto_find(task, VV_PROCESS_DESCRIPTOR_PID).value;
}

static bool is_descriptor(uint32_t payload) {
  return payload == VV_PACKET_TRACK_DESCRIPTOR || payload == VV_PACKET_THREAD_DESCRIPTOR ||
         payload == VV_PACKET_PROCESS_DESCRIPTOR;
}

// A pid that the app and another process have both had says nothing.
static unsigned pid_owner(const vv_ownership *owners, int64_t pid) {
  unsigned kinds = pid ? owners_in(&owners->pids, (uint64_t)pid) : 0;
  return kinds == (APP | OTHER) ? 0 : kinds;
}

// An unknown writer may be the app, seen from outside its pid namespace. Only what is on the app's
// tracks is taken from it.
static unsigned writer_kind(const vv_ownership *owners, uint32_t trusted_pid) {
  if (!trusted_pid) return 0;
  if (!owners_in(&owners->pids, trusted_pid)) return OTHER;
  unsigned kind = pid_owner(owners, trusted_pid);
  return kind == OTHER ? OTHER_WRITER : kind;
}

static void note_track(vv_ownership *owners, const vv_proto_field *descriptor) {
  uint32_t *index =
      vv_map_at(&owners->track_indexes, vv_proto_find(descriptor->bytes, VV_TRACK_UUID).value);
  if (*index != VV_NONE) return;
  *index = (uint32_t)owners->tracks.count;
  vv_vec_push(&owners->tracks,
              (vv_described_track){vv_proto_find(descriptor->bytes, VV_TRACK_PARENT_UUID).value,
                                   described_pid(descriptor)});
}

// Notes what the packets say of themselves, and where each sequence's lie.
static void survey_sequences(vv_ownership *owners) {
  vv_split_packet *packet = &owners->packet;
  vv_text all = owners->original->packets;
  vv_packet_run *run = NULL;
  for (vv_proto_reader packets = vv_proto_read(all); vv_split_next_packet(&packets, packet);) {
    if (!run || run->sequence_id != packet->sequence_id ||
        run->trusted_pid != packet->trusted_pid) {
      vv_vec_push(&owners->runs,
                  (vv_packet_run){packet->framed, packet->sequence_id, packet->trusted_pid});
      run = vv_vec_last(&owners->runs);
    }
    run->packets = vv_text_between(run->packets.data, vv_text_end(packet->framed));
    unsigned kinds = 0;
    VV_EACH (payload, &packet->payloads) {
      if (is_descriptor(payload->number)) kinds |= pid_owner(owners, described_pid(payload));
      if (payload->number == VV_PACKET_TRACK_DESCRIPTOR) note_track(owners, payload);
      if (payload->number == VV_PACKET_FTRACE_EVENTS) kinds |= OTHER;
    }
    add_owners(&owners->sequences, packet->sequence_id, kinds);
  }
}

static bool mark_or_survey(void *owners, unsigned worker, vv_error *error) {
  (void)error;
  (worker ? survey_sequences : mark_events)(owners);
  return true;
}

static void add_owners_of_runs(vv_ownership *owners) {
  VV_EACH (run, &owners->runs) {
    unsigned kinds = writer_kind(owners, run->trusted_pid);
    if (vv_has_marks(owners->original, owners->own, run->packets)) kinds |= APP;
    if (vv_has_marks(owners->original, owners->foreign, run->packets)) kinds |= OTHER;
    add_owners(&owners->sequences, run->sequence_id, kinds);
  }
}

bool vv_find_ownership(vv_ownership *owners, const vv_original *original, vv_process_choice app,
                       vv_error *error) {
  const vv_trace *trace = original->trace;
  owners->original = original;
  owners->processes = vv_alloc(trace->processes.count, sizeof *owners->processes);
  if (!app.choose(app.context, original, owners->processes, error)) return false;
  for (uint32_t upid = 0; upid < trace->processes.count; upid++) {
    add_owners(&owners->pids, (uint64_t)trace->processes.items[upid].pid,
               owners->processes[upid] ? APP : OTHER);
  }
  for (uint32_t utid = 0; utid < trace->threads.count; utid++) {
    add_owners(&owners->tids, (uint64_t)trace->threads.items[utid].tid, thread_owner(owners, utid));
  }
  owners->names = vv_alloc(trace->strings.count, sizeof *owners->names);
  owners->own = vv_marks_new(original);
  owners->foreign = vv_marks_new(original);
  if (!vv_parallel(2, mark_or_survey, owners, error)) return false;
  add_owners_of_runs(owners);
  return true;
}

bool vv_owns_sequence(const vv_ownership *owners, uint32_t sequence_id) {
  return owners_in(&owners->sequences, sequence_id) == APP;
}

static bool owns_descriptor(const vv_ownership *owners, const vv_proto_field *descriptor) {
  vv_described_track track = {0, described_pid(descriptor)};
  if (descriptor->number == VV_PACKET_TRACK_DESCRIPTOR)
    track.parent_uuid = vv_proto_find(descriptor->bytes, VV_TRACK_PARENT_UUID).value;
  for (unsigned depth = 0; !track.pid && depth < MAX_TRACK_DEPTH; depth++) {
    uint32_t parent = vv_map_get(&owners->track_indexes, track.parent_uuid);
    if (!track.parent_uuid || parent == VV_NONE) break;
    track = owners->tracks.items[parent];
  }
  return pid_owner(owners, track.pid) == APP;
}

bool vv_owns_payload(const vv_ownership *owners, const vv_split_packet *packet,
                     const vv_proto_field *payload) {
  unsigned kinds = owners_in(&owners->sequences, packet->sequence_id);
  if (kinds == APP || kinds & OTHER_WRITER) return kinds == APP;
  if (is_descriptor(payload->number)) return owns_descriptor(owners, payload);
  return vv_is_marked(owners->original, owners->own, packet->bytes) &&
         !vv_is_marked(owners->original, owners->foreign, packet->bytes);
}

bool vv_owns_tid(const vv_ownership *owners, int64_t tid) {
  return owners_in(&owners->tids, (uint64_t)tid) & APP;
}

void vv_ownership_free(vv_ownership *owners) {
  free(owners->processes);
  free(owners->names);
  free(owners->own);
  free(owners->foreign);
  vv_map_free(&owners->pids);
  vv_map_free(&owners->tids);
  vv_map_free(&owners->sequences);
  vv_map_free(&owners->track_indexes);
  vv_vec_free(&owners->tracks);
  vv_vec_free(&owners->runs);
  vv_split_packet_free(&owners->packet);
}
