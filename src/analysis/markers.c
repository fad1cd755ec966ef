#include "analysis/markers.h"

enum { NOT_LOOKED_AT = UINT8_MAX };

// The first that matches decides.
static const struct {
  vv_text text;
  bool is_prefix;
  vv_mark mark;
} PATTERNS[] = {
#define EXACT(name, mark) {{name, sizeof(name) - 1}, false, VV_MARK_##mark}
#define PREFIX(name, mark) {{name, sizeof(name) - 1}, true, VV_MARK_##mark}
    PREFIX("launching: ", LAUNCHING),
    PREFIX("launchingActivity#", LAUNCHING_ACTIVITY),
    EXACT("MetricsLogger:launchObserverNotifyIntentStarted", INTENT_STARTED),
    EXACT("MetricsLogger:launchObserverNotifyActivityLaunchFinished", LAUNCH_FINISHED),
    PREFIX("MetricsLogger:", METRICS_LOGGER),
    EXACT("bindApplication", BIND_APPLICATION),
    EXACT("activityStart", ACTIVITY_START),
    EXACT("activityResume", ACTIVITY_RESUME),
    PREFIX("Choreographer#doFrame", DO_FRAME),
    PREFIX("DrawFrame", DRAW_FRAME),
    PREFIX("monitor contention", MONITOR_CONTENTION),
    PREFIX("Lock contention", LOCK_CONTENTION),
    EXACT("binder transaction", BINDER_CALL),
    EXACT("binder reply", BINDER_REPLY),
    EXACT("binder transaction async", BINDER_ASYNC_CALL),
    EXACT("binder async rcv", BINDER_ASYNC_RECEIVE),
    EXACT("Main Thread Wait", WAIT),
    PREFIX("Object.wait", WAIT),
    EXACT("Main Thread Sleep", SLEEP),
    EXACT("Main Thread Join", JOIN),
    EXACT("Main Thread Park", PARK),
};

static bool is_binder_server(vv_text name) {
  if (vv_text_consume(&name, "HIDL::")) return vv_text_ends(name, "server");
  return vv_text_consume(&name, "AIDL::") &&
         (vv_text_ends(name, "Server") || vv_text_ends(name, "server"));
}

static vv_mark mark_of(vv_text name) {
  if (!name.size) return VV_MARK_NONE;
  for (size_t i = 0; i < VV_LENGTH(PATTERNS); i++) {
    vv_text text = PATTERNS[i].text;
    bool fits = PATTERNS[i].is_prefix ? name.size >= text.size : name.size == text.size;
    if (*name.data == *text.data && fits && !memcmp(name.data, text.data, text.size)) {
      return PATTERNS[i].mark;
    }
  }
  return is_binder_server(name) ? VV_MARK_BINDER_SERVER : VV_MARK_NONE;
}

static void build(vv_trace *trace, void *derived) {
  vv_markers *markers = derived;
  size_t name_count = (size_t)trace->strings.count + 1;
  markers->by_name = memset(vv_alloc(name_count, 1), NOT_LOOKED_AT, name_count);
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    vv_string name = trace->slices.name[slice];
    uint8_t *mark = &markers->by_name[name];
    if (*mark == NOT_LOOKED_AT) *mark = mark_of(vv_trace_text(trace, name));
    if (*mark == VV_MARK_NONE) continue;
    vv_vec_push(&markers->slices, slice);
    markers->counts[*mark]++;
  }
}

static void release(void *derived) {
  vv_markers *markers = derived;
  free(markers->by_name);
  vv_vec_free(&markers->slices);
}

const vv_markers *vv_trace_markers(vv_trace *trace) {
  static const vv_derivation MARKERS = {sizeof(vv_markers), build, release};
  return vv_trace_derive(trace, &MARKERS);
}
