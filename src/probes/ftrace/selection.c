#include "probes/ftrace/selection.h"

#include "wire/fields/ftrace.h"
#include "wire/proto_reader.h"

// With these, a thread that is gone before procfs is read still has its process.
static const char LIFETIMES[] = "task/task_newtask task/task_rename sched/sched_process_free";

static const struct {
  const char *name, *events;
} CATEGORIES[] = {
    {"sched",
     "sched/sched_switch sched/sched_waking sched/sched_blocked_reason "
     "sched/sched_pi_setprio sched/sched_process_exit oom/oom_score_adj_update"},
    {"freq", "power/cpu_frequency power/cpu_frequency_limits power/suspend_resume"},
    {"idle", "power/cpu_idle"},
    {"irq", "irq/*"},
    {"workq", "workqueue/*"},
    {"sync", "dma_fence/*"},
    {"disk",
     "block/block_rq_issue block/block_rq_complete ext4/ext4_sync_file_enter "
     "ext4/ext4_sync_file_exit f2fs/f2fs_sync_file_enter f2fs/f2fs_sync_file_exit"},
    {"memreclaim",
     "vmscan/mm_vmscan_direct_reclaim_begin vmscan/mm_vmscan_direct_reclaim_end "
     "vmscan/mm_vmscan_kswapd_wake vmscan/mm_vmscan_kswapd_sleep"},
    {"pagecache", "filemap/*"},
    {"thermal", "thermal/thermal_temperature thermal/cdev_update"},
    {"binder_driver",
     "binder/binder_transaction binder/binder_transaction_received "
     "binder/binder_transaction_alloc_buf binder/binder_set_priority "
     "binder/binder_command binder/binder_return"},
    {"binder_lock", "binder/binder_lock binder/binder_locked binder/binder_unlock"},
};

// These only make Android's own libraries write markers.
static const char MARKER_CATEGORIES[] =
    "adb aidl am audio bionic camera dalvik database gfx hal input memory network nnapi pdx pm "
    "power res rro rs sm ss vibrator video view webview wm";

const char *vv_events_of_category(vv_text category) {
  for (size_t i = 0; i < VV_LENGTH(CATEGORIES); i++) {
    if (vv_text_is(category, CATEGORIES[i].name)) return CATEGORIES[i].events;
  }
  return "";
}

bool vv_is_atrace_category(vv_text name) {
  for (vv_text rest = vv_text_of(MARKER_CATEGORIES); rest.size;) {
    if (vv_text_equal(vv_text_split(&rest, ' '), name)) return true;
  }
  return *vv_events_of_category(name);
}

static void imply(const char *names, vv_event_visitor *visit, void *context) {
  for (vv_text rest = vv_text_of(names); rest.size;)
    visit(vv_text_split(&rest, ' '), true, context);
}

void vv_ftrace_each_event(vv_text config, vv_event_visitor *visit, void *context) {
  vv_proto_reader reader = vv_proto_read(config);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    bool is_category = field.number == VV_FTRACE_CONFIG_ATRACE_CATEGORIES;
    if (field.number == VV_FTRACE_CONFIG_EVENTS) visit(field.bytes, false, context);
    if (is_category) imply(vv_events_of_category(field.bytes), visit, context);
    if (is_category || field.number == VV_FTRACE_CONFIG_ATRACE_APPS) {
      imply("ftrace/print", visit, context);
    }
  }
  imply(LIFETIMES, visit, context);
}

static void note_switches(vv_text name, bool is_implied, void *wanted) {
  (void)is_implied;
  vv_text_consume(&name, "sched/");
  *(bool *)wanted |= vv_text_is(name, "sched_switch") || vv_text_is(name, "*");
}

bool vv_ftrace_wants_switches(vv_text config) {
  bool wanted = false;
  vv_ftrace_each_event(config, note_switches, &wanted);
  return wanted;
}
