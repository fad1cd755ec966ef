// Two threads take turns: while one replays a window of events, the other merges the next.
#include "import/trackers/replay.h"

#include "base/parallel.h"
#include "import/trackers/flows.h"
#include "import/trackers/handlers.h"
#include "import/trackers/more_args.h"
#include "import/trackers/ties.h"
#include "import/trackers/tracks.h"
#include "import/turns.h"

enum { REPLAYERS = 2 };

typedef struct {
  _Alignas(64) struct replay *replay;
  vv_window window;
} replayer;

typedef struct replay {
  vv_trackers trackers;
  _Alignas(64) vv_tie_breaker tie_breaker;
  _Atomic uint32_t tickets;
  vv_turns merging, replaying;
  replayer replayers[REPLAYERS];
} replay;

// Until every CPU's record has begun, switches serve only to learn who is running.
static bool is_too_early(vv_trackers *trackers, const vv_event *event) {
  if (event->kind >= VV_FIRST_USER_KIND) return false;
  if (event->ts >= trackers->importer->kernel_start_ts)
    return event->kind != VV_KIND_COMPACT_SWITCH && event->kind != VV_KIND_UNABRIDGED;
  trackers->trace->stats.totals[VV_STAT_ftrace_packet_before_tracing_start]++;
  return true;
}

static void widen_bounds(vv_trace *trace, int64_t start, int64_t end) {
  trace->start_ts = VV_MIN(trace->start_ts, start);
  trace->end_ts = VV_MAX(trace->end_ts, end);
}

static void replay_log(vv_trackers *trackers, const vv_log_event *log) {
  uint32_t tid = log->event.subject;
  uint32_t utid = tid ? vv_thread_in_process(trackers, tid, log->pid) : 0;
  vv_vec_push(&trackers->trace->logs,
              (vv_log){log->event.ts, utid, log->event.detail, log->tag, log->message});
}

static void replay_custom_packet(vv_trackers *trackers, const vv_custom_packet_event *packet) {
  vv_late_args decoded = trackers->importer->late_args.items[packet->event.subject];
  uint32_t upid = packet->pid ? vv_process_of(trackers, packet->pid) : VV_NONE;
  vv_vec_push(
      &trackers->trace->custom_packets,
      (vv_custom_packet){packet->event.ts, packet->field_number, upid, decoded.name, decoded.args});
}

static void replay_origin(vv_trackers *trackers, const vv_origin_event *origin) {
  vv_origins *origins = trackers->importer->origins;
  const vv_event *event = &origin->event;
  uint32_t writer =
      event->kind == VV_KIND_KERNEL_ORIGIN ? vv_thread_of(trackers, event->subject) : VV_NONE;
  vv_origins_claim_rows(origins, trackers->trace);
  origins->list.items[origins->list.count++] =
      (vv_origin){event->ts, origin->offset, origin->payload, writer};
}

static void replay_bundle_origin(vv_origins *origins, const vv_bundle_origin_event *bundle) {
  uint64_t shift = (uint64_t)bundle->origin.event.ts - (uint64_t)bundle->written_ts;
  if (!shift) return;
  vv_map_put(&origins->shifted_bundles, bundle->origin.offset, (uint32_t)origins->shifts.count);
  vv_vec_push(&origins->shifts, (int64_t)shift);
}

VV_INLINE void replay_event(vv_trackers *trackers, const vv_event *event) {
  const void *record = event;
  switch ((vv_event_kind)event->kind) {
      // clang-format off
    case VV_KIND_COMPACT_SWITCH: vv_replay_compact_switch(trackers, record); break;
    case VV_KIND_SWITCH:         vv_replay_switch(trackers, record); break;
    case VV_KIND_COMPACT_WAKING: vv_replay_compact_waking(trackers, record); break;
    case VV_KIND_TASK_CHANGE:    vv_replay_task_change(trackers, record); break;
    case VV_KIND_MARK:           vv_replay_mark(trackers, record); break;
    case VV_KIND_VALUED_MARK:    vv_replay_valued_mark(trackers, record); break;
    case VV_KIND_KERNEL:         vv_replay_kernel_event(trackers, record); break;
    case VV_KIND_BINDER:         vv_replay_binder(trackers, record); break;
    case VV_KIND_BEGIN:
    case VV_KIND_END:
    case VV_KIND_INSTANT:        vv_replay_track_slice(trackers, record); break;
    case VV_KIND_BARE_END:       vv_replay_bare_end(trackers, record); break;
    case VV_KIND_COUNTER:        vv_replay_track_counter(trackers, record); break;
    case VV_KIND_SLICE_CLOCKS:   vv_replay_slice_clocks(trackers, record); break;
    case VV_KIND_CHROME:
    case VV_KIND_FULL_CHROME:    vv_replay_chrome(trackers, record); break;
    case VV_KIND_LISTED_PROCESS: vv_replay_listed_process(trackers, record); break;
    case VV_KIND_LISTED_THREAD:  vv_replay_listed_thread(trackers, record); break;
    case VV_KIND_FRAME:          vv_replay_frame(trackers, record); break;
    case VV_KIND_TRIGGER:        vv_replay_trigger(trackers, record); break;
    case VV_KIND_KERNEL_SAMPLE:
    case VV_KIND_SAMPLE:         vv_replay_sample(trackers, record); break;
    case VV_KIND_UNABRIDGED:     vv_replay_unabridged(trackers, record); break;
    case VV_KIND_CUSTOM_PACKET:  replay_custom_packet(trackers, record); break;
    case VV_KIND_LOG:            replay_log(trackers, record); break;
    case VV_KIND_KERNEL_ORIGIN:
    case VV_KIND_EVENT_ORIGIN:
    case VV_KIND_PACKET_ORIGIN:  replay_origin(trackers, record); break;
    case VV_KIND_BUNDLE_ORIGIN:  replay_bundle_origin(trackers->importer->origins, record); break;
      // clang-format on

    case VV_KIND_SLICE_FLOW:
      if (trackers->last_slice == VV_NONE) break;
      vv_flow_pass(trackers, ((const vv_slice_flow *)event)->id, trackers->last_slice,
                   event->detail);
      break;
    case VV_KIND_SLICE_LATE_ARGS:
      vv_slice_add_args(trackers, trackers->last_slice,
                        trackers->importer->late_args.items[event->subject].args);
      break;
    case VV_KIND_INCIDENT:
      vv_stats_place(
          &trackers->trace->stats,
          (vv_incident){event->subject, VV_NONE,
                        event->ts - ((const vv_incident_event *)event)->gap_ns, -1, event->ts});
      break;
    case VV_KIND_UNREAD_KERNEL:
      vv_thread_of(trackers, event->subject);
      widen_bounds(trackers->trace, event->ts, event->ts);
      break;
    case VV_KIND_UNREAD_PACKET:
      break;
    case VV_KIND_COUNT:
      __builtin_unreachable();
  }
}

static void replay_window(vv_trackers *trackers, const vv_window *window) {
  int64_t all_cpus_start_ts = trackers->importer->all_cpus_start_ts;
  for (size_t i = 0; i < window->events.count; i++) {
    const vv_event *event = window->events.items[i];
    if (VV_UNLIKELY(event->ts < all_cpus_start_ts) && is_too_early(trackers, event)) continue;
    replay_event(trackers, event);
  }
}

static bool replay_windows(void *context, vv_error *error) {
  (void)error;
  replayer *self = context;
  replay *shared = self->replay;
  vv_importer *importer = shared->trackers.importer;
  for (uint32_t ticket; vv_turn_wait(&shared->merging, ticket = shared->tickets++);) {
    vv_batches_release(&importer->batches, &self->window);  // the one that it last replayed
    if (!vv_batches_merge(&importer->batches, &self->window)) break;
    vv_break_ties(&shared->tie_breaker, importer, &self->window);
    vv_turn_pass(&shared->merging);

    if (!vv_turn_wait(&shared->replaying, ticket)) break;
    replay_window(&shared->trackers, &self->window);
    vv_turn_pass(&shared->replaying);
  }
  return true;
}

static bool run_replayer(void *context, unsigned index, vv_error *error) {
  replay *self = context;
  self->replayers[index].replay = self;
  bool succeeded = vv_guard(replay_windows, &self->replayers[index], error);
  vv_turns_close(&self->merging);
  if (!succeeded) vv_turns_close(&self->replaying);
  return succeeded;
}

// Room that goes unused costs only addresses.
static void reserve_rows(vv_trace *trace, const size_t *counts) {
  size_t chrome = counts[VV_KIND_CHROME] + counts[VV_KIND_FULL_CHROME];
  vv_slices_reserve(&trace->slices, counts[VV_KIND_MARK] / 2 + counts[VV_KIND_BEGIN] +
                                        counts[VV_KIND_INSTANT] + chrome / 2);
  vv_sched_reserve(&trace->sched, counts[VV_KIND_COMPACT_SWITCH] + counts[VV_KIND_SWITCH]);
  vv_task_events_reserve(&trace->task_events, counts[VV_KIND_COMPACT_WAKING]);
  vv_counters_reserve(&trace->counters, counts[VV_KIND_COUNTER] + counts[VV_KIND_VALUED_MARK] +
                                            counts[VV_KIND_KERNEL_SAMPLE] + counts[VV_KIND_SAMPLE]);
}

static void start_trackers(vv_trackers *trackers) {
  static const char *const WORDS[] = {
#define WORD(name, text) text,
#include "import/trackers/words.def"
#undef WORD
  };
  vv_importer *importer = trackers->importer;
  for (size_t word = 0; word < VV_WORD_COUNT; word++) {
    trackers->words[word] = vv_trace_intern(trackers->trace, WORDS[word]);
  }
  trackers->descriptors = vv_alloc(importer->descriptors.list.count, sizeof *trackers->descriptors);
  trackers->last_slice = trackers->last_utid = VV_NONE;
  importer->all_cpus_start_ts = VV_MAX(importer->all_cpus_start_ts, importer->kernel_start_ts);
  trackers->trace->start_ts = INT64_MAX;
  trackers->trace->end_ts = INT64_MIN;
  vv_threads_start(trackers);
  const size_t *counts = importer->batches.kind_counts;
  reserve_rows(trackers->trace, counts);
  if (!importer->origins) return;
  size_t origins =
      counts[VV_KIND_KERNEL_ORIGIN] + counts[VV_KIND_EVENT_ORIGIN] + counts[VV_KIND_PACKET_ORIGIN];
  importer->origins->list.items = vv_pages_resize(NULL, origins, sizeof(vv_origin));
}

static void free_trackers(vv_trackers *trackers) {
  vv_threads_free(&trackers->threads);
  vv_tracks_free(&trackers->tracks);
  vv_flows_free(&trackers->flows);
  vv_vec_free(&trackers->sched.cpus);
  vv_map_free(&trackers->binder.in_flight);
  vv_vec_free(&trackers->binder.transactions);
  vv_map_free(&trackers->binder.flag_texts);
  vv_map_free(&trackers->binder.code_texts);
  free(trackers->descriptors);
  vv_keyset_free(&trackers->chrome.async_ids);
  vv_vec_free(&trackers->chrome.first_names);
  vv_map_free(&trackers->chrome.string_ids);
  vv_map_free(&trackers->chrome.overflow_counts);
  vv_map_free(&trackers->frames.groups_by_cookie);
  vv_map_free(&trackers->frames.surface_frames);
  vv_vec_free(&trackers->frames.chains);
  vv_keyset_free(&trackers->frames.expected);
  vv_fences_free(&trackers->fences);
  vv_map_free(&trackers->samples.address_spaces);
  vv_vec_free(&trackers->samples.unplaced);
  vv_vec_free(&trackers->system_calls);
  vv_map_free(&trackers->mark_counters);
  vv_vec_free(&trackers->text);
  vv_vec_free(&trackers->arg_list);
  vv_map_free(&trackers->array_lengths);
}

static void rename_string(const vv_map *renames, vv_string *string) {
  uint32_t renamed = vv_map_get(renames, *string);
  if (renamed != VV_NONE) *string = renamed;
}

// Done last, so that a table holds wherever it stands in the file.
static void translate_names(const vv_importer *importer) {
  vv_trace *trace = importer->trace;
  for (uint32_t slice = 0; importer->slice_renames.count && slice < trace->slices.count; slice++) {
    rename_string(&importer->slice_renames, &trace->slices.name[slice]);
  }
  VV_EACH (track, &trace->tracks) {
    if (track->upid != VV_NONE) rename_string(&importer->track_renames, &track->name);
  }
}

static void find_bounds(vv_trackers *trackers) {
  vv_trace *trace = trackers->trace;

  const vv_task_events *tasks = &trace->task_events;
  if (trace->slices.count) widen_bounds(trace, trace->slices.ts[0], trackers->latest_slice_ts);
  if (trace->sched.count)
    widen_bounds(trace, trace->sched.ts[0], trace->sched.ts[trace->sched.count - 1]);
  if (trace->counters.count)
    widen_bounds(trace, trace->counters.ts[0], trace->counters.ts[trace->counters.count - 1]);
  if (tasks->count) widen_bounds(trace, tasks->rows[0].ts, tasks->rows[tasks->count - 1].ts);
  if (trace->start_ts > trace->end_ts) trace->start_ts = trace->end_ts = 0;
}

static bool replay_all(void *context, vv_error *error) {
  replay *self = context;
  vv_trackers *trackers = &self->trackers;
  vv_batches *batches = &trackers->importer->batches;
  start_trackers(trackers);
  vv_batches_start_merge(batches);
  unsigned replayers = batches->list.count > 1 ? VV_MIN(vv_worker_count(), REPLAYERS) : 1;
  if (!vv_parallel(replayers, run_replayer, self, error)) return false;
  if (trackers->importer->origins)
    vv_origins_claim_rows(trackers->importer->origins, trackers->trace);
  vv_threads_finish(trackers);
  vv_samples_finish(trackers);
  translate_names(trackers->importer);
  find_bounds(trackers);
  return true;
}

bool vv_replay(vv_importer *importer, vv_error *error) {
  replay self = {
      .trackers = {.importer = importer, .trace = importer->trace, .latest_slice_ts = INT64_MIN}};
  bool succeeded = vv_guard(replay_all, &self, error);
  free_trackers(&self.trackers);
  for (replayer *each = self.replayers; each < self.replayers + REPLAYERS; each++) {
    vv_vec_free(&each->window.events);
    vv_vec_free(&each->window.finished_slabs);
  }
  vv_tie_breaker_free(&self.tie_breaker);
  return succeeded;
}
