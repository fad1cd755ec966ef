// What the trackers remember while the events are replayed in order of time. Each part belongs to
// the file of its name.
#pragma once

#include "base/keyset.h"
#include "import/importer.h"

#define VV_NO_PID INT64_MIN

typedef struct {
  int64_t pid;  // of its process, or VV_NO_PID
  uint32_t track;
  uint32_t next_in_process;
  uint32_t next_sibling;  // a ring of threads known to share a process that is not known yet
  uint32_t descriptor;
  uint8_t name_rank;
  bool is_dead, has_exited;
  bool is_writing;      // it is in a sys_write slice
  uint8_t binder_lock;  // the last vv_binder_action on it
} vv_tracked_thread;

typedef struct {
  uint32_t first_thread;
  uint32_t forked_by;  // a utid
  uint32_t descriptor;
  uint32_t marked_main_thread;
  uint8_t name_rank;
} vv_tracked_process;

typedef struct {
  VV_VEC(vv_tracked_thread) threads;
  VV_VEC(vv_tracked_process) processes;
  // The living holder of each id. The array holds one more than the utid.
  VV_VEC(uint32_t) by_low_tid;
  vv_map by_high_tid, by_pid;
  vv_keyset members;  // (upid, tid): in JSON, processes can have the same tids
  VV_VEC(uint32_t) member_utids;
} vv_thread_tracker;

typedef struct {
  int64_t ts, end;  // the end is VV_NO_TIME while the slice is open
  uint32_t slice;
  uint32_t ended_depth;  // 1 + the depth of the nearest frame, from this one down, that has an end
} vv_stack_frame;

typedef struct {
  VV_VEC(vv_stack_frame) stack;
  uint32_t waiting_flows;  // the head of a chain of those that end at the track's next slice, or 0
  uint32_t next_free_lane;
  uint32_t lane_users;  // begins that have had no end
} vv_tracked_track;

typedef struct {
  vv_track model;
  vv_map by_cookie;
  uint32_t first_lane, free_lane;
} vv_lane_group;

typedef struct {
  VV_VEC(vv_tracked_track) tracks;
  vv_keyset shared;
  VV_VEC(uint32_t) shared_tracks;
  vv_keyset group_keys;
  VV_VEC(vv_lane_group) groups;
} vv_track_tracker;

// Singly linked lists in one array, whose first item is unused so that 0 can end a chain.
typedef struct {
  uint32_t value, next;
} vv_link;
typedef VV_VEC(vv_link) vv_chains;

// Returns the new head.
static inline uint32_t vv_chain_push(vv_chains *chains, uint32_t head, uint32_t value) {
  if (!chains->count) vv_vec_push(chains, (vv_link){0});
  vv_vec_push(chains, (vv_link){value, head});
  return (uint32_t)chains->count - 1;
}

typedef struct {
  vv_map last_slices;    // by flow id
  vv_keyset named_keys;  // Chrome's s, t and f: (id, category, name)
  VV_VEC(uint32_t) named_last_slices;
  vv_chains waiting;
} vv_flow_tracker;

typedef struct {
  uint32_t row, utid;  // of what is running, or VV_NONE
  uint32_t frequency_track, idle_track;
} vv_tracked_cpu;

typedef struct {
  VV_VEC(vv_tracked_cpu) cpus;
  vv_string states[1 << 13];  // by the kernel's raw value
} vv_sched_tracker;

typedef struct {
  uint32_t slice;
  vv_arg_set args;
  bool is_reply, is_one_way;
} vv_binder_transaction;

typedef struct {
  vv_map in_flight;  // from a transaction's id
  VV_VEC(vv_binder_transaction) transactions;
  vv_map flag_texts, code_texts;
} vv_binder_tracker;

typedef struct {
  uint32_t track;       // or VV_NONE if it has none yet, or has lanes instead
  uint32_t group;       // of lanes, or VV_NONE
  uint32_t utid, upid;  // its owner, perhaps through its ancestors
  uint32_t parent;      // a descriptor
  bool is_resolved, is_placed, is_counter;
} vv_tracked_descriptor;

typedef struct {
  vv_keyset async_ids;  // (upid, id)
  VV_VEC(vv_string) first_names;
  vv_map string_ids;
  vv_map overflow_counts;  // by utid
} vv_chrome_tracker;

typedef struct {
  vv_map groups_by_cookie;
  vv_map surface_frames;  // chains, by the token of the display frame that will show them
  vv_chains chains;
  vv_keyset expected;  // (upid, token)
} vv_frame_tracker;

typedef struct {
  uint32_t track;
  bool tells_emission;
  VV_VEC(uint32_t) numbers;  // of its fences
  size_t signalled;          // how many of those have
} vv_fence_timeline;

typedef struct {
  vv_map by_context;
  VV_VEC(vv_fence_timeline) timelines;
} vv_fence_tracker;

// A row of the counters that is about the process of a thread.
typedef struct {
  uint32_t row, utid;
  vv_string name;
  vv_counter_family family;
} vv_thread_sample;

typedef struct {
  vv_track models[VV_FAMILY_COUNT];
  vv_map address_spaces;              // to a utid
  VV_VEC(vv_thread_sample) unplaced;  // their process was not known yet
} vv_sample_tracker;

typedef enum {
#define WORD(name, text) VV_WORD_##name,
#include "import/trackers/words.def"
#undef WORD
  VV_WORD_COUNT
} vv_word;

typedef struct {
  vv_importer *importer;
  vv_trace *trace;
  vv_string words[VV_WORD_COUNT];
  vv_thread_tracker threads;
  vv_track_tracker tracks;
  vv_flow_tracker flows;
  vv_sched_tracker sched;
  vv_binder_tracker binder;
  vv_tracked_descriptor *descriptors;
  vv_chrome_tracker chrome;
  vv_frame_tracker frames;
  vv_fence_tracker fences;
  vv_sample_tracker samples;
  VV_VEC(vv_string) system_calls;  // their names, by number
  vv_map mark_counters;            // (upid, name) to a track
  uint32_t last_slice;             // that of the latest track event, or VV_NONE
  uint32_t last_utid;              // its thread, or VV_NONE
  bool last_was_end;
  int64_t latest_slice_ts;  // of any begin or end

  // Working space
  vv_buffer text;
  VV_VEC(vv_arg) arg_list;
  vv_map array_lengths;
} vv_trackers;

#define VV_WORD(trackers, name) ((trackers)->words[VV_WORD_##name])

VV_INLINE void vv_count_at(vv_trackers *trackers, vv_stat stat, int64_t ts) {
  vv_stats_count_at_time(&trackers->trace->stats, stat, ts, VV_NONE);
}

// The set of one argument.
VV_INLINE vv_arg_set vv_single_arg(vv_trackers *trackers, vv_string key, vv_arg_type type,
                                   int64_t value) {
  vv_arg arg = vv_arg_of(key, type, value);
  return vv_args_intern(&trackers->trace->args, &arg, 1);
}
