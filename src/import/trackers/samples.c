// The counters of the kernel and of the recorder's probes: memory, frequencies, heat and power.
#include "import/trackers/handlers.h"
#include "import/trackers/tracks.h"

typedef enum { NOTHING, DEVICE, CPU, PID, TID } subject_kind;

static const struct {
  const char *type, *unit;
  subject_kind subject;
} FAMILIES[] = {
#define FAMILY(name, type, unit, subject) {type, unit, subject},
#include "import/counter_families.def"
#undef FAMILY
};

static vv_track model_of(vv_trackers *trackers, vv_counter_family family, vv_string name) {
  vv_track *model = &trackers->samples.models[family];
  if (VV_UNLIKELY(!model->type)) {
    *model = vv_track_model(vv_trace_intern(trackers->trace, FAMILIES[family].type), 0);
    if (FAMILIES[family].unit)
      model->unit = vv_trace_intern(trackers->trace, FAMILIES[family].unit);
    model->is_counter = true;
  }
  model->name = name;
  return *model;
}

// A thread whose process is never known keeps the counter itself.
static uint32_t track_through_thread(vv_trackers *trackers, const vv_thread_sample *sample) {
  vv_track model = model_of(trackers, sample->family, sample->name);
  model.upid = trackers->trace->threads.items[sample->utid].upid;
  if (model.upid == VV_NONE) {
    trackers->text.count = 0;
    vv_buffer_printf(&trackers->text, "%s_thread_fallback", FAMILIES[sample->family].type);
    model.type = vv_strings_intern(&trackers->trace->strings, vv_buffer_text(&trackers->text));
    model.utid = sample->utid;
  }
  return vv_track_shared(trackers, model, 0);
}

// VV_NONE if no living thread has called the address space its own.
static uint32_t owner_of(vv_trackers *trackers, const vv_sample *sample) {
  vv_map *owners = &trackers->samples.address_spaces;
  uint32_t utid = vv_thread_of(trackers, sample->event.subject);
  if (sample->event.detail == VV_FAMILY_own_memory) vv_map_put(owners, sample->extra, utid);
  if (sample->event.detail != VV_FAMILY_others_memory) return utid;
  utid = vv_map_get(owners, sample->extra);
  return utid == VV_NONE || vv_tracked(trackers, utid)->is_dead ? VV_NONE : utid;
}

static void replay_through_thread(vv_trackers *trackers, const vv_sample *sample) {
  vv_trace *trace = trackers->trace;
  vv_thread_sample placed = {trace->counters.count, owner_of(trackers, sample), sample->name,
                             sample->event.detail};
  if (placed.utid == VV_NONE) {
    trace->stats.totals[VV_STAT_rss_stat_unknown_thread_for_mm_id]++;
    return;
  }
  bool has_process = trace->threads.items[placed.utid].upid != VV_NONE;
  if (!has_process) vv_vec_push(&trackers->samples.unplaced, placed);
  vv_counter_add(trackers, has_process ? track_through_thread(trackers, &placed) : VV_NONE,
                 sample->event.ts, sample->value);
}

void vv_replay_sample(vv_trackers *trackers, const vv_sample *sample) {
  const vv_event *event = &sample->event;
  subject_kind subject = FAMILIES[event->detail].subject;
  if (subject == TID) return replay_through_thread(trackers, sample);
  if (subject == NOTHING && event->kind == VV_KIND_KERNEL_SAMPLE)
    vv_thread_of(trackers, event->subject);
  vv_track model = model_of(trackers, event->detail, sample->name);
  if (subject == CPU) model.cpu = event->subject;
  if (subject == PID) model.upid = vv_process_of(trackers, event->subject);
  model.source_args = sample->extra;
  uint32_t variant = subject == DEVICE ? event->subject : sample->extra;
  vv_counter_add(trackers, vv_track_shared(trackers, model, variant), event->ts, sample->value);
}

void vv_samples_finish(vv_trackers *trackers) {
  VV_EACH (sample, &trackers->samples.unplaced) {
    trackers->trace->counters.track[sample->row] = track_through_thread(trackers, sample);
  }
}
