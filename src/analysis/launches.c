// The selected startups, each with the breakdown of its main thread.
#include "analysis/breakdown.h"
#include "analysis/startups.h"

static bool is_wanted(const vv_analyzer *self, const vv_startup *startup) {
  if (startup->dur < 0) return false;  // trace health tells of it
  return vv_is_selected(self, vv_thread_upid(self->trace, startup->main_utid)) ||
         startup->package == self->package;
}

static void follow_main_threads(vv_analyzer *self, const vv_startup_list *startups) {
  VV_EACH (startup, startups) {
    if (is_wanted(self, startup) && startup->main_utid != VV_NONE) {
      vv_follow_thread(&self->followed, self->trace, startup->main_utid);
    }
  }
}

static void add_window(vv_analyzer *self, vv_window window) {
  vv_window *last = self->startup_windows.count ? vv_vec_last(&self->startup_windows) : NULL;
  if (last && window.from <= last->to) {
    last->to = VV_MAX(last->to, window.to);
  } else {
    vv_vec_push(&self->startup_windows, window);
  }
}

static vv_launch launch_from(vv_analyzer *self, const vv_startup *startup) {
  vv_launch launch = {.package = vv_name(self, startup->package),
                      .type = vv_name(self, startup->likely_type),
                      .ts = startup->ts,
                      .dur_ns = startup->dur,
                      .dur_without_trampoline_ns = startup->dur_without_trampoline < 0
                                                       ? VV_NOT_KNOWN
                                                       : startup->dur_without_trampoline};
  vv_window window = {startup->ts, startup->ts + startup->dur};
  add_window(self, window);
  if (startup->main_utid == VV_NONE) return launch;
  vv_breakdown *breakdown = vv_arena_alloc(&self->arena, sizeof *breakdown);
  *breakdown = vv_break_down(self, startup->main_utid, window, true);
  launch.main_thread = breakdown;
  return launch;
}

void vv_analyze_startups(vv_analyzer *self) {
  const vv_startups *startups = vv_trace_startups(self->trace);
  const vv_startup_list *rows = &startups->rows, *others = &startups->others;
  follow_main_threads(self, rows);
  follow_main_threads(self, others);
  size_t count = 0, most = rows->count + others->count;
  vv_launch *launches = VV_LIST_ALLOCATE(self, &self->result.startups, most, most);
  for (size_t row = 0, other = 0; row + other < most;) {
    bool row_is_next = other == others->count ||
                       (row < rows->count && rows->items[row].ts <= others->items[other].ts);
    const vv_startup *startup = row_is_next ? &rows->items[row++] : &others->items[other++];
    if (is_wanted(self, startup)) launches[count++] = launch_from(self, startup);
  }
  self->result.startups.count = self->result.startups.total = count;
}
